//! What `-allow-deferral` leaves for a later round, and what each round may do meanwhile.

use serde_json::{Value, json};

use super::assert_actions;
use crate::support::{Fake, Kubernetes, Sandbox};

const ROUNDS: &str = "apply -allow-deferral -auto-approve";

/// Its `output` is unknown whenever `v` changes, and has one character more than that.
const BASE: &str = r#"
    variable "v" { default = "x" }
    resource "fake_object" "base" {
      name  = "base"
      value = var.v
    }
    locals { n = length(fake_object.base.output) }
"#;

fn project(config: &str) -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(config);
    sandbox.write("base.tf", BASE);
    sandbox.write(
        "m/main.tf",
        r#"variable "name" {}
        variable "secret" { default = null }
        resource "fake_object" "inner" {
          name   = var.name
          value  = "fixed"
          secret = var.secret
        }
        output "id" { value = fake_object.inner.id }"#,
    );
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    (sandbox, fake)
}

/// Each deferred change as `ADDRESS ACTIONS REASON`.
fn deferred(plan: &Value) -> Vec<String> {
    let changes = plan["deferred_changes"].as_array().into_iter().flatten();
    let describe = |it: &Value| {
        let change = &it["resource_change"];
        let text = format!(
            "{} {} {}",
            change["address"], change["change"]["actions"], it["reason"]
        );
        text.replace('"', "")
    };
    changes.map(describe).collect()
}

fn names(fake: &Fake) -> Vec<String> {
    fake.objects().into_keys().collect()
}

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
    let saved = include_bytes!("samples/rounds-version-2.plan");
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

fn in_region(region: &str) -> String {
    format!(
        r#"provider "fake" {{
          alias  = "inner"
          region = {region}
        }}
        resource "terraform_data" "always" {{ input = timestamp() }}
        resource "fake_object" "app" {{
          provider = fake.inner
          name     = "app"
        }}"#
    )
}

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
fn what_a_deferred_object_depends_on_stays_unless_the_next_round_waits_for_it() {
    let config = |used: &str| {
        format!(
            r#"resource "fake_object" "{used}" {{ name = "{used}" }}
            resource "fake_object" "replaced" {{
              name    = "replaced"
              trigger = var.v
            }}
            resource "fake_object" "awaited" {{
              name    = "awaited"
              trigger = var.v
            }}
            resource "fake_object" "user" {{
              count = length(fake_object.awaited.output)
              name  = "user"
              needs = [fake_object.{used}.id, fake_object.replaced.id]
            }}"#
        )
    };
    let (sandbox, fake) = project(&config("old"));
    sandbox.ok(ROUNDS);
    sandbox.write("main.tf", config("new"));
    sandbox.write("v.auto.tfvars", r#"v = "y""#);
    (sandbox.ok("plan -allow-deferral")).stdout_has("Destroying what deferred objects depend on");
    let plan = sandbox.plan_json("-allow-deferral");
    assert_actions(
        &plan,
        &[
            ("fake_object.awaited", "delete,create"),
            ("fake_object.base", "update"),
            ("fake_object.new", "create"),
        ],
    );
    assert_eq!(
        deferred(&plan)[..2],
        [
            "fake_object.old [delete] deferred_prereq",
            "fake_object.replaced [delete,create] deferred_prereq",
        ]
    );
    sandbox.ok(ROUNDS);
    assert_eq!(
        names(&fake),
        ["awaited-2", "base-1", "new-1", "replaced-2", "user-1"]
    );
}

#[test]
fn a_delete_that_keeps_a_count_unknown_goes_ahead() {
    let config = |count| {
        format!(
            r#"resource "fake_object" "member" {{
              count = {count}
              name  = "member"
            }}
            data "fake_lookup" "members" {{
              name       = "member"
              depends_on = [fake_object.member]
            }}
            resource "fake_object" "user" {{
              count = length(data.fake_lookup.members.ids)
              name  = "user"
            }}"#
        )
    };
    let (sandbox, fake) = project(&config(2));
    sandbox.ok(ROUNDS);
    sandbox.write("main.tf", config(1)).ok(ROUNDS);
    assert_eq!(fake.objects().len(), 3);
}

