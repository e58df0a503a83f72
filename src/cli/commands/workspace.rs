//! `workspace`: which of a backend's states the directory uses.

use std::fs;
use std::path::{Path, PathBuf};

use super::flags::LockArgs;
use super::open::{Access, configured_backend, open_store};
use super::{printable, push};
use crate::cli::{Exit, Invocation, Outcome, eprint, println};
use planwalk_lang::addr::Mode;
use planwalk_lang::diag::{Diagnostic, did_you_mean};
use planwalk_lang::state::State;
use planwalk_lang::system::files;
use planwalk_remote::backend::{self, Backend, DEFAULT_WORKSPACE};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the workspaces, and mark the selected one
    List,
    /// Print the selected workspace's name
    Show,
    /// Create a workspace and select it
    New {
        name: String,
        /// Start it from the state in this file
        #[arg(long, value_name = "PATH")]
        state: Option<PathBuf>,
        #[command(flatten)]
        locking: LockArgs,
    },
    /// Select a workspace
    Select {
        name: String,
        /// Create it if it does not exist
        #[arg(long)]
        or_create: bool,
    },
    /// Delete a workspace and its state
    Delete {
        name: String,
        /// Delete it even if it still manages objects, which are then forgotten
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        locking: LockArgs,
    },
}

const VARIABLE: &str = "TF_WORKSPACE";

fn selection_path(invocation: &Invocation) -> PathBuf {
    invocation.data_dir.join("environment")
}

/// The workspace in use: `TF_WORKSPACE`, or else the one last selected.
pub fn selected(invocation: &Invocation) -> Result<String, Diagnostic> {
    let path = selection_path(invocation);
    let name = match invocation.env.get(VARIABLE) {
        Some(name) => name.to_owned(),
        None => files::if_present(fs::read_to_string(&path))
            .map_err(files::failed("Cannot read the selected workspace", &path))?
            .map(|name| name.trim().to_owned())
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| DEFAULT_WORKSPACE.to_owned()),
    };
    backend::check_workspace_name(&name).map(|()| name)
}

pub(super) fn remember(invocation: &Invocation, name: &str) -> Result<(), Diagnostic> {
    let path = selection_path(invocation);
    fs::create_dir_all(&invocation.data_dir)
        .and_then(|()| fs::write(&path, name))
        .map_err(files::failed("Cannot select the workspace", &path))
}

pub fn run(command: Command, invocation: &Invocation) -> Outcome {
    let backend = || configured_backend(invocation, None);
    match command {
        Command::Show => println(selected(invocation)?),
        Command::List => list(invocation, &*backend()?)?,
        Command::New {
            name,
            state,
            locking,
        } => {
            check_selectable(invocation, &name)?;
            let backend = backend()?;
            if backend.workspaces()?.contains(&name) {
                return Err(Diagnostic::error(format!("Workspace {name:?} already exists")).into());
            }
            create(invocation, &*backend, &name, state.as_deref(), locking)?;
        }
        Command::Select { name, or_create } => {
            check_selectable(invocation, &name)?;
            let backend = backend()?;
            let names = backend.workspaces()?;
            if names.contains(&name) {
                remember(invocation, &name)?;
                println(format!("Switched to workspace {name:?}."));
            } else if or_create {
                create(invocation, &*backend, &name, None, LockArgs::default())?;
            } else {
                return Err(missing(&name, &names).into());
            }
        }
        Command::Delete {
            name,
            force,
            locking,
        } => delete(invocation, &*backend()?, &name, force, locking)?,
    }
    Ok(Exit::SUCCESS)
}

fn list(invocation: &Invocation, backend: &dyn Backend) -> Result<(), Diagnostic> {
    let current = selected(invocation)?;
    for name in backend.workspaces()? {
        println(format!(
            "{} {}",
            if name == current { '*' } else { ' ' },
            printable(&name)
        ));
    }
    println("");
    if invocation.env.get(VARIABLE).is_some() {
        eprint(format!("{VARIABLE} selects the workspace {current:?}.\n"));
    }
    Ok(())
}

fn check_selectable(invocation: &Invocation, name: &str) -> Result<(), Diagnostic> {
    backend::check_workspace_name(name)?;
    match invocation.env.get(VARIABLE) {
        Some(chosen) if chosen != name => Err(Diagnostic::error(format!(
            "{VARIABLE} has already selected a workspace"
        ))
        .detail(format!(
            "It is set to {chosen:?}, which would override {name:?}."
        ))
        .help("Change or unset the variable.")),
        _ => Ok(()),
    }
}

fn create(
    invocation: &Invocation,
    backend: &dyn Backend,
    name: &str,
    from: Option<&Path>,
    locking: LockArgs,
) -> Result<(), Diagnostic> {
    let initial = from.map(push::read_file).transpose()?;
    let store = backend.store(name)?;
    match store.file() {
        // Locally the folder is the workspace; elsewhere the stored state is.
        Some(file) if initial.is_none() => {
            let folder = file.parent().unwrap_or(&file);
            fs::create_dir_all(folder)
                .map_err(files::failed("Cannot create the workspace", folder))?;
        }
        _ => {
            let session = open_store(
                invocation,
                store,
                name,
                Access::Edit("workspace-new"),
                locking,
            )?;
            // Somebody else may have created it since we listed the workspaces.
            if !session.exists() {
                session.replace(&initial.unwrap_or(State {
                    serial: 1,
                    ..State::default()
                }))?;
            }
            session.close()?;
        }
    }
    remember(invocation, name)?;
    println(format!("Created and switched to workspace {name:?}."));
    Ok(())
}

fn delete(
    invocation: &Invocation,
    backend: &dyn Backend,
    name: &str,
    force: bool,
    locking: LockArgs,
) -> Result<(), Diagnostic> {
    backend::check_workspace_name(name)?;
    let names = backend.workspaces()?;
    if !names.iter().any(|known| known == name) {
        return Err(missing(name, &names));
    }
    if name == DEFAULT_WORKSPACE {
        return Err(Diagnostic::error("The default workspace cannot be deleted"));
    }
    if name == selected(invocation)? {
        return Err(Diagnostic::error(format!("Workspace {name:?} is selected"))
            .help("Select another one first."));
    }
    let session = open_store(
        invocation,
        backend.store(name)?,
        name,
        Access::Edit("workspace-delete"),
        locking,
    )?;
    let state = session.state();
    let managed = state
        .instances()
        .filter(|(address, _)| address.mode() == Mode::Managed);
    let managed: String = managed
        .map(|(address, _)| format!("\n  {}", printable(&address.to_string())))
        .collect();
    if !managed.is_empty() && !force {
        return Err(
            Diagnostic::error(format!("Workspace {name:?} is not empty"))
                .detail(format!("It still manages:{managed}"))
                .help("Destroy these first, or forget them with -force."),
        );
    }
    session.delete()?;
    session.close()?;
    println(format!("Deleted workspace {name:?}."));
    if !managed.is_empty() {
        println(format!(
            "These objects may still exist, and are no longer managed:{managed}"
        ));
    }
    Ok(())
}

fn missing(name: &str, names: &[String]) -> Diagnostic {
    Diagnostic::error(format!("Workspace {name:?} does not exist")).help(
        did_you_mean(name, names)
            .unwrap_or_else(|| "`planwalk workspace list` shows those that do.".into()),
    )
}
