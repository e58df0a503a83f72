//! The one way in which commands get at the state.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use super::flags::{LockArgs, StateArgs};
use super::record::Record;
use super::{configure, guard, printable, workspace};
use crate::cli::{Invocation, eprint, load_root_module};
use planwalk_lang::config::Module;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_lang::state;
use planwalk_lang::system::files;
use planwalk_remote::backend::{
    Backend, Backup, LocalFile, LockRequest, Mode, SessionOptions, Settings, StateSession, Store,
};

const SNAPSHOT_INTERVAL: Duration = Duration::from_secs(5);

/// What a command will do with the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Takes no lock, and cannot write.
    Read,
    Plan,
    Apply,
    Refresh,
    /// Any other change, named as it is to appear in the lock record.
    Edit(&'static str),
}

impl Access {
    fn operation(self) -> Option<&'static str> {
        match self {
            Access::Read => None,
            Access::Plan => Some("OperationTypePlan"),
            Access::Apply => Some("OperationTypeApply"),
            Access::Refresh => Some("OperationTypeRefresh"),
            Access::Edit(name) => Some(name),
        }
    }
}

/// Opens the selected workspace's state. The caller shows [`StateSession::warnings`].
pub fn open(
    invocation: &Invocation,
    args: &StateArgs,
    access: Access,
) -> Result<StateSession, Diagnostics> {
    open_with(invocation, args, access, None, &announce_wait())
}

/// Like [`open`], with a root module that is already loaded. While another run has the lock,
/// `keep_waiting` is called often with who that is, and can give up by returning false.
pub fn open_with(
    invocation: &Invocation,
    args: &StateArgs,
    access: Access,
    root: Option<&Module>,
    keep_waiting: &dyn Fn(&str) -> bool,
) -> Result<StateSession, Diagnostics> {
    let workspace = workspace::selected(invocation)?;
    let store: Box<dyn Store> = match (&args.state, access) {
        (Some(path), Access::Read | Access::Edit(_)) => {
            Box::new(local_file(invocation, path, args, access))
        }
        _ => {
            let store = configured_backend(invocation, root)?.store(&workspace)?;
            match store.file() {
                Some(path) => Box::new(local_file(
                    invocation,
                    args.state.as_ref().unwrap_or(&path),
                    args,
                    access,
                )),
                None if args.state.is_none() && args.state_out.is_none() => store,
                None => {
                    return Err(
                        Diagnostic::error("-state and -state-out need the local backend")
                            .detail(format!(
                                "This configuration keeps its state in {}.",
                                store.location()
                            ))
                            .into(),
                    );
                }
            }
        }
    };
    let remote_backup = args
        .backup
        .as_ref()
        .filter(|path| store.file().is_none() && *path != Path::new("-"));
    let session = start(
        invocation,
        store,
        &workspace,
        access,
        args.locking,
        keep_waiting,
    )?;
    if let Some(path) = remote_backup.filter(|_| session.exists()) {
        files::write_atomically(
            path,
            &state::encode(&session.state()),
            files::FileKind::State,
        )
        .map_err(files::failed("Cannot write the state's backup", path))?;
    }
    Ok(session)
}

/// Opens the state for one of this folder's commands, which have nowhere else to show warnings.
pub(super) fn open_and_warn(
    invocation: &Invocation,
    args: &StateArgs,
    access: Access,
) -> Result<StateSession, Diagnostics> {
    let session = guard::track(|| open(invocation, args, access))?;
    invocation.report(&session.warnings());
    Ok(session)
}

/// Opens any store, as migrating and the workspace commands must.
pub(super) fn open_store(
    invocation: &Invocation,
    store: Box<dyn Store>,
    workspace: &str,
    access: Access,
    locking: LockArgs,
) -> Result<StateSession, Diagnostic> {
    let session = guard::track(|| {
        start(
            invocation,
            store,
            workspace,
            access,
            locking,
            &announce_wait(),
        )
    })?;
    invocation.report(&session.warnings());
    Ok(session)
}

