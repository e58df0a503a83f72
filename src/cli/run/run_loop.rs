//! The loop of plan, review and apply. Without the full screen it goes round once for each round
//! of the plan, with flags or a typed `yes` for its answers.

use std::sync::Arc;
use std::time::Instant;

use planwalk_engine::choice::Preview;
use planwalk_engine::plan::Mode;
use planwalk_engine::{self as engine, Context, PlanOptions, PlanOutcome, RefreshCache};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_lang::system::ReadBy;
use planwalk_remote::backend;
use planwalk_ui::app::{Capabilities, Decision, Settings};
use planwalk_ui::progress::Event;
use planwalk_ui::render::live::LogScope;

use super::approval::approval_of;
use super::asking::Answerer;
use super::edits::{AfterWalk, Edits};
use super::fixing::Fixes;
use super::held_lock::NotLocked;
use super::next::{Next, PlanFacts, next};
use super::operation::free_later;
use super::planning::ReadyPlan;
use super::rounds::Rounds;
use super::selection::Selection;
use super::state_lock::StateLock;
use super::{Gates, Goal, Job, Operation};
use crate::cli::project::LoadedProject;
use crate::cli::term::{CommandResult, Exit, Failure, signals};

pub(crate) struct RunLoop<'a> {
    pub(super) operation: &'a Operation<'a>,
    pub(super) job: &'a Job,
    pub(super) gates: Arc<Gates>,
    /// Comes before `selection`, which waits for the plans that dropping this cancels.
    pub(super) fixes: Fixes,
    /// What the command line asks for, and the replacements that fixes have added.
    pub(super) options: PlanOptions,
    pub(super) selection: Selection,
    /// Present once the plan under review has been asked something.
    pub(super) answerer: Option<Answerer>,
    pub(super) loaded: LoadedProject,
    /// The state that the last plan was made from. Its lock may have been released since.
    pub(super) lock: Option<StateLock>,
    /// The backend that the last plan on the screen was made in.
    pub(super) backend: Option<backend::Settings>,
    pub(super) unlock_error: Option<Diagnostic>,
    /// Another run has written the state since the last plan that was shown.
    pub(super) has_state_moved: bool,
    pub(super) edits: Edits,
    pub(super) reviewed_since: Instant,
    pub(super) last_refresh: Option<Refresh>,
    pub(super) rounds: Rounds,
    /// True until the user asks for another plan. A further round does not count as that.
    is_first: bool,
    /// Whether the file of `-out`, if there is one, holds a plan of this run.
    has_saved_plan: bool,
}

