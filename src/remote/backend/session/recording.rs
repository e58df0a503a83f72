//! A session during an apply: the journal, a copy of the state, and snapshots of it on a timer.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planwalk_lang::addr::{self, DeposedKey, ProviderConfig, ResourceInstance};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::journal::{Doubts, Entries, Log, Snapshot};
use planwalk_lang::state::{self, Object, Operation, Recorder, State};

use super::manager::StateManager;
use super::{SessionInner, StateSession};
use crate::backend::Result;

/// How long an entry that nobody waits for may stay in memory.
const FLUSH_INTERVAL: Duration = Duration::from_millis(200);

/// The pause after a snapshot, as a multiple of the time that it took. However large the state,
/// snapshots thus take a fixed share of an apply, and the whole stays linear.
const PAUSE_FACTOR: u32 = 20;

/// The journal and the current state of one apply.
pub(crate) struct ApplyRecording {
    log: Log,
    /// Taken before the log's own lock, so that the two see changes in the same order.
    recorded: Mutex<RecordedState>,
}

struct RecordedState {
    state: State,
    doubts: Doubts,
    /// Changes since the last snapshot.
    changes: u64,
    last_snapshot: Option<Instant>,
}

/// How far the stored snapshot is behind an apply.
pub struct SaveStatus {
    pub last_snapshot: Option<Instant>,
    pub records_since: u64,
}

impl ApplyRecording {
    pub(crate) fn save_status(&self) -> SaveStatus {
        let recorded = self.recorded.lock();
        SaveStatus {
            last_snapshot: recorded.last_snapshot,
            records_since: recorded.changes,
        }
    }

    /// Stores a snapshot that includes the first `includes` entries. A failure returns the state.
    fn store(
        &self,
        manager: &mut StateManager,
        next: State,
        bytes: &[u8],
        includes: u64,
    ) -> Result<(), (Diagnostic, State)> {
        let snapshot = Snapshot::new(&next, bytes, includes);
        self.log.append(|entries| entries.snapshot(&snapshot));
        if self.log.is_on_disk() {
            // A broken journal is all the more reason to store the state.
            let _ = self.log.sync();
        }
        manager.write(next, bytes)
    }

    fn store_progress(&self, manager: &mut StateManager) {
        let recorded = self.recorded.lock();
        if recorded.changes == 0 {
            return;
        }
        let content = recorded.state.clone();
        let changes = recorded.changes;
        let includes = self.log.append(|entries| entries.count());
        drop(recorded);
        if let Some(next) = manager.next_snapshot(&content) {
            let bytes = state::encode(&next);
            // Nothing is lost, because the journal has every change. The final write reports the
            // failure if it persists.
            if let Err((error, _)) = self.store(manager, next, &bytes, includes) {
                return tracing::warn!("a snapshot could not be stored: {error}");
            }
        }
        let mut recorded = self.recorded.lock();
        recorded.changes -= changes;
        recorded.last_snapshot = Some(Instant::now());
    }
}

impl SessionInner {
    /// Stores `last`, or else what was recorded, and retires the journal.
    pub(super) fn end_recording(&self, last: Option<&State>) -> Result<()> {
        let mut manager = self.manager.lock();
        let Some(recording) = self.recording.write().take() else {
            // The session was abandoned while the apply went on. Its final state must still be kept.
            return match last.and_then(|last| manager.next_snapshot(last)) {
                Some(next) => StateSession::store_edit(&mut manager, next),
                None => Ok(()),
            };
        };
        let mut recorded = recording.recorded.lock();
        manager.doubts = std::mem::take(&mut recorded.doubts);
        if let Some(next) = manager.next_snapshot(last.unwrap_or(&recorded.state)) {
            let bytes = state::encode(&next);
            let includes = recording.log.append(|entries| entries.count());
            if let Err((error, next)) = recording.store(&mut manager, next, &bytes, includes) {
                // With the outputs too, the next command recovers exactly what errored.tfstate holds.
                recording.log.append(|entries| entries.state(&next));
                let _ = recording.log.sync();
                let error = manager.write_errored_state(error, &next, &bytes);
                manager.unsaved = Some(Arc::new(next));
                return Err(error);
            }
        }
        recording.log.close();
        manager.reset_journal()
    }

