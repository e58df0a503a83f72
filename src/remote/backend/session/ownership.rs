//! Whether a state is still ours to write: the lock holds, and nobody else has written it.

use std::collections::HashSet;
use std::sync::Arc;

use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_lang::state::{self, State};

use super::manager::StateManager;
use crate::backend::{LockStatus, Result};
use planwalk_lang::system::parallel;

/// What this run has read from the store or sent to it, whether or not it arrived.
#[derive(Default)]
pub(super) struct KnownContents {
    checksums: HashSet<(usize, u32)>,
    /// The states that the store may hold now: the last confirmed one, and those sent since.
    states: Vec<Arc<State>>,
}

impl KnownContents {
    pub(super) fn add(&mut self, state: Arc<State>, bytes: &[u8]) {
        self.checksums.insert(checksum(bytes));
        self.states.push(state);
    }

    /// Notes that the store has the state that was added last.
    pub(super) fn confirm(&mut self) {
        self.states.drain(..self.states.len().saturating_sub(1));
    }

    /// The state that was read or sent last.
    pub(super) fn last(&self) -> Option<&State> {
        self.states.last().map(Arc::as_ref)
    }

    pub(super) fn is_uncertain(&self, stored: Option<&Arc<State>>) -> bool {
        match (self.states.last(), stored) {
            (Some(last), Some(stored)) => !Arc::ptr_eq(last, stored),
            (last, _) => last.is_some(),
        }
    }

    fn contains(&self, bytes: &[u8]) -> bool {
        // Where there is no state, there is nobody's work to overwrite.
        if bytes.trim_ascii().is_empty() || self.checksums.contains(&checksum(bytes)) {
            return true;
        }
        // Some servers give back the JSON in a form of their own.
        let Ok(found) = state::decode(bytes) else {
            return false;
        };
        if self.states.is_empty() && found.is_empty() {
            return true;
        }
        self.states.iter().any(|known| {
            (&known.lineage, known.serial) == (&found.lineage, found.serial)
                && known.same_objects(&found)
        })
    }
}

fn checksum(bytes: &[u8]) -> (usize, u32) {
    (bytes.len(), crc32fast::hash(bytes))
}

impl StateManager {
    pub(super) fn lock_status(&self) -> Result<LockStatus> {
        match &self.lock {
            Some(lock) if self.store.has_lock() => self.store.check_lock(lock),
            _ => Ok(LockStatus::Held),
        }
    }

    /// Fails with [`Code::StateLost`] if the lock is gone, or the state is not one that we know.
    pub(super) fn check_ownership(&self) -> Result<()> {
        self.check_writable()?;
        if !self.holds_lock() || self.store.file().is_some() {
            return self.check_content(self.store.read_back()?);
        }
        let (content, status) = parallel::both(|| self.store.read_back(), || self.lock_status());
        match status? {
            LockStatus::Held => self.check_content(content?),
            other => self.check_lock_status(other),
        }
    }

    /// Like [`Self::check_ownership`], but it reads the state only if the lock has lapsed.
    pub(super) fn check_lock_status(&self, status: LockStatus) -> Result<()> {
        match status {
            LockStatus::Held => Ok(()),
            LockStatus::Regained => self.check_content(self.store.read_back()?),
            LockStatus::Lost => Err(Diagnostic::error("The state lock was lost")
                .code(Code::StateLost)
                .detail(format!(
                    "This run no longer holds the lock on {}.",
                    self.store.location()
                ))),
        }
    }

    /// Takes a lock that was lost, if it is free. It is true if that has just been done.
    pub(super) fn lock_again(&mut self) -> bool {
        let status = self.lock_status();
        self.is_lock_lost = false;
        match (status, &self.lock) {
            (Ok(LockStatus::Regained), _) => true,
            (Ok(LockStatus::Lost), Some(lock)) => {
                self.is_lock_lost = self.store.lock(lock).is_err();
                !self.is_lock_lost
            }
            _ => false,
        }
    }

    fn check_content(&self, content: Option<Vec<u8>>) -> Result<()> {
        if self.known.contains(&content.unwrap_or_default()) {
            return Ok(());
        }
        Err(Diagnostic::error("Something else has written the state")
            .code(Code::StateLost)
            .detail(format!(
                "{} is no longer as this run left it, and was not overwritten.",
                self.store.location()
            )))
    }
}
