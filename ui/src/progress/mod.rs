//! A run as it happens: its events, and the progress that they add up to.
//!
//! Every view is fed the same [`Event`]s, whether they come from our engine or from another
//! tool's JSON log.

mod apply;
mod estimator;
mod event;
mod in_root;
pub mod log;
mod outcome;
mod path;
mod plan;
mod roots;
mod rounds;
mod run;
mod stored;
mod summary;
mod timings;

pub use outcome::ChangeOutcome;
pub(crate) use summary::ApplySummary;

pub use apply::{ApplyProgress, Step};
pub(crate) use apply::{ChangeId, SetAside, StepId, StepStatus};
pub use estimator::{Estimate, Estimator};
pub use event::*;
pub use stored::StoredResult;
pub use timings::Timings;

pub(crate) use plan::PlanProgress;
pub use roots::RootProgress;
pub use run::RunProgress;
pub(crate) use run::{Activity, LogLine};

use std::time::{Duration, SystemTime};

/// `58s`, `1m04s`, `2h05m`.
pub fn duration(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// Like [`duration`], but it tells quick calls apart: `0.3s`.
pub(crate) fn short_duration(time: Duration) -> String {
    match time.as_millis() {
        0..100 => "<0.1s".to_owned(),
        millis @ 100..1000 => format!("0.{}s", millis / 100),
        _ => duration(time),
    }
}

/// An estimate, with no more precision than it deserves: `40s`, `3m`.
pub(crate) fn rough_duration(estimate: Duration) -> String {
    match estimate.as_secs_f64().round().max(1.0) as u64 {
        seconds @ 0..90 => format!("{seconds}s"),
        seconds @ 90..3570 => format!("{}m", (seconds + 30) / 60),
        seconds => duration(Duration::from_secs(seconds + 30)),
    }
}

/// The time between two moments, or zero if the clock has stepped back.
pub(crate) fn between(from: SystemTime, to: SystemTime) -> Duration {
    to.duration_since(from).unwrap_or_default()
}
