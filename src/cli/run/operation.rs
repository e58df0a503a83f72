//! What surrounds a command that walks the graph: its outputs, interrupts and decisions.

use std::cell::{Cell, OnceCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use planwalk_engine::Context;
use planwalk_engine::provider::Providers;
use planwalk_lang::diag::Diagnostic;
use planwalk_ui::app::{Capabilities, Decision, Interrupt, Response, Settings};
use planwalk_ui::progress::Event;

use super::decisions::Decisions;
use super::interrupts::InterruptHandler;
use super::state_lock::StateLock;
use super::{DecisionSender, OutputHandle};
use crate::cli::flags::{EngineFlags, OutputFlags};
use crate::cli::project::{LoadedProject, Project};
use crate::cli::term::signals::{self, Phase, Registration, Stoppable};
use crate::cli::term::{CommandResult, Terminal};
use crate::report;

/// A command's links to the person or pipeline that runs it.
pub(crate) struct Operation<'a> {
    pub(super) terminal: &'a Terminal,
    pub(super) project: &'a Project,
    pub outputs: OutputHandle,
    pub(super) interrupts: Arc<InterruptHandler>,
    pub(super) decisions: Decisions,
    /// Lasts until the outputs are closed, which can take as long as their reader likes.
    signals: OnceCell<Registration>,
    has_screen: Cell<bool>,
    /// How many rounds the plan that is being made or reviewed comes after.
    pub(super) rounds_before: Cell<usize>,
}

impl<'a> Operation<'a> {
    /// Runs `work` between opening the outputs and closing them, and shows its errors on them.
    pub(crate) fn run(
        terminal: &'a Terminal,
        project: &'a Project,
        flags: &OutputFlags,
        work: impl FnOnce(&Operation) -> CommandResult,
    ) -> CommandResult {
        let operation = Self::start(terminal, project, flags)?;
        match catch_unwind(AssertUnwindSafe(|| work(&operation))) {
            Ok(result) => operation.finish(result),
            Err(panic) => {
                // Unwinding has released the lock, but another thread still has the terminal.
                _ = operation.outputs.close();
                resume_unwind(panic)
            }
        }
    }

    fn start(
        terminal: &'a Terminal,
        project: &'a Project,
        flags: &OutputFlags,
    ) -> Result<Self, Diagnostic> {
        let outputs = OutputHandle::start(terminal, project, flags)?;
        let decisions = Decisions::new();
        Ok(Self {
            terminal,
            project,
            interrupts: Arc::new(InterruptHandler::new(outputs.clone(), decisions.sender())),
            outputs,
            decisions,
            signals: OnceCell::new(),
            has_screen: Cell::new(false),
            rounds_before: Cell::new(0),
        })
    }

    fn finish(self, mut result: CommandResult) -> CommandResult {
        if let Err(failure) = &mut result {
            let diagnostics = failure.diagnostics.clone();
            let shown = self
                .outputs
                .call(|outputs| outputs.diagnostics(diagnostics));
            // If the outputs have crashed, the caller is left to print these.
            if shown.recv().is_ok() {
                failure.diagnostics = Default::default();
            }
        }
        match (self.outputs.close(), result) {
            (Ok(()), result) => result,
            (Err(error), Ok(_)) => Err(error.into()),
            (Err(error), Err(mut failure)) => {
                failure.diagnostics.push(error);
                Err(failure)
            }
        }
    }

    /// Takes over signals for a walk. Until the state is about to be locked, their default effect
    /// is the right one.
    pub(crate) fn stop_on_signals(&self) -> Result<&Registration, Diagnostic> {
        self.register_for_signals(Phase::Running, self.interrupts.clone())
    }

    /// An operation is registered once, and later calls change nothing.
    pub(crate) fn register_for_signals(
        &self,
        phase: Phase,
        target: Arc<dyn Stoppable>,
    ) -> Result<&Registration, Diagnostic> {
        if let Some(registration) = self.signals.get() {
            return Ok(registration);
        }
        let registration = signals::register(phase, target)?;
        Ok(self.signals.get_or_init(|| registration))
    }

