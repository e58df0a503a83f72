//! `review`

use std::path::PathBuf;
use std::sync::Arc;

use planwalk_ui::app::review::{ReviewScreen, ReviewSession};
use planwalk_ui::render;

use crate::cli::flags::{ReportFlags, ScreenFlags};
use crate::cli::project::Project;
use crate::cli::shared::{plan_file, printing};
use crate::cli::term::{CommandResult, Exit, Terminal, print, show_screen};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A saved plan, or the output of `show -json`; `-` reads standard input
    file: PathBuf,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    screen: ScreenFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let source = plan_file::read_plan(project, &arguments.file)?;
    terminal.markdown.set_workspace(source.workspace());
    let Some(settings) = terminal.screen_settings(&arguments.screen)? else {
        let review = Arc::new(source.into_review());
        terminal.markdown.set_plan(review.clone(), &[]);
        printing::print_plan(terminal, &arguments.report, &review);
        return Ok(Exit::Success);
    };
    let review = Arc::new(source.into_review_for_screen());
    terminal.markdown.set_plan(review.clone(), &[]);
    terminal.markdown.save();
    let mut screen = ReviewScreen::new(review.clone(), ReviewSession::default());
    let title = format!("{} · read only", plan_file::name(&arguments.file));
    show_screen(&mut screen, &settings, &title)?;
    print(render::plan::summary(&review, terminal.stdout_colour()));
    Ok(Exit::Success)
}
