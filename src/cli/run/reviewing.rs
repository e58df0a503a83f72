//! The time that a plan spends on the review screen.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use planwalk_lang::addr::Target;
use planwalk_lang::diag::Diagnostic;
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

use super::{Goal, RunLoop};
use crate::cli::failpoint::failpoint;
use crate::cli::term::{Failure, MarkdownFile};
use crate::report;

impl RunLoop<'_> {
    pub(super) fn begin_review(&mut self, ready: &ReadyPlan) -> Result<(), Diagnostic> {
        // Whatever is in the queue was decided about an earlier plan.
        for decision in self.operation.decisions.take_queued() {
            match decision {
                Decision::Approve { .. } => self.refuse(Refused::Approval),
                Decision::WritePlan(_) | Decision::WriteMarkdown(_) => {
                    self.refuse(Refused::Writing)
                }
                Decision::Fix(FixDecision::Confirm { .. }) => self.refuse(Refused::Writing),
                Decision::Replan { refresh: true } => {
                    self.operation.decision_sender().send(decision)
                }
                _ => {}
            }
        }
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
        self.operation
            .outputs
            .send(|outputs| outputs.markdown.save());
        self.operation
            .outputs
            .send_to_screen(|app, run| app.review(review, session, run));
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
                self.refuse(Refused::Writing);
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
                write_notice(self.write_markdown(&ready, &path), &path)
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
                self.refuse(Refused::Approval);
                Step::Reload { refresh: false }
            }
            Err(NotLocked::Withdrawn) => self.stay(Waiting::Review(ready), "Nothing was applied."),
            Err(NotLocked::Failed(errors)) => self.after_failure_to_lock(errors),
        }
    }

    pub(super) fn refuse(&self, refused: Refused) {
        let outputs = &self.operation.outputs;
        outputs.send_to_screen(move |app, _| app.refuse(refused));
    }

    /// Writes what `plan -markdown` would.
    fn write_markdown(&self, ready: &ReadyPlan, path: &Path) -> Result<(), Diagnostic> {
        let project = self.operation.project;
        let limit = self.job.flags.output.markdown_limit;
        let file = MarkdownFile::start(
            &project.environment,
            path,
            limit,
            Task::Plan,
            project.place(),
        )?;
        file.set_plan(review_of(ready)?.clone(), &ready.denials);
        file.finish_as_it_stands()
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

pub(super) fn review_of(ready: &ReadyPlan) -> Result<&Arc<Review>, Diagnostic> {
    let missing = || Diagnostic::internal("A plan reached the screen without its review.");
    ready.review.as_ref().ok_or_else(missing)
}

fn write_notice(result: Result<(), Diagnostic>, path: &Path) -> String {
    match result {
        Ok(()) => format!("Wrote {}.", path.display()),
        Err(error) => error.to_string(),
    }
}
