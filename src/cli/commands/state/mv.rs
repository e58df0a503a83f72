//! `state mv`

use std::path::{Path, PathBuf};

use planwalk_lang::addr::Target;
use planwalk_lang::state::{State, StateEdit};
use planwalk_lang::syntax::address;

use crate::cli::flags::StateFlags;
use crate::cli::project::{Access, Project};
use crate::cli::shared::state_access::{StateEditor, commit, existing_state};
use crate::cli::term::{CommandResult, Exit, Terminal, println};

#[derive(clap::Args)]
#[command(mut_arg("state_out", |arg| arg.help("Move it out of the state and into this state file")))]
pub(crate) struct Arguments {
    source: String,
    destination: String,
    /// Only say what would be moved
    #[arg(long)]
    dry_run: bool,
    /// Keep the previous content of the -state-out file here
    #[arg(long, value_name = "PATH")]
    backup_out: Option<PathBuf>,
    #[command(flatten)]
    state: StateFlags,
}

const ACCESS: Access = Access::StateCommand("state-mv");

pub(crate) fn run(
    mut arguments: Arguments,
    terminal: &Terminal,
    project: &Project,
) -> CommandResult {
    let editor = StateEditor::new(terminal, project)?;
    let from = address::parse_target(&arguments.source)?;
    let to = address::parse_target(&arguments.destination)?;
    let other_file = arguments.state.state_out.take();
    let session = editor.open(&arguments.state, ACCESS)?;
    let mut source = State::clone(&*existing_state(&session)?);
    let other = match other_file {
        Some(path) if !is_same_file(project, &path, session.location().as_ref()) => {
            let flags = StateFlags {
                backup: arguments.backup_out,
                ..StateFlags::default()
            };
            let store = project.local_store(&path, &flags, ACCESS);
            Some(editor.open_store(store, session.workspace(), ACCESS, arguments.state.locking)?)
        }
        _ => None,
    };

    let mut destination = other.as_ref().map(|other| State::clone(&other.state()));
    match &mut destination {
        Some(destination) => source.move_into(destination, &from, &to)?,
        None => {
            let (from, to) = (from.clone(), to.clone());
            StateEdit::Rename { from, to }.apply(&mut source)?;
        }
    }
    if arguments.dry_run {
        println(format!("Would move {}", quoted(&from, &to)));
        if let Some(other) = other {
            other.close()?;
        }
        session.close()?;
        return Ok(Exit::Success);
    }

    // The destination goes first: a crash between the two leaves a duplicate and not a loss.
    if let (Some(other), Some(destination)) = (&other, &destination) {
        commit(other, destination)?;
    }
    commit(&session, &source)?;
    println(format!("Move {}", quoted(&from, &to)));
    // Terraform counts what was named, however many instances that has.
    println("Successfully moved 1 object(s).");
    Ok(Exit::Success)
}

fn quoted(from: &Target, to: &Target) -> String {
    format!("{:?} to {:?}", from.to_string(), to.to_string())
}

fn is_same_file(project: &Project, a: &Path, b: &Path) -> bool {
    match (
        project.path(a).canonicalize(),
        project.path(b).canonicalize(),
    ) {
        (Ok(a), Ok(b)) => a == b,
        _ => false,
    }
}
