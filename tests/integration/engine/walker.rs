use std::sync::Mutex;

use planwalk_engine::graph::{Dag, Lane, Limits, NodeId, Outcome, Status, Work, walk};

/// Each node is named for what it does.
struct Script<'a> {
    dag: &'a Dag<&'static str, ()>,
    log: Mutex<Vec<String>>,
}

impl Script<'_> {
    fn note(&self, entry: impl ToString) {
        self.log.lock().unwrap().push(entry.to_string());
    }
}

impl Work for Script<'_> {
    type Batch = ();

    fn lane(&self, node: NodeId) -> Option<Lane> {
        match self.dag[node] {
            "gate" => None,
            "quick" => Some(Lane::Compute),
            _ => Some(Lane::Blocking),
        }
    }

    fn run(&self, node: NodeId) -> Outcome<()> {
        self.note(self.dag[node]);
        match self.dag[node] {
            "fail" => Outcome::Failed,
            "panic" => panic!("scripted"),
            "write" => Outcome::Uncommitted,
            "fan" => Outcome::Fan {
                batch: (),
                jobs: 2,
                lane: Lane::Blocking,
            },
            _ => Outcome::Done,
        }
    }

    fn run_job(&self, (): &(), job: usize) {
        self.note(job);
    }

    fn commit(&self) -> bool {
        self.note("commit");
        true
    }

    fn stopping(&self) -> bool {
        self.log.lock().unwrap().iter().any(|entry| entry == "stop")
    }

    fn panicked(&self) {
        self.note("caught");
    }
}

fn graph(nodes: &[&'static str], edges: &[(NodeId, NodeId)]) -> Dag<&'static str, ()> {
    let mut dag = Dag::default();
    for node in nodes {
        dag.add(*node);
    }
    edges
        .iter()
        .for_each(|(first, then)| dag.order(*first, *then, ()));
    dag
}

fn play(nodes: &[&'static str], edges: &[(NodeId, NodeId)]) -> (String, Vec<Status>) {
    let dag = graph(nodes, edges);
    let script = Script {
        dag: &dag,
        log: Mutex::default(),
    };
    let statuses = walk(
        &dag,
        &script,
        &dag.longest_paths(|_| 1),
        Limits {
            compute: 1,
            blocking: 1,
        },
    );
    (script.log.into_inner().unwrap().join(" "), statuses)
}

#[test]
fn the_longest_remaining_path_goes_first() {
    assert_eq!(
        play(&["short", "a", "b", "c"], &[(1, 2), (2, 3)]).0,
        "a b short c"
    );
}

#[test]
fn the_longest_path_keeps_its_slot_across_a_commit_and_an_evaluation() {
    let (log, _) = play(
        &["short", "write", "quick", "b", "c"],
        &[(1, 2), (2, 3), (3, 4)],
    );
    assert_eq!(log, "write commit quick b short c");
}

#[test]
fn a_failure_or_panic_blocks_its_dependents_and_nothing_else() {
    let (log, statuses) = play(
        &["fail", "gate", "x", "panic", "y", "other"],
        &[(0, 1), (1, 2), (3, 4)],
    );
    assert_eq!(log, "fail panic caught other");
    use Status::{Blocked, Done, Failed};
    assert_eq!(statuses, [Failed, Blocked, Blocked, Failed, Blocked, Done]);
}

#[test]
fn dependents_wait_for_the_commit_and_for_every_job() {
    assert_eq!(
        play(&["write", "fan", "last"], &[(0, 1), (1, 2)]).0,
        "write commit fan 0 1 last"
    );
}

#[test]
fn a_stopped_walk_starts_nothing_more() {
    assert_eq!(
        play(&["stop", "x"], &[(0, 1)]),
        ("stop".to_owned(), vec![Status::Done, Status::Unfinished])
    );
}

#[test]
fn each_knot_gives_its_shortest_cycle() {
    let dag = graph(
        &["a", "b", "c", "d", "e"],
        &[(0, 1), (1, 2), (2, 0), (1, 0), (2, 3), (4, 4)],
    );
    let cycles: Vec<Vec<_>> = dag
        .cycles()
        .iter()
        .map(|cycle| cycle.iter().map(|(node, _)| dag[*node]).collect())
        .collect();
    assert_eq!(cycles, [vec!["a", "b"], vec!["e"]]);
}
