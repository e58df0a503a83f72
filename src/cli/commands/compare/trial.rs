//! Making plans that leave no trace: no lock, no recovery, no file and no timing history.

use std::sync::{Arc, Weak};
use std::thread;

use planwalk_engine::plan::Mode;
use planwalk_engine::provider::Providers;
use planwalk_engine::{self as engine, Context, Control, PlanOptions};
use planwalk_lang::config::Config;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_ui::document;

use crate::cli::flags::{EngineFlags, StateFlags};
use crate::cli::project::{Access, LoadedProject, Project};
use crate::cli::shared::loading;
use crate::cli::term::signals::{self, Phase, Reaction, Registration, Stoppable};
use crate::cli::term::{Failure, Terminal};
use crate::report;

pub(super) struct Trial {
    loaded: LoadedProject,
    context: Context,
    state: Arc<State>,
    _signals: Registration,
}

impl Trial {
    pub(super) fn start(
        terminal: &Terminal,
        project: &Project,
        flags: &EngineFlags,
        mode: Mode,
    ) -> Result<Self, Failure> {
        let loaded = terminal.reporting(|diagnostics| {
            loading::for_walk(terminal, project, &mut flags.clone(), diagnostics)
        })?;
        if mode != Mode::Destroy {
            loaded.require_files()?;
        }
        let file = StateFlags::file(flags.state.state.clone());
        let root = &loaded.config.root().module;
        let session = project.open_state(&file, Access::Read, Some(root), &|_| true)?;
        terminal.report(&session.warnings());
        let context = Context {
            workspace: session.workspace().to_owned(),
            parallelism: flags.parallelism.get(),
            ..project.engine_context(loaded.config.clone(), loaded.providers().clone())
        };
        let walk = Walk {
            control: context.control.clone(),
            providers: Arc::downgrade(loaded.providers()),
        };
        Ok(Self {
            loaded,
            context,
            state: session.state(),
            _signals: signals::register(Phase::Running, Arc::new(walk))?,
        })
    }

    pub(super) fn config(&self) -> &Config {
        &self.loaded.config
    }

    /// A plan with its warnings. What it read is put in `options`, so that no read is made twice.
    pub(super) fn plan(
        &self,
        options: &mut PlanOptions,
    ) -> Result<(document::Plan, Diagnostics), Diagnostics> {
        options.variables = self.loaded.inputs.clone();
        let outcome = engine::plan(&self.context, &self.state, options);
        signals::wait_if_exiting();
        let plan = match outcome.plan {
            Some(plan) if !plan.errored && !outcome.diagnostics.has_errors() => plan,
            _ if outcome.diagnostics.has_errors() => return Err(outcome.diagnostics),
            _ => {
                self.check_not_stopped()?;
                let error = Diagnostic::internal("Planning gave neither a plan nor an error.");
                return Err(error.into());
            }
        };
        options.reuse = Some(outcome.refresh_cache);
        let config = &self.loaded.config;
        let mut document = report::plan::document(&plan, config, self.loaded.providers())?;
        document
            .variables
            .retain(|name, _| plan.variables.contains_key(name.as_str()));
        Ok((document, outcome.diagnostics))
    }

    pub(super) fn check_not_stopped(&self) -> Result<(), Diagnostic> {
        if !self.context.control.is_stopping() {
            return Ok(());
        }
        Err(Diagnostic::error("Planning was stopped")
            .code(Code::Interrupted)
            .detail("Nothing was compared."))
    }
}

/// A signal stops the walk, which then closes the ephemeral resources that it has opened.
struct Walk {
    control: Arc<Control>,
    providers: Weak<Providers>,
}

impl Stoppable for Walk {
    fn react(&self, reaction: Reaction) {
        self.control.drain();
        if reaction != Reaction::DrainAndQuit {
            // A provider may never answer, and the listener must stay free for a second interrupt.
            let control = self.control.clone();
            _ = thread::Builder::new().spawn(move || control.interrupt());
        }
    }

    fn release(&self) {
        if let Some(providers) = self.providers.upgrade() {
            providers.kill_all();
        }
    }
}
