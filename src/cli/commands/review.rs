//! `review`.

use std::path::PathBuf;
use std::sync::Arc;

use planwalk_ui::app::review::{ReviewScreen, ReviewSession};

use super::{ReportArgs, file};
use crate::cli::operation::ScreenArgs;
use crate::cli::{Exit, Invocation, Outcome, print};
use planwalk_lang::diag::Diagnostic;

#[derive(clap::Args)]
pub struct Args {
    /// A saved plan, or the output of `show -json`; `-` reads standard input
    file: PathBuf,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    screen: ScreenArgs,
}

pub fn run(args: Args, invocation: &Invocation) -> Outcome {
    let source = file::read_plan(&args.file)?;
    let Some(settings) = args.screen.settings(invocation)? else {
        let review = source.into_review();
        args.report.write_markdown(&review)?;
        args.report.print(&review, invocation);
        return Ok(Exit::SUCCESS);
    };
    let review = Arc::new(source.into_review_for_screen());
    args.report.write_markdown(&review)?;
    let mut screen = ReviewScreen::new(review.clone(), ReviewSession::default());
    let title = format!("{} · read only", file::name(&args.file));
    planwalk_ui::app::show(&mut screen, &settings, &title).map_err(|error| {
        Diagnostic::error("Cannot use the terminal").detail(format!("{error}."))
    })?;
    print(planwalk_ui::render::plan::summary(
        &review,
        invocation.stdout_colour(),
    ));
    Ok(Exit::SUCCESS)
}
