//! The threads of a walk.
//!
//! Workers share one queue and take the next task themselves, so a quick node costs no thread
//! switch. The calling thread is the first worker. Another starts only when there is a task that no
//! idle worker can take, and if the system refuses it, the walk is slower but just as complete.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{Builder, Scope};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::queue::{Queue, Slot, Task};
use super::work::{Limits, NodeOutcome, NodeStatus, WalkProblem, WalkResult, Work};
use crate::graph::dag::{Dag, NodeId};
use planwalk_lang::diag::Reported;

/// Recursion over expressions and values grows the stack when it needs to, but derived code, such
/// as `Drop` and serde's, cannot. This leaves it 8 KiB for each of the 256 levels that a value may
/// have, and keeps 500 workers within 1 GiB of address space.
const STACK_BYTES: usize = 2 << 20;

/// Walks an acyclic graph. When more is ready than may run, the highest priority goes first.
pub(crate) fn walk<N: Sync, R: Sync, Batch: Send + Sync>(
    dag: &Dag<N, R>,
    work: &dyn Work<Batch = Batch>,
    priorities: &[u64],
    limits: Limits,
) -> WalkResult {
    let new_thread = || Builder::new().name("walker".into()).stack_size(STACK_BYTES);
    walk_on_threads(dag, work, priorities, limits, &new_thread)
}

/// Tests pass a `new_thread` whose threads cannot start.
pub(super) fn walk_on_threads<N: Sync, R: Sync, Batch: Send + Sync>(
    dag: &Dag<N, R>,
    work: &dyn Work<Batch = Batch>,
    priorities: &[u64],
    limits: Limits,
    new_thread: &(dyn Fn() -> Builder + Sync),
) -> WalkResult {
    let walker = Walker {
        dag,
        work,
        new_thread,
        progress: Mutex::new(Progress {
            queue: Queue::new(priorities, limits),
            waiting: dag.waiting_counts(),
            statuses: vec![NodeStatus::Unfinished; dag.ids().len()],
            failure: None,
            crash: None,
            running: 0,
            idle: 0,
            waking: 1,
        }),
        wake: Condvar::new(),
    };
    std::thread::scope(|scope| {
        walker.abandon_on_panic(&|| {
            walker.release_sources();
            stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || walker.work(scope));
        });
    });
    walker.into_result()
}

/// Runs `task`, and gives the message of its panic if it has one.
pub(crate) fn catch_panic<T>(task: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(task)).map_err(|payload| {
        if let Some(message) = payload.downcast_ref::<&str>() {
            (*message).to_owned()
        } else if let Some(message) = payload.downcast_ref::<String>() {
            message.clone()
        } else {
            "a panic without a message".to_owned()
        }
    })
}

struct Walker<'a, N, R, Batch> {
    dag: &'a Dag<N, R>,
    work: &'a dyn Work<Batch = Batch>,
    new_thread: &'a (dyn Fn() -> Builder + Sync),
    progress: Mutex<Progress<'a, Batch>>,
    wake: Condvar,
}

/// All that changes during a walk.
struct Progress<'a, Batch> {
    queue: Queue<'a, Batch>,
    /// By node, how many of its dependencies are not done yet.
    waiting: Vec<u32>,
    statuses: Vec<NodeStatus>,
    /// Present once any node has failed.
    failure: Option<Reported>,
    /// The message of a panic outside any task. The counts here cannot be trusted after one, so
    /// each worker leaves when its task ends.
    crash: Option<String>,
    /// Workers that are performing a task.
    running: usize,
    /// Workers that wait to be woken.
    idle: usize,
    /// Workers that were woken or started, and have not yet looked for a task.
    waking: usize,
}

type Locked<'lock, 'a, Batch> = MutexGuard<'lock, Progress<'a, Batch>>;

impl<'a, N: Sync, R: Sync, Batch: Send + Sync> Walker<'a, N, R, Batch> {
    fn into_result(self) -> WalkResult {
        let progress = self.progress.into_inner();
        let result = if let Some(reason) = &progress.crash {
            Err(self.work.report(WalkProblem::Unfinished { reason }))
        } else if let Some(failure) = progress.failure {
            Err(failure)
        } else if progress.statuses.iter().all(|it| *it == NodeStatus::Done) {
            Ok(())
        } else if progress.queue.is_stopped() {
            Err(self.work.report(WalkProblem::Stopped))
        } else {
            let reason = "some steps never became ready";
            Err(self.work.report(WalkProblem::Unfinished { reason }))
        };
        WalkResult {
            statuses: progress.statuses,
            result,
        }
    }

    /// Without this, the other workers would wait for ever for one that has died.
    fn abandon_on_panic(&self, worker: &dyn Fn()) {
        if let Err(message) = catch_panic(worker) {
            self.progress.lock().crash = Some(message);
            self.wake.notify_all();
        }
    }

