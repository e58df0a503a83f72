//! The loop of plan, review and apply. Without the full screen it goes round once, with flags
//! or a typed `yes` for its answers.

use std::sync::Arc;
use std::time::Instant;

use planwalk_engine::choice::Preview;
use planwalk_engine::plan::Mode;
use planwalk_engine::{PlanOptions, RefreshCache};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_remote::backend::DEFAULT_WORKSPACE;
use planwalk_ui::app::{Capabilities, Decision, Settings};
use planwalk_ui::progress::Event;
use planwalk_ui::render::Layout;
use planwalk_ui::render::live::LogScope;
use planwalk_ui::render::terraform::next_step;
use planwalk_ui::render::terraform::prompts::{self, Approval};

use super::command_line::shell_word;
use super::next::{Audience, Next, PlanFacts, next};
use super::operation::free_later;
use super::planning::ReadyPlan;
use super::selection::Selection;
use super::state_lock::StateLock;
use super::{Gates, Goal, Job, Operation};
use crate::cli::project::LoadedProject;
use crate::cli::term::{self, CommandResult, Exit, Failure};

pub(crate) struct RunLoop<'a> {
    pub(super) operation: &'a Operation<'a>,
    pub(super) job: &'a Job,
    pub(super) gates: Gates,
    /// What the command line asks for.
    pub(super) options: PlanOptions,
    pub(super) selection: Selection,
    pub(super) loaded: LoadedProject,
    lock: Option<StateLock>,
    pub(super) last_refresh: Option<Refresh>,
    /// True until the user asks for another plan.
    is_first: bool,
}

/// What a plan read under the lock that is still held, for later plans to reuse.
pub(super) struct Refresh {
    cache: Arc<RefreshCache>,
    pub began: Instant,
    pub was_reused: bool,
}

pub(super) enum Step {
    /// Read the files again, then plan.
    Reload {
        refresh: bool,
    },
    /// Make a previewed plan the current one.
    Adopt(Box<Preview>),
    Apply(ReadyPlan),
    Wait(Waiting),
    Leave(CommandResult),
}

/// What is being shown while the loop waits for a decision.
pub(super) enum Waiting {
    Review(ReadyPlan),
    /// The question on standard input.
    Approval(ReadyPlan),
    /// The end of an apply or of a failed plan, with what the command gives if it is left now.
    Result(CommandResult),
}

impl<'a> RunLoop<'a> {
    pub(crate) fn new(
        operation: &'a Operation<'a>,
        job: &'a Job,
        gates: Gates,
        options: PlanOptions,
        loaded: LoadedProject,
    ) -> Self {
        Self {
            operation,
            job,
            gates,
            options,
            selection: Selection::new(),
            loaded,
            lock: None,
            last_refresh: None,
            is_first: true,
        }
    }

    /// `warnings` come from loading, and are shown once the screen is up.
    pub(crate) fn run(
        mut self,
        settings: Option<Settings>,
        warnings: Diagnostics,
    ) -> CommandResult {
        let operation = self.operation;
        if self.job.goal == Goal::Refresh {
            operation
                .outputs
                .send(|outputs| outputs.limit(LogScope::Refresh));
        }
        self.check_has_files(&self.loaded)?;
        operation.begin_run(
            settings,
            Capabilities {
                stop: true,
                replan: true,
            },
        )?;
        operation.show_protection(&self.gates);
        operation.outputs.report(warnings);
        let mut step = self.plan()?;
        loop {
            step = match step {
                Step::Reload { refresh } => {
                    self.start_over();
                    if refresh {
                        self.last_refresh = None;
                        self.options.skip_refresh = false;
                    } else if let Some(last) = &mut self.last_refresh {
                        last.cache = Arc::new(last.cache.without_data_sources());
                    }
                    self.reload()?
                }
                Step::Adopt(preview) => {
                    self.start_over();
                    self.adopt(*preview)?
                }
                Step::Apply(ready) => self.apply(ready)?,
                Step::Wait(waiting) => self.decide(waiting, operation.decisions.next())?,
                Step::Leave(result) => {
                    if let Some(lock) = &self.lock {
                        lock.release()?;
                    }
                    return result;
                }
            };
        }
    }

    fn decide(&mut self, waiting: Waiting, decision: Decision) -> Result<Step, Failure> {
        match (waiting, decision) {
            (Waiting::Review(ready), decision) => self.decide_in_review(ready, decision),
            (Waiting::Approval(ready), Decision::Approve { .. }) => Ok(Step::Apply(ready)),
            (Waiting::Approval(ready), _) => self.carry_out(Next::NotApproved, ready),
            (Waiting::Result(_), Decision::Replan { refresh }) => Ok(Step::Reload { refresh }),
            (Waiting::Result(result), Decision::Quit) => Ok(Step::Leave(result)),
            (waiting @ Waiting::Result(_), _) => Ok(Step::Wait(waiting)),
        }
    }

