//! How every planned change ended. The result screen, plain text and Markdown all show this.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{ApplyProgress, ChangeId, ChangeOutcome, StepId, StepResult, StepStatus, Tally};

#[derive(Clone, Debug, Default)]
pub struct ApplySummary {
    /// One for each change.
    pub outcomes: Vec<ChangeOutcome>,
    /// Changes that went wrong themselves, the worst first.
    pub failures: Vec<(ChangeId, ChangeOutcome)>,
    /// Changes that never started, under the one of `failures` that blocked them.
    pub blocked: BTreeMap<ChangeId, Vec<ChangeId>>,
    /// Changes that never started, when no failed change is known to be the cause.
    pub blocked_by_error: Vec<ChangeId>,
    pub skipped: Vec<ChangeId>,
    pub done: Vec<ChangeId>,
    /// By their label, how many changes of an estate were set aside. They are in no list above.
    set_aside: BTreeMap<&'static str, usize>,
    pub slowest: Vec<StepId>,
    /// The calls that succeeded.
    pub tally: Tally,
}

const SLOWEST_SHOWN: usize = 5;

impl ApplySummary {
    pub(super) fn new(apply: &ApplyProgress, mut outcomes: Vec<ChangeOutcome>) -> Self {
        let mut summary = Self::default();
        for (change, outcome) in outcomes.iter_mut().enumerate() {
            if let Some(why) = apply.why_set_aside(change) {
                *outcome = why.outcome();
                *summary.set_aside.entry(why.label()).or_default() += 1;
            }
        }
        for (change, outcome) in outcomes.iter().enumerate() {
            match outcome {
                _ if apply.why_set_aside(change).is_some() => {}
                ChangeOutcome::Done => summary.done.push(change),
                ChangeOutcome::Skipped => summary.skipped.push(change),
                ChangeOutcome::Blocked => match apply.blocker(change) {
                    Some(by) if outcomes[by].is_failure() => {
                        summary.blocked.entry(by).or_default().push(change)
                    }
                    _ => summary.blocked_by_error.push(change),
                },
                failure => summary.failures.push((change, *failure)),
            }
        }
        summary.outcomes = outcomes;
        summary
            .failures
            .sort_by_key(|(change, outcome)| (*outcome, *change));
        let imported = summary
            .done
            .iter()
            .filter(|id| apply.changes[**id].importing.is_some());
        summary.tally.import = imported.count();
        let rejected = apply
            .failed
            .iter()
            .filter(|step| apply.steps[**step].status == StepStatus::Ended(StepResult::Rejected));
        let called = apply
            .done
            .iter()
            .chain(rejected)
            .filter(|step| apply.steps[**step].started.is_some());
        for verb in called.filter_map(|step| apply.verb(*step)) {
            summary.tally.count(verb);
        }

        let ended = apply.done.iter().chain(&apply.failed).copied();
        summary.slowest = ended
            .filter(|step| apply.steps[*step].took >= Duration::from_secs(1))
            .collect();
        summary
            .slowest
            .sort_by_key(|step| (std::cmp::Reverse(apply.steps[*step].took), *step));
        summary.slowest.truncate(SLOWEST_SHOWN);
        summary
    }

    /// `22 done, 1 half replaced, 1 blocked`.
    pub fn counts(&self) -> String {
        let mut counts = BTreeMap::<ChangeOutcome, usize>::new();
        for (_, outcome) in &self.failures {
            *counts.entry(*outcome).or_default() += 1;
        }
        let blocked = self.blocked.values().map(Vec::len).sum::<usize>();
        counts.insert(
            ChangeOutcome::Blocked,
            blocked + self.blocked_by_error.len(),
        );
        counts.insert(ChangeOutcome::Skipped, self.skipped.len());
        let mut parts = vec![format!("{} done", self.done.len())];
        let mut set_aside = self.set_aside.clone();
        for (outcome, count) in counts {
            let count = count + set_aside.remove(outcome.label()).unwrap_or(0);
            if count > 0 {
                parts.push(format!("{count} {}", outcome.label().to_lowercase()));
            }
        }
        parts.extend(
            set_aside
                .iter()
                .map(|(label, count)| format!("{count} {label}")),
        );
        parts.join(", ")
    }
}
