//! Planning a choice beside the current plan.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::addresses;
use super::difference::{Comparison, Difference};
use crate::plan::{Change, Plan};
use crate::{Choices, Context, Hooks, Inspector, PlanOptions};
use planwalk_lang::addr::Target;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_lang::state::State;

/// Changes are named by their indexes in the current plan.
#[derive(Clone, Debug)]
pub enum Choice {
    Skip(Vec<usize>),
    /// Leave out all other changes, but for those that these need.
    Keep(Vec<usize>),
    /// Take these addresses out of the earlier [`Choices`].
    Undo(Vec<Target>),
}

/// A plan that is ready to take the place of the current one.
pub struct Preview {
    pub plan: Plan,
    /// The options that make this plan. Their refresh cache holds all that was read for it.
    pub options: PlanOptions,
    pub difference: Difference,
    pub inspector: Inspector,
    pub warnings: Diagnostics,
}

/// Plans `choice` on top of `options`, which `current` was made with, and compares the two plans.
/// It sends no events. Nothing is read again that the options' refresh cache holds.
pub fn preview(
    context: &Context,
    state: &State,
    options: &PlanOptions,
    current: &Plan,
    choice: &Choice,
) -> Result<Preview, Diagnostics> {
    let chosen = chosen_changes(choice, current)?;
    let mut options = PlanOptions {
        choices: choices_after(choice, &chosen, current, options),
        ..options.clone()
    };
    let context = Context {
        hooks: Hooks::default(),
        ..context.clone()
    };
    let outcome = crate::plan(&context, state, &options);
    let mut diagnostics = outcome.diagnostics;
    if context.control.is_stopping() {
        diagnostics.push(Diagnostic::error("Planning was stopped").code(Code::Interrupted));
    }
    if diagnostics.has_errors() {
        return Err(diagnostics);
    }
    let (Some(plan), Some(inspector)) = (outcome.plan, outcome.inspector) else {
        return Err(Diagnostic::internal("Planning gave neither a plan nor an error.").into());
    };
    options.reuse = Some(outcome.refresh_cache);
    let comparison = Comparison {
        current,
        new: &plan,
        choice,
        chosen: chosen.iter().map(|change| &change.address).collect(),
        choices: &options.choices,
        graph: &inspector.0.graph,
    };
    let difference = comparison.difference();
    Ok(Preview {
        plan,
        options,
        difference,
        inspector,
        warnings: diagnostics,
    })
}

/// The changes that a choice names, in address order.
fn chosen_changes<'a>(choice: &Choice, plan: &'a Plan) -> Result<Vec<&'a Change>, Diagnostic> {
    let (Choice::Skip(indexes) | Choice::Keep(indexes)) = choice else {
        return Ok(Vec::new());
    };
    let changes = indexes
        .iter()
        .map(|at| plan.changes.get(*at).map(Arc::as_ref));
    match changes.collect::<Option<Vec<_>>>() {
        Some(mut changes) if !changes.is_empty() => {
            changes.sort_by_key(|change| &change.address);
            Ok(changes)
        }
        _ => Err(Diagnostic::internal(
            "The choice names no change of the current plan.",
        )),
    }
}

fn choices_after(
    choice: &Choice,
    chosen: &[&Change],
    current: &Plan,
    options: &PlanOptions,
) -> Choices {
    let instances: Vec<_> = chosen.iter().map(|it| &it.address.instance).collect();
    let named = addresses::name(&instances, current, options);
    let mut choices = options.choices.clone();
    match choice {
        Choice::Skip(_) => choices.skipped.extend(named),
        // A new keep replaces the old one, because it chooses from the plan that the old one made.
        Choice::Keep(_) => choices.kept = named,
        Choice::Undo(addresses) => {
            let undone: FxHashSet<_> = addresses.iter().collect();
            choices.skipped.retain(|address| !undone.contains(address));
            choices.kept.retain(|address| !undone.contains(address));
        }
    }
    choices
}
