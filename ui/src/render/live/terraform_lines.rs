//! A run in the Terraform layout: every call as it happens, and diagnostics when a phase ends.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use super::repeats::RepeatedErrors;
use super::{Lines, LogScope, PlainOptions, heartbeat};
use crate::diagnostic;
use crate::document::{Diagnostic, Severity};
use crate::progress::{Event, RootEvent, RunProgress, Schedule, StepResult, Timed, Verb, between};
use crate::render::terraform::diagnostics::{self, WarningOptions};
use crate::render::terraform::progress;
use crate::text::escape;

const STILL_RUNNING_EVERY: Duration = Duration::from_secs(10);
/// Terraform prints errors last. One in a walk that goes on waits no longer than this.
const LONGEST_WAIT_OF_ERROR: Duration = Duration::from_secs(5);

pub struct TerraformLines<W, E> {
    out: W,
    err: E,
    options: PlainOptions,
    scope: LogScope,
    last_tick: SystemTime,
    warnings: Vec<Diagnostic>,
    errors: Vec<Diagnostic>,
    repeats: RepeatedErrors,
    /// When the first of `errors` happened.
    errors_since: Option<SystemTime>,
}

impl<W: Write, E: Write> TerraformLines<W, E> {
    pub fn new(out: W, err: E, options: PlainOptions) -> Self {
        Self {
            out,
            err,
            options,
            scope: LogScope::Everything,
            last_tick: SystemTime::UNIX_EPOCH,
            warnings: Vec::new(),
            errors: Vec::new(),
            repeats: RepeatedErrors::default(),
            errors_since: None,
        }
    }

    /// The lines of an event that is about a call.
    fn progress(&self, Timed { at, event }: &Timed, run: &RunProgress) -> Option<String> {
        let is_import_command = |verb| verb == Verb::Import && self.scope == LogScope::Import;
        match event {
            Event::Started { work, id } if is_import_command(work.verb) => {
                Some(progress::import_command_started(work, id.as_ref()))
            }
            Event::Started { work, id } => progress::started(work, id.as_ref()),
            Event::Ended { end, .. } if *end != StepResult::Done => None,
            Event::Ended { work, .. } if is_import_command(work.verb) => {
                Some(progress::import_command_prepared(work))
            }
            Event::Ended { work, id, .. } => {
                let since = run.activity(work).map_or(*at, |call| call.since);
                progress::completed(work, id.as_ref(), between(since, *at))
            }
            Event::Provisioner {
                address,
                name,
                stage,
            } => progress::provisioner(address, name, stage),
            // A root of an estate imports nothing until its own apply starts.
            Event::Applying(_) if run.is_estate() => None,
            Event::Applying(Schedule { changes, .. })
            | Event::Root(_, RootEvent::Applying(changes)) => {
                Some(changes.iter().filter_map(progress::imported).collect())
            }
            _ => None,
        }
    }

    fn write_warnings(&mut self, warnings: &[Diagnostic]) -> io::Result<()> {
        let options = WarningOptions {
            colour: self.options.colour,
            compact: self.options.compact_warnings && self.errors.is_empty(),
            verbose: self.options.every_warning,
        };
        self.text(&diagnostics::warnings(warnings, options))
    }

    fn write_errors(&mut self) -> io::Result<()> {
        self.errors_since = None;
        let mut errors = std::mem::take(&mut self.errors);
        if self.options.consolidate_errors {
            errors = diagnostic::consolidate(errors);
        }
        let mut text = String::new();
        for error in diagnostic::in_order(&errors) {
            text += &match self.repeats.line(error) {
                Some(line) if !self.options.verbose => line,
                _ => diagnostics::error(error, self.options.error_colour),
            };
        }
        self.write_to_err(&text)
    }

    fn write_to_err(&mut self, text: &str) -> io::Result<()> {
        // The two streams often end up in one log, where order matters.
        let flushed = self.out.flush();
        self.err.write_all(text.as_bytes()).and(flushed)
    }
}

impl<W: Write, E: Write> Lines for TerraformLines<W, E> {
    fn limit(&mut self, scope: LogScope) {
        self.scope = scope;
    }

    fn event(&mut self, timed: &Timed, run: &RunProgress) -> io::Result<()> {
        match &timed.event {
            Event::LockWait(holder) if run.lock_wait.as_ref() != Some(holder) => {
                if run.lock_wait.is_none() {
                    self.text(progress::ACQUIRING_LOCK)?;
                }
                self.write_to_err(&format!("Waiting for the state lock: {}\n", escape(holder)))
            }
            event if let Some(line) = super::root_lock_wait(event, run) => self.write_to_err(&line),
            Event::Diagnostic(error) if error.severity == Severity::Error => {
                self.errors.push(Diagnostic::clone(error));
                self.errors_since.get_or_insert(timed.at);
                Ok(())
            }
            Event::Diagnostic(warning) if super::is_urgent(warning, run) => {
                self.write_warnings(std::slice::from_ref(warning))
            }
            Event::Diagnostic(warning) => {
                self.warnings.push(Diagnostic::clone(warning));
                Ok(())
            }
            Event::Stopping(stop) if run.is_under_way() && run.stop < Some(*stop) => {
                let greeting = run.stop.map_or("\nInterrupt received.", |_| "");
                writeln!(self.out, "{greeting}\n{}\n", super::stopping(*stop))
            }
            Event::Applied(_) => self.release(),
            _ if self.options.concise => Ok(()),
            _ => match self.progress(timed, run) {
                Some(lines) => self.text(&lines),
                None => Ok(()),
            },
        }
    }

    fn tick(&mut self, run: &RunProgress) -> io::Result<()> {
        let before = std::mem::replace(&mut self.last_tick, run.now);
        if !run.is_under_way() {
            return Ok(());
        }
        if let Some(since) = self.errors_since
            && between(since, run.now) >= LONGEST_WAIT_OF_ERROR
            && !self.options.consolidate_errors
        {
            self.write_errors()?;
        }
        if self.options.concise {
            return Ok(());
        }
        for call in &run.active {
            let periods = |at| between(call.since, at).as_secs() / STILL_RUNNING_EVERY.as_secs();
            if periods(run.now) > periods(before)
                && let Some(line) = progress::still_running(call, between(call.since, run.now))
            {
                self.text(&line)?;
            }
        }
        // An apply's calls tell of themselves, and some pipelines fail on any line of standard error.
        if (run.apply.is_none() || run.active.is_empty())
            && let Some(line) = heartbeat::line(run, before)
        {
            self.write_to_err(&line)?;
        }
        Ok(())
    }

    fn release(&mut self) -> io::Result<()> {
        let warnings = std::mem::take(&mut self.warnings);
        let written = self.write_warnings(&warnings);
        self.write_errors().and(written)
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        self.out.write_all(text.as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
