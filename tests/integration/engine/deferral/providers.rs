//! Providers that wait for their configuration, or put work off themselves.

use serde_json::{Value, json};

use super::{ROUNDS, deferred, in_region, names, project};
use crate::support::{Fake, Kubernetes, Sandbox};

#[test]
fn a_provider_is_not_started_until_its_configuration_is_known() {
    let (sandbox, fake) = project(&in_region("fake_object.base.output"));
    sandbox.ok(ROUNDS);
    assert_eq!(fake.objects()["app-1"]["region"], "x!");
    let plan = sandbox.plan_json("-allow-deferral -var v=y");
    assert_eq!(
        deferred(&plan),
        ["fake_object.app [no-op] provider_config_unknown"]
    );
    assert!(!fake.calls().contains(&"configure ?".to_owned()));
}

#[test]
fn a_provider_that_no_round_would_complete_works_as_without_deferral() {
    for region in ["timestamp()", "terraform_data.always.output"] {
        let (sandbox, fake) = project(&in_region(region));
        sandbox.ok(ROUNDS);
        assert_eq!(names(&fake), ["app-1", "base-1"]);
        sandbox.ok(ROUNDS).never_says("DEFERRED");
        fake.set_object("app-1", &Value::Null);
        if region == "timestamp()" {
            sandbox.ok(ROUNDS).stdout_has("1 added");
        } else {
            (sandbox.fails(ROUNDS)).stderr_has("Cannot tell whether an object is gone");
        }
    }
}

#[test]
fn a_provider_may_put_off_each_kind_of_call() {
    let (sandbox, fake) = project(
        r#"resource "fake_object" "planned" { name = "planned" }
        resource "fake_object" "imported" { name = "imported" }
        import {
          to = fake_object.imported
          id = "imported-1"
        }
        data "fake_lookup" "read" { name = "read" }
        ephemeral "fake_token" "opened" { name = "opened" }"#,
    );
    let object = json!({"id": "imported-1", "name": "imported", "zone": "a"});
    fake.set_object("imported-1", &object);
    fake.set_faults(&["plan planned defer-until=base"]);
    sandbox.fails("plan");
    // Nothing is planned a second time to see whether rounds would help.
    let opens = fake.calls().into_iter().filter(|it| it.starts_with("open"));
    assert_eq!(opens.count(), 1);
    fake.set_faults(&[
        "plan planned defer-until=base",
        "import * defer-until=base",
        "lookup read defer-until=base",
        "open opened defer-until=base",
    ]);
    let plan = sandbox.plan_json("-allow-deferral");
    assert_eq!(plan["planwalk"]["deferred"].as_array().unwrap().len(), 4);
    assert!(
        deferred(&plan)
            .iter()
            .all(|it| it.ends_with("absent_prereq"))
    );
    sandbox.ok(ROUNDS).never_says("failed");
    assert_eq!(fake.take_changes(), ["create base", "create planned"]);

    fake.set_faults(&["read planned defer"]);
    let before = sandbox.state();
    (sandbox
        .run("plan -allow-deferral -detailed-exitcode")
        .exits(2))
    .never_says("No changes");
    (sandbox
        .fails(ROUNDS)
        .stderr_has("The rounds make no progress"))
    .stderr_has("fake_object.planned: its provider says");
    assert_eq!(sandbox.state(), before);
}

#[test]
fn a_provider_waits_only_for_arguments_that_a_round_makes_known() {
    let (sandbox, fake) = project(
        r#"resource "fake_object" "later" { name = fake_object.base.id }
        resource "fake_object" "now" {
          name  = "now"
          value = timestamp()
        }"#,
    );
    fake.set_faults(&["plan * defer-unknown"]);
    assert_eq!(
        deferred(&sandbox.plan_json("-allow-deferral")),
        ["fake_object.later [create] resource_config_unknown"]
    );
    sandbox.ok(ROUNDS);
    assert_eq!(names(&fake), ["base-1", "base-1-1", "now-1"]);
}

#[test]
fn arguments_that_are_unknown_in_every_plan_are_waited_for_once() {
    let (sandbox, fake) = project(
        r#"resource "terraform_data" "a" {
          triggers_replace = file("n")
          provisioner "local-exec" { command = "printf x >> n" }
        }
        resource "fake_object" "user" {
          name  = "user"
          value = terraform_data.a.id
        }"#,
    );
    sandbox.write("n", "x");
    fake.set_faults(&["plan * defer-unknown"]);
    sandbox.ok(ROUNDS).never_says("round 3");
    assert_eq!(names(&fake), ["base-1", "user-1"]);
}

#[test]
fn a_saved_estate_does_not_start_a_provider_that_waits() {
    let mut sandbox = Sandbox::new();
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.write(
        "up/main.tf",
        r#"resource "terraform_data" "a" { input = "x" }
        output "v" { value = terraform_data.a.output }"#,
    );
    sandbox.write(
        "down/main.tf",
        r#"data "terraform_remote_state" "up" {
          backend = "local"
          config  = { path = "../up/terraform.tfstate" }
        }
        resource "fake_object" "base" {
          name  = "base"
          value = data.terraform_remote_state.up.outputs.v
        }"#,
    );
    sandbox.write("down/app.tf", in_region("fake_object.base.output"));
    sandbox.ok("init -all");
    sandbox.ok("plan -all -out=tfplan");
    sandbox.ok("apply tfplan").stdout_has("more remain");
    assert!(!fake.calls().contains(&"configure ?".to_owned()));
    assert_eq!(names(&fake), ["base-1"]);
}

#[test]
#[ignore = "needs kube-apiserver, etcd and the kubernetes provider"]
fn one_apply_makes_a_definition_and_its_custom_resource() {
    let mut sandbox = Sandbox::new();
    sandbox.copy_from("tests/integration/engine/samples/custom-resource");
    let kubernetes = Kubernetes::start(&mut sandbox);
    sandbox
        .write("provider.tf", &kubernetes.provider)
        .ok("init");
    sandbox.fails("plan");
    assert_eq!(
        deferred(&sandbox.plan_json("-allow-deferral")),
        ["kubernetes_manifest.widget [create] resource_config_unknown"]
    );
    (sandbox.ok(ROUNDS).stdout_has("This is round 2")).never_says("round 3");
    // The refresh reads both objects back from the server.
    sandbox.ok("plan -detailed-exitcode");
    (sandbox.ok("state show kubernetes_manifest.widget")).stdout_has("teal");
    sandbox.ok("destroy -allow-deferral -auto-approve");
}
