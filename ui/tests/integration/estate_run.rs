//! The run of many roots: the network is applied, one service fails, and others are held up.

use std::sync::Arc;

use planwalk_ui::address::Address;
use planwalk_ui::document::{Action, Diagnostic, Severity};
use planwalk_ui::estate::{RootName, Standing};
use planwalk_ui::progress::*;
use planwalk_ui::render::live::{PlainOptions, summary};

use crate::lines::{json_log, watch};
use crate::live_screens::snapshot;
use crate::story::{self, at, fold};

const ROOTS: [(&str, &[usize]); 5] = [
    ("network", &[]),
    ("api", &[0]),
    ("web", &[0]),
    ("cache", &[0]),
    ("reports", &[1]),
];

fn name(root: usize) -> RootName {
    RootName {
        full: ROOTS[root].0.into(),
        path: ROOTS[root].0.into(),
    }
}

fn change(address: &str, action: Action) -> Change {
    Change {
        address: Address::new(address),
        action,
        ..Change::default()
    }
}

/// Every root replaces one object, and then updates another.
fn schedule() -> Schedule {
    let step = |change, verb, needs: &[u32]| ScheduledStep {
        work: Some((change, verb)),
        needs: needs.to_vec(),
    };
    Schedule {
        changes: vec![
            change("x_pool.main", Action::DeleteThenCreate),
            change("x_rule.main", Action::Update),
        ],
        steps: vec![
            step(0, Verb::Destroy, &[]),
            step(0, Verb::Create, &[0]),
            step(1, Verb::Update, &[1]),
        ],
        parallelism: Some(10),
    }
}

#[derive(Default)]
struct Story(Vec<Timed>);

impl Story {
    fn add(&mut self, second: u64, event: Event) {
        let at = at(second);
        self.0.push(Timed { at, event });
    }

    fn tell(&mut self, second: u64, root: usize, event: RootEvent) {
        self.add(second, Event::Root(root, event));
    }

    fn stand(&mut self, second: u64, root: usize, standing: Standing) {
        self.tell(second, root, RootEvent::Standing(standing));
    }

    fn begin(&mut self, second: u64, root: usize, changes: Vec<Change>) {
        self.stand(second, root, Standing::Applying);
        let changes = changes.into_iter().map(|it| it.in_root(&name(root)));
        self.tell(second, root, RootEvent::Applying(changes.collect()));
    }

    /// A call that takes two seconds.
    fn call(&mut self, second: u64, root: usize, address: &str, verb: Verb, end: StepResult) {
        let root = name(root);
        self.add(second, story::started(address, verb).in_root(&root, 0));
        self.add(
            second + 2,
            story::ended(address, verb, end).in_root(&root, 0),
        );
    }

    fn end(&mut self, second: u64, root: usize, outcomes: &[ChangeOutcome], standing: Standing) {
        let result = ApplyResult {
            succeeded: standing == Standing::Applied,
            state: Some("state saved · lock released".into()),
            outcomes: outcomes.to_vec(),
            ..ApplyResult::default()
        };
        self.tell(second, root, RootEvent::Applied(Arc::new(result)));
        self.stand(second, root, standing);
    }

    fn finish(mut self, second: u64) -> Vec<Timed> {
        self.0.sort_by_key(|event| event.at);
        let result = fold(&self.0, second).result_of_roots(false);
        self.add(second, Event::Applied(Arc::new(result)));
        self.0
    }
}

fn planning() -> Story {
    let mut story = Story::default();
    story.add(0, Event::Roots((0..ROOTS.len()).map(name).collect()));
    for (root, (_, needs)) in ROOTS.into_iter().enumerate() {
        story.tell(0, root, RootEvent::Needs(needs.to_vec()));
    }
    for root in [0, 1] {
        let node = |label, needs: &[usize]| Node {
            label: name_in(root, label),
            is_resource: true,
            needs: needs.to_vec(),
        };
        let nodes = vec![node("x_pool.main", &[]), node("x_rule.main", &[0])];
        story.stand(0, root, Standing::Planning);
        story.tell(0, root, RootEvent::Outline(nodes));
    }
    let found = Event::Found(Found {
        address: Address::new("x_rule.main"),
        action: Action::Update,
        node: Some(1),
        change: None,
    });
    story.add(0, found.in_root(&name(0), 0));
    story.stand(0, 0, Standing::Planned);
    story.add(0, Event::Node(0, NodeStatus::Running).in_root(&name(1), 2));
    story.tell(0, 2, RootEvent::LockWait(Some("ana@laptop".into())));
    story
}

fn name_in(root: usize, address: &str) -> Address {
    change(address, Action::NoOp).in_root(&name(root)).address
}

