//! What a project is: a directory, with the variables to use in it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use planwalk_engine::provider::{Providers, RemoteStateReader, SharedProviders};
use planwalk_engine::{Context, ModuleDeprecations};
use planwalk_lang::config::{Config, SharedModules, join_lexically};
use planwalk_lang::system::Environment;

use super::adapters::Provisioners;
use crate::cli::flags::Alias;

/// Stands in for the process's directory and variables, so that one process can hold several.
#[derive(Clone)]
pub(crate) struct Project {
    pub environment: Environment,
    /// `.terraform` or `TF_DATA_DIR`, as it is shown. Open it through [`Project::path`].
    pub data_dir: PathBuf,
    /// The workspace that `TF_WORKSPACE` names, which overrides the one that was last selected.
    pub forced_workspace: Option<String>,
    /// The workspace that a run began in, where it stays even if another is selected meanwhile.
    pub pinned_workspace: OnceLock<String>,
    /// The directory before `-chdir`, which is `path.cwd`.
    pub original_dir: PathBuf,
    /// Where the root module is, as it is shown. Only commands that inspect one name another than `.`.
    pub root_dir: PathBuf,
    pub module_deprecations: ModuleDeprecations,
    /// The registry of the tool whose name the program runs under.
    pub alias_registry: Option<&'static str>,
    /// The user's caches of schemas and checksums are read, and nothing is added to them.
    pub is_cache_read_only: bool,
    /// A configuration file that is not loaded.
    pub ignored_file: Option<PathBuf>,
    /// In a run of an estate, what serves `terraform_remote_state` in place of the backends.
    pub remote_states: Option<Arc<dyn RemoteStateReader>>,
    pub shared_providers: Option<Arc<SharedProviders>>,
    /// The id of that run, by which its locks can be told from any others.
    pub estate_run: Option<String>,
    /// What the roots of an estate have parsed, so that a module which many call is parsed once.
    pub shared_modules: Option<Arc<SharedModules>>,
}

impl Project {
    pub(crate) fn new(
        environment: Environment,
        original_dir: PathBuf,
        alias: Option<Alias>,
    ) -> Self {
        Self {
            data_dir: environment
                .get("TF_DATA_DIR")
                .unwrap_or(".terraform")
                .into(),
            forced_workspace: environment.get("TF_WORKSPACE").map(str::to_owned),
            pinned_workspace: OnceLock::new(),
            environment,
            original_dir,
            root_dir: ".".into(),
            module_deprecations: ModuleDeprecations::All,
            alias_registry: alias.map(Alias::registry),
            is_cache_read_only: false,
            ignored_file: None,
            remote_states: None,
            shared_providers: None,
            estate_run: None,
            shared_modules: None,
        }
    }

    /// The same project, with the module in `dir` for its root.
    pub(crate) fn with_root_dir(&self, dir: &str) -> Self {
        Self {
            root_dir: join_lexically(Path::new("."), dir),
            ..self.clone()
        }
    }

    /// Where to open a path that is relative to the project. Messages show the path as it was given.
    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.environment.path(path)
    }

    /// The name of the directory.
    pub(crate) fn name(&self) -> String {
        match self.environment.dir().file_name() {
            Some(name) => name.to_string_lossy().into_owned(),
            None => "/".to_owned(),
        }
    }

    /// A context for the default workspace, with no observer.
    pub(crate) fn engine_context(&self, config: Arc<Config>, providers: Arc<Providers>) -> Context {
        let provisioners = Arc::new(Provisioners(self.environment.clone()));
        Context {
            original_dir: self.original_dir.clone(),
            module_deprecations: self.module_deprecations,
            ..Context::new(config, providers, provisioners)
        }
    }
}
