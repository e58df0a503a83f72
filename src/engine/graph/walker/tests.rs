//! No test here asserts anything about time. Where tasks must overlap, they wait for each other,
//! and a deadline turns a walker that never lets them into a failure instead of a hang.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::Builder;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::NodeStatus::{Blocked, Done, Failed, Unfinished};
use super::queue::{Queue, Slot, Task};
use super::workers::walk_on_threads;
use super::{Lane, Limits, NodeOutcome, NodeStatus, WalkProblem, Work};
use crate::graph::dag::{Dag, NodeId};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};

const ONE_SLOT: Limits = slots(1, 1);

const fn slots(compute: usize, blocking: usize) -> Limits {
    Limits { compute, blocking }
}

fn failure() -> Reported {
    Diagnostics::new().report(Diagnostic::error("Scripted failure"))
}

/// The system refuses a stack as large as this.
fn unstartable_thread() -> Builder {
    Builder::new().stack_size(1 << 60)
}

/// A graph whose nodes are named for what they do, and a log of what was done.
struct Script {
    dag: Dag<&'static str, ()>,
    log: Mutex<Vec<String>>,
}

struct Played {
    log: String,
    statuses: Vec<NodeStatus>,
    succeeded: bool,
}

impl Script {
    fn new(nodes: &[&'static str], edges: &[(NodeId, NodeId)]) -> Self {
        let mut dag = Dag::default();
        for node in nodes {
            dag.add(*node);
        }
        for (first, then) in edges {
            dag.order(*first, *then, ());
        }
        Self {
            dag,
            log: Mutex::default(),
        }
    }

    fn note(&self, entry: impl ToString) {
        self.log.lock().push(entry.to_string());
    }

    fn has_noted(&self, entry: &str) -> bool {
        self.log.lock().iter().any(|noted| noted == entry)
    }

    fn play(self, limits: Limits) -> Played {
        self.play_on(limits, &Builder::new)
    }

    fn play_on(self, limits: Limits, new_thread: &(dyn Fn() -> Builder + Sync)) -> Played {
        let priorities = self.dag.longest_paths(|_| 1);
        let walked = walk_on_threads(&self.dag, &self, &priorities, limits, new_thread);
        Played {
            log: self.log.into_inner().join(" "),
            statuses: walked.statuses,
            succeeded: walked.result.is_ok(),
        }
    }
}

impl Work for Script {
    /// The node's name.
    type Batch = &'static str;

    fn lane(&self, node: NodeId) -> Option<Lane> {
        match self.dag[node] {
            "gate" => None,
            "quick" => Some(Lane::Compute),
            "no-lane" => panic!("no lane"),
            _ => Some(Lane::Blocking),
        }
    }

    fn run(&self, node: NodeId) -> Result<NodeOutcome<&'static str>, Reported> {
        let name = self.dag[node];
        self.note(name);
        match name {
            "fail" => Err(failure()),
            "panic" => panic!("scripted"),
            "write" | "write-in-vain" => Ok(NodeOutcome::Uncommitted),
            "fan" | "bad-fan" => Ok(NodeOutcome::FanOut {
                batch: name,
                jobs: 2,
                lane: Lane::Blocking,
            }),
            _ => Ok(NodeOutcome::Done),
        }
    }

    fn run_job(&self, name: &&'static str, job: usize) {
        assert!(*name != "bad-fan" || job > 0, "job");
        self.note(job);
    }

    fn commit(&self) -> Result<(), Reported> {
        self.note("commit");
        if self.has_noted("write-in-vain") {
            return Err(failure());
        }
        Ok(())
    }

    fn is_stopping(&self) -> bool {
        self.has_noted("stop")
    }

    fn report(&self, problem: WalkProblem<'_>) -> Reported {
        match problem {
            WalkProblem::Panic { node, message } => self.note(format!("caught({node}, {message})")),
            WalkProblem::Stopped => self.note("stopped"),
            WalkProblem::Unfinished { reason } => self.note(format!("unfinished({reason})")),
        }
        failure()
    }
}

#[test]
fn the_longest_remaining_path_goes_first() {
    let played = Script::new(&["short", "a", "b", "c"], &[(1, 2), (2, 3)]).play(ONE_SLOT);
    assert_eq!(played.log, "a b short c");
    assert!(played.succeeded);
}

