//! The steps of `init`: the backend, then modules, then providers.

mod backend;
mod migration;
mod modules;
mod options;
mod providers;
mod steps;

pub use modules::get_modules;
pub use options::{BackendChange, InitObserver, InitOptions, OpenState};
pub use steps::{Initialised, run};
