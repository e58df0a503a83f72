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
    let explanation = format!(
        "The lock on {} will be released.\nIf its holder is still running, the state can lose changes.",
        escape(&store.location())
    );
    let is_confirmed =
        || confirm("Do you really want to force-unlock?", &explanation) == Some(true);
    if store.file().is_none() && !arguments.force && !is_confirmed() {
        println("force-unlock cancelled.");
        return Err(Diagnostic::error("The lock was left in place")
            .help("Answer yes, or add -force.")
            .into());
    }
    store.force_unlock(&arguments.lock_id)?;
    println("Terraform state has been successfully unlocked!");
    Ok(Exit::Success)
}
