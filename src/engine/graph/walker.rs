//! Runs each node once all that it waits for is done. A failure skips its dependents and nothing else.
//!
//! Workers share one board and take the next task themselves, so a quick node costs no thread
//! switch. Threads start only when there is work that no idle one can take.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::Scope;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::{Dag, NodeId};

/// Deeply nested expressions and values recurse. The memory is only reserved.
const STACK_BYTES: usize = 64 << 20;
const LARGEST_CHUNK: usize = 64;

/// What a task occupies while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// A processor.
    Compute,
    /// One of the operations that `-parallelism` allows.
    Blocking,
}

pub enum Outcome<Batch> {
    Done,
    /// Done, but dependents must wait for the next [`Work::commit`].
    Uncommitted,
    Failed,
    /// The node goes on as `jobs` parallel jobs, and ends with [`Work::join`].
    Fan {
        batch: Batch,
        jobs: usize,
        lane: Lane,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The walk was stopped first.
    Unfinished,
    Done,
    Failed,
    /// Something that it waits for failed.
    Blocked,
}

pub trait Work: Sync {
    type Batch: Send + Sync;

    /// `None` for a gate, which has nothing to run.
    fn lane(&self, node: NodeId) -> Option<Lane>;
    fn run(&self, node: NodeId) -> Outcome<Self::Batch>;
    fn run_job(&self, _batch: &Self::Batch, _job: usize) {}
    /// Whether the node succeeded.
    fn join(&self, _batch: &Self::Batch) -> bool {
        true
    }
    /// Makes finished work durable, and says whether that succeeded.
    fn commit(&self) -> bool {
        true
    }
    /// Once true, nothing more starts.
    fn stopping(&self) -> bool;
    fn blocked(&self, _node: NodeId) {}
    /// A bug ended the task. Its node fails and the walk goes on, so that other results are kept.
    fn panicked(&self);
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub compute: usize,
    pub blocking: usize,
}

/// Walks an acyclic graph. When more is ready than may run, the highest priority goes first.
pub fn walk<N: Sync, R: Sync>(
    dag: &Dag<N, R>,
    work: &impl Work,
    priorities: &[u64],
    limits: Limits,
) -> Vec<Status> {
    let mut board = Board {
        waiting: dag.waiting_counts(),
        status: vec![Status::Unfinished; dag.ids().len()],
        ready: Default::default(),
        free: [limits.compute.max(1), limits.blocking.max(1)],
        fans: FxHashMap::default(),
        uncommitted: Vec::new(),
        held: 0,
        computing: Vec::new(),
        commit_is_urgent: false,
        committing: false,
        running: 0,
        idle: 0,
        waking: 0,
    };
    let sources: Vec<_> = dag.ids().filter(|node| board.waiting[*node] == 0).collect();
    let plan = Course {
        dag,
        work,
        priorities,
    };
    plan.release(&mut board, sources);
    let walker = Walker {
        course: plan,
        board: Mutex::new(board),
        wake: Condvar::new(),
    };
    std::thread::scope(|scope| walker.hire(scope, &mut walker.board.lock()));
    walker.board.into_inner().status
}

struct Fan<Batch> {
    batch: Arc<Batch>,
    untaken: Range<usize>,
    unfinished: usize,
    broken: bool,
}

enum Task<Batch> {
    Run(NodeId, Lane),
    Jobs(NodeId, Lane, Arc<Batch>, Range<usize>),
    /// With the number of slots that they hold.
    Commit(Vec<NodeId>, usize),
}

struct Board<Batch> {
    waiting: Vec<u32>,
    status: Vec<Status>,
    /// By lane, as is `free`.
    ready: [BinaryHeap<(u64, Reverse<NodeId>)>; 2],
    free: [usize; 2],
    fans: FxHashMap<NodeId, Fan<Batch>>,
    uncommitted: Vec<NodeId>,
    /// Blocking slots that uncommitted nodes keep for their dependents, which outrank what is ready.
    held: usize,
    /// The priorities of the compute tasks that are running.
    computing: Vec<u64>,
    /// Slow work is committed at once. Quick work is gathered while there is more of it to do.
    commit_is_urgent: bool,
    committing: bool,
    running: usize,
    idle: usize,
    /// Workers that were woken or started and have not yet looked for a task.
    waking: usize,
}

impl<Batch> Board<Batch> {
    fn commit_is_due(&self, stopping: bool) -> bool {
        let no_quick_work = self.ready[Lane::Compute as usize].is_empty();
        !self.committing
            && !self.uncommitted.is_empty()
            && (self.commit_is_urgent || no_quick_work || stopping)
    }

