//! How providers are run.

use std::path::PathBuf;
use std::sync::Arc;

use super::RemoteStateReader;
use planwalk_lang::system::Environment;

#[derive(Clone)]
pub struct Options {
    /// Schemas are kept in a folder under it.
    pub cache_dir: Option<PathBuf>,
    /// Plugins start in this directory with these variables. The paths of their executables and of
    /// the cache may be relative to it.
    pub environment: Environment,
    /// Serves `terraform_remote_state`, which is an error without it.
    pub remote_states: Option<Arc<dyn RemoteStateReader>>,
}

impl Options {
    /// Options with no schema cache and no remote states.
    pub fn new(environment: Environment) -> Self {
        Self {
            cache_dir: None,
            environment,
            remote_states: None,
        }
    }
}
