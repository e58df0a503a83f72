//! Dependency graphs and their parallel walk. Knows nothing of resources.

mod dag;
mod walker;

pub use dag::{Cycle, Dag, NodeId};
pub use walker::{Lane, Limits, Outcome, Status, Work, walk};
