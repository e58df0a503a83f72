//! What a round may destroy or replace while something is deferred.

use super::{BEHIND_PROVIDER, ROUNDS, deferred, names, project};
use crate::engine::assert_actions;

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
