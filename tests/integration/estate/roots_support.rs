//! Small estates, and what `graph -all -json` says of them.

use crate::support::Sandbox;

pub(super) const PLAIN: &str =
    "resource \"terraform_data\" \"a\" {}\noutput \"id\" { value = terraform_data.a.id }\n";

pub(super) fn estate(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        sandbox.write(name, text);
    }
    sandbox
}

pub(super) use crate::support::backend_block as backend;

pub(super) fn remote_state(name: &str, kind: &str, config: &str, more: &str) -> String {
    format!(
        "data \"terraform_remote_state\" {name:?} {{\n  backend = {kind:?}\n  config = {{\n{config}\n}}\n{more}\n}}\n"
    )
}

/// Reads the default state of the directory beside it.
pub(super) fn reading(root: &str) -> String {
    remote_state(
        root,
        "local",
        &format!("path = \"../{root}/terraform.tfstate\""),
        "",
    )
}

/// The selected roots, stage by stage, as in `a b | c`.
#[track_caller]
pub(super) fn stages(sandbox: &Sandbox, flags: &str) -> String {
    let document = sandbox.ok(&format!("graph -all -json {flags}")).json();
    let stages: Vec<Vec<String>> = serde_json::from_value(document["stages"].clone()).unwrap();
    Vec::from_iter(stages.iter().map(|stage| stage.join(" "))).join(" | ")
}
