//! Making one plan, and everything that follows from it short of approval.

use std::path::Path;
use std::sync::Arc;

use planwalk_engine::plan::Plan;
use planwalk_engine::{Inspector, PlanOptions, PlanOutcome};
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Reported};
use planwalk_ui::progress::Event;
use planwalk_ui::render::{self, Layout, live::PlainOptions};
use planwalk_ui::review::Review;

use super::gates::Breach;
use super::operation::free_later;
use super::state_lock::StateLock;
use super::{Gates, Job, Operation, OutputHandle, RunLoop, generated_config};
use crate::cli::project::LoadedProject;
use crate::cli::term::{Failure, signals};
use crate::report;

/// A plan that was made without errors.
#[derive(Clone)]
pub(super) struct ReadyPlan {
    pub plan: Arc<Plan>,
    /// Absent when only machines are reading.
    pub review: Option<Arc<Review>>,
    /// The planned values. They are kept only for the full screen, whose fixes and questions need them.
    pub inspector: Option<Inspector>,
    /// An error for each gate that refuses the plan.
    pub denials: Diagnostics,
    /// Whether the project file wants the apply recorded.
    pub keeps_record: bool,
}

impl ReadyPlan {
    pub(super) fn is_denied(&self) -> bool {
        self.denials.has_errors()
    }

    pub(super) fn values(&self) -> Result<Inspector, Diagnostic> {
        let missing = || Diagnostic::internal("A plan reached the screen without its values.");
        self.inspector.clone().ok_or_else(missing)
    }

    /// What the last lines of a run call it.
    pub(super) fn noun(&self) -> &'static str {
        if self.plan.is_partial() {
            "PARTIAL plan"
        } else {
            "plan"
        }
    }
}

impl RunLoop<'_> {
    /// Completes a walk's plan, writes the files that the job asks for, and shows every diagnostic.
    /// `options` made the plan, and hold what it has read.
    pub(super) fn finish_plan(
        &mut self,
        mut outcome: PlanOutcome,
        options: &PlanOptions,
        generate_config_out: Option<&Path>,
    ) -> Result<ReadyPlan, Failure> {
        self.add_offers(&mut outcome, options)?;
        signals::wait_if_exiting();
        let Self { operation, job, .. } = *self;
        let (gates, loaded, lock) = (&*self.gates, &self.loaded, self.opened_state()?);
        let context = operation.engine_context(&job.flags.engine, loaded, lock);
        let mut diagnostics = outcome.diagnostics;
        if context.control.is_stopping() && !diagnostics.has_errors() {
            diagnostics.push(stopped());
        }
        let plan = outcome.plan.ok_or_else(|| match diagnostics.check() {
            Ok(()) => diagnostics.report(Diagnostic::internal(
                "Planning gave neither a plan nor an error.",
            )),
            Err(reported) => reported,
        });
        let ready = plan.and_then(|mut plan| {
            plan.errored |= diagnostics.has_errors();
            plan.origin = loaded.origin(&lock.session);
            let annotator = operation.annotator(job, gates);
            let stored = lock.session.state();
            annotator.add_notes(&mut plan, &stored);
            if let Some(inspector) = &outcome.inspector
                && !plan.errored
            {
                annotator.add_causes(&mut plan, &context, inspector, &stored);
            }
            if let Some(path) = generate_config_out {
                diagnostics.extend(generated_config::write(operation.project, path, &plan).err());
            }
            operation.publish(job, gates, loaded, lock, Arc::new(plan), &mut diagnostics)
        });
        let ready = operation.keep_values(ready, outcome.inspector);
        if ready.is_err() {
            operation.outputs.event(Event::NoPlan);
        }
        operation.outputs.report(diagnostics);
        ready.map_err(|_| Failure::already_shown())
    }
}

pub(super) fn stopped() -> Diagnostic {
    let error = Diagnostic::error("Planning was stopped").code(Code::Interrupted);
    error.detail("Nothing was changed.")
}

