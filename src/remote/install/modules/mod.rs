//! Installs the modules that a configuration calls, as the loader comes to them.

mod fetch;
mod git;
mod installer;
mod query;
mod redact;
mod registry;
mod s3;

pub use installer::{Installer, ModuleStatus, Options};
pub use redact::redact;
