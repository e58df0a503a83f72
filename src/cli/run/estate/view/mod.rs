//! Showing the roots of an estate as one run.

use std::sync::Arc;

use planwalk_engine::Hooks;
use planwalk_engine::plan::Plan;
use planwalk_lang::diag::Diagnostics;
use planwalk_remote::backend::StateSession;
use planwalk_ui::estate::Standing;
use planwalk_ui::progress::{ApplyResult, Event};
use planwalk_ui::review::Review;

use super::EstatePlan;
use crate::cli::estate::{Estate, RootId};
use crate::cli::history::Recording;
use crate::cli::run::{Job, Operation};

/// One round. Any thread may tell it of any root, and nothing here blocks.
#[derive(Clone)]
pub(super) struct EstateView {}

impl EstateView {
    /// Starts a round. The caller has sent `Event::Planning`, unless it is the first.
    pub(super) fn new(operation: &Operation, job: &Job, estate: &Estate) -> Self {
        Self {}
    }

    /// For one walk of a root.
    pub(super) fn hooks(&self, root: RootId) -> Hooks {
        Hooks::default()
    }

    /// Shows those of a root's diagnostics that were not shown as they happened.
    pub(super) fn report(&self, root: RootId, diagnostics: Diagnostics) {}

    /// For a wait for a lock, and a provider's log line.
    pub(super) fn event(&self, root: RootId, event: Event) {}

    pub(super) fn set_standing(&self, root: RootId, standing: Standing) {}

    /// Gives the finished plan to the outputs. There is a review unless only machines are reading.
    pub(super) fn publish(&self, operation: &Operation, plan: &EstatePlan) -> Option<Arc<Review>> {
        None
    }

    /// Prints the whole plan, or under the full screen leaves its short form for the scrollback.
    pub(super) fn print_plan(&self, review: Option<&Arc<Review>>) {}

    pub(super) fn begin_apply(&self, plan: &EstatePlan) {}

    /// `shown` is the root's reviewed plan, or one that lacks the changes which proved needless.
    pub(super) fn begin_root(
        &self,
        root: RootId,
        shown: Arc<Plan>,
        session: StateSession,
        recording: Option<Recording>,
    ) {
    }

    pub(super) fn end_root(&self, root: RootId, result: ApplyResult) {}

    /// Gives the account of every root. Each has its last standing by now.
    pub(super) fn end_apply(&self) {}
}
