//! The examples do what their README says.

use super::offline;
use crate::support::Sandbox;

fn example(name: &str) -> Sandbox {
    let sandbox = offline("");
    sandbox.copy_from(&format!("examples/{name}"));
    // A developer who has tried the example has its output there too.
    let _ = std::fs::remove_dir_all(sandbox.path("out"));
    sandbox
}

#[test]
fn the_demo_builds_changes_and_removes_its_shop_with_no_init() {
    let sandbox = example("demo");
    let run = |arguments| {
        sandbox
            .ok(&format!("{arguments} -auto-approve -var pause=0"))
            .never_says("correct-horse")
    };
    run("apply").stdout_has("Plan: 23 to add, 0 to change, 0 to destroy.");
    assert_eq!(sandbox.read("out/database/VERSION"), "16\n");
    run("apply -var-file=next.tfvars").stdout_has("Plan: 9 to add, 1 to change, 12 to destroy.");
    assert!(
        sandbox.read("out/index.html").contains("faster database")
            && !sandbox.path("out/reports").exists()
    );
    run("destroy");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn the_estate_is_built_in_two_rounds_changed_and_removed_with_no_init() {
    let sandbox = example("estate");
    let run = |arguments| {
        sandbox
            .ok(&format!("{arguments} -all -auto-approve -var pause=0"))
            .never_says("correct-horse")
    };
    run("apply")
        .stdout_has("Plan: 10 to add, 0 to change, 0 to destroy.")
        .stdout_has("Plan: 2 to add, 0 to change, 0 to destroy.");
    run("apply -var cidr=10.1.0.0/16").stdout_has("Plan: 8 to add, 1 to change, 8 to destroy.");
    run("destroy").stdout_has("12 destroyed");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn certificates_are_issued_and_reissued() {
    let mut sandbox = example("certificates");
    sandbox.use_real_providers().ok("init");
    sandbox.ok("apply -auto-approve").never_says("PRIVATE KEY");
    assert!(sandbox.read("out/api.pem").contains("BEGIN CERTIFICATE"));
    sandbox
        .ok("apply -auto-approve -var generation=2")
        .stdout_has("Plan: 8 to add, 0 to change, 8 to destroy.");
    sandbox
        .ok("destroy -auto-approve")
        .stdout_has("12 destroyed");
}