#[test]
fn the_longest_path_keeps_its_slot_across_a_commit_and_an_evaluation() {
    let script = Script::new(
        &["short", "write", "quick", "b", "c"],
        &[(1, 2), (2, 3), (3, 4)],
    );
    assert_eq!(script.play(ONE_SLOT).log, "write commit quick b short c");
}

#[test]
fn a_failure_or_panic_blocks_its_dependents_and_nothing_else() {
    let script = || {
        Script::new(
            &["fail", "gate", "x", "panic", "y", "other"],
            &[(0, 1), (1, 2), (3, 4)],
        )
    };
    assert_eq!(
        script().play(ONE_SLOT).log,
        "fail panic caught(3, scripted) other"
    );
    for limits in [ONE_SLOT, slots(4, 4)] {
        let played = script().play(limits);
        assert_eq!(
            played.statuses,
            [Failed, Blocked, Blocked, Failed, Blocked, Done]
        );
        assert!(!played.succeeded);
    }
}

#[test]
fn with_several_slots_a_failure_blocks_exactly_what_is_downstream() {
    // Node n waits for nodes n / 2 and n / 3.
    let mut nodes = ["write", "quick", "fan", "gate"].repeat(50);
    nodes[7] = "fail";
    let edges: Vec<_> = (1..200).flat_map(|n| [(n / 2, n), (n / 3, n)]).collect();
    let script = Script::new(&nodes, &edges);
    let mut expected = vec![Done; 200];
    for (node, is_downstream) in script.dag.downstream([7]).into_iter().enumerate() {
        if is_downstream {
            expected[node] = Blocked;
        }
    }
    expected[7] = Failed;
    assert_eq!(script.play(slots(3, 8)).statuses, expected);
}

#[test]
fn dependents_wait_for_the_commit_and_for_every_job() {
    let script = Script::new(&["write", "fan", "last"], &[(0, 1), (1, 2)]);
    assert_eq!(script.play(ONE_SLOT).log, "write commit fan 0 1 last");
}

#[test]
fn a_failed_commit_fails_its_nodes() {
    let played = Script::new(&["write-in-vain", "x"], &[(0, 1)]).play(ONE_SLOT);
    assert_eq!(played.statuses, [Failed, Blocked]);
    assert!(!played.succeeded);
}

#[test]
fn a_panic_in_one_job_fails_the_node_after_its_other_jobs() {
    let played = Script::new(&["bad-fan", "x"], &[(0, 1)]).play(ONE_SLOT);
    assert_eq!(played.log, "bad-fan caught(0, job) 1");
    assert_eq!(played.statuses, [Failed, Blocked]);
}

#[test]
fn a_stopped_walk_starts_nothing_more_and_fails() {
    let played = Script::new(&["stop", "x"], &[(0, 1)]).play(ONE_SLOT);
    assert_eq!(played.log, "stop stopped");
    assert_eq!(played.statuses, [Done, Unfinished]);
    assert!(!played.succeeded);
}

#[test]
fn a_stop_that_comes_after_the_last_node_changes_nothing() {
    assert!(
        Script::new(&["x", "stop"], &[(0, 1)])
            .play(ONE_SLOT)
            .succeeded
    );
}

#[test]
fn nodes_that_never_become_ready_fail_the_walk() {
    let played = Script::new(&["a", "b", "c"], &[(1, 2), (2, 1)]).play(ONE_SLOT);
    assert_eq!(played.log, "a unfinished(some steps never became ready)");
    assert!(!played.succeeded);
}

#[test]
fn a_panic_outside_any_task_ends_the_walk_with_an_error() {
    let played = Script::new(&["a", "b", "c", "no-lane"], &[(2, 3)]).play(slots(4, 4));
    assert!(
        played.log.ends_with("unfinished(no lane)"),
        "{}",
        played.log
    );
    assert!(!played.succeeded);
}

#[test]
fn a_walk_is_complete_however_few_threads_can_start() {
    assert!(unstartable_thread().spawn(|| ()).is_err());
    for startable in [0, 1] {
        let attempts = AtomicUsize::new(0);
        let new_thread = || {
            if attempts.fetch_add(1, Ordering::SeqCst) < startable {
                Builder::new()
            } else {
                unstartable_thread()
            }
        };
        let nodes = ["write", "quick", "fan", "x"].repeat(5);
        let played = Script::new(&nodes, &[(0, 1), (1, 2)]).play_on(slots(4, 4), &new_thread);
        assert!(attempts.into_inner() > 0);
        assert_eq!(played.statuses, [Done; 20]);
        assert!(played.succeeded);
    }
}

