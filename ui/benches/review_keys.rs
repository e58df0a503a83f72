//! How long the review screen takes to answer a key and draw, on a plan of 50,000 changes,
//! and how long the applying screen takes with 100,000 steps.
//!
//! `cargo bench -p planwalk-ui --bench review_keys`

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crossterm::event::{Event, KeyEvent};
use planwalk_ui::address::Address;
use planwalk_ui::app::keymap::Key;
use planwalk_ui::app::review::{ReviewScreen, ReviewSession};
use planwalk_ui::app::{Capabilities, Live, Screen, Settings, Shell};
use planwalk_ui::document::{
    Action, Change, Declaration, EXTENSION_VERSION, Hop, HopKind, Json, Plan, PlanExtension,
    ResourceChange, Trace,
};
use planwalk_ui::progress::{self, RunProgress, Schedule, ScheduledStep, Verb};
use planwalk_ui::review::Review;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use serde_json::json;

const PER_RESOURCE: usize = 10_000;
const STEPS: usize = 100_000;
const ROUNDS: usize = 20;

/// Each sequence leaves the screen as it found it, but for the cursor.
const SEQUENCES: [(&str, &str); 10] = [
    ("move", "j j k ctrl-d pagedown G g j"),
    ("fold", "h h l j l h"),
    ("open a fold of 10,000", "G k k k l j k h g j"),
    ("next unopened", "] ] ["),
    ("why", "w j j enter esc"),
    ("switch tree", "t t t t"),
    ("filter by text", "/ h o s t [ 4 2 enter n N esc"),
    ("filter by action", "f f f f f f"),
    ("skip dialog", "g j space esc"),
    ("approval dialog", "a d e s t esc"),
];

const APPLYING_SEQUENCES: [(&str, &str); 3] = [
    ("applying: move", "j j k pagedown G g"),
    ("applying: filter", "/ h o s t [ 4 2 enter n esc"),
    ("applying: every step", "t j pagedown G g h l t"),
];

/// An apply that has just begun, in which each step waits for one of the steps before it.
fn applying() -> RunProgress {
    let mut schedule = Schedule {
        parallelism: Some(10),
        ..Schedule::default()
    };
    for index in 0..STEPS {
        schedule.changes.push(progress::Change {
            address: Address::new(&format!("cloud_host.host[{index}]")),
            action: Action::Create,
            ..progress::Change::default()
        });
        let needs = if index < 10 {
            Vec::new()
        } else {
            vec![index as u32 / 10]
        };
        schedule.steps.push(ScheduledStep {
            work: Some((index, Verb::Create)),
            needs,
        });
    }
    let mut run = RunProgress::new(Default::default(), SystemTime::now());
    run.fold(progress::Event::Applying(schedule).into());
    run
}

/// Replacements, those that follow from them, distinct updates, identical updates and destroys.
fn change(name: &str, index: usize) -> ResourceChange {
    let id = |name: &str| format!("{name}-{index:012}");
    let object =
        |setting| json!({ "id": id(name), "name": format!("n{index}"), "setting": setting });
    let (action, before, after, unknown) = match name {
        "subnet" => (
            Action::DeleteThenCreate,
            json!(index),
            json!(index + 1),
            json!({ "id": true }),
        ),
        "host" => (
            Action::DeleteThenCreate,
            json!(id("subnet")),
            json!(null),
            json!({ "id": true, "setting": true }),
        ),
        "record" => (
            Action::Update,
            json!({ "ttl": index }),
            json!({ "ttl": 2 * index + 1 }),
            json!({}),
        ),
        "bucket" => (
            Action::Update,
            json!({ "team": "a" }),
            json!({ "team": "b" }),
            json!({}),
        ),
        _ => (Action::Delete, json!(index), json!(null), json!({})),
    };
    ResourceChange {
        address: format!("cloud_{name}.{name}[{index}]"),
        type_name: format!("cloud_{name}").into(),
        name: name.into(),
        index: Json::of(&index),
        action_reason: (action == Action::Delete).then(|| "delete_because_count_index".to_owned()),
        change: Change {
            action,
            before: Json::of(&object(before)),
            after: Json::of(&(action != Action::Delete).then(|| object(after))),
            after_unknown: Json::of(&unknown),
            replace_paths: Json::of(&action.is_replace().then_some([["setting"]])),
            ..Change::default()
        },
        ..ResourceChange::default()
    }
}

