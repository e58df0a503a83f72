//! A run as append-only lines, for pipelines and scrollbacks.
//!
//! Each writer sees an event just before it is folded into the [`crate::progress::RunProgress`].

mod heartbeat;
mod json;
mod plain;
mod repeats;
pub(crate) mod roots;
pub mod summary;
mod terraform_lines;

pub use json::{JsonLog, LogScope};
pub use plain::{Plain, PlainOptions};
pub use terraform_lines::TerraformLines;

use std::io;

use crate::document::Diagnostic;
use crate::progress::{Event, RootEvent, RunProgress, Stop, Timed};
use crate::text::escape;

/// A run as text in one of the layouts, on standard output and standard error.
pub trait Lines {
    /// Says what kind of command is running, for a layout in which that matters.
    fn limit(&mut self, _: LogScope) {}
    fn event(&mut self, timed: &Timed, run: &RunProgress) -> io::Result<()>;
    /// Prints what the passing of time calls for.
    fn tick(&mut self, run: &RunProgress) -> io::Result<()>;
    /// Prints the diagnostics that are being held.
    fn release(&mut self) -> io::Result<()>;
    fn text(&mut self, text: &str) -> io::Result<()>;
    fn flush(&mut self) -> io::Result<()>;
}

/// A warning about the apply itself, such as a backend's outage, must not wait for its end.
fn is_urgent(warning: &Diagnostic, run: &RunProgress) -> bool {
    run.apply.is_some() && warning.range.is_none() && warning.address.is_none()
}

/// The line for a root of an estate that has begun to wait for its lock, or for another holder.
fn root_lock_wait(event: &Event, run: &RunProgress) -> Option<String> {
    let Event::Root(at, RootEvent::LockWait(holder @ Some(text))) = event else {
        return None;
    };
    let root = run.roots().get(*at).filter(|it| it.lock_wait != *holder)?;
    let line = format!("Waiting for the state lock of {}: {text}", root.name.full);
    Some(format!("{}\n", escape(&line)))
}

/// What a request to stop means, and what the next one would do.
pub(crate) fn stopping(stop: Stop) -> &'static str {
    match stop {
        Stop::Drain => "Stopping: nothing more starts, and running steps are left to end.",
        Stop::Interrupt => {
            "Interrupted: providers were asked to stop. Interrupt again to save and leave at once."
        }
    }
}
