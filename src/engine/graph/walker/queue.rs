//! Decides which task starts next. Nothing here runs a task or knows of threads.
//!
//! Among the tasks that are ready, the highest priority goes first. Callers give each node the
//! length of the longest path that starts with it, because that path decides when the walk ends.
//!
//! That rule alone would not keep the longest path moving. When one of its slow steps ends, the
//! next is not ready at once: the result has to be committed, and some values evaluated. If the
//! free slot went to a less urgent step in that short gap, the longest path would then wait for a
//! whole slow operation. Two rules keep the slot for it:
//!
//! 1. A blocking node that waits for a commit keeps its slot until then, if it outranks all the
//!    blocking work that is ready. See [`Queue::await_commit`].
//! 2. No blocking task starts while a compute task of higher priority is ready or running, since
//!    that task is about to release something more urgent. See [`Queue::open_lane`].
//!
//! Neither rule can stall the walk: commits and compute tasks need no blocking slot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::work::{Lane, Limits};
use crate::graph::dag::NodeId;
use planwalk_lang::diag::Reported;

/// The most compute jobs that a worker takes at once. Taking several saves trips to the lock.
const LARGEST_CHUNK: usize = 64;

pub(super) enum Task<Batch> {
    Node(Slot),
    Jobs {
        slot: Slot,
        batch: Arc<Batch>,
        jobs: Range<usize>,
    },
    Commit(Commit),
}

/// A place in a lane, occupied on behalf of a node until it is given to [`Queue::vacate`].
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub node: NodeId,
    pub lane: Lane,
    priority: u64,
}

/// The nodes that one commit makes durable.
#[derive(Default)]
pub(super) struct Commit {
    pub nodes: Vec<NodeId>,
    /// How many blocking slots these nodes keep for their dependents.
    kept_slots: usize,
    /// The result of a slow operation is committed at once. Those of quick ones are gathered for as
    /// long as more quick work is ready.
    is_urgent: bool,
}

/// A node that goes on as parallel jobs.
struct FanOut<Batch> {
    batch: Arc<Batch>,
    untaken: Range<usize>,
    unfinished: usize,
    /// An error once any job has panicked.
    result: Result<(), Reported>,
}

struct LaneQueue {
    /// Among equal priorities, the node that was added to the graph first goes first.
    ready: BinaryHeap<(u64, Reverse<NodeId>)>,
    free_slots: usize,
}

impl LaneQueue {
    fn new(slots: usize) -> Self {
        Self {
            ready: BinaryHeap::new(),
            free_slots: slots.max(1),
        }
    }

    fn highest_priority(&self) -> Option<u64> {
        self.ready.peek().map(|(priority, _)| *priority)
    }

    fn can_start(&self) -> bool {
        self.free_slots > 0 && !self.ready.is_empty()
    }
}

pub(super) struct Queue<'a, Batch> {
    /// By node. A node beyond its end has priority zero.
    priorities: &'a [u64],
    compute: LaneQueue,
    blocking: LaneQueue,
    /// The priorities of the compute tasks that are running.
    computing: Vec<u64>,
    fan_outs: FxHashMap<NodeId, FanOut<Batch>>,
    next_commit: Commit,
    /// One commit runs at a time, so results that arrive meanwhile share the next.
    is_committing: bool,
    is_stopped: bool,
}

impl<'a, Batch> Queue<'a, Batch> {
    pub(crate) fn new(priorities: &'a [u64], limits: Limits) -> Self {
        Self {
            priorities,
            compute: LaneQueue::new(limits.compute),
            blocking: LaneQueue::new(limits.blocking),
            computing: Vec::new(),
            fan_outs: FxHashMap::default(),
            next_commit: Commit::default(),
            is_committing: false,
            is_stopped: false,
        }
    }

    fn priority(&self, node: NodeId) -> u64 {
        self.priorities.get(node).copied().unwrap_or(0)
    }

    fn lane_mut(&mut self, lane: Lane) -> &mut LaneQueue {
        match lane {
            Lane::Compute => &mut self.compute,
            Lane::Blocking => &mut self.blocking,
        }
    }

    /// Adds a node that waits for nothing more.
    pub(crate) fn push(&mut self, node: NodeId, lane: Lane) {
        let priority = self.priority(node);
        self.lane_mut(lane).ready.push((priority, Reverse(node)));
    }

