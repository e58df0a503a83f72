//! The backend step of `init`.

use std::sync::Arc;

use clap::ArgAction;

use super::flags::LockArgs;
use super::migrate::Migration;
use super::open::{Access, open_store};
use super::record::Record;
use super::{configure, workspace};
use crate::cli::Invocation;
use planwalk_lang::config::Module;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_remote::backend::{DEFAULT_WORKSPACE, Settings};

#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct InitArgs {
    /// Set up the backend; without it, only modules and providers are installed
    #[arg(long, alias = "cloud", default_value_t = true, action = ArgAction::Set, value_name = "BOOL")]
    pub backend: bool,
    /// A backend argument as NAME=VALUE, or a file of them; may be repeated
    #[arg(long, value_name = "PAIR_OR_FILE")]
    pub backend_config: Vec<String>,
    /// Start using a changed backend, and leave the state in the old one
    #[arg(long, conflicts_with_all = ["migrate_state"])]
    pub reconfigure: bool,
    /// Start using a changed backend, and copy the state to it
    #[arg(long)]
    pub migrate_state: bool,
    /// Copy the state without asking, even over another; implies -migrate-state
    #[arg(long)]
    pub force_copy: bool,
    #[command(flatten)]
    pub locking: LockArgs,
    /// Accepted for Terraform's sake: it concerns only the `remote` backend
    #[arg(long, hide = true)]
    pub ignore_remote_version: bool,
}

impl Default for InitArgs {
    fn default() -> Self {
        InitArgs {
            backend: true,
            backend_config: Vec::new(),
            reconfigure: false,
            migrate_state: false,
            force_copy: false,
            locking: LockArgs::default(),
            ignore_remote_version: false,
        }
    }
}

/// Settles which backend the directory uses, and returns the selected workspace's state.
pub fn init_saying(
    invocation: &Invocation,
    args: &InitArgs,
    root: &Module,
    input: bool,
    say: &dyn Fn(&str),
) -> Result<Arc<State>, Diagnostics> {
    if !args.backend {
        return Ok(Arc::default());
    }
    let previous = if args.reconfigure {
        None
    } else {
        Record::read(invocation)?
    };
    let (settings, record) = wanted(invocation, args, root, previous.as_ref())?;
    let backend = settings.open(&invocation.environment())?;
    let migration = Migration {
        invocation,
        args,
        may_ask: invocation.may_ask(input),
        to: &*backend,
        say,
    };
    let is_recorded = match (&previous, &root.backend) {
        (Some(previous), Some(block)) => {
            previous.has_hash_of(&configure::from_block(block)?) && previous.settings()? == settings
        }
        _ => false,
    };
    match previous {
        None if record.is_some() => migration.adopt_local_states()?,
        None => {}
        Some(previous) => {
            let old = previous.settings()?;
            if record.is_none() || old != settings {
                if !args.migrate_state && !args.force_copy {
                    return Err(changed(&old, record.as_ref()).into());
                }
                migration.copy_from(&*old.open(&invocation.environment())?)?;
            }
        }
    }

    // Reading proves the settings and the credentials before they are recorded.
    let workspace = workspace::selected(invocation)?;
    let session = open_store(
        invocation,
        backend.store(&workspace)?,
        &workspace,
        Access::Read,
        args.locking,
    )?;
    let is_new = record.is_some()
        && workspace != DEFAULT_WORKSPACE
        && !session.exists()
        && !backend.workspaces()?.contains(&workspace);
    if record.is_some() {
        say(&format!(
            "Using the {} backend: {}",
            settings.kind.name,
            super::printable(&session.location())
        ));
    }
    // Another tool's record stays as it is, because that tool may accept no other.
    if !is_recorded {
        Record::write(record, invocation)?;
    }
    if is_new {
        invocation.report(&[Diagnostic::warning(format!(
            "The backend has no workspace {workspace:?}"
        ))
        .detail("That workspace is selected, so the next plan starts it afresh.")
        .help("`planwalk workspace list` shows the others.")]);
    }
    Ok(session.state())
}

/// The settings to use from now on and, unless there is no backend block, their record.
fn wanted(
    invocation: &Invocation,
    args: &InitArgs,
    root: &Module,
    previous: Option<&Record>,
) -> Result<(Settings, Option<Record>), Diagnostics> {
    let Some(block) = &root.backend else {
        if args.backend_config.iter().any(|text| !text.is_empty()) {
            invocation.report(&[Diagnostic::warning("-backend-config has no effect")
                .detail("The configuration has no backend block, so the state is a local file.")]);
        }
        return Ok((Settings::default(), None));
    };
    let written = configure::from_block(block)?;
    let mut settings = match previous {
        Some(previous) if args.backend_config.is_empty() && previous.was_made_from(&written) => {
            previous.settings()?
        }
        _ => written.clone(),
    };
    configure::apply_overrides(&mut settings, &args.backend_config)?;
    let record = Record::new(&written, &settings);
    Ok((settings, Some(record)))
}

fn changed(old: &Settings, new: Option<&Record>) -> Diagnostic {
    let old = old.kind.name;
    let detail = match new {
        None => format!("The configuration no longer has the {old} backend."),
        Some(new) if new.kind == old => {
            format!("The {old} backend's settings differ from those of the last init.")
        }
        Some(new) => format!("The backend was {old}, and is now {}.", new.kind),
    };
    Diagnostic::error("Backend configuration changed").detail(detail).help(
        "Run `planwalk init -migrate-state` to take the state along, or `planwalk init -reconfigure` \
         to leave it where it is.",
    )
}
