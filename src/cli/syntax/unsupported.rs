//! Terraform's commands and options that planwalk lacks, refused by name.

use planwalk_lang::diag::Diagnostic;

pub(crate) fn command(name: &str) -> Option<Diagnostic> {
    let help = match name {
        "login" | "logout" => {
            "Put a registry's token in TF_TOKEN_<host>, or in a credentials block of the CLI configuration file."
        }
        "query" => "Find the objects' ids with the service's own tools, and write import blocks.",
        "stacks" => "Stacks need HCP Terraform.",
        "env" => "Use `planwalk workspace`.",
        _ => return None,
    };
    Some(refusal(format!("the `{name}` command"), help))
}

/// Whether the option only switches on something that the command lacks, so that `=false` can be met.
pub(crate) fn is_switch(name: &str) -> bool {
    matches!(
        name,
        "allow-deferral" | "enable-pluggable-state-storage-experiment" | "query"
    )
}

pub(crate) fn flag(name: &str) -> Option<Diagnostic> {
    let help = match name {
        "install-autocomplete" | "uninstall-autocomplete" => {
            "`planwalk completions SHELL` prints a script for your shell to load."
        }
        "cloud-run" => "Leave it out to run the tests on this machine.",
        "query" => "Leave it out; .tfquery.hcl files are never read.",
        "invoke" => "Actions need Terraform.",
        "create-default-workspace" | "enable-pluggable-state-storage-experiment" => {
            "It concerns state stores. Keep the state in a backend."
        }
        _ => return None,
    };
    Some(refusal(format!("the -{name} option"), help))
}

fn refusal(what: String, help: &str) -> Diagnostic {
    Diagnostic::error(format!("planwalk does not support {what}")).help(help)
}
