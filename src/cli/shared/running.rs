//! The whole of `plan`, `apply`, `destroy` and `refresh`, once their flags are a job.

use planwalk_lang::diag::Diagnostics;

use super::loading;
use crate::cli::flags::EstateRunFlags;
use crate::cli::project::Project;
use crate::cli::run::estate::run_estate;
use crate::cli::run::{Gates, Job, Operation, RunLoop};
use crate::cli::term::{CommandResult, Terminal};

/// Runs the job in this directory's root, or in the roots below it if the flags ask for that.
pub(crate) fn run_job_in_roots(
    terminal: &Terminal,
    project: &Project,
    mut job: Job,
    flags: &EstateRunFlags,
) -> CommandResult {
    if !flags.selection.is_given() {
        return run_job(terminal, project, &job);
    }
    job.parallel_roots = flags.parallel_roots;
    run_estate(terminal, project, &job, &flags.selection)
}

pub(crate) fn run_job(terminal: &Terminal, project: &Project, job: &Job) -> CommandResult {
    Operation::run(terminal, project, &job.flags.output, |operation| {
        let settings = job.screen_settings(terminal)?;
        // What is read from here on goes into the apply record, and the screen follows edits to it.
        project.environment.reads().restart();
        let options = job.plan_options(project)?;
        let gates = Gates::load(project, job)?;
        let mut diagnostics = Diagnostics::new();
        let mut job = job.clone();
        let Ok(loaded) =
            loading::for_walk(terminal, project, &mut job.flags.engine, &mut diagnostics)
        else {
            return Err(diagnostics.into());
        };
        RunLoop::new(operation, &job, gates, options, loaded).run(settings, diagnostics)
    })
}
