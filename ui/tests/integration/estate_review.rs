//! The review of many roots: a subnet goes, two services follow, and three roots have no plan.

use planwalk_ui::document::{Diagnostic, Plan};
use planwalk_ui::estate::{RootDocument, Standing, StillUsed, merge};
use planwalk_ui::render::markdown::{DEFAULT_LIMIT, Outcome, Place, Report, Task};
use planwalk_ui::render::{self, Layout, TextOptions};
use planwalk_ui::review::{Denial, Review, Violation};
use serde_json::{Value, json};

use crate::review_screen::{Operator, sample, session};

fn change(address: &str, actions: &[&str], before: Value, after: Value) -> Value {
    let (type_name, name) = address.split_once('.').unwrap();
    json!({"address": address, "type": type_name, "name": name, "change": {
        "actions": actions, "before": before, "after": after,
    }})
}

fn planned(name: &str, needs: &[usize], changes: &[Value], outputs: Value) -> RootDocument {
    let destination = json!({"backend": "s3", "location": name, "workspace": "default"});
    let plan = json!({
        "resource_changes": changes,
        "output_changes": outputs,
        "planwalk": {"version": 1, "destination": destination},
    });
    RootDocument {
        name: name.into(),
        needs: needs.to_vec(),
        standing: Standing::Planned,
        plan: Some(serde_json::from_str(&plan.to_string()).unwrap()),
        errors: Vec::new(),
    }
}

fn unplanned(name: &str, standing: Standing) -> RootDocument {
    RootDocument {
        name: name.into(),
        standing,
        ..RootDocument::default()
    }
}

fn service(name: &str) -> RootDocument {
    let (before, after) = (json!({"size": 2}), json!({"size": 1}));
    let pool = change("x_pool.main", &["update"], before, after);
    planned(name, &[0], &[pool], json!({}))
}

fn review() -> Review {
    let gone = |address| change(address, &["delete"], json!({"id": "s"}), Value::Null);
    let zones = json!({"zones": {"actions": ["update"], "before": 3, "after": 1}});
    let mut database = unplanned("database", Standing::Failed);
    database.errors.push(Diagnostic {
        summary: "Unknown variable".into(),
        ..Diagnostic::default()
    });
    let by = "database".to_owned();
    let roots = vec![
        planned("network", &[], &[gone("x_net.b"), gone("x_net.c")], zones),
        database,
        planned("dns", &[], &[], json!({})),
        service("apps/api"),
        service("apps/web"),
        unplanned("apps/reports", Standing::Blocked { by }),
        unplanned("billing", Standing::Locked),
    ];
    let used = |address: &str, user_root: &str, is_left_broken| StillUsed {
        root: "network".into(),
        address: address.into(),
        user_root: user_root.into(),
        users: vec!["x_pool.main".into()],
        is_left_broken,
    };
    let mut merged = merge("0123abcd", roots);
    merged.still_used = vec![
        used("x_net.b", "legacy", true),
        used("x_net.c", "apps/web", false),
    ];
    Review::of_estate(merged)
}

fn text(review: &Review, layout: Layout) -> String {
    let options = TextOptions {
        layout,
        ..TextOptions::default()
    };
    render::plan::text(review, options)
}

fn markdown(review: &Review, limit: usize) -> String {
    let place = Place {
        directory: "live".into(),
        workspace: "default".into(),
    };
    let report = Report {
        task: Task::Plan,
        place: &place,
        outcome: Outcome::Succeeded,
        errors: Vec::new(),
        earlier_applies: &[],
        rounds: &[],
        account: None,
        review: Some(review),
    };
    report.render(limit)
}

#[test]
fn the_screen_at_both_sizes() {
    for (name, keys) in [("first", ""), ("root", "j j j"), ("approval", "a")] {
        let pictures = [(120, 32), (80, 24)].map(|(width, height)| {
            let mut operator = Operator::reviewing(width, height, review(), session());
            operator.presses(keys);
            operator.sees()
        });
        insta::assert_snapshot!(name, pictures.join("\n"));
    }
}

