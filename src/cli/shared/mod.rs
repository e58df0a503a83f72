//! The steps that several commands take, where a project meets the terminal.

pub(crate) mod install_output;
mod last_files;
pub(crate) mod loading;
pub(crate) mod markdown;
pub(crate) mod module_tree;
pub(crate) mod plan_file;
pub(crate) mod printing;
pub(crate) mod running;
pub(crate) mod state_access;
pub(crate) mod state_addresses;