/// Even nodes compute and odd ones block. No node ends until both lanes have been full at once.
struct Crowd {
    /// By lane, as are the counts.
    limits: [usize; 2],
    counts: Mutex<Counts>,
    changed: Condvar,
    deadline: Instant,
}

#[derive(Default)]
struct Counts {
    running: [usize; 2],
    most: [usize; 2],
    were_full: bool,
}

impl Work for Crowd {
    type Batch = ();

    fn lane(&self, node: NodeId) -> Option<Lane> {
        Some([Lane::Compute, Lane::Blocking][node % 2])
    }

    fn run(&self, node: NodeId) -> Result<NodeOutcome<()>, Reported> {
        let lane = node % 2;
        let mut counts = self.counts.lock();
        counts.running[lane] += 1;
        counts.most[lane] = counts.most[lane].max(counts.running[lane]);
        counts.were_full |= counts.running == self.limits;
        self.changed.notify_all();
        self.changed
            .wait_while_until(&mut counts, |counts| !counts.were_full, self.deadline);
        drop(counts);
        std::thread::yield_now();
        self.counts.lock().running[lane] -= 1;
        Ok(NodeOutcome::Uncommitted)
    }

    fn is_stopping(&self) -> bool {
        false
    }

    fn report(&self, _: WalkProblem<'_>) -> Reported {
        failure()
    }
}

#[test]
fn each_lane_reaches_its_limit_and_never_passes_it() {
    let crowd = Crowd {
        limits: [3, 5],
        counts: Mutex::default(),
        changed: Condvar::new(),
        deadline: Instant::now() + Duration::from_secs(60),
    };
    let mut dag = Dag::<(), ()>::default();
    for _ in 0..200 {
        dag.add(());
    }
    assert!(super::walk(&dag, &crowd, &[], slots(3, 5)).result.is_ok());
    let counts = crowd.counts.into_inner();
    assert!(counts.were_full);
    assert_eq!(counts.most, [3, 5]);
}

#[track_caller]
fn take_node(queue: &mut Queue<'_, ()>, expected: NodeId) -> Slot {
    let Some(Task::Node(slot)) = queue.take() else {
        panic!("no node can start");
    };
    assert_eq!(slot.node, expected);
    slot
}

#[test]
fn a_full_lane_does_not_hold_up_the_other() {
    let mut queue = Queue::new(&[], slots(2, 3));
    for node in 0..4 {
        queue.push(node, Lane::Blocking);
        queue.push(node + 10, Lane::Compute);
    }
    let taken = [0, 1, 2, 10, 11].map(|node| take_node(&mut queue, node));
    assert!(!queue.has_task());
    queue.vacate(taken[3]);
    take_node(&mut queue, 12);
    assert!(!queue.has_task());
}

#[test]
fn among_several_slots_one_is_kept_for_the_longest_path_and_the_others_are_used() {
    // Nodes 0, 1 and 2 are the longest path: a slow step, an evaluation and a slow step.
    let mut queue = Queue::new(&[9, 8, 8, 1, 1, 1, 1], slots(2, 3));
    for node in [0, 3, 4, 5, 6] {
        queue.push(node, Lane::Blocking);
    }
    let [long, short, _] = [0, 3, 4].map(|node| take_node(&mut queue, node));

    queue.vacate(long);
    queue.await_commit(long);
    let Some(Task::Commit(commit)) = queue.take() else {
        panic!("a slow step is committed at once");
    };
    assert!(!queue.has_task(), "the slot is kept during the commit");

    queue.vacate(short);
    queue.await_commit(short);
    take_node(&mut queue, 5);

    queue.end_commit(&commit);
    queue.push(1, Lane::Compute);
    assert!(matches!(queue.take(), Some(Task::Commit(next)) if next.nodes == [3]));
    let evaluation = take_node(&mut queue, 1);
    assert!(!queue.has_task(), "the slot is kept during the evaluation");

    queue.vacate(evaluation);
    queue.push(2, Lane::Blocking);
    take_node(&mut queue, 2);
    assert!(!queue.has_task());
}
