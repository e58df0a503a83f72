//! The menu of fixes and their dialog, with answers in place of an engine.

use planwalk_ui::app::{FixDecision, Request};
use planwalk_ui::document::FixOffer;
use planwalk_ui::review::{
    FixMenu, FixPreview, FixRequest, Outcome, Review, SourceDiff, SourceLine, TwinAnswers,
};

use crate::review_screen::{Operator, sample, session};

fn preview() -> FixPreview {
    let current = Review::new(sample());
    let mut fixed = sample();
    let last_destroy = (current.planned())
        .filter(|id| current.symbol(*id) == "-")
        .last();
    fixed.resource_changes.remove(last_destroy.unwrap());
    fixed.extension = None;
    let block = "moved {\n  from = a.old\n  to   = a.new\n}\n".repeat(6);
    let lines = block.split_inclusive('\n');
    FixPreview {
        files: vec![SourceDiff {
            path: "moved.tf".into(),
            is_new: true,
            is_removed: false,
            lines: lines.map(|it| SourceLine::Added(it.into())).collect(),
        }],
        outcome: Some(Outcome::between(&current, &Review::new(fixed))),
        notes: vec!["a.b is left alone.\x1b[2J".into()],
        ..FixPreview::default()
    }
}

#[test]
fn a_fix_is_offered_listed_previewed_and_confirmed() {
    let mut operator = Operator::at(80, 24, sample(), session());
    let offer = FixOffer {
        kind: "moves".into(),
        summary: "6 destroys and 6 creates are 6 moves".into(),
        ..FixOffer::default()
    };
    operator.screen.add_offer(Review::new(sample()).id(), offer);
    operator.presses("m");
    let moves = FixRequest::Moves(TwinAnswers::default());
    let menu = FixMenu {
        for_selection: vec![FixRequest::Protect("a.b".into())],
        for_plan: vec![moves.clone()],
    };
    operator.screen.show_fix_menu(1, menu);
    let mut pictures = vec![operator.sees()];
    let asked = FixDecision::Preview {
        ticket: 2,
        request: moves,
    };
    assert_eq!(operator.presses("j enter"), Some(asked.into()));

    // Neither an earlier answer nor one that has not been drawn can be confirmed.
    operator.screen.show_fix(1, Ok(preview()));
    assert_eq!(operator.presses("enter enter"), None);
    operator.screen.show_fix(2, Ok(preview()));
    assert_eq!(operator.presses("enter"), None);
    pictures.push(operator.sees());
    operator.presses("G");
    pictures.push(operator.sees());
    let confirmed = Request::from(FixDecision::Confirm { ticket: 2 });
    assert_eq!(operator.presses("enter"), Some(confirmed));
    insta::assert_snapshot!("fix", pictures.join("\n"));
}
