//! What an operator and a pipeline see of a run of many roots.

use serde_json::{Value, json};

use crate::support::Sandbox;

const NETWORK: &str = r#"
variable "size" { default = 1 }
resource "terraform_data" "net" { input = var.size }
output "size" { value = var.size }
"#;

const SERVICE: &str = r#"
data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
}
resource "terraform_data" "pool" { input = data.terraform_remote_state.network.outputs.size }
"#;

const BACKEND: &str = "terraform {\n  backend \"local\" {}\n}\n";

fn estate() -> Sandbox {
    let sandbox = Sandbox::new();
    for (root, config) in [("network", NETWORK), ("api", SERVICE), ("web", SERVICE)] {
        sandbox.write(format!("{root}/main.tf"), format!("{BACKEND}{config}"));
        sandbox.ok(&format!("-chdir={root} init"));
    }
    sandbox
}

fn applied_estate() -> Sandbox {
    let sandbox = estate();
    sandbox.ok("apply -all -auto-approve");
    sandbox
}

#[test]
fn one_plan_has_a_table_of_roots_and_one_total_in_both_layouts() {
    let sandbox = applied_estate();
    sandbox.write("network/terraform.tfvars", "size = 2");
    for layout in ["review", "terraform"] {
        let output = sandbox
            .ok(&format!("plan -all -layout={layout} -markdown=plan.md"))
            .stdout_has("3 roots, 3 with changes: network ~ 1 update api ~ 1 update")
            .stdout_has("[web] terraform_data.pool");
        let totals = output.stdout.lines().filter(|it| it.starts_with("Plan:"));
        let totals: Vec<_> = totals.collect();
        assert_eq!(totals, ["Plan: 0 to add, 3 to change, 0 to destroy."]);
    }
    let markdown = sandbox.read("plan.md");
    let folded = "`terraform_data.pool` in `api`, `web`";
    assert!(markdown.contains(folded), "{markdown}");
}

#[test]
fn a_root_that_fails_is_named_and_the_plan_is_incomplete() {
    let sandbox = applied_estate();
    sandbox.write("api/bad.tf", "output \"x\" { value = var.missing }");
    sandbox
        .fails("plan -all -markdown=plan.md")
        .stdout_has("api FAILED")
        .stdout_has("INCOMPLETE: 1 of 3 roots has no plan.")
        .stderr_has("api/bad.tf:1")
        .stderr_has("root: api")
        .never_says("No changes");
    let markdown = sandbox.read("plan.md");
    assert!(
        markdown.contains("### Plan failed (INCOMPLETE)"),
        "{markdown}"
    );
    assert!(markdown.contains("| `api` | **FAILED** |"), "{markdown}");

    let lines = sandbox.fails("plan -all -json").json_lines();
    assert!(lines.iter().all(|line| line["type"] != "change_summary"));
    let is_failure = |line: &&Value| line["status"] == "failed" || line["@level"] == "error";
    let roots: Vec<_> = lines
        .iter()
        .filter(is_failure)
        .map(|it| &it["root"])
        .collect();
    assert_eq!(roots, ["api", "api"]);
}

#[test]
fn the_account_says_where_each_root_stands_and_each_keeps_its_own_history() {
    let sandbox = estate();
    let failing = r#"resource "terraform_data" "bad" {
      provisioner "local-exec" { command = "exit 1" }
    }"#;
    sandbox.write("network/bad.tf", failing);
    sandbox
        .fails("apply -all -auto-approve -markdown=apply.md")
        .stdout_has("tainted: + [network] terraform_data.bad")
        .stdout_has("Of 3 roots: 0 applied, 1 failed, 2 blocked.")
        .stdout_has("api blocked by network")
        .stdout_has("To finish the rest, mend what failed in network;")
        .never_says("Apply complete");
    let markdown = sandbox.read("apply.md");
    assert!(
        markdown.contains("`api`, `web` | blocked by network"),
        "{markdown}"
    );

    sandbox.write("network/bad.tf", "");
    sandbox
        .ok("apply -all -auto-approve")
        .stdout_has("Of 3 roots: 3 applied.")
        .stdout_has("Apply complete! Resources: 2 added, 0 changed, 1 destroyed.");
    let history = sandbox.ok("-chdir=api history -json").json();
    let [apply] = history["applies"].as_array().unwrap().as_slice() else {
        panic!("{history}");
    };
    assert_eq!(apply["outcome"], "complete");
    assert_eq!(apply["counts"]["added"], 1);
    let id = apply["id"].as_str().unwrap();
    sandbox
        .ok(&format!("-chdir=api history {id}"))
        .stdout_has("terraform_data.pool")
        .never_says("[api]");
}

