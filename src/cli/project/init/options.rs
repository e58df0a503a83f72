//! What a caller asks of `init`, and how it follows the work.

use std::collections::BTreeMap;
use std::sync::Arc;

use planwalk_lang::addr::Provider;
use planwalk_lang::config::ManifestRecord;
use planwalk_lang::diag::Diagnostic;
use planwalk_remote::backend::StateSession;
use planwalk_remote::install::DownloadObserver;
use planwalk_remote::install::modules::ModuleStatus;
use planwalk_remote::install::providers::{Selection, SharedDownloads};

use crate::cli::flags::{LoadFlags, LockFlags};
use crate::cli::project::KeepWaiting;

/// The default is `init` with no flags.
#[derive(Clone, Default)]
pub(crate) struct InitOptions {
    /// A module to copy into the directory first.
    pub from_module: Option<String>,
    pub skip_backend: bool,
    /// Each is `NAME=VALUE` or a file.
    pub backend_config: Vec<String>,
    pub backend_change: BackendChange,
    pub locking: LockFlags,
    /// Use only the modules that are already installed.
    pub skip_modules: bool,
    pub upgrade: bool,
    pub read_only_lock_file: bool,
    pub plugin_dirs: Vec<String>,
    /// Copy states without asking, even over others.
    pub force_copy: bool,
    pub load: LoadFlags,
    /// What other roots of the same command have downloaded.
    pub downloads: Option<Arc<SharedDownloads>>,
    /// The lock file serves other workspaces too, whose states may need providers that this does not.
    pub keeps_unused_providers: bool,
    /// The project file names the workspace, so it is no slip of the hand if it is new.
    pub is_workspace_listed: bool,
}

/// What to do if the backend is not the one of the last `init`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum BackendChange {
    #[default]
    Refuse,
    /// Leave the state in the old backend.
    Reconfigure,
    Migrate,
}

pub(crate) type OpenState<'a> =
    Box<dyn FnOnce(KeepWaiting) -> Result<StateSession, Diagnostic> + 'a>;

pub(crate) trait InitObserver: DownloadObserver {
    /// A stage starts or ends. `code` names it for programs.
    fn stage(&self, code: &str, text: &str);
    /// Something was done within the stage.
    fn item(&self, text: &str);
    /// A module is in place.
    fn module(&self, record: &ManifestRecord, status: ModuleStatus);
    /// A version is about to be chosen, unless the lock file has one.
    fn choosing(&self, provider: &Provider, constraints: &str, is_locked: bool);
    fn providers(&self, selections: &BTreeMap<Provider, Selection>);
    /// Warnings that should be seen before any question that follows.
    fn warn(&self, warnings: &[Diagnostic]);
    /// Calls `open`, and sees to it that a signal releases the lock that it takes.
    fn lock_state(&self, open: OpenState) -> Result<StateSession, Diagnostic>;
    /// The answer, or `None` if nobody can give one.
    fn confirm(&self, headline: &str, explanation: &str) -> Option<bool>;
}
