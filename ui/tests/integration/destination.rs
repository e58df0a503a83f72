//! The destination in the header and the approval dialog, and the mark of objects that hold data.

use planwalk_ui::app::review::ReviewSession;
use planwalk_ui::app::{Decision, Request};
use planwalk_ui::document::Plan;
use planwalk_ui::render::markdown::{DEFAULT_LIMIT, Outcome, Place, Report, Task};
use planwalk_ui::render::{self, Layout, TextOptions};
use planwalk_ui::review::Review;
use serde_json::{Value, json};

use super::review_screen::{Operator, session};

fn change(type_name: &str, name: &str, actions: &[&str]) -> Value {
    json!({
        "address": format!("{type_name}.{name}"), "type": type_name, "name": name,
        "action_reason": (actions == ["delete"]).then_some("delete_because_no_resource_config"),
        "change": {"actions": actions, "before": {"name": format!("shop-{name}")}, "after": {}},
    })
}

/// It destroys routes, a table and a bucket for one reason, and only updates a database.
fn foreign_plan() -> Value {
    let mut changes: Vec<_> = (0..20)
        .map(|at| change("aws_route", &format!("r{at}"), &["delete"]))
        .collect();
    changes.extend([
        change("aws_instance", "web", &["delete", "create"]),
        change("aws_db_instance", "main", &["update"]),
        change("aws_dynamodb_table", "sessions", &["delete"]),
        change("aws_s3_bucket", "assets", &["delete", "create"]),
    ]);
    json!({ "resource_changes": changes })
}

fn read(plan: &Value) -> Plan {
    serde_json::from_str(&plan.to_string()).unwrap()
}

/// A review in a protected workspace, with as much to say as can be.
fn crowded(width: u16, height: u16) -> Operator {
    let doubt = |address: &str| {
        let message = format!("{address} may exist. {}", "A long account. ".repeat(12));
        json!({"address": address, "operation": "create", "message": message})
    };
    let mut plan = foreign_plan();
    plan["planwalk"] = json!({
        "version": 1,
        "id": "0badcafe",
        "doubts": [doubt("aws_eip.a"), doubt("aws_eip.b")],
        "destination": {
            "backend": "s3",
            "location": "s3://acme-terraform-states/env:/prod/shop/terraform.tfstate",
            "workspace": "prod",
            "automatic_files": ["terraform.tfvars"],
            "variable_files": ["dev.tfvars"],
            "last_variable_files": ["prod.tfvars"],
            "providers": [
                {"name": "aws", "arguments": [["region", "eu-west-1"], ["role_arn", "arn:aws:iam::123456789012:role/deploy"]]},
                {"name": "aws.east", "arguments": [["region", "us-east-1"]]},
                {"name": "module.app.kubernetes", "arguments": [["config_context", "prod-\u{1b}[31m"]]},
            ],
        },
    });
    let plan = read(&plan);
    let destination = plan.extension.as_ref().unwrap().destination.clone();
    let session = ReviewSession {
        protected_name: Some("prod".into()),
        ..session()
    };
    let mut operator = Operator::at(width, height, plan, session);
    operator.shell.destination = destination;
    operator.shell.is_protected = true;
    operator
}

#[test]
fn a_crowded_dialog_holds_up_at_every_size() {
    let mut pictures = Vec::new();
    for (width, height) in [(120, 32), (80, 24), (60, 15)] {
        let mut operator = crowded(width, height);
        pictures.push(
            operator
                .sees()
                .lines()
                .take(2)
                .collect::<Vec<_>>()
                .join("\n"),
        );
        operator.presses("a");
        pictures.push(operator.sees());
    }
    insta::assert_snapshot!("crowded", pictures.join("\n"));
}

