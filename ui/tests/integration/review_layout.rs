//! What the review screen shows and leaves out, from the smallest terminal to a large one.

use std::sync::Arc;

use planwalk_ui::document::{Action, Plan};
use planwalk_ui::review::Review;
use serde_json::json;

use crate::review_screen::{Operator, one_change, sample, session};

const SIZES: [(u16, u16); 4] = [(60, 15), (80, 24), (120, 32), (200, 50)];

/// The text of each row between the borders, as a list of its one or two columns.
fn rows(screen: &str) -> Vec<Vec<&str>> {
    let rows = screen.lines().map(|row| row.trim_matches('"'));
    rows.map(|row| row.split('│').filter(|it| !it.is_empty()).collect())
        .collect()
}

#[test]
fn the_cause_is_the_first_line_of_the_detail_at_every_size() {
    for (width, height) in SIZES {
        let mut operator = Operator::at(width, height, sample(), session());
        operator.presses("j");
        let screen = operator.sees();
        let is_title = |row: &&str| row.contains("[Diff]") || row.contains('┬');
        let title = screen.lines().position(|row| is_title(&row)).unwrap();
        let first = *rows(&screen)[title + 1].last().unwrap();
        assert!(first.starts_with(" Because "), "{screen}");
        assert!(screen.contains("~ triggers_replace.server"), "{screen}");
    }
}

#[test]
fn the_smallest_and_a_large_terminal() {
    let pictures = [(60, 15), (200, 50)].map(|(width, height)| {
        let mut operator = Operator::at(width, height, sample(), session());
        operator.presses("j j");
        operator.sees()
    });
    insta::assert_snapshot!("extremes", pictures.join("\n"));
}

#[test]
fn a_plan_of_one_change_leaves_less_than_two_thirds_of_the_rows_empty() {
    for (width, height) in SIZES {
        let plan = one_change(json!({
            "actions": ["update"],
            "before": { "name": "web", "size": 1 },
            "after": { "name": "web", "size": 2 },
        }));
        let screen = Operator::at(width, height, plan, session()).sees();
        let cells = rows(&screen).concat();
        let empty = cells.iter().filter(|cell| cell.trim().is_empty()).count();
        assert!(3 * empty < 2 * cells.len(), "{screen}");
        for alarm in ["STALE", "PARTIAL", "HOLDS DATA", "no lock"] {
            assert!(!screen.contains(alarm), "{screen}");
        }
    }
}

#[test]
fn a_source_line_is_never_inside_a_wrapped_expression() {
    let mut plan = one_change(json!({
        "actions": ["update"],
        "before": { "size": 1 },
        "after": { "size": 2 },
    }));
    let expression = format!("max(1, {}, last_argument)", "a_long_name".repeat(4));
    let extension = json!({
        "version": 1,
        "declarations": { "thing.名前": { "arguments": ["size"] } },
        "hops": [{
            "subject": "size",
            "expression": expression,
            "location": { "file": "main.tf", "line": 7 },
        }],
        "traces": [{ "address": "thing.名前", "attribute": "size", "hop": 0 }],
    });
    plan.extension = serde_json::from_value(extension).unwrap();
    let mut operator = Operator::at(60, 15, plan, session());
    operator.presses("w");
    let screen = operator.sees();
    let cells = rows(&screen).concat();
    let end = cells.iter().position(|it| it.contains("last_argument)"));
    assert_eq!(cells[end.unwrap() + 1].trim(), "main.tf:7", "{screen}");
}

#[test]
fn rows_that_are_cut_still_differ_in_every_tree() {
    let changes = ["static", "user"].map(|owner| {
        let module = format!("module.{owner}_assets_of_the_production_shop");
        json!({
            "address": format!("{module}.aws_s3_bucket_lifecycle_configuration.this[0]"),
            "module_address": module,
            "type": "aws_s3_bucket_lifecycle_configuration",
            "name": "this",
            "change": { "actions": ["update"], "before": { "a": 1 }, "after": { "a": owner } },
        })
    });
    let plan = json!({ "resource_changes": changes }).to_string();
    let mut operator = Operator::at(60, 15, serde_json::from_str(&plan).unwrap(), session());
    for _ in 0..4 {
        let screen = operator.sees();
        let tree = screen.split("[Diff]").next().unwrap();
        assert!(
            tree.contains("static_") && tree.contains("user_"),
            "{screen}"
        );
        operator.presses("t");
    }
}

