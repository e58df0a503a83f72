//! A store together with what we know of its content: the last snapshot, the lock, the journals.

use std::sync::Arc;

use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_lang::state::journal::{Base, Entries, Header};
use planwalk_lang::state::{self, State};
use planwalk_lang::system::files::{FileKind, failed, remove_if_present, write_atomically};

use super::ownership::KnownContents;
use super::stored_journal::{self, StoredJournal};
use super::{Mode, SessionOptions};
use crate::backend::{LockInfo, Result, Store};
use crate::project_path::ProjectPath;
use planwalk_lang::system::parallel;

pub(super) struct StateManager {
    pub store: Box<dyn Store>,
    /// The journal on this machine.
    pub journal: ProjectPath,
    pub stored_journal: StoredJournal,
    /// Whether a remote store is told of each provider call before it is made.
    pub stores_journal: bool,
    /// False for readers, and once the lock is released.
    pub writable: bool,
    pub stored: Option<Arc<State>>,
    /// A state newer than `stored` that only a journal holds.
    pub unsaved: Option<Arc<State>>,
    pub known: KnownContents,
    pub lock: Option<LockInfo>,
    pub is_lock_lost: bool,
}

/// A state that is ready to be stored.
#[derive(Clone)]
pub(super) struct NextSnapshot {
    pub state: Arc<State>,
    pub bytes: Arc<Vec<u8>>,
}

impl NextSnapshot {
    pub(super) fn new(mut state: State) -> Self {
        if state.lineage.is_empty() {
            state.lineage = uuid::Uuid::new_v4().to_string();
        }
        NextSnapshot {
            bytes: Arc::new(state::encode(&state)),
            state: Arc::new(state),
        }
    }
}

impl StateManager {
    pub(super) fn new(
        store: Box<dyn Store>,
        lock: Option<LockInfo>,
        journal: ProjectPath,
        options: &SessionOptions<'_>,
    ) -> Self {
        StateManager {
            stores_journal: options.stores_journal && store.file().is_none(),
            store,
            journal,
            stored_journal: StoredJournal::default(),
            writable: matches!(options.mode, Mode::Write(_)),
            stored: None,
            unsaved: None,
            known: KnownContents::default(),
            lock,
            is_lock_lost: false,
        }
    }

    /// Reads the state. It returns the outcome of reading the head of the journal beside it.
    pub(super) fn load(&mut self) -> Result<Result<Option<Vec<u8>>>> {
        let journal = self.store.journal();
        let (bytes, mut head) = match journal {
            Some(journal) if self.stores_journal => {
                parallel::both(|| self.store.read(), || stored_journal::read_head(journal))
            }
            _ => (self.store.read(), Ok(None)),
        };
        if let Some(bytes) = bytes?
            && let Some(state) = super::decode_stored(&*self.store, Some(&bytes))?
        {
            let state = Arc::new(state);
            self.known.add(state.clone(), &bytes);
            self.stored = Some(state);
        }
        // Whatever this run's setting, it must not pass over what another has left.
        if let Some(journal) = journal
            && !self.stores_journal
            && self.expects_stored_journal()
        {
            head = stored_journal::read_head(journal);
        }
        Ok(head)
    }

    /// Whether the stored snapshot says that a journal in the store continues it.
    pub(super) fn expects_stored_journal(&self) -> bool {
        self.stored
            .as_ref()
            .and_then(|state| state.doubts.unfinished.as_ref())
            .is_some_and(|apply| apply.has_stored_journal)
    }

    pub(super) fn newest(&self) -> Option<Arc<State>> {
        self.unsaved.clone().or_else(|| self.stored.clone())
    }

    /// Whether we have a lock that keeps other runs out.
    pub(super) fn holds_lock(&self) -> bool {
        self.lock.is_some() && self.store.has_lock()
    }

    /// Without the lock, another run may be writing the same files, so temporary names must differ.
    pub(super) fn file_kind(&self) -> FileKind {
        if self.lock.is_some() {
            FileKind::State
        } else {
            FileKind::Private
        }
    }

    pub(super) fn base(&self) -> Option<Base> {
        self.stored.as_deref().map(Base::of)
    }

    /// The state without the doubts that its objects settle.
    pub(super) fn settled(&self, mut state: State) -> State {
        state.settle_doubts();
        if self.store.file().is_some() {
            state.doubts.forget_accounted_applies();
        }
        state
    }

