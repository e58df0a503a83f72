use std::os::unix::fs::PermissionsExt;

use planwalk_engine::plan::Plan;

use super::assert_actions;
use crate::support::Sandbox;

/// Made from `samples/plan` with `-var generation=2`.
const VERSION_1: &[u8] = include_bytes!("samples/version-1.plan");

#[test]
fn version_1_opens_whole_and_applies() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "terraform.tfstate",
            include_bytes!("samples/version-1.tfstate"),
        )
        .write("tfplan", VERSION_1);
    let plan = sandbox.ok("show -json tfplan").json();
    assert_actions(
        &plan,
        &[
            ("dropped[0]", "delete"),
            (r#"replaced["a"]"#, "delete,create"),
            ("updated", "update"),
        ],
    );
    sandbox.ok("show tfplan").never_says("hunter2");
    sandbox.ok("apply tfplan");
    sandbox
        .copy_from("tests/integration/engine/samples/plan")
        .ok("plan -detailed-exitcode -var generation=2");
}

#[test]
fn any_cut_or_changed_byte_is_refused() {
    for at in 0..VERSION_1.len() {
        let mut changed = VERSION_1.to_vec();
        changed[at] ^= 1;
        assert!(
            Plan::decode(&VERSION_1[..at]).is_err() && Plan::decode(&changed).is_err(),
            "at {at}"
        );
    }
}

#[test]
fn a_plan_of_another_tool_or_version_is_refused_by_name() {
    let sandbox = Sandbox::with_config("");
    sandbox
        .write("theirs", b"PK\x03\x04")
        .fails("apply theirs")
        .says("Terraform and OpenTofu");
    sandbox
        .write("later", "planwalk plan 2\n")
        .fails("apply later")
        .says("a later planwalk");
}

#[test]
fn a_saved_plan_is_private_and_keeps_its_variables() {
    let sandbox = Sandbox::new();
    sandbox
        .copy_from("tests/integration/engine/samples/plan")
        .ok("plan -out=tfplan -var generation=2");
    assert_eq!(
        sandbox
            .path("tfplan")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    sandbox
        .fails("apply -var generation=3 tfplan")
        .says("another value");
    sandbox.ok("apply -var generation=2 tfplan");
}