#[test]
fn replacements_and_moves_of_deferred_objects_happen_once() {
    let config = |name: &str| {
        format!(
            r#"resource "fake_object" "{name}" {{
              count = min(local.n, 1)
              name  = "triggered"
              lifecycle {{ replace_triggered_by = [fake_object.base] }}
            }}
            module "m" {{
              source = "./m"
              count  = min(local.n, 1)
              name   = "asked"
            }}
            resource "fake_object" "now" {{ name = "now" }}"#
        )
    };
    let (sandbox, fake) = project(&config("a"));
    sandbox.ok(ROUNDS);
    let moved = "\nmoved {\n from = fake_object.a\n to = fake_object.b\n}";
    sandbox.write("main.tf", config("b") + moved);
    let flags = "-var v=y -replace=module.m[0].fake_object.inner -replace=fake_object.now";
    (sandbox.ok(&format!("{ROUNDS} {flags}"))).never_says("Nothing to replace");
    assert_eq!(names(&fake), ["asked-2", "base-1", "now-2", "triggered-2"]);
    sandbox.ok("plan -allow-deferral -out=tfplan -var v=z");
    (sandbox.ok("apply tfplan")).stdout_has("-allow-deferral -replace='fake_object.b[0]'");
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
fn rounds_that_only_repeat_a_change_end() {
    let (sandbox, _fake) = project(
        r#"resource "terraform_data" "always" { input = timestamp() }
        resource "terraform_data" "never" { count = length(terraform_data.always.output) }"#,
    );
    (sandbox.fails(ROUNDS).stdout_has("This is round 2"))
        .never_says("round 3")
        .stderr_has("terraform_data.never[*]: its instances are not known");
}

#[test]
fn rounds_end_although_each_has_new_keys() {
    // Each apply adds a character to the file, and so gives the next plan another key.
    let growing = r#"resource "terraform_data" "a" {
          for_each = toset([file("n")])
          provisioner "local-exec" { command = "printf x >> n" }
        }
        resource "terraform_data" "never" { count = length(timestamp()) }"#;
    let dependent = r#"
        resource "terraform_data" "b" {
          for_each   = toset([file("n")])
          depends_on = [terraform_data.never]
        }"#;
    for config in [growing.to_owned(), format!("{growing}{dependent}")] {
        let sandbox = Sandbox::with_config(&config);
        sandbox.write("n", "x");
        (sandbox.fails(ROUNDS).never_says("round 5")).stderr_has("The rounds make no progress");
    }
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

/// `app` is behind a provider that waits whenever `v` changes.
const BEHIND_PROVIDER: &str = r#"
    provider "fake" {
      alias  = "inner"
      region = fake_object.base.output
    }
    resource "fake_object" "app" {
      provider = fake.inner
      name     = "app"
      value    = var.v
    }
"#;

#[test]
fn nothing_is_decided_from_what_a_deferred_object_used_to_be() {
    let (sandbox, fake) = project(&format!(
        r#"{BEHIND_PROVIDER}
        locals {{ is_current = fake_object.app.output == "${{var.v}}!" }}
        resource "fake_object" "db" {{
          count = local.is_current ? 1 : 0
          name  = "db"
        }}
        module "m" {{
          source = "./m"
          count  = local.is_current ? 1 : 0
          name   = "inner"
        }}
        resource "fake_object" "user" {{
          name    = "user"
          trigger = fake_object.app.id
          lifecycle {{
            prevent_destroy = true
            precondition {{
              condition     = local.is_current
              error_message = "It is stale."
            }}
          }}
        }}"#
    ));
    sandbox.ok(ROUNDS);
    fake.take_changes();
    sandbox.ok(&format!("{ROUNDS} -var v=y"));
    assert_eq!(fake.take_changes(), ["update base", "update app"]);
}