    /// `content` as the next snapshot; `None` if there is no need to write it.
    pub(super) fn next_snapshot(&self, mut content: State) -> Option<NextSnapshot> {
        let stored = self.stored.as_ref();
        // A write that failed may have arrived all the same, so its serial is not used again.
        let is_unchanged = !self.known.is_uncertain(stored)
            && stored.is_some_and(|stored| {
                stored.same_content(&content) && stored.record == content.record
            });
        if is_unchanged && !self.store.writes_elsewhere() {
            return None;
        }
        content.serial = 0;
        if let Some(last) = self.known.last() {
            content.lineage = last.lineage.clone();
            content.serial = last.serial;
        }
        content.serial = content.serial.saturating_add(u64::from(!is_unchanged));
        Some(NextSnapshot::new(content))
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        if self.writable {
            return Ok(());
        }
        Err(
            Diagnostic::error("The state is not open for writing").detail(format!(
                "This run does not, or does no longer, hold {}.",
                self.store.location()
            )),
        )
    }

    /// Stores a snapshot in the middle of an apply. The caller has just checked the ownership.
    pub(super) fn write_progress(&mut self, next: &NextSnapshot) -> Result<()> {
        self.known.add(next.state.clone(), &next.bytes);
        self.store.write_progress(&next.bytes)?;
        self.confirm(next);
        Ok(())
    }

    /// Stores a state unless that would overwrite another writer. `last_entries` end the stored
    /// journal, so that it is harmless if this run dies before it can remove it.
    pub(super) fn write_last(&mut self, next: &NextSnapshot, last_entries: &[u8]) -> Result<()> {
        let mut ownership = if last_entries.is_empty() {
            self.check_ownership()
        } else {
            let part = self.stored_journal.next_part();
            // The state itself holds all that these entries do.
            let append = || _ = self.put_journal_part(&part, last_entries);
            parallel::both(|| self.check_ownership(), append).0
        };
        if matches!(&ownership, Err(error) if error.code == Code::StateLost) && self.lock_again() {
            ownership = self.check_ownership();
        }
        ownership?;
        self.known.add(next.state.clone(), &next.bytes);
        if let Err(error) = self.store.write(&next.bytes) {
            self.is_lock_lost |= error.code == Code::StateLost;
            return Err(error);
        }
        self.confirm(next);
        Ok(())
    }

    fn confirm(&mut self, written: &NextSnapshot) {
        self.known.confirm();
        self.stored = Some(written.state.clone());
        self.unsaved = None;
    }

    /// Stores what only a journal holds.
    pub(super) fn persist_recovered(&mut self) -> Result<()> {
        let unsaved = self.unsaved.as_deref().cloned();
        if let Some(next) = unsaved.and_then(|unsaved| self.next_snapshot(unsaved)) {
            self.write_last(&next, &[])?;
        }
        self.unsaved = None;
        Ok(())
    }

    /// A journal that holds nothing but a copy of the doubts, which other tools drop from a state.
    pub(super) fn journal_of_doubts(&self) -> Option<Vec<u8>> {
        let state = self.stored.as_ref()?;
        if state.doubts.is_empty() {
            return None;
        }
        Some(Entries::new(&Header::after(state, self.base())).take())
    }

    /// Leaves nothing in the journal but the doubts. Everything else in it must be stored.
    pub(super) fn reset_local_journal(&self) -> Result<()> {
        let Some(bytes) = self.journal_of_doubts() else {
            return self.remove_local_journal();
        };
        write_atomically(&self.journal, &bytes, self.file_kind())
            .map_err(failed(CANNOT_CLEAR, self.journal.shown()))
    }

    pub(super) fn remove_local_journal(&self) -> Result<()> {
        remove_if_present(&self.journal).map_err(failed(CANNOT_CLEAR, self.journal.shown()))
    }

    /// True if there was a lock, and it is now released.
    pub(super) fn unlock(&mut self) -> Result<bool> {
        self.writable = false;
        if self.is_lock_lost {
            self.lock_again();
        }
        // A lock that has passed to another run is not ours to release.
        if self.is_lock_lost {
            self.lock = None;
        }
        let Some(lock) = self.lock.take() else {
            return Ok(false);
        };
        self.store.unlock(&lock).map_err(|error| {
            Diagnostic::error("Error releasing the state lock")
                .detail(error.to_string())
                .help(format!(
                    "If it is still locked, run `planwalk force-unlock {}`.",
                    lock.id
                ))
        })?;
        Ok(self.store.has_lock())
    }
}

const CANNOT_CLEAR: &str = "Cannot clear the state journal";

/// Covers a session that fails while it opens.
impl Drop for StateManager {
    fn drop(&mut self) {
        if let Err(error) = self.unlock() {
            tracing::error!("{error}");
        }
    }
}
