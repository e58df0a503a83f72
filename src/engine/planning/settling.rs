//! Whether waiting for this round can make an unknown value known. It can only if something
//! upstream *settles*: it has a change that the next plan is not expected to have again.

use std::sync::atomic::{AtomicBool, Ordering};

use super::walk::Planning;
use crate::declarations::Declarations;
use crate::graph::NodeId;
use crate::plan::{Action, Change, Reason};
use planwalk_lang::value::Value;

/// By node, whether it or anything that it depends on settles.
pub(super) struct Settling(Vec<AtomicBool>);

impl Settling {
    pub(super) fn new(graph: &Declarations) -> Self {
        Self(graph.dag.ids().map(|_| AtomicBool::new(false)).collect())
    }

    pub(super) fn note(&self, node: NodeId) {
        self.0[node].store(true, Ordering::Relaxed);
    }
}

impl Planning<'_> {
    pub(super) fn note_if_settling(&self, node: NodeId, change: &Change, config: &Value) {
        if self.deferrals.is_allowed && settles(change, config) {
            self.deferrals.settling.note(node);
        }
    }

    /// Every node does this as it starts, so that none has to look past its own inputs.
    pub(super) fn inherit_settling(&self, node: NodeId) {
        if self.deferrals.is_allowed && self.has_settling_input(node) {
            self.deferrals.settling.note(node);
        }
    }

    pub(super) fn has_settling_input(&self, node: NodeId) -> bool {
        let mut inputs = self.walk.graph.dag.before(node);
        inputs.any(|(first, _)| self.deferrals.settling.0[first].load(Ordering::Relaxed))
    }
}

/// Whether a change is for a reason that its apply takes away. One that only an unknown argument
/// calls for may be in every plan, as when that argument is `timestamp()`.
fn settles(change: &Change, config: &Value) -> bool {
    let is_known = |path| {
        change
            .after
            .get_path(path)
            .is_some_and(Value::is_wholly_known)
    };
    match (change.action, change.reason) {
        (Action::NoOp, _) | (_, Some(Reason::Triggered)) => false,
        (Action::Create, _) | (_, Some(Reason::Tainted | Reason::Requested)) => true,
        _ => config.is_wholly_known() || change.replace_paths.iter().any(is_known),
    }
}
