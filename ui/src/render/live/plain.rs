//! Plain lines: one for each finished step, errors as they happen, and progress now and then.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;

use super::summary;
use crate::diagnostic;
use crate::document::{Diagnostic, Severity};
use crate::progress::{
    Activity, Event, Id, ProvisionerStage, RunProgress, StepResult, Timed, Verb, Work, between,
    duration, rough_duration,
};
use crate::render::Layout;
use crate::text::{escape, plural};

const PROGRESS_EVERY: Duration = Duration::from_secs(30);
/// A step that ends sooner than this gets one line, not two.
const ANNOUNCE_AFTER: Duration = Duration::from_secs(1);
const RUNNING_NAMED: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct PlainOptions {
    pub layout: Layout,
    pub colour: bool,
    /// For errors, which go to a stream of their own.
    pub error_colour: bool,
    /// Print every call and every warning.
    pub verbose: bool,
    pub compact_warnings: bool,
}

pub struct Plain<W, E> {
    out: W,
    errors: E,
    options: PlainOptions,
    last_tick: SystemTime,
    /// Held until the phase ends, so that repeats can be printed once.
    warnings: Vec<Diagnostic>,
    printed_errors: FxHashSet<String>,
}

impl<W: Write, E: Write> Plain<W, E> {
    pub fn new(out: W, errors: E, options: PlainOptions) -> Self {
        Self {
            out,
            errors,
            options,
            last_tick: SystemTime::UNIX_EPOCH,
            warnings: Vec::new(),
            printed_errors: FxHashSet::default(),
        }
    }

    pub fn event(&mut self, Timed { at, event }: &Timed, run: &RunProgress) -> io::Result<()> {
        match event {
            Event::LockWait(holder) if run.lock_wait.as_ref() != Some(holder) => {
                writeln!(self.out, "Waiting for the state lock: {}", escape(holder))
            }
            Event::Started { work, id } if self.options.verbose => self.started(work, id),
            Event::Ended { work, id, end } if self.prints_call(work, run) => {
                let took = between(run.activity(work).map_or(*at, |call| call.since), *at);
                let result = match end {
                    StepResult::Done => "complete",
                    StepResult::Failed | StepResult::Rejected | StepResult::Tainted => "failed",
                    StepResult::InDoubt => "got no reply",
                };
                let text = format_args!("{} {result} after {}", work.verb.noun(), duration(took));
                self.line(work, text, id)
            }
            Event::Provisioner {
                address,
                name,
                stage: ProvisionerStage::Output(line),
            } => {
                writeln!(
                    self.out,
                    "{address} ({}): {}",
                    escape(name),
                    escape(&line.replace('\t', "    "))
                )
            }
            Event::Diagnostic(warning) if warning.severity == Severity::Warning => {
                self.warnings.push(Diagnostic::clone(warning));
                // One about the apply itself, such as a backend's outage, must not wait for its end.
                if run.apply.is_some() && warning.range.is_none() && warning.address.is_none() {
                    return self.warn();
                }
                Ok(())
            }
            Event::Diagnostic(error) => {
                // The two streams often end up in one log, where order matters.
                let flushed = self.out.flush();
                let text = self.error_text(error);
                self.errors.write_all(text.as_bytes()).and(flushed)
            }
            Event::Stopping(stop) if run.is_under_way() && run.stop < Some(*stop) => {
                writeln!(self.out, "\n{}", super::stopping(*stop))
            }
            Event::Applying(schedule) if !schedule.changes.is_empty() => {
                self.warn().and(writeln!(self.out))
            }
            Event::Applied(_) => self.warn(),
            _ => Ok(()),
        }
    }

    /// An error that another instance of the same block has had takes one line.
    fn error_text(&mut self, error: &Diagnostic) -> String {
        let is_repeat = error.range.as_ref().is_some_and(|range| {
            !self
                .printed_errors
                .insert(format!("{range:?}{}{}", error.summary, error.detail))
        });
        match &error.address {
            Some(address) if is_repeat && !self.options.verbose => {
                format!(
                    "Error: {}, as above, for {}\n",
                    escape(&error.summary),
                    escape(address)
                )
            }
            _ => format!(
                "\n{}\n\n",
                diagnostic::render(error, self.options.error_colour).trim_end()
            ),
        }
    }

    /// Planning is quiet, unless every call is asked for.
    fn prints_call(&self, work: &Work, run: &RunProgress) -> bool {
        let is_change = !matches!(work.verb, Verb::Open | Verb::Renew | Verb::Close);
        self.options.verbose || (run.apply.is_some() && is_change)
    }

    pub fn tick(&mut self, run: &RunProgress) -> io::Result<()> {
        let before = std::mem::replace(&mut self.last_tick, run.now);
        if !run.is_under_way() {
            return Ok(());
        }
        for call in &run.active {
            let is_slow = |at| between(call.since, at) >= ANNOUNCE_AFTER;
            let is_news = is_slow(run.now) && !is_slow(before) && !self.options.verbose;
            if is_news && self.prints_call(&call.work, run) {
                self.started(&call.work, &call.id)?;
            }
        }
        let periods = |at| between(run.began, at).as_secs() / PROGRESS_EVERY.as_secs();
        if periods(run.now) > periods(before) {
            writeln!(self.out, "{}", progress(run))?;
        }
        Ok(())
    }

    /// Prints the warnings held so far.
    pub fn warn(&mut self) -> io::Result<()> {
        let warnings = std::mem::take(&mut self.warnings);
        self.out
            .write_all(summary::warnings(&warnings, self.options).as_bytes())
    }

    pub fn text(&mut self, text: &str) -> io::Result<()> {
        self.out.write_all(text.as_bytes())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn started(&mut self, work: &Work, id: &Option<Id>) -> io::Result<()> {
        self.line(work, format_args!("{}...", work.verb.doing()), id)
    }

    fn line(&mut self, work: &Work, text: std::fmt::Arguments, id: &Option<Id>) -> io::Result<()> {
        write!(self.out, "{}", work.address)?;
        if let Some(key) = &work.deposed {
            write!(self.out, " (deposed object {})", escape(key))?;
        }
        match id {
            Some(id) => writeln!(self.out, ": {text} {id}"),
            None => writeln!(self.out, ": {text}"),
        }
    }
}

fn progress(run: &RunProgress) -> String {
    let elapsed = duration(run.elapsed());
    let mut line = match (&run.apply, &run.lock_wait) {
        (_, Some(_)) => format!("Still waiting for the state lock after {elapsed}."),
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
        let usual = run.history.usual(&work.address, work.verb);
        let usual = usual.map(|usual| format!(", usually {}", rough_duration(usual.duration)));
        let took = duration(between(*since, run.now));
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
