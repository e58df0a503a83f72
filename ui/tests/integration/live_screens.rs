use std::time::Instant;

use chrono::{DateTime, Local};
use crossterm::event::Event as TerminalEvent;
use planwalk_ui::app::keymap::Key;
use planwalk_ui::app::workbench::Snapshot;
use planwalk_ui::app::{
    Capabilities, Decision, Interrupt, Live, Request, Screen, Settings, Shell, ShellEffect,
    StateBrowser, Theme,
};
use planwalk_ui::document::{LeftOut, LeftOutReason};
use planwalk_ui::progress::{Event, Planned, RunProgress, StepResult, Timed, Verb};
use planwalk_ui::review::StoredState;
use ratatui::Terminal;
use ratatui::backend::TestBackend;

use crate::story::{self, fold};

pub(crate) fn draw(
    shell: &mut Shell,
    screen: &mut dyn Screen,
    run: Option<&RunProgress>,
    size: (u16, u16),
) -> String {
    let mut terminal = Terminal::new(TestBackend::new(size.0, size.1)).unwrap();
    terminal
        .draw(|frame| shell.draw(frame, screen, run, Instant::now()))
        .unwrap();
    let cells = terminal.backend().buffer().content.chunks(size.0.into());
    let rows = cells.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
    rows.map(|row| format!("{}\n", row.trim_end())).collect()
}

struct Tester {
    shell: Shell,
    live: Live,
    size: (u16, u16),
}

impl Tester {
    fn new(size: (u16, u16)) -> Self {
        let shell = Shell::new(Settings::default(), "network · prod");
        Self {
            shell,
            live: Live::new(Capabilities {
                stop: true,
                replan: true,
            }),
            size,
        }
    }

    fn draw(&mut self, run: &RunProgress) -> String {
        let text = draw(
            &mut self.shell,
            &mut self.live.screen(run),
            Some(run),
            self.size,
        );
        // Logs tell the local time, which depends on where the test runs.
        let clock = |at| DateTime::<Local>::from(at).format("%H:%M:%S").to_string();
        run.log
            .iter()
            .fold(text, |text, line| text.replace(&clock(line.at), "hh:mm:ss"))
    }

    /// Presses keys, each on a fresh frame, and returns what the last one asked for.
    fn press(&mut self, run: &RunProgress, keys: &str) -> Option<Request> {
        let mut request = None;
        for key in keys.split_whitespace() {
            self.draw(run);
            let event = TerminalEvent::Key(key.parse::<Key>().unwrap().into());
            request = self
                .shell
                .input(&event, &mut self.live.screen(run), Instant::now());
        }
        request
    }
}

pub(crate) fn snapshot(name: &str, run: &RunProgress, keys: &str) {
    for size in [(120, 32), (80, 24)] {
        let mut tester = Tester::new(size);
        tester.press(run, keys);
        insta::assert_snapshot!(format!("{name}_{}x{}", size.0, size.1), tester.draw(run));
    }
}

#[test]
fn planning() {
    let mut run = fold(&story::planning(), 6);
    snapshot("planning", &run, "");
    snapshot("planning_changes", &run, "t");
    run.fold(Timed {
        at: story::at(6),
        event: story::error("aws_sqs_queue.jobs"),
    });
    run.fold(Timed {
        at: story::at(6),
        event: Event::NoPlan,
    });
    snapshot("planning_failed", &run, "");
}

#[test]
fn one_mistake_in_nine_instances_is_one_error_that_names_them() {
    let mut run = fold(&story::planning(), 6);
    let errors = (0..9).map(|index| story::error(&format!("module.vpc.aws_eip.nat[{index}]")));
    for event in errors.chain([Event::NoPlan]) {
        let at = story::at(6);
        run.fold(Timed { at, event });
    }
    for size in [(60, 15), (80, 24), (120, 32), (200, 50)] {
        let screen = Tester::new(size).draw(&run);
        assert_eq!(screen.matches("✗ Cannot create").count(), 1, "{screen}");
        for wanted in [
            "1 error",
            "gateway × 9",
            "in module.vpc.aws_eip.nat[0]",
            "nat[1-8]",
        ] {
            assert!(screen.contains(wanted), "{wanted} is not in\n{screen}");
        }
    }
}