fn plan() -> Plan {
    let names = ["bucket", "host", "queue", "record", "subnet"];
    let subnets = "cloud_subnet.subnet".to_owned();
    let hosts = "cloud_host.host".to_owned();
    let extension = PlanExtension {
        version: EXTENSION_VERSION,
        declarations: [(
            hosts.clone(),
            Declaration {
                dependencies: vec![subnets.clone()],
                ..Declaration::default()
            },
        )]
        .into(),
        hops: vec![
            Hop {
                kind: HopKind::Resource,
                subject: subnets,
                attribute: Some("id".into()),
                ..Hop::default()
            },
            Hop {
                subject: "setting".into(),
                from: vec![0],
                ..Hop::default()
            },
        ],
        traces: vec![Trace {
            address: hosts,
            attribute: "setting".into(),
            hop: 1,
        }],
        ..PlanExtension::default()
    };
    let changes = names
        .iter()
        .flat_map(|name| (0..PER_RESOURCE).map(|index| change(name, index)));
    Plan {
        resource_changes: changes.collect(),
        extension: Some(extension),
        ..Plan::default()
    }
}

fn main() {
    let plan = plan();
    let started = Instant::now();
    let review = Arc::new(Review::new(plan));
    let session = ReviewSession {
        can_apply: true,
        can_replan: true,
        ..ReviewSession::default()
    };
    let mut screen = ReviewScreen::new(review.clone(), session);
    let mut shell = Shell::new(Settings::default(), "benchmark");
    let Ok(mut terminal) = Terminal::new(TestBackend::new(120, 32));
    let Ok(_) = terminal.draw(|frame| shell.draw(frame, &mut screen, None, Instant::now()));
    println!(
        "{} changes, first frame after {:.0?}\n",
        review.counts.planned(),
        started.elapsed()
    );

    println!("{:24}{:>12}{:>12}  slowest key", "", "median", "slowest");
    time_keys(&SEQUENCES, &mut screen, &mut shell, &mut terminal);
    let run = applying();
    let mut live = Live::new(Capabilities {
        stop: true,
        replan: true,
    });
    time_keys(
        &APPLYING_SEQUENCES,
        &mut live.screen(&run),
        &mut shell,
        &mut terminal,
    );
}

fn time_keys(
    sequences: &[(&str, &str)],
    screen: &mut dyn Screen,
    shell: &mut Shell,
    terminal: &mut Terminal<TestBackend>,
) {
    for (name, keys) in sequences {
        let keys: Vec<Key> = keys
            .split(' ')
            .map(|key| key.parse().expect("a key's name"))
            .collect();
        let mut times = vec![Vec::new(); keys.len()];
        for _ in 0..ROUNDS {
            for (key, times) in keys.iter().zip(&mut times) {
                let started = Instant::now();
                shell.input(&Event::Key(KeyEvent::from(*key)), screen, started);
                let Ok(_) = terminal.draw(|frame| shell.draw(frame, screen, None, started));
                times.push(started.elapsed());
            }
        }
        // Each key's median over the rounds, so that a busy machine does not pass for a slow key.
        let mut typical: Vec<_> = times.iter_mut().map(|times| median(times)).collect();
        let (slowest, key) = typical
            .iter()
            .copied()
            .zip(&keys)
            .max_by_key(|(time, _)| *time)
            .expect("some keys");
        println!(
            "{name:24}{:>12.2?}{slowest:>12.2?}  {key}",
            median(&mut typical)
        );
    }
}

fn median(times: &mut [Duration]) -> Duration {
    times.sort();
    times[times.len() / 2]
}
