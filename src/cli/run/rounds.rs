//! Going on from one round to the next, and offering rounds to a plan that fails without them.

use std::sync::Arc;

use planwalk_engine::plan::{Mode, Plan, no_progress_error};
use planwalk_engine::{
    self as engine, ChangeOutcome, Context, Hooks, MoveSearch, PlanOptions, PlanOutcome,
};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_ui::progress::Event;

use super::command_line::shell_word;
use super::planning::ReadyPlan;
use super::run_loop::Step;
use super::{Goal, Operation, RunLoop};
use crate::cli::term::{CommandResult, Failure};

const OFFER: &str = "With -allow-deferral, what can be planned now is applied first, and the rest \
                     is planned and reviewed after that.";

#[derive(Default)]
pub(super) struct Rounds {
    /// How many rounds that deferred something have been applied.
    pub applied: usize,
    /// The last of those, unless somebody has asked for a new plan since.
    pub previous: Option<Arc<Plan>>,
    /// Whether an apply has left anything for a further round.
    are_unfinished: bool,
    /// Whether the last plan failed, and was found to get further with `-allow-deferral`.
    pub are_on_offer: bool,
}

impl RunLoop<'_> {
    /// Keeps for the next plan just the replacements that a round has not made.
    pub(super) fn note_applied(&mut self, plan: &Plan, outcomes: &[ChangeOutcome], is_done: bool) {
        if !self.rounds.are_unfinished && !plan.has_deferred() {
            return;
        }
        if is_done && plan.has_deferred() {
            self.options.follow(plan);
        }
        self.options.replace = plan.replacements_left(outcomes);
        self.rounds.are_unfinished =
            !is_done || plan.has_deferred() || !self.options.replace.is_empty();
    }

    /// Only this run knows of the replacements that were handed on, however it ends.
    pub(super) fn say_what_remains(&self, result: &CommandResult) {
        let replace = &self.options.replace;
        if self.rounds.are_unfinished && (result.is_err() || !replace.is_empty()) {
            let advice = unfinished_rounds(replace);
            (self.operation.outputs).send(move |outputs| outputs.say(&advice));
        }
    }

    /// Follows a round that was applied in full.
    pub(super) fn begin_next_round(&mut self, applied: Arc<Plan>) -> Step {
        let operation = self.operation;
        if operation.interrupts.control().is_stopping() || operation.decisions.is_quitting() {
            operation
                .outputs
                .report(stopped_between_rounds("This round is applied.".to_owned()));
            return self.after_walk(Err(Failure::already_shown()));
        }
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

    /// Tells of the option after a failure that it may help. On the screen, where a key takes it,
    /// that is tried first. No other run calls its providers a second time.
    pub(super) fn look_for_rounds(
        &mut self,
        outcome: &mut PlanOutcome,
        options: &PlanOptions,
    ) -> Result<(), Diagnostic> {
        let Some(failed) = &outcome.plan else {
            return Ok(());
        };
        let is_for_unknown =
            |error: &Diagnostic| matches!(error.code, Code::UnknownInstances | Code::UnknownImport);
        let may_wait = |error: &Diagnostic| match error.code {
            Code::DestroyPrevented => false,
            Code::ProviderCannotPlan => true,
            _ => is_for_unknown(error) || !failed.half_configured_providers.is_empty(),
        };
        let errors = || outcome.diagnostics.iter().filter(|it| it.is_error());
        if options.allow_deferral
            || self.job.flags.allow_deferral == Some(false)
            || options.mode != Mode::Normal
            || !self.job.plan_will_be_read(&self.gates)
            || !errors().all(may_wait)
            // Only a change that can be made now could let a later round know more.
            || !failed.has_changes()
        {
            return Ok(());
        }
        if !self.is_attended() {
            if errors().all(is_for_unknown) {
                let warning = Diagnostic::warning("This may be planned in rounds");
                outcome.diagnostics.push(warning.detail(OFFER));
            }
            return Ok(());
        }
        let (context, state) = self.context_and_state()?;
        if context.control.is_stopping() {
            return Ok(());
        }
        let context = Context {
            hooks: Hooks::default(),
            ..context
        };
        let options = PlanOptions {
            allow_deferral: true,
            move_search: MoveSearch::Off,
            ..options.clone()
        };
        let trial = engine::plan(&context, &state, &options);
        let helps = |plan: &Plan| !plan.errored && plan.has_deferred() && plan.makes_progress(None);
        if trial.plan.as_ref().is_some_and(helps) {
            self.rounds.are_on_offer = true;
            let warning = Diagnostic::warning("This can be planned in rounds");
            outcome.diagnostics.push(warning.detail(OFFER));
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
        self.rounds_before.set(done);
        self.outputs.send(|outputs| outputs.tell_of_round());
    }
}

pub(super) fn stopped_between_rounds(advice: String) -> Diagnostic {
    Diagnostic::error("The run was stopped before its next round")
        .detail(advice)
        .code(Code::Interrupted)
}

/// The options that hand on to the next round the replacements that it must make.
pub(super) fn replace_flags(replacements: &[ResourceInstance]) -> String {
    let mut flags = String::new();
    for address in replacements {
        flags += &format!(" -replace={}", shell_word(&address.to_string()));
    }
    flags
}

/// How to go on after a round that no other follows in the same run.
pub(super) fn what_remains(applied: &Plan) -> String {
    let flags = format!("-allow-deferral{}", replace_flags(&applied.replace_later));
    format!("This round is applied, and more remain. For the next one, plan again with {flags}")
}

/// How to go on after a run that ends before its last round is applied.
pub(super) fn unfinished_rounds(replacements: &[ResourceInstance]) -> String {
    let flags = replace_flags(replacements);
    format!("The rounds are not finished. To go on, plan again with -allow-deferral{flags}")
}
