//! One root module's directory: its configuration, variables, providers and state.
//!
//! Nothing here prints, asks or runs `init` by itself. Where something is not installed, the error
//! has a `Code` that says so, and the command decides what to do about it.

mod adapters;
mod backend;
mod backend_record;
pub(crate) mod backend_settings;
mod directory;
mod edited_state;
pub(crate) mod git;
pub(crate) mod init;
mod loaded;
mod loading;
mod place;
mod plan_files;
mod providers;
mod state;
mod variable_files;
mod workspace;

pub(crate) use directory::Project;
pub(crate) use edited_state::store_edited_state;
pub(crate) use loaded::{LoadedProject, ProviderProcesses, origin};
pub(crate) use loading::{ConfigAndInputs, ConfigAndNeeds, check_root};
pub(crate) use providers::{Needs, requirements, stored_providers};
pub(crate) use state::{Access, KeepWaiting};