    /// Takes and performs tasks until none is left and none is running.
    fn work<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        let mut progress = self.progress.lock();
        progress.waking -= 1;
        while progress.crash.is_none() {
            if self.work.is_stopping() {
                progress.queue.stop();
            }
            if let Some(task) = progress.queue.take() {
                // Each worker adds at most one other, which does the same if there is still more.
                if progress.waking == 0 && progress.queue.has_task() {
                    self.add_worker(scope, &mut progress);
                }
                progress.running += 1;
                self.perform(&mut progress, task);
                progress.running -= 1;
            } else if progress.running == 0 {
                progress.waking += std::mem::take(&mut progress.idle);
                self.wake.notify_all();
                return;
            } else {
                progress.idle += 1;
                self.wake.wait(&mut progress);
                // The wake-up that follows a crash is not counted.
                progress.waking = progress.waking.saturating_sub(1);
            }
        }
    }

    fn add_worker<'s>(&'s self, scope: &'s Scope<'s, '_>, progress: &mut Progress<'a, Batch>) {
        if progress.idle > 0 {
            progress.idle -= 1;
            progress.waking += 1;
            self.wake.notify_one();
            return;
        }
        match self.spawn_worker(scope) {
            Ok(()) => progress.waking += 1,
            // The worker that asked for help takes the task itself, after its present one.
            Err(error) => tracing::debug!("cannot start another worker: {error}"),
        }
    }

    fn spawn_worker<'s>(&'s self, scope: &'s Scope<'s, '_>) -> std::io::Result<()> {
        let span = tracing::Span::current();
        let worker = move || self.abandon_on_panic(&|| span.in_scope(|| self.work(scope)));
        (self.new_thread)().spawn_scoped(scope, worker).map(drop)
    }

    fn perform(&self, progress: &mut Locked<'_, 'a, Batch>, task: Task<Batch>) {
        match task {
            Task::Node(slot) => {
                let outcome = MutexGuard::unlocked(progress, || self.run_node(slot.node));
                progress.queue.vacate(slot);
                self.settle(progress, slot, outcome);
            }
            Task::Jobs { slot, batch, jobs } => {
                let count = jobs.len();
                let result = MutexGuard::unlocked(progress, || {
                    let mut result = Ok(());
                    for job in jobs {
                        let ran = self.report_panic(slot.node, || self.work.run_job(&batch, job));
                        result = result.and(ran);
                    }
                    result
                });
                progress.queue.vacate(slot);
                if let Some(result) = progress.queue.end_jobs(slot.node, count, result) {
                    // The batch moves in, so that it is freed without the lock.
                    let result = MutexGuard::unlocked(progress, move || {
                        result?;
                        self.report_panic(slot.node, || self.work.join(&batch))?
                    });
                    self.finish(progress, slot.node, result);
                }
            }
            Task::Commit(commit) => {
                let result = MutexGuard::unlocked(progress, || {
                    self.report_panic(commit.nodes[0], || self.work.commit())?
                });
                progress.queue.end_commit(&commit);
                for node in commit.nodes {
                    self.finish(progress, node, result);
                }
            }
        }
    }

    fn run_node(&self, node: NodeId) -> Result<NodeOutcome<Batch>, Reported> {
        self.report_panic(node, || match self.work.run(node)? {
            NodeOutcome::FanOut { batch, jobs: 0, .. } => {
                self.work.join(&batch)?;
                Ok(NodeOutcome::Done)
            }
            outcome => Ok(outcome),
        })?
    }

    fn report_panic<T>(&self, node: NodeId, task: impl FnOnce() -> T) -> Result<T, Reported> {
        catch_panic(task).map_err(|message| {
            self.work.report(WalkProblem::Panic {
                node,
                message: &message,
            })
        })
    }

    fn settle(
        &self,
        progress: &mut Progress<'a, Batch>,
        slot: Slot,
        outcome: Result<NodeOutcome<Batch>, Reported>,
    ) {
        match outcome {
            Ok(NodeOutcome::Done) => self.finish(progress, slot.node, Ok(())),
            Ok(NodeOutcome::Uncommitted) => progress.queue.await_commit(slot),
            Ok(NodeOutcome::FanOut { batch, jobs, lane }) => {
                progress.queue.push_jobs(slot.node, lane, batch, jobs);
            }
            Err(failure) => self.finish(progress, slot.node, Err(failure)),
        }
    }

    fn finish(
        &self,
        progress: &mut Progress<'a, Batch>,
        node: NodeId,
        result: Result<(), Reported>,
    ) {
        match result {
            Ok(()) => {
                let mut ready = Vec::new();
                self.mark_done(progress, node, &mut ready);
                self.release(progress, ready);
            }
            Err(failure) => {
                progress.statuses[node] = NodeStatus::Failed;
                progress.failure = Some(failure);
                self.block_dependents(progress, node);
            }
        }
    }

    fn release_sources(&self) {
        let mut progress = self.progress.lock();
        let sources = self.dag.ids().filter(|node| progress.waiting[*node] == 0);
        let sources = sources.collect();
        self.release(&mut progress, sources);
    }

    /// Queues nodes that wait for nothing more, passing straight through gates.
    fn release(&self, progress: &mut Progress<'a, Batch>, mut ready: Vec<NodeId>) {
        while let Some(node) = ready.pop() {
            match self.work.lane(node) {
                Some(lane) => progress.queue.push(node, lane),
                None => self.mark_done(progress, node, &mut ready),
            }
        }
    }

    fn mark_done(&self, progress: &mut Progress<'a, Batch>, node: NodeId, ready: &mut Vec<NodeId>) {
        progress.statuses[node] = NodeStatus::Done;
        for dependent in self.dag.after(node) {
            progress.waiting[dependent] -= 1;
            if progress.waiting[dependent] == 0 {
                ready.push(dependent);
            }
        }
    }

    fn block_dependents(&self, progress: &mut Progress<'a, Batch>, failed: NodeId) {
        let mut pending: Vec<_> = self.dag.after(failed).collect();
        while let Some(node) = pending.pop() {
            if progress.statuses[node] == NodeStatus::Unfinished {
                progress.statuses[node] = NodeStatus::Blocked;
                self.work.blocked(node);
                pending.extend(self.dag.after(node));
            }
        }
    }
}
