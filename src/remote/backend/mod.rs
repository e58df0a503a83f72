//! Where states are kept: reading, writing and locking a snapshot, one module for each store.
//!
//! A [`Backend`] holds workspaces, and gives a [`Store`] of bytes for each. A [`StateSession`] adds
//! what is the same for all of them: waiting for the lock, serials, the journal and recovery.

mod azurerm;
mod gcs;
mod http;
mod local;
mod lock;
mod pg;
mod s3;
mod session;
mod settings;
mod web;

use std::path::PathBuf;

pub use local::{Backup, LocalFile};
pub use lock::{LockError, LockInfo, LockRequest};
pub use session::{Mode, SessionOptions, StateSession};
pub use settings::{Argument, Kind, Settings, Shape};

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_lang::system::Environment;
use planwalk_lang::value::Value;

pub const DEFAULT_WORKSPACE: &str = "default";

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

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

    /// The local file that `write` replaces, beside which the journal belongs.
    fn file(&self) -> Option<PathBuf> {
        None
    }

    /// Whether `write` is needed even if the content stays as `read` gave it.
    fn writes_elsewhere(&self) -> bool {
        false
    }
}

const KINDS: &[&Kind] = &[
    &azurerm::KIND,
    &gcs::KIND,
    &http::KIND,
    &local::KIND,
    &pg::KIND,
    &s3::KIND,
];

/// The backend of that name. One that we lack is an error: there is no falling back to local state.
pub fn kind(name: &str) -> Result<&'static Kind> {
    KINDS
        .iter()
        .copied()
        .find(|kind| kind.name == name)
        .ok_or_else(|| {
            let names: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
            Diagnostic::error(format!("Unsupported backend {name:?}"))
                .detail(format!(
                    "planwalk keeps state in these backends: {}.",
                    names.join(", ")
                ))
                .help("Move the state to one of them with `terraform init -migrate-state`.")
        })
}

/// Whether every backend can use `name` as one segment of a path, as Terraform requires.
pub fn is_workspace_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.~$&+=:@".contains(&byte))
}

pub fn check_workspace_name(name: &str) -> Result<()> {
    if is_workspace_name(name) {
        return Ok(());
    }
    Err(
        Diagnostic::error(format!("Invalid workspace name {name:?}"))
            .detail("A workspace's name is part of paths and URLs.")
            .help("Use letters, digits, `-`, `_` and `.`."),
    )
}

/// Reads another configuration's state for `terraform_remote_state`, without locking or writing.
pub fn read_remote_state(
    kind_name: &str,
    config: &Value,
    workspace: &str,
    environment: &Environment,
) -> Result<Option<State>> {
    check_workspace_name(workspace)?;
    let mut settings = Settings::new(kind(kind_name)?);
    if !config.is_null() {
        let entries = config.entries().ok_or_else(|| {
            Diagnostic::error("Invalid backend configuration").detail("`config` must be an object.")
        })?;
        for (name, value) in entries {
            settings.set(name, planwalk_lang::value::json::to_json(value))?;
        }
    }
    session::read_stored(&mut *settings.open(environment)?.store(workspace)?)
}
