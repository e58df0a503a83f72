//! What a row of the live screens stands for.

use crate::address::Address;
use crate::effect::Effect;
use crate::progress::{
    Change, ChangeId, ChangeOutcome, LazyChange, NodeStatus, RunProgress, StepId, StepStatus,
};

/// The cursor and the folds follow this, wherever the row moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum RowKey {
    Group(Group),
    /// A root of an estate.
    Root(usize),
    /// A node of the configuration's graph, while planning.
    Declaration(usize),
    /// A change that the plan has found so far.
    Found(usize),
    Step(StepId),
    /// The steps that wait for this one and have no row of their own.
    More(StepId),
    Change(ChangeId),
    /// Objects that a partial plan left out for one reason.
    LeftOut(usize),
    Diagnostic(usize),
    Output(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Group {
    Unchanged,
    Waiting,
    Blocked,
    Skipped,
    Done,
    Outputs,
    LeftOut,
    Warnings,
}

impl RowKey {
    pub(crate) fn is_running(self, run: &RunProgress) -> bool {
        match (self, &run.apply) {
            (Self::Declaration(node), _) => run.walk.status[node] == NodeStatus::Running,
            (Self::Step(step), Some(apply)) => apply.steps[step].status == StepStatus::Running,
            (Self::Root(root), _) => run.roots()[root].is_busy(),
            _ => false,
        }
    }

    pub(super) fn change(self, run: &RunProgress) -> Option<&Change> {
        let apply = run.apply.as_ref()?;
        match self {
            Self::Step(step) => apply.change_of(step),
            Self::Change(change) => Some(&apply.changes[change]),
            _ => None,
        }
    }

    pub(crate) fn address(self, run: &RunProgress) -> Option<&Address> {
        match self {
            Self::Declaration(node) => Some(&run.walk.nodes[node].label),
            Self::Found(found) => Some(&run.walk.changes[found].address),
            _ => Some(&self.change(run)?.address),
        }
    }

    /// What the filter looks in.
    pub(super) fn search_text(self, run: &RunProgress) -> Option<&str> {
        match self {
            Self::Root(root) => Some(&run.roots()[root].name.full),
            _ => Some(self.address(run)?.as_str()),
        }
    }

    /// The address of a create that has ended without an object in the state. One may exist anyway.
    pub(super) fn failed_create(self, run: &RunProgress) -> Option<&Address> {
        let (Self::Change(id), Some((_, summary))) = (self, &run.finished) else {
            return None;
        };
        let change = self.change(run)?;
        let has_failed = matches!(
            summary.outcomes[id],
            ChangeOutcome::Failed | ChangeOutcome::InDoubt
        );
        (has_failed && change.effect() == Effect::Create).then_some(&change.address)
    }

    /// The change whose diff the row opens. A declaration opens its first.
    pub(crate) fn diffed_change(self, run: &RunProgress) -> Option<(&Address, &LazyChange)> {
        let found = match self {
            Self::Declaration(node) => &run.walk.changes[*run.walk.changes_of[node].first()?],
            Self::Found(found) => &run.walk.changes[found],
            _ => {
                let change = self.change(run)?;
                return Some((&change.address, change.document.as_ref()?));
            }
        };
        Some((&found.address, found.change.as_ref()?))
    }
}
