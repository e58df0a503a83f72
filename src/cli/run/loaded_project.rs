//! What a walk needs: the configuration, its providers and the locked state.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use planwalk_ui::app::{Capabilities, Settings};
use planwalk_ui::progress::Event;

use super::flags::EngineArgs;
use super::{Operation, screen};
use crate::cli::state::{Access, open_with};
use crate::cli::{self, Loaded, Missing, setup};
use crate::report;
use planwalk_engine::Context;
use planwalk_engine::plan::Origin;
use planwalk_engine::provider::Providers;
use planwalk_lang::config::{self, InputOrigin, InputValues};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_remote::backend::StateSession;

/// A configuration with its inputs, and providers that are already starting.
pub(super) struct LoadedProject {
    pub loaded: Loaded,
    pub providers: Arc<Providers>,
    processes: Rc<Processes>,
}

/// Ends the providers' processes even if a walk that is being freed elsewhere still holds them.
struct Processes(Arc<Providers>);

impl Drop for Processes {
    fn drop(&mut self) {
        self.0.shut_down();
    }
}

/// The state, unlocked on every way out.
pub(super) struct Lock<'a> {
    pub session: StateSession,
    operation: &'a Operation<'a>,
}

impl Operation<'_> {
    /// Loads the working directory, asking for missing variables where that is allowed.
    pub(super) fn prepare(
        &self,
        args: &EngineArgs,
        may_ask: bool,
        found: &mut Diagnostics,
    ) -> Option<LoadedProject> {
        let missing = if may_ask {
            Missing::Ask
        } else {
            Missing::Refuse
        };
        // The lock file says which providers to start, long before the configuration does.
        let early = setup::providers_early(self.invocation)
            .map(|providers| Rc::new(Processes(Arc::new(providers))));
        let loaded = cli::load(self.invocation, &args.variables, missing, found)?;
        found.ok(self.with_providers(loaded, early))
    }

    pub(super) fn start_providers(&self, loaded: Loaded) -> Result<LoadedProject, Diagnostics> {
        self.with_providers(loaded, None)
    }

    /// Checks the providers against the configuration, and keeps those running if they are the same.
    fn with_providers(
        &self,
        loaded: Loaded,
        running: Option<Rc<Processes>>,
    ) -> Result<LoadedProject, Diagnostics> {
        let providers = setup::providers(self.invocation, &loaded.config, None)?;
        let running = running.filter(|running| running.0.packages() == providers.packages());
        let processes = running.unwrap_or_else(|| Rc::new(Processes(Arc::new(providers))));
        let prepared = LoadedProject {
            loaded,
            providers: processes.0.clone(),
            processes,
        };
        prepared.prestart();
        Ok(prepared)
    }

    /// Loads the files again, under the full screen, keeping the answers given before it opened.
    pub(super) fn reload(
        &self,
        args: &EngineArgs,
        old: &LoadedProject,
        found: &mut Diagnostics,
    ) -> Option<LoadedProject> {
        let Loaded { config, inputs } =
            cli::load(self.invocation, &args.variables, Missing::Allow, found)?;
        let answers = old.loaded.inputs.iter().filter(|(name, input)| {
            input.origin == InputOrigin::Prompt && config.root().variables.contains_key(*name)
        });
        let answers = answers.map(|(name, input)| (name.clone(), input.clone()));
        let inputs: InputValues = answers.chain(inputs).collect();
        config::report_missing(&inputs, config.root(), found);
        let prepared = self.with_providers(Loaded { config, inputs }, Some(old.processes.clone()));
        found.ok(prepared).filter(|_| !found.has_errors())
    }

    /// Opens the full screen, if there are settings for it.
    pub(super) fn open_app(
        &self,
        settings: Option<Settings>,
        powers: Capabilities,
    ) -> Result<(), Diagnostic> {
        let Some(settings) = settings else {
            return Ok(());
        };
        let title = screen::title(&cli::state::workspace(self.invocation)?);
        let stopper = self.stopper.clone();
        self.has_screen
            .set(self.view.open_app(settings, title, powers, move |request| {
                stopper.request(request)
            }));
        Ok(())
    }

    /// Has providers' own output go to the full screen's logs.
    pub(super) fn show_provider_logs(&self, providers: &Providers) {
        if !self.has_screen.get() {
            return;
        }
        let view = self.view.clone();
        providers.set_log_sink(Arc::new(move |line| {
            let address = line.address.as_ref().map(report::events::address);
            view.event(Event::Log {
                address,
                text: format!("provider: {}", line.text),
            });
        }));
    }

    pub(super) fn lock(
        &self,
        args: &EngineArgs,
        access: Access,
        prepared: &LoadedProject,
    ) -> Result<Lock<'_>, Diagnostics> {
        let (control, told) = (self.stopper.control(), RefCell::new(String::new()));
        let keep_waiting = |holder: &str| {
            if told.replace(holder.to_owned()) != holder {
                self.view.event(Event::LockWait(holder.to_owned()));
            }
            !control.is_stopping()
        };
        let root = &prepared.loaded.config.root().module;
        let session = open_with(
            self.invocation,
            &args.state,
            access,
            Some(root),
            &keep_waiting,
        )?;
        self.stopper
            .guard(Some(session.clone()), &prepared.providers);
        self.view.event(Event::Locked(args.state.locking.lock));
        let warnings = report::diagnostic::documents(&session.warnings());
        self.view.tell(|views| {
            if let Some((app, _)) = views.app() {
                app.recovered(warnings);
            }
        });
        self.view.report(session.warnings());
        Ok(Lock {
            session,
            operation: self,
        })
    }

    pub(super) fn context(
        &self,
        args: &EngineArgs,
        prepared: &LoadedProject,
        lock: &Lock,
    ) -> Context {
        Context {
            workspace: lock.session.workspace().to_owned(),
            original_dir: self.invocation.original_dir.clone(),
            parallelism: args.parallelism.get(),
            hooks: self.view.hooks(),
            control: self.stopper.control(),
            ..Context::new(
                prepared.loaded.config.clone(),
                prepared.providers.clone(),
                Arc::new(crate::cli::adapters::Provisioners(
                    self.invocation.environment(),
                )),
            )
        }
    }
}

