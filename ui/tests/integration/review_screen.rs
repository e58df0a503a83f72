//! The review screen, driven by keys. The sample is the plan of the demo's second round.

use std::sync::Arc;
use std::time::Instant;

use crossterm::event::{Event, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use planwalk_ui::app::keymap::Key;
use planwalk_ui::app::review::{ReviewScreen, ReviewSession};
use planwalk_ui::app::{Decision, Request, Settings, Shell, ShellEffect, Theme};
use planwalk_ui::document::{Action, Document, Json, Plan};
use planwalk_ui::review::{Choice, PlanDifference, Preview, PreviewRow, Review, Styled};
use planwalk_ui::role::Role;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use serde_json::json;

pub(crate) fn sample() -> Plan {
    match Document::read(include_str!("../samples/plan-insight-1.json")) {
        Ok(Document::Plan(plan)) => *plan,
        _ => panic!("the sample is a plan"),
    }
}

/// The same round, planned with an apply record.
fn explained_sample() -> Plan {
    match Document::read(include_str!("../samples/plan-causes-1.json")) {
        Ok(Document::Plan(plan)) => *plan,
        _ => panic!("the sample is a plan"),
    }
}

pub(crate) fn session() -> ReviewSession {
    ReviewSession {
        name: "demo".into(),
        workspace: "prod".into(),
        can_apply: true,
        can_replan: true,
        ..ReviewSession::default()
    }
}

pub(crate) struct Operator {
    pub(crate) shell: Shell,
    pub(crate) screen: ReviewScreen,
    terminal: Terminal<TestBackend>,
}

impl Operator {
    pub(crate) fn at(width: u16, height: u16, plan: Plan, session: ReviewSession) -> Self {
        Self::reviewing(width, height, Review::new(plan), session)
    }

    pub(crate) fn reviewing(
        width: u16,
        height: u16,
        review: Review,
        session: ReviewSession,
    ) -> Self {
        let mut operator = Self {
            shell: Shell::new(Settings::default(), "demo · prod"),
            screen: ReviewScreen::new(Arc::new(review), session),
            terminal: Terminal::new(TestBackend::new(width, height)).unwrap(),
        };
        operator.sees();
        operator
    }

    fn new() -> Self {
        Self::at(120, 32, sample(), session())
    }

    pub(crate) fn sees(&mut self) -> String {
        self.terminal
            .draw(|frame| {
                self.shell
                    .draw(frame, &mut self.screen, None, Instant::now())
            })
            .unwrap();
        self.terminal.backend().to_string()
    }

    fn sends(&mut self, event: Event) -> Option<Request> {
        let request = self.shell.input(&event, &mut self.screen, Instant::now());
        self.sees();
        request
    }

    /// Keys by name, and text in single quotes with `_` for a space. Gives the last key's request.
    pub(crate) fn presses(&mut self, keys: &str) -> Option<Request> {
        let names = keys
            .split_whitespace()
            .flat_map(|word| match word.strip_prefix('\'') {
                Some(text) => text
                    .trim_end_matches('\'')
                    .chars()
                    .map(|c| c.to_string().replace('_', "space"))
                    .collect(),
                None => vec![word.to_owned()],
            });
        let mut request = None;
        for name in names {
            request = self.sends(Event::Key(KeyEvent::from(name.parse::<Key>().unwrap())));
        }
        request
    }

    /// The title of the diff pane.
    pub(crate) fn subject(&mut self) -> String {
        let screen = self.sees();
        let title = screen.lines().nth(1).unwrap().split("┬─ ").nth(1).unwrap();
        title.split(" ─").next().unwrap().to_owned()
    }
}

#[test]
fn every_screen_at_both_sizes() {
    let screens = [
        ("first", ""),
        ("cascade", "j"),
        ("why", "j enter j w"),
        ("modules", "t"),
        ("dependencies", "t t"),
        ("order", "t t t"),
        ("filter", "/ 'service_!web'"),
        ("zoom", "enter } +"),
        ("skip", "space"),
        ("write", "W"),
        ("approval", "a 'destr'"),
        ("help", "?"),
    ];
    for (name, keys) in screens {
        let pictures = [(120, 32), (80, 24)].map(|(width, height)| {
            let mut operator = Operator::at(width, height, explained_sample(), session());
            operator.presses(keys);
            operator.sees()
        });
        insta::assert_snapshot!(name, pictures.join("\n"));
    }
}

#[test]
fn only_the_count_of_destroyed_objects_approves_and_it_names_the_plan() {
    let review = Review::new(sample());
    let destroyed = review.counts.destroyed();
    let mut operator = Operator::new();
    // A filter that hides every destroy changes nothing.
    operator.presses("/ 'nothing' enter a");
    for wrong in [
        "".to_owned(),
        "'yes'".to_owned(),
        format!("'destroy_{}'", destroyed + 1),
    ] {
        assert_eq!(operator.presses(&format!("{wrong} enter")), None);
        assert!(operator.sees().contains("Nothing was applied"));
    }
    let approval = operator.presses(&format!("'destroy_{destroyed}' enter"));
    assert_eq!(
        approval,
        Some(Request::Decision(Decision::Approve {
            plan: review.id().to_owned()
        }))
    );
}

#[test]
fn a_plan_that_is_only_being_read_asks_nothing_of_the_engine() {
    let mut operator = Operator::at(120, 32, sample(), ReviewSession::default());
    for keys in ["a", "space", "o", "r", "R", "W"] {
        assert_eq!(operator.presses(keys), None);
        assert_eq!(operator.presses("enter"), None);
    }
}

#[test]
fn next_unopened_visits_destroys_first_and_everything_once() {
    let review = Review::new(sample());
    let mut operator = Operator::new();
    let mut updates_began = false;
    while !operator
        .sees()
        .contains(&format!("{0} of {0} opened", review.counts.planned()))
    {
        operator.presses("]");
        let screen = operator.sees();
        let destroys = screen.contains("│ REPLACE") || screen.contains("│ DESTROY");
        assert!(!(destroys && updates_began), "{screen}");
        updates_began |= !destroys;
    }
    assert!(updates_began);
}

#[test]
fn the_cursor_stays_on_its_object_in_every_tree() {
    let mut operator = Operator::new();
    operator.presses("j");
    let subject = operator.subject();
    for _ in 0..4 {
        operator.presses("t");
        assert_eq!(operator.subject(), subject);
    }
}

#[test]
fn a_new_plan_keeps_the_cursor_and_reopens_only_what_differs() {
    let mut operator = Operator::new();
    let first = operator.subject();
    operator.presses("j j");
    let before = operator.sees();
    operator
        .screen
        .replace_plan(Arc::new(Review::new(sample())), session());
    assert_eq!(operator.sees(), before);
    assert!(before.contains("· 3 of"), "{before}");

    let mut plan = sample();
    let change = &mut plan
        .resource_changes
        .iter_mut()
        .find(|change| change.address == first)
        .unwrap()
        .change;
    let mut after: serde_json::Value = change.after.parse().unwrap();
    after["input"] = json!("something else");
    change.after = Json::of(&after);
    operator
        .screen
        .replace_plan(Arc::new(Review::new(plan)), session());
    assert!(operator.sees().contains("· 2 of"));
}

fn difference(leaving: usize) -> Preview {
    let row = |address: String, reason: &str| PreviewRow {
        besides: None,
        is_output: address.starts_with("output."),
        address,
        deposed: None,
        action: Action::Update,
        effect: planwalk_ui::effect::Effect::Update,
        reason: Styled::new(Role::Dim, reason),
    };
    let far = "depends on module.network.terraform_data.a_subnet_with_a_rather_long_name";
    Preview::Planned(PlanDifference {
        differing: vec![row("module.app.thing.edited".into(), "with other values")],
        staying: vec![row("thing.needed".into(), "needed by thing.kept")],
        leaving: (0..leaving)
            .map(|at| row(format!("thing.left[{at}]"), far))
            .collect(),
        appearing: Vec::new(),
        is_partial: true,
    })
}

#[test]
fn the_dialog_for_a_choice_shows_the_engines_answer_at_both_sizes() {
    let refusal = (
        "Object may not be destroyed".into(),
        "It sets prevent_destroy.".into(),
    );
    let answers = [
        ("previewed", difference(2)),
        ("refused", Preview::Refused(vec![refusal])),
    ];
    for (name, answer) in answers {
        let pictures = [(120, 32), (80, 24)].map(|(width, height)| {
            let mut operator = Operator::at(width, height, sample(), session());
            operator.presses("j o");
            operator.screen.show_preview(1, answer.clone());
            operator.sees()
        });
        insta::assert_snapshot!(name, pictures.join("\n"));
    }
}

#[test]
fn only_the_preview_on_show_can_be_confirmed() {
    let mut operator = Operator::new();
    let Some(Request::Decision(Decision::Preview {
        ticket: 1,
        choice: Choice::Skip(chosen),
    })) = operator.presses("space")
    else {
        panic!("a skip asks for a preview");
    };
    assert_eq!(Review::new(sample()).address(chosen[0]), operator.subject());
    assert_eq!(operator.presses("enter"), None);
    assert_eq!(
        operator.presses("esc"),
        Some(Decision::CancelPreview.into())
    );

    operator.presses("space");
    operator.screen.show_preview(1, difference(1));
    assert!(operator.sees().contains("Planning this choice"));
    operator
        .screen
        .show_preview(2, Preview::Refused(Vec::new()));
    assert_eq!(operator.presses("enter"), None);

    operator.presses("esc space");
    operator.screen.show_preview(3, difference(100));
    assert!(!operator.sees().contains("left[99]"));
    operator.presses("G");
    assert!(operator.sees().contains("left[99]"));
    operator.presses("k");
    assert!(!operator.sees().contains("left[99]"));
    let confirmed = Decision::ConfirmPreview { ticket: 3 };
    assert_eq!(operator.presses("enter"), Some(confirmed.into()));
}

#[test]
fn a_choice_can_be_undone() {
    let plan = Plan {
        complete: Some(false),
        ..sample()
    };
    let skipped = vec!["thing.a".to_owned()];
    let session = ReviewSession {
        skipped: skipped.clone(),
        ..session()
    };
    let mut operator = Operator::at(120, 32, plan, session);
    assert!(operator.sees().lines().next().unwrap().contains("PARTIAL"));
    let undo = Decision::Preview {
        ticket: 1,
        choice: Choice::Undo(skipped),
    };
    assert_eq!(operator.presses("G space"), Some(undo.into()));
}

pub(crate) fn one_change(change: serde_json::Value) -> Plan {
    let resource = json!({ "address": "thing.名前[\"鍵\"]", "type": "thing", "name": "名前", "change": change });
    serde_json::from_str(&json!({ "resource_changes": [resource] }).to_string()).unwrap()
}

#[test]
fn an_import_with_an_update_is_both_in_the_header_the_row_and_the_dialog() {
    let plan = one_change(json!({
        "actions": ["update"], "before": { "a": 1 }, "after": { "a": 2 }, "importing": { "id": "x" },
    }));
    let mut operator = Operator::at(120, 32, plan, session());
    for part in [
        "~ 1 update  <- 1 import",
        "<- ~ thing.",
        "import and update",
    ] {
        assert!(operator.sees().contains(part), "{}", operator.sees());
    }
    operator.presses("a");
    assert!(operator.sees().contains("1 to update, 1 to import."));
}

#[test]
fn a_secret_shows_until_the_cursor_moves_and_is_never_copied_or_searched() {
    let plan = one_change(json!({
        "actions": ["update"],
        "before": { "key": "hunter2", "pin": "1234" },
        "after": { "key": "hunter3", "pin": "5678" },
        "after_sensitive": { "key": true, "pin": true },
    }));
    let mut operator = Operator::at(120, 32, plan, session());
    assert!(!operator.sees().contains("hunter"));
    operator.presses("s");
    let screen = operator.sees();
    assert!(
        screen.contains("\"hunter2\" → \"hunter3\"") && !screen.contains("5678"),
        "{screen}"
    );
    operator.presses("j");
    assert!(!operator.sees().contains("hunter"));
    let Some(Request::ShellEffect(ShellEffect::Copy(copied))) = operator.presses("s y") else {
        panic!("y copies")
    };
    assert!(
        copied.contains("(sensitive)") && !copied.contains("5678"),
        "{copied}"
    );
    operator.presses("/ 'hunter'");
    assert!(operator.sees().contains("Nothing matches."));
}

#[test]
fn edit_opens_the_line_under_the_cursor_and_a_click_moves_it() {
    let mut operator = Operator::at(120, 32, explained_sample(), session());
    let Some(Request::ShellEffect(ShellEffect::Edit { file, .. })) = operator.presses("k e") else {
        panic!("e edits")
    };
    assert_eq!(file.to_str(), Some("next.tfvars"));
    operator.presses("j j");
    let third_row = operator.subject();
    operator.presses("g");
    let kind = MouseEventKind::Down(MouseButton::Left);
    operator.sends(Event::Mouse(MouseEvent {
        kind,
        column: 20,
        row: 4,
        modifiers: KeyModifiers::NONE,
    }));
    assert_eq!(operator.subject(), third_row);
}

#[test]
fn edit_opens_the_cause_of_a_change_and_why_leads_to_its_block() {
    let mut operator = Operator::at(120, 32, explained_sample(), session());
    let mut edited = |keys| match operator.presses(keys) {
        Some(Request::ShellEffect(ShellEffect::Edit { file, .. })) => file.display().to_string(),
        other => panic!("{other:?} is no edit"),
    };
    assert_eq!(edited("e"), "next.tfvars");
    assert_eq!(edited("j e"), "next.tfvars");
    assert!(edited("w G e").ends_with("main.tf"));
    assert!(operator.sees().contains("Its block"));
}

#[test]
fn the_ascii_theme_draws_only_ascii() {
    let mut operator = Operator::new();
    operator.shell.settings.theme = Theme::built_in("ascii").unwrap();
    for keys in ["", "j w", "space", "esc a"] {
        operator.presses(keys);
        assert!(operator.sees().is_ascii(), "{}", operator.sees());
    }
}

#[test]
fn no_order_of_keys_at_any_size_panics() {
    let keys = "j j j k l h G g ] [ t f / a o v w s y e W ! n N + { } J K x enter esc esc tab backtab space pagedown";
    let keys: Vec<_> = keys.split(' ').collect();
    let wide = one_change(
        json!({ "actions": ["create"], "after": { "名": "語".repeat(300), "t": "a\n\u{1b}b\n" } }),
    );
    let mut seed = 1_usize;
    for plan in [sample(), wide, Plan::default()] {
        let mut operator = Operator::at(60, 15, plan, session());
        for step in 0..200 {
            seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345) % (1 << 31);
            if step % 20 == 19 {
                operator
                    .terminal
                    .backend_mut()
                    .resize(60 + (seed >> 8) as u16 % 70, 15 + (seed >> 16) as u16 % 12);
            }
            operator.presses(keys[(seed >> 12) % keys.len()]);
            assert!(!operator.sees().contains('\u{1b}'));
        }
    }
}

#[test]
fn a_first_plan_opens_by_dependency_even_if_an_unknown_argument_reads_a_variable() {
    let mut plan = one_change(
        json!({ "actions": ["create"], "after": {}, "after_unknown": { "stamp": true } }),
    );
    let extension = json!({
        "version": 1,
        "declarations": { "thing.名前": { "arguments": ["stamp"] } },
        "hops": [
            { "kind": "input", "subject": "var.format", "value": "\"YYYY\"", "known": true },
            { "subject": "stamp", "expression": "formatdate(var.format, timestamp())", "from": [0] },
        ],
        "traces": [{ "address": "thing.名前", "attribute": "stamp", "hop": 1 }],
    });
    plan.extension = serde_json::from_value(extension).unwrap();
    let screen = Operator::at(120, 32, plan, session()).sees();
    assert!(
        screen.contains("Changes by dependency") && !screen.contains("probably edited"),
        "{screen}"
    );
}
