//! What a plan says of the fixes that are on offer.

use serde_json::json;

use super::adopt::object;
use super::drift::drifted;
use crate::operations::terminal::Terminal;
use crate::support::Sandbox;

const RENAMED: &str = "1 destroy and 1 create are one object that has moved";

pub(super) fn renamed() -> Sandbox {
    let config = "variable \"v\" { default = 1 }\nresource \"terraform_data\" \"old\" { input = \"queue\" }\n";
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", config.replace("old", "new"));
    sandbox
}

#[test]
fn an_offer_is_in_the_text_the_markdown_and_the_saved_plan() {
    let sandbox = renamed();
    sandbox.write("x.tfvars", "v = 2\n");
    let command = "planwalk fix moves -var-file=x.tfvars -var=v=<value>";
    sandbox
        .ok("plan -var-file=x.tfvars -var v=hunter2 -out=tfplan -markdown=plan.md")
        .stdout_has(&format!("A fix is on offer. {RENAMED}:\n  {command}\n"));
    assert!((sandbox.read("plan.md")).contains(&format!("{RENAMED}: `{command}`")));
    sandbox.ok("show tfplan").stdout_has(RENAMED);
    assert_eq!(
        sandbox.ok("show -json tfplan").json()["planwalk"]["fixes"],
        json!([{
            "kind": "moves",
            "summary": RENAMED,
            "command": command,
            "addresses": ["terraform_data.new", "terraform_data.old"],
        }])
    );
    sandbox.ok("plan -no-color").never_says("on offer");
}

#[test]
fn an_index_shift_points_at_the_fix_that_edits_the_state() {
    let config = r#"
        locals { names = ["a", "b", "c"] }
        resource "terraform_data" "x" {
          count            = length(local.names)
          triggers_replace = local.names[count.index]
        }"#;
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", config.replace("\"a\", ", ""));
    let before = sandbox.read("terraform.tfstate");
    sandbox
        .ok("plan")
        .stdout_has("  planwalk fix state-moves\n");
    sandbox.ok("fix moves -write").stdout_has("fix state-moves");
    assert_eq!(sandbox.read("terraform.tfstate"), before);
    sandbox.ok("fix state-moves -write").stdout_has("backup: ");
    sandbox
        .ok("plan")
        .stdout_has("0 to add, 0 to change, 1 to destroy")
        .never_says("on offer");
}

#[test]
fn drift_is_on_offer_in_the_text_and_on_the_screen() {
    let config = "resource \"fake_object\" \"a\" {\n  name  = \"a\"\n  value = \"old\"\n}\n";
    let drift = json!({ "a": { "value": "by hand" } });
    let (sandbox, _fake) = drifted(&[("main.tf", config)], drift);
    let offer = "What was changed outside in fake_object.a can be kept";
    let text = format!("{offer}:\n  planwalk fix drift\n");
    sandbox.ok("plan").stdout_has(&text);

    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees(offer).types("m").sees("Keep the drift");
    terminal.types("\r").sees("1 update leaves the plan.");
    terminal.types("\r").sees("undo fix");
    assert_eq!(sandbox.read("main.tf"), config.replace("old", "by hand"));
}

#[test]
fn the_offer_to_keep_drift_counts_the_other_objects_that_it_changes() {
    let config = "resource \"fake_object\" \"a\" {\n  count = 2\n  name  = \"a${count.index}\"\n  value = \"old\"\n}\n";
    let drift = json!({ "a0": { "value": "by hand" } });
    let (sandbox, _fake) = drifted(&[("main.tf", config)], drift);
    let plan = sandbox.ok("plan");
    plan.stdout_has("can be kept, which changes 1 other object:");
    let fix = sandbox.run("fix drift").exits(2);
    fix.stdout_has("1 update becomes 1 update of another object.");
}

#[test]
fn the_offer_to_keep_drift_takes_few_plans_and_the_fix_as_many_as_it_needs() {
    let (mut config, mut drift) = (String::new(), json!({}));
    // Each edit would replace another object, which takes a plan of its own to find out.
    for name in ["a", "b", "c", "d"] {
        config += &format!("locals {{ {name} = \"old\" }}\n");
        config += &object(name, &format!("zone = local.{name}"));
        config += &object(&format!("{name}2"), &format!("trigger = local.{name}"));
        drift[name] = json!({ "zone": "new" });
    }
    let (sandbox, fake) = drifted(&[("main.tf", &config)], drift);
    fake.take_changes();
    sandbox.ok("plan").stdout_has("Drift");
    let plans = fake.calls().iter().filter(|it| *it == "plan a").count();
    assert_eq!(plans, 1 + 3);
    sandbox.ok("fix drift -write");
    sandbox.ok("plan -detailed-exitcode");
}