/// What a plan read, for later plans to reuse while the state stays as it was.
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
    /// Plan although nobody asked: for the next round, or because an edit overtook the last plan.
    Restart,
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
            gates: Arc::new(gates),
            fixes: Fixes::default(),
            options,
            selection: Selection::new(),
            answerer: None,
            loaded,
            lock: None,
            backend: None,
            unlock_error: None,
            has_state_moved: false,
            edits: Edits::new(&operation.project.environment),
            reviewed_since: Instant::now(),
            last_refresh: None,
            rounds: Rounds::default(),
            is_first: true,
            has_saved_plan: false,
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
        if operation.has_screen() {
            self.watch_files();
        }
        let result = self.take_steps();
        self.say_what_remains(&result);
        result
    }

    fn take_steps(&mut self) -> CommandResult {
        let mut step = self.plan()?;
        loop {
            step = match step {
                Step::Reload { refresh } => {
                    self.is_first = false;
                    self.rounds.previous = None;
                    if refresh {
                        self.last_refresh = None;
                        self.options.skip_refresh = false;
                    }
                    // A key may have come before the news of an edit, which is to be named anyway.
                    self.edits.check();
                    self.reload()?
                }
                Step::Restart => self.reload()?,
                Step::Adopt(preview) => {
                    self.is_first = false;
                    self.start_over();
                    self.withdraw_saved_plan()?;
                    self.adopt(*preview)?
                }
                Step::Apply(ready) => self.apply(ready)?,
                Step::Wait(waiting) => {
                    let decision = self.next_decision(&waiting);
                    self.decide(waiting, decision)?
                }
                Step::Leave(result) => {
                    if let Some(lock) = &self.lock {
                        lock.release()?;
                    }
                    return match self.unlock_error.take().or(self.fixes.failed_write.take()) {
                        Some(error) if result.is_ok() => Err(error.into()),
                        _ => result,
                    };
                }
            };
        }
    }

    fn watch_files(&mut self) {
        let Self { operation, job, .. } = *self;
        let output = &job.flags.output;
        for path in [&job.out, &output.markdown, &output.json_into]
            .into_iter()
            .flatten()
        {
            self.edits.ignore(path);
        }
        if let Some(path) = &job.generate_config_out {
            self.edits.expect_new(path);
        }
        self.edits
            .watch(&operation.outputs, operation.decision_sender());
    }

    /// Whether somebody is at the screen to decide. The first plan of `-auto-approve` needs nobody.
    pub(super) fn is_attended(&self) -> bool {
        self.operation.has_screen() && !self.needs_nobody()
    }

    fn needs_nobody(&self) -> bool {
        self.is_first
            && self.job.goal == (Goal::Apply { auto_approve: true })
            && !self.lacks_confirmation()
    }

    fn next_decision(&mut self, waiting: &Waiting) -> Decision {
        let decisions = &self.operation.decisions;
        match waiting {
            _ if self.edits.is_overtaken() && !decisions.is_quitting() => Decision::CheckFiles,
            Waiting::Review(_) => self.next_decision_in_review(),
            _ => decisions.next(),
        }
    }

    fn decide(&mut self, waiting: Waiting, decision: Decision) -> Result<Step, Failure> {
        match (waiting, decision) {
            (_, Decision::CheckFiles) if self.edits.check() => Ok(Step::Reload { refresh: false }),
            (Waiting::Review(ready), decision) => self.decide_in_review(ready, decision),
            (Waiting::Approval(ready), Decision::Approve { .. }) => Ok(Step::Apply(ready)),
            (Waiting::Approval(ready), _) => self.carry_out(Next::NotApproved, ready),
            (Waiting::Result(_), Decision::Replan { refresh }) => Ok(Step::Reload { refresh }),
            (Waiting::Result(_), Decision::AllowDeferral) if self.rounds.are_on_offer => {
                Ok(self.allow_deferral())
            }
            (Waiting::Result(result), Decision::Quit) => Ok(Step::Leave(result)),
            (waiting, Decision::Fix(decision)) => Ok(self.decide_on_fix(waiting, decision)),
            (waiting @ Waiting::Result(_), _) => Ok(Step::Wait(waiting)),
        }
    }

    fn start_over(&mut self) {
        self.selection.cancel_all();
        self.answerer = None;
        self.fixes.cancel_all();
        self.rounds.are_on_offer = false;
        self.operation.allow_another_walk();
        self.say_why_stale();
        self.operation.outputs.event(Event::Planning);
    }

    fn say_why_stale(&self) {
        let reason = match (self.edits.description(), self.has_state_moved) {
            (Some(edits), true) => format!("{edits}, and the state changed"),
            (Some(edits), false) => edits,
            (None, true) => "The state changed".to_owned(),
            (None, false) => return,
        };
        let outputs = &self.operation.outputs;
        outputs.send_to_screen(|app, _| app.mark_stale(reason));
    }

    fn check_has_files(&self, loaded: &LoadedProject) -> Result<(), Diagnostic> {
        if self.options.mode == Mode::Destroy || self.job.goal == Goal::Refresh {
            return Ok(());
        }
        loaded.require_files()
    }

    fn reload(&mut self) -> Result<Step, Failure> {
        let operation = self.operation;
        self.start_over();
        self.withdraw_saved_plan()?;
        self.edits.begin_reading();
        if let Some(last) = &mut self.last_refresh {
            last.cache = Arc::new(last.cache.without_data_sources());
        }
        let mut diagnostics = Diagnostics::new();
        let loaded = diagnostics.attempt(|diagnostics| {
            self.gates = Arc::new(diagnostics.record(Gates::load(operation.project, self.job))?);
            (self.options.targets, self.options.excludes) = self
                .job
                .targets_and_excludes(operation.project, diagnostics);
            diagnostics.check()?;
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
            return Ok(self.after_failed_plan(Failure::already_shown()));
        };
        if !Arc::ptr_eq(loaded.providers(), self.loaded.providers()) {
            // Another version of a provider may read the same object differently.
            self.last_refresh = None;
        }
        operation.interrupts.set_providers(loaded.providers());
        self.loaded = loaded;
        self.plan()
    }

    /// The next plan may fail or be denied, and `-out` must not be left with the one before it.
    fn withdraw_saved_plan(&mut self) -> Result<(), Diagnostic> {
        if std::mem::take(&mut self.has_saved_plan) {
            self.operation.remove_saved_plan(self.job)?;
        }
        Ok(())
    }

    /// The options for a plan with the current choices.
    pub(super) fn plan_options(&self) -> PlanOptions {
        PlanOptions {
            variables: self.loaded.inputs.clone(),
            choices: self.selection.choices.clone(),
            move_search: if self.job.plan_will_be_read(&self.gates) {
                engine::MoveSearch::Quick
            } else {
                engine::MoveSearch::Off
            },
            reuse: self
                .last_refresh
                .as_ref()
                .map(|refresh| refresh.cache.clone()),
            ..self.options.clone()
        }
    }

    /// The state that the current plan was made from. A preview needs no lock on it, for it
    /// writes nothing, and an approval checks that the state is still the same.
    pub(super) fn opened_state(&self) -> Result<&StateLock, Diagnostic> {
        let missing = || Diagnostic::internal("A plan is being made without its state.");
        self.lock.as_ref().ok_or_else(missing)
    }

    /// What another walk beside the current plan starts from.
    pub(super) fn context_and_state(&self) -> Result<(Context, Arc<State>), Diagnostic> {
        let (flags, lock) = (&self.job.flags.engine, self.opened_state()?);
        let context = self.operation.engine_context(flags, &self.loaded, lock);
        Ok((context, lock.session.state()))
    }

    fn plan(&mut self) -> Result<Step, Failure> {
        let Self { operation, job, .. } = *self;
        operation.show_provider_logs(self.loaded.providers());
        if operation.has_screen() {
            self.follow_backend();
        }
        if let Err(NotLocked::Failed(errors)) = self.take_lock(false) {
            if self.is_first {
                return Err(errors.into());
            }
            return Ok(self.after_failure_to_lock(errors));
        }
        self.say_why_stale();
        let options = self.plan_options();
        let lock = self.opened_state()?;
        operation.expect_destination(job, &self.loaded, lock);
        let context = operation.engine_context(&job.flags.engine, &self.loaded, lock);
        let began = Instant::now();
        if self.is_attended() {
            self.edits.begin_walk(&context.control);
        }
        let mut outcome = engine::plan(&context, &lock.session.state(), &options);
        signals::wait_if_exiting();
        if outcome.plan.is_some() {
            self.keep_refresh(outcome.refresh_cache.clone(), began);
        }
        if self.is_attended() && !operation.decisions.is_quitting() {
            match self.edits.end_walk() {
                AfterWalk::Current => {}
                AfterWalk::Restless(error) => outcome.diagnostics.push(*error),
                AfterWalk::Overtaken => {
                    free_later(Box::new(outcome));
                    return Ok(Step::Restart);
                }
            }
        }
        if operation.has_screen() && matches!(job.goal, Goal::Plan { .. }) {
            self.release_lock();
        }
        let options = self.plan_options();
        let ready = self.finish_plan(outcome, &options, job.generate_config_out.as_deref());
        if self.fixes.of_failure.is_some() {
            // That fix is for the state that has just been planned.
            self.has_state_moved = false;
        }
        if let Some(path) = &job.generate_config_out {
            let reads = operation.project.environment.reads();
            reads.note_file(&operation.project.path(path), ReadBy::Loader);
        }
        match ready {
            Ok(ready) => self.present(ready),
            Err(failure) => Ok(self.after_failed_plan(failure)),
        }
    }

    /// Nothing is planned again, so the plan is the very one that the dialog showed.
    fn adopt(&mut self, preview: Preview) -> Result<Step, Failure> {
        let cache = preview.options.reuse.clone().unwrap_or_default();
        let outcome = PlanOutcome {
            plan: Some(preview.plan),
            inspector: Some(preview.inspector),
            refresh_cache: cache.clone(),
            diagnostics: preview.warnings,
        };
        // The file for `-generate-config-out` has been written already.
        let ready = match self.finish_plan(outcome, &preview.options, None) {
            Ok(ready) => ready,
            Err(failure) => return Ok(self.after_failed_plan(failure)),
        };
        self.selection.choices = preview.options.choices;
        self.keep_refresh(cache, Instant::now());
        self.present(ready)
    }

    /// Keeps what a walk that began at `began` has read, even if it failed or was stopped.
    fn keep_refresh(&mut self, cache: Arc<RefreshCache>, began: Instant) {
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
    }

    /// Goes on with a new plan.
    fn present(&mut self, ready: ReadyPlan) -> Result<Step, Failure> {
        let Self { operation, job, .. } = *self;
        self.has_saved_plan |= !ready.is_denied();
        if let Some(step) = self.stop_without_progress(&ready) {
            return Ok(step);
        }
        let mut next = next(job.goal, self.facts(&ready), operation.audience());
        if ready.plan.has_changes() {
            next = operation.guard_protected(job, next, self.protected_name(&ready).as_deref());
        }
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
            has_changes: ready.plan.has_changes() || ready.plan.has_deferred(),
            is_denied: ready.is_denied(),
            is_first: self.is_first,
        }
    }

    pub(super) fn carry_out(&mut self, next: Next, ready: ReadyPlan) -> Result<Step, Failure> {
        let Self { operation, job, .. } = *self;
        let approval = approval_of(ready.plan.mode);
        if matches!(next, Next::CannotAsk | Next::NotApproved) {
            let outputs = &operation.outputs;
            outputs.send(|outputs| outputs.markdown.mark_unapproved());
        }
        match next {
            Next::Deny => Err(ready.denials.into()),
            Next::Review => {
                self.begin_review(&ready)?;
                self.find_equivalent_flags(&ready);
                Ok(Step::Wait(Waiting::Review(ready)))
            }
            Next::Ask => {
                let (plan, name) = (&ready.plan, self.protected_name(&ready));
                operation.ask_for_approval(
                    &plan.id,
                    approval,
                    Some(&plan.origin.workspace),
                    name,
                )?;
                Ok(Step::Wait(Waiting::Approval(ready)))
            }
            Next::Apply => Ok(Step::Apply(ready)),
            Next::Finish(exit) => {
                if ready.plan.has_changes() {
                    operation.print_how_to_apply(job, ready.noun());
                }
                free_later(Box::new((ready, self.last_refresh.take())));
                Ok(Step::Leave(Ok(exit)))
            }
            Next::CannotAsk => Err(operation
                .cannot_ask(job, self.protected_name(&ready))
                .into()),
            Next::NotApproved => {
                let is_fixed = self.fixes.last().is_some();
                let done = if is_fixed { "applied" } else { "changed" };
                operation.print_not_approved(approval, ready.noun(), done, self.rounds.applied);
                Err(Failure::already_shown())
            }
        }
    }

    fn apply(&mut self, ready: ReadyPlan) -> Result<Step, Failure> {
        self.edits.stop();
        self.settle_fixes();
        let Some(lock) = self.lock.take().filter(|lock| !lock.is_released()) else {
            return Err(
                Diagnostic::internal("A plan was approved after its lock was released.").into(),
            );
        };
        let last_refresh = self.last_refresh.take();
        let (result, outcomes) = self.operation.apply(self.job, &self.loaded, lock, &ready);
        self.note_applied(&ready.plan, &outcomes, result.is_ok());
        let did_nothing = self.is_first && result.is_ok() && !ready.plan.has_changes();
        let has_next_round = result.is_ok() && ready.plan.has_deferred();
        let applied = has_next_round.then(|| ready.plan.clone());
        free_later(Box::new((ready, last_refresh)));
        if let Some(applied) = applied {
            return Ok(self.begin_next_round(applied));
        }
        if did_nothing && self.rounds.applied == 0 {
            return Ok(Step::Leave(Ok(Exit::Success)));
        }
        Ok(self.after_walk(result))
    }

    pub(super) fn after_failure_to_lock(&mut self, errors: Diagnostics) -> Step {
        self.operation.outputs.report(errors);
        self.operation.outputs.event(Event::NoPlan);
        self.after_failed_plan(Failure::already_shown())
    }

    /// An error screen holds no lock, and follows edits as the review does.
    pub(super) fn after_failed_plan(&mut self, failure: Failure) -> Step {
        if self.operation.has_screen() {
            self.release_lock();
            self.edits.begin_showing();
            self.offer_for_failure();
        }
        self.after_walk(Err(failure))
    }

    /// Stays on a result or a failed plan until somebody leaves or plans again. A run that needed
    /// nobody leaves at once, unless somebody has pressed a key.
    pub(super) fn after_walk(&self, result: CommandResult) -> Step {
        let is_watched = !self.needs_nobody() || self.operation.was_key_pressed();
        if is_watched && self.operation.show_result() {
            return Step::Wait(Waiting::Result(result));
        }
        Step::Leave(result)
    }
}