fn applying() -> Story {
    use ChangeOutcome::{Blocked, Done, HalfReplaced};
    let mut story = planning();
    let mut planned = Planned::default();
    let mut all = Schedule {
        parallelism: Some(10),
        ..Schedule::default()
    };
    let mut ends = Vec::new();
    for (root, (_, needs)) in ROOTS.into_iter().enumerate() {
        story.stand(1, root, Standing::Planned);
        let own = Planned {
            changes: schedule().changes,
            ..Planned::default()
        };
        planned.add_root(&name(root), own);
        let needs = needs.iter().map(|need| ends[*need]).collect();
        ends.push(all.add_root(&name(root), schedule(), needs));
    }
    story.add(1, Event::Planned(Arc::new(planned)));
    story.add(1, Event::Applying(all));

    story.begin(1, 0, schedule().changes);
    story.call(1, 0, "x_pool.main", Verb::Destroy, StepResult::Done);
    story.call(3, 0, "x_pool.main", Verb::Create, StepResult::Done);
    story.call(5, 0, "x_rule.main", Verb::Update, StepResult::Done);
    story.end(7, 0, &[Done, Done], Standing::Applied);

    story.begin(7, 1, schedule().changes);
    story.call(7, 1, "x_pool.main", Verb::Destroy, StepResult::Done);
    story.call(9, 1, "x_pool.main", Verb::Create, StepResult::Failed);
    story.add(11, story::error("x_pool.main").in_root(&name(1), 0));
    story.end(11, 1, &[HalfReplaced, Blocked], Standing::Failed);
    story.stand(11, 4, Standing::Blocked { by: "api".into() });

    // The replacement has shrunk to an update, and the other change is needless.
    story.begin(7, 2, vec![change("x_pool.main", Action::Update)]);
    story.call(10, 2, "x_pool.main", Verb::Update, StepResult::Done);
    story.end(12, 2, &[Done], Standing::Applied);
    story.stand(7, 3, Standing::Postponed);
    story
}

#[test]
fn the_screens_have_the_roots_on_top() {
    snapshot("estate_planning", &fold(&planning().0, 0), "");
    let events = applying().finish(12);
    snapshot("estate_applying", &fold(&events, 11), "");
    snapshot("estate_steps", &fold(&events, 8), "t");
    snapshot("estate_result", &fold(&events, 12), "");
}

#[test]
fn the_account_says_where_each_root_stands() {
    let run = fold(&applying().finish(12), 12);
    insta::assert_snapshot!(summary::text(&run, PlainOptions::default()));
}

#[test]
fn a_root_that_is_left_waiting_or_postponed_is_not_complete() {
    for (standing, last_line) in [
        (Standing::Planned, "Apply failed after"),
        (
            Standing::Postponed,
            "Round 1 applied, with 4 roots postponed.",
        ),
    ] {
        let mut story = applying();
        story.0.retain(|event| event.at < at(7));
        story.end(7, 0, &[ChangeOutcome::Done; 2], Standing::Applied);
        for root in 1..ROOTS.len() {
            story.stand(7, root, standing.clone());
        }
        let text = summary::text(&fold(&story.finish(8), 8), PlainOptions::default());
        assert!(
            text.lines().last().unwrap().starts_with(last_line),
            "{text}"
        );
    }
}

#[test]
fn the_json_log_names_roots_apart_from_addresses_and_can_be_watched() {
    let log = json_log(&applying().finish(12));
    let lines = log.lines().map(|line| serde_json::from_str(line).unwrap());
    let lines: Vec<serde_json::Value> = lines.collect();
    let of_type = |kind: &str| lines.iter().rfind(|it| it["type"] == kind).unwrap();
    let failed = of_type("apply_errored");
    assert_eq!(failed["root"], "api");
    assert_eq!(failed["hook"]["resource"]["addr"], "x_pool.main");
    let error = of_type("diagnostic");
    assert_eq!(error["root"], "api");
    assert_eq!(error["diagnostic"]["address"], "x_pool.main");
    assert_eq!(error["diagnostic"]["range"]["filename"], "api/vpc/main.tf");
    let blocked = lines.iter().find(|it| it["status"] == "blocked").unwrap();
    assert_eq!(blocked["root"], "reports");
    assert_eq!(blocked["blocked_by"], "api");

    let (succeeded, run) = watch(&log).unwrap();
    assert!(!succeeded);
    let (_, summary) = run.finished.unwrap();
    let changes = run.apply.unwrap().changes;
    let worst = &changes[summary.failures[0].0];
    assert_eq!(worst.address, name_in(1, "x_pool.main"));
}

#[test]
fn a_warning_of_many_roots_is_printed_once() {
    let warning = |root: usize| {
        name(root).diagnostic(Diagnostic {
            severity: Severity::Warning,
            summary: "Old argument".into(),
            ..Diagnostic::default()
        })
    };
    let text = summary::warnings(&[2, 1, 3].map(warning), PlainOptions::default());
    assert_eq!(text.matches("Warning:").count(), 1, "{text}");
    assert!(
        text.contains("root: api\n  The same in cache, web."),
        "{text}"
    );
}
