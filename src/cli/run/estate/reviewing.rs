//! From an estate's finished plan to the answer whether to apply it.

use planwalk_lang::diag::Diagnostic;
use planwalk_ui::app::review::ReviewSession;
use planwalk_ui::app::{Decision, Refused};

use super::locking::{LockedRoots, lock_roots};
use super::run_loop::{EstateLoop, Round};
use crate::cli::run::Goal;
use crate::cli::run::approval::approval_of;
use crate::cli::run::next::{Next, PlanFacts, after_leaving_review, next};
use crate::cli::run::reviewing::write_notice;
use crate::cli::term::{Exit, Failure};

pub(super) enum Answer {
    Apply(LockedRoots),
    PlanAgain,
    Leave(Exit),
}

impl EstateLoop<'_> {
    pub(super) fn put_up(&self, round: &Round) -> Result<Answer, Failure> {
        let Self { operation, job, .. } = *self;
        let facts = self.facts(round);
        let mut next = next(job.goal, facts, operation.audience());
        if facts.has_changes {
            next = operation.guard_protected(job, next, round.plan.protected_name().as_deref());
        }
        if next != Next::Review {
            round.view.print_plan(round.review.as_ref());
        }
        self.carry_out(next, round)
    }

    fn facts(&self, round: &Round) -> PlanFacts {
        let is_only_planned = matches!(self.job.goal, Goal::Plan { .. });
        PlanFacts {
            has_changes: round.plan.has_changes() || (is_only_planned && round.plan.has_deferred()),
            is_denied: round.plan.is_denied(),
            is_first: self.is_first,
        }
    }

    fn carry_out(&self, next: Next, round: &Round) -> Result<Answer, Failure> {
        let Self { operation, job, .. } = *self;
        let approval = approval_of(self.mode());
        if matches!(next, Next::CannotAsk | Next::NotApproved) {
            (operation.outputs).send(|outputs| outputs.markdown.mark_unapproved());
        }
        match next {
            Next::Deny => Err(round.deny()),
            Next::Review => self.review(round),
            Next::Ask => {
                let name = round.plan.protected_name();
                operation.ask_for_approval(&round.plan.id, approval, None, name)?;
                match operation.decisions.next() {
                    Decision::Approve { .. } => self.carry_out(Next::Apply, round),
                    _ => self.carry_out(Next::NotApproved, round),
                }
            }
            Next::Apply | Next::Finish(_) if round.plan.has_no_plan() => {
                Err(Failure::already_shown())
            }
            Next::Apply => match lock_roots(&round.shared, job, &round.estate, &round.plan) {
                Ok(locked) => Ok(Answer::Apply(locked)),
                Err(outdated) => Err(outdated.report(&round.shared, &round.plan).into()),
            },
            Next::Finish(_) if round.plan.has_failures() => Err(Failure::already_shown()),
            Next::Finish(exit) => {
                if round.plan.has_changes() {
                    operation.print_how_to_apply(job, "plan");
                }
                Ok(Answer::Leave(exit))
            }
            Next::CannotAsk => Err(operation
                .cannot_ask(job, round.plan.protected_name())
                .into()),
            Next::NotApproved => {
                operation.print_not_approved(approval, "plan", "changed", self.rounds.count);
                Err(Failure::already_shown())
            }
        }
    }

    fn review(&self, round: &Round) -> Result<Answer, Failure> {
        let Self { operation, job, .. } = *self;
        let missing = || Diagnostic::internal("A plan reached the screen without its review.");
        let review = round.review.clone().ok_or_else(missing)?;
        let can_apply = matches!(job.goal, Goal::Apply { .. });
        let session = ReviewSession {
            name: operation.project.name(),
            protected_name: round.plan.protected_name(),
            can_apply,
            can_replan: true,
            ..ReviewSession::default()
        };
        operation.refuse_earlier_decisions();
        operation.show_review(review.clone(), session);
        loop {
            let notice = match operation.decisions.next() {
                Decision::Quit => {
                    round.view.print_plan(Some(&review));
                    let next = after_leaving_review(job.goal, self.facts(round));
                    return self.carry_out(next, round);
                }
                Decision::Replan { .. } => return Ok(Answer::PlanAgain),
                Decision::Approve { .. } | Decision::WritePlan(_) if round.plan.is_denied() => {
                    "A plan that is denied can be neither applied nor saved.".to_owned()
                }
                Decision::Approve { plan } if can_apply && plan == round.plan.id => {
                    return Ok(self.approve(round));
                }
                Decision::Approve { .. } => "That is not the current plan.".to_owned(),
                Decision::WritePlan(_) | Decision::WriteMarkdown(_) if round.is_edited() => {
                    return Ok(self.plan_again("A file changed", Refused::Writing));
                }
                Decision::WritePlan(path) => {
                    write_notice(round.save(operation.project, &path), &path)
                }
                Decision::WriteMarkdown(path) => {
                    let denials = round.plan.denial_errors();
                    write_notice(
                        operation.write_markdown(job, &review, &denials, &path),
                        &path,
                    )
                }
                Decision::Suspend => {
                    operation.outputs.send_to_screen(|app, _| app.suspend());
                    continue;
                }
                _ => continue,
            };
            (operation.outputs).send_to_screen(move |app, _| app.answer(&notice));
        }
    }

    /// Goes on to the apply only if the files and the states are still those that were planned.
    fn approve(&self, round: &Round) -> Answer {
        let Ok(locked) = lock_roots(&round.shared, self.job, &round.estate, &round.plan) else {
            return self.plan_again("A state changed", Refused::Approval);
        };
        // The files are checked last, because the wait for the locks may have been long.
        if round.is_edited() {
            return self.plan_again("A file changed", Refused::Approval);
        }
        round.view.print_plan(round.review.as_ref());
        Answer::Apply(locked)
    }

    fn plan_again(&self, reason: &'static str, refused: Refused) -> Answer {
        self.operation.outputs.send_to_screen(move |app, _| {
            app.refuse(refused);
            app.mark_stale(reason.to_owned());
        });
        Answer::PlanAgain
    }
}

impl Round {
    pub(super) fn deny(&self) -> Failure {
        for (root, planned) in self.plan.planned() {
            self.view.report(root.id, planned.denial_errors.clone());
        }
        Failure::already_shown()
    }

    fn is_edited(&self) -> bool {
        self.plan.roots.iter().any(|root| {
            let environment = &self.estate.roots[root.id].project.environment;
            !environment.reads().changes().is_empty()
        })
    }
}
