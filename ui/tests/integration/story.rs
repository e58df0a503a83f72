//! One run for every view to show: a zone is removed, and a gateway fails to come back.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use planwalk_ui::address::Address;
use planwalk_ui::document::{Action, Diagnostic, Json, Output, Position, Range};
use planwalk_ui::progress::*;

pub(crate) const GATEWAY: &str = "module.vpc.aws_nat_gateway.this[1]";
const OTHER_GATEWAY: &str = "module.vpc.aws_nat_gateway.this[2]";
const SUBNET: &str = "module.vpc.aws_subnet.public[1]";
const OTHER_SUBNET: &str = "module.vpc.aws_subnet.public[2]";
const INTRA: &str = "module.vpc.aws_subnet.intra[2]";
const ROUTE: &str = "module.vpc.aws_route.private_nat_gateway[1]";

pub(crate) fn at(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000 + seconds)
}

pub(crate) fn new_run() -> RunProgress {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/timings-1.json");
    let own = Timings::decode(&std::fs::read(sample).unwrap());
    let mut run = RunProgress::new(Estimator::new(own, Timings::default()), at(0));
    run.keeps_log = true;
    run
}

/// The run as it stands at a time.
pub(crate) fn fold(events: &[Timed], until: u64) -> RunProgress {
    let mut run = new_run();
    for event in events.iter().filter(|event| event.at <= at(until)) {
        run.fold(event.clone());
    }
    run.tick(at(until));
    run
}

fn timed(events: Vec<(u64, Event)>) -> Vec<Timed> {
    events
        .into_iter()
        .map(|(seconds, event)| Timed {
            at: at(seconds),
            event,
        })
        .collect()
}

fn work(address: &str, verb: Verb) -> Work {
    Work {
        address: Address::new(address),
        deposed: None,
        verb,
    }
}

pub(crate) fn started(address: &str, verb: Verb) -> Event {
    let id = match verb {
        Verb::Destroy => Some(Id {
            key: "id".into(),
            value: "old-df6ee845".into(),
        }),
        _ => None,
    };
    Event::Started {
        work: work(address, verb),
        id,
    }
}

pub(crate) fn ended(address: &str, verb: Verb, end: StepResult) -> Event {
    Event::Ended {
        work: work(address, verb),
        id: None,
        end,
    }
}

pub(crate) fn error(address: &str) -> Event {
    let start = Position {
        line: 1228,
        column: 1,
        byte: 0,
    };
    Event::Diagnostic(Box::new(Diagnostic {
        summary: "Cannot create the gateway".into(),
        detail: "The address is already associated.".into(),
        address: Some(address.into()),
        range: Some(Range {
            filename: "vpc/main.tf".into(),
            start,
            end: start,
        }),
        ..Diagnostic::default()
    }))
}

pub(crate) fn planning() -> Vec<Timed> {
    let node = |label, needs: &[usize]| Node {
        label: Address::new(label),
        is_resource: !label.starts_with("var."),
        needs: needs.to_vec(),
    };
    let nodes = vec![
        node("var.azs", &[]),
        node("module.vpc.aws_vpc.this", &[]),
        node("module.vpc.aws_subnet.intra", &[0, 1]),
        node("module.vpc.aws_subnet.public", &[0, 1]),
        node("module.vpc.aws_nat_gateway.this", &[3]),
        node("module.vpc.aws_route.private_nat_gateway", &[1, 4]),
        node("aws_sqs_queue.jobs", &[]),
    ];
    let found = |address, action, node| {
        Event::Found(Found {
            address: Address::new(address),
            action,
            node: Some(node),
            change: None,
        })
    };
    timed(vec![
        (0, Event::Outline(nodes)),
        (0, Event::Node(0, NodeStatus::Done)),
        (1, found("module.vpc.aws_vpc.this[0]", Action::NoOp, 1)),
        (1, Event::Node(1, NodeStatus::Done)),
        (
            1,
            Event::Expanded {
                node: 2,
                instances: 2,
            },
        ),
        (2, found("module.vpc.aws_subnet.intra[0]", Action::NoOp, 2)),
        (
            2,
            found(
                "module.vpc.aws_subnet.intra[1]",
                Action::DeleteThenCreate,
                2,
            ),
        ),
        (2, found(INTRA, Action::Delete, 2)),
        (2, Event::Node(2, NodeStatus::Done)),
        (2, Event::Node(3, NodeStatus::Running)),
        (
            2,
            Event::Expanded {
                node: 3,
                instances: 2,
            },
        ),
        (2, started(SUBNET, Verb::Refresh)),
        (3, found("module.vpc.aws_subnet.public[0]", Action::NoOp, 3)),
        (5, Event::Node(6, NodeStatus::Running)),
        (5, started("aws_sqs_queue.jobs", Verb::Refresh)),
    ])
}

