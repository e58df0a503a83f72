//! Carrying out one plan, and summing up how that went.

use std::sync::Arc;

use planwalk_engine::plan::Plan;
use planwalk_engine::{self as engine, ApplyOptions, ApplyOutcome, ChangeOutcome, Context};
use planwalk_lang::config::InputValues;
use planwalk_remote::backend::StateSession;
use planwalk_ui::progress::{ApplyResult, Event};

use super::operation::free_later;
use super::planning::ReadyPlan;
use super::state_lock::{StateLock, closing_line};
use super::timing_files::TimingFiles;
use super::{Job, Operation};
use crate::cli::history::Recording;
use crate::cli::project::{LoadedProject, Project};
use crate::cli::term::{CommandResult, Exit, Failure, Terminal, signals};
use crate::report;

impl Operation<'_> {
    /// Applies, unlocks, and shows every diagnostic. It succeeds if everything went as planned.
    pub(super) fn apply(
        &self,
        job: &Job,
        loaded: &LoadedProject,
        lock: StateLock,
        ready: &ReadyPlan,
    ) -> (CommandResult, Vec<ChangeOutcome>) {
        self.rounds_before.set(0);
        let context = self.engine_context(&job.flags.engine, loaded, &lock);
        let plan = ready.plan.clone();
        let parallelism = context.parallelism;
        let session = lock.session.clone();
        self.outputs
            .send(move |outputs| outputs.will_apply(plan, parallelism, session));
        if ready.keeps_record {
            match Recording::begin(self.terminal, self.project, &ready.plan, &loaded.config) {
                Ok(recording) => self.outputs.send(|outputs| outputs.recording = recording),
                Err(warning) => self.outputs.report(warning),
            }
        }
        let applier = Applier {
            terminal: self.terminal,
            project: self.project,
            keeps_record: ready.keeps_record,
        };
        let mut outcome = applier.apply(&context, &ready.plan, &lock.session, &loaded.inputs);
        self.outputs.report(outcome.diagnostics.clone());
        if let Err(error) = lock.try_release() {
            self.outputs.report(error.clone());
            outcome.diagnostics.push(error);
        }
        let result = result_of(job, &ready.plan, &outcome, &lock.session);
        let succeeded = result.succeeded;
        self.outputs.event(Event::Applied(Arc::new(result)));
        let outcomes = std::mem::take(&mut outcome.outcomes);
        free_later(Box::new(outcome));
        if !succeeded {
            return (Err(Failure::already_shown()), outcomes);
        }
        (Ok(Exit::Success), outcomes)
    }
}

/// Has the engine apply plans in one project.
pub(super) struct Applier<'a> {
    pub terminal: &'a Terminal,
    pub project: &'a Project,
    pub keeps_record: bool,
}

impl Applier<'_> {
    pub(super) fn apply(
        &self,
        context: &Context,
        plan: &Plan,
        session: &StateSession,
        inputs: &InputValues,
    ) -> ApplyOutcome {
        // The outputs have the timings too, but asking them would mean waiting for their reader.
        let timings = TimingFiles::of(self.terminal, self.project).read();
        let estimator = |type_name: &str, operation| {
            timings.usual_of_type(type_name, report::events::verb(operation))
        };
        let options = ApplyOptions {
            variables: inputs.clone(),
            estimator: Some(&estimator),
            who: self.keeps_record.then(planwalk_remote::backend::who),
        };
        let outcome = engine::apply(context, plan, session.recorder(), &options);
        signals::wait_if_exiting();
        outcome
    }
}

/// The session is closed by now, and a failure to close it is among the outcome's diagnostics.
pub(super) fn result_of(
    job: &Job,
    plan: &Plan,
    outcome: &ApplyOutcome,
    session: &StateSession,
) -> ApplyResult {
    let is_done = |change: &ChangeOutcome| *change == ChangeOutcome::Done;
    ApplyResult {
        succeeded: !outcome.diagnostics.has_errors() && outcome.outcomes.iter().all(is_done),
        destroy: job.is_destroy_command,
        state: closing_line(session),
        outcomes: report::events::outcomes(plan, &outcome.outcomes),
        outputs: report::state::outputs(&outcome.state),
        checks: report::state::checks::document(&outcome.state.check_results),
    }
}
