//! A session during an apply: the journal, a copy of the state, and snapshots of it on a timer.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::shelf::StateManager;
use super::{Shared, StateSession};
use crate::backend::Result;
use planwalk_lang::addr::{self, DeposedKey, ProviderConfig, ResourceInstance};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::journal::{Doubts, Entries, Log, Snapshot};
use planwalk_lang::state::{self, Object, Operation, Recorder, State};

/// How long an entry that nobody waits for may stay in memory.
const FLUSH_INTERVAL: Duration = Duration::from_millis(200);

/// The pause after a snapshot, as a multiple of the time that it took. However large the state,
/// snapshots thus take a fixed share of an apply, and the whole stays linear.
const PAUSE_FACTOR: u32 = 20;

pub struct Run {
    log: Log,
    /// Taken before the log's own lock, so that the two see changes in the same order.
    live: Mutex<Live>,
}

struct Live {
    state: State,
    doubts: Doubts,
    /// Changes since the last snapshot.
    changes: u64,
    last_snapshot: Option<Instant>,
}

impl Run {
    pub fn last_snapshot(&self) -> (Option<Instant>, u64) {
        let live = self.live.lock();
        (live.last_snapshot, live.changes)
    }

    /// Stores a snapshot that includes the first `includes` entries. A failure gives it back.
    fn store(
        &self,
        shelf: &mut StateManager,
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
        shelf.write(next, bytes)
    }

    fn store_progress(&self, shelf: &mut StateManager) {
        let live = self.live.lock();
        if live.changes == 0 {
            return;
        }
        let (content, changes) = (live.state.clone(), live.changes);
        let includes = self.log.append(|entries| entries.count());
        drop(live);
        if let Some(next) = shelf.successor(&content) {
            let bytes = state::encode(&next);
            // The journal has it all, and the last write reports a store that still refuses.
            if let Err((error, _)) = self.store(shelf, next, &bytes, includes) {
                return tracing::warn!("a snapshot could not be stored: {error}");
            }
        }
        let mut live = self.live.lock();
        live.changes -= changes;
        live.last_snapshot = Some(Instant::now());
    }
}

impl Shared {
    /// Stores `last`, or else what was recorded, and retires the journal.
    pub(super) fn end_run(&self, last: Option<&State>) -> Result<()> {
        let mut shelf = self.shelf.lock();
        let Some(run) = self.run.write().take() else {
            // The session was abandoned under a running apply, whose state must not vanish.
            return match last.and_then(|last| shelf.successor(last)) {
                Some(next) => StateSession::store_edit(&mut shelf, next),
                None => Ok(()),
            };
        };
        let mut live = run.live.lock();
        shelf.doubts = std::mem::take(&mut live.doubts);
        if let Some(next) = shelf.successor(last.unwrap_or(&live.state)) {
            let bytes = state::encode(&next);
            let includes = run.log.append(|entries| entries.count());
            if let Err((error, next)) = run.store(&mut shelf, next, &bytes, includes) {
                // With the outputs too, the next command recovers exactly what is rescued here.
                run.log.append(|entries| entries.state(&next));
                let _ = run.log.sync();
                let error = shelf.rescue(error, &next, &bytes);
                shelf.unsaved = Some(Arc::new(next));
                return Err(error);
            }
        }
        run.log.close();
        shelf.reset_journal()
    }

    fn change(&self, change: impl FnOnce(&mut Live), entry: impl FnOnce(&mut Entries)) {
        if let Some(run) = &*self.run.read() {
            let mut live = run.live.lock();
            change(&mut live);
            run.log.append(entry);
        }
    }
}

/// Ends by itself after the run does, so that nobody waits for it.
fn keep_time(session: &Weak<Shared>, run: &Weak<Run>, interval: Duration) -> Option<()> {
    let (mut since, mut pause) = (Instant::now(), interval);
    loop {
        std::thread::sleep(FLUSH_INTERVAL);
        let run = run.upgrade()?;
        // The apply learns of a failure from its own next `sync`.
        let _ = run.log.sync();
        if since.elapsed() < pause {
            continue;
        }
        let session = session.upgrade()?;
        let mut shelf = session.shelf.lock();
        session
            .run
            .read()
            .as_ref()
            .filter(|current| Arc::ptr_eq(current, &run))?;
        let started = Instant::now();
        run.store_progress(&mut shelf);
        (since, pause) = (
            Instant::now(),
            interval.max(started.elapsed() * PAUSE_FACTOR),
        );
    }
}

impl Recorder for StateSession {
    fn begin(&self, state: &State) -> Result<()> {
        self.0.end_run(None)?;
        let mut shelf = self.0.shelf.lock();
        shelf.check_writable()?;
        // The plan that is now applied was reviewed together with these.
        shelf.doubts.clear();
        shelf.catch_up()?;

        let log = Log::new(shelf.journal.to_path_buf(), shelf.base());
        let stored = shelf.stored.clone().unwrap_or_default();
        let changed = stored.resources != state.resources;
        if changed {
            log.append(|entries| entries.state(state));
        }
        let live = Live {
            state: state.clone(),
            doubts: Doubts::new(),
            changes: changed.into(),
            last_snapshot: None,
        };
        let run = Arc::new(Run {
            log,
            live: Mutex::new(live),
        });
        let (session, timed, interval) = (
            Arc::downgrade(&self.0),
            Arc::downgrade(&run),
            self.0.snapshot_interval,
        );
        std::thread::Builder::new()
            .name("snapshots".into())
            .spawn(move || keep_time(&session, &timed, interval))
            .map_err(|error| {
                Diagnostic::error("Cannot start a thread").detail(error.to_string())
            })?;
        *self.0.run.write() = Some(run);
        Ok(())
    }

    fn intent(&self, address: &addr::Object, operation: Operation) {
        self.0.change(
            |live| {
                live.doubts.insert(address.clone(), operation);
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
        self.0.change(
            |live| {
                live.doubts.remove(address);
                live.state.set_object(address, provider, object.clone());
                live.changes += 1;
            },
            |entries| entries.result(address, provider, object.as_deref()),
        );
    }

    fn depose(&self, address: &ResourceInstance, key: &DeposedKey) {
        self.0.change(
            |live| live.state.depose(address, key),
            |entries| entries.depose(address, key),
        );
    }

    fn restore(&self, address: &ResourceInstance, key: &DeposedKey) {
        self.0.change(
            |live| live.state.restore(address, key),
            |entries| entries.restore(address, key),
        );
    }

    fn sync(&self) -> Result<()> {
        let run = self.0.run.read().clone();
        run.ok_or_else(|| Diagnostic::error("The apply was abandoned"))?
            .log
            .sync()
    }

    fn finish(&self, state: &State) -> Result<()> {
        self.0.end_run(Some(state))
    }
}
