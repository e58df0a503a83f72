//! The line that tells a pipeline, now and then, that a run is still going.

use std::time::{Duration, SystemTime};

use crate::estate::Standing;
use crate::progress::{Activity, RunProgress, between, duration, rough_duration};
use crate::text::plural;

const EVERY: Duration = Duration::from_secs(30);
const RUNNING_NAMED: usize = 3;

/// The line, if one has fallen due since `before`.
pub(super) fn line(run: &RunProgress, before: SystemTime) -> Option<String> {
    let periods = |at| between(run.began, at).as_secs() / EVERY.as_secs();
    if periods(run.now) <= periods(before) {
        return None;
    }
    Some(progress(run) + "\n")
}

fn progress(run: &RunProgress) -> String {
    let elapsed = duration(run.elapsed());
    let mut line = match (&run.apply, &run.lock_wait) {
        (_, Some(_)) => format!("Still waiting for the state lock after {elapsed}."),
        (None, _) if run.is_estate() => {
            let planned = run.roots_that(|it| *it == Standing::Planned).len();
            let all = plural(run.roots().len(), "root");
            format!("Still planning after {elapsed}: {planned} of {all} planned.")
        }
        (None, _) => {
            let (total, more) = run.walk.total();
            let more = if more { " or more" } else { "" };
            format!(
                "Still planning after {elapsed}: {} of {total}{more}.",
                run.walk.done()
            )
        }
        (Some(apply), _) => {
            let total = plural(apply.counts.total, "step");
            let done = apply.counts.done;
            let failed = apply.failed.len();
            let left = apply.time_left(run.now).map(rough_duration);
            let left = left
                .map(|left| format!(", about {left} left"))
                .unwrap_or_default();
            format!(
                "Still applying after {elapsed}: {done} of {total} done, {failed} failed{left}."
            )
        }
    };
    let describe = |Activity { work, since, .. }: &Activity| {
        let took = between(*since, run.now);
        let usual = run.usual(work).and_then(|usual| usual.beside(took));
        let usual = usual.map(|usual| format!(", {usual}"));
        let took = duration(took);
        format!(
            "{} {} ({took}{})",
            work.verb.name(),
            work.address,
            usual.unwrap_or_default()
        )
    };
    let mut running: Vec<_> = run
        .active
        .iter()
        .take(RUNNING_NAMED)
        .map(describe)
        .collect();
    if run.active.len() > RUNNING_NAMED {
        running.push(format!("{} more", run.active.len() - RUNNING_NAMED));
    }
    if !running.is_empty() {
        line += &format!(" Running: {}.", running.join(", "));
    }
    line
}