#[test]
fn a_lock_wait_names_the_holder() {
    let mut run = story::new_run();
    run.lock_wait = Some("ana@laptop, applying since 14:02".into());
    snapshot("lock_wait", &run, "");
}

#[test]
fn applying() {
    let events = story::applying();
    snapshot("applying", &fold(&events, 40), "");
    snapshot("applying_failed", &fold(&events, 70), "");
    snapshot("applying_tree", &fold(&events, 64), "t");
    snapshot("help", &fold(&events, 40), "?");
    snapshot("log", &fold(&events, 70), "L");
}

#[test]
fn result() {
    snapshot("result_failed", &fold(&story::applying(), 200), "");
    snapshot("result_done", &fold(&story::success(), 200), "");
}

#[test]
fn a_result_uses_a_large_screen_and_shows_each_output_once() {
    let screen = Tester::new((200, 50)).draw(&fold(&story::applying(), 200));
    insta::assert_snapshot!("result_failed_200x50", screen);
    let screen = Tester::new((200, 50)).draw(&fold(&story::success(), 200));
    assert_eq!(screen.matches("https://example.test").count(), 1);
}

#[test]
fn a_partial_apply_says_so_while_it_runs_and_lists_what_it_left_out() {
    let planned = Planned {
        is_partial: true,
        left_out: vec![LeftOut {
            address: "aws_vpc.old".into(),
            reason: LeftOutReason::HeldBack,
            cause: Some("aws_subnet.kept".into()),
            ..LeftOut::default()
        }],
        ..Planned::default()
    };
    let event = Event::Planned(planned.into());
    let at = story::at(0);
    let events = [vec![Timed { at, event }], story::success()].concat();
    let running = Tester::new((80, 24)).draw(&fold(&events, 1));
    assert!(running.lines().next().unwrap().contains("PARTIAL"));
    snapshot("result_partial", &fold(&events, 9), "");
}

#[test]
fn failed_and_running_rows_stay_in_view() {
    let run = fold(&story::crowd(500), 2);
    let mut tester = Tester::new((120, 32));
    tester.press(&run, "G");
    let screen = tester.draw(&run);
    for wanted in [
        "aws_subnet.many[0]",
        "aws_subnet.many[1] ",
        "aws_subnet.many[499]",
        "on a free slot",
    ] {
        assert!(screen.contains(wanted), "{wanted} is not in\n{screen}");
    }
}

#[test]
fn a_first_run_has_a_time_left_once_a_step_has_ended_and_corrects_it() {
    let address = |index| format!("aws_subnet.many[{index}]");
    let mut run = RunProgress::new(Default::default(), story::at(0));
    run.fold(story::crowd(5).remove(0));
    let mut left_after = |index, from, to| {
        let started = story::started(&address(index), Verb::Create);
        let ended = story::ended(&address(index), Verb::Create, StepResult::Done);
        for (seconds, event) in [(from, started), (to, ended)] {
            let at = story::at(seconds);
            run.fold(Timed { at, event });
            run.tick(at);
            if seconds == 0 {
                assert_eq!(run.apply.as_ref().unwrap().time_left(at), None);
            }
        }
        let left = run.apply.as_ref().unwrap().time_left(run.now);
        left.map(|left| left.as_secs())
    };
    assert_eq!(left_after(0, 0, 10), Some(4 * 10));
    assert_eq!(left_after(1, 10, 30), Some(3 * 15));
    assert_eq!(left_after(2, 30, 330), None);
}

