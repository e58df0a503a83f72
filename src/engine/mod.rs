//! Validate, plan and apply.
//!
//! `declarations` turns the configuration into a graph. `validate` and `planning` walk that graph;
//! `ordering` lifts it to the steps that `applying` walks. All three evaluate through `evaluation`.

mod applying;
mod context;
mod data_source;
mod declarations;
mod evaluation;
pub mod explain;
pub mod generate;
mod hooks;
mod moves;
mod objects;
mod ordering;
mod planning;
mod proposal;
mod provisioning;
mod validate;

pub use applying::{ApplyOptions, ApplyOutcome, Estimator, Fate, apply};
pub use context::{Context, Control, Overrides};
pub use declarations::{Outline, OutlineKind, OutlineNode, outline};
pub use evaluation::Inspector;
pub use hooks::{Event, EventKind, Hooks, Id, NodeProgress, Operation, ProvisionerProgress};
pub use ordering::{Schedule, schedule};
pub use planning::{PlanOptions, PlanOutcome, Readings, import, plan};
pub use validate::validate;
