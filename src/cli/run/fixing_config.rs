//! Generating configuration from the screen of a plan that failed for want of it.

use planwalk_lang::diag::Diagnostics;
use planwalk_ui::app::{FixDecision, Refused};

use super::fixing::propose_and_answer;
use super::run_loop::{Step, Waiting};
use super::{RunLoop, fix_preview};
use crate::report;

impl RunLoop<'_> {
    pub(super) fn decide_on_config(&mut self, waiting: Waiting, decision: FixDecision) -> Step {
        match decision {
            FixDecision::PreviewConfig { ticket } => self.preview_config(ticket),
            FixDecision::Cancel => self.fixes.preview = None,
            FixDecision::Confirm { ticket } => return self.confirm_config(waiting, ticket),
            FixDecision::Undo => return self.undo_fix(waiting),
            FixDecision::List { .. } | FixDecision::Preview { .. } => {}
        }
        Step::Wait(waiting)
    }

    fn preview_config(&mut self, ticket: u64) {
        self.fixes.preview = None;
        let outputs = self.operation.outputs.clone();
        let answer = move |result: Result<_, Diagnostics>| {
            let result = result.map_err(|errors| report::plan::refusal(&errors));
            outputs.send_to_screen(move |app, _| app.show_config_fix(ticket, result));
        };
        let (gates, options) = (self.gates.clone(), self.plan_options());
        let answer_from_thread = answer.clone();
        let started = self.opened_state().and_then(|lock| {
            let origin = self.loaded.origin(&lock.session);
            self.start_in_background(move |context, state| {
                let propose =
                    || fix_preview::propose_config(context, state, &options, origin, &gates);
                propose_and_answer(context, propose, answer_from_thread)
            })
        });
        match started {
            Ok(plan) => self.fixes.preview = Some((ticket, plan)),
            Err(error) => answer(Err(error.into())),
        }
    }

    /// It takes no lock, since only a file is written.
    fn confirm_config(&mut self, waiting: Waiting, ticket: u64) -> Step {
        let Some(edits) = self.fixes.take_shown(ticket) else {
            return self.stay(waiting, "That preview is out of date.");
        };
        if self.edits.check() {
            self.refuse(Refused::Writing);
            return Step::Reload { refresh: false };
        }
        self.write_and_plan(edits)
    }
}
