//! `review`.

use std::path::PathBuf;

use super::{ReportArgs, file};
use crate::cli::{Exit, Invocation, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// A saved plan, or the output of `show -json`; `-` reads standard input
    file: PathBuf,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(args: Args, invocation: &Invocation) -> Outcome {
    let review = file::read_plan(&args.file)?.into_review_for_screen();
    args.report.write_markdown(&review)?;
    args.report.print(&review, invocation);
    Ok(Exit::SUCCESS)
}
