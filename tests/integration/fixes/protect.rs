//! Protecting an object with `prevent_destroy`.

use crate::support::Sandbox;

fn applied(body: &str) -> Sandbox {
    let sandbox = Sandbox::with_config(&format!("resource \"terraform_data\" \"a\" {{{body}}}\n"));
    sandbox.ok("apply -auto-approve");
    sandbox
}

#[test]
fn a_protected_block_cannot_be_destroyed() {
    let sandbox = applied(" count = 2 ");
    sandbox
        .ok("fix protect -write terraform_data.a[0]")
        .stdout_has("covers all 2 instances");
    sandbox.ok("fmt -check");
    sandbox.fails("plan -destroy").stderr_has("prevent_destroy");
    sandbox
        .ok("fix protect terraform_data.a[1]")
        .stdout_has("already protected");
}

#[test]
fn an_override_that_lifts_the_protection_is_the_one_that_is_edited() {
    let sandbox = applied("");
    let lifted =
        "resource \"terraform_data\" \"a\" {\n  lifecycle { prevent_destroy = false }\n}\n";
    sandbox.write("override.tf", lifted);
    sandbox.ok("fix protect -write terraform_data.a");
    assert_eq!(sandbox.read("override.tf"), lifted.replace("false", "true"));
}

#[test]
fn a_block_is_not_protected_if_the_plan_would_then_fail_or_it_is_json() {
    let sandbox = applied(" count = 2 ");
    sandbox.ok("taint terraform_data.a[1]");
    sandbox
        .fails("fix protect terraform_data.a[0]")
        .stderr_has("The plan replaces terraform_data.a[1]");
    sandbox.write(
        "b.tf.json",
        r#"{"resource": {"terraform_data": {"b": {}}}}"#,
    );
    sandbox
        .fails("fix protect terraform_data.b")
        .stderr_has("b.tf.json is JSON");
}

#[test]
fn a_protected_object_can_be_untainted() {
    let protected =
        "resource \"terraform_data\" \"db\" {\n  lifecycle { prevent_destroy = true }\n}\n";
    let sandbox = Sandbox::with_config(protected);
    sandbox.ok("apply -auto-approve");
    sandbox.ok("taint terraform_data.db");
    sandbox.fails("plan").stderr_has("It is tainted");
    sandbox.ok("fix untaint terraform_data.db -write");
    sandbox.ok("plan -detailed-exitcode");
}
