//! The two traits that every backend implements.

use std::path::PathBuf;

use planwalk_lang::diag::Diagnostic;

use super::{DEFAULT_WORKSPACE, LockError, LockInfo};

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
pub trait Store: Send {
    /// Names the place to a person, without credentials. Distinct places have distinct names.
    fn location(&self) -> String;

    /// `None`, or nothing but white space, if no state is stored.
    fn read(&mut self) -> Result<Option<Vec<u8>>>;

    /// Replaces the state as a whole or not at all.
    fn write(&mut self, bytes: &[u8]) -> Result<()>;

    /// Removes the state, and with it the workspace.
    fn delete(&mut self) -> Result<()>;

    /// Tries once to take the lock. A store that is configured without one succeeds.
    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError>;

    /// Releases the lock that `lock` took with `info`.
    fn unlock(&mut self, info: &LockInfo) -> Result<()>;

    /// Releases another run's lock, if `id` is its ID.
    fn force_unlock(&mut self, id: &str) -> Result<()>;

    /// The local file that `write` replaces, beside which the journal belongs. The path is as the
    /// user gave it, and so may be relative to the project.
    fn file(&self) -> Option<PathBuf> {
        None
    }

    /// Whether `write` is needed even if the content stays as `read` gave it.
    fn writes_elsewhere(&self) -> bool {
        false
    }
}
