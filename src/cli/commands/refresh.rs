//! `refresh`

use crate::cli::flags::{ModeFlags, RunFlags};
use crate::cli::project::Project;
use crate::cli::run::{Goal, Job};
use crate::cli::shared::running::run_job;
use crate::cli::term::{CommandResult, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    flags: RunFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let mode = ModeFlags {
        refresh_only: true,
        ..ModeFlags::default()
    };
    run_job(
        terminal,
        project,
        &Job::new(Goal::Refresh, mode, arguments.flags),
    )
}
