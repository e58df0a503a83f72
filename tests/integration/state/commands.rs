//! `state`, `taint`, `untaint` and `workspace`, beyond what the conformance cases show.

use serde_json::json;

use super::{listed, state_of};
use crate::support::Sandbox;

fn with_sample() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "terraform.tfstate",
        include_str!("samples/format-4.tfstate"),
    );
    sandbox
}

fn with_state(serial: u64, names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("terraform.tfstate", state_of(serial, names).to_string());
    sandbox
}

#[test]
fn mv_changes_keys_and_moves_a_whole_call() {
    let sandbox = with_sample();
    sandbox.ok("state mv terraform_data.a terraform_data.a[0]");
    sandbox.ok(r#"state mv 'random_password.p["x"]' random_password.q"#);
    sandbox.ok("state mv module.m module.outer.module.n");
    sandbox
        .ok("state mv -dry-run time_static.t time_static.u")
        .stdout_has(r#"Would move "time_static.t" to "time_static.u""#);
    assert_eq!(
        listed(&sandbox),
        [
            "data.local_file.f",
            "random_password.q",
            "terraform_data.a[0]",
            "time_static.t",
            "module.outer.module.n[0].terraform_data.b[0]",
            "module.outer.module.n[1].terraform_data.b[0]",
        ]
    );
}

#[test]
fn mv_never_overwrites_or_changes_a_type() {
    let sandbox = with_sample();
    let before = sandbox.read("terraform.tfstate");
    for (arguments, reason) in [
        (
            "terraform_data.a module.m[0].terraform_data.b[0]",
            "already has something",
        ),
        (
            "terraform_data.a module.m[0].terraform_data.b",
            "already has something",
        ),
        ("module.m[0] module.m[1]", "already has something"),
        ("terraform_data.a time_static.b", "keeps its resource type"),
        ("terraform_data.a module.a", "A module moves to a module"),
        ("random_password.p random_password.q[0]", "keyed instances"),
        (
            "terraform_data.aa terraform_data.b",
            r#"Did you mean "terraform_data.a""#,
        ),
    ] {
        sandbox
            .fails(&format!("state mv {arguments}"))
            .stderr_has(reason);
    }
    assert_eq!(sandbox.read("terraform.tfstate"), before);
}

#[test]
fn each_edit_leaves_its_own_backup() {
    let sandbox = with_state(1, &["a", "b", "c"]);
    sandbox.ok("state rm terraform_data.a");
    sandbox
        .ok("state rm terraform_data.b terraform_data.typo")
        .stderr_has("The state has no terraform_data.typo");
    sandbox.ok("state rm -backup=- terraform_data.c");
    let files = std::fs::read_dir(sandbox.dir())
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut backups: Vec<_> = files.filter(|name| name.ends_with(".backup")).collect();
    backups.sort();
    let sizes: Vec<_> = backups
        .iter()
        .map(|name| {
            sandbox
                .ok(&format!("state list -state={name}"))
                .stdout
                .lines()
                .count()
        })
        .collect();
    assert_eq!(sizes, [3, 2]);
}

#[test]
fn push_accepts_only_a_successor_unless_forced() {
    let sandbox = with_state(5, &["a"]);
    let mut unrelated = state_of(9, &["b"]);
    unrelated["lineage"] = json!("two");
    for (state, reason) in [
        (state_of(4, &["b"]), "newer"),
        (state_of(5, &["b"]), "same serial"),
        (unrelated, "unrelated"),
    ] {
        sandbox
            .write("pushed", state.to_string())
            .fails("state push pushed")
            .stderr_has(reason);
    }
    sandbox
        .run_with_input("state push -", &state_of(6, &["c"]).to_string())
        .exits(0);
    assert_eq!(listed(&sandbox), ["terraform_data.c"]);
    sandbox
        .write("pushed", state_of(1, &["d"]).to_string())
        .ok("state push -force pushed");
    assert_eq!(sandbox.state()["serial"], 7);
}

#[test]
fn replace_provider_asks_first() {
    let sandbox = with_sample();
    let command = "state replace-provider hashicorp/time example.com/acme/time";
    sandbox.run_with_input(command, "y\n").exits(1);
    sandbox
        .run_with_input(command, "yes\n")
        .exits(0)
        .stdout_has("time_static.t");
    assert_eq!(
        sandbox.state()["resources"][3]["provider"],
        "provider[\"example.com/acme/time\"]"
    );
}

#[test]
fn taint_and_untaint() {
    let sandbox = with_state(1, &["a"]);
    let status = || sandbox.state()["resources"][0]["instances"][0]["status"].clone();
    sandbox
        .fails("untaint terraform_data.a")
        .stderr_has("is not tainted");
    sandbox.ok("taint terraform_data.a");
    assert_eq!(status(), "tainted");
    sandbox.ok("untaint terraform_data.a");
    assert!(status().is_null());
    sandbox.fails("taint terraform_data.b");
    sandbox.ok("taint -allow-missing terraform_data.b");
}

#[test]
fn state_out_leaves_the_state_that_was_read() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "b" {}"#);
    let before = state_of(1, &["a"]).to_string();
    sandbox
        .write("in", &before)
        .ok("apply -auto-approve -state=in -state-out=out -backup=kept");
    assert_eq!(
        [sandbox.read("in"), sandbox.read("kept")],
        [before.clone(), before]
    );
    assert_eq!(
        sandbox.ok("state list -state=out").stdout,
        "terraform_data.b\n"
    );
    assert!(!sandbox.path("terraform.tfstate").exists());
}

#[test]
fn show_prints_one_instance_without_its_secrets() {
    let sandbox = Sandbox::with_config(
        r#"
        resource "terraform_data" "a" { triggers_replace = ["plain", sensitive("hunter2")] }
        resource "terraform_data" "other" {}"#,
    );
    sandbox.ok("apply -auto-approve");
    sandbox
        .ok("state show terraform_data.a")
        .stdout_has("plain")
        .never_says("hunter2")
        .never_says("other");
}

#[test]
fn a_workspace_name_cannot_leave_its_folder() {
    let mut sandbox = with_state(1, &["a"]);
    sandbox
        .fails("workspace delete -force ..")
        .stderr_has("Invalid workspace name");
    sandbox.ok("workspace new -state=terraform.tfstate copy");
    assert_eq!(listed(&sandbox), ["terraform_data.a"]);
    sandbox
        .env("TF_WORKSPACE", "../x")
        .fails("state list")
        .stderr_has("Invalid workspace name");
}
