//! With little address space, threads fail to start and allocations fail. A command may then fail
//! in any way, but if it reports success it must have done its work.

use crate::support::{Output, Sandbox};

const CONFIG: &str = r#"
    resource "terraform_data" "a" { count = 3 }
    resource "terraform_data" "b" { input = terraform_data.a[*].id }
"#;

/// Runs a command under a range of caps, each time in a new sandbox, and gives the runs that ended
/// with `code`.
fn runs_that_exit_with(
    code: i32,
    arguments: &str,
    prepare: fn() -> Sandbox,
) -> Vec<(Sandbox, Output)> {
    let mut runs = Vec::new();
    for mebibytes in [100, 200, 250, 300, 350, 400, 500, 700, 1400, 4000] {
        let sandbox = prepare();
        let script = format!(
            "ulimit -c 0; ulimit -v {}; exec \"$0\" {arguments}",
            mebibytes << 10
        );
        let planwalk = env!("CARGO_BIN_EXE_planwalk");
        let output = Sandbox::finish(sandbox.program("sh").args(["-c", &script, planwalk]));
        if output.code == Some(code) {
            runs.push((sandbox, output));
        }
    }
    runs
}

fn unapplied() -> Sandbox {
    Sandbox::with_config(CONFIG)
}

fn applied() -> Sandbox {
    let sandbox = unapplied();
    sandbox.ok("apply -auto-approve");
    sandbox
}

fn stored_objects(sandbox: &Sandbox) -> usize {
    let state = sandbox.state();
    let resources = state["resources"].as_array().into_iter().flatten();
    resources
        .map(|resource| resource["instances"].as_array().unwrap().len())
        .sum()
}

#[test]
fn validate_never_passes_an_invalid_configuration() {
    let invalid = || Sandbox::with_config(r#"resource "terraform_data" "a" { colour = "red" }"#);
    if let Some((_, output)) = runs_that_exit_with(0, "validate", invalid).first() {
        panic!("{output}");
    }
}

#[test]
fn plan_never_finds_no_changes_where_there_are_some() {
    if let Some((_, output)) = runs_that_exit_with(0, "plan -detailed-exitcode", unapplied).first()
    {
        panic!("{output}");
    }
}

#[test]
fn an_apply_that_succeeds_has_made_every_object() {
    let runs = runs_that_exit_with(0, "apply -auto-approve", unapplied);
    assert!(!runs.is_empty());
    for (sandbox, output) in runs {
        assert_eq!(stored_objects(&sandbox), 4, "{output}");
    }
}

#[test]
fn a_destroy_that_succeeds_has_left_no_object() {
    let runs = runs_that_exit_with(0, "destroy -auto-approve", applied);
    assert!(!runs.is_empty());
    for (sandbox, output) in runs {
        assert_eq!(stored_objects(&sandbox), 0, "{output}");
    }
}
