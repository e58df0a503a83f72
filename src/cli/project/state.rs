//! The one way in which commands open the state.

use std::path::{Path, PathBuf};
use std::time::Duration;

use planwalk_lang::config::Module;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state;
use planwalk_lang::system::files::{self, FileKind};
use planwalk_remote::backend::{
    Backup, LocalFile, LockHolder, LockRequest, Mode, SessionOptions, StateSession, Store,
};

use super::Project;
use crate::cli::flags::{LockFlags, StateFlags};

const SNAPSHOT_INTERVAL: Duration = Duration::from_secs(5);

/// What a command will do with the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Takes no lock, and cannot write.
    Read,
    Plan,
    Apply,
    Refresh,
    /// A `state` subcommand, named like an edit. It leaves a backup with the time in its name.
    StateCommand(&'static str),
    /// Any other change, named as it is to appear in the lock record.
    Edit(&'static str),
}

impl Access {
    pub(crate) const FIX: Self = Self::StateCommand("fix");
    pub(crate) const NEW_WORKSPACE: Self = Self::Edit("workspace-new");

    fn operation(self) -> Option<&'static str> {
        match self {
            Access::Read => None,
            Access::Plan => Some("OperationTypePlan"),
            Access::Apply => Some("OperationTypeApply"),
            Access::Refresh => Some("OperationTypeRefresh"),
            Access::StateCommand(name) | Access::Edit(name) => Some(name),
        }
    }
}

/// Called often while another run has the lock, with who that is. It gives up by returning false.
pub(crate) type KeepWaiting<'a> = &'a dyn Fn(&LockHolder) -> bool;

impl Project {
    /// Reads the selected workspace's state, or else `file`, without a lock.
    pub(crate) fn read_state(&self, file: Option<PathBuf>) -> Result<StateSession, Diagnostics> {
        self.open_state(&StateFlags::file(file), Access::Read, None, &|_| true)
    }

    /// Opens the selected workspace's state. `root` saves loading the root module again.
    /// The caller shows [`StateSession::warnings`].
    pub(crate) fn open_state(
        &self,
        flags: &StateFlags,
        access: Access,
        root: Option<&Module>,
        keep_waiting: KeepWaiting,
    ) -> Result<StateSession, Diagnostics> {
        let workspace = self.workspace()?;
        let store = self.store(&workspace, flags, access, root)?;
        let is_remote = store.file().is_none();
        let session = self.open_store(store, &workspace, access, flags.locking, keep_waiting)?;
        // A local file keeps its own backup.
        if let Some(path) = &flags.backup
            && path != Path::new("-")
            && is_remote
            && session.exists()
        {
            files::write_atomically(
                &self.path(path),
                &state::encode(&session.state()),
                FileKind::State,
            )
            .map_err(files::failed("Cannot write the state's backup", path))?;
        }
        Ok(session)
    }

    fn store(
        &self,
        workspace: &str,
        flags: &StateFlags,
        access: Access,
        root: Option<&Module>,
    ) -> Result<Box<dyn Store>, Diagnostics> {
        if let (Some(path), Access::Read | Access::StateCommand(_) | Access::Edit(_)) =
            (&flags.state, access)
        {
            return Ok(self.local_store(path, flags, access));
        }
        let store = self.backend(root)?.store(workspace)?;
        match store.file() {
            Some(path) => {
                Ok(self.local_store(flags.state.as_ref().unwrap_or(&path), flags, access))
            }
            None if flags.state.is_none() && flags.state_out.is_none() => Ok(store),
            None => Err(
                Diagnostic::error("-state and -state-out need the local backend")
                    .detail(format!(
                        "This configuration keeps its state in {}.",
                        store.location()
                    ))
                    .into(),
            ),
        }
    }

    pub(crate) fn local_store(
        &self,
        path: &Path,
        flags: &StateFlags,
        access: Access,
    ) -> Box<dyn Store> {
        let backup = match (&flags.backup, access) {
            (Some(path), _) if path == Path::new("-") => Backup::None,
            (Some(path), _) => Backup::At(path.clone()),
            (None, Access::StateCommand(_)) => Backup::Timestamped,
            (None, _) => Backup::Beside,
        };
        let written = flags.state_out.as_deref().unwrap_or(path);
        let file = LocalFile::new(&self.environment, written.to_owned());
        Box::new(file.reading_from(path.to_owned()).with_backup(backup))
    }

    /// Opens any store, as migration and the workspace commands must.
    pub(crate) fn open_store(
        &self,
        store: Box<dyn Store>,
        workspace: &str,
        access: Access,
        locking: LockFlags,
        keep_waiting: KeepWaiting,
    ) -> Result<StateSession, Diagnostic> {
        let mode = match access.operation() {
            None => Mode::Read,
            Some(_) if !locking.lock => Mode::Write(None),
            Some(operation) => Mode::Write(Some(LockRequest {
                operation,
                run: self.estate_run.as_deref(),
                timeout: locking.lock_timeout,
                keep_waiting,
            })),
        };
        let options = SessionOptions {
            environment: &self.environment,
            mode,
            workspace,
            data_dir: &self.data_dir,
            snapshot_interval: self.snapshot_interval()?,
            stores_journal: self.stores_journal()?,
        };
        StateSession::open(store, &options)
    }

    fn stores_journal(&self) -> Result<bool, Diagnostic> {
        match self.environment.get("PLANWALK_STORE_JOURNAL") {
            None | Some("1" | "true" | "on") => Ok(true),
            Some("0" | "false" | "off") => Ok(false),
            Some(text) => Err(Diagnostic::error("Invalid PLANWALK_STORE_JOURNAL")
                .detail(format!("{text:?} is neither `true` nor `false`."))),
        }
    }

    fn snapshot_interval(&self) -> Result<Duration, Diagnostic> {
        let Some(text) = self.environment.get("TF_STATE_PERSIST_INTERVAL") else {
            return Ok(SNAPSHOT_INTERVAL);
        };
        text.parse().map(Duration::from_secs).map_err(|_| {
            Diagnostic::error("Invalid TF_STATE_PERSIST_INTERVAL")
                .detail(format!("{text:?} is not a whole number of seconds."))
        })
    }
}
