//! The traits that backends implement.

use std::path::PathBuf;

use planwalk_lang::diag::Diagnostic;

use super::{DEFAULT_WORKSPACE, LockError, LockInfo, LockState};

pub(crate) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

pub trait Backend: Send + Sync {
    /// The workspaces other than the default one, which always exists, in any order.
    fn named_workspaces(&self) -> Result<Vec<String>>;

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>>;

    fn supports_workspaces(&self) -> bool {
        true
    }

    /// The default workspace, then the others by name.
    fn workspaces(&self) -> Result<Vec<String>> {
        let mut names = self.named_workspaces()?;
        names.retain(|name| name != DEFAULT_WORKSPACE);
        names.sort();
        names.dedup();
        names.insert(0, DEFAULT_WORKSPACE.to_owned());
        Ok(names)
    }
}

/// The place of one workspace's state.
pub trait Store: Send + Sync {
    /// Names the place to a person, without credentials. Distinct places have distinct names.
    fn location(&self) -> String;

    /// `None`, or nothing but white space, if no state is stored.
    fn read(&self) -> Result<Option<Vec<u8>>>;

    /// Reads what a write would replace, to see whether somebody else has written it.
    fn read_back(&self) -> Result<Option<Vec<u8>>> {
        self.read()
    }

    /// Replaces the state as a whole or not at all.
    fn write(&mut self, bytes: &[u8]) -> Result<()>;

    /// Like `write`, for a snapshot in the middle of an apply, which a later write will replace.
    fn write_progress(&mut self, bytes: &[u8]) -> Result<()> {
        self.write(bytes)
    }

    /// Copies the local file before an edit, to a place that no other edit uses unless the user
    /// has chosen it. `None` if there is no file, nothing in it, or the user wants no backup.
    fn back_up_for_edit(&mut self) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    /// Removes the state, and with it the workspace.
    fn delete(&mut self) -> Result<()>;

    /// Tries once to take the lock. A store that is configured without one succeeds.
    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError>;

    /// False if the store is configured without a lock.
    fn has_lock(&self) -> bool {
        true
    }

    /// Whether anybody has the lock. It takes none, and writes nothing.
    fn lock_state(&self) -> Result<LockState> {
        Ok(if self.has_lock() {
            LockState::Unknown
        } else {
            LockState::Absent
        })
    }

    /// Asks whether the lock that `lock` took with `info` still holds. The default suits a lock that
    /// cannot be lost, or cannot be asked about.
    fn check_lock(&self, _info: &LockInfo) -> Result<LockStatus> {
        Ok(LockStatus::Held)
    }

    /// Like [`Store::check_lock`], at the cost of a request that Terraform would not make.
    fn confirm_lock(&mut self, info: &LockInfo) -> Result<LockStatus> {
        self.check_lock(info)
    }

    /// Releases the lock that `lock` took with `info`.
    fn unlock(&mut self, info: &LockInfo) -> Result<()>;

    /// Releases another run's lock, if `id` is its ID.
    fn force_unlock(&mut self, id: &str) -> Result<()>;

    /// The local file that `write` replaces, beside which the journal belongs. The path is as the
    /// user gave it, and so may be relative to the project.
    fn file(&self) -> Option<PathBuf> {
        None
    }

    /// Whether what is written outlives this process.
    fn is_lasting(&self) -> bool {
        true
    }

    /// Whether `write` is needed even if the content stays as `read` gave it.
    fn writes_elsewhere(&self) -> bool {
        false
    }

    /// `None` if the store has room for nothing but the state.
    fn journal(&self) -> Option<&dyn JournalStore> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockStatus {
    Held,
    /// It lapsed and was taken again, so somebody else may have had it in between.
    Regained,
    Lost,
}

/// Named pieces of text beside a state, under names that no tool takes for a workspace. They hold
/// what the state does, and so get the state's encryption.
pub trait JournalStore: Sync {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>>;

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()>;

    /// Succeeds if there is no such part.
    fn remove(&self, name: &str) -> Result<()>;

    /// Fails unless parts can be removed, for none may be stored that would stay for ever.
    fn prepare(&self) -> Result<()> {
        self.remove("probe")
    }
}
