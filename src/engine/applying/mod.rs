//! Applying: walk the step graph, and record each result before anything builds on it.

mod apply_instance;
mod change_step;
mod destroy;
mod evaluate;

mod save_result;
mod state_writer;
#[cfg(test)]
mod tests;
mod variables;
mod walk;

use std::sync::Arc;
use std::time::Duration;

pub use variables::inputs_for_apply;

use super::declarations::Declarations;
use super::evaluation::{Evaluation, Inspector, ProviderPool};
use super::{ChangeOutcome, Context, Operation, ordering};
use crate::plan::{Action, Plan};
use planwalk_lang::config::InputValues;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::eval::functions::{Phase, ResultRecord};
use planwalk_lang::state::{Recorder, State};

/// How long an operation on a resource type usually takes.
pub(crate) type Estimator<'a> = &'a (dyn Fn(&str, Operation) -> Option<Duration> + Sync);

#[derive(Clone, Default)]
pub struct ApplyOptions<'a> {
    /// Supplies the ephemeral variables. Any other must equal the plan's, unless it comes from the
    /// environment or an automatic file.
    pub variables: InputValues,
    pub estimator: Option<Estimator<'a>>,
    /// Who is applying, for the record. Without it the state is left with no record.
    pub who: Option<String>,
}

#[must_use]
pub struct ApplyOutcome {
    /// Already given to the recorder's `finish`, unless the apply could not begin.
    pub state: State,
    /// One for each of the plan's changes.
    pub outcomes: Vec<ChangeOutcome>,
    /// Holds an error unless every change is done and the state was stored.
    pub diagnostics: Diagnostics,
    /// Holds the walk's values, so that the caller chooses when they are freed. Only what the
    /// changes, outputs and conditions need was evaluated.
    pub inspector: Option<Inspector>,
}

/// Carries out a plan, calling the recorder's `begin` and `finish`. Call it for a plan without
/// changes too, to store what the refresh found.
pub fn apply(
    context: &Context,
    plan: &Plan,
    recorder: &dyn Recorder,
    options: &ApplyOptions<'_>,
) -> ApplyOutcome {
    let mut diagnostics = Diagnostics::new();
    if let Ok(outcome) = diagnostics.record(try_apply(context, plan, recorder, options)) {
        return outcome;
    }
    let outcomes = plan.changes.iter().map(|change| match change.action {
        Action::NoOp => ChangeOutcome::Done,
        _ => ChangeOutcome::Skipped,
    });
    ApplyOutcome {
        state: State::clone(&plan.prior_state),
        outcomes: outcomes.collect(),
        diagnostics,
        inspector: None,
    }
}

fn try_apply(
    context: &Context,
    plan: &Plan,
    recorder: &dyn Recorder,
    options: &ApplyOptions<'_>,
) -> Result<ApplyOutcome, Diagnostics> {
    let refuse = |detail| {
        Err(Diagnostic::error("The plan cannot be applied")
            .detail(detail)
            .into())
    };
    if plan.errored {
        return refuse("Planning failed, so the plan is incomplete.");
    }
    if plan
        .changes
        .iter()
        .any(|change| change.generated_config.is_some())
    {
        return refuse(
            "It was made with generated configuration. Review that file, and plan again.",
        );
    }
    let graph = Arc::new(Declarations::build(&context.config, &plan.prior_state)?);
    let inputs = inputs_for_apply(&context.config, plan, &options.variables)?;
    let mut evaluation = Evaluation::new(context, &graph, Phase::Apply, inputs);
    evaluation.module_instances =
        ordering::module_instances_of(&graph, plan, context.overrides.as_deref())?;
    evaluation.function_context.plan_timestamp = Some(plan.timestamp.clone());
    evaluation.function_context.results =
        Arc::new(ResultRecord::from_digests(plan.function_results.clone()));
    let pool = ProviderPool::new(context);
    let outcome = walk::Applying::new(
        context,
        &evaluation,
        &pool,
        plan,
        recorder,
        options.who.as_deref(),
    )?
    .run_steps(options.estimator);
    Ok(ApplyOutcome {
        inspector: Some(Inspector(Arc::new(evaluation))),
        ..outcome
    })
}
