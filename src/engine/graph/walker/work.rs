//! What a walk asks of its caller, and what it gives back.

use crate::graph::dag::NodeId;
use planwalk_lang::diag::Reported;

/// The work behind the nodes of a graph.
///
/// `lane`, `is_stopping` and `blocked` are called under the walker's lock, so they must be quick.
pub(crate) trait Work: Sync {
    /// What the jobs of one node share. See [`NodeOutcome::FanOut`].
    type Batch: Send + Sync;

    /// `None` for a gate, which has nothing to run.
    fn lane(&self, node: NodeId) -> Option<Lane>;

    fn run(&self, node: NodeId) -> Result<NodeOutcome<Self::Batch>, Reported>;

    /// A job that fails must note that in the batch, for `join` to find.
    fn run_job(&self, _batch: &Self::Batch, _job: usize) {}

    /// Ends a node once all its jobs have run. It is not called if one of them panicked.
    fn join(&self, _batch: &Self::Batch) -> Result<(), Reported> {
        Ok(())
    }

    /// Makes the results of finished nodes durable.
    fn commit(&self) -> Result<(), Reported> {
        Ok(())
    }

    /// Once this is true, no more nodes or jobs start.
    fn is_stopping(&self) -> bool;

    /// Called when `node` will never run, because one of its dependencies failed.
    fn blocked(&self, _node: NodeId) {}

    /// Turns a problem that only the walker can see into an error.
    fn report(&self, problem: WalkProblem<'_>) -> Reported;
}

/// The kind of slot that a task occupies while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// A processor.
    Compute,
    /// One of the operations that `-parallelism` allows.
    Blocking,
}

/// How many slots each lane has. A lane always has at least one.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub compute: usize,
    pub blocking: usize,
}

/// What became of a node that ran without failing.
pub(crate) enum NodeOutcome<Batch> {
    Done,
    /// The node is done, but its dependents must wait for the next [`Work::commit`].
    Uncommitted,
    /// The node goes on as `jobs` parallel jobs, and ends with [`Work::join`].
    FanOut {
        batch: Batch,
        jobs: usize,
        lane: Lane,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeStatus {
    /// The walk ended before the node did.
    Unfinished,
    Done,
    Failed,
    /// Something that the node waits for failed.
    Blocked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WalkProblem<'a> {
    /// The work for a node panicked. The node fails and the walk goes on, so that the results of
    /// other nodes are kept.
    Panic { node: NodeId, message: &'a str },
    /// No node failed, but a stop was requested before all were done.
    Stopped,
    /// No node failed and no stop was requested, yet the walk ended early.
    Unfinished { reason: &'a str },
}

#[must_use = "a walk may have failed or ended early"]
pub(crate) struct WalkResult {
    /// By node.
    pub statuses: Vec<NodeStatus>,
    /// `Ok` only if every node is done.
    pub result: Result<(), Reported>,
}
