//! Planning a fix in the background, for its dialog.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use planwalk_engine::fix::{Edits, Planned};
use planwalk_engine::plan::Plan;
use planwalk_engine::{Context, Inspector, PlanOptions};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_ui::review::{FixPreview, FixRequest};

use super::background::BackgroundPlan;
use super::fix_preview::{self, Proposal};
use super::fixing_failure::FailureFix;
use super::planning::ReadyPlan;
use super::reviewing::review_of;
use super::run_loop::Waiting;
use super::{OutputHandle, RunLoop};
use crate::report;

/// A plan that a fix can start from.
#[derive(Clone)]
pub(super) struct PlanToFix {
    pub plan: Arc<Plan>,
    pub inspector: Inspector,
    /// They hold what the plan has read.
    pub options: PlanOptions,
}

impl PlanToFix {
    pub(super) fn planned<'a>(&'a self, context: &'a Context, state: &'a State) -> Planned<'a> {
        Planned {
            context,
            state,
            options: &self.options,
            plan: &self.plan,
            inspector: &self.inspector,
        }
    }
}

impl RunLoop<'_> {
    pub(super) fn plan_to_fix(&self, ready: &ReadyPlan) -> Result<PlanToFix, Diagnostic> {
        Ok(PlanToFix {
            plan: ready.plan.clone(),
            inspector: ready.values()?,
            options: self.plan_options(),
        })
    }

    pub(super) fn start_on_plan<T: Send + 'static>(
        &self,
        plan: PlanToFix,
        work: impl FnOnce(Planned) -> T + Send + 'static,
    ) -> Result<BackgroundPlan<T>, Diagnostic> {
        self.start_in_background(move |context, state| work(plan.planned(context, state)))
    }

    pub(super) fn preview_fix(&mut self, waiting: &Waiting, ticket: u64, request: FixRequest) {
        self.fixes.preview = None;
        match self.start_fix(waiting, ticket, request) {
            Ok(plan) => self.fixes.preview = Some((ticket, plan)),
            Err(error) => answer(&self.operation.outputs, ticket, Err(error.into())),
        }
    }

    fn start_fix(
        &self,
        waiting: &Waiting,
        ticket: u64,
        request: FixRequest,
    ) -> Result<BackgroundPlan<Option<Edits>>, Diagnostic> {
        let (gates, outputs) = (self.gates.clone(), self.operation.outputs.clone());
        let (plan, review) = match (waiting, &self.fixes.of_failure) {
            (Waiting::Review(ready), _) => {
                (self.plan_to_fix(ready)?, Some(review_of(ready)?.clone()))
            }
            (_, Some(FailureFix::Moves(_, plan))) => (PlanToFix::clone(plan), None),
            (_, Some(FailureFix::Config)) => {
                let origin = self.loaded.origin(&self.opened_state()?.session);
                let options = self.plan_options();
                return self.start_in_background(move |context, state| {
                    propose_and_answer(context, &outputs, ticket, || {
                        fix_preview::propose_config(context, state, &options, origin, &gates)
                    })
                });
            }
            (_, None) => return Err(Diagnostic::error("That fix is no longer on offer")),
        };
        let request = report::plan::engine_request(request)?;
        self.start_on_plan(plan, move |planned| {
            propose_and_answer(planned.context, &outputs, ticket, || {
                fix_preview::propose(planned, review, &gates, &request)
            })
        })
    }
}

/// Gives the dialog its preview, unless it has been closed, and keeps the edits for its confirmation.
fn propose_and_answer(
    context: &Context,
    outputs: &OutputHandle,
    ticket: u64,
    propose: impl FnOnce() -> Result<Proposal, Diagnostics>,
) -> Option<Edits> {
    let crash = |_| Err(Diagnostic::internal("Planning the fix crashed.").into());
    let (result, edits) = match catch_unwind(AssertUnwindSafe(propose)).unwrap_or_else(crash) {
        Ok(proposal) => (Ok(proposal.preview), Some(proposal.edits)),
        Err(errors) => (Err(errors), None),
    };
    if !context.control.is_stopping() {
        answer(outputs, ticket, result);
    }
    edits
}

fn answer(outputs: &OutputHandle, ticket: u64, result: Result<FixPreview, Diagnostics>) {
    let result = result.map_err(|errors| report::plan::refusal(&errors));
    outputs.send_to_screen(move |app, _| app.show_fix(ticket, result));
}
