//! The time that a plan spends on the review screen.

use std::time::Instant;

use planwalk_ui::app::review::ReviewSession;
use planwalk_ui::app::{Decision, Request};
use planwalk_ui::progress::ApplyProgress;

use super::{Next, RunLoop, Selection, quote};
use crate::cli::operation::flags::Goal;
use crate::cli::operation::planning::{ReadyPlan, markdown_to};
use crate::cli::operation::screen;
use crate::report;
use planwalk_engine as engine;
use planwalk_engine::plan::Mode;
use planwalk_lang::addr::Target;
use planwalk_lang::config::InputArgument;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::syntax::address::parse_target;

impl RunLoop<'_> {
    /// Shows the plan until it is approved, made again or left (`None`).
    pub(super) fn review(&self, made: &ReadyPlan, refreshed_at: Option<Instant>) -> Option<Next> {
        let (operation, review) = (self.operation, made.review.clone()?);
        let can_apply = matches!(self.job.goal, Goal::Apply { .. });
        let texts = |targets: &[Target]| targets.iter().map(Target::to_string).collect();
        let session = ReviewSession {
            name: screen::directory_name(),
            workspace: made.plan.origin.workspace.clone(),
            serial: Some(made.plan.prior_state.serial),
            can_apply,
            can_replan: true,
            estimate: can_apply.then(|| self.estimate(made)).flatten(),
            refreshed_at,
            excludes: texts(&self.selection.excludes),
            targets: texts(&self.selection.targets),
        };
        let shown = review.clone();
        operation.view.tell(|views| {
            if let Some((app, run)) = views.app() {
                app.review(shown, session, run);
            }
        });
        while !operation.stopper.is_leaving() {
            let notice = match operation.requests.recv().ok()? {
                Request::Decision(Decision::Approve { plan })
                    if can_apply && plan == made.plan.id =>
                {
                    return Some(Next::Apply(made.clone()));
                }
                Request::Decision(Decision::Replan { refresh }) => {
                    return Some(Next::Reload { refresh });
                }
                Request::Decision(Decision::Select { excludes, targets }) => {
                    match selection(&excludes, &targets) {
                        Ok(selection) => return Some(Next::Select(selection)),
                        Err(error) => error.to_string(),
                    }
                }
                Request::Decision(Decision::WritePlan(path)) => {
                    written(made.plan.save(&path), &path)
                }
                Request::Decision(Decision::WriteMarkdown(path)) => written(
                    markdown_to(&path, &self.job.common.output, &review, ""),
                    &path,
                ),
                Request::Decision(Decision::Approve { .. }) => {
                    "That is not the current plan.".to_owned()
                }
                _ => continue,
            };
            operation.view.tell(move |views| {
                views
                    .app()
                    .into_iter()
                    .for_each(|(app, _)| app.answer(&notice))
            });
        }
        None
    }

    fn estimate(&self, made: &ReadyPlan) -> Option<String> {
        let history = self.operation.history();
        let steps = engine::schedule(&self.prepared.loaded.config, &made.plan).ok()?;
        let schedule =
            report::events::schedule(&made.plan, &steps, self.job.common.engine.parallelism.get());
        Some(
            ApplyProgress::new(schedule, &history)
                .estimate()?
                .describe(),
        )
    }

    /// After a choice on the screen, prints the command that makes the same plan.
    pub(super) fn print_partial_command(&self) {
        let (Selection { excludes, targets }, options) = (&self.selection, &self.options);
        if excludes.is_empty() && targets.is_empty() {
            return;
        }
        let command = if matches!(self.job.goal, Goal::Plan { .. }) {
            "plan"
        } else {
            "apply"
        };
        let mut words = vec!["planwalk".to_owned(), command.to_owned()];
        let here = std::env::current_dir().unwrap_or_default();
        if here != self.operation.invocation.original_dir {
            let path = here
                .strip_prefix(&self.operation.invocation.original_dir)
                .unwrap_or(&here);
            words.insert(1, format!("-chdir={}", quote(&path.to_string_lossy())));
        }
        words.extend((options.mode == Mode::Destroy).then(|| "-destroy".to_owned()));
        words.extend((options.mode == Mode::RefreshOnly).then(|| "-refresh-only".to_owned()));
        words.extend(options.skip_refresh.then(|| "-refresh=false".to_owned()));
        let variables = &self.prepared.loaded.config.root().variables;
        words.extend(self.job.common.engine.variables.arguments.iter().map(
            |argument| match argument {
                InputArgument::File(path) => {
                    format!("-var-file={}", quote(&path.to_string_lossy()))
                }
                InputArgument::Assignment(text) => {
                    let name = text.split('=').next().unwrap_or(text);
                    match variables
                        .get(name)
                        .is_some_and(|it| it.sensitive || it.ephemeral)
                    {
                        true => format!("-var={}", quote(&format!("{name}=(secret)"))),
                        false => format!("-var={}", quote(text)),
                    }
                }
            },
        ));
        let flag =
            |name: &str, address: &dyn ToString| format!("-{name}={}", quote(&address.to_string()));
        let targets = if targets.is_empty() {
            &options.targets
        } else {
            targets
        };
        words.extend(
            options
                .replace
                .iter()
                .map(|address| flag("replace", address)),
        );
        words.extend(targets.iter().map(|address| flag("target", address)));
        words.extend(
            options
                .excludes
                .iter()
                .chain(excludes)
                .map(|address| flag("exclude", address)),
        );
        self.operation.view.print(format!(
            "\nThe same selection as a command:\n  {}\n",
            words.join(" ")
        ));
    }
}

fn selection(excludes: &[String], targets: &[String]) -> Result<Selection, Diagnostic> {
    let parse = |texts: &[String]| {
        texts
            .iter()
            .map(|text| parse_target(text))
            .collect::<Result<_, _>>()
    };
    Ok(Selection {
        excludes: parse(excludes)?,
        targets: parse(targets)?,
    })
}

fn written(result: Result<(), Diagnostic>, path: &std::path::Path) -> String {
    result.map_or_else(
        |error| error.to_string(),
        |()| format!("Wrote {}.", path.display()),
    )
}