#[test]
fn the_orphans_of_a_deferred_block_or_call_wait_with_it() {
    let config = |count| {
        format!(
            r#"{BEHIND_PROVIDER}
            resource "fake_object" "db" {{
              count      = {count}
              name       = "db"
              depends_on = [fake_object.app]
            }}
            module "m" {{
              source     = "./m"
              count      = {count}
              name       = "inner"
              depends_on = [fake_object.app]
            }}"#
        )
    };
    let (sandbox, fake) = project(&config(1));
    sandbox.ok(ROUNDS);
    sandbox.write("main.tf", config(0));
    let plan = sandbox.plan_json("-allow-deferral -var v=y");
    assert_actions(&plan, &[("fake_object.base", "update")]);
    sandbox.ok(&format!("{ROUNDS} -var v=y"));
    assert_eq!(names(&fake), ["app-1", "base-1"]);
}

#[test]
fn prevent_destroy_stops_the_first_round() {
    let unknown_count = "count = min(local.n, 1)";
    for (arguments, lifecycle) in [
        // What its provider is configured from is replaced.
        ("provider = fake.inner", ""),
        // Its provider would replace it.
        (
            "trigger = var.v
depends_on = [fake_object.many]",
            "",
        ),
        // A trigger would, whether or not its instances are known.
        (
            "depends_on = [fake_object.many]",
            "replace_triggered_by = [fake_object.base]",
        ),
        (unknown_count, "replace_triggered_by = [fake_object.base]"),
    ] {
        let (sandbox, fake) = project(&format!(
            r#"resource "fake_object" "cluster" {{
              name    = "cluster"
              trigger = var.v
            }}
            provider "fake" {{
              alias  = "inner"
              region = fake_object.cluster.id
            }}
            resource "fake_object" "many" {{
              {unknown_count}
              name = "many"
            }}
            resource "fake_object" "db" {{
              name = "db"
              {arguments}
              lifecycle {{
                prevent_destroy = true
                {lifecycle}
              }}
            }}"#
        ));
        sandbox.ok(ROUNDS);
        fake.take_changes();
        (sandbox.fails(&format!("{ROUNDS} -var v=y"))).stderr_has("Instance cannot be destroyed");
        assert_eq!(fake.take_changes(), [""; 0], "{arguments}");
    }
}

#[test]
fn an_awaited_replacement_that_creates_first_keeps_the_old_object_for_its_users() {
    let (sandbox, fake) = project(
        r#"resource "fake_object" "cert" {
          name    = "cert"
          trigger = var.v
          lifecycle { create_before_destroy = true }
        }
        provider "fake" {
          alias  = "inner"
          region = fake_object.cert.id
        }
        resource "fake_object" "app" {
          provider = fake.inner
          name     = "app"
          needs    = [fake_object.cert.id]
        }"#,
    );
    sandbox.ok(ROUNDS);
    fake.take_changes();
    (sandbox.ok("plan -allow-deferral -var v=y -out=tfplan")).stdout_has("not destroyed yet");
    sandbox.ok("apply tfplan").stdout_has("0 destroyed");
    assert_eq!(names(&fake), ["app-1", "base-1", "cert-1", "cert-2"]);
    fake.take_changes();
    sandbox.ok(&format!("{ROUNDS} -var v=y"));
    assert_eq!(fake.take_changes(), ["update app", "delete cert"]);
}

#[test]
fn an_estate_can_do_without_deferral() {
    let (sandbox, _fake) = project(UNKNOWN_COUNTS);
    sandbox.ok("plan -all");
    (sandbox.fails("plan -all -allow-deferral=false")).stderr_has("Invalid count argument");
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
fn a_replacement_that_is_handed_on_is_shown_and_never_silently_lost() {
    let (sandbox, fake) = project(
        r#"resource "fake_object" "t" {
          count = min(local.n, 2)
          name  = "t${count.index}"
          lifecycle { replace_triggered_by = [fake_object.base] }
        }"#,
    );
    sandbox.ok(ROUNDS);
    assert_eq!(
        deferred(&sandbox.plan_json("-allow-deferral -var v=y"))[1],
        "fake_object.t[0] [delete,create] instance_count_unknown"
    );
    (sandbox.run_with_input("apply -allow-deferral -var v=y", "yes\nno\n"))
        .exits(1)
        .stdout_has("-allow-deferral -replace='fake_object.t[0]' -replace='fake_object.t[1]'");
    fake.set_faults(&["delete t1 fail"]);
    (sandbox.fails(&format!("{ROUNDS} -var v=z")))
        .stdout_has("-allow-deferral -replace='fake_object.t[1]'\n");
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
