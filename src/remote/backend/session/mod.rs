//! One command's use of one state: lock, read, recover, write, unlock.

mod manager;
mod recording;
mod recovery;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state::{self, Recorder, State};
use planwalk_lang::system::Environment;
use planwalk_lang::system::files::{failed, hidden_beside, write_atomically};
use sha2::{Digest, Sha256};

use super::lock::{self, LockRequest};
use super::{Result, Store};
use manager::StateManager;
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
    /// The least time between the snapshots that are stored during an apply.
    pub snapshot_interval: Duration,
}

/// Clones share one lock, which the last of them releases.
#[derive(Clone)]
pub struct StateSession(Arc<SessionInner>);

struct SessionInner {
    workspace: String,
    location: String,
    warnings: Diagnostics,
    snapshot_interval: Duration,
    /// Locked before `recording` and its own locks, and held for the length of a write.
    manager: Mutex<StateManager>,
    recording: RwLock<Option<Arc<ApplyRecording>>>,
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
        let mut manager = StateManager::new(store, lock, journal, options);
        manager.load()?;
        let warnings = recovery::recover(&mut manager)?;
        Ok(StateSession(Arc::new(SessionInner {
            workspace: options.workspace.to_owned(),
            location,
            warnings,
            snapshot_interval: options.snapshot_interval,
            manager: Mutex::new(manager),
            recording: RwLock::new(None),
        })))
    }

    /// The newest state. Its lineage is empty if none was ever stored.
    pub fn state(&self) -> Arc<State> {
        self.0.manager.lock().newest().unwrap_or_default()
    }

    pub fn exists(&self) -> bool {
        self.0.manager.lock().newest().is_some()
    }

    pub fn workspace(&self) -> &str {
        &self.0.workspace
    }

    pub fn location(&self) -> String {
        self.0.location.clone()
    }

    /// The warnings from recovering a journal. Every command shows them.
    pub fn warnings(&self) -> Diagnostics {
        self.0.warnings.clone()
    }

    pub fn recorder(&self) -> &dyn Recorder {
        self
    }

    /// `None` unless an apply is being recorded.
    pub fn save_status(&self) -> Option<recording::SaveStatus> {
        self.0
            .recording
            .read()
            .as_ref()
            .map(|recording| recording.save_status())
    }

    /// Stores the next snapshot, if its content differs, and keeps a backup of the last.
    pub fn persist(&self, state: &State) -> Result<()> {
        let mut manager = self.0.manager.lock();
        match manager.next_snapshot(state) {
            Some(next) => Self::store_edit(&mut manager, next),
            None => Ok(()),
        }
    }

    /// Stores a state with the lineage and serial that it has, as pushing and migrating do.
    pub fn replace(&self, state: &State) -> Result<()> {
        Self::store_edit(
            &mut self.0.manager.lock(),
            manager::with_lineage(state.clone()),
        )
    }

    fn store_edit(manager: &mut StateManager, next: State) -> Result<()> {
        let previous = manager.stored.clone().unwrap_or_default();
        if manager.store.file().is_none() && !previous.is_empty() {
            let backup = manager.journal.with_extension("backup");
            write_atomically(&backup, &state::encode(&previous), manager.file_kind())
                .map_err(failed("Cannot write the state's backup", backup.shown()))?;
        }
        // Importing an object, or forgetting it, settles the doubt about it.
        manager
            .doubts
            .retain(|address, _| previous.object(address) == next.object(address));
        let bytes = state::encode(&next);
        manager
            .write(next, &bytes)
            .map_err(|(error, next)| manager.write_errored_state(error, &next, &bytes))?;
        manager.reset_journal()
    }

    /// Removes the state and its workspace.
    pub fn delete(&self) -> Result<()> {
        let mut manager = self.0.manager.lock();
        manager.store.delete()?;
        manager.doubts.clear();
        manager.reset_journal()
    }

    /// Releases the lock. Dropping the last clone does too, but cannot report a failure.
    pub fn close(&self) -> Result<()> {
        self.0.close()
    }

    /// Gives up on an apply that is stuck: stores what it has recorded, and releases the lock.
    /// Its unanswered calls stay in doubt. Like every method here it blocks, so a signal handler
    /// must call it from outside the runtime.
    pub fn abandon(&self) -> Result<()> {
        self.0.close()
    }
}

impl SessionInner {
    fn close(&self) -> Result<()> {
        let saved = self.end_recording(None);
        saved.and(self.manager.lock().unlock())
    }
}

impl Drop for SessionInner {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            tracing::error!("{error}");
        }
    }
}

fn remote_journal(data_dir: &Path, location: &str) -> PathBuf {
    let name = hex::encode(&Sha256::digest(location)[..8]);
    data_dir
        .join("planwalk/states")
        .join(name)
        .with_extension("journal")
}

pub(super) fn read_stored(store: &mut dyn Store) -> Result<Option<State>> {
    let Some(bytes) = store.read()?.filter(|bytes| !bytes.trim_ascii().is_empty()) else {
        return Ok(None);
    };
    state::decode(&bytes).map(Some).map_err(|error| {
        let detail = format!("{} {} is left untouched.", error.detail, store.location());
        error.detail(detail.trim_start())
    })
}
