//! Planning a state in which instances have been moved. No object is read again, and nobody is
//! told of the walk.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::held_back::HeldBack;
use super::selection::Selection;
use super::walk::Planning;
use super::{MoveSearch, PlanOptions, RefreshCache};
use crate::declarations::Declarations;
use crate::evaluation::{Evaluation, ProviderPool};
use crate::moves::Moves;
use crate::plan::{Change, Plan, StateMove};
use crate::{Context, Hooks};
use planwalk_lang::addr;
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::state::{State, StateEdit};

pub(super) type Changes = BTreeMap<addr::Object, Arc<Change>>;

/// What the real plan was made with. Its providers are still running.
pub(super) struct Trial<'a> {
    pub context: &'a Context,
    pub graph: &'a Arc<Declarations>,
    pub pool: &'a ProviderPool<'a>,
    pub options: &'a PlanOptions,
    pub held_back: &'a HeldBack,
    /// What the plan and the trials so far have read.
    pub reads: RefCell<Arc<RefreshCache>>,
    pub plan: &'a Plan,
}

impl Trial<'_> {
    /// The changes after `moves` are made one after another, unless planning them fails.
    pub(super) fn changes_after(&self, moves: &[StateMove]) -> Option<Changes> {
        let mut state = (*self.plan.prior_state).clone();
        for StateMove { from, to } in moves {
            let provider = state.resources.get(&from.resource)?.provider.clone();
            let instance = state.remove_instance(from)?;
            state.set_instance(to, &provider, instance);
        }
        let (changes, has_errors) = self.walk(state);
        (!has_errors).then_some(changes)
    }

    /// The changes that could be planned, and whether there were errors.
    pub(super) fn changes_after_all_at_once(&self, moves: &[StateMove]) -> (Changes, bool) {
        let mut state = (*self.plan.prior_state).clone();
        let moves = moves.iter().map(|it| (it.from.clone(), it.to.clone()));
        match StateEdit::Move(moves.collect()).apply(&mut state) {
            Ok(()) => self.walk(state),
            Err(_) => (Changes::new(), true),
        }
    }

    fn walk(&self, state: State) -> (Changes, bool) {
        let may_read = matches!(self.options.move_search, MoveSearch::Thorough { .. });
        let context = Context {
            hooks: Hooks::default(),
            ..self.context.clone()
        };
        let options = PlanOptions {
            skip_refresh: true,
            defer_new_reads: !may_read,
            reuse: Some(self.reads.borrow().clone()),
            ..self.options.clone()
        };
        let variables = options.variables.clone();
        let mut evaluation = Evaluation::new(&context, self.graph, Phase::Plan, variables);
        evaluation.function_context.plan_timestamp = Some(self.plan.timestamp.clone());
        let mut selection = Selection::new(self.graph, &state, &options);
        selection.hold_back(self.held_back);
        // The refreshed state already has the addresses that `moved` blocks give.
        let no_moves = Moves::new();
        let mut planning = Planning::new(
            &context,
            &evaluation,
            self.pool,
            &options,
            &state,
            &no_moves,
            selection,
        );
        planning.deferrals.held_replacements = self.held_back.replacements.clone();
        let walked = planning.run_graph().result;
        // A change that only a trial defers would pass for one that the moves have made needless.
        let is_lost = |change: &Arc<Change>| planning.deferrals.covers(&change.address);
        let has_errors = walked.and(planning.walk.check_no_errors()).is_err()
            || self.plan.changes.iter().any(is_lost);
        let changes = planning.planned().filter_map(|it| it.change.clone());
        let changes = changes.map(|it| (it.address.clone(), it)).collect();
        if may_read {
            self.reads.replace(Arc::new(planning.into_refresh_cache()));
        }
        (changes, has_errors)
    }
}
