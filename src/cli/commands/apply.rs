//! `apply`

use std::path::PathBuf;

use planwalk_engine::saved_plan::{is_saved_estate, is_saved_plan};
use planwalk_lang::diag::Diagnostic;

use crate::cli::flags::{EstateFlags, EstateRunFlags, ModeFlags, RunFlags};
use crate::cli::home;
use crate::cli::project::Project;
use crate::cli::run::estate::SavedEstatePlan;
use crate::cli::run::{Goal, Job, Operation, SavedPlan};
use crate::cli::shared::loading;
use crate::cli::shared::running::run_job_in_roots;
use crate::cli::term::{CommandResult, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A saved plan, which is applied without a question
    #[arg(value_name = "PLANFILE")]
    saved: Option<PathBuf>,
    /// Apply without asking
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    mode: ModeFlags,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    estate: EstateRunFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let Some(path) = arguments.saved else {
        let goal = Goal::Apply {
            auto_approve: arguments.auto_approve,
        };
        let job = Job::new(goal, arguments.mode, arguments.flags);
        if !arguments.estate.selection.is_given() && home::is_wanted(terminal, project, &job) {
            let parallel_roots = arguments.estate.parallel_roots;
            return home::run(
                terminal,
                project,
                &Job {
                    parallel_roots,
                    ..job
                },
            );
        }
        return run_job_in_roots(terminal, project, job, &arguments.estate);
    };
    let job = Job {
        parallel_roots: arguments.estate.parallel_roots,
        ..Job::new(Goal::ApplySaved, arguments.mode, arguments.flags)
    };
    Operation::run(terminal, project, &job.flags.output, |operation| {
        let options = job.plan_options(project)?;
        let settings = job.screen_settings(terminal)?;
        let bytes = project.read_plan_file(&path)?;
        check_selection(&arguments.estate.selection, &bytes)?;
        if is_saved_estate(&bytes) {
            return SavedEstatePlan::decode(&bytes)?.apply(operation, &job, &options, settings);
        }
        let saved = SavedPlan::read(project, &bytes, &job, &options)?;
        drop(bytes);
        let providers = loading::providers(terminal, project, &saved.needs(), None)?;
        saved.apply(operation, &job, providers, settings)
    })
}

fn check_selection(flags: &EstateFlags, saved: &[u8]) -> Result<(), Diagnostic> {
    let detail = if !flags.root.is_empty() || flags.changed_since.is_some() || flags.downstream {
        "A saved plan is applied as it is, so its roots cannot be chosen again."
    } else if flags.all && is_saved_plan(saved) {
        "It is the plan of one root, and was not made with -all."
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("The saved plan cannot be applied").detail(detail))
}