impl Operation<'_> {
    fn keep_values(
        &self,
        ready: Result<ReadyPlan, Reported>,
        inspector: Option<Inspector>,
    ) -> Result<ReadyPlan, Reported> {
        if self.has_screen() {
            return ready.map(|ready| ReadyPlan { inspector, ..ready });
        }
        free_later(Box::new(inspector));
        ready
    }

    /// Judges a plan by the gates, gives it to the outputs, and saves it unless it is denied. All
    /// that is done even for one with errors.
    pub(super) fn publish(
        &self,
        job: &Job,
        gates: &Gates,
        loaded: &LoadedProject,
        lock: &StateLock,
        plan: Arc<Plan>,
        diagnostics: &mut Diagnostics,
    ) -> Result<ReadyPlan, Reported> {
        self.show_destination(job, gates, &plan, &loaded.config);
        let (shown, config) = (plan.clone(), loaded.config.clone());
        self.outputs.send(move |outputs| {
            outputs
                .event(Event::Planned(Arc::new(report::events::planned(&shown, &config))).into());
        });
        let describe = || {
            if self.has_screen() {
                report::plan::review_for_screen(&plan, &loaded.config)
            } else {
                report::plan::review(&plan, &loaded.config)
            }
        };
        let flags = &job.flags.output;
        let shows_failed_plan =
            plan.errored && !flags.json && self.terminal.layout() == Layout::Terraform;
        let is_read =
            job.needs_review() && (!plan.errored || flags.markdown.is_some() || shows_failed_plan);
        let mut review = (is_read || gates.need_review()).then(describe);
        let stored = lock.session.state();
        let breaches = gates.judge(&plan, &loaded.config, &stored, review.as_ref());
        if let Some(path) = &job.out
            && breaches.is_empty()
        {
            diagnostics.extend(self.project.save_plan(&plan, path).err());
        }
        // A plan that failed is refused for its own errors.
        let mut denials = Diagnostics::new();
        if !breaches.is_empty() && !plan.errored {
            denials.extend(breaches.iter().map(Breach::error));
            let shown: Vec<_> = breaches.into_iter().map(Breach::into_denial).collect();
            review.get_or_insert_with(describe).deny(&shown);
        }
        if let Some(review) = &mut review {
            review.follow_rounds(self.rounds_before.get());
        }
        let review = review.map(Arc::new);
        if let Some(review) = review.clone() {
            let denials = denials.clone();
            self.outputs
                .send(move |outputs| outputs.markdown.set_plan(review, &denials));
        }
        let ready = ReadyPlan {
            plan,
            review,
            inspector: None,
            denials,
            keeps_record: gates.keeps_record,
        };
        if shows_failed_plan {
            self.print_plan(&ready);
        }
        diagnostics.check()?;
        Ok(ready)
    }

    /// Prints the whole plan, or under the full screen leaves its short form for the scrollback.
    pub(super) fn print_plan(&self, ready: &ReadyPlan) {
        if let Some(review) = ready.review.clone() {
            self.outputs.print_plan(review, self.has_screen());
        }
    }
}

impl OutputHandle {
    pub(super) fn print_plan(&self, review: Arc<Review>, has_screen: bool) {
        self.send(move |outputs| {
            let colour = outputs.options.colour;
            if has_screen {
                outputs.print(format!("\n{}", render::plan::summary(&review, colour)));
            } else if outputs.tells_of_changes() {
                let PlainOptions {
                    layout, verbose, ..
                } = outputs.options;
                let review = if outputs.options.show_sensitive {
                    Arc::new(review.with_secrets_shown())
                } else {
                    review
                };
                outputs.print(render::plan::text(
                    &review,
                    render::TextOptions {
                        layout,
                        verbose,
                        colour,
                    },
                ));
                free_later(Box::new(review));
            }
        });
    }
}