impl LoadedProject {
    /// Starts a process for each provider configuration, to be ready for the next walk.
    pub(super) fn prestart(&self) {
        let mut counts = BTreeMap::new();
        for config in self.loaded.config.provider_configs.keys() {
            *counts.entry(&config.provider).or_insert(0) += 1;
        }
        counts
            .into_iter()
            .for_each(|(provider, count)| self.providers.prestart(provider, count));
    }

    pub(super) fn origin(&self, session: &StateSession) -> Origin {
        let packages = self.providers.packages().iter();
        let hashes = packages
            .filter_map(|(provider, package)| Some((provider.clone(), package.hash.clone()?)));
        Origin {
            workspace: session.workspace().to_owned(),
            location: session.location(),
            providers: hashes.collect(),
        }
    }

    pub(super) fn require_files(&self) -> Result<(), Diagnostic> {
        if self.loaded.config.root().file_count > 0 {
            return Ok(());
        }
        Err(Diagnostic::error("No configuration files")
            .detail(
                "This directory has no .tf file, and a plan of nothing would destroy everything.",
            )
            .help("Check the directory. To destroy on purpose, run `planwalk destroy`."))
    }
}

impl Lock<'_> {
    /// Unlocks, and says whether that worked. A failure is shown.
    pub(super) fn release(&self) -> bool {
        self.session
            .close()
            .map_err(|error| self.operation.view.report(error))
            .is_ok()
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // Other threads hold the session too, so its own drop would come too late, or never.
        self.release();
    }
}
