//! `init -all` and `validate -all`.

use super::roots_support::{PLAIN, backend, estate};
use crate::support::Fake;

const FAKE: &str = "resource \"fake_object\" \"a\" { name = \"a\" }";

#[test]
fn init_goes_on_past_a_root_that_fails_and_names_it() {
    let mut sandbox = estate(&[("a/main.tf", FAKE), ("b/main.tf", "{"), ("c/main.tf", FAKE)]);
    Fake::install(&mut sandbox, 6);
    sandbox
        .fails("init -all")
        .stdout_has("c: ready (hashicorp/fake 1.0.0, lock file written)")
        .stdout_has("Failed in 1 of 3 roots: b.")
        .stderr_has("(in b)")
        .stderr_has("(in a, c)")
        .never_says("successfully");
    sandbox.ok("-chdir=a plan");
    sandbox.ok("-chdir=c plan");

    let messages = sandbox.fails("init -all -json").json_lines();
    let has = |kind: &str, root: &str, field: &str, value: serde_json::Value| {
        messages
            .iter()
            .any(|it| it["type"] == kind && it["root"] == root && it[field] == value)
    };
    assert!(has("init_root", "a", "succeeded", true.into()));
    assert!(has("init_root", "b", "succeeded", false.into()));
    assert!(has("diagnostic", "b", "@level", "error".into()));
    sandbox
        .ok("init -root=a")
        .stdout_has("successfully initialized");
}

#[test]
fn init_creates_listed_workspaces_and_moves_no_state() {
    let sandbox = estate(&[
        ("a/main.tf", PLAIN),
        (
            "planwalk.toml",
            "version = 1\n[[workspace]]\nname = 'x'\n[[workspace]]\nname = 'y'",
        ),
    ]);
    sandbox.ok("init -all").never_says("is new");
    sandbox
        .ok("-chdir=a workspace list")
        .stdout_has("* default x y");

    sandbox.ok("-chdir=a apply -auto-approve");
    sandbox.write("a/backend.tf", backend("local", "path = \"moved\""));
    sandbox
        .fails("init -all -force-copy")
        .stderr_has("-force-copy cannot be used with -all");
    sandbox.run_with_input("init -all", "yes\nyes\n").exits(1);
    assert!(!sandbox.path("a/moved").exists());
}

#[test]
fn validate_names_the_root_of_each_error_and_keeps_the_ordinary_documents() {
    let call = "module \"m\" { source = \"../modules/m\" }";
    let sandbox = estate(&[
        ("a/main.tf", call),
        ("b/main.tf", call),
        ("c/main.tf", "variable \"needed\" {}"),
        ("modules/m/main.tf", "output \"x\" { value = var.nothing }"),
    ]);
    sandbox
        .fails("validate -all")
        .stderr_has("(in a, b)")
        .stdout_has("b: INVALID\nc: valid")
        .stdout_has("errors in 2 of 3 roots");
    let document = sandbox.fails("validate -all -json").json();
    assert_eq!(
        (&document["valid"], &document["error_count"]),
        (&false.into(), &2.into())
    );
    for root in ["a", "c"] {
        assert_eq!(
            document["roots"][root],
            sandbox.run(&format!("-chdir={root} validate -json")).json()
        );
    }
    sandbox.ok("validate -root=c").stdout_has("Success!");
    assert_eq!(
        sandbox.fails("validate -root=d -json").json()["valid"],
        false
    );
    sandbox
        .fails("validate -all a")
        .stderr_has("-all takes no directory");
}
