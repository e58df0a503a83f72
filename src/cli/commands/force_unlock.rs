//! `force-unlock`

use planwalk_lang::diag::Diagnostic;
use planwalk_ui::text::escape;

use crate::cli::flags::VariableFlags;
use crate::cli::project::Project;
use crate::cli::term::{CommandResult, Exit, confirm, println};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The ID that the refused command showed
    lock_id: String,
    /// Do not ask first
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    variables: VariableFlags,
}

pub(crate) fn run(arguments: Arguments, project: &Project) -> CommandResult {
    project.check_variable_flags(&arguments.variables)?;
    let mut store = project.backend(None)?.store(&project.workspace()?)?;
    let question = format!(
        "Release the lock on {}? If its holder is still running, the state can lose changes.",
        escape(&store.location())
    );
    if store.file().is_none() && !arguments.force && confirm(&question) != Some(true) {
        return Err(Diagnostic::error("The lock was left in place")
            .help("Answer yes, or add -force.")
            .into());
    }
    store.force_unlock(&arguments.lock_id)?;
    println("The state is unlocked.");
    Ok(Exit::Success)
}
