//! Which directories are roots, and what each is given.

use std::os::unix::fs::symlink;

use super::roots_support::{PLAIN, backend, estate, remote_state, stages};
use crate::support::Sandbox;

#[test]
fn modules_examples_tests_and_hidden_folders_are_no_roots() {
    let by_expression =
        "locals { name = \"computed\" }\nmodule \"b\" { source = \"../${local.name}\" }";
    let sandbox = estate(&[
        ("app/main.tf", "module \"a\" { source = \"../common\" }"),
        ("app/more.tf", by_expression),
        ("app/nested/main.tf.json", "{}"),
        ("app/tests/setup/main.tf", PLAIN),
        ("app/.terraform/modules/x/main.tf", PLAIN),
        ("app/.terragrunt-cache/x/main.tf", PLAIN),
        ("common/main.tf", PLAIN),
        ("computed/main.tf", PLAIN),
        ("examples/basic/main.tf", PLAIN),
        ("modules/unused/main.tf", PLAIN),
    ]);
    assert_eq!(stages(&sandbox, ""), "app app/nested");
    sandbox.ok("graph -all").never_says("left out");
    sandbox.ok("-chdir=examples graph -all").stdout_has("basic");
    sandbox
        .fails("-chdir=modules graph -all")
        .stderr_has("No root modules");
}

#[test]
fn a_doubtful_directory_is_left_out_aloud_until_the_project_file_decides() {
    let at = |key: &str| backend("s3", &format!("bucket = \"b\"\nkey = {key:?}"));
    let sandbox = estate(&[
        ("envs/test/main.tf", &at("test")),
        ("examples/demo/main.tf", &at("demo")),
        ("bootstrap/main.tf", PLAIN),
    ]);
    std::fs::create_dir(sandbox.outside("far")).unwrap();
    std::fs::write(sandbox.outside("far/main.tf"), PLAIN).unwrap();
    symlink(sandbox.outside("far"), sandbox.path("linked")).unwrap();
    assert_eq!(stages(&sandbox, ""), "envs/test");
    sandbox
        .ok("graph -all")
        .stderr_has("\"examples/demo\" is left out")
        .stderr_has("\"bootstrap\" is left out")
        .stderr_has("\"linked\" is left out");

    let file = "version = 1\n[estate]\ninclude = ['bootstrap', 'linked']\nexclude = ['examples']";
    sandbox.write("planwalk.toml", file);
    assert_eq!(stages(&sandbox, ""), "bootstrap envs/test linked");
    sandbox.ok("graph -all").never_says("left out");

    // A syntax error may hide the backend block, so it does not pass for a lack of one.
    sandbox.write("broken/main.tf", "terraform {");
    sandbox.fails("graph -all").stderr_has("(in broken)");
}

#[test]
fn roots_may_share_neither_a_state_nor_a_data_directory() {
    let mut sandbox = estate(&[("a/main.tf", PLAIN), ("b/main.tf", &backend("local", ""))]);
    sandbox.env("TF_DATA_DIR", "../data");
    sandbox
        .fails("init -all")
        .stderr_has("cannot share TF_DATA_DIR");
    sandbox.env("TF_DATA_DIR", ".data");
    sandbox
        .fails("init -all -backend-config=path=../a/terraform.tfstate")
        .stderr_has("Two roots keep the same state");
    sandbox
        .fails("graph -all")
        .stderr_has("Both \"a\" and \"b\" use");
}

/// It reads the root that `var.size` names, so its link shows the value.
fn sized() -> String {
    let config = "path = \"../../${var.size}/terraform.tfstate\"";
    "variable \"size\" {}\n".to_owned() + &remote_state("x", "local", config, "")
}

#[track_caller]
fn needs(sandbox: &Sandbox, root: &str, flags: &str) -> String {
    let document = sandbox.ok(&format!("graph -all -json {flags}")).json();
    let names: Vec<String> =
        serde_json::from_value(document["roots"][root]["needs"].clone()).unwrap();
    names.join(" ")
}

