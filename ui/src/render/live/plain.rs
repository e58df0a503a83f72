//! Plain lines: one for each finished step, errors as they happen, and progress now and then.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use super::repeats::{HeldRepeats, RepeatedErrors};
use super::{Lines, heartbeat, summary};
use crate::diagnostic;
use crate::document::{Diagnostic, Severity};
use crate::progress::{
    Event, Id, ProvisionerStage, RunProgress, StepResult, Timed, Verb, Work, between, duration,
};
use crate::render::Layout;
use crate::text::escape;

/// A step that ends sooner than this gets one line, not two.
const ANNOUNCE_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default)]
pub struct PlainOptions {
    pub layout: Layout,
    pub colour: bool,
    /// For errors, which go to a stream of their own.
    pub error_colour: bool,
    /// Print every call, and fold no list or error.
    pub verbose: bool,
    pub compact_warnings: bool,
    /// Do not fold similar warnings into one.
    pub every_warning: bool,
    /// Hold errors until the phase ends, and fold those that have one summary.
    pub consolidate_errors: bool,
    /// Print nothing about calls, provisioners or the passing of time.
    pub concise: bool,
    /// Print the plan's and the outputs' sensitive values.
    pub show_sensitive: bool,
}

pub struct Plain<W, E> {
    out: W,
    errors: E,
    options: PlainOptions,
    last_tick: SystemTime,
    /// Held until the phase ends, so that repeats can be printed once.
    warnings: Vec<Diagnostic>,
    errors_to_consolidate: Vec<Diagnostic>,
    repeats: RepeatedErrors,
    held_repeats: HeldRepeats,
}

impl<W: Write, E: Write> Plain<W, E> {
    pub fn new(out: W, errors: E, options: PlainOptions) -> Self {
        Self {
            out,
            errors,
            options,
            last_tick: SystemTime::UNIX_EPOCH,
            warnings: Vec::new(),
            errors_to_consolidate: Vec::new(),
            repeats: RepeatedErrors::default(),
            held_repeats: HeldRepeats::default(),
        }
    }

    fn error_text(&mut self, error: &Diagnostic) -> String {
        if !self.options.verbose
            && let Some(line) = self.repeats.line(error)
        {
            return line;
        }
        let text = diagnostic::render(error, self.options.error_colour);
        format!("\n{}\n\n", text.trim_end())
    }

    /// Planning is quiet, unless every call is asked for.
    fn prints_call(&self, work: &Work, run: &RunProgress) -> bool {
        let is_change = !matches!(work.verb, Verb::Open | Verb::Renew | Verb::Close);
        self.options.verbose || (run.apply.is_some() && is_change)
    }

    fn write_to_errors(&mut self, text: &str) -> io::Result<()> {
        // The two streams often end up in one log, where order matters.
        let flushed = self.out.flush();
        self.errors.write_all(text.as_bytes()).and(flushed)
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

impl<W: Write, E: Write> Lines for Plain<W, E> {
    fn event(&mut self, Timed { at, event }: &Timed, run: &RunProgress) -> io::Result<()> {
        match event {
            Event::LockWait(holder) if run.lock_wait.as_ref() != Some(holder) => {
                self.write_to_errors(&format!("Waiting for the state lock: {}\n", escape(holder)))
            }
            _ if let Some(line) = super::root_lock_wait(event, run) => self.write_to_errors(&line),
            Event::Started { .. } | Event::Ended { .. } | Event::Provisioner { .. }
                if self.options.concise =>
            {
                Ok(())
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
                if super::is_urgent(warning, run) {
                    return self.release();
                }
                Ok(())
            }
            Event::Diagnostic(error) if self.options.consolidate_errors => {
                self.errors_to_consolidate.push(Diagnostic::clone(error));
                Ok(())
            }
            Event::Diagnostic(error) => {
                // An apply names each failure as it happens, since each is an object to look at.
                if run.apply.is_none() && !self.options.verbose && self.held_repeats.hold(error) {
                    return Ok(());
                }
                let text = self.error_text(error);
                self.write_to_errors(&text)
            }
            Event::Stopping(stop) if run.is_under_way() && run.stop < Some(*stop) => {
                writeln!(self.out, "\n{}", super::stopping(*stop))
            }
            Event::Applying(schedule) if !schedule.changes.is_empty() => {
                self.release().and(writeln!(self.out))
            }
            Event::Applied(_) => self.release(),
            _ => Ok(()),
        }
    }

    fn tick(&mut self, run: &RunProgress) -> io::Result<()> {
        let before = std::mem::replace(&mut self.last_tick, run.now);
        if !run.is_under_way() || self.options.concise {
            return Ok(());
        }
        for call in &run.active {
            let is_slow = |at| between(call.since, at) >= ANNOUNCE_AFTER;
            let is_news = is_slow(run.now) && !is_slow(before) && !self.options.verbose;
            if is_news && self.prints_call(&call.work, run) {
                self.started(&call.work, &call.id)?;
            }
        }
        match heartbeat::line(run, before) {
            Some(line) if run.apply.is_some() => self.text(&line),
            // A plan's text may be hashed for an approval, so it must not depend on the clock.
            Some(line) => self.write_to_errors(&line),
            None => Ok(()),
        }
    }

    fn release(&mut self) -> io::Result<()> {
        // These say "as above", so no warning may come between them and their errors.
        let repeats = self.held_repeats.release();
        let written = self.write_to_errors(&repeats);
        let warnings = std::mem::take(&mut self.warnings);
        let written = written.and(self.text(&summary::warnings(&warnings, self.options)));
        let mut text = String::new();
        for error in diagnostic::consolidate(std::mem::take(&mut self.errors_to_consolidate)) {
            text += &self.error_text(&error);
        }
        self.write_to_errors(&text).and(written)
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        self.out.write_all(text.as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
