//! Blocks whose instances or imports are unknown.

use serde_json::json;

use super::{ROUNDS, deferred, names, project};
use crate::engine::assert_actions;
use crate::support::Sandbox;

const UNKNOWN_COUNTS: &str = r#"
    resource "fake_object" "many" {
      count = local.n
      name  = "many${count.index}"
      zone  = "b"
    }
    module "m" {
      source   = "./m"
      for_each = toset([fake_object.base.id])
      name     = "in-${each.key}"
      secret   = "hunter2"
    }
    data "fake_lookup" "each" {
      count = local.n
      name  = "base"
    }
    ephemeral "fake_token" "each" {
      count = local.n
      name  = "t"
    }
    resource "fake_object" "after" {
      name       = "after"
      token_wo   = ephemeral.fake_token.each[0].value
      depends_on = [fake_object.many, module.m]
    }
    output "base" { value = fake_object.base.id }
    output "after" { value = fake_object.after.name }
"#;

#[test]
fn unknown_instances_and_their_dependents_wait_for_the_next_round() {
    let (sandbox, fake) = project(UNKNOWN_COUNTS);
    (sandbox.fails("plan").stderr_has("Invalid count argument")).stdout_has("-allow-deferral");
    let plan = sandbox.plan_json("-allow-deferral");
    assert_actions(&plan, &[("fake_object.base", "create")]);
    assert_eq!(
        deferred(&plan),
        [
            "data.fake_lookup.each[*] [read] instance_count_unknown",
            "fake_object.after [create] deferred_prereq",
            "fake_object.many[*] [create] instance_count_unknown",
            "module.m[*].fake_object.inner [create] instance_count_unknown",
        ]
    );
    assert_eq!(plan["complete"], false);
    let inner = &plan["deferred_changes"][3]["resource_change"];
    assert_eq!(inner["change"]["after"]["value"], "fixed");
    assert_eq!(inner["change"]["after_unknown"]["name"], true);
    assert_eq!(inner["module_address"], "module.m[*]");
    for show in ["show tfplan", "show -layout=terraform tfplan"] {
        (sandbox.ok(show).never_says("hunter2").never_says("PARTIAL"))
            .stdout_has("its instances are not known; waits for fake_object.base")
            .stdout_has("ephemeral.fake_token.each[*]")
            .stdout_has(r#""fixed""#);
    }

    // The counts become known during this apply, which must not act on that.
    sandbox.ok("apply tfplan").stdout_has("more remain");
    assert_eq!(fake.take_changes(), ["create base"]);
    let outputs = sandbox.ok("output -json").json();
    assert_eq!(
        Vec::from_iter(outputs.as_object().unwrap().keys()),
        ["base"]
    );
    sandbox.ok(ROUNDS).never_says("Round 1");
    assert_eq!(fake.objects().len(), 5);

    // Stored instances are no orphans while nobody knows how many there should be.
    sandbox.write("v.auto.tfvars", r#"v = """#);
    fake.take_changes();
    let plan = sandbox.plan_json("-allow-deferral");
    assert_actions(&plan, &[("fake_object.base", "update")]);
    sandbox.ok(ROUNDS).stdout_has("This is round 2");
    assert_eq!(fake.take_changes(), ["update base", "delete many1"]);
    sandbox.ok("plan -detailed-exitcode");
    sandbox.ok("destroy -allow-deferral -auto-approve");
    assert_eq!(names(&fake), [""; 0]);
}

/// It was made from `samples/rounds` with `-allow-deferral`.
#[test]
fn a_saved_round_names_its_feature_and_still_applies() {
    let saved = include_bytes!("../samples/rounds-version-2.plan");
    let feature = b"deferred-changes";
    assert!(saved[..64].windows(feature.len()).any(|it| it == feature));
    let sandbox = Sandbox::new();
    sandbox.write("tfplan", saved);
    assert_eq!(
        deferred(&sandbox.ok("show -json tfplan").json()),
        ["terraform_data.each[*] [create] instance_count_unknown"]
    );
    sandbox.ok("apply tfplan").stdout_has("more remain");
    sandbox.copy_from("tests/integration/engine/samples/rounds");
    sandbox.ok("plan").stdout_has("Plan: 1 to add");
}

#[test]
fn an_unknown_import_is_not_taken_for_a_create() {
    let (sandbox, fake) = project(
        r#"resource "fake_object" "old" { name = "old" }
        import {
          to = fake_object.old
          id = "old-${local.n}"
        }"#,
    );
    fake.set_object("old-2", &json!({"id": "old-2", "name": "old", "zone": "a"}));
    sandbox.ok(ROUNDS).stdout_has("what to import is not known");
    assert_eq!(fake.take_changes(), ["create base"]);
    sandbox.ok("plan -detailed-exitcode");
}

#[test]
fn what_is_excluded_is_not_deferred() {
    let (sandbox, fake) = project(UNKNOWN_COUNTS);
    let excludes = [
        "fake_object.many",
        "module.m",
        "data.fake_lookup.each",
        "ephemeral.fake_token.each",
    ];
    let flags = excludes.map(|it| format!("-exclude={it}")).join(" ");
    sandbox
        .ok(&format!("{ROUNDS} {flags}"))
        .never_says("DEFERRED");
    assert_eq!(names(&fake), ["base-1"]);
}

#[test]
fn an_estate_can_do_without_deferral() {
    let (sandbox, _fake) = project(UNKNOWN_COUNTS);
    sandbox.ok("plan -all");
    (sandbox.fails("plan -all -allow-deferral=false")).stderr_has("Invalid count argument");
}

#[test]
fn a_check_that_waits_for_a_needless_import_has_its_round() {
    let (sandbox, _fake) = project(r#"resource "fake_object" "old" { name = "old" }"#);
    sandbox.ok(ROUNDS).never_says("round 2");
    sandbox.write(
        "import.tf",
        r#"import {
          to = fake_object.old
          id = "old-${local.n}"
        }
        check "c" {
          assert {
            condition     = fake_object.old.name == "new"
            error_message = "It is still old."
          }
        }"#,
    );
    (sandbox.ok(&format!("{ROUNDS} -var v=y"))).stdout_has("It is still old.");
}
