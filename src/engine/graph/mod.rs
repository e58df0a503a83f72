//! Dependency graphs and their parallel walk. Knows nothing of resources.

mod dag;
mod walker;

pub(crate) use dag::{Cycle, Dag, NodeId};
pub(crate) use walker::{Lane, Limits, NodeOutcome, WalkProblem, WalkResult, catch_panic};
pub(crate) use walker::{NodeStatus, Work, walk};