    fn record_change(
        &self,
        change: impl FnOnce(&mut RecordedState),
        entry: impl FnOnce(&mut Entries),
    ) {
        if let Some(recording) = &*self.recording.read() {
            let mut recorded = recording.recorded.lock();
            change(&mut recorded);
            recording.log.append(entry);
        }
    }
}

/// Syncs the journal and stores snapshots. The thread ends soon after the recording does, so nobody
/// has to join it.
fn run_snapshot_timer(
    session: &Weak<SessionInner>,
    recording: &Weak<ApplyRecording>,
    interval: Duration,
) {
    let mut next_snapshot_after = interval;
    let mut since = Instant::now();
    loop {
        std::thread::sleep(FLUSH_INTERVAL);
        let Some(recording) = recording.upgrade() else {
            return;
        };
        // The apply learns of a failure from its own next `sync`.
        let _ = recording.log.sync();
        if since.elapsed() < next_snapshot_after {
            continue;
        }
        let Some(session) = session.upgrade() else {
            return;
        };
        let mut manager = session.manager.lock();
        let is_current =
            matches!(&*session.recording.read(), Some(current) if Arc::ptr_eq(current, &recording));
        if !is_current {
            return;
        }
        let started = Instant::now();
        recording.store_progress(&mut manager);
        next_snapshot_after = interval.max(started.elapsed() * PAUSE_FACTOR);
        since = Instant::now();
    }
}

impl Recorder for StateSession {
    fn begin(&self, state: &State) -> Result<()> {
        self.0.end_recording(None)?;
        let mut manager = self.0.manager.lock();
        manager.check_writable()?;
        // The user saw the warnings about these objects with the plan that is being applied.
        manager.doubts.clear();
        manager.persist_recovered()?;

        let log = Log::new(manager.journal.to_path_buf(), manager.base());
        let stored = manager.stored.clone().unwrap_or_default();
        let changed = stored.resources != state.resources;
        if changed {
            log.append(|entries| entries.state(state));
        }
        let recorded = RecordedState {
            state: state.clone(),
            doubts: Doubts::new(),
            changes: changed.into(),
            last_snapshot: None,
        };
        let recording = Arc::new(ApplyRecording {
            log,
            recorded: Mutex::new(recorded),
        });
        let session = Arc::downgrade(&self.0);
        let weak_recording = Arc::downgrade(&recording);
        let interval = self.0.snapshot_interval;
        std::thread::Builder::new()
            .name("snapshots".into())
            .spawn(move || run_snapshot_timer(&session, &weak_recording, interval))
            .map_err(|error| {
                Diagnostic::error("Cannot start the thread that saves the state")
                    .detail(error.to_string())
            })?;
        *self.0.recording.write() = Some(recording);
        Ok(())
    }

    fn intent(&self, address: &addr::Object, operation: Operation) {
        self.0.record_change(
            |recorded| {
                recorded.doubts.insert(address.clone(), operation);
            },
            |entries| entries.intent(address, operation),
        );
    }

    fn record(
        &self,
        address: &addr::Object,
        provider: &ProviderConfig,
        object: Option<Arc<Object>>,
    ) {
        self.0.record_change(
            |recorded| {
                recorded.doubts.remove(address);
                recorded.state.set_object(address, provider, object.clone());
                recorded.changes += 1;
            },
            |entries| entries.result(address, provider, object.as_deref()),
        );
    }

    fn depose(&self, address: &ResourceInstance, key: &DeposedKey) {
        self.0.record_change(
            |recorded| recorded.state.depose(address, key),
            |entries| entries.depose(address, key),
        );
    }

    fn sync(&self) -> Result<()> {
        let recording = self.0.recording.read().clone();
        recording
            .ok_or_else(|| Diagnostic::error("The apply was abandoned"))?
            .log
            .sync()
    }

    fn finish(&self, state: &State) -> Result<()> {
        self.0.end_recording(Some(state))
    }
}
