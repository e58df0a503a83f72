//! The review's prompt for expressions, with the replies given by the test.

use std::sync::Arc;

use planwalk_ui::app::question::{Answer, Candidates, Outcome, Question, Reply};
use planwalk_ui::app::review::ReviewSession;
use planwalk_ui::app::{Decision, Request, ShellEffect};
use planwalk_ui::review::Review;

use super::review_screen::{Operator, sample, session};

fn question(operator: &mut Operator, keys: &str) -> Question {
    match operator.presses(keys) {
        Some(Request::Decision(Decision::Ask(question))) => question,
        other => panic!("{keys} gave {other:?}"),
    }
}

fn value(text: &str) -> Answer {
    Answer {
        outcome: Outcome::Value {
            text: text.to_owned(),
            is_cut: false,
        },
        notes: Vec::new(),
        is_secret: false,
    }
}

fn ask(operator: &mut Operator, text: &str, answer: Answer) {
    let ticket = question(operator, &format!("'{text}' enter")).ticket;
    operator.screen.show_reply(ticket, Reply::Answer(answer));
}

fn complete(operator: &mut Operator, keys: &str, start: usize, shared: &str, all: &[&str]) {
    let ticket = question(operator, keys).ticket;
    let candidates = Candidates {
        start,
        shared: shared.to_owned(),
        first: all.iter().map(|it| it.to_string()).collect(),
        count: all.len(),
    };
    (operator.screen).show_reply(ticket, Reply::Candidates(candidates));
}

fn replan(operator: &mut Operator) {
    let review = Arc::new(Review::new(sample()));
    operator.screen.replace_plan(review, session());
}

fn opened(width: u16, height: u16) -> Operator {
    let mut operator = Operator::at(width, height, sample(), session());
    operator.presses("j :");
    operator
}

#[test]
fn the_prompt_at_each_size() {
    let pictures = [(120, 32), (80, 24), (60, 15)].map(|(width, height)| {
        let mut operator = opened(width, height);
        ask(&mut operator, "var.size", value("\"small\""));
        replan(&mut operator);
        ask(&mut operator, "self.id", value("(known after apply)"));
        let outcome = Outcome::Error {
            text: "Undeclared variable. There is no \x1b[2J.".to_owned(),
            at: Some(6..13),
        };
        let error = Answer {
            outcome,
            ..value("")
        };
        ask(&mut operator, "upper(var.sze)", error);
        complete(&mut operator, "'var.s' tab", 3, ".si", &[".site", ".size"]);
        operator.sees()
    });
    insta::assert_snapshot!("ask", pictures.join("\n"));
}

#[test]
fn the_line_is_edited_completed_in_the_middle_and_recalled() {
    let mut operator = opened(80, 24);
    let keys = "'f(é,_wrong' ctrl-w 'v)' left tab";
    complete(&mut operator, keys, 6, "va", &["values(", "var."]);
    assert_eq!(question(&mut operator, "tab tab enter").text, "f(é, var.)");

    // A reply to what has been typed over changes nothing.
    let late = question(&mut operator, "'a' tab").ticket;
    operator.presses("'b'");
    let candidates = Candidates {
        start: 0,
        shared: "abs(".to_owned(),
        first: vec!["abs(".to_owned()],
        count: 1,
    };
    (operator.screen).show_reply(late, Reply::Candidates(candidates));
    assert_eq!(question(&mut operator, "up down enter").text, "ab");
    replan(&mut operator);
    assert_eq!(question(&mut operator, "up up up enter").text, "f(é, var.)");
}

#[test]
fn only_a_current_answer_without_secrets_is_copied() {
    let mut operator = opened(80, 24);
    let copied = |text: &str| Some(ShellEffect::Copy(text.to_owned()).into());
    ask(&mut operator, "a", value("1"));
    ask(&mut operator, "b", value("2"));
    assert_eq!(operator.presses("ctrl-y"), copied("2"));
    assert_eq!(operator.presses("up up ctrl-y"), copied("1"));

    operator.presses("ctrl-u");
    let secret = Answer {
        is_secret: true,
        ..value("hush")
    };
    ask(&mut operator, "nonsensitive(c)", secret);
    assert!(operator.sees().contains("hush"));
    assert_eq!(operator.presses("ctrl-y"), None);
    assert!(!operator.sees().contains("hush"));

    let late = question(&mut operator, "'d' enter").ticket;
    replan(&mut operator);
    (operator.screen).show_reply(late, Reply::Answer(value("too late")));
    assert!(!operator.sees().contains("too late"));
    assert_eq!(operator.presses("'a' ctrl-y"), None);
    assert!(
        operator
            .sees()
            .contains("That answer is of an earlier plan")
    );
}

#[test]
fn a_long_answer_opens_at_its_start_and_says_on_every_page_if_it_is_old() {
    let mut operator = opened(80, 24);
    let lines: Vec<_> = (0..50).map(|at| format!("line {at}.")).collect();
    ask(&mut operator, "long", value(&lines.join("\n")));
    let screen = operator.sees();
    assert!(
        screen.contains("line 0.") && screen.contains("↓ 32 more"),
        "{screen}"
    );
    replan(&mut operator);
    operator.presses("pagedown pagedown pagedown");
    let screen = operator.sees();
    assert!(screen.contains("line 49.") && screen.contains("earlier plan"));
}

#[test]
fn a_plan_that_is_only_being_read_says_why_it_cannot_be_asked() {
    let mut operator = Operator::at(80, 24, sample(), ReviewSession::default());
    operator.presses(":");
    assert!(operator.sees().contains("`planwalk plan` has them."));
}