#[test]
fn the_help_scrolls_to_a_legend_of_every_mark() {
    for (width, height) in SIZES {
        let mut operator = Operator::at(width, height, sample(), session());
        operator.presses("?");
        let mut seen = operator.sees();
        assert_eq!(
            seen.contains("↓ "),
            !seen.contains("left out to fit"),
            "{seen}"
        );
        for _ in 0..30 {
            operator.presses("ctrl-d");
            seen += &operator.sees();
        }
        for mark in ["•", "vpc › x", "then +4 <=1", "-/+8 ~2", "! 1", "STALE"] {
            assert!(seen.contains(&format!(" {mark}  ")), "{mark} at {width}");
        }
        // Only "approve…" and the mark itself have an ellipsis, so no meaning is cut.
        let whole = seen.replace("approve…", "").replace(" …  ", "");
        let mut inside = whole.lines().filter(|row| row.contains('│'));
        assert!(inside.all(|row| !row.contains('…')), "{seen}");
    }
}

/// The sample, in which the objects that pass the test do not change.
fn sample_without(is_unchanged: impl Fn(&str) -> bool) -> Plan {
    let mut plan = sample();
    plan.output_changes.clear();
    for resource in &mut plan.resource_changes {
        if is_unchanged(&resource.address) {
            resource.change.action = Action::NoOp;
            resource.change.after = resource.change.before.clone();
        }
    }
    plan
}

#[test]
fn after_no_changes_the_cursor_goes_to_the_first_change() {
    let first = Operator::at(120, 32, sample(), session()).subject();
    let mut operator = Operator::at(120, 32, sample_without(|_| true), session());
    assert_eq!(operator.subject(), "Unchanged");
    let review = Arc::new(Review::new(sample()));
    operator.screen.replace_plan(review, session());
    assert_eq!(operator.subject(), first);
}

#[test]
fn the_cursor_does_not_follow_a_change_that_is_gone_among_the_unchanged() {
    let mut operator = Operator::at(120, 32, sample(), session());
    operator.presses("j");
    let gone = operator.subject();
    let review = Review::new(sample_without(|address| address == gone));
    operator.screen.replace_plan(Arc::new(review), session());
    let screen = operator.sees();
    assert!(screen.contains("│ REPLACE"), "{screen}");
}

/// Each object has an address, and the value that its `tags` get. With `old` it is unchanged.
fn retagged(objects: &[(&str, &str)]) -> Plan {
    let changes = objects.iter().map(|(address, tags)| {
        let (type_name, name) = address.split('[').next().unwrap().split_once('.').unwrap();
        let action = if *tags == "old" { "no-op" } else { "update" };
        json!({
            "address": address, "type": type_name, "name": name,
            "change": { "actions": [action], "before": { "tags": "old" }, "after": { "tags": tags } },
        })
    });
    let plan = json!({ "resource_changes": Vec::from_iter(changes) });
    serde_json::from_str(&plan.to_string()).unwrap()
}

#[test]
fn a_fold_says_what_its_members_are() {
    let plan = retagged(&[
        ("aws_eip.nat", "a"),
        ("aws_vpc.this", "a"),
        ("aws_route.r[0]", "b"),
        ("aws_route.r[1]", "b"),
        ("aws_subnet.a", "c"),
        ("aws_subnet.b", "c"),
        ("aws_subnet.c", "d"),
        ("aws_subnet.d", "d"),
    ]);
    let screen = Operator::at(80, 24, plan, session()).sees();
    for wanted in [
        "2 × aws_eip, aws_vpc  only tags",
        "2 × aws_route.r  only tags",
        "2 × aws_subnet.a, aws_subnet.b  only tags",
        "2 × aws_subnet.c, aws_subnet.d  only tags",
        "Affects · 2 × aws_eip, aws_vpc",
    ] {
        assert!(screen.contains(wanted), "{wanted} is not in\n{screen}");
    }
}

#[test]
fn a_cursor_whose_row_is_gone_goes_to_what_is_new_and_never_rests_on_unchanged() {
    let plan =
        |[a, b, c]: [&str; 3]| retagged(&[("t.a", a), ("t.b", b), ("t.c", c), ("t.z", "old")]);
    let mut operator = Operator::at(120, 32, plan(["1", "2", "old"]), session());
    for (keys, tags, subject) in [
        ("", ["old", "2", "3"], "t.c"),
        ("", ["1", "old", "old"], "t.a"),
        ("j", ["1", "2", "old"], "Unchanged"),
        ("k", ["1", "old", "old"], "t.a"),
        ("", ["old", "old", "old"], "Unchanged"),
        ("", ["old", "old", "3"], "t.c"),
    ] {
        operator.presses(keys);
        let review = Arc::new(Review::new(plan(tags)));
        operator.screen.replace_plan(review, session());
        assert_eq!(operator.subject(), subject, "{tags:?}");
    }
}

#[test]
fn after_a_skip_the_cursor_goes_to_the_next_change() {
    let plan = |b| retagged(&[("t.a", "1"), ("t.b", b), ("t.c", "3")]);
    let mut operator = Operator::at(120, 32, plan("2"), session());
    operator.presses("j");
    let mut session = session();
    session.skipped.push("t.b".to_owned());
    let review = Arc::new(Review::new(plan("old")));
    operator.screen.replace_plan(review, session);
    assert_eq!(operator.subject(), "t.c");
}
