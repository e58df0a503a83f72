//! One command's use of one state: lock, read, recover, write, unlock.

mod closing;
mod errored;
mod manager;
mod ownership;
mod progress;
mod recorder;
mod recording;
mod recovery;
mod stored_journal;
#[cfg(test)]
mod tests;
mod warnings;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{self, Recorder, State};
use planwalk_lang::system::Environment;
use planwalk_lang::system::files::{failed, hidden_beside, write_atomically};
use sha2::{Digest, Sha256};

use super::local::timestamped_backup;
use super::lock::{self, LockRequest};
use super::{LockStatus, Result, Store};
use crate::project_path::ProjectPath;
pub use closing::{Closing, Saving};
use errored::ErroredState;
use manager::{NextSnapshot, StateManager};
use recording::ApplyRecording;

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// Takes no lock and writes nothing; a journal is replayed in memory only.
    Read,
    /// With `None`, as `-lock=false` asks, takes no lock.
    Write(Option<LockRequest<'a>>),
}

pub struct SessionOptions<'a> {
    pub environment: &'a Environment,
    pub mode: Mode<'a>,
    pub workspace: &'a str,
    /// `.terraform`, which holds the journals and backups of remote states.
    pub data_dir: &'a Path,
    /// The least time between the periodic snapshots of an apply.
    pub snapshot_interval: Duration,
    /// Whether a remote store learns of each provider call before it is made.
    pub stores_journal: bool,
}

/// Clones share one lock, which the last of them releases.
#[derive(Clone)]
pub struct StateSession(Arc<SessionInner>);

type Reporter = Box<dyn Fn(Diagnostic) + Send>;

struct SessionInner {
    workspace: String,
    location: String,
    warnings: recovery::Warnings,
    serial_before_recovery: u64,
    /// The ID of a lock that would outlive this process.
    lock_id: Option<String>,
    snapshot_interval: Duration,
    errored: ErroredState,
    /// Locked before all the rest, and held for the length of a write, which may hang.
    manager: Mutex<StateManager>,
    recording: RwLock<Option<Arc<ApplyRecording>>>,
    /// The last state of an apply or an edit, for as long as it is being written.
    being_written: Mutex<Option<NextSnapshot>>,
    closing: Mutex<Closing>,
    reporter: Mutex<Option<Reporter>>,
}

impl StateSession {
    pub fn open(mut store: Box<dyn Store>, options: &SessionOptions<'_>) -> Result<StateSession> {
        let lock = match options.mode {
            Mode::Write(Some(request)) => Some(lock::acquire(&mut *store, request)?),
            _ => None,
        };
        let location = store.location();
        let journal = match store.file() {
            Some(file) => hidden_beside(&file, ".journal"),
            None => remote_journal(options.data_dir, &location),
        };
        let journal = ProjectPath::new(options.environment, journal);
        let mut manager = StateManager::new(store, lock, journal.clone(), options);
        let lock_id = match &manager.lock {
            Some(lock) if manager.holds_lock() && manager.store.file().is_none() => {
                Some(lock.id.clone())
            }
            _ => None,
        };
        let head = manager.load()?;
        let serial_before_recovery = manager.stored.as_ref().map_or(0, |state| state.serial);
        let mut warnings = recovery::recover(&mut manager, head)?;
        if matches!(options.mode, Mode::Write(_)) && !manager.store.is_lasting() {
            warnings.journals.push(warnings::not_lasting(&location));
        }
        Ok(StateSession(Arc::new(SessionInner {
            workspace: options.workspace.to_owned(),
            location,
            warnings,
            serial_before_recovery,
            lock_id,
            snapshot_interval: options.snapshot_interval,
            errored: ErroredState::new(options.environment, journal),
            manager: Mutex::new(manager),
            recording: RwLock::new(None),
            being_written: Mutex::new(None),
            closing: Mutex::default(),
            reporter: Mutex::new(None),
        })))
    }

    /// The newest state. Its lineage is empty if none was ever stored.
    pub fn state(&self) -> Arc<State> {
        self.0.manager.lock().newest().unwrap_or_default()
    }

    pub fn exists(&self) -> bool {
        self.0.manager.lock().newest().is_some()
    }

    /// The serial that the state had when it was opened. Storing recovered work has since raised it.
    pub fn serial_before_recovery(&self) -> u64 {
        self.0.serial_before_recovery
    }

    pub fn workspace(&self) -> &str {
        &self.0.workspace
    }

    pub fn location(&self) -> String {
        self.0.location.clone()
    }

    /// Whether other runs are kept out. False too if the backend is configured without a lock.
    pub fn holds_lock(&self) -> bool {
        self.0.manager.lock().holds_lock()
    }

    /// Whether there is a lock, and nothing says that it has passed to another run. One that has
    /// is not released at the end.
    pub fn confirm_lock(&self) -> bool {
        let manager = &mut *self.0.manager.lock();
        let Some(lock) = manager.lock.as_ref().filter(|_| manager.store.has_lock()) else {
            return false;
        };
        let status = manager.store.confirm_lock(lock);
        manager.is_lock_lost |= matches!(status, Ok(LockStatus::Lost));
        !matches!(status, Ok(LockStatus::Lost | LockStatus::Regained))
    }

    /// The local file that the state is written to, as the user gave it.
    pub fn file(&self) -> Option<PathBuf> {
        self.0.manager.lock().store.file()
    }

