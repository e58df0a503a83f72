//! A configuration that is ready to walk, with the provider processes that it keeps running.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use planwalk_engine::plan::Origin;
use planwalk_engine::provider::Providers;
use planwalk_lang::config::{self, Config, InputOrigin, InputValues};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::syntax::ParseCache;
use planwalk_remote::backend::StateSession;

use super::{ConfigAndInputs, Project, check_root};
use crate::cli::flags::VariableFlags;

pub(crate) struct LoadedProject {
    pub config: Arc<Config>,
    pub inputs: InputValues,
    processes: Rc<ProviderProcesses>,
    /// The first reload fills it, so that a command that plans once does not pay for it.
    parse_cache: Rc<RefCell<ParseCache>>,
}

/// Ends the providers' processes when it is dropped, even if a walk that another thread is still
/// freeing holds the providers.
pub(crate) struct ProviderProcesses(Arc<Providers>);

impl ProviderProcesses {
    /// The lock file says which providers to start, long before the configuration does.
    pub(crate) fn start_early(project: &Project) -> Option<Rc<Self>> {
        Some(Rc::new(Self(Arc::new(project.start_locked_providers()?))))
    }
}

impl Drop for ProviderProcesses {
    fn drop(&mut self) {
        self.0.shut_down();
    }
}

impl LoadedProject {
    /// Keeps the `running` processes if they are of the same packages as `providers`.
    pub(crate) fn new(
        loaded: ConfigAndInputs,
        providers: Providers,
        running: Option<Rc<ProviderProcesses>>,
    ) -> Self {
        let processes = match running {
            Some(running) if running.0.packages() == providers.packages() => running,
            _ => Rc::new(ProviderProcesses(Arc::new(providers))),
        };
        let project = Self {
            config: loaded.config,
            inputs: loaded.inputs,
            processes,
            parse_cache: Rc::default(),
        };
        project.prestart_providers();
        project
    }

    /// Reads the files again, and keeps the values that were typed at a prompt.
    pub(crate) fn reload(
        &self,
        project: &Project,
        flags: &VariableFlags,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let raw_inputs = project.collect_inputs(flags, diagnostics);
        let config =
            project.reload_config(&raw_inputs, &mut self.parse_cache.borrow_mut(), diagnostics)?;
        check_root(&config, &raw_inputs, diagnostics);
        let mut inputs = raw_inputs.declared_values(config.root(), diagnostics);
        diagnostics.check()?;
        for (name, input) in &self.inputs {
            if input.origin == InputOrigin::Prompt && config.root().variables.contains_key(name) {
                inputs.entry(name.clone()).or_insert_with(|| input.clone());
            }
        }
        config::report_missing(&inputs, config.root(), diagnostics);
        // The warnings were shown at the first load.
        let installed = diagnostics.record(project.providers(&config.requirements(), None))?;
        diagnostics.check()?;
        let running = Some(self.processes.clone());
        let loaded = ConfigAndInputs { config, inputs };
        Ok(Self {
            parse_cache: self.parse_cache.clone(),
            ..Self::new(loaded, installed.providers, running)
        })
    }

    pub(crate) fn providers(&self) -> &Arc<Providers> {
        &self.processes.0
    }

    /// Starts a process for each provider configuration, to be ready for the next walk.
    pub(crate) fn prestart_providers(&self) {
        let mut counts = BTreeMap::new();
        for config in self.config.provider_configs.keys() {
            *counts.entry(&config.provider).or_insert(0) += 1;
        }
        for (provider, count) in counts {
            self.providers().prestart(provider, count);
        }
    }

    pub(crate) fn origin(&self, session: &StateSession) -> Origin {
        origin(self.providers(), session)
    }

    pub(crate) fn require_files(&self) -> Result<(), Diagnostic> {
        if self.config.root().file_count > 0 {
            return Ok(());
        }
        Err(Diagnostic::error("No configuration files")
            .detail(
                "This directory has no .tf file, and a plan of nothing would destroy everything.",
            )
            .help("Check the directory, or add -all for the roots below it. To destroy on purpose, run `planwalk destroy`."))
    }
}

pub(crate) fn origin(providers: &Providers, session: &StateSession) -> Origin {
    let packages = providers.packages().iter();
    let hashes =
        packages.filter_map(|(provider, package)| Some((provider.clone(), package.hash.clone()?)));
    Origin {
        workspace: session.workspace().to_owned(),
        location: session.location(),
        providers: hashes.collect(),
    }
}
