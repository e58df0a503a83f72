//! Options and words that Terraform or OpenTofu reads and then does nothing with. Scripts give them
//! all the same, above all through `TF_CLI_ARGS`.

/// How an option is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Switch,
    WithValue,
}

pub(super) fn flag(command: &[String], name: &str) -> Option<Form> {
    match (command.join(" ").as_str(), name) {
        ("console" | "workspace show", "input")
        | ("graph", "verbose")
        | ("init", "create-default-workspace")
        | ("refresh", "destroy" | "refresh-only") => Some(Form::Switch),
        ("console" | "import" | "init" | "workspace show", "target") | ("refresh", "replace") => {
            Some(Form::WithValue)
        }
        _ => None,
    }
}

/// Whether a command that has no arguments passes over those that it is given.
pub(super) fn arguments(command: &[String]) -> bool {
    matches!(
        command.join(" ").as_str(),
        "metadata functions" | "state pull" | "version" | "workspace show"
    )
}
