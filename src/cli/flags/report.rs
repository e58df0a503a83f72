//! Reading plans and states: `show`, `review` and `why`.

#[path = "../shared/plan_file.rs"]
mod file;
#[path = "../commands/review.rs"]
mod screen;
#[path = "../commands/show.rs"]
mod show;
#[path = "../commands/why.rs"]
mod why;

use std::path::PathBuf;

use planwalk_ui::render::markdown;
use planwalk_ui::review::Review;

pub use show::print_state;

use super::{Invocation, Outcome};
use planwalk_lang::diag::Diagnostic;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a saved plan, or the state
    Show(show::Args),
    /// Review a saved plan, or the plan JSON of Terraform or OpenTofu, without applying it
    Review(screen::Args),
    /// Explain one change of a plan, back to its cause
    Why(why::Args),
}

pub fn run(command: Command, invocation: &Invocation) -> Outcome {
    match command {
        Command::Show(args) => show::run(args, invocation),
        Command::Review(args) => screen::run(args, invocation),
        Command::Why(args) => why::run(args, invocation),
    }
}

/// How a plan is written out.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct ReportArgs {
    /// Print every change on its own, with all of its attributes
    #[arg(long)]
    verbose: bool,
    /// Also write a summary of the plan for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// The most bytes that the summary may take
    #[arg(long, value_name = "BYTES", default_value_t = markdown::DEFAULT_LIMIT)]
    markdown_limit: usize,
}

impl ReportArgs {
    fn write_markdown(&self, review: &Review) -> Result<(), Diagnostic> {
        let Some(path) = &self.markdown else {
            return Ok(());
        };
        std::fs::write(path, markdown::plan(review, self.markdown_limit)).map_err(|error| {
            Diagnostic::error("Cannot write the Markdown summary")
                .detail(format!("{}: {error}.", path.display()))
        })
    }

    fn print(&self, review: &Review, invocation: &Invocation) {
        let options = planwalk_ui::render::plan::TextOptions {
            verbose: self.verbose,
            colour: invocation.stdout_colour(),
        };
        super::print(planwalk_ui::render::plan::text(review, options));
    }
}