pub(crate) fn applying() -> Vec<Timed> {
    let change = |(address, action)| Change {
        address: Address::new(address),
        action,
        ..Change::default()
    };
    let changes = [
        (GATEWAY, Action::DeleteThenCreate),
        (OTHER_GATEWAY, Action::Delete),
        (SUBNET, Action::DeleteThenCreate),
        (OTHER_SUBNET, Action::Delete),
        (ROUTE, Action::Update),
        (INTRA, Action::Delete),
    ];
    let changes = Vec::from(changes.map(change));
    let step = |work, needs: &[u32]| ScheduledStep {
        work,
        needs: needs.to_vec(),
    };
    let steps = vec![
        step(Some((0, Verb::Destroy)), &[]),
        step(Some((1, Verb::Destroy)), &[]),
        step(Some((2, Verb::Destroy)), &[0]),
        step(Some((3, Verb::Destroy)), &[1]),
        step(Some((2, Verb::Create)), &[2]),
        step(None, &[4]),
        step(Some((0, Verb::Create)), &[0, 5]),
        step(None, &[6]),
        step(Some((4, Verb::Update)), &[7]),
        step(Some((5, Verb::Destroy)), &[]),
    ];
    let log = Event::Log {
        address: Some(Address::new(GATEWAY)),
        text: "state is \x1b[2J deleting".into(),
    };
    let result = ApplyResult {
        state: Some("state saved · lock released".into()),
        ..ApplyResult::default()
    };
    timed(vec![
        (
            0,
            Event::Planned(Arc::new(Planned {
                changes: changes.clone(),
                ..Planned::default()
            })),
        ),
        (
            0,
            Event::Applying(Schedule {
                changes,
                steps,
                parallelism: Some(10),
            }),
        ),
        (0, started(GATEWAY, Verb::Destroy)),
        (0, started(OTHER_GATEWAY, Verb::Destroy)),
        (0, started(INTRA, Verb::Destroy)),
        (1, ended(INTRA, Verb::Destroy, StepResult::Done)),
        (30, log),
        (62, ended(GATEWAY, Verb::Destroy, StepResult::Done)),
        (62, started(SUBNET, Verb::Destroy)),
        (63, ended(SUBNET, Verb::Destroy, StepResult::Done)),
        (63, started(SUBNET, Verb::Create)),
        (65, ended(SUBNET, Verb::Create, StepResult::Done)),
        (65, started(GATEWAY, Verb::Create)),
        (66, ended(GATEWAY, Verb::Create, StepResult::Failed)),
        (66, error(GATEWAY)),
        (120, ended(OTHER_GATEWAY, Verb::Destroy, StepResult::Done)),
        (120, started(OTHER_SUBNET, Verb::Destroy)),
        (121, ended(OTHER_SUBNET, Verb::Destroy, StepResult::Done)),
        (121, Event::Applied(Arc::new(result))),
    ])
}

/// Many independent creates, of which the first fails and the second never ends.
pub(crate) fn crowd(count: usize) -> Vec<Timed> {
    let address = |index| format!("aws_subnet.many[{index}]");
    let change = |index| Change {
        address: Address::new(&address(index)),
        action: Action::Create,
        ..Change::default()
    };
    let step = |index| ScheduledStep {
        work: Some((index, Verb::Create)),
        needs: Vec::new(),
    };
    let changes = (0..count).map(change).collect();
    let steps = (0..count).map(step).collect();
    timed(vec![
        (
            0,
            Event::Applying(Schedule {
                changes,
                steps,
                parallelism: Some(1),
            }),
        ),
        (0, started(&address(0), Verb::Create)),
        (1, ended(&address(0), Verb::Create, StepResult::Tainted)),
        (1, started(&address(1), Verb::Create)),
    ])
}

pub(crate) fn success() -> Vec<Timed> {
    let output = |value: &str, sensitive| Output {
        sensitive,
        value: Some(Json::of(value)),
        value_type: Json::of("string"),
    };
    let outputs = [
        ("url".into(), output("https://example.test", false)),
        ("password".into(), output("hunter2", true)),
    ];
    let state = Some("state saved · lock released".into());
    let result = ApplyResult {
        succeeded: true,
        state,
        outputs: outputs.into(),
        ..ApplyResult::default()
    };
    let mut events = crowd(1);
    events.truncate(2);
    events.extend(timed(vec![
        (
            3,
            ended("aws_subnet.many[0]", Verb::Create, StepResult::Done),
        ),
        (3, Event::Applied(Arc::new(result))),
    ]));
    events
}