#[test]
fn the_cursor_stays_on_its_step_as_rows_move() {
    let events = story::applying();
    let mut tester = Tester::new((120, 32));
    tester.press(&fold(&events, 40), "j j j");
    let chosen = Some(Request::ShellEffect(ShellEffect::Copy(
        story::GATEWAY.into(),
    )));
    assert_eq!(tester.press(&fold(&events, 40), "y"), chosen);
    assert_eq!(tester.press(&fold(&events, 64), "y"), chosen);
}

#[test]
fn no_key_leaves_an_apply_but_the_result_can_be_left_or_planned_again() {
    let events = story::applying();
    let mut tester = Tester::new((80, 24));
    let running = fold(&events, 40);
    let ended = fold(&events, 200);
    assert_eq!(tester.press(&running, "q"), None);
    assert!(tester.draw(&running).contains("x starts nothing more"));
    assert_eq!(tester.press(&running, "r"), None);
    assert_eq!(
        tester.press(&running, "x"),
        Some(Request::Interrupt(Interrupt::Drain))
    );
    assert_eq!(
        tester.press(&running, "/ x ctrl-c"),
        Some(Request::Interrupt(Interrupt::Cancel))
    );
    let mut tester = Tester::new((80, 24));
    assert_eq!(
        tester.press(&ended, "e"),
        Some(Request::ShellEffect(ShellEffect::Edit {
            file: "vpc/main.tf".into(),
            line: 1228
        }))
    );
    assert_eq!(
        tester.press(&ended, "r"),
        Some(Request::Decision(Decision::Replan { refresh: false }))
    );
    assert_eq!(
        tester.press(&ended, "q"),
        Some(Request::Decision(Decision::Quit))
    );
}

#[test]
fn the_ascii_theme_draws_only_ascii_and_no_size_or_key_panics() {
    let runs = [
        fold(&story::planning(), 6),
        fold(&story::applying(), 40),
        fold(&story::applying(), 70),
        fold(&story::applying(), 200),
        fold(&story::success(), 200),
    ];
    for size in [(1, 1), (60, 15), (110, 15)] {
        for run in &runs {
            let mut tester = Tester::new(size);
            tester.shell.settings.theme = Theme::built_in("ascii").unwrap();
            for key in "w ! G l J tab + K esc h t G ? G esc L g esc / z enter j y".split(' ') {
                tester.press(run, key);
                let screen = tester.draw(run);
                assert!(screen.is_ascii() && !screen.contains('\x1b'), "{screen}");
            }
        }
    }
}

#[test]
fn state_browser() {
    let object = |address: &str, needs: &[&str]| {
        serde_json::json!({
            "address": address,
            "values": { "id": "abc-123", "password": "hunter2", "tags": { "team": "core" } },
            "sensitive_values": { "password": true },
            "depends_on": needs,
            "tainted": address.ends_with("[1]"),
        })
    };
    let subnet = |index| {
        object(
            &format!("module.vpc.aws_subnet.a[{index}]"),
            &["module.vpc.aws_vpc.this"],
        )
    };
    let state = serde_json::json!({ "values": {
        "outputs": { "url": { "value": "https://example.test" } },
        "root_module": {
            "resources": [object("aws_db_instance.main", &["module.vpc.aws_subnet.a", "module.vpc.aws_vpc.this"])],
            "child_modules": [{
                "address": "module.vpc",
                "resources": [subnet(0), subnet(1), object("module.vpc.aws_vpc.this", &[])],
            }],
        },
    }});
    let state = serde_json::from_str(&state.to_string()).unwrap();
    for size in [(120, 32), (80, 24)] {
        let mut shell = Tester::new(size).shell;
        let mut browser = StateBrowser::new(Snapshot {
            sources: Err(Vec::new()),
            ..Snapshot::of(StoredState::new(&state))
        });
        for name in ["state_by_module", "state_by_dependency"] {
            let screen = draw(&mut shell, &mut browser, None, size);
            insta::assert_snapshot!(format!("{name}_{}x{}", size.0, size.1), screen);
            let next_tree = TerminalEvent::Key("t".parse::<Key>().unwrap().into());
            shell.input(&next_tree, &mut browser, Instant::now());
        }
    }
}
