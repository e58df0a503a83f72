//! Saying with a plan which fixes are on offer.

use planwalk_engine::fix::{self, Planned};
use planwalk_engine::plan::Offer;
use planwalk_engine::{PlanOptions, PlanOutcome};
use planwalk_lang::diag::Diagnostic;
use planwalk_ui::render::Layout;

use super::planning::ReadyPlan;
use super::{Goal, RunLoop};
use crate::report;

impl RunLoop<'_> {
    /// `options` hold what the plan has read.
    pub(super) fn add_offers(
        &mut self,
        outcome: &mut PlanOutcome,
        options: &PlanOptions,
    ) -> Result<(), Diagnostic> {
        if outcome.diagnostics.has_errors() {
            self.look_for_rounds(outcome, options)?;
            return self.look_for_fix_of_failure(outcome, options);
        }
        let plan = outcome.plan.as_mut().filter(|plan| !plan.errored);
        let (Some(plan), Some(inspector)) = (plan, &outcome.inspector) else {
            return Ok(());
        };
        let mut offers = fix::found_offers(plan);
        if self.waits_for_drift_offer() {
            let (context, state) = self.context_and_state()?;
            offers.extend(fix::drift_offer(Planned {
                context: &context,
                state: &state,
                options,
                plan,
                inspector,
            }));
        }
        for offer in &mut offers {
            offer.command = self.fix_command_line(&offer.kind);
        }
        plan.notes.offers = offers;
        Ok(())
    }

    /// It takes another plan, so it is made only for a file or a text that will show it.
    fn waits_for_drift_offer(&self) -> bool {
        let Self { operation, job, .. } = *self;
        let is_printed = job.needs_review()
            && !operation.has_screen()
            && operation.terminal.layout() == Layout::Review;
        let is_read = is_printed || job.out.is_some() || job.flags.output.markdown.is_some();
        is_read && job.goal != (Goal::Apply { auto_approve: true })
    }

    /// The review does not wait for it.
    pub(super) fn look_for_drift_offer(&mut self, ready: &ReadyPlan) {
        if self.waits_for_drift_offer() || fix::reverted_drift(&ready.plan).is_empty() {
            return;
        }
        let (outputs, command) = (
            self.operation.outputs.clone(),
            self.fix_command_line("drift"),
        );
        let Ok(plan) = self.plan_to_fix(ready) else {
            return;
        };
        let search = self.start_on_plan(plan, move |planned| {
            if let Some(offer) = fix::drift_offer(planned) {
                let id = planned.plan.id.clone();
                let offer = report::plan::offer(&Offer { command, ..offer });
                outputs.send_to_screen(move |app, _| app.add_offer(&id, offer));
            }
        });
        self.fixes.offer_search = search.ok();
    }
}
