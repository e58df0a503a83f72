//! The steps that several commands take, where a project meets the terminal.

pub mod install_output;
pub mod loading;
pub mod module_tree;
pub mod plan_file;
pub mod printing;
pub mod running;
pub mod state_access;
pub mod state_addresses;
pub mod value_text;
