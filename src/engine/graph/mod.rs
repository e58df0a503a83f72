//! Dependency graphs and their parallel walk. Knows nothing of resources.

mod dag;
mod walker;

pub use dag::{Cycle, Dag, NodeId};
pub use walker::{
    Lane, Limits, NodeOutcome, NodeStatus, WalkProblem, WalkResult, Work, catch_panic, walk,
};
