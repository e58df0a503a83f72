//! Applying a saved plan: exactly that plan, to exactly the state that it was made from.

use std::path::Path;
use std::sync::Arc;

use planwalk_ui::app::{Capabilities, Settings};

use super::flags::Job;
use super::{Operation, free_later, planning};
use crate::cli::state::Access;
use crate::cli::{Exit, Loaded, Outcome};
use planwalk_engine::PlanOptions;
use planwalk_engine::plan::{Mode, Plan};
use planwalk_lang::config;
use planwalk_lang::diag::{Diagnostic, Diagnostics};

pub(super) fn apply(
    operation: &Operation,
    job: &Job,
    flags: &PlanOptions,
    path: &Path,
    settings: Option<Settings>,
) -> Outcome {
    if path.is_dir() {
        return Err(Diagnostic::error("A directory is not a saved plan")
            .help(format!(
                "To work in it, run `planwalk -chdir={} apply`.",
                path.display()
            ))
            .into());
    }
    let plan = Arc::new(Plan::load(path)?);
    check_applicable(&plan, flags)?;
    planning::denial(job, &plan).map_or(Ok(()), Err)?;
    let config = Arc::new(config::load_snapshot(&plan.sources)?);
    let mut found = Diagnostics::new();
    let raw = job
        .common
        .engine
        .variables
        .collect(operation.invocation, &mut found);
    raw.report_undeclared(config.root(), &mut found);
    let inputs = raw.declared_values(config.root(), &mut found);
    // Its warnings were given when the plan was made.
    let inputs = found.into_result(inputs)?;
    let prepared = operation.start_providers(Loaded { config, inputs })?;

    operation.stopper.listen()?;
    operation.open_app(
        settings,
        Capabilities {
            stop: true,
            replan: false,
        },
    )?;
    operation.show_provider_logs(&prepared.providers);
    let lock = operation.lock(&job.common.engine, Access::Apply, &prepared)?;
    plan.check_current(&lock.session.state(), &prepared.origin(&lock.session))?;
    let mut found = Diagnostics::new();
    let made = operation
        .present(job, &prepared, plan, &mut found)
        .ok_or(found)?;
    let succeeded = operation.apply(job, &prepared, lock, &made);
    free_later(made);
    operation.linger(true);
    Ok(Exit::success_if(succeeded))
}

fn check_applicable(plan: &Plan, flags: &PlanOptions) -> Result<(), Diagnostic> {
    fn differs<T: PartialEq>(given: &[T], saved: &[T]) -> bool {
        !given.is_empty()
            && (given.iter().any(|it| !saved.contains(it))
                || saved.iter().any(|it| !given.contains(it)))
    }
    let disagreement = [
        (
            flags.mode == Mode::Destroy && plan.mode != Mode::Destroy,
            "-destroy",
        ),
        (
            flags.mode == Mode::RefreshOnly && plan.mode != Mode::RefreshOnly,
            "-refresh-only",
        ),
        (differs(&flags.targets, &plan.targets), "-target"),
        (differs(&flags.excludes, &plan.excludes), "-exclude"),
        (differs(&flags.replace, &plan.replace), "-replace"),
    ];
    let detail = if plan.errored {
        "Planning failed, so the plan is only for reading.".to_owned()
    } else if plan
        .changes
        .iter()
        .any(|change| change.generated_config.is_some())
    {
        "It was made with generated configuration, which needs a review first.".to_owned()
    } else if let Some((_, flag)) = disagreement.into_iter().find(|(differs, _)| *differs) {
        format!("It was not made with this {flag}, and a saved plan is applied as it is.")
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("The saved plan cannot be applied")
        .detail(detail)
        .help("Make a new plan, and review it."))
}
