//! Runs each node of a graph once all that it waits for is done. A failure skips the node's
//! dependents and nothing else.
//!
//! `work` is what a caller supplies and gets back, `queue` decides which task starts next, and
//! `workers` runs the tasks on threads.

mod queue;
#[cfg(test)]
mod tests;
mod work;
mod workers;

pub(crate) use work::{Lane, Limits, NodeOutcome, WalkProblem, WalkResult};
pub(crate) use work::{NodeStatus, Work};
pub(crate) use workers::catch_panic;
pub(crate) use workers::walk;
