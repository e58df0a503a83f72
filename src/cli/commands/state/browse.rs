//! `state` with no subcommand.

use planwalk_lang::diag::Diagnostic;
use planwalk_ui::app::StateBrowser;

use crate::cli::flags::ScreenFlags;
use crate::cli::project::Project;
use crate::cli::shared::{printing, state_access};
use crate::cli::term::{CommandResult, Exit, Terminal, show_screen};

pub(crate) fn run(terminal: &Terminal, project: &Project) -> CommandResult {
    if !terminal.is_interactive() || !terminal.wants_screen() {
        return Err(Diagnostic::error("`planwalk state` needs a command here")
            .detail("Without one it opens the state browser, which needs a terminal.")
            .help("`planwalk state -help` lists the commands.")
            .into());
    }
    let settings = terminal.screen_settings(&ScreenFlags::default())?;
    let session = state_access::read(terminal, project, None)?;
    let state = session.state();
    let document = printing::state_document(terminal, project, &state)?;
    match settings {
        Some(settings) if session.exists() => {
            let title = format!(
                "{} · {} · serial {}",
                project.name(),
                session.workspace(),
                state.serial
            );
            show_screen(&mut StateBrowser::new(&document), &settings, &title)?;
        }
        _ => printing::print_state(terminal, &document),
    }
    Ok(Exit::Success)
}
