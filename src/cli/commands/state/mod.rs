//! `state` and its subcommands.

mod browse;
mod dismiss;
mod doubts;
mod identities;
mod list;
mod mv;
mod pull;
mod push;
mod replace_provider;
mod rm;
mod show;
mod workbench;

use planwalk_lang::diag::Diagnostic;

use crate::cli::flags::{LockFlags, VariableFlags};
use crate::cli::project::Project;
use crate::cli::term::{CommandResult, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    variables: VariableFlags,
    #[command(flatten)]
    locking: LockFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the resource instances in the state
    List(list::Arguments),
    /// Print the identities of the resource instances that have one
    Identities(identities::Arguments),
    /// Show one resource instance
    Show(show::Arguments),
    /// Give an instance, a resource or a module another address
    Mv(mv::Arguments),
    /// Forget objects without destroying them
    Rm(rm::Arguments),
    /// List the provider calls whose outcome is not known
    Doubts(doubts::Arguments),
    /// Drop the doubts that you have looked into
    Dismiss(dismiss::Arguments),
    /// Print the whole state as JSON, secrets included
    Pull,
    /// Replace the state with the one in a file
    Push(push::Arguments),
    /// Hand resources from one provider to another
    ReplaceProvider(replace_provider::Arguments),
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    project.check_variable_flags(&arguments.variables)?;
    if arguments.command.is_some() && arguments.locking != LockFlags::default() {
        return Err(Diagnostic::error("-lock and -lock-timeout go after the subcommand").into());
    }
    match arguments.command {
        None => browse::run(arguments.variables, arguments.locking, terminal, project),
        Some(Command::Pull) => pull::run(terminal, project),
        Some(Command::List(arguments)) => list::run(arguments, terminal, project),
        Some(Command::Identities(arguments)) => identities::run(arguments, terminal, project),
        Some(Command::Show(arguments)) => show::run(arguments, terminal, project),
        Some(Command::Mv(arguments)) => mv::run(arguments, terminal, project),
        Some(Command::Rm(arguments)) => rm::run(arguments, terminal, project),
        Some(Command::Doubts(arguments)) => doubts::run(arguments, terminal, project),
        Some(Command::Dismiss(arguments)) => dismiss::run(arguments, terminal, project),
        Some(Command::Push(arguments)) => push::run(arguments, terminal, project),
        Some(Command::ReplaceProvider(arguments)) => {
            replace_provider::run(arguments, terminal, project)
        }
    }
}
