//! Planning a state in which instances have been moved, without reading anything again.

use std::sync::Arc;

use super::held_back::HeldBack;
use super::index_shift::Changes;
use super::selection::Selection;
use super::walk::Planning;
use super::{PlanOptions, RefreshCache};
use crate::declarations::Declarations;
use crate::evaluation::{Evaluation, ProviderPool};
use crate::moves::Moves;
use crate::plan::{Plan, StateMove};
use crate::{Context, Hooks};
use planwalk_lang::eval::functions::Phase;

/// What the real plan was made with. Its providers are still running.
pub(super) struct Trial<'a> {
    pub context: &'a Context,
    pub graph: &'a Arc<Declarations>,
    pub pool: &'a ProviderPool<'a>,
    pub options: &'a PlanOptions,
    pub held_back: &'a HeldBack,
    pub reads: &'a Arc<RefreshCache>,
    pub plan: &'a Plan,
}

impl Trial<'_> {
    /// The changes after `moves`, unless planning them fails. Nobody is told of this walk.
    pub(super) fn changes_after(&self, moves: &[StateMove]) -> Option<Changes> {
        let mut state = (*self.plan.prior_state).clone();
        for StateMove { from, to } in moves {
            let provider = state.resources.get(&from.resource)?.provider.clone();
            let instance = state.remove_instance(from)?;
            state.set_instance(to, &provider, instance);
        }
        let context = Context {
            hooks: Hooks::default(),
            ..self.context.clone()
        };
        let options = PlanOptions {
            skip_refresh: true,
            defer_new_reads: true,
            reuse: Some(self.reads.clone()),
            ..self.options.clone()
        };
        let variables = options.variables.clone();
        let mut evaluation = Evaluation::new(&context, self.graph, Phase::Plan, variables);
        evaluation.function_context.plan_timestamp = Some(self.plan.timestamp.clone());
        let mut selection = Selection::new(self.graph, &state, &options);
        selection.hold_back(self.held_back);
        // The refreshed state already has the addresses that `moved` blocks give.
        let no_moves = Moves::new();
        let planning = Planning::new(
            &context,
            &evaluation,
            self.pool,
            &options,
            &state,
            &no_moves,
            selection,
        );
        planning.run_graph().result.ok()?;
        planning.walk.check_no_errors().ok()?;
        let changes = planning.planned().filter_map(|it| it.change.clone());
        Some(changes.map(|it| (it.address.clone(), it)).collect())
    }
}
