//! `state` with no subcommand.

use planwalk_lang::diag::Diagnostic;

use super::workbench::{Workbench, Workspace};
use crate::cli::flags::{LockFlags, ScreenFlags, VariableFlags};
use crate::cli::project::{Needs, Project};
use crate::cli::shared::{loading, printing, state_access};
use crate::cli::term::{CommandResult, Exit, Terminal};

pub(crate) fn run(
    variables: VariableFlags,
    locking: LockFlags,
    terminal: &Terminal,
    project: &Project,
) -> CommandResult {
    if !terminal.is_interactive() || !terminal.wants_screen() {
        return Err(Diagnostic::error("`planwalk state` needs a command here")
            .detail("Without one it opens the workbench, which needs a terminal.")
            .help("`planwalk state -help` lists the commands.")
            .into());
    }
    let settings = terminal.screen_settings(&ScreenFlags::default())?;
    let session = state_access::read(terminal, project, None)?;
    let state = session.state();
    let has_other_workspaces = || {
        let backend = project.backend(None);
        backend.is_ok_and(|backend| backend.workspaces().is_ok_and(|names| names.len() > 1))
    };
    let Some(settings) = settings.filter(|_| session.exists() || has_other_workspaces()) else {
        printing::print_state(
            terminal,
            &printing::state_document(terminal, project, &state)?,
        );
        return Ok(Exit::Success);
    };
    // This offers `init` while there can still be a question. The screen says what stays missing.
    _ = loading::providers(terminal, project, &Needs::new(), Some(&state));
    let workspace = Workspace::new(session.workspace(), terminal, project, variables, locking);
    Workbench::run(&workspace, &session, &settings)
}
