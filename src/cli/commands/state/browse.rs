//! `state` with no subcommand.

use planwalk_ui::app::{self, StateBrowser};

use super::{ScreenArgs, screen};
use crate::cli::state::{Access, StateArgs, open};
use crate::cli::{Exit, Invocation, Outcome, review, setup};
use crate::report;
use planwalk_lang::diag::Diagnostic;

pub fn browse_state(invocation: &Invocation) -> Outcome {
    let settings = ScreenArgs::default().settings(invocation)?;
    let session = open(invocation, &StateArgs::default(), Access::Read)?;
    invocation.report(&session.warnings());
    let state = session.state();
    let Some(settings) = settings.filter(|_| session.exists()) else {
        return review::print_state(invocation, &state);
    };
    let providers = setup::providers_for(invocation, Default::default(), Some(&state))?;
    let document = report::state::document(&state, &providers)?;
    drop(providers);
    let title = format!(
        "{} · serial {}",
        screen::title(session.workspace()),
        state.serial
    );
    app::show(&mut StateBrowser::new(&document), &settings, &title)
        .map_err(|error| Diagnostic::error("Cannot use the terminal").detail(error.to_string()))?;
    Ok(Exit::SUCCESS)
}