fn with_sample_file() -> Sandbox {
    estate(&[
        (
            "planwalk.toml",
            include_str!("samples/planwalk-v1-estate.toml"),
        ),
        ("apps/prod.tfvars", "size = \"large\""),
        ("apps/web/main.tf", &sized()),
        ("apps/web/planwalk.toml", "version = 1"),
        ("apps/scratch/main.tf", "{"),
        ("examples/status/main.tf", PLAIN),
        ("large/main.tf", PLAIN),
        ("legacy/old/main.tf", "{"),
        ("network/main.tf", PLAIN),
        ("small/main.tf", PLAIN),
    ])
}

#[test]
fn the_project_file_gives_workspaces_their_variables_and_links() {
    let mut sandbox = with_sample_file();
    assert_eq!(
        needs(&sandbox, "apps/web@staging", ""),
        "network@staging small"
    );
    assert_eq!(needs(&sandbox, "apps/web@prod", ""), "large network@prod");
    assert_eq!(
        needs(&sandbox, "apps/web@prod", "-var size=small"),
        "network@prod small"
    );
    assert_eq!(needs(&sandbox, "examples/status", ""), "apps/web@prod");
    let below = sandbox.ok("-chdir=apps graph -all -json").json();
    assert_eq!(
        below["stages"][0],
        serde_json::json!(["web@prod", "web@staging"])
    );

    sandbox.env("TF_WORKSPACE", "staging");
    assert_eq!(
        stages(&sandbox, "-root=network -downstream"),
        "network@staging | apps/web@staging"
    );
    sandbox
        .fails("graph -root=network@prod")
        .stderr_has("TF_WORKSPACE");
}

#[test]
fn a_slip_in_the_estates_sections_is_an_error() {
    let sandbox = estate(&[("a/main.tf", PLAIN)]);
    for (section, error) in [
        ("[estate]\nexlude = ['a']", "unknown field"),
        ("[estate]\ninclude = ['b']", "'b' matches no root"),
        ("[workspace]\nname = 'x'", "[[workspace]]"),
        ("[[workspace]]\nname = 'a/b'", "No workspace can have"),
        (
            "[[workspace]]\nname = 'x'\ndirectories = ['b']",
            "'b' matches no root",
        ),
        (
            "[[workspace]]\nname = 'x'\nvar_files = ['gone.tfvars']",
            "gone.tfvars",
        ),
        (
            "[[workspace]]\nname = 'x'\nenvironment.TF_WORKSPACE = 'y'",
            "cannot be set",
        ),
        (
            "[[link]]\nupstream = 'a@x'\ndownstream = 'a'",
            "'a@x' matches no root",
        ),
        (
            "[[link]]\nupstream = '../a'\ndownstream = 'a'",
            "not a pattern",
        ),
    ] {
        sandbox.write("planwalk.toml", format!("version = 1\n{section}"));
        sandbox.fails("graph -all").stderr_has(error);
    }
}

#[test]
fn shared_variables_reach_the_roots_that_declare_them() {
    let sandbox = estate(&[
        ("apps/a/main.tf", &sized()),
        ("apps/b/main.tf", &sized()),
        ("apps/all.tfvars", "size = \"small\"\ncolour = \"red\""),
        ("small/main.tf", PLAIN),
    ]);
    for flags in ["-var size=small", "-var-file=apps/all.tfvars"] {
        assert_eq!(stages(&sandbox, flags), "small | apps/a apps/b");
    }
    let piped = sandbox.run_with_input("graph -all -json -var-file=/dev/stdin", "size = \"small\"");
    assert_eq!(
        piped.json()["stages"][1],
        serde_json::json!(["apps/a", "apps/b"])
    );
    sandbox
        .ok("graph -all -var-file=apps/all.tfvars")
        .stderr_has("sets \"colour\", but no root declares")
        .never_says("sets \"size\"");
    sandbox
        .fails("graph -all -var sise=s3cret")
        .stderr_has("no root declares")
        .never_says("s3cret");
}
