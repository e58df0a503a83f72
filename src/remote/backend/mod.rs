//! Where states are kept: reading, writing and locking a snapshot.
//!
//! A [`Backend`] holds workspaces, and gives a [`Store`] of bytes for each. A [`StateSession`] adds
//! what is the same for all of them: waiting for the lock, serials, the journal and recovery.
//!
//! To add a backend, write a module that implements both traits and has a `KIND`, and list it in
//! `kinds.rs`.

mod azurerm;
mod gcs;
mod http;
mod inmem;
mod local;
mod pg;
mod s3;

mod arguments;
mod kinds;
mod lock;
mod remote_state;
mod rest;
mod session;
mod settings;
mod store;
#[cfg(test)]
mod tests;
mod token;
mod workspace_name;

pub use kinds::{check_exists, kind};
pub use local::{Backup, LocalFile};
pub(crate) use lock::LockError;
pub use lock::{LockHolder, LockInfo, LockRequest, LockState, who};
pub use remote_state::{read_remote_state, remote_state_place};
pub use session::{Closing, Mode, Saving, SessionOptions, StateSession};
pub use settings::{Argument, Kind, Settings, Shape};
pub use store::{Backend, Store};
use store::{JournalStore, LockStatus, Result};
pub use workspace_name::{DEFAULT_WORKSPACE, check_workspace_name};
