//! Carrying out one plan, and accounting for it.

use std::sync::Arc;

use planwalk_ui::progress::{ApplyResult, Event, History};
use planwalk_ui::render::live::summary;

use super::flags::Job;
use super::planning::{ReadyPlan, write_markdown};
use super::screen::history_file;
use super::workspace::{LoadedProject, Lock};
use super::{Operation, free_later};
use crate::report;
use planwalk_engine::plan::Mode;
use planwalk_engine::{self as engine, ApplyOptions, ChangeOutcome};
use planwalk_remote::backend::StateSession;

impl Operation<'_> {
    /// Applies, unlocks, and says whether everything went as planned.
    pub(super) fn apply(
        &self,
        job: &Job,
        prepared: &LoadedProject,
        lock: Lock,
        made: &ReadyPlan,
    ) -> bool {
        let context = self.context(&job.common.engine, prepared, &lock);
        let (plan, parallelism, session) =
            (made.plan.clone(), context.parallelism, lock.session.clone());
        self.view
            .tell(move |views| views.will_apply(plan, parallelism, session));
        let history = self.history();
        let estimator = |type_name: &str, operation| {
            history.usual_of_type(type_name, report::events::verb(operation))
        };
        let options = ApplyOptions {
            variables: prepared.loaded.inputs.clone(),
            estimator: Some(&estimator),
        };
        let outcome = engine::apply(&context, &made.plan, lock.session.recorder(), &options);
        self.stopper.yield_if_given_up();

        let finished = !outcome.diagnostics.has_errors()
            && outcome
                .outcomes
                .iter()
                .all(|fate| *fate == ChangeOutcome::Done);
        self.view.report(outcome.diagnostics);
        let unlocked = lock.release();
        let stored = lock.session.state();
        let is_saved = finished || stored.same_content(&outcome.state);
        let ending = ApplyResult {
            succeeded: finished && unlocked,
            destroy: made.plan.mode == Mode::Destroy,
            state: (unlocked && is_saved).then(|| state_line(&lock.session)),
            outcomes: report::events::outcomes(&made.plan, &outcome.outcomes),
            outputs: report::state::outputs(&outcome.state),
        };
        let succeeded = ending.succeeded;
        self.view.event(Event::Applied(Arc::new(ending)));
        free_later((outcome.state, outcome.inspector));
        self.add_account_to_markdown(job, made) && succeeded
    }

    /// Read afresh, since asking the views would mean waiting for whoever reads them.
    pub(super) fn history(&self) -> History {
        history_file(self.invocation)
            .map(|path| History::decode(&std::fs::read(path).unwrap_or_default()))
            .unwrap_or_default()
    }

    fn add_account_to_markdown(&self, job: &Job, made: &ReadyPlan) -> bool {
        let output = &job.common.output;
        let Some(review) = made.review.as_ref().filter(|_| output.markdown.is_some()) else {
            return true;
        };
        let limit = output.markdown_limit / 2;
        let account = self
            .view
            .ask(move |views| summary::markdown(&views.run, limit))
            .recv();
        let written = write_markdown(output, review, &account.unwrap_or_default());
        written.map_err(|error| self.view.report(error)).is_ok()
    }
}

pub(super) fn state_line(session: &StateSession) -> String {
    format!(
        "state saved, serial {} · lock released",
        session.state().serial
    )
}