    fn start_over(&mut self) {
        self.is_first = false;
        self.selection.cancel_all();
        self.operation.allow_another_walk();
        self.operation.outputs.event(Event::Planning);
    }

    fn check_has_files(&self, loaded: &LoadedProject) -> Result<(), Diagnostic> {
        if self.options.mode == Mode::Destroy || self.job.goal == Goal::Refresh {
            return Ok(());
        }
        loaded.require_files()
    }

    fn reload(&mut self) -> Result<Step, Failure> {
        let operation = self.operation;
        let mut diagnostics = Diagnostics::new();
        let loaded = diagnostics.attempt(|diagnostics| {
            self.gates = diagnostics.record(Gates::load(operation.project, self.job))?;
            let loaded = self.loaded.reload(
                operation.project,
                &self.job.flags.engine.variables,
                diagnostics,
            )?;
            diagnostics.record(self.check_has_files(&loaded))?;
            Ok(loaded)
        });
        operation.outputs.report(diagnostics);
        let Ok(loaded) = loaded else {
            operation.outputs.event(Event::NoPlan);
            return Ok(self.after_walk(Err(Failure::already_shown())));
        };
        operation.interrupts.set_providers(loaded.providers());
        self.loaded = loaded;
        self.plan()
    }

    /// The options for a plan with the current choices.
    pub(super) fn plan_options(&self) -> PlanOptions {
        PlanOptions {
            variables: self.loaded.inputs.clone(),
            choices: self.selection.choices.clone(),
            reuse: self
                .last_refresh
                .as_ref()
                .map(|refresh| refresh.cache.clone()),
            ..self.options.clone()
        }
    }

    pub(super) fn held_lock(&self) -> Result<&StateLock, Diagnostic> {
        let released = || Diagnostic::internal("A plan is under review without its lock.");
        self.lock.as_ref().ok_or_else(released)
    }

    fn plan(&mut self) -> Result<Step, Failure> {
        let Self { operation, job, .. } = *self;
        operation.show_provider_logs(self.loaded.providers());
        let lock = match self.lock.take() {
            Some(lock) => lock,
            None => {
                operation.lock_state(&job.flags.engine.state, job.goal.access(), &self.loaded)?
            }
        };
        let options = self.plan_options();
        let lock = self.lock.insert(lock);
        let began = Instant::now();
        let (ready, cache) = match operation.plan(job, &self.gates, &self.loaded, lock, &options) {
            Ok(planned) => planned,
            Err(failure) => return Ok(self.after_walk(Err(failure))),
        };
        self.present(ready, cache, began)
    }

    /// Nothing is planned again, so the plan is the very one that the dialog showed.
    fn adopt(&mut self, preview: Preview) -> Result<Step, Failure> {
        let choices = preview.options.choices.clone();
        let cache = preview.options.reuse.clone().unwrap_or_default();
        let lock = self.held_lock()?;
        let ready = match self
            .operation
            .adopt(self.job, &self.gates, &self.loaded, lock, preview)
        {
            Ok(ready) => ready,
            Err(failure) => return Ok(self.after_walk(Err(failure))),
        };
        self.selection.choices = choices;
        self.present(ready, cache, Instant::now())
    }

    /// Goes on with a new plan, which read `cache` and began at `began`.
    fn present(
        &mut self,
        ready: ReadyPlan,
        cache: Arc<RefreshCache>,
        began: Instant,
    ) -> Result<Step, Failure> {
        let Self { operation, job, .. } = *self;
        self.last_refresh = Some(match &self.last_refresh {
            Some(earlier) => Refresh {
                cache,
                began: earlier.began,
                was_reused: true,
            },
            None => Refresh {
                cache,
                began,
                was_reused: false,
            },
        });

        let next = next(job.goal, self.facts(&ready), self.audience());
        let next = self.guard_protected(next, &ready);
        let may_apply = matches!(next, Next::Ask | Next::Apply) && ready.plan.has_changes();
        if may_apply || next == Next::Review {
            self.loaded.prestart_providers();
        }
        // A plan that goes to the review screen is printed when it leaves it.
        if next != Next::Review {
            operation.print_plan(&ready);
        }
        self.carry_out(next, ready)
    }

    pub(super) fn facts(&self, ready: &ReadyPlan) -> PlanFacts {
        PlanFacts {
            has_changes: ready.plan.has_changes(),
            is_complete: ready.plan.is_complete(),
            is_denied: ready.is_denied(),
            is_first: self.is_first,
        }
    }

    fn audience(&self) -> Audience {
        if self.operation.has_screen() {
            Audience::Screen
        } else if self.operation.terminal.may_ask() {
            Audience::Prompt
        } else {
            Audience::Nobody
        }
    }

