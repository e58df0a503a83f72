//! Making one plan, and everything that follows from it short of approval.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use planwalk_ui::progress::Event;
use planwalk_ui::render;
use planwalk_ui::review::Review;

use super::flags::{Job, OutputArgs};
use super::workspace::{LoadedProject, Lock};
use super::{Operation, free_later};
use crate::report;
use planwalk_engine::plan::Plan;
use planwalk_engine::{self as engine, PlanOptions, RefreshCache};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

/// A plan that is fit to apply.
#[derive(Clone)]
pub(super) struct ReadyPlan {
    pub plan: Arc<Plan>,
    /// Absent when only machines are reading.
    pub review: Option<Arc<Review>>,
}

impl Operation<'_> {
    /// Plans, and writes the files that the job asks for. Errors are shown as they happen.
    pub(super) fn plan(
        &self,
        job: &Job,
        prepared: &LoadedProject,
        lock: &Lock,
        options: &PlanOptions,
    ) -> (Option<ReadyPlan>, Arc<RefreshCache>) {
        let context = self.context(&job.common.engine, prepared, lock);
        let outcome = engine::plan(&context, &lock.session.state(), options);
        self.stopper.yield_if_given_up();
        let mut found = outcome.diagnostics;
        if context.control.is_stopping() && !found.has_errors() {
            found.push(Diagnostic::error("Planning was stopped").detail("Nothing was changed."));
        }
        let made = outcome.plan.map(|mut plan| {
            plan.errored |= found.has_errors();
            plan.origin = prepared.origin(&lock.session);
            let is_read = job.out.is_some() || job.needs_review();
            if let Some(inspector) = outcome
                .inspector
                .as_ref()
                .filter(|_| is_read && !plan.errored)
            {
                engine::explain::explain(&mut plan, &context.config, inspector, &options.variables);
            }
            Arc::new(plan)
        });
        free_later(outcome.inspector);
        let made = made.and_then(|plan| {
            if let Some(path) = &job.generate_config_out {
                found.ok(write_generated(&plan, path));
            }
            self.present(job, prepared, plan, &mut found)
        });
        if made.is_none() {
            self.view.event(Event::NoPlan);
        }
        self.view.report(found);
        (made, outcome.refresh_cache)
    }

    /// Tells the views of a plan. `None` if it has errors.
    pub(super) fn present(
        &self,
        job: &Job,
        prepared: &LoadedProject,
        plan: Arc<Plan>,
        found: &mut Diagnostics,
    ) -> Option<ReadyPlan> {
        let shown = plan.clone();
        self.view.tell(move |views| {
            views.event(Event::Planned(Arc::new(report::events::planned(&shown))).into());
        });
        let is_read = job.needs_review() && (!plan.errored || job.common.output.markdown.is_some());
        let review = is_read.then(|| match self.has_screen.get() {
            true => Arc::new(report::plan::review_for_screen(
                &plan,
                &prepared.loaded.config,
            )),
            false => Arc::new(report::plan::review(&plan, &prepared.loaded.config)),
        });
        if let Some(review) = &review {
            found.ok(write_markdown(&job.common.output, review, ""));
        }
        if let Some(path) = job.out.as_ref().filter(|_| denial(job, &plan).is_none()) {
            found.ok(plan.save(path));
        }
        (!found.has_errors()).then_some(ReadyPlan { plan, review })
    }

    /// Prints the whole plan, for those who have no full screen.
    pub(super) fn print_plan(&self, made: &ReadyPlan) {
        let Some(review) = made.review.clone() else {
            return;
        };
        self.view.tell(move |views| {
            let options = render::plan::TextOptions {
                verbose: views.options.verbose,
                colour: views.options.colour,
            };
            views.print(render::plan::text(&review, options));
            free_later(review);
        });
    }

    /// Leaves the short form of the plan for the scrollback.
    pub(super) fn print_summary(&self, made: &ReadyPlan) {
        let Some(review) = made.review.clone() else {
            return;
        };
        self.view.tell(move |views| {
            views.print(format!(
                "\n{}",
                render::plan::summary(&review, views.options.colour)
            ))
        });
    }
}

impl Job {
    fn needs_review(&self) -> bool {
        let output = &self.common.output;
        output.markdown.is_some() || (!output.json && self.saved.is_none())
    }
}

/// The refusal that `-deny-destroy` calls for, if any.
pub(super) fn denial(job: &Job, plan: &Plan) -> Option<Diagnostic> {
    let destroyed = plan
        .changes
        .iter()
        .filter(|change| job.common.deny_destroy && change.action.destroys());
    let lines: Vec<_> = destroyed
        .map(|change| {
            let fate = if change.action.is_replace() {
                "replaced"
            } else {
                "destroyed"
            };
            format!("  {} would be {fate}", change.address)
        })
        .collect();
    let summary = format!(
        "The plan destroys {}",
        planwalk_ui::text::plural(lines.len(), "object")
    );
    let detail = format!(
        "-deny-destroy forbids that, so nothing was changed.\n\n{}",
        lines.join("\n")
    );
    (!lines.is_empty()).then(|| Diagnostic::error(summary).detail(detail))
}

/// Writes `account`, which may be empty, and then as much of the plan as fits.
pub(super) fn write_markdown(
    output: &OutputArgs,
    review: &Review,
    account: &str,
) -> Result<(), Diagnostic> {
    output
        .markdown
        .as_deref()
        .map_or(Ok(()), |path| markdown_to(path, output, review, account))
}

pub(super) fn markdown_to(
    path: &Path,
    output: &OutputArgs,
    review: &Review,
    account: &str,
) -> Result<(), Diagnostic> {
    let plan = render::markdown::plan(review, output.markdown_limit.saturating_sub(account.len()));
    std::fs::write(path, [account, &plan].concat()).map_err(|error| {
        Diagnostic::error("Cannot write the Markdown summary")
            .detail(format!("{}: {error}", path.display()))
    })
}

pub(super) fn refuse_existing(path: &Path) -> Result<(), Diagnostic> {
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    Err(
        Diagnostic::error("The file for -generate-config-out exists")
            .detail(format!("{} is left as it is.", path.display()))
            .help("Name a new file, or move that one away."),
    )
}

fn write_generated(plan: &Plan, path: &Path) -> Result<(), Diagnostic> {
    let blocks = plan
        .changes
        .iter()
        .filter_map(|change| change.generated_config.as_deref());
    let text: String = blocks
        .map(|block| format!("\n{}\n", block.trim_end()))
        .collect();
    if text.is_empty() {
        return Ok(());
    }
    let text = format!(
        "# Generated by planwalk from imported objects. Check each block before you apply.\n{text}"
    );
    let file = OpenOptions::new().write(true).create_new(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| {
            Diagnostic::error("Cannot write the generated configuration")
                .detail(format!("{}: {error}", path.display()))
        })
}
