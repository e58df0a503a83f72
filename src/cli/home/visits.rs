//! Going from the home screen to a root or to the estate's review, and back.

use std::collections::BTreeSet;
use std::sync::Arc;

use planwalk_lang::diag::Diagnostic;
use planwalk_ui::app::home::{HomeChoice, HomeRoot, HomeScreen, show_home};
use planwalk_ui::app::{Settings, Shell};
use planwalk_ui::text::escape;

use super::checks::{Checks, sentence};
use crate::cli::estate::{self, Estate, Root, RootId};
use crate::cli::flags::EstateFlags;
use crate::cli::project::Project;
use crate::cli::run::estate::run_estate;
use crate::cli::run::{Goal, Job};
use crate::cli::shared::running::run_job;
use crate::cli::term::{
    CommandResult, Exit, Terminal, cannot_use_terminal, eprint, println, signals,
};

/// What follows the help, where a bare `planwalk` has no terminal.
pub(crate) const WITHOUT_SCREEN: &str = "\nThis directory has no configuration of its own, but folders below it have. \
    `planwalk plan -all` plans\nall the root modules among them, and in a terminal a bare `planwalk` lists them.\n";

/// The rows show what a plain plan would do, so an option that asks for another plan rules it out.
pub(crate) fn is_wanted(terminal: &Terminal, project: &Project, job: &Job) -> bool {
    let (mode, flags) = (&job.mode, &job.flags);
    let (state, output) = (&flags.engine.state, &flags.output);
    let changes_mode =
        mode.destroy || mode.refresh_only || !mode.replace.is_empty() || !flags.refresh;
    let narrows = flags.target.len()
        + flags.target_file.len()
        + flags.exclude.len()
        + flags.exclude_file.len()
        > 0;
    let files = [
        &state.state,
        &state.state_out,
        &state.backup,
        &output.markdown,
        &output.json_into,
    ];
    terminal.is_bare
        && job.goal
            == (Goal::Apply {
                auto_approve: false,
            })
        && !(changes_mode || narrows || output.json || files.iter().any(|file| file.is_some()))
        && estate::is_above_roots(&project.environment)
}

/// `job` is what a bare `planwalk` does in one root.
pub(crate) fn run(terminal: &Terminal, project: &Project, job: &Job) -> CommandResult {
    let Some(settings) = terminal.screen_settings(&job.flags.output.screen)? else {
        return Err(Diagnostic::error("No configuration files")
            .detail("Folders below this directory have some, but listing them needs the full screen.")
            .help("`planwalk plan -all` plans all the root modules below, and `planwalk apply -all` applies them.")
            .into());
    };
    let all = EstateFlags {
        all: true,
        ..EstateFlags::default()
    };
    // What a pipe gives is kept in the log, for each time that the estate is loaded.
    project.environment.reads().start();
    let mut screen = HomeScreen::default();
    let mut notice = None;
    loop {
        let estate = Arc::new(Estate::load(project, &all, &job.flags.engine.variables)?);
        let listed: Vec<_> = (0..estate.roots.len())
            .filter(|id| estate.roots[*id].is_selected)
            .collect();
        screen.set_roots(
            rows(&estate, &listed),
            estate.warnings.iter().map(sentence).collect(),
        );
        let checks = Checks::start(terminal, &estate, &listed)?;
        let choice = show(&mut screen, &settings, project, notice.take(), checks)?;
        let (name, result) = match choice {
            HomeChoice::Quit => return Ok(Exit::Success),
            HomeChoice::CheckAgain => continue,
            HomeChoice::ReviewAll => (
                "The run of all roots".to_owned(),
                run_estate(terminal, project, job, &all),
            ),
            HomeChoice::Open(place) => {
                let root = &estate.roots[listed[place]];
                (
                    format!("The run in {}", escape(&root.name)),
                    open(terminal, project, root, job),
                )
            }
        };
        if signals::was_signalled() {
            return result;
        }
        // A run with nothing to do closes by itself, and would otherwise seem not to have happened.
        let mut ending = "has ended";
        if let Err(failure) = result {
            terminal.report(&failure.diagnostics);
            ending = "was cancelled or failed";
        }
        notice = Some(format!("{name} {ending}. The scrollback has its output."));
    }
}

fn show(
    screen: &mut HomeScreen,
    settings: &Settings,
    project: &Project,
    notice: Option<String>,
    checks: Checks,
) -> Result<HomeChoice, Diagnostic> {
    // The default effect of a signal would leave the terminal in raw mode.
    signals::listen()?;
    let shell = Shell::new(settings.clone(), project.name());
    let choice = show_home(screen, shell, notice, &checks.answers).map_err(cannot_use_terminal)?;
    if checks.are_running() {
        eprint("Stopping the checks that are under way...\n");
    }
    Ok(choice)
}

fn rows(estate: &Estate, listed: &[RootId]) -> Vec<HomeRoot> {
    let (upstreams, downstreams) = (estate.upstreams(), estate.downstreams());
    let names = |ids: &BTreeSet<RootId>| {
        ids.iter()
            .map(|id| estate.roots[*id].name.clone())
            .collect()
    };
    let row = |&id: &RootId| HomeRoot {
        name: estate.roots[id].name.clone(),
        path: estate.roots[id].path.clone(),
        workspace: estate.roots[id].workspace.clone(),
        upstream: names(&upstreams[id]),
        downstream: names(&downstreams[id]),
        ..HomeRoot::default()
    };
    listed.iter().map(row).collect()
}

/// Does what a bare `planwalk` does in the root, with its workspace's files and environment.
fn open(terminal: &Terminal, estate_project: &Project, root: &Root, job: &Job) -> CommandResult {
    // The screen may have been open for long, and the project file edited meanwhile.
    let wanted = [(root.path.clone(), root.workspace.clone())];
    let root = Estate::open(estate_project, &wanted, &job.flags.engine.variables)?
        .roots
        .remove(0);
    let project = Project {
        // A run that plans again after each edit has a cache of its own, which forgets old versions.
        shared_modules: None,
        ..root.project
    };
    let terminal = Terminal {
        environment: project.environment.clone(),
        ..terminal.clone()
    };
    let mut job = job.clone();
    job.flags.engine.variables = root.variables;
    println(format_args!("\nIn {}:", escape(&root.name)));
    run_job(&terminal, &project, &job)
}
