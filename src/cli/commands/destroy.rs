//! `destroy`

use crate::cli::flags::{EstateRunFlags, ModeFlags, RunFlags};
use crate::cli::project::Project;
use crate::cli::run::{Goal, Job};
use crate::cli::shared::running::run_job_in_roots;
use crate::cli::term::{CommandResult, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Destroy without asking
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    estate: EstateRunFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let goal = Goal::Apply {
        auto_approve: arguments.auto_approve,
    };
    let mode = ModeFlags {
        destroy: true,
        ..ModeFlags::default()
    };
    let job = Job {
        is_destroy_command: true,
        ..Job::new(goal, mode, arguments.flags)
    };
    run_job_in_roots(terminal, project, job, &arguments.estate)
}
