//! `apply`

use std::path::PathBuf;

use crate::cli::flags::{ModeFlags, RunFlags};
use crate::cli::project::Project;
use crate::cli::run::{Goal, Job, Operation, SavedPlan};
use crate::cli::shared::loading;
use crate::cli::shared::running::run_job;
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
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let Some(path) = arguments.saved else {
        let goal = Goal::Apply {
            auto_approve: arguments.auto_approve,
        };
        return run_job(
            terminal,
            project,
            &Job::new(goal, arguments.mode, arguments.flags),
        );
    };
    let job = Job::new(Goal::ApplySaved, arguments.mode, arguments.flags);
    Operation::run(terminal, project, &job.flags.output, |operation| {
        let options = job.plan_options(project)?;
        let settings = job.screen_settings(terminal)?;
        let saved = SavedPlan::read(project, &path, &job, &options)?;
        let providers = loading::providers(terminal, project, &saved.needs(), None)?;
        saved.apply(operation, &job, providers, settings)
    })
}
