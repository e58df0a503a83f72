//! An estate's plan in a file.

use serde_json::json;

use super::chain::{applied_chain, chain};
use crate::support::Sandbox;

#[test]
fn a_saved_plan_is_shown_for_each_root_and_applied_with_no_other_option() {
    let (sandbox, fake) = chain();
    sandbox.ok("plan -all -out=tfplan");
    let document = sandbox.ok("show -json tfplan").json();
    let roots = document["roots"].as_object().unwrap();
    assert_eq!(
        Vec::from_iter(roots.keys()),
        ["app", "database", "network", "other"]
    );
    let changes = roots["app"]["resource_changes"].as_array().unwrap();
    let app = changes.iter().find(|it| it["address"] == "fake_object.app");
    assert_eq!(app.unwrap()["change"]["after_unknown"]["trigger"], true);
    sandbox.ok("show tfplan").stdout_has("Plan: 4 to add");
    // The file has the configuration.
    sandbox.write("app/main.tf", "");
    sandbox.ok("apply tfplan").stdout_has("4 added");
    assert_eq!(fake.objects()["app-1"]["trigger"], "database-1");
}

#[test]
fn one_stale_root_keeps_every_root_from_being_applied() {
    let (sandbox, fake) = applied_chain();
    sandbox.ok("plan -all -out=tfplan -var generation=2");
    sandbox.ok("-chdir=app taint fake_object.app");
    sandbox
        .fails("apply tfplan")
        .stderr_has("Saved plan is stale")
        .stderr_has("The plan no longer holds for app.");
    assert_eq!(fake.take_changes(), [""; 0]);
}

#[test]
fn a_plan_with_a_failed_root_is_only_for_reading() {
    let (sandbox, fake) = chain();
    fake.set_faults(&["plan database fail"]);
    sandbox.fails("plan -all -out=tfplan");
    let document = sandbox.ok("show -json tfplan").json();
    for (root, errored) in [("network", false), ("database", true), ("app", true)] {
        assert_eq!(document["roots"][root]["errored"], json!(errored));
    }
    sandbox.fails("apply tfplan").stderr_has("only for reading");
    assert_eq!(fake.take_changes(), [""; 0]);
}

#[test]
fn a_saved_plan_applies_one_round_and_says_that_more_remain() {
    let sandbox = Sandbox::new();
    sandbox.copy_from("examples/estate");
    sandbox.ok("plan -all -out=tfplan -var pause=0");
    sandbox.ok("apply tfplan").stdout_has("more remain");
    sandbox
        .ok("plan -all -out=tfplan")
        .stdout_has("Plan: 2 to add");
    sandbox.ok("apply tfplan").never_says("more remain");
}

fn with_sample(change: impl Fn(&mut Vec<u8>)) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_from("tests/integration/estate/samples/roots");
    let mut bytes = include_bytes!("samples/version-1.plan").to_vec();
    change(&mut bytes);
    sandbox.write("tfplan", bytes);
    sandbox
}

#[test]
fn version_1_is_shown_and_applied() {
    let sandbox = with_sample(|_| {});
    sandbox
        .ok("show tfplan")
        .stdout_has("Plan: 2 to add")
        .never_says("hushhush");
    sandbox.ok("apply tfplan").stdout_has("2 added");
    sandbox.ok("plan -all -detailed-exitcode");
}

#[test]
fn a_plan_of_another_workspace_than_the_one_named_is_refused() {
    let mut sandbox = with_sample(|_| {});
    sandbox.env("TF_WORKSPACE", "staging");
    sandbox
        .fails("apply tfplan")
        .stderr_has("TF_WORKSPACE is \"staging\"");
}

#[test]
fn a_damaged_or_later_file_is_refused() {
    let cut = with_sample(|bytes| bytes.truncate(500));
    cut.fails("apply tfplan").stderr_has("cut short");
    let later = with_sample(|bytes| bytes["planwalk estate plan ".len()] = b'2');
    later.fails("apply tfplan").stderr_has("version 2");
}
