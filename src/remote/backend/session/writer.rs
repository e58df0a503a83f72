//! The thread that passes an apply's progress on to the store.

use std::sync::{Arc, Weak};
use std::time::Instant;

use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_lang::state::journal::{Entries, Header};

use super::SessionInner;
use super::manager::{NextSnapshot, StateManager};
use super::progress::{Progress, Schedule, Task};
use super::recording::ApplyRecording;
use crate::backend::{LockStatus, Result};
use planwalk_lang::system::parallel;

/// After this many parts have failed, snapshots take the journal's place.
const MOST_FAILED_PARTS: u32 = 3;

struct Writer {
    recording: Arc<ApplyRecording>,
    schedule: Schedule,
    is_journal_prepared: bool,
    failed_parts: u32,
}

/// The thread ends soon after the recording does, so nobody has to join it.
pub(super) fn start(
    session: &Arc<SessionInner>,
    manager: &StateManager,
    recording: &Arc<ApplyRecording>,
) -> Result<()> {
    let watches_lock = manager.holds_lock() && manager.store.file().is_none();
    let writer = Writer {
        recording: recording.clone(),
        schedule: Schedule::new(session.snapshot_interval, watches_lock),
        is_journal_prepared: false,
        failed_parts: 0,
    };
    let session = Arc::downgrade(session);
    let thread = std::thread::Builder::new().name("state writer".into());
    match thread.spawn(move || writer.run(&session)) {
        Ok(_) => Ok(()),
        Err(error) => Err(
            Diagnostic::error("Cannot start the thread that saves the state")
                .detail(error.to_string()),
        ),
    }
}

impl Writer {
    fn run(mut self, session: &Weak<SessionInner>) {
        while let Some(task) = self.wait_for_task() {
            let Some(session) = session.upgrade() else {
                return;
            };
            let mut manager = session.manager.lock();
            if self.recording.progress.lock().is_ended {
                return;
            }
            let started = Instant::now();
            let result = match task {
                Task::Snapshot => self.store_snapshot(&mut manager),
                Task::JournalPart => self.store_part(&mut manager),
                Task::CheckLock | Task::Wait(_) => check_lock(&manager),
            };
            self.schedule.note(task, started.elapsed());
            if let Err(error) = result {
                let mut progress = self.recording.progress.lock();
                self.recording.note_failure(&session, &mut progress, &error);
            }
        }
    }

    fn wait_for_task(&self) -> Option<Task> {
        let mut progress = self.recording.progress.lock();
        while !progress.is_ended && progress.loss.is_none() {
            match self.schedule.next_task(&progress) {
                Task::Wait(pause) => _ = self.recording.wanted.wait_for(&mut progress, pause),
                task => return Some(task),
            }
        }
        None
    }

    fn store_snapshot(&mut self, manager: &mut StateManager) -> Result<()> {
        let started = Instant::now();
        self.check_ownership(manager)?;
        let mut progress = self.recording.progress.lock();
        progress.begin_write();
        let content = progress.snapshot();
        let (includes, changes) = (progress.entries, progress.changes);
        // From here on, the lines that wait are those that follow this snapshot.
        progress.is_journal_open = false;
        if let Some(unsent) = &mut progress.unsent {
            unsent.clear();
        }
        drop(progress);

        let next = manager.next_snapshot(content);
        if let Some(next) = &next {
            self.recording.announce_snapshot(next, includes);
            let mut progress = self.recording.progress.lock();
            progress.state.lineage = next.state.lineage.clone();
            progress.state.serial = next.state.serial;
            progress.budget.spend(next.bytes.len());
            drop(progress);
            manager.write_progress(next)?;
        }
        let mut progress = self.recording.progress.lock();
        progress.budget.confirm();
        progress.changes -= changes;
        progress.in_snapshot = includes;
        progress.last_snapshot = Some(Instant::now());
        progress.last_write_took = started.elapsed();
        self.confirm(&mut progress, includes);
        drop(progress);
        if let Some(next) = &next {
            self.open_journal(manager, next);
        }
        Ok(())
    }

    /// The first time, this also finds out whether the credentials reach beyond the state.
    fn check_ownership(&mut self, manager: &StateManager) -> Result<()> {
        let wants_journal = self.recording.progress.lock().unsent.is_some();
        let Some(journal) = manager.store.journal() else {
            return manager.check_ownership();
        };
        if self.is_journal_prepared || !wants_journal {
            return manager.check_ownership();
        }
        let (ownership, prepared) =
            parallel::both(|| manager.check_ownership(), || journal.prepare());
        ownership?;
        self.is_journal_prepared = true;
        if let Err(error) = prepared {
            self.give_up_journal(&error);
        }
        Ok(())
    }

    fn open_journal(&mut self, manager: &mut StateManager, snapshot: &NextSnapshot) {
        let mut progress = self.recording.progress.lock();
        let Some(unsent) = progress.unsent.as_mut().map(std::mem::take) else {
            return;
        };
        progress.begin_write();
        let entries = progress.entries;
        drop(progress);

        let header = Header::after(&snapshot.state, manager.base());
        let mut head = Entries::new(&header).take();
        head.extend(unsent);
        if let Err(error) = manager.put_journal_head(&header.apply, head) {
            return self.give_up_journal(&error);
        }
        let mut progress = self.recording.progress.lock();
        progress.is_journal_open = true;
        self.confirm(&mut progress, entries);
    }

    fn store_part(&mut self, manager: &mut StateManager) -> Result<()> {
        let started = Instant::now();
        let mut progress = self.recording.progress.lock();
        let Some(part) = progress.take_part() else {
            return Ok(());
        };
        // If this part is lost, only a snapshot can make up for it.
        progress.is_journal_open = false;
        progress.begin_write();
        let entries = progress.entries;
        drop(progress);

        let name = manager.stored_journal.next_part();
        let put = || manager.put_journal_part(&name, &part);
        let (written, status) = if manager.holds_lock() {
            parallel::both(put, || manager.lock_status())
        } else {
            (put(), Ok(LockStatus::Held))
        };
        manager.check_lock_status(status?)?;
        if let Err(error) = written {
            self.failed_parts += 1;
            if self.failed_parts == MOST_FAILED_PARTS || error.code == Code::AccessDenied {
                self.give_up_journal(&error);
            }
            return self.store_snapshot(manager);
        }
        let mut progress = self.recording.progress.lock();
        progress.is_journal_open = true;
        progress.last_write_took = started.elapsed();
        self.confirm(&mut progress, entries);
        Ok(())
    }

    fn confirm(&self, progress: &mut Progress, entries: u64) {
        progress.in_store = entries;
        progress.failures = 0;
        self.recording.stored.notify_all();
    }

    fn give_up_journal(&self, cause: &Diagnostic) {
        tracing::info!("snapshots take the place of a journal in the store: {cause}");
        self.recording.progress.lock().give_up_journal();
    }
}

/// An outage is no loss of the lock, and the next write reports it.
fn check_lock(manager: &StateManager) -> Result<()> {
    match manager.lock_status() {
        Ok(status) => manager.check_lock_status(status),
        Err(error) => {
            tracing::warn!("the state lock cannot be checked: {error}");
            Ok(())
        }
    }
}
