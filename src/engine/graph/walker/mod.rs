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

pub use work::{Lane, Limits, NodeOutcome, NodeStatus, WalkProblem, WalkResult, Work};
pub use workers::{catch_panic, walk};
