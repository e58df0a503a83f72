//! One root's part in a plan or an apply: its project, its lock, and all that is shown of it.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;

use planwalk_engine::provider::{Providers, SharedProviders};
use planwalk_engine::{Context, Control, EventKind, Hooks};
use planwalk_lang::config::Config;
use planwalk_lang::diag::{Code, Diagnostics};
use planwalk_remote::backend::StateSession;
use planwalk_ui::estate::Standing;
use planwalk_ui::progress::Event;

use super::outputs::EstateOutputs;
use super::remote_states::RootReader;
use super::view::EstateView;
use crate::cli::estate::{Root, RootId};
use crate::cli::flags::{LockFlags, StateFlags};
use crate::cli::project::{Access, LoadedProject, Project};
use crate::cli::run::interrupts::InterruptHandler;
use crate::cli::run::state_lock::wait_until_stopped;
use crate::report;

/// What all the roots of one run work with.
#[derive(Clone)]
pub(super) struct Shared {
    pub id: String,
    pub providers: Arc<SharedProviders>,
    pub control: Arc<Control>,
    pub parallelism: NonZeroUsize,
    pub parallel_roots: NonZeroUsize,
    /// Both are absent where nobody watches the walk.
    pub view: Option<EstateView>,
    pub interrupts: Option<Arc<InterruptHandler>>,
    pub has_screen: bool,
}

/// Everything that it shows has the other roots' secrets hidden.
#[derive(Clone)]
pub(super) struct RootRun {
    pub id: RootId,
    pub project: Project,
    pub reader: Arc<RootReader>,
    shared: Shared,
}

/// A root's state, which is unlocked on every way out.
pub(super) struct RootLock {
    pub session: StateSession,
    run: RootRun,
    is_released: bool,
}

impl Shared {
    pub(super) fn set_standing(&self, root: RootId, standing: Standing) {
        if let Some(view) = &self.view {
            view.set_standing(root, standing);
        }
    }

    /// Where a root stands after these errors.
    pub(super) fn standing_after(&self, errors: &Diagnostics) -> Standing {
        let mut errors = errors.into_iter().filter(|it| it.is_error());
        let is_stop = |code| matches!(code, Code::Interrupted | Code::StateLocked);
        if self.control.is_stopping() && errors.clone().all(|it| is_stop(it.code)) {
            Standing::Stopped
        } else if errors.any(|it| it.code == Code::StateLocked) {
            Standing::Locked
        } else {
            Standing::Failed
        }
    }
}

impl RootRun {
    /// `linked` is for a plan, and has the roots that this one is known to come after.
    pub(super) fn new(
        shared: &Shared,
        outputs: &Arc<EstateOutputs>,
        (id, root): (RootId, &Root),
        linked: Option<BTreeSet<RootId>>,
    ) -> Self {
        let environment = root.project.environment.clone();
        let reader = Arc::new(RootReader::new(outputs.clone(), id, environment, linked));
        Self {
            id,
            project: Project {
                remote_states: Some(reader.clone()),
                shared_providers: Some(shared.providers.clone()),
                estate_run: Some(shared.id.clone()),
                ..root.project.clone()
            },
            reader,
            shared: shared.clone(),
        }
    }

    pub(super) fn hidden(&self, diagnostics: impl Into<Diagnostics>) -> Diagnostics {
        let secrets = self.reader.secrets();
        let mut hidden = Diagnostics::new();
        for mut diagnostic in diagnostics.into() {
            secrets.hide_in_diagnostic(&mut diagnostic);
            hidden.push(diagnostic);
        }
        hidden
    }

    pub(super) fn report(&self, diagnostics: impl Into<Diagnostics>) {
        if let Some(view) = &self.shared.view {
            view.report(self.id, self.hidden(diagnostics));
        }
    }

    /// Shows the errors, and says where they leave the root.
    pub(super) fn fail(&self, errors: Diagnostics) -> Standing {
        let standing = self.shared.standing_after(&errors);
        self.report(errors);
        standing
    }

    fn hooks(&self) -> Hooks {
        let Some(view) = &self.shared.view else {
            return Hooks::default();
        };
        let reader = self.reader.clone();
        view.hooks(self.id).filtered(move |event| {
            reader.secrets().hide_in_event(event);
            match event {
                EventKind::Diagnostic(it) => {
                    // What these mean in an estate is known only once the plan has ended.
                    let waits = matches!(
                        it.code,
                        Code::DestroyPrevented | Code::ProtectedObjectDeferred
                    );
                    !waits && !reader.will_plan_again()
                }
                _ => true,
            }
        })
    }

    pub(super) fn providers(&self, config: &Config) -> Result<Providers, Diagnostics> {
        let installed = self.project.providers(&config.requirements(), None)?;
        self.report(installed.warnings);
        Ok(installed.providers)
    }

    /// The context for a walk, whose providers an interrupt can reach from now on.
    pub(super) fn context(&self, loaded: &LoadedProject, session: &StateSession) -> Context {
        let providers = loaded.providers();
        if let Some(interrupts) = &self.shared.interrupts {
            interrupts.set_providers_of(self.id, providers);
        }
        if let Some(view) = self.shared.view.clone()
            && self.shared.has_screen
        {
            let (id, reader) = (self.id, self.reader.clone());
            providers.set_log_sink(Arc::new(move |line| {
                let mut text = format!("provider: {}", line.text);
                reader.secrets().hide_in_text(&mut text);
                let address = line.address.as_ref().map(report::events::address);
                view.event(id, Event::Log { address, text });
            }));
        }
        Context {
            workspace: session.workspace().to_owned(),
            parallelism: self.shared.parallelism.get(),
            hooks: self.hooks(),
            control: self.shared.control.clone(),
            ..(self.project).engine_context(loaded.config.clone(), providers.clone())
        }
    }

    /// Waits for the lock until the time is up, or the command is interrupted.
    pub(super) fn lock(
        &self,
        config: &Config,
        access: Access,
        locking: LockFlags,
    ) -> Result<RootLock, Diagnostics> {
        let keep_waiting = wait_until_stopped(&self.shared.control, |event| {
            if let Some(view) = &self.shared.view {
                view.event(self.id, event);
            }
        });
        let (flags, root) = (StateFlags::from(locking), Some(&*config.root().module));
        let session = (self.project).open_state(&flags, access, root, &keep_waiting)?;
        if let Some(view) = self.shared.view.clone() {
            let id = self.id;
            session.report_to(move |warning| view.report(id, warning.into()));
        }
        if let Some(interrupts) = &self.shared.interrupts {
            interrupts.set_session_of(self.id, Some(session.clone()));
        }
        self.report(session.warnings());
        Ok(RootLock {
            session,
            run: self.clone(),
            is_released: false,
        })
    }
}

impl RootLock {
    pub(super) fn release(&mut self) -> Result<(), Diagnostics> {
        if std::mem::replace(&mut self.is_released, true) {
            return Ok(());
        }
        let closed = self.session.close();
        if let Some(interrupts) = &self.run.shared.interrupts {
            interrupts.set_session_of(self.run.id, None);
        }
        Ok(closed?)
    }
}

impl Drop for RootLock {
    fn drop(&mut self) {
        if let Err(errors) = self.release() {
            self.run.report(errors);
        }
    }
}
