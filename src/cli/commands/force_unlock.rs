//! `force-unlock`

use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::parallel;
use planwalk_remote::backend::{LockInfo, LockState, Store};
use planwalk_ui::text::escape;

use crate::cli::estate::{Estate, Root, root_diagnostics};
use crate::cli::flags::{EstateFlags, VariableFlags};
use crate::cli::project::Project;
use crate::cli::term::{CommandResult, Exit, Terminal, confirm, println};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The ID that the refused command showed
    lock_id: String,
    /// Do not ask first
    #[arg(long)]
    force: bool,
    /// Release every lock that the same run took on the roots below this directory
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    variables: VariableFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    if arguments.all {
        return unlock_roots(&arguments, terminal, project);
    }
    project.check_variable_flags(&arguments.variables)?;
    let mut store = project.backend(None)?.store(&project.workspace()?)?;
    if store.file().is_none() {
        ask(
            &arguments,
            &format!(
                "The lock on {} will be released.",
                escape(&store.location())
            ),
        )?;
    }
    store.force_unlock(&arguments.lock_id)?;
    println("Terraform state has been successfully unlocked!");
    Ok(Exit::Success)
}

fn ask(arguments: &Arguments, what: &str) -> Result<(), Diagnostic> {
    let explanation =
        format!("{what}\nIf its holder is still running, the state can lose changes.");
    if arguments.force || confirm("Do you really want to force-unlock?", &explanation) == Some(true)
    {
        return Ok(());
    }
    println("force-unlock cancelled.");
    Err(Diagnostic::error("The lock was left in place").help("Answer yes, or add -force."))
}

/// An apply of an estate locks every root at its start, so a crash leaves many locks.
fn unlock_roots(arguments: &Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let all = EstateFlags {
        all: true,
        ..EstateFlags::default()
    };
    let estate = Estate::load(project, &all, &arguments.variables)?;
    let mut held = Vec::new();
    let mut unchecked = Vec::new();
    for (root, lock) in estate
        .roots
        .iter()
        .zip(parallel::map(&estate.roots, lock_of))
    {
        match lock {
            Ok(lock) => held.extend(lock.map(|lock| (root, lock))),
            Err(errors) => unchecked.push((root.name.clone(), not_checked(&errors).into())),
        }
    }
    terminal.report(&root_diagnostics::named(&unchecked));
    let named = held.iter().find(|(_, lock)| lock.id == arguments.lock_id);
    let Some(named) = named.map(|(_, lock)| lock.clone()) else {
        let detail = format!("No root was found with the lock {:?}.", arguments.lock_id);
        return Err(Diagnostic::error("No lock was released")
            .detail(detail)
            .into());
    };
    held.retain(|(_, lock)| lock.is_of_same_run(&named));
    let names: Vec<_> = held.iter().map(|(root, _)| escape(&root.name)).collect();
    let what = format!(
        "The lock of one run will be released on: {}.",
        names.join(", ")
    );
    ask(arguments, &what)?;
    let mut failures = Vec::new();
    for (root, lock) in held {
        match store_of(root).and_then(|mut store| Ok(store.force_unlock(&lock.id)?)) {
            Ok(()) => println(format!("{} is unlocked.", escape(&root.name))),
            Err(errors) => failures.push((root.name.clone(), errors)),
        }
    }
    Ok(root_diagnostics::named(&failures).into_result(Exit::Success)?)
}

fn store_of(root: &Root) -> Result<Box<dyn Store>, Diagnostics> {
    Ok(root.project.backend(None)?.store(&root.workspace)?)
}

/// The root's lock, if it has one that outlives its holder.
fn lock_of(root: &Root) -> Result<Option<LockInfo>, Diagnostics> {
    let store = store_of(root)?;
    match store.lock_state()? {
        LockState::Held(record) if store.file().is_none() => Ok(record),
        LockState::Unknown => Err(Diagnostic::error("Its backend cannot be asked.").into()),
        _ => Ok(None),
    }
}

fn not_checked(errors: &Diagnostics) -> Diagnostic {
    let causes: Vec<_> = errors.iter().map(ToString::to_string).collect();
    Diagnostic::warning("The lock was not checked")
        .detail(causes.join(" "))
        .help("If it is locked, run `planwalk -chdir=DIR force-unlock ID`, with TF_WORKSPACE set to its workspace.")
}
