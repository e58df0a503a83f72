//! `state rm`

use std::collections::BTreeSet;

use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{State, StateEdit};
use planwalk_lang::syntax::address;
use planwalk_ui::text::escape;

use crate::cli::flags::StateFlags;
use crate::cli::project::{Access, Project};
use crate::cli::shared::state_access::{StateEditor, commit, existing_state};
use crate::cli::term::{CommandResult, Exit, Terminal, print, println};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Modules, resources or instances
    #[arg(required = true)]
    addresses: Vec<String>,
    /// Only say what would be forgotten
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    state: StateFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let editor = StateEditor::new(terminal, project)?;
    let targets = arguments
        .addresses
        .iter()
        .map(|text| address::parse_target(text))
        .collect::<Result<Vec<_>, _>>()?;
    let session = editor.open(&arguments.state, Access::StateCommand("state-rm"))?;
    let mut state = State::clone(&*existing_state(&session)?);
    let mut removed = BTreeSet::new();
    let mut unmatched = Diagnostics::new();
    for target in &targets {
        let instances = state.instances_in(target);
        if instances.is_empty() {
            unmatched.push(state.not_found(target));
        }
        removed.extend(instances);
    }
    if removed.is_empty() && !arguments.dry_run {
        let as_invalid = |error: Diagnostic| {
            Diagnostic::error("Invalid target address")
                .detail(format!("No matching objects found. {}.", error.summary))
                .maybe_help(error.help)
        };
        return Err(unmatched
            .into_iter()
            .map(as_invalid)
            .collect::<Diagnostics>()
            .into());
    }
    let as_warning = |error: Diagnostic| Diagnostic::warning(error.summary).maybe_help(error.help);
    terminal.report(&unmatched.into_iter().map(as_warning).collect::<Vec<_>>());
    let lines = |verb| {
        removed
            .iter()
            .map(|address| format!("{verb} {}\n", escape(&address.to_string())))
            .collect::<String>()
    };
    if arguments.dry_run {
        print(lines("Would remove"));
        if removed.is_empty() {
            println("Would have removed nothing.");
        }
        session.close()?;
        return Ok(Exit::Success);
    }
    StateEdit::Remove(removed.iter().cloned().collect()).apply(&mut state)?;
    commit(&session, &state)?;
    print(lines("Removed"));
    println(format!(
        "Successfully removed {} resource instance(s).",
        removed.len()
    ));
    Ok(Exit::Success)
}
