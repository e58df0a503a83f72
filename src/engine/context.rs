//! What every operation is given.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::{Hooks, ProvisionerHost};
use crate::provider::{Provider, Providers};
use planwalk_lang::addr::{self, LocalResource, ModuleInstance, ProviderConfig, ResourceInstance};
use planwalk_lang::config::Config;
use planwalk_lang::schema::ResourceSchema;
use planwalk_lang::system::Environment;
use planwalk_lang::value::Value;

#[derive(Clone)]
pub struct Context {
    pub config: Arc<Config>,
    pub providers: Arc<Providers>,
    pub provisioners: Arc<dyn ProvisionerHost>,
    pub workspace: String,
    /// `path.cwd`: where the command was typed, before any `-chdir`.
    pub original_dir: PathBuf,
    /// Where functions such as `file` find their paths, and what `~` stands for.
    pub environment: Environment,
    pub parallelism: usize,
    pub module_deprecations: ModuleDeprecations,
    pub hooks: Hooks,
    pub control: Arc<Control>,
    pub overrides: Option<Arc<dyn Overrides>>,
}

impl Context {
    pub(crate) const DEFAULT_PARALLELISM: usize = 10;

    /// A context for the default workspace, in the environment of `providers` and with no observer.
    /// Callers set the other fields with `..Context::new(…)`.
    pub fn new(
        config: Arc<Config>,
        providers: Arc<Providers>,
        provisioners: Arc<dyn ProvisionerHost>,
    ) -> Self {
        let environment = providers.environment().clone();
        Self {
            config,
            providers,
            provisioners,
            workspace: "default".to_owned(),
            original_dir: environment.dir().to_owned(),
            environment,
            parallelism: Self::DEFAULT_PARALLELISM,
            module_deprecations: ModuleDeprecations::All,
            hooks: Hooks::default(),
            control: Arc::default(),
            overrides: None,
        }
    }

    /// For work that comes after a walk, which has reported any error.
    pub(crate) fn resource_schema(
        &self,
        provider: &addr::Provider,
        resource: &LocalResource,
    ) -> Option<Arc<ResourceSchema>> {
        let schema = self.providers.schema(provider).ok()?;
        schema
            .catalog(resource.mode)
            .get(&resource.type_name)
            .ok()?
            .cloned()
    }
}

/// Which modules warn their callers of deprecated variables and outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ModuleDeprecations {
    #[default]
    All,
    Local,
    None,
}

impl ModuleDeprecations {
    pub(crate) fn includes(self, is_local: bool) -> bool {
        self == Self::All || (self == Self::Local && is_local)
    }
}

/// The mocks and overrides of a test.
pub trait Overrides: Send + Sync {
    /// Used in place of a real process, for every call.
    fn provider(&self, config: &ProviderConfig) -> Option<Arc<dyn Provider>>;

    /// Used in place of `usual` for one instance.
    fn instance(
        &self,
        address: &ResourceInstance,
        usual: &Arc<dyn Provider>,
    ) -> Option<Arc<dyn Provider>>;

    /// An object of outputs, used in place of everything that the module declares.
    fn module(&self, address: &ModuleInstance) -> Option<Value>;
}

/// Stops a walk from any thread. Once used, it stops every later walk too.
#[derive(Default)]
pub struct Control {
    draining: AtomicBool,
    pub(super) interrupted: AtomicBool,
    pub(super) running: Mutex<Vec<Arc<dyn Provider>>>,
}

impl Control {
    /// Starts nothing more, and lets running steps end.
    pub fn drain(&self) {
        self.draining.store(true, Ordering::SeqCst);
    }

    /// Also asks providers and provisioners to abandon what they are doing.
    pub fn interrupt(&self) {
        self.drain();
        self.interrupted.store(true, Ordering::SeqCst);
        for provider in self.running.lock().iter() {
            provider.stop();
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.draining.load(Ordering::SeqCst)
    }
}
