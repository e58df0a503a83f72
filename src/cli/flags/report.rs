//! The flags of the commands that print a plan from a file.

use std::path::PathBuf;

use planwalk_ui::render::markdown;

/// How a plan is written out.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct ReportFlags {
    /// Print every change on its own, with all of its attributes
    #[arg(long)]
    pub verbose: bool,
    /// Print sensitive values in clear, in the plain text alone
    #[arg(long)]
    pub show_sensitive: bool,
    /// Also write a summary of the plan for a pull request
    // These two are read from the command line as a whole, into `Terminal::markdown`.
    #[arg(id = "markdown", long = "markdown", value_name = "FILE")]
    _markdown: Option<PathBuf>,
    /// The most bytes that the summary may take
    #[arg(long = "markdown-limit", value_name = "BYTES", default_value_t = markdown::DEFAULT_LIMIT)]
    _markdown_limit: usize,
}
