//! Imports whose id or identity is a secret.

use serde_json::json;

use super::project;
use crate::support::{Fake, Sandbox};

const SECRET: &str = "hunter2-hunter2";

/// The object exists, and differs from its block, so that the apply updates it too.
fn importing(arguments: &str) -> (Sandbox, Fake) {
    let (sandbox, fake) = project(
        6,
        &format!(
            r#"variable "handle" {{ sensitive = true }}
            resource "fake_object" "a" {{
              name  = "a"
              value = "new"
            }}
            import {{
              to = fake_object.a
              {arguments}
            }}"#
        ),
    );
    sandbox.write("terraform.tfvars", format!("handle = {SECRET:?}"));
    let object = json!({ "id": SECRET, "name": "a", "value": format!("at {SECRET}") });
    fake.set_object(SECRET, &object);
    (sandbox, fake)
}

#[test]
fn a_sensitive_id_is_in_no_view_of_the_plan_or_the_apply() {
    for (arguments, apply) in [
        ("id = var.handle", "apply tfplan"),
        ("identity = { id = var.handle }", "apply -json tfplan"),
        (
            "for_each = toset([var.handle])\nid = each.key",
            "apply -auto-approve -verbose",
        ),
    ] {
        let (sandbox, fake) = importing(arguments);
        sandbox.ok("plan -json").never_says(SECRET);
        let planned = sandbox.ok("plan -verbose -out=tfplan -markdown=plan.md");
        planned.stdout_has("imported").never_says(SECRET);
        assert!(!sandbox.read("plan.md").contains(SECRET));
        sandbox.ok("show tfplan").never_says(SECRET);
        sandbox.ok(apply).never_says(SECRET);
        assert_eq!(fake.objects()[SECRET]["value"], "new");
    }
}

#[test]
fn the_plan_document_marks_a_sensitive_id() {
    let (sandbox, _fake) = importing("id = var.handle");
    let plan = sandbox.plan_json("");
    let change = &plan["resource_changes"][0]["change"];
    assert_eq!(change["importing"]["id"], SECRET);
    assert_eq!(change["importing_sensitive"], true);
}

#[test]
fn a_provider_error_does_not_repeat_a_sensitive_id() {
    let (sandbox, fake) = importing("id = var.handle");
    fake.set_faults(&["import * fail"]);
    let failed = sandbox.fails("plan");
    failed
        .stderr_has("injected failure in import (sensitive)")
        .never_says(SECRET);
    sandbox.fails("plan -json").never_says(SECRET);
}

#[test]
fn the_pieces_of_a_sensitive_id_are_secrets_too() {
    let (sandbox, fake) = importing(r#"id = "${var.handle},90210""#);
    let id = format!("{SECRET},90210");
    fake.set_object(&id, &json!({ "id": id, "name": "90210", "value": SECRET }));
    let planned = sandbox.ok("plan -verbose");
    planned.never_says(SECRET).never_says("90210");
}

#[test]
fn the_import_command_reads_while_the_providers_credentials_are_open() {
    let mut sandbox = Sandbox::with_config(
        r#"provider "fake" { alias = "issuer" }
        ephemeral "fake_token" "login" {
          provider = fake.issuer
          name     = "login"
        }
        provider "fake" { region = ephemeral.fake_token.login.value }
        resource "fake_object" "a" { name = "a" }"#,
    );
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    fake.set_object("x", &json!({"id": "x", "name": "a", "zone": "a"}));
    sandbox.ok("import fake_object.a x");
    let mut calls = fake.calls();
    calls.retain(|call| {
        ["open", "import", "close"]
            .iter()
            .any(|it| call.starts_with(it))
    });
    assert_eq!(calls, ["open login", "import x", "close login"]);
}
