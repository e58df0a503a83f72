//! The journal in the store, beside the state.
//!
//! Stores cannot append, so it comes in parts. The *head* follows each snapshot, and names the apply.
//! The parts after it are named by that apply and numbered from 1, anew after each snapshot. So a run
//! that has lost its lock cannot overwrite the parts of the next.

use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_lang::state::journal::Journal;

use super::manager::StateManager;
use crate::backend::{JournalStore, Result};
use planwalk_lang::system::parallel;

const HEAD: &str = "journal";

/// Enough to remove a usual journal in the time of one request.
const REMOVING_THREADS: usize = 48;

/// What the store has, or may have.
#[derive(Default)]
pub(super) struct StoredJournal {
    head: Option<Vec<u8>>,
    apply: String,
    /// How many parts follow the head.
    parts: u64,
    /// How many exist, with those from before the last snapshot.
    most_parts: u64,
}

impl StoredJournal {
    /// Counts a further part, and returns its name.
    pub(super) fn next_part(&mut self) -> String {
        self.parts += 1;
        self.most_parts = self.most_parts.max(self.parts);
        self.part_name(self.parts)
    }

    fn part_name(&self, number: u64) -> String {
        format!("{}.{number}", self.apply)
    }
}

pub(super) fn read_head(store: &dyn JournalStore) -> Result<Option<Vec<u8>>> {
    store.get(HEAD)
}

impl StateManager {
    /// The journal that begins with `head`, and its text.
    pub(super) fn read_stored_journal(&mut self, head: Vec<u8>) -> Result<(Journal, Vec<u8>)> {
        let mut journal = Journal::read(&head)?;
        let mut text = head.clone();
        self.stored_journal.head = Some(head);
        let apply = &journal.header.apply;
        // The name comes from the store, and must not lead anywhere else in it.
        let is_plain_name = apply.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let (Some(store), false, true) = (self.store.journal(), apply.is_empty(), is_plain_name)
        else {
            return Ok((journal, text));
        };
        self.stored_journal.apply = apply.clone();
        let mut continues = true;
        // A writer reads on through the leftovers, because it must remove them.
        while continues || self.writable {
            let number = self.stored_journal.most_parts + 1;
            let part = match store.get(&self.stored_journal.part_name(number)) {
                Ok(Some(part)) => part,
                Ok(None) => break,
                // S3 gives this answer for a missing object to those who may not list the bucket.
                Err(error) if error.code == Code::AccessDenied => break,
                Err(error) => return Err(error),
            };
            self.stored_journal.most_parts = number;
            continues = continues && journal.read_part(&part)?;
            if continues {
                text.extend(part);
            }
        }
        Ok((journal, text))
    }

    /// Starts the journal anew, after a snapshot.
    pub(super) fn put_journal_head(&mut self, apply: &str, head: Vec<u8>) -> Result<()> {
        self.stored_journal.apply = apply.to_owned();
        self.stored_journal.parts = 0;
        let written = self.put_journal_part(HEAD, &head);
        if !matches!(&written, Err(error) if error.code == Code::AccessDenied) {
            self.stored_journal.head = Some(head);
        }
        written
    }

    pub(super) fn put_journal_part(&self, name: &str, bytes: &[u8]) -> Result<()> {
        match self.store.journal() {
            Some(store) => store.put(name, bytes),
            None => Err(Diagnostic::internal("This backend keeps no journal.")),
        }
    }

    /// Leaves nothing in the stored journal but the doubts. Everything else in it must be stored.
    /// The state is safe by then, so a failure is only a warning.
    pub(super) fn reset_stored_journal(&mut self) -> Option<Diagnostic> {
        let store = self.store.journal()?;
        let old = &self.stored_journal;
        let head = self
            .journal_of_doubts()
            .filter(|_| self.stores_journal && (old.head.is_some() || store.prepare().is_ok()));
        // The head goes first, because without its parts it would show answered calls as open.
        let mut result = match &head {
            _ if head == old.head => Ok(()),
            Some(head) => store.put(HEAD, head),
            None => store.remove(HEAD),
        };
        if result.is_ok() {
            let parts = Vec::from_iter((1..=old.most_parts).map(|number| old.part_name(number)));
            let removals =
                parallel::map_on_threads(REMOVING_THREADS, &parts, |it| store.remove(it));
            result = removals.into_iter().collect();
        }
        let had_entries = !old.apply.is_empty();
        self.stored_journal = StoredJournal {
            head,
            ..StoredJournal::default()
        };
        let error = result.err()?;
        if !had_entries || error.code == Code::AccessDenied {
            tracing::warn!("the journal in the store is not up to date: {error}");
            return None;
        }
        let warning = Diagnostic::warning("A journal could not be removed from the backend");
        Some(warning.detail(format!("The state has all that it holds. {error}")))
    }
}