    /// Lets another walk run after one that was stopped, unless the command is quitting.
    pub(super) fn allow_another_walk(&self) {
        if self.decisions.is_quitting() {
            return;
        }
        if let Some(registration) = self.signals.get() {
            registration.forget_interrupts();
        }
        self.interrupts.replace_control();
        // A signal that came just now may have stopped the old control.
        if self.decisions.is_quitting() {
            self.interrupts.control().drain();
        }
    }

    /// The workspace that the command began in. It stays there even if another is selected meanwhile.
    pub(super) fn workspace(&self) -> Result<&str, Diagnostic> {
        self.project.pin_workspace()
    }

    pub(crate) fn decision_sender(&self) -> DecisionSender {
        self.decisions.sender()
    }

    /// Takes over signals, and opens the full screen for a run if there are settings for it.
    pub(super) fn begin_run(
        &self,
        settings: Option<Settings>,
        capabilities: Capabilities,
    ) -> Result<(), Diagnostic> {
        let interrupt_key = self.stop_on_signals()?.interrupt_key();
        let Some(settings) = settings else {
            return Ok(());
        };
        let title = format!("{} · {}", self.project.name(), self.workspace()?);
        let decisions = self.decisions.sender();
        let interrupts = self.interrupts.clone();
        let on_response = move |response: Response| {
            if let Some(decision) = response.decision {
                decisions.send(decision);
            }
            match response.interrupt {
                Some(Interrupt::Drain) => interrupts.drain(),
                Some(Interrupt::Cancel) => interrupt_key(),
                None => {}
            }
        };
        self.open_screen(settings, title, capabilities, Box::new(on_response));
        Ok(())
    }

    /// If the terminal cannot be taken, the command goes on in plain lines.
    pub(crate) fn open_screen(
        &self,
        settings: Settings,
        title: String,
        capabilities: Capabilities,
        on_response: Box<dyn Fn(Response) + Send>,
    ) {
        self.has_screen.set(
            self.outputs
                .open_screen(settings, title, capabilities, on_response),
        );
    }

    /// Whether the full screen was opened.
    pub(super) fn has_screen(&self) -> bool {
        self.has_screen.get()
    }

    /// Whether anybody has pressed a key on the full screen.
    pub(super) fn was_key_pressed(&self) -> bool {
        self.has_screen()
            && self
                .outputs
                .call(|outputs| outputs.was_key_pressed())
                .recv()
                == Ok(true)
    }

    /// Leaves a result or a failed plan on the full screen, and says whether a decision will follow.
    pub(super) fn show_result(&self) -> bool {
        if !self.has_screen() || self.decisions.is_quitting() {
            return false;
        }
        self.outputs
            .send_to_screen(|app, run| app.await_decision(run));
        true
    }

    /// Stays on the result, for a command that cannot plan again.
    pub(crate) fn wait_until_left(&self) {
        if self.show_result() {
            while self.decisions.next() != Decision::Quit {}
        }
    }

    /// Sends the providers' own output to the full screen's log.
    pub(super) fn show_provider_logs(&self, providers: &Providers) {
        if !self.has_screen() {
            return;
        }
        let outputs = self.outputs.clone();
        providers.set_log_sink(Arc::new(move |line| {
            outputs.event(Event::Log {
                address: line.address.as_ref().map(report::events::address),
                text: format!("provider: {}", line.text),
            });
        }));
    }

    pub(crate) fn engine_context(
        &self,
        flags: &EngineFlags,
        loaded: &LoadedProject,
        lock: &StateLock,
    ) -> Context {
        Context {
            workspace: lock.session.workspace().to_owned(),
            parallelism: flags.parallelism.get(),
            hooks: self.outputs.hooks(),
            control: self.interrupts.control(),
            ..self
                .project
                .engine_context(loaded.config.clone(), loaded.providers().clone())
        }
    }
}

/// Freeing a large plan or walk takes long enough to notice, and the process need not wait for it.
pub(super) fn free_later(garbage: Box<dyn Send>) {
    // If no thread can be started, the closure is dropped here, and the garbage with it.
    _ = std::thread::Builder::new().spawn(move || drop(garbage));
}
