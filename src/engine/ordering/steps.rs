//! A step graph in terms of one declaration graph's nodes, as it is built and as it is walked.

use crate::graph::{Dag, NodeId};
use crate::plan::{Step, StepId};

/// A declaration in one instance of its module.
#[derive(Clone, Copy)]
pub(crate) struct NodeInstance {
    pub node: NodeId,
    /// The position of the module instance among those of its module.
    pub ordinal: usize,
}

/// Why one step waits for another. It is needed only to break or explain a cycle, and is not stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EdgeReason {
    Reference,
    Provider,
    Replacement,
    /// One of the two steps is a gate for a group that holds the other.
    Group,
    StoredDependency {
        crosses_providers: bool,
        is_configured: bool,
    },
}

pub(crate) struct Steps<Edge = ()> {
    pub dag: Dag<Step<NodeInstance>, Edge>,
    /// By change.
    pub apply_steps: Vec<Option<StepId>>,
    /// By change.
    pub destroy_steps: Vec<Option<StepId>>,
}

impl<Edge> Steps<Edge> {
    pub(super) fn new(changes: usize) -> Self {
        Self {
            dag: Dag::default(),
            apply_steps: vec![None; changes],
            destroy_steps: vec![None; changes],
        }
    }

    pub(super) fn add(&mut self, step: Step<NodeInstance>) -> StepId {
        let id = self.dag.add(step);
        match step {
            Step::Apply { change, .. } => self.apply_steps[change] = Some(id),
            Step::Destroy { change } => self.destroy_steps[change] = Some(id),
            Step::Gate | Step::Evaluate(_) | Step::Publish(_) => {}
        }
        id
    }
}
