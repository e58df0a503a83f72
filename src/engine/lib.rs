//! Validate, plan and apply.
//!
//! `declarations` turns the configuration into a graph. `validate` and `planning` walk that graph.
//! `ordering` expands it into the steps that `applying` walks. All three walks evaluate through
//! `evaluation`, and run on the walker in `graph`.

mod applying;
pub mod ask;
mod change;
mod change_outcome;
pub mod choice;
mod context;
mod data_source;
mod declarations;
mod deprecations;
pub mod estate;
mod evaluation;
pub mod explain;
pub mod fix;
mod generate;
mod graph;
mod hooks;
mod moves;
mod objects;
mod operation;
mod ordering;
mod phrases;
pub mod plan;
mod planning;
mod proposal;
pub mod provider;
mod provisioner_host;
mod provisioning;
pub mod record;
pub mod saved_plan;
#[cfg(test)]
pub(crate) mod test_support;
pub mod testing;
mod validate;

pub use applying::{ApplyOptions, ApplyOutcome, apply, inputs_for_apply};
pub use change_outcome::ChangeOutcome;
pub(crate) use context::Overrides;
pub use context::{Context, Control, ModuleDeprecations};
pub use declarations::{Outline, OutlineKind, OutlineNode, outline};
pub use evaluation::Inspector;
pub use generate::MinimalBlocks;
pub use hooks::{Event, EventKind, Hooks, Id, NodeProgress, ProvisionerProgress};
pub use moves::previous_addresses;
pub use operation::Operation;
pub use planning::PlanOutcome;
pub use planning::refresh_object;
pub use planning::{
    Choices, GivenAnswers, MoveSearch, PlanOptions, RefreshCache, UpstreamChanges, import, plan,
};
pub use provisioner_host::{ProvisionerCall, ProvisionerHost};
pub use validate::validate;
