//! Printing a plan or a state that no run has just made.

use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state::State;
use planwalk_ui::review::Review;
use planwalk_ui::{document, render};

use super::loading;
use crate::cli::flags::ReportFlags;
use crate::cli::project::{Needs, Project};
use crate::cli::term::{Terminal, print};
use crate::report;

pub(crate) fn print_plan(terminal: &Terminal, flags: &ReportFlags, review: &Review) {
    let options = render::TextOptions {
        layout: terminal.layout(),
        verbose: flags.verbose,
        colour: terminal.stdout_colour(),
    };
    if flags.show_sensitive {
        print(render::plan::text(&review.with_secrets_shown(), options));
    } else {
        print(render::plan::text(review, options));
    }
}

/// A state as `show -json` gives it. This needs the schemas of the state's providers.
pub(crate) fn state_document(
    terminal: &Terminal,
    project: &Project,
    state: &State,
) -> Result<document::State, Diagnostics> {
    let providers = loading::providers(terminal, project, &Needs::new(), Some(state))?;
    Ok(report::state::document(state, &providers)?)
}

/// Prints a state as text, with what it marks as sensitive hidden.
pub(crate) fn print_state(terminal: &Terminal, state: &document::State) {
    print(render::state::text(state, terminal.stdout_colour()));
}
