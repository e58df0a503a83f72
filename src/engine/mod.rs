//! Validate, plan and apply.

mod api;
mod context;
pub mod explain;
pub mod generate;
mod hooks;

pub use api::*;
pub use context::{Context, Control, Overrides};
pub use hooks::{Event, EventKind, Hooks, Id, NodeProgress, Operation, ProvisionerProgress};
