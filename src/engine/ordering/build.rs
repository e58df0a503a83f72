//! The passes that build a step graph, in order.

use super::change_index::ChangeIndex;
use super::steps::Steps;
use super::{create_before_destroy, cycles, expand, resolve, stored_dependencies};
use crate::declarations::Declarations;
use crate::evaluation::ModuleInstanceScopes;
use crate::plan::{Plan, StepGraph};
use planwalk_lang::diag::{Diagnostics, Reported};

/// Fixes the order of each replacement, and gives the plan its steps.
pub(crate) fn order_changes(
    graph: &Declarations,
    module_instances: &ModuleInstanceScopes,
    plan: &mut Plan,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    create_before_destroy::propagate(plan);
    plan.steps = derive_steps(graph, module_instances, plan, diagnostics)?;
    Ok(())
}

/// The steps for changes whose actions are final. Fails if they have no safe order.
pub(crate) fn derive_steps(
    graph: &Declarations,
    module_instances: &ModuleInstanceScopes,
    plan: &Plan,
    diagnostics: &mut Diagnostics,
) -> Result<StepGraph, Reported> {
    let mut steps = Steps::new(plan.changes.len());
    expand::add_steps(
        &mut steps,
        graph,
        module_instances,
        plan,
        &ChangeIndex::new(plan),
    );
    // Without destroy steps, the edges only follow the declaration graph, which has no cycle.
    if steps.destroy_steps.iter().any(Option::is_some) {
        stored_dependencies::connect(&mut steps, plan);
        cycles::break_or_report(&mut steps, graph, plan, diagnostics)?;
    }
    create_before_destroy::decide_what_is_stored(&mut steps, graph, plan);
    diagnostics.record(resolve::address_steps(
        &steps,
        graph,
        module_instances,
        plan,
    ))
}
