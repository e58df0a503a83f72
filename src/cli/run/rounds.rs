//! Going on from one round to the next, and offering rounds to a plan that fails without them.

use std::sync::Arc;

use planwalk_engine::plan::{Mode, Plan, no_progress_error};
use planwalk_engine::{self as engine, Context, Hooks, MoveSearch, PlanOptions, PlanOutcome};
use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_ui::progress::Event;

use super::command_line::shell_word;
use super::planning::ReadyPlan;
use super::run_loop::Step;
use super::{Goal, Operation, RunLoop};
use crate::cli::term::Failure;

#[derive(Default)]
pub(super) struct Rounds {
    /// How many rounds that deferred something have been applied.
    pub applied: usize,
    /// The last of those, unless somebody has asked for a new plan since.
    pub previous: Option<Arc<Plan>>,
    /// Whether the last plan failed, and was found to get further with `-allow-deferral`.
    pub are_on_offer: bool,
}

impl RunLoop<'_> {
    /// Follows a round that was applied in full.
    pub(super) fn begin_next_round(&mut self, applied: Arc<Plan>) -> Step {
        let operation = self.operation;
        if operation.interrupts.control().is_stopping() || operation.decisions.is_quitting() {
            operation
                .outputs
                .report(stopped_between_rounds(what_remains(&applied)));
            return self.after_walk(Err(Failure::already_shown()));
        }
        self.options.follow(&applied);
        self.rounds.previous = Some(applied);
        self.rounds.applied += 1;
        operation.tell_of_round(self.rounds.applied);
        Step::Restart
    }

    /// Fails an apply whose next round would be no different. A plan that choices have narrowed is
    /// left to the review, where they can be taken back.
    pub(super) fn stop_without_progress(&mut self, ready: &ReadyPlan) -> Option<Step> {
        let is_stuck = matches!(self.job.goal, Goal::Apply { .. })
            && !ready.plan.makes_progress(self.rounds.previous.as_deref())
            && self.selection.choices.is_empty();
        if !is_stuck {
            return None;
        }
        self.operation.print_plan(ready);
        let outputs = &self.operation.outputs;
        outputs.report(no_progress_error([("", &*ready.plan)]));
        outputs.event(Event::NoPlan);
        Some(self.after_failed_plan(Failure::already_shown()))
    }

    /// Plans a failure again with deferral, and tells of the option if that plan can be applied.
    pub(super) fn look_for_rounds(
        &mut self,
        outcome: &mut PlanOutcome,
        options: &PlanOptions,
    ) -> Result<(), Diagnostic> {
        let Some(failed) = &outcome.plan else {
            return Ok(());
        };
        let may_wait = |error: &Diagnostic| {
            let codes = [
                Code::UnknownInstances,
                Code::UnknownImport,
                Code::ProviderCannotPlan,
            ];
            codes.contains(&error.code) || !failed.awaited_providers.is_empty()
        };
        let mut errors = outcome.diagnostics.iter().filter(|it| it.is_error());
        if options.allow_deferral
            || options.mode != Mode::Normal
            || !self.job.plan_will_be_read(&self.gates)
            || !errors.all(may_wait)
        {
            return Ok(());
        }
        let (context, state) = self.context_and_state()?;
        let context = Context {
            hooks: Hooks::default(),
            ..context
        };
        // Only a change that can be made now could let a later round know more.
        if !failed.has_changes() || context.control.is_stopping() {
            return Ok(());
        }
        let options = PlanOptions {
            allow_deferral: true,
            move_search: MoveSearch::Off,
            ..options.clone()
        };
        let trial = engine::plan(&context, &state, &options);
        let helps = |plan: &Plan| !plan.errored && plan.has_deferred() && plan.makes_progress(None);
        if trial.plan.as_ref().is_some_and(helps) {
            self.rounds.are_on_offer = true;
            outcome
                .diagnostics
                .push(Diagnostic::warning("This can be planned in rounds").detail(
                    "With -allow-deferral, what can be planned now is applied first, and the rest \
                     is planned and reviewed after that.",
                ));
        }
        Ok(())
    }

    /// Takes up the offer, as if the command line had the option.
    pub(super) fn allow_deferral(&mut self) -> Step {
        self.options.allow_deferral = true;
        Step::Reload { refresh: false }
    }
}

impl Operation<'_> {
    /// `done` rounds are applied.
    pub(super) fn tell_of_round(&self, done: usize) {
        let heading = format!("Round {done} is applied. This is round {}.", done + 1);
        let text = format!("\n{heading}\n\n");
        self.outputs.send(|outputs| outputs.print_for_good(text));
        self.outputs
            .send_to_screen(|app, _| app.tell_of_round(heading));
    }
}

pub(super) fn stopped_between_rounds(advice: String) -> Diagnostic {
    Diagnostic::error("The run was stopped before its next round")
        .detail(advice)
        .code(Code::Interrupted)
}

/// The options that hand on to the next round the replacements that it must make.
pub(super) fn replace_flags(applied: &Plan) -> String {
    let mut flags = String::new();
    for address in &applied.replace_later {
        flags += &format!(" -replace={}", shell_word(&address.to_string()));
    }
    flags
}

/// How to go on after a round that no other follows in the same run.
pub(super) fn what_remains(applied: &Plan) -> String {
    let flags = format!("-allow-deferral{}", replace_flags(applied));
    format!("This round is applied, and more remain. For the next one, plan again with {flags}")
}
