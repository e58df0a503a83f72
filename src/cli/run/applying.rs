//! Carrying out one plan, and summing up how that went.

use std::sync::Arc;

use planwalk_engine::{self as engine, ApplyOptions, ChangeOutcome};
use planwalk_ui::progress::{ApplyResult, Event};

use super::operation::free_later;
use super::planning::ReadyPlan;
use super::state_lock::{StateLock, closing_line};
use super::timing_files::TimingFiles;
use super::{Job, Operation};
use crate::cli::history::Recording;
use crate::cli::project::LoadedProject;
use crate::cli::term::{CommandResult, Exit, Failure, signals};
use crate::report;

impl Operation<'_> {
    /// Applies, unlocks, and shows every diagnostic. It succeeds if everything went as planned.
    pub(super) fn apply(
        &self,
        job: &Job,
        loaded: &LoadedProject,
        lock: StateLock,
        ready: &ReadyPlan,
    ) -> CommandResult {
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
        // The outputs have the timings too, but asking them would mean waiting for their reader.
        let timings = TimingFiles::of(self.terminal, self.project).read();
        let estimator = |type_name: &str, operation| {
            timings.usual_of_type(type_name, report::events::verb(operation))
        };
        let options = ApplyOptions {
            variables: loaded.inputs.clone(),
            estimator: Some(&estimator),
            who: ready.keeps_record.then(planwalk_remote::backend::who),
        };
        let outcome = engine::apply(&context, &ready.plan, lock.session.recorder(), &options);
        signals::wait_if_exiting();

        let is_complete = !outcome.diagnostics.has_errors()
            && outcome
                .outcomes
                .iter()
                .all(|change| *change == ChangeOutcome::Done);
        self.outputs.report(outcome.diagnostics);
        let is_unlocked = lock.release().is_ok();
        let succeeded = is_complete && is_unlocked;
        let result = ApplyResult {
            succeeded,
            destroy: job.is_destroy_command,
            state: closing_line(&lock.session),
            outcomes: report::events::outcomes(&ready.plan, &outcome.outcomes),
            outputs: report::state::outputs(&outcome.state),
            checks: report::state::checks::document(&outcome.state.check_results),
        };
        self.outputs.event(Event::Applied(Arc::new(result)));
        free_later(Box::new((outcome.state, outcome.inspector)));
        if !succeeded {
            return Err(Failure::already_shown());
        }
        Ok(Exit::Success)
    }
}
