//! The fixes that a failed plan can have: missing blocks, and moves that `prevent_destroy` hides.

use std::collections::BTreeSet;
use std::sync::Arc;

use planwalk_engine::plan::{Mode, Offer};
use planwalk_engine::{self as engine, Context, Hooks, PlanOptions, PlanOutcome, fix};
use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_ui::app::FailureFixes;
use planwalk_ui::document::FixOffer;

use super::RunLoop;
use super::fix_background::PlanToFix;
use crate::report;

pub(super) enum FailureFix {
    Config,
    /// Its plan overlooks `prevent_destroy`, and so must never be reviewed.
    Moves(Offer, Box<PlanToFix>),
}

impl RunLoop<'_> {
    /// Moves are told of in a warning, because the errors were shown as they came.
    pub(super) fn look_for_fix_of_failure(
        &mut self,
        outcome: &mut PlanOutcome,
        options: &PlanOptions,
    ) -> Result<(), Diagnostic> {
        let diagnostics = &mut outcome.diagnostics;
        if diagnostics.has_code(Code::ImportNeedsConfig) {
            self.fixes.of_failure = Some(FailureFix::Config);
            return Ok(());
        }
        let mut errors = diagnostics.iter().filter(|it| it.is_error());
        if !errors.all(|error| error.code == Code::DestroyPrevented)
            || options.mode != Mode::Normal
            || !self.job.plan_will_be_read(&self.gates)
        {
            return Ok(());
        }
        let Some(plan) = self.plan_despite_prevent_destroy(options)? else {
            return Ok(());
        };
        let errors = diagnostics.iter().filter(|it| it.is_error());
        let prevented: BTreeSet<_> = errors.filter_map(|it| it.address.as_ref()).collect();
        let mends = |offer: &Offer| offer.addresses.iter().any(|it| prevented.contains(it));
        let Some(mut offer) = fix::found_offers(&plan.plan).into_iter().find(mends) else {
            return Ok(());
        };
        offer.command = self.fix_command_line(&offer.kind);
        let detail = format!("{}:\n  {}", offer.summary, offer.command);
        diagnostics.push(Diagnostic::warning("A fix is on offer").detail(detail));
        if let Some(failed) = &mut outcome.plan {
            failed.notes.offers.push(offer.clone());
        }
        self.fixes.of_failure = Some(FailureFix::Moves(offer, Box::new(plan)));
        Ok(())
    }

    /// `None` if that plan fails too, or is stopped.
    fn plan_despite_prevent_destroy(
        &self,
        options: &PlanOptions,
    ) -> Result<Option<PlanToFix>, Diagnostic> {
        let (context, state) = self.context_and_state()?;
        let context = Context {
            hooks: Hooks::default(),
            ..context
        };
        let mut options = PlanOptions {
            overlook_prevent_destroy: true,
            ..options.clone()
        };
        let outcome = engine::plan(&context, &state, &options);
        let has_failed = outcome.diagnostics.has_errors() || context.control.is_stopping();
        let (Some(mut plan), Some(inspector), false) =
            (outcome.plan, outcome.inspector, has_failed)
        else {
            return Ok(None);
        };
        let lock = self.opened_state()?;
        plan.origin = self.loaded.origin(&lock.session);
        let annotator = self.operation.annotator(self.job, &self.gates);
        annotator.add_notes(&mut plan, &lock.session.state());
        options.reuse = Some(outcome.refresh_cache);
        Ok(Some(PlanToFix {
            plan: Arc::new(plan),
            inspector,
            options,
        }))
    }

    /// Tells the screen of a failed plan what can be fixed or undone there.
    pub(super) fn offer_for_failure(&self) {
        let offer = self.fixes.of_failure.as_ref().map(|fix| match fix {
            FailureFix::Config => FixOffer {
                kind: "config".to_owned(),
                summary: "generate the missing resource blocks".to_owned(),
                ..FixOffer::default()
            },
            FailureFix::Moves(offer, _) => report::plan::offer(offer),
        });
        let workspace = self.operation.workspace().ok();
        let fixes = FailureFixes {
            offer,
            offers_rounds: self.rounds.are_on_offer,
            last_fix: self.fixes.last(),
            protected_name: workspace.and_then(|name| self.gates.protections.name_of(name)),
        };
        let outputs = &self.operation.outputs;
        outputs.send_to_screen(|app, _| app.offer_for_failure(fixes));
    }
}
