//! The names that a workspace may have.

use planwalk_lang::diag::Diagnostic;

use super::Result;

pub const DEFAULT_WORKSPACE: &str = "default";

/// Whether every backend can use `name` as one segment of a path, as Terraform requires.
pub(crate) fn is_workspace_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.~$&+=:@".contains(&byte))
}

pub fn check_workspace_name(name: &str) -> Result<()> {
    if is_workspace_name(name) {
        return Ok(());
    }
    Err(
        Diagnostic::error(format!("Invalid workspace name {name:?}"))
            .detail("A workspace's name is part of paths and URLs.")
            .help("Use letters, digits, `-`, `_` and `.`."),
    )
}
