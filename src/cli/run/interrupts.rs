//! Stopping a walk early, by signal or by key, without losing anything.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use planwalk_engine::Control;
use planwalk_engine::provider::Providers;
use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_remote::backend::StateSession;
use planwalk_ui::app::Decision;
use planwalk_ui::progress::{ApplyResult, Event, Stop};

use super::state_lock::closing_line;
use super::{DecisionSender, OutputHandle};
use crate::cli::estate::RootId;
use crate::cli::term::Failure;
use crate::cli::term::signals::{Reaction, Stoppable};

/// How long a process that is exiting waits for a reader to take its last lines, and for its
/// providers to end.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

/// The root of a run that has no other.
const ONLY_ROOT: RootId = 0;

pub(super) struct InterruptHandler {
    outputs: OutputHandle,
    decisions: DecisionSender,
    targets: Mutex<Targets>,
    was_signalled: AtomicBool,
}

/// What an interrupt acts on.
#[derive(Clone, Default)]
struct Targets {
    control: Arc<Control>,
    /// Both are by root.
    sessions: BTreeMap<RootId, StateSession>,
    providers: BTreeMap<RootId, Weak<Providers>>,
}

impl InterruptHandler {
    pub(crate) fn new(outputs: OutputHandle, decisions: DecisionSender) -> Self {
        Self {
            outputs,
            decisions,
            targets: Mutex::default(),
            was_signalled: AtomicBool::new(false),
        }
    }

    /// Whether a signal has asked the command to end.
    pub(crate) fn was_signalled(&self) -> bool {
        self.was_signalled.load(Ordering::SeqCst)
    }

    /// Names the state to save and unlock if the walk is abandoned.
    pub(crate) fn set_session(&self, session: StateSession) {
        self.set_session_of(ONLY_ROOT, Some(session));
    }

    pub(crate) fn set_session_of(&self, root: RootId, session: Option<StateSession>) {
        let sessions = &mut self.targets.lock().sessions;
        match session {
            Some(session) => sessions.insert(root, session),
            None => sessions.remove(&root),
        };
    }

    /// Names the providers to kill if the walk is abandoned.
    pub(crate) fn set_providers(&self, providers: &Arc<Providers>) {
        self.set_providers_of(ONLY_ROOT, providers);
    }

    pub(crate) fn set_providers_of(&self, root: RootId, providers: &Arc<Providers>) {
        let providers = Arc::downgrade(providers);
        self.targets.lock().providers.insert(root, providers);
    }

    pub(crate) fn control(&self) -> Arc<Control> {
        self.targets.lock().control.clone()
    }

    /// A control that was stopped stays so, and the next walk needs a new one.
    pub(crate) fn replace_control(&self) {
        self.targets.lock().control = Arc::default();
    }

    pub(crate) fn drain(&self) {
        self.control().drain();
        self.outputs.event(Event::Stopping(Stop::Drain));
    }

    fn sessions(&self) -> Vec<StateSession> {
        self.targets.lock().sessions.values().cloned().collect()
    }

    fn cancel(&self) {
        let control = self.control();
        control.drain();
        for session in self.sessions() {
            session.refuse_calls();
        }
        self.outputs.event(Event::Stopping(Stop::Interrupt));
        // A provider may never answer, and the listener must stay free for a second interrupt.
        if let Err(error) = thread::Builder::new().spawn(move || control.interrupt()) {
            let detail = format!(
                "A thread could not be started: {error}. Running steps will end by themselves."
            );
            self.outputs
                .report(Diagnostic::warning("The providers were not asked to stop").detail(detail));
        }
    }
}

impl Stoppable for InterruptHandler {
    fn react(&self, reaction: Reaction) {
        for session in self.sessions() {
            session.store_at_once();
        }
        if reaction == Reaction::Cancel {
            return self.cancel();
        }
        self.was_signalled.store(true, Ordering::SeqCst);
        self.decisions.mark_quitting();
        if reaction == Reaction::DrainAndQuit {
            self.drain();
        } else {
            self.cancel();
        }
        self.decisions.send(Decision::Quit);
    }

    /// Saves what is recorded and unlocks, while the walk is still stuck.
    fn release(&self) {
        let Targets {
            sessions,
            providers,
            ..
        } = self.targets.lock().clone();
        let error = Diagnostic::error("Interrupted twice")
            .code(Code::Interrupted)
            .detail("The calls in flight were not waited for.");
        self.outputs.report(error);
        let mut result = ApplyResult::default();
        for session in sessions.values() {
            if let Err(error) = session.abandon() {
                self.outputs.report(error);
            }
            result.state = closing_line(session).filter(|_| sessions.len() == 1);
        }
        let closed = self.outputs.call(move |outputs| {
            if outputs.run.apply.is_some() && outputs.run.finished.is_none() {
                outputs.event(Event::Applied(Arc::new(result)).into());
            }
            // The command's own thread is stuck, and will not get to this.
            _ = outputs.markdown.finish(Err(Failure::already_shown()));
            outputs.close()
        });
        _ = closed.recv_timeout(EXIT_TIMEOUT);
        planwalk_ui::app::restore_terminal();
        let providers: Vec<_> = providers.values().filter_map(Weak::upgrade).collect();
        if !providers.is_empty() {
            for providers in &providers {
                providers.kill_all();
            }
            // A provider's supervisor may be stuck in writing a log line that nobody reads.
            let (done, ended) = mpsc::channel();
            _ = thread::Builder::new().spawn(move || {
                for providers in providers {
                    providers.shut_down();
                }
                _ = done.send(());
            });
            _ = ended.recv_timeout(EXIT_TIMEOUT);
        }
    }
}
