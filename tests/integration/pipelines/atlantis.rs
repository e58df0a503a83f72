//! Atlantis's workflow, with the commands of its built-in steps replayed.

use std::fs;
use std::path::PathBuf;

use super::{Repository, read_yaml, shellcheck, text};
use crate::support::{Output, Sandbox};

/// Returns the apply's output and the path of the plan.
fn plan_and_apply(repository: &mut Repository) -> (Output, PathBuf) {
    let sandbox = &mut repository.sandbox;
    sandbox.put_on_path("terraform", env!("CARGO_BIN_EXE_planwalk"));
    let config = read_yaml("examples/ci/atlantis-repos.yaml");
    let apply = text(&config["workflows"]["planwalk"]["apply"]["steps"][0]["run"]);
    shellcheck(sandbox, "sh", apply);

    let directory = repository.checkout().join("infrastructure");
    let plan = directory.join("default.tfplan");
    let run = |script: &str| {
        let mut command = repository.sandbox.program("sh");
        command
            .args(["-c", script])
            .current_dir(&directory)
            .env("PLANFILE", &plan)
            .envs([("TF_IN_AUTOMATION", "true"), ("WORKSPACE", "default")])
            .envs([("BASE_REPO_NAME", "estate"), ("PULL_NUM", "7")]);
        Sandbox::finish(&mut command)
    };
    run("terraform init -input=false -upgrade").exits(0);
    run("terraform workspace show").stdout_has("default");
    run(r#"terraform plan -input=false -refresh -out "$PLANFILE""#)
        .exits(0)
        .stdout_has("Plan: 1 to add, 0 to change, 0 to destroy.");
    (run(apply), plan)
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn an_apply_uses_up_its_plan() {
    let mut repository = Repository::new();
    let (output, plan) = plan_and_apply(&mut repository);
    output.exits(0).stdout_has("Apply complete!");
    assert!(repository.has_database());
    assert!(!plan.exists());
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_state_that_could_not_be_saved_outlives_the_clone() {
    let mut repository = Repository::new();
    repository.backend.state().breaks = true;
    let output = plan_and_apply(&mut repository).0.exits(1);
    let mut kept = fs::read_dir(repository.sandbox.outside("home/recovery")).unwrap();
    let archive = kept.next().unwrap().unwrap().path();
    output.stdout_has(archive.to_str().unwrap());
    repository.recover(r#"tar -xzf "$ARCHIVE" -C infrastructure"#, &archive);
}
