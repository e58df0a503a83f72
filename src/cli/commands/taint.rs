//! `taint` and `untaint`, which differ only in the status that they set.

use std::sync::Arc;

use planwalk_lang::addr::{Mode, Target};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::{State, Status};
use planwalk_lang::syntax::address;

use crate::cli::flags::{StateFlags, VariableFlags};
use crate::cli::project::{Access, Project};
use crate::cli::shared::state_access::{StateEditor, commit};
use crate::cli::shared::state_addresses::not_in_state;
use crate::cli::term::{CommandResult, Exit, Terminal, println};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    address: String,
    /// Succeed even if the state has no such instance
    #[arg(long)]
    allow_missing: bool,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    variables: VariableFlags,
}

pub(crate) fn taint(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    set_status(arguments, terminal, project, "taint", Status::Tainted)
}

pub(crate) fn untaint(
    arguments: Arguments,
    terminal: &Terminal,
    project: &Project,
) -> CommandResult {
    set_status(arguments, terminal, project, "untaint", Status::Ready)
}

fn set_status(
    arguments: Arguments,
    terminal: &Terminal,
    project: &Project,
    operation: &'static str,
    status: Status,
) -> CommandResult {
    project.check_variable_flags(&arguments.variables)?;
    let address = address::parse_resource_instance(&arguments.address)?;
    if address.mode() != Mode::Managed {
        return Err(Diagnostic::error(format!("Cannot {operation} {address}"))
            .detail("Only managed resources are ever replaced.")
            .into());
    }
    let editor = StateEditor::new(terminal, project)?;
    let session = editor.open(&arguments.state, Access::Edit(operation))?;
    let mut state = State::clone(&session.state());
    let Some(object) = state.current(&address) else {
        let missing = not_in_state(&state, &Target::Instance(address));
        let missing = Diagnostic {
            summary: "No such resource instance".into(),
            detail: format!("{}.", missing.summary),
            ..missing
        };
        if !arguments.allow_missing {
            return Err(missing.into());
        }
        terminal.report(&[Diagnostic::warning(missing.summary).detail(missing.detail)]);
        session.close()?;
        return Ok(Exit::Success);
    };
    if status == Status::Ready && !object.is_tainted() {
        return Err(Diagnostic::error("Resource instance is not tainted")
            .detail(format!("{address} is not tainted, so nothing was changed."))
            .into());
    }
    state.edit_instance(&address, |instance| {
        if let Some(object) = &mut instance.current {
            Arc::make_mut(object).status = status;
        }
    });
    commit(&session, &state)?;
    let outcome = match status {
        Status::Tainted => "marked as tainted",
        Status::Ready => "successfully untainted",
    };
    println(format!("Resource instance {address} has been {outcome}."));
    Ok(Exit::Success)
}
