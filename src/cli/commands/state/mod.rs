//! Finding and opening the working directory's state, and the commands that act on it directly.

#[path = "../../project/backend_settings.rs"]
mod configure;
#[path = "../../shared/state_edit.rs"]
mod edit;
#[path = "../../flags/state.rs"]
mod flags;
#[path = "../../shared/state_access.rs"]
mod guard;
#[path = "../../project/init/backend.rs"]
mod init;
#[path = "list.rs"]
mod inspect;
#[path = "../../project/init/migration.rs"]
mod migrate;
#[path = "mv.rs"]
mod moving;
#[path = "../../project/state.rs"]
mod open;
#[path = "push.rs"]
mod push;
#[path = "../../project/backend_record.rs"]
mod record;
#[path = "../force_unlock.rs"]
mod unlock;
#[path = "../workspace.rs"]
mod workspace;

pub use flags::StateArgs;
pub use init::{InitArgs, init_saying};
pub use open::{Access, open, open_with};
pub use workspace::selected as workspace;

use super::{Invocation, Outcome, ask};
use guard::guarded;
use planwalk_lang::diag::Diagnostic;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Browse, list or edit the state
    State {
        #[command(subcommand)]
        command: Option<StateCommand>,
    },
    /// Mark an object to be replaced by the next apply
    Taint(edit::TaintArgs),
    /// Take the tainted mark off an object
    Untaint(edit::TaintArgs),
    /// Keep several states for one configuration
    #[command(subcommand)]
    Workspace(workspace::Command),
    /// Release a state lock that a dead run left behind
    ForceUnlock(unlock::Args),
}

#[derive(clap::Subcommand)]
pub enum StateCommand {
    /// List the resource instances in the state
    List(inspect::ListArgs),
    /// Show one resource instance
    Show(inspect::ShowArgs),
    /// Give an instance, a resource or a module another address
    Mv(moving::Args),
    /// Forget objects without destroying them
    Rm(edit::RemoveArgs),
    /// Print the whole state as JSON, secrets included
    Pull,
    /// Replace the state with the one in a file
    Push(push::Args),
    /// Hand resources from one provider to another
    ReplaceProvider(edit::ReplaceProviderArgs),
}

pub fn run(command: Command, invocation: &Invocation) -> Outcome {
    match command {
        Command::State { command: None } if invocation.wants_full_screen() => {
            super::operation::browse_state(invocation)
        }
        Command::State { command: None } => {
            Err(Diagnostic::error("`planwalk state` needs a command here")
                .detail("Without one it opens the state browser, which needs a terminal.")
                .help("`planwalk state -help` lists the commands.")
                .into())
        }
        Command::State {
            command: Some(command),
        } => match command {
            StateCommand::List(args) => inspect::list(args, invocation),
            StateCommand::Show(args) => inspect::show(args, invocation),
            StateCommand::Pull => inspect::pull(invocation),
            StateCommand::Mv(args) => guarded(moving::run, args, invocation),
            StateCommand::Rm(args) => guarded(edit::remove, args, invocation),
            StateCommand::Push(args) => guarded(push::run, args, invocation),
            StateCommand::ReplaceProvider(args) => {
                guarded(edit::replace_provider, args, invocation)
            }
        },
        Command::Taint(args) => guarded(edit::taint, args, invocation),
        Command::Untaint(args) => guarded(edit::untaint, args, invocation),
        Command::Workspace(command) => guarded(workspace::run, command, invocation),
        Command::ForceUnlock(args) => unlock::run(args, invocation),
    }
}

/// Whether the answer is exactly `yes`; `None` if there is no answer at all.
fn confirm(question: &str) -> Option<bool> {
    ask(&format!("{question}\n  Only 'yes' goes ahead: ")).map(|answer| answer.trim() == "yes")
}

/// Text from a state or a server, made safe for a terminal.
fn printable(text: &str) -> String {
    text.chars()
        .flat_map(|c| {
            if c.is_control() {
                c.escape_default().collect()
            } else {
                vec![c]
            }
        })
        .collect()
}