    fn best_ready(&self, lane: Lane) -> Option<u64> {
        self.ready[lane as usize]
            .peek()
            .map(|(priority, _)| *priority)
    }

    /// A slow task does not start while a quick one is about to release a more urgent one.
    fn open_lane(&self) -> Option<Lane> {
        let imminent = self
            .computing
            .iter()
            .copied()
            .max()
            .max(self.best_ready(Lane::Compute));
        let is_open = |lane: &Lane| {
            let best = self.best_ready(*lane);
            self.free[*lane as usize] > 0
                && best.is_some()
                && (*lane == Lane::Compute || best >= imminent)
        };
        [Lane::Blocking, Lane::Compute].into_iter().find(is_open)
    }

    fn vacate(&mut self, lane: Lane, priority: u64) {
        self.free[lane as usize] += 1;
        if lane == Lane::Compute
            && let Some(position) = self
                .computing
                .iter()
                .position(|running| *running == priority)
        {
            self.computing.swap_remove(position);
        }
    }

    fn has_task(&self, stopping: bool) -> bool {
        self.commit_is_due(stopping) || (!stopping && self.open_lane().is_some())
    }

    fn take(&mut self, stopping: bool) -> Option<Task<Batch>> {
        if self.commit_is_due(stopping) {
            (self.committing, self.commit_is_urgent) = (true, false);
            return Some(Task::Commit(
                std::mem::take(&mut self.uncommitted),
                std::mem::take(&mut self.held),
            ));
        }
        let lane = self.open_lane().filter(|_| !stopping)?;
        let ready = &mut self.ready[lane as usize];
        let &(priority, Reverse(node)) = ready.peek()?;
        if lane == Lane::Compute {
            self.computing.push(priority);
        }
        self.free[lane as usize] -= 1;
        let Some(fan) = self.fans.get_mut(&node) else {
            ready.pop();
            return Some(Task::Run(node, lane));
        };
        let chunk = match lane {
            Lane::Compute => (fan.untaken.len() / 8).clamp(1, LARGEST_CHUNK),
            Lane::Blocking => 1,
        };
        let jobs = fan.untaken.start..fan.untaken.start + chunk;
        fan.untaken.start = jobs.end;
        if fan.untaken.is_empty() {
            ready.pop();
        }
        Some(Task::Jobs(node, lane, fan.batch.clone(), jobs))
    }
}

/// The parts of a walk that never change.
struct Course<'a, N, R, W> {
    dag: &'a Dag<N, R>,
    work: &'a W,
    priorities: &'a [u64],
}

impl<N, R, W: Work> Course<'_, N, R, W> {
    fn priority(&self, node: NodeId) -> u64 {
        self.priorities.get(node).copied().unwrap_or(0)
    }

    fn queue(&self, board: &mut Board<W::Batch>, node: NodeId, lane: Lane) {
        board.ready[lane as usize].push((self.priority(node), Reverse(node)));
    }

    /// Queues nodes that wait for nothing more, passing straight through gates.
    fn release(&self, board: &mut Board<W::Batch>, mut free: Vec<NodeId>) {
        while let Some(node) = free.pop() {
            match self.work.lane(node) {
                Some(lane) => self.queue(board, node, lane),
                None => self.mark_done(board, node, &mut free),
            }
        }
    }

    fn mark_done(&self, board: &mut Board<W::Batch>, node: NodeId, free: &mut Vec<NodeId>) {
        board.status[node] = Status::Done;
        for then in self.dag.after(node) {
            board.waiting[then] -= 1;
            if board.waiting[then] == 0 {
                free.push(then);
            }
        }
    }

    fn finish(&self, board: &mut Board<W::Batch>, node: NodeId, succeeded: bool) {
        let mut pending = Vec::new();
        if succeeded {
            self.mark_done(board, node, &mut pending);
            return self.release(board, pending);
        }
        board.status[node] = Status::Failed;
        pending.extend(self.dag.after(node));
        while let Some(node) = pending.pop() {
            if board.status[node] == Status::Unfinished {
                board.status[node] = Status::Blocked;
                self.work.blocked(node);
                pending.extend(self.dag.after(node));
            }
        }
    }
}

struct Walker<'a, N, R, W: Work> {
    course: Course<'a, N, R, W>,
    board: Mutex<Board<W::Batch>>,
    wake: Condvar,
}

