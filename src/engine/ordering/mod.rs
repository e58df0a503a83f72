//! The step graph of an apply. It is built once, when planning ends, and stored in the plan.
//!
//! An *apply step* creates, updates or reads, and a *destroy step* destroys or forgets.
//!
//! 1. Apply steps and evaluations follow the configuration's references, through unchanged
//!    resources too. A literal index waits for that instance alone.
//! 2. An object is destroyed *after* creates if it is `create_before_destroy` or deposed, and so is
//!    everything that it depends on. Any other object is destroyed *before* creates.
//! 3. If B's stored dependencies name A, B is destroyed before A.
//! 4. Rule 2 orders the destroy step and the apply step of one instance, and those of two resources
//!    of which one depends on the other.
//! 5. A dependency inside one module holds within each of its instances. Any other joins all instances.
//! 6. Each provider call waits for its provider's configuration.

mod build;
mod change_index;
mod create_before_destroy;
mod cycles;
mod expand;
mod resolve;
mod steps;
mod stored_dependencies;
#[cfg(test)]
mod tests;

pub(super) use build::{derive_steps, order_changes};
pub(super) use change_index::ChangeIndex;
pub(super) use resolve::{module_instances_of, resolve_steps};
pub(super) use steps::{NodeInstance, Steps};