    pub(super) fn carry_out(&mut self, next: Next, ready: ReadyPlan) -> Result<Step, Failure> {
        if matches!(next, Next::CannotAsk | Next::NotApproved) {
            let outputs = &self.operation.outputs;
            outputs.send(|outputs| outputs.markdown.mark_unapproved());
        }
        match next {
            Next::Deny => Err(ready.denials.into()),
            Next::Review => {
                self.show_review(&ready)?;
                self.find_equivalent_flags(&ready);
                Ok(Step::Wait(Waiting::Review(ready)))
            }
            Next::Ask => {
                self.ask_for_approval(&ready)?;
                Ok(Step::Wait(Waiting::Approval(ready)))
            }
            Next::Apply => Ok(Step::Apply(ready)),
            Next::Finish(exit) => {
                self.print_how_to_apply(&ready);
                free_later(Box::new((ready, self.last_refresh.take())));
                Ok(Step::Leave(Ok(exit)))
            }
            Next::CannotAsk => Err(self.cannot_ask(&ready).into()),
            Next::NotApproved => {
                let cancelled = prompts::cancelled(approval_of(&ready));
                self.operation.outputs.print(format!(
                    "{cancelled}\nThe plan was not approved, so nothing was changed.\n"
                ));
                Err(Failure::already_shown())
            }
        }
    }

    /// Another thread reads the answer, so that a signal can end the wait.
    fn ask_for_approval(&self, ready: &ReadyPlan) -> Result<(), Diagnostic> {
        if self
            .operation
            .outputs
            .call(|outputs| outputs.flush())
            .recv()
            .is_err()
        {
            return Err(
                Diagnostic::error("The plan could not be shown").detail("Nothing was changed.")
            );
        }
        let workspace = Some(ready.plan.origin.workspace.as_str());
        let workspace = workspace.filter(|name| *name != DEFAULT_WORKSPACE);
        let name = self.protected_name(ready);
        let question = prompts::approval(approval_of(ready), workspace, name.as_deref());
        let decisions = self.operation.decision_sender();
        let plan = ready.plan.id.clone();
        let ask = move || {
            let answer = term::ask(&question);
            decisions.send(match answer.as_deref() {
                Some(answer) if answer == name.as_deref().unwrap_or("yes") => {
                    Decision::Approve { plan }
                }
                _ => Decision::Quit,
            });
        };
        match std::thread::Builder::new().name("prompt".into()).spawn(ask) {
            Ok(_) => Ok(()),
            Err(error) => Err(Diagnostic::error("Cannot ask for approval").detail(format!(
                "A thread could not be started: {error}. Nothing was changed."
            ))),
        }
    }

    fn apply(&mut self, ready: ReadyPlan) -> Result<Step, Failure> {
        let Some(lock) = self.lock.take() else {
            return Err(
                Diagnostic::internal("A plan was approved after its lock was released.").into(),
            );
        };
        let last_refresh = self.last_refresh.take();
        let result = self.operation.apply(self.job, &self.loaded, lock, &ready);
        let did_nothing = self.is_first && result.is_ok() && !ready.plan.has_changes();
        free_later(Box::new((ready, last_refresh)));
        if did_nothing {
            return Ok(Step::Leave(Ok(Exit::Success)));
        }
        Ok(self.after_walk(result))
    }

    /// Stays on a result or a failed plan until somebody leaves or plans again. A run that needed
    /// nobody leaves at once, unless somebody has pressed a key.
    fn after_walk(&self, result: CommandResult) -> Step {
        let needed_nobody = self.is_first && self.job.goal == Goal::Apply { auto_approve: true };
        let is_watched = !needed_nobody || self.operation.was_key_pressed();
        if is_watched && self.operation.show_result() {
            return Step::Wait(Waiting::Result(result));
        }
        Step::Leave(result)
    }

    fn print_how_to_apply(&self, ready: &ReadyPlan) {
        if !ready.plan.has_changes() {
            return;
        }
        let terminal = self.operation.terminal;
        let saved = self.job.out.as_ref().map(|path| path.to_string_lossy());
        let is_automated = terminal.environment.get("TF_IN_AUTOMATION").is_some();
        let text = match (terminal.layout(), saved) {
            (Layout::Terraform, _) if is_automated => return,
            (Layout::Terraform, saved) => next_step::text(terminal.program(), saved.as_deref()),
            (Layout::Review, Some(path)) => format!(
                "\nThe plan is saved. To apply exactly this: {} apply {}\n",
                terminal.program(),
                shell_word(&path)
            ),
            (Layout::Review, None) => return,
        };
        self.operation.outputs.send(|outputs| {
            outputs.flush();
            outputs.print(text);
        });
    }
}

fn approval_of(ready: &ReadyPlan) -> Approval {
    match ready.plan.mode {
        Mode::Normal => Approval::Apply,
        Mode::Destroy => Approval::Destroy,
        Mode::RefreshOnly => Approval::RefreshOnly,
    }
}