    /// Adds the jobs of a node, of which there must be at least one.
    pub(crate) fn push_jobs(&mut self, node: NodeId, lane: Lane, batch: Batch, jobs: usize) {
        let fan_out = FanOut {
            batch: Arc::new(batch),
            untaken: 0..jobs,
            unfinished: jobs,
            result: Ok(()),
        };
        self.fan_outs.insert(node, fan_out);
        self.push(node, lane);
    }

    /// From here on, only commits are handed out.
    pub(crate) fn stop(&mut self) {
        self.is_stopped = true;
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    pub(crate) fn has_task(&self) -> bool {
        self.commit_is_due() || self.open_lane().is_some()
    }

    fn commit_is_due(&self) -> bool {
        if self.is_committing || self.next_commit.nodes.is_empty() {
            return false;
        }
        self.next_commit.is_urgent || self.compute.ready.is_empty() || self.is_stopped
    }

    /// The lane in which a task may start. This is rule 2 of the module's description.
    fn open_lane(&self) -> Option<Lane> {
        if self.is_stopped {
            return None;
        }
        if self.blocking.can_start() {
            let running = self.computing.iter().copied().max();
            let most_urgent_compute = running.max(self.compute.highest_priority());
            if self.blocking.highest_priority() >= most_urgent_compute {
                return Some(Lane::Blocking);
            }
        }
        if self.compute.can_start() {
            return Some(Lane::Compute);
        }
        None
    }

    pub(crate) fn take(&mut self) -> Option<Task<Batch>> {
        if self.commit_is_due() {
            self.is_committing = true;
            return Some(Task::Commit(std::mem::take(&mut self.next_commit)));
        }
        let lane = self.open_lane()?;
        let &(priority, Reverse(node)) = self.lane_mut(lane).ready.peek()?;
        self.lane_mut(lane).free_slots -= 1;
        if lane == Lane::Compute {
            self.computing.push(priority);
        }
        let slot = Slot {
            node,
            lane,
            priority,
        };
        let Some(fan_out) = self.fan_outs.get_mut(&node) else {
            self.lane_mut(lane).ready.pop();
            return Some(Task::Node(slot));
        };
        // Chunks shrink towards the end, so that all workers finish at about the same time.
        let chunk = match lane {
            Lane::Compute => (fan_out.untaken.len() / 8).clamp(1, LARGEST_CHUNK),
            Lane::Blocking => 1,
        };
        let jobs = fan_out.untaken.start..fan_out.untaken.start + chunk;
        fan_out.untaken.start = jobs.end;
        let batch = fan_out.batch.clone();
        if fan_out.untaken.is_empty() {
            self.lane_mut(lane).ready.pop();
        }
        Some(Task::Jobs { slot, batch, jobs })
    }

    pub(crate) fn vacate(&mut self, slot: Slot) {
        self.lane_mut(slot.lane).free_slots += 1;
        if slot.lane == Lane::Compute
            && let Some(position) = self.computing.iter().position(|it| *it == slot.priority)
        {
            self.computing.swap_remove(position);
        }
    }

    /// Notes that `count` jobs of a node have ended. After its last, gives the result of them all.
    pub(crate) fn end_jobs(
        &mut self,
        node: NodeId,
        count: usize,
        result: Result<(), Reported>,
    ) -> Option<Result<(), Reported>> {
        let fan_out = self.fan_outs.get_mut(&node)?;
        fan_out.unfinished -= count;
        fan_out.result = fan_out.result.and(result);
        if fan_out.unfinished > 0 {
            return None;
        }
        self.fan_outs.remove(&node).map(|fan_out| fan_out.result)
    }

    /// Adds to the next commit the node that has just vacated `slot`. This is rule 1 of the
    /// module's description.
    pub(crate) fn await_commit(&mut self, slot: Slot) {
        self.next_commit.nodes.push(slot.node);
        if slot.lane == Lane::Compute {
            return;
        }
        self.next_commit.is_urgent = true;
        if let Some(rival) = self.blocking.highest_priority()
            && slot.priority > rival
        {
            self.blocking.free_slots -= 1;
            self.next_commit.kept_slots += 1;
        }
    }

    /// Frees the slots that the commit's nodes kept. Their dependents must be pushed before the
    /// next task is taken, or the slots go to others after all.
    pub(crate) fn end_commit(&mut self, commit: &Commit) {
        self.is_committing = false;
        self.blocking.free_slots += commit.kept_slots;
    }
}
