//! Starting the screen's tasks, and keeping what is shown, what is previewed and what can be undone.

use std::sync::Arc;

use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_remote::backend::StateSession;
use planwalk_ui::app::workbench::{Answer, Host, Outcome, Snapshot, Task, show_workbench};
use planwalk_ui::app::{Settings, restore_terminal};

use super::edits::Draft;
use super::jobs::{Jobs, RunningProviders, Started};
use super::message::Message;
use super::preview::preview;
use super::reading::{self, Reading, Shown};
use super::storing::{self, Log, Written};
use super::undo::UndoHistory;
use super::workspace::Workspace;
use crate::cli::term::signals::{self, Phase, Registration, Stoppable};
use crate::cli::term::{CommandResult, Exit, Failure, Terminal, cannot_use_terminal};
use crate::report;

pub(crate) struct Workbench {
    shown: Shown,
    /// The edit on the screen.
    draft: Option<Arc<Draft>>,
    history: UndoHistory,
    /// Only this job's messages are ever read, so one that was cancelled changes nothing here.
    job: Option<Started<Message>>,
    is_writing: bool,
    jobs: Jobs,
    log: Arc<Log>,
    signals: Registration,
}

/// What a signal finds to do, apart from a write, which releases its own lock.
struct Leaving {
    terminal: Terminal,
    log: Arc<Log>,
    providers: Arc<RunningProviders>,
}

impl Stoppable for Leaving {
    fn release(&self) {
        restore_terminal();
        self.log.print(&self.terminal);
        self.providers.kill();
    }
}

impl Workbench {
    /// Shows the state that `session` has read, until the screen is left.
    pub(crate) fn run(
        workspace: &Workspace,
        session: &StateSession,
        settings: &Settings,
    ) -> CommandResult {
        let (shown, snapshot) = reading::describe(workspace, session)?;
        let (log, providers) = (Arc::<Log>::default(), Arc::<RunningProviders>::default());
        let leaving = Leaving {
            terminal: workspace.terminal.clone(),
            log: log.clone(),
            providers: providers.clone(),
        };
        let mut workbench = Self {
            shown,
            draft: None,
            history: UndoHistory::default(),
            job: None,
            is_writing: false,
            jobs: Jobs::new(providers),
            log,
            signals: signals::register(Phase::EditingState, Arc::new(leaving))?,
        };
        let result = show_workbench(*snapshot, &mut workbench, settings);
        // The terminal may have gone in the middle of a write.
        if let Some(job) = workbench.job.take().filter(|_| workbench.is_writing) {
            job.stop();
            while job.messages.recv().is_ok() {}
        }
        signals::wait_if_exiting();
        let has_failed = workbench.log.print(&workspace.terminal);
        result.map_err(cannot_use_terminal)?;
        if has_failed {
            return Err(Failure::already_shown());
        }
        Ok(Exit::Success)
    }

    fn show(&mut self, (shown, mut snapshot): Reading) -> Box<Snapshot> {
        self.shown = shown;
        snapshot.has_edit_to_undo = self.history.last(&self.shown).is_some();
        snapshot
    }

    fn finish_write(
        &mut self,
        mut written: Written,
        reading: Result<Reading, Diagnostics>,
    ) -> Answer {
        let mut outcome = Outcome {
            title: "Not stored".to_owned(),
            sentences: written.sentences,
            ..Outcome::default()
        };
        if let (Some(draft), Some(stored)) = (self.draft.take(), written.stored) {
            outcome.title = "Stored".to_owned();
            outcome.address.clone_from(&draft.new_address);
            self.history.record(&self.shown, &draft, stored);
        }
        let mut snapshot = None;
        match reading {
            Ok(reading) => snapshot = Some(self.show(reading)),
            Err(errors) => {
                let stale = "The state could not be read again, so the screen shows it as it was.";
                outcome.sentences.push(stale.to_owned());
                written.diagnostics.extend(errors);
            }
        }
        outcome.diagnostics = report::diagnostic::documents(&written.diagnostics);
        Answer::Ended(outcome, snapshot)
    }
}

impl Host for Workbench {
    fn start(&mut self, task: Task) {
        if let (Task::StopWaiting, Some(job)) = (&task, &self.job) {
            return job.stop();
        }
        self.job = None;
        self.is_writing = matches!(task, Task::Store | Task::StoreWhenFree);
        if !self.is_writing {
            self.draft = None;
        }
        if task == Task::Cancel {
            return;
        }
        let (shown, draft, log) = (self.shown.clone(), self.draft.clone(), self.log.clone());
        let last_edit = self.history.last(&self.shown).cloned();
        self.job = Some(self.jobs.start(move |job| {
            let workspace = &shown.workspace;
            match (task, draft) {
                (Task::Load(name), _) => {
                    reading::read(&workspace.switched_to(&name)).map(Message::Read)
                }
                (Task::ListWorkspaces, _) => {
                    let names = workspace.project.backend(None)?.workspaces()?;
                    Ok(Message::Answer(Answer::Workspaces(names)))
                }
                (Task::FindSources, _) => Ok(Message::Answer(Answer::Sources(reading::sources(
                    workspace,
                )))),
                (Task::Preview(edit), _) => preview(&shown, edit, last_edit, job),
                (task @ (Task::Store | Task::StoreWhenFree), Some(draft)) => {
                    let is_patient = task == Task::StoreWhenFree;
                    Ok(storing::store(&shown, &draft, is_patient, &log, job))
                }
                (Task::Store | Task::StoreWhenFree | Task::StopWaiting | Task::Cancel, _) => {
                    Err(Diagnostic::internal("No edit was previewed.").into())
                }
            }
        }));
    }

    fn next_answer(&mut self) -> Option<Answer> {
        Some(match self.job.as_ref()?.messages.try_recv().ok()? {
            Ok(Message::Answer(answer)) => answer,
            Ok(Message::Read(reading)) => Answer::Loaded(self.show(reading)),
            Ok(Message::Drafted(draft, answer)) => {
                self.draft = Some(Arc::new(draft));
                answer
            }
            Ok(Message::Locked(errors)) => Answer::Locked(Outcome {
                title: "Not stored yet".to_owned(),
                sentences: vec!["Another run has the lock. The edit can wait for it, and is then stored only if the state is still the same.".to_owned()],
                diagnostics: report::diagnostic::documents(&errors),
                address: None,
            }),
            Ok(Message::Written(written, reading)) => self.finish_write(written, reading),
            Err(errors) => {
                let outcome = Outcome {
                    diagnostics: report::diagnostic::documents(&errors),
                    ..Outcome::default()
                };
                Answer::Ended(outcome, None)
            }
        })
    }

    fn interrupt(&mut self) {
        self.signals.interrupt_key()();
    }
}