#[test]
fn scrolling_the_smallest_dialog_shows_all_of_it_and_keeps_the_answer() {
    let mut operator = crowded(60, 15);
    operator.presses("a 'destroy_23_in_prod'");
    let mut seen = String::new();
    for _ in 0..12 {
        operator.presses("pagedown");
        seen += &operator.sees();
    }
    for wanted in [
        "prod.tfvars",
        "us-east-1",
        "config_context prod",
        "aws_s3_bucket.assets",
        "aws_route",
        "aws_eip.b may exist",
        "23 changes not opened",
    ] {
        assert!(seen.contains(wanted), "{wanted} is not in\n{seen}");
    }
    let plan = "0badcafe".to_owned();
    let approval = Request::Decision(Decision::Approve { plan });
    assert_eq!(operator.presses("enter"), Some(approval));
}

#[test]
fn what_holds_data_comes_first_and_no_fold_hides_its_mark() {
    let mut operator = Operator::at(80, 24, read(&foreign_plan()), session());
    let screen = operator.sees();
    let first = screen.lines().nth(3).unwrap();
    assert!(first.contains("HOLDS DATA"), "{screen}");
    operator.presses("t g h");
    let screen = operator.sees();
    assert!(screen.contains("2 HOLD DATA"), "{screen}");
}

#[test]
fn text_and_markdown_list_what_holds_data_first() {
    let review = Review::new(read(&foreign_plan()));
    let text = |layout| {
        let options = TextOptions {
            layout,
            verbose: false,
            colour: false,
        };
        render::plan::text(&review, options)
    };
    assert!(!text(Layout::Terraform).to_lowercase().contains("hold"));
    let report = Report {
        task: Task::Plan,
        place: &Place {
            directory: ".".into(),
            workspace: "prod".into(),
        },
        outcome: Outcome::Succeeded,
        errors: Vec::new(),
        earlier_applies: &[],
        rounds: &[],
        account: None,
        review: Some(&review),
    };
    let both = text(Layout::Review) + &report.render(DEFAULT_LIMIT);
    let lines = both.lines().filter(|line| !line.contains("# aws_route"));
    insta::assert_snapshot!("printed", lines.collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_narrow_header_names_the_cluster_that_the_plan_changes() {
    let header = |width, helm: &str, helm_path: &str| {
        let arguments = |context, path| json!([["config_context", context], ["config_path", path]]);
        let destination = json!({
            "backend": "local",
            "location": "terraform.tfstate",
            "automatic_files": ["terraform.tfvars"],
            "providers": [
                {"name": "helm", "arguments": arguments(helm, helm_path)},
                {"name": "kubernetes", "arguments": arguments("shop-dev", "../kubeconfig"), "has_changes": true},
            ],
        });
        let mut operator = Operator::at(width, 24, read(&foreign_plan()), session());
        operator.shell.destination = serde_json::from_value(destination).unwrap();
        let screen = operator.sees();
        screen
            .lines()
            .nth(1)
            .unwrap()
            .trim_matches(['"', ' '])
            .to_owned()
    };
    let both = "terraform.tfvars · kubernetes shop-dev, helm shop-prod";
    let at = |width| header(width, "shop-prod", "../kubeconfig");
    assert_eq!(at(80), format!("local · {both}"));
    assert_eq!(at(90), format!("local terraform.tfstate · {both}"));
    assert_eq!(at(60), "local · terraform.tfvars · kubernetes shop-dev, …");
    let same_name = header(90, "shop-dev", "prod.yaml");
    assert!(
        same_name.ends_with("../kubeconfig, helm shop-dev prod.yaml"),
        "{same_name}"
    );
}

#[test]
fn a_notice_keeps_its_end_under_a_long_tree() {
    let mut plan = foreign_plan();
    let creates = (0..20).map(|at| change("aws_eip", &format!("e{at}"), &["create"]));
    plan["resource_changes"] = creates.collect();
    plan["planwalk"] = json!({"version": 1, "destination": {
        "workspace": "default", "variable_files": ["dev.tfvars"], "last_variable_files": [],
    }});
    let screen = Operator::at(80, 24, read(&plan), session()).sees();
    assert!(screen.contains("this plan uses dev.tfvars."), "{screen}");
}