    /// The doubts, and the warnings from recovering a journal. Every command shows them.
    pub fn warnings(&self) -> Diagnostics {
        let mut warnings = self.journal_warnings();
        warnings.extend(self.0.warnings.doubts.clone());
        warnings
    }

    /// [`Self::warnings`] without the doubts, for a command that lists those itself.
    pub fn journal_warnings(&self) -> Diagnostics {
        self.0.warnings.journals.clone()
    }

    /// Names who shows the warnings that arise during an apply.
    pub fn report_to(&self, reporter: impl Fn(Diagnostic) + Send + 'static) {
        *self.0.reporter.lock() = Some(Box::new(reporter));
    }

    pub fn recorder(&self) -> &dyn Recorder {
        self
    }

    /// Stores the next snapshot, if its content differs, and keeps a backup of the last.
    pub fn persist(&self, state: &State) -> Result<()> {
        let mut manager = self.0.manager.lock();
        match manager.next_snapshot(manager.settled(state.clone())) {
            Some(next) => self.0.store_edit(&mut manager, &next),
            None => Ok(()),
        }
    }

    /// Like [`Self::persist`], with a backup that later edits leave alone. Says where that is.
    pub fn persist_with_own_backup(&self, state: &State) -> Result<Option<PathBuf>> {
        let mut manager = self.0.manager.lock();
        let Some(next) = manager.next_snapshot(manager.settled(state.clone())) else {
            return Ok(None);
        };
        let backup = if manager.store.file().is_some() {
            manager.store.back_up_for_edit()?
        } else {
            back_up_remote(
                &manager,
                &timestamped_backup(&manager.journal.with_extension("")),
            )?
        };
        self.0.write_edit(&mut manager, &next)?;
        Ok(backup)
    }

    /// Stores a state with the lineage and serial that it has, as pushing and migrating do. The
    /// doubts of the state that it replaces are kept, unless it settles them.
    pub fn replace(&self, state: &State) -> Result<()> {
        let mut manager = self.0.manager.lock();
        let mut state = state.clone();
        state.end_unfinished_apply();
        if let Some(replaced) = manager.newest() {
            state.adopt_doubts(replaced.doubts.iter().cloned());
        }
        let next = NextSnapshot::new(manager.settled(state));
        self.0.store_edit(&mut manager, &next)
    }

    /// Removes the state and its workspace.
    pub fn delete(&self) -> Result<()> {
        let mut manager = self.0.manager.lock();
        manager.stored = None;
        manager.unsaved = None;
        manager.store.delete()?;
        self.0.reset_journals(&mut manager)
    }
}

impl SessionInner {
    fn store_edit(&self, manager: &mut StateManager, next: &NextSnapshot) -> Result<()> {
        if manager.store.file().is_none() {
            back_up_remote(manager, &manager.journal.with_extension("backup"))?;
        }
        self.write_edit(manager, next)
    }

    fn write_edit(&self, manager: &mut StateManager, next: &NextSnapshot) -> Result<()> {
        self.write_last(manager, next, &[])
            .map_err(|error| self.errored.keep(&error, next))?;
        self.reset_journals(manager)
    }

    /// Writes a state that no other will follow. See [`StateManager::write_last`].
    fn write_last(
        &self,
        manager: &mut StateManager,
        next: &NextSnapshot,
        last_entries: &[u8],
    ) -> Result<()> {
        self.closing.lock().saving = Saving::NotSaved;
        *self.being_written.lock() = Some(next.clone());
        let written = manager.write_last(next, last_entries);
        *self.being_written.lock() = None;
        written?;
        self.closing.lock().saving = Saving::Saved(next.state.serial);
        Ok(())
    }

    fn reset_journals(&self, manager: &mut StateManager) -> Result<()> {
        if let Some(warning) = manager.reset_stored_journal() {
            self.warn(warning);
        }
        manager.reset_local_journal()
    }

    fn warn(&self, warning: Diagnostic) {
        match &*self.reporter.lock() {
            Some(report) => report(warning),
            None => tracing::warn!("{warning}"),
        }
    }
}

/// Copies what is stored to a local file, unless that is nothing.
fn back_up_remote(manager: &StateManager, backup: &ProjectPath) -> Result<Option<PathBuf>> {
    let Some(previous) = manager.stored.as_ref().filter(|state| !state.is_empty()) else {
        return Ok(None);
    };
    write_atomically(backup, &state::encode(previous), manager.file_kind())
        .map_err(failed("Cannot write the state's backup", backup.shown()))?;
    Ok(Some(backup.shown().to_owned()))
}

fn remote_journal(data_dir: &Path, location: &str) -> PathBuf {
    let name = hex::encode(&Sha256::digest(location)[..8]);
    data_dir
        .join("planwalk/states")
        .join(name)
        .with_extension("journal")
}

/// The state in the bytes that a store gave.
pub(super) fn decode_stored(store: &dyn Store, bytes: Option<&[u8]>) -> Result<Option<State>> {
    let Some(bytes) = bytes.filter(|bytes| !bytes.trim_ascii().is_empty()) else {
        return Ok(None);
    };
    state::decode(bytes).map(Some).map_err(|error| {
        let detail = format!("{} {} is left untouched.", error.detail, store.location());
        error.detail(detail.trim_start())
    })
}
