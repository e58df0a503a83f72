//! Going from one round to the next: at the prompt, in a pipeline and on the full screen.

use serde_json::json;

use super::terminal::Terminal;
use crate::support::Sandbox;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_from("tests/integration/engine/samples/rounds");
    sandbox
}

fn stored(sandbox: &Sandbox) -> usize {
    sandbox.ok("state list").stdout.lines().count()
}

#[test]
fn each_round_is_approved_by_itself() {
    let sandbox = project();
    (sandbox
        .run_with_input("apply -allow-deferral", "yes\nno\n")
        .exits(1))
    .stdout_has("The plan of round 2 was not approved")
    .never_says("nothing was changed");
    assert_eq!(stored(&sandbox), 1);
    let sandbox = project();
    (sandbox.run_with_input("apply -allow-deferral", "yes\nyes\n")).exits(0);
    assert_eq!(stored(&sandbox), 2);
}

#[test]
fn gates_judge_every_round() {
    let sandbox = project();
    sandbox.ok("apply -allow-deferral -auto-approve");
    let gate = |rule: &str| format!("version = 1\n[[gate]]\n{rule}\n");
    let again = "apply -allow-deferral -auto-approve -replace=terraform_data.first";
    sandbox.write("planwalk.toml", gate("fail_on = ['deferred']"));
    sandbox.fails(again).never_says("Apply complete");
    let rule = "deny = ['destroy']\naddresses = ['terraform_data.each']";
    sandbox.write("planwalk.toml", gate(rule));
    (sandbox.fails(again).stdout_has("This is round 2")).stderr_has("forbids");
    assert_eq!(stored(&sandbox), 2);
}

#[test]
fn machines_and_pull_requests_are_told_what_is_deferred() {
    let sandbox = project();
    let messages = (sandbox.ok("plan -allow-deferral -json -markdown=plan.md")).json_lines();
    let of_type = |kind: &str| messages.iter().find(|it| it["type"] == kind).unwrap();
    let deferred = &of_type("deferred_change")["deferred"];
    assert_eq!(deferred["address"], "terraform_data.each[*]");
    assert_eq!(deferred["waits_for"][0], "terraform_data.first");
    assert_eq!(of_type("change_summary")["changes"]["deferred"], 2);
    let markdown = sandbox.read("plan.md");
    for text in [
        "(more rounds follow)",
        "`output.keys`",
        r#"+ input  "later""#,
    ] {
        assert!(markdown.contains(text), "{markdown}");
    }
    let messages = (sandbox.ok("apply -allow-deferral -auto-approve -json")).json_lines();
    let applies = (messages.iter()).filter(|it| it["changes"]["operation"] == "apply");
    let summaries: Vec<_> = applies
        .map(|it| json!([it["type"], it["changes"]["add"], it["changes"]["deferred"]]))
        .collect();
    assert_eq!(
        summaries,
        [
            json!(["round_summary", 1, 2]),
            json!(["change_summary", 2, null])
        ]
    );
}

#[test]
fn the_last_words_count_every_round() {
    let sandbox = project();
    let total = "Apply complete! Resources: 2 added, 0 changed, 0 destroyed.";
    let output = (sandbox.ok("apply -allow-deferral -auto-approve -json-into=log"))
        .stdout_has("Round 1 applied. Resources: 1 added")
        .stdout_has(total);
    assert_eq!(output.stdout.matches("Apply complete").count(), 1);
    sandbox.ok("watch log").stdout_has(total);

    let again = "apply -allow-deferral -replace=terraform_data.first -markdown=apply.md";
    (sandbox.run_with_input(again, "yes\nno\n").exits(1))
        .stdout_has("terraform_data.each[*] DEFERRED: its instances are not known")
        .never_says("Apply complete");
    let markdown = sandbox.read("apply.md");
    for text in [
        "### Round 2 was not approved, after earlier changes. Resources: 1 added, 0 changed, 1 destroyed.",
        "#### Replace\n\n- `terraform_data.first`",
    ] {
        assert!(markdown.contains(text), "{markdown}");
    }
}

#[test]
fn the_error_screen_offers_rounds_and_each_is_reviewed() {
    let sandbox = project();
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("FAILED").sees("plan in rounds").types("D");
    terminal.sees("2 deferred").sees("terraform_data.each[*]");
    terminal
        .approves("yes")
        .sees("This is round 2")
        .sees("REVIEW");
    assert_eq!(stored(&sandbox), 1);
    terminal.approves("yes").sees("DONE").types("q").exits(0);
    assert_eq!(stored(&sandbox), 2);
}
