//! `workspace` and its subcommands.

use std::path::{Path, PathBuf};

use planwalk_lang::addr::Mode;
use planwalk_lang::diag::{Diagnostic, Diagnostics, did_you_mean};
use planwalk_remote::backend::{self, Backend, DEFAULT_WORKSPACE};
use planwalk_ui::text::escape;

use crate::cli::flags::{LockFlags, VariableFlags};
use crate::cli::project::{Access, Project};
use crate::cli::project_file::ProjectFile;
use crate::cli::shared::plan_file;
use crate::cli::shared::state_access::StateEditor;
use crate::cli::term::{CommandResult, Exit, Terminal, eprint, println};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    variables: VariableFlags,
}

#[derive(clap::Subcommand)]
enum Command {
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
        locking: LockFlags,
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
        locking: LockFlags,
    },
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    if !matches!(arguments.command, Command::Show) {
        project.check_variable_flags(&arguments.variables)?;
    }
    let editor = StateEditor::new(terminal, project)?;
    let backend = || project.backend(None);
    match arguments.command {
        Command::Show => println(project.workspace()?),
        Command::List => list(project, &*backend()?)?,
        Command::New {
            name,
            state,
            locking,
        } => {
            check_selectable(project, &name)?;
            let backend = backend()?;
            if backend.workspaces()?.contains(&name) {
                return Err(Diagnostic::error(format!("Workspace {name:?} already exists")).into());
            }
            create(
                project,
                &editor,
                &*backend,
                &name,
                state.as_deref(),
                locking,
            )?;
        }
        Command::Select { name, or_create } => {
            check_selectable(project, &name)?;
            let backend = backend()?;
            let names = backend.workspaces()?;
            if names.contains(&name) {
                project.select_workspace(&name)?;
                println(format!("Switched to workspace {name:?}."));
            } else if or_create {
                create(
                    project,
                    &editor,
                    &*backend,
                    &name,
                    None,
                    LockFlags::default(),
                )?;
            } else {
                return Err(missing(&name, &names).into());
            }
        }
        Command::Delete {
            name,
            force,
            locking,
        } => delete(
            terminal,
            project,
            &editor,
            &*backend()?,
            &name,
            force,
            locking,
        )?,
    }
    Ok(Exit::Success)
}

fn list(project: &Project, backend: &dyn Backend) -> Result<(), Diagnostic> {
    let current = project.workspace()?;
    for name in backend.workspaces()? {
        println(format!(
            "{} {}",
            if name == current { '*' } else { ' ' },
            escape(&name)
        ));
    }
    println("");
    if project.forced_workspace.is_some() {
        eprint(format!("TF_WORKSPACE selects the workspace {current:?}.\n"));
    }
    Ok(())
}

fn check_selectable(project: &Project, name: &str) -> Result<(), Diagnostic> {
    backend::check_workspace_name(name)?;
    match project.forced_workspace.as_deref() {
        Some(chosen) if chosen != name => Err(Diagnostic::error(
            "TF_WORKSPACE has already selected a workspace",
        )
        .detail(format!(
            "It is set to {chosen:?}, which would override {name:?}."
        ))
        .help("Change or unset the variable.")),
        _ => Ok(()),
    }
}

fn create(
    project: &Project,
    editor: &StateEditor,
    backend: &dyn Backend,
    name: &str,
    from: Option<&Path>,
    locking: LockFlags,
) -> Result<(), Diagnostic> {
    let initial = from
        .map(|path| plan_file::read_state(project, path))
        .transpose()?;
    project.create_workspace(backend.store(name)?, initial, |store| {
        editor.open_store(store, name, Access::NEW_WORKSPACE, locking)
    })?;
    project.select_workspace(name)?;
    println(format!("Created and switched to workspace {name:?}!"));
    Ok(())
}

fn delete(
    terminal: &Terminal,
    project: &Project,
    editor: &StateEditor,
    backend: &dyn Backend,
    name: &str,
    force: bool,
    locking: LockFlags,
) -> Result<(), Diagnostics> {
    backend::check_workspace_name(name)?;
    let names = backend.workspaces()?;
    if !names.iter().any(|known| known == name) {
        return Err(missing(name, &names).into());
    }
    if name == DEFAULT_WORKSPACE {
        return Err(Diagnostic::error("The default workspace cannot be deleted").into());
    }
    if name == project.workspace()? {
        return Err(
            Diagnostic::error(format!("Workspace {name:?} is your active workspace"))
                .help("Select another one first.")
                .into(),
        );
    }
    let session = editor.open_store(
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
        .map(|(address, _)| format!("\n  {}", escape(&address.to_string())))
        .collect();
    if !managed.is_empty() && !force {
        return Err(Diagnostic::error("Workspace is not empty")
            .detail(format!("Workspace {name:?} still manages:{managed}"))
            .help("Destroy these first, or forget them with -force.")
            .into());
    }
    if !state.doubts.is_empty() && !force {
        return Err(
            Diagnostic::error(format!("Workspace {name:?} has calls in doubt"))
                .detail("They may have left objects that no state has.")
                .help("Settle them first, or forget them with -force.")
                .into(),
        );
    }
    let protections = ProjectFile::load(project.environment.dir())?.protections;
    if let Some(protected) = protections.name_of(name) {
        let headline = format!("Do you really want to delete workspace {name:?}?");
        terminal.confirm_protected(&protected, &headline, "Its state will be deleted too.")?;
    }
    session.delete()?;
    session.close()?;
    println(format!("Deleted workspace {name:?}!"));
    if !managed.is_empty() {
        println(format!(
            "These objects may still exist, and are no longer managed:{managed}"
        ));
    }
    Ok(())
}

fn missing(name: &str, names: &[String]) -> Diagnostic {
    Diagnostic::error(format!("Workspace {name:?} doesn't exist")).help(
        did_you_mean(name, names)
            .unwrap_or_else(|| "`planwalk workspace list` shows those that do.".into()),
    )
}
