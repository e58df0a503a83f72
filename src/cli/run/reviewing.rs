//! The time that a plan spends on the review screen.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use planwalk_lang::addr::Target;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_ui::app::review::ReviewSession;
use planwalk_ui::app::{Decision, FixDecision, Refused};
use planwalk_ui::progress::ApplyProgress;
use planwalk_ui::render::markdown::Task;
use planwalk_ui::review::Review;

use super::held_lock::NotLocked;
use super::next::after_leaving_review;
use super::planning::ReadyPlan;
use super::run_loop::{Step, Waiting};
use super::timing_files::TimingFiles;

use super::{Goal, Job, Operation, RunLoop};
use crate::cli::failpoint::failpoint;
use crate::cli::term::{Failure, MarkdownFile};
use crate::report;

impl RunLoop<'_> {
    pub(super) fn begin_review(&mut self, ready: &ReadyPlan) -> Result<(), Diagnostic> {
        self.operation.refuse_earlier_decisions();
        self.show_review(ready)?;
        self.look_for_drift_offer(ready);
        self.reviewed_since = Instant::now();
        self.has_state_moved = false;
        self.edits.forget_edited();
        self.edits.begin_showing();
        Ok(())
    }

    fn show_review(&self, ready: &ReadyPlan) -> Result<(), Diagnostic> {
        let review = review_of(ready)?.clone();
        let texts = |targets: &[Target]| targets.iter().map(Target::to_string).collect();
        let session = ReviewSession {
            name: self.operation.project.name(),
            workspace: ready.plan.origin.workspace.clone(),
            protected_name: self.protected_name(ready),
            can_apply: self.can_apply(),
            can_replan: true,
            estimate: self.estimate(ready),
            refreshed_at: match &self.last_refresh {
                Some(refresh) if refresh.was_reused => Some(refresh.began),
                _ => None,
            },
            skipped: texts(&self.selection.choices.skipped),
            kept: texts(&self.selection.choices.kept),
            last_fix: self.fixes.last(),
        };
        self.operation.show_review(review, session);
        Ok(())
    }

    pub(super) fn decide_in_review(
        &mut self,
        ready: ReadyPlan,
        decision: Decision,
    ) -> Result<Step, Failure> {
        let project = self.operation.project;
        failpoint(&project.environment, "main");
        let notice = match decision {
            Decision::Quit => {
                self.leave_review(&ready);
                return self.carry_out(
                    after_leaving_review(self.job.goal, self.facts(&ready)),
                    ready,
                );
            }
            Decision::Approve { .. } | Decision::WritePlan(_) if ready.is_denied() => {
                "A plan that is denied can be neither applied nor saved.".to_owned()
            }
            Decision::Approve { plan } if self.can_apply() && plan == ready.plan.id => {
                return Ok(self.approve(ready));
            }
            Decision::WritePlan(_) | Decision::WriteMarkdown(_) if self.edits.check() => {
                self.operation.refuse(Refused::Writing);
                return Ok(Step::Reload { refresh: false });
            }
            Decision::ConfirmPreview { .. } if self.edits.check() => {
                let notice = "The choice was not made, because its plan is out of date.";
                let outputs = &self.operation.outputs;
                outputs.send_to_screen(|app, _| app.notify(notice.to_owned()));
                return Ok(Step::Reload { refresh: false });
            }
            Decision::Approve { .. } => "That is not the current plan.".to_owned(),
            Decision::Replan { refresh } => return Ok(Step::Reload { refresh }),
            Decision::Preview { ticket, choice } => {
                self.start_preview(&ready, ticket, choice);
                return Ok(Step::Wait(Waiting::Review(ready)));
            }
            Decision::Ask(question) => {
                self.ask(&ready, question);
                return Ok(Step::Wait(Waiting::Review(ready)));
            }
            Decision::StopAsking => {
                self.answerer = None;
                return Ok(Step::Wait(Waiting::Review(ready)));
            }
            Decision::CancelPreview => {
                self.selection.cancel_preview();
                return Ok(Step::Wait(Waiting::Review(ready)));
            }
            Decision::ConfirmPreview { ticket } => match self.selection.take_preview(ticket) {
                Some(preview) => return Ok(Step::Adopt(Box::new(preview))),
                None => "That preview is out of date.".to_owned(),
            },
            Decision::WritePlan(path) => {
                self.edits.expect_new(&path);
                write_notice(project.save_plan(&ready.plan, &path), &path)
            }
            Decision::WriteMarkdown(path) => {
                self.edits.expect_new(&path);
                let (job, review) = (self.job, review_of(&ready)?);
                let written = (self.operation).write_markdown(job, review, &ready.denials, &path);
                write_notice(written, &path)
            }
            Decision::Fix(decision) => {
                return Ok(self.decide_on_fix(Waiting::Review(ready), decision));
            }
            Decision::Suspend => {
                self.release_lock();
                self.operation
                    .outputs
                    .send_to_screen(|app, _| app.suspend());
                return Ok(Step::Wait(Waiting::Review(ready)));
            }
            Decision::CheckFiles
            | Decision::AllowDeferral
            | Decision::WaitForLock
            | Decision::ForceUnlock { .. }
            | Decision::WithdrawApproval => return Ok(Step::Wait(Waiting::Review(ready))),
        };
        self.operation
            .outputs
            .send_to_screen(move |app, _| app.answer(&notice));
        Ok(Step::Wait(Waiting::Review(ready)))
    }

    /// Goes on to the apply only if the files and the state are still those that were planned.
    fn approve(&mut self, ready: ReadyPlan) -> Step {
        match self.lock_if_current() {
            Ok(true) => {
                self.leave_review(&ready);
                Step::Apply(ready)
            }
            Ok(false) => {
                self.operation.refuse(Refused::Approval);
                Step::Reload { refresh: false }
            }
            Err(NotLocked::Withdrawn) => self.stay(Waiting::Review(ready), "Nothing was applied."),
            Err(NotLocked::Failed(errors)) => self.after_failure_to_lock(errors),
        }
    }

    /// Leaves in the scrollback what was reviewed last.
    fn leave_review(&mut self, ready: &ReadyPlan) {
        self.selection.cancel_preview();
        self.answerer = None;
        self.operation.print_plan(ready);
        self.fixes.cancel_all();
        self.print_selection_as_command();
    }

    fn can_apply(&self) -> bool {
        matches!(self.job.goal, Goal::Apply { .. })
    }

    /// How long the apply should take, if there can be one and earlier runs give a hint.
    fn estimate(&self, ready: &ReadyPlan) -> Option<String> {
        if !self.can_apply() {
            return None;
        }
        let timings = TimingFiles::of(self.operation.terminal, self.operation.project).read();
        let parallelism = self.job.flags.engine.parallelism.get();
        let schedule = report::events::schedule(&ready.plan, parallelism);
        Some(
            ApplyProgress::new(schedule, &timings)
                .estimate()?
                .describe(),
        )
    }
}