#[test]
fn a_denial_names_its_root_once_in_the_comment() {
    let sandbox = applied_estate();
    sandbox.write("web/main.tf", BACKEND);
    sandbox
        .fails("plan -all -deny-destroy -markdown=plan.md")
        .stdout_has("! Denied: [web] terraform_data.pool")
        .stderr_has("root: web");
    let markdown = sandbox.read("plan.md");
    assert!(markdown.contains("### Plan denied"), "{markdown}");
    assert_eq!(markdown.matches("root: web").count(), 1, "{markdown}");
}

#[test]
fn review_reads_the_json_of_many_roots_and_hides_their_secrets() {
    let sandbox = Sandbox::new();
    let plan = json!({"format_version": "1.2", "resource_changes": [{
        "address": "a_b.c", "type": "a_b", "name": "c",
        "change": {
            "actions": ["create"],
            "after": {"key": "hunter2"},
            "after_sensitive": {"key": true},
        },
    }]});
    let roots = json!({"roots": {"one": plan, "two\u{1b}@prod": plan}});
    sandbox.write("plans.json", roots.to_string());
    sandbox
        .ok("review plans.json")
        .stdout_has("+ [two\\u001b@prod] a_b.c")
        .stdout_has("Plan: 2 to add")
        .never_says("hunter2")
        .never_says("\u{1b}");
    sandbox
        .ok("review -show-sensitive plans.json")
        .stdout_has("hunter2");
    sandbox.write("plans.json", r#"{"roots": {"one": null}}"#);
    sandbox
        .fails("review plans.json")
        .stderr_has("its root \"one\" holds no plan");
}

#[test]
fn what_is_deferred_is_counted_for_its_root() {
    let sandbox = estate();
    let unknown =
        r#"resource "terraform_data" "later" { count = length(terraform_data.net.id) % 1 + 1 }"#;
    sandbox.write("network/later.tf", unknown);
    let lines = sandbox.ok("plan -all -json").json_lines();
    let deferred = lines.iter().find(|it| it["type"] == "deferred_change");
    let deferred = deferred.unwrap();
    assert_eq!(deferred["root"], "network");
    assert_eq!(deferred["deferred"]["address"], "terraform_data.later[*]");
    sandbox
        .ok("apply -all -auto-approve")
        .stdout_has("network + 1 create, 1 deferred")
        .stdout_has("network applied: 1 added, 1 deferred");
}

const EXAMPLE: &str = "apply -all -auto-approve -var pause=0 -markdown=apply.md";

fn example() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_from("examples/estate");
    sandbox
}

#[test]
fn the_account_of_several_rounds_has_them_all_and_reads_of_roots_are_quiet() {
    let sandbox = example();
    sandbox.ok(EXAMPLE);
    let edit = "-var pause=0 -var cidr=10.9.0.0/16";
    (sandbox.ok(&format!("plan -all {edit} -layout=terraform")))
        .stdout_has("data.terraform_remote_state.network will be read during apply");
    let total = "Apply complete! Resources: 8 added, 1 changed, 8 destroyed.";
    let output = (sandbox.ok(&format!("{EXAMPLE} {edit}")))
        .stdout_has("database -/+ 1 replace shop")
        .stdout_has("The outputs of database, network are read during the apply.")
        .stdout_has("The earlier rounds have left nothing to change.")
        .stdout_has(total)
        .never_says("No changes")
        .never_says("READ:");
    assert_eq!(output.stdout.matches("Apply complete").count(), 1);
    assert_eq!(output.stdout.matches("Of 4 roots: 4 applied.").count(), 2);
    let markdown = sandbox.read("apply.md");
    for text in [
        &format!("### {total}"),
        "`terraform_data.network` in `network`",
    ] {
        assert!(markdown.contains(text), "{markdown}");
    }
}

#[test]
fn a_failure_of_the_first_round_is_still_told_after_the_second() {
    let sandbox = example();
    let failing = r#"resource "terraform_data" "f" {
      provisioner "local-exec" { command = "false" }
    }"#;
    sandbox.write("other/main.tf", format!("{BACKEND}{failing}"));
    sandbox.ok("-chdir=other init");
    (sandbox.fails(EXAMPLE))
        .stdout_has("Of 5 roots: 4 applied, 1 failed.")
        .stdout_has("other FAILED in round 1: 1 change not made")
        .stdout_has("Resources: 12 added")
        .never_says("Apply complete");
    let markdown = sandbox.read("apply.md");
    for text in ["(in round 1)", "**tainted** `[other] terraform_data.f`"] {
        assert!(markdown.contains(text), "{markdown}");
    }
}