#[test]
fn text_and_markdown() {
    let review = review();
    insta::assert_snapshot!("text", text(&review, Layout::Review));
    insta::assert_snapshot!("terraform", text(&review, Layout::Terraform));
    insta::assert_snapshot!("markdown", markdown(&review, DEFAULT_LIMIT));
}

#[test]
fn a_root_without_a_plan_never_reads_as_no_changes() {
    for standing in [Standing::Failed, Standing::Locked, Standing::Postponed] {
        let roots = vec![planned("a", &[], &[], json!({})), unplanned("b", standing)];
        let review = Review::of_estate(merge("", roots));
        let texts = [
            text(&review, Layout::Review),
            text(&review, Layout::Terraform),
            render::plan::summary(&review, false),
            markdown(&review, DEFAULT_LIMIT),
            Operator::reviewing(120, 32, review, session()).sees(),
        ];
        for text in texts {
            assert!(text.contains("INCOMPLETE"), "{text}");
            assert!(!text.contains("No changes"), "{text}");
        }
    }
}

#[test]
fn each_root_reads_as_it_does_alone() {
    let root = |name: &str, plan: Plan| RootDocument {
        plan: Some(plan),
        ..unplanned(name, Standing::Planned)
    };
    let roots = vec![root("one", sample()), root("two", sample())];
    let (alone, both) = (Review::new(sample()), Review::of_estate(merge("", roots)));
    assert_eq!(both.counts.planned(), 2 * alone.counts.planned());
    for id in alone.planned() {
        let name = format!("[two] {}", alone.address(id));
        let twin = both.ids().find(|it| both.address(*it) == name).unwrap();
        let why = render::why::text(&both, twin, None, false);
        let local = why.replace("[two] ", "").replace("two/", "");
        assert_eq!(local, render::why::text(&alone, id, None, false));
    }
}

#[test]
fn keys_for_one_root_say_so_and_a_denial_names_its_root() {
    let mut review = review();
    let violation = Violation {
        text: "x_net.b is destroyed".into(),
        address: Some("x_net.b".into()),
        deposed: None,
    };
    let denial = Denial {
        gate: "-deny-destroy".into(),
        message: None,
        violations: vec![violation],
    };
    review.deny(&[denial.in_root("network")]);
    let expected = "Denied: [network] x_net.b is destroyed (-deny-destroy).";
    assert_eq!(review.notices[0].text, expected);
    assert!(review.notices[0].entry.is_some());

    let mut operator = Operator::reviewing(120, 32, review, session());
    operator.presses("j j j");
    for key in ["space", "o", "m", ":"] {
        assert!(operator.presses(key).is_none());
        let screen = operator.sees();
        assert!(screen.contains("needs the root opened alone"), "{screen}");
    }
}

#[test]
fn markdown_folds_many_roots_and_keeps_to_its_limit() {
    let roots = (0..300).map(|at| service(&format!("apps/a|@{at:03}")));
    let review = Review::of_estate(merge("", roots.collect()));
    let whole = markdown(&review, DEFAULT_LIMIT);
    assert_eq!(whole.matches("```diff").count(), 1, "{whole}");
    assert!(whole.contains("**300 ×** `x_pool.main` in `apps/a|@000`"));
    assert!(whole.contains("| **300 ×** `apps/a\\|@000`"), "{whole}");
    for limit in [100, 400, 1000, 3000] {
        assert!(markdown(&review, limit).len() <= limit);
    }
}

#[test]
fn markdown_shows_no_diff_for_changes_that_it_folds_only_to_fit() {
    let root = |at: usize| {
        let sizes = [json!({"size": at + 1}), json!({"size": 0})];
        let pool = change(
            "x_pool.main",
            &["update"],
            sizes[0].clone(),
            sizes[1].clone(),
        );
        planned(&format!("r{at:03}"), &[], &[pool], json!({}))
    };
    let review = Review::of_estate(merge("", (0..300).map(root).collect()));
    let text = markdown(&review, 5000);
    assert!(
        text.contains("- **300 ×** `x_pool.main` in `r000`"),
        "{text}"
    );
    assert!(text.contains("the diffs of 300 objects"), "{text}");
    assert!(!text.contains("```diff"), "{text}");
}
