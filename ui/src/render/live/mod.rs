//! A run as append-only lines, for pipelines and scrollbacks.
//!
//! Each writer sees an event just before it is folded into the [`crate::progress::RunProgress`].

mod json;
mod plain;
pub mod summary;

pub use json::{JsonLog, LogScope};
pub use plain::{Plain, PlainOptions};

use crate::progress::Stop;

/// What a request to stop means, and what the next one would do.
pub(crate) fn stopping(stop: Stop) -> &'static str {
    match stop {
        Stop::Drain => "Stopping: nothing more starts, and running steps are left to end.",
        Stop::Interrupt => {
            "Interrupted: providers were asked to stop. Interrupt again to save and leave at once."
        }
    }
}
