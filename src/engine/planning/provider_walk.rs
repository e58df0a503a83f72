//! A walk that only gets a provider ready, for work on one object with no plan.

use std::sync::Arc;

use super::PlanOptions;
use super::selection::Selection;
use super::walk::Planning;
use crate::Context;
use crate::declarations::Declarations;
use crate::evaluation::{Evaluation, ProviderPool};
use crate::graph::NodeId;
use crate::moves::Moves;
use crate::plan::Mode;
use planwalk_lang::config::InputValues;
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::state::State;

pub(super) struct ProviderWalk<'a> {
    pub context: &'a Context,
    pub graph: &'a Arc<Declarations>,
    pub state: &'a State,
    pub variables: &'a InputValues,
    /// Only these nodes, and what they need, are worked out, from the stored objects as they are.
    pub needed: Vec<NodeId>,
    /// Otherwise an instance that the state lacks counts too.
    pub refers_to_stored_objects: bool,
}

impl ProviderWalk<'_> {
    /// `work` is done before the walk ends, since the provider's credentials may come from an
    /// ephemeral resource, which must still be open.
    pub(super) fn run<T>(
        self,
        diagnostics: &mut Diagnostics,
        work: impl FnOnce(&Planning, &mut Diagnostics) -> Result<T, Reported>,
    ) -> Result<T, Reported> {
        let Self { context, graph, .. } = self;
        let options = PlanOptions {
            mode: Mode::RefreshOnly,
            skip_refresh: true,
            ..PlanOptions::default()
        };
        let evaluation = Evaluation::new(context, graph, Phase::Plan, self.variables.clone());
        let pool = ProviderPool::new(context);
        let no_moves = Moves::new();
        let mut planning = Planning::new(
            context,
            &evaluation,
            &pool,
            &options,
            self.state,
            &no_moves,
            Selection::upstream_of(graph, self.needed),
        );
        planning.refers_to_stored_objects = self.refers_to_stored_objects;
        let mut result = None;
        let walked = (planning.walk).run_graph_then(&graph.dag, &planning, &[], || {
            let walk_is_sound = planning.walk.diagnostics().check();
            result = Some(walk_is_sound.and_then(|()| work(&planning, diagnostics)));
        });
        diagnostics
            .append(planning.walk.diagnostics())
            .and(walked.result)?;
        result.expect("a walk without an error has gone on to the work")
    }
}