impl<N: Sync, R: Sync, W: Work> Walker<'_, N, R, W> {
    fn hire<'s>(&'s self, scope: &'s Scope<'s, '_>, board: &mut Board<W::Batch>) {
        if board.idle > 0 {
            board.idle -= 1;
            board.waking += 1;
            self.wake.notify_one();
            return;
        }
        let span = tracing::Span::current();
        let worker = std::thread::Builder::new()
            .name("walker".into())
            .stack_size(STACK_BYTES);
        // Without another thread, those that exist do the work.
        let started = worker.spawn_scoped(scope, move || span.in_scope(|| self.labour(scope)));
        board.waking += usize::from(started.is_ok());
    }

    fn labour<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        let mut board = self.board.lock();
        board.waking -= 1;
        loop {
            let stopping = self.course.work.stopping();
            if let Some(task) = board.take(stopping) {
                if board.waking == 0 && board.has_task(stopping) {
                    self.hire(scope, &mut board);
                }
                board.running += 1;
                self.perform(&mut board, task);
                board.running -= 1;
            } else if board.running == 0 {
                board.waking += std::mem::take(&mut board.idle);
                self.wake.notify_all();
                return;
            } else {
                board.idle += 1;
                self.wake.wait(&mut board);
                board.waking -= 1;
            }
        }
    }

    /// Runs `task` without the lock; `None` if it panicked.
    fn unlocked<T>(
        &self,
        board: &mut MutexGuard<'_, Board<W::Batch>>,
        task: impl FnOnce() -> T,
    ) -> Option<T> {
        MutexGuard::unlocked(board, || {
            catch_unwind(AssertUnwindSafe(task))
                .map_err(|_| self.course.work.panicked())
                .ok()
        })
    }

    fn perform(&self, board: &mut MutexGuard<'_, Board<W::Batch>>, task: Task<W::Batch>) {
        let Course { work, .. } = self.course;
        match task {
            Task::Run(node, lane) => {
                let outcome = self.unlocked(board, || match work.run(node) {
                    Outcome::Fan { batch, jobs: 0, .. } if work.join(&batch) => Outcome::Done,
                    Outcome::Fan { jobs: 0, .. } => Outcome::Failed,
                    outcome => outcome,
                });
                board.vacate(lane, self.course.priority(node));
                self.settle(board, node, lane, outcome.unwrap_or(Outcome::Failed));
            }
            Task::Jobs(node, lane, batch, jobs) => {
                let count = jobs.len();
                let survived = self
                    .unlocked(board, || jobs.for_each(|job| work.run_job(&batch, job)))
                    .is_some();
                board.vacate(lane, self.course.priority(node));
                let Some(fan) = board.fans.get_mut(&node) else {
                    return;
                };
                fan.unfinished -= count;
                fan.broken |= !survived;
                if fan.unfinished == 0 {
                    let whole = board.fans.remove(&node).is_some_and(|fan| !fan.broken);
                    let succeeded =
                        whole && self.unlocked(board, move || work.join(&batch)) == Some(true);
                    self.course.finish(board, node, succeeded);
                }
            }
            Task::Commit(nodes, held) => {
                let durable = self.unlocked(board, || work.commit()) == Some(true);
                board.committing = false;
                board.free[Lane::Blocking as usize] += held;
                nodes
                    .into_iter()
                    .for_each(|node| self.course.finish(board, node, durable));
            }
        }
    }

    fn settle(
        &self,
        board: &mut Board<W::Batch>,
        node: NodeId,
        ran_in: Lane,
        outcome: Outcome<W::Batch>,
    ) {
        match outcome {
            Outcome::Done => self.course.finish(board, node, true),
            Outcome::Failed => self.course.finish(board, node, false),
            Outcome::Uncommitted => {
                board.uncommitted.push(node);
                board.commit_is_urgent |= ran_in == Lane::Blocking;
                let outranks = |waiting| self.course.priority(node) > waiting;
                if ran_in == Lane::Blocking
                    && board.best_ready(Lane::Blocking).is_some_and(outranks)
                {
                    board.free[Lane::Blocking as usize] -= 1;
                    board.held += 1;
                }
            }
            Outcome::Fan { batch, jobs, lane } => {
                board.fans.insert(
                    node,
                    Fan {
                        batch: Arc::new(batch),
                        untaken: 0..jobs,
                        unfinished: jobs,
                        broken: false,
                    },
                );
                self.course.queue(board, node, lane);
            }
        }
    }
}
