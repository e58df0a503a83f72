//! `taint` and `untaint`, which differ only in the status that they set.

use planwalk_lang::addr::Target;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::{State, StateEdit, Status};
use planwalk_lang::syntax::address;

use crate::cli::flags::{StateFlags, VariableFlags};
use crate::cli::project::{Access, Project};
use crate::cli::shared::state_access::{StateEditor, commit};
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
    let edit = StateEdit::set_status(address.clone(), status)?;
    let editor = StateEditor::new(terminal, project)?;
    let session = editor.open(&arguments.state, Access::Edit(operation))?;
    let mut state = State::clone(&session.state());
    if state.current(&address).is_none() {
        let missing = state.not_found(&Target::Instance(address));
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
    }
    edit.apply(&mut state)?;
    commit(&session, &state)?;
    let outcome = match status {
        Status::Tainted => "marked as tainted",
        Status::Ready => "successfully untainted",
    };
    println(format!("Resource instance {address} has been {outcome}."));
    Ok(Exit::Success)
}
