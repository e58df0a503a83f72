//! `plan`

use std::path::PathBuf;

use crate::cli::flags::{EstateRunFlags, ModeFlags, RunFlags};
use crate::cli::project::Project;
use crate::cli::run::{Goal, Job};
use crate::cli::shared::running::run_job_in_roots;
use crate::cli::term::{CommandResult, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    mode: ModeFlags,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    estate: EstateRunFlags,
    /// Save the plan, for `apply FILE` to carry out exactly
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Exit with 2 if there are changes, 0 if there are none, and 1 on an error
    #[arg(long)]
    detailed_exitcode: bool,
    /// Write a block for each import that has none to this new file
    #[arg(long, value_name = "FILE")]
    generate_config_out: Option<PathBuf>,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let goal = Goal::Plan {
        detailed_exitcode: arguments.detailed_exitcode,
    };
    let job = Job {
        out: arguments.out,
        generate_config_out: arguments.generate_config_out,
        ..Job::new(goal, arguments.mode, arguments.flags)
    };
    // Only a script reads that exit status, even if it runs on a terminal.
    if arguments.detailed_exitcode {
        return run_job_in_roots(&terminal.without_person(), project, job, &arguments.estate);
    }
    run_job_in_roots(terminal, project, job, &arguments.estate)
}