impl Operation<'_> {
    /// Whatever is in the queue was decided about an earlier plan.
    pub(super) fn refuse_earlier_decisions(&self) {
        for decision in self.decisions.take_queued() {
            match decision {
                Decision::Approve { .. } => self.refuse(Refused::Approval),
                Decision::WritePlan(_) | Decision::WriteMarkdown(_) => {
                    self.refuse(Refused::Writing)
                }
                Decision::Fix(FixDecision::Confirm { .. }) => self.refuse(Refused::Writing),
                Decision::Replan { refresh: true } => self.decision_sender().send(decision),
                _ => {}
            }
        }
    }

    pub(super) fn refuse(&self, refused: Refused) {
        self.outputs
            .send_to_screen(move |app, _| app.refuse(refused));
    }

    pub(super) fn show_review(&self, review: Arc<Review>, session: ReviewSession) {
        self.outputs.send(|outputs| outputs.markdown.save());
        self.outputs
            .send_to_screen(|app, run| app.review(review, session, run));
    }

    /// Writes what `plan -markdown` would.
    pub(super) fn write_markdown(
        &self,
        job: &Job,
        review: &Arc<Review>,
        denials: &Diagnostics,
        path: &Path,
    ) -> Result<(), Diagnostic> {
        let file = MarkdownFile::start(
            &self.project.environment,
            path,
            job.flags.output.markdown_limit,
            Task::Plan,
            self.project.place(),
        )?;
        file.set_plan(review.clone(), denials);
        file.finish_as_it_stands()
    }
}

pub(super) fn review_of(ready: &ReadyPlan) -> Result<&Arc<Review>, Diagnostic> {
    let missing = || Diagnostic::internal("A plan reached the screen without its review.");
    ready.review.as_ref().ok_or_else(missing)
}

pub(super) fn write_notice(result: Result<(), Diagnostic>, path: &Path) -> String {
    match result {
        Ok(()) => format!("Wrote {}.", path.display()),
        Err(error) => error.to_string(),
    }
}