fn start(
    invocation: &Invocation,
    store: Box<dyn Store>,
    workspace: &str,
    access: Access,
    locking: LockArgs,
    keep_waiting: &dyn Fn(&str) -> bool,
) -> Result<StateSession, Diagnostic> {
    let mode = access.operation().map_or(Mode::Read, |operation| {
        Mode::Write(locking.lock.then_some(LockRequest {
            operation,
            timeout: locking.lock_timeout,
            keep_waiting,
        }))
    });
    let snapshot_interval = match invocation.env.get("TF_STATE_PERSIST_INTERVAL") {
        None => SNAPSHOT_INTERVAL,
        Some(text) => Duration::from_secs(text.parse().map_err(|_| {
            Diagnostic::error("Invalid TF_STATE_PERSIST_INTERVAL")
                .detail(format!("{text:?} is not a whole number of seconds."))
        })?),
    };
    StateSession::open(
        store,
        &SessionOptions {
            environment: &invocation.environment(),
            mode,
            workspace,
            data_dir: &invocation.data_dir,
            snapshot_interval,
        },
    )
}

fn announce_wait() -> impl Fn(&str) -> bool {
    let announced = Cell::new(false);
    move |holder| {
        if !announced.replace(true) {
            eprint(format!(
                "Waiting for the state lock, held by {}...\n",
                printable(holder)
            ));
        }
        !guard::is_interrupted()
    }
}

pub(super) fn local_file(
    invocation: &Invocation,
    path: &Path,
    args: &StateArgs,
    access: Access,
) -> LocalFile {
    let backup = match (&args.backup, access) {
        (Some(path), _) if path == Path::new("-") => Backup::None,
        (Some(path), _) => Backup::At(path.clone()),
        (None, Access::Edit(name)) if name.starts_with("state-") => Backup::Timestamped,
        (None, _) => Backup::Beside,
    };
    let written = args.state_out.as_deref().unwrap_or(path);
    LocalFile::new(&invocation.environment(), written.to_owned())
        .reading_from(path.to_owned())
        .with_backup(backup)
}

/// The backend that `init` recorded, provided that the configuration still asks for it.
pub(super) fn configured_backend(
    invocation: &Invocation,
    root: Option<&Module>,
) -> Result<Box<dyn Backend>, Diagnostics> {
    let record = Record::read(invocation)?;
    let mut faults = Diagnostics::new();
    let loaded;
    let root = match root {
        Some(root) => root,
        None => {
            loaded = load_root_module(invocation, &mut faults);
            &loaded
        }
    };
    if let Some(span) = root.cloud {
        return Err(
            Diagnostic::error("planwalk does not support HCP Terraform's `cloud` block")
                .help("Keep the state in a `backend`.")
                .at(span)
                .into(),
        );
    }
    let block = root.backend.clone();
    let settings = match (block, record) {
        (None, _) if faults.has_code(Code::UnsupportedStateStorage) => return Err(faults),
        // A fault may hide the block. The state is still wanted, above all when things are broken.
        (None, Some(record)) if faults.has_errors() => record.settings()?,
        (None, None) if faults.has_errors() && !has_local_state() => return Err(faults),
        (None, None) => Settings::default(),
        (None, Some(record)) => {
            return Err(needs_init(format!(
                "The configuration no longer has the {} backend.",
                record.kind
            ))
            .into());
        }
        (Some(block), record) => {
            let written = configure::from_block(&block)?;
            match record {
                Some(record) if record.was_made_from(&written) => record.settings()?,
                Some(_) => {
                    return Err(
                        needs_init("The backend block has changed since the last init.")
                            .at(block.span)
                            .into(),
                    );
                }
                None => {
                    return Err(needs_init(format!(
                        "The {} backend is new to this directory.",
                        block.kind
                    ))
                    .at(block.span)
                    .into());
                }
            }
        }
    };
    Ok(settings.open(&invocation.environment())?)
}

fn has_local_state() -> bool {
    [
        "terraform.tfstate",
        "terraform.tfstate.d",
        ".terraform.tfstate.journal",
    ]
    .iter()
    .any(|name| Path::new(name).exists())
}

fn needs_init(reason: impl Into<String>) -> Diagnostic {
    Diagnostic::error("Backend initialization required")
        .detail(reason)
        .help(
            "Run `planwalk init`. After a change, add -migrate-state to take the state along, or \
         -reconfigure to leave it where it is.",
        )
}

pub(super) fn no_state(session: &StateSession) -> Diagnostic {
    Diagnostic::error("No state was found")
        .detail(format!("Nothing is stored in {}.", session.location()))
        .help("Apply a configuration first, or check the directory and the workspace.")
}
