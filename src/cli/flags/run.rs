//! The flags of the commands that walk the graph.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgAction, Args};
use planwalk_ui::render::markdown;

use super::{EstateFlags, ScreenFlags, StateFlags, VariableFlags};

pub(crate) const DEFAULT_PARALLELISM: NonZeroUsize = NonZeroUsize::new(10).unwrap();
pub(crate) const DEFAULT_PARALLEL_ROOTS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// What `plan`, `apply` and `destroy` take to work on an estate.
#[derive(Args, Clone)]
#[command(about = None, long_about = None)]
pub(crate) struct EstateRunFlags {
    #[command(flatten)]
    pub selection: EstateFlags,
    /// With -all, the most roots at one time; each has its own -parallelism
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLEL_ROOTS)]
    pub parallel_roots: NonZeroUsize,
}

#[derive(Args, Clone, Default)]
pub(crate) struct ModeFlags {
    /// Plan to destroy everything
    #[arg(long)]
    pub destroy: bool,
    /// Only record what has changed outside, and change nothing
    #[arg(long)]
    pub refresh_only: bool,
    /// Replace this instance even if it needs no change; repeatable
    #[arg(long, value_name = "ADDRESS")]
    pub replace: Vec<String>,
}

#[derive(Args, Clone)]
pub(crate) struct RunFlags {
    /// Keep to this resource or module and what it needs; repeatable
    #[arg(long, value_name = "ADDRESS")]
    pub target: Vec<String>,
    /// Leave out this resource or module and what needs it; repeatable
    #[arg(long, value_name = "ADDRESS")]
    pub exclude: Vec<String>,
    /// Like -target, for each line of a file; repeatable
    #[arg(long, value_name = "FILE")]
    pub target_file: Vec<PathBuf>,
    /// Like -exclude, for each line of a file; repeatable
    #[arg(long, value_name = "FILE")]
    pub exclude_file: Vec<PathBuf>,
    /// With =false, trust the state and do not read the real objects first
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    pub refresh: bool,
    /// If anything would be destroyed or replaced, list it, change nothing and exit with 1
    #[arg(long)]
    pub deny_destroy: bool,
    /// Leave what cannot be planned yet, such as an unknown count, for a further round. Alone, it
    /// means =true, as -all does
    #[arg(long, action = ArgAction::Set)]
    pub allow_deferral: Option<bool>,
    #[command(flatten)]
    pub engine: EngineFlags,
    #[command(flatten)]
    pub output: OutputFlags,
}

/// What every command that walks the graph takes.
#[derive(Args, Clone)]
pub(crate) struct EngineFlags {
    #[command(flatten)]
    pub variables: VariableFlags,
    /// With =false, ask nothing, and fail where an answer is needed
    // It is read from the command line as a whole, into `Terminal::is_unattended`.
    #[arg(long = "input", default_value_t = true, action = ArgAction::Set)]
    _input: bool,
    /// The most provider calls at one time
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLELISM)]
    pub parallelism: NonZeroUsize,
    #[command(flatten)]
    pub state: StateFlags,
}

#[derive(Args, Clone, Default)]
pub(crate) struct OutputFlags {
    /// Print machine-readable messages, one a line, and ask nothing
    #[arg(long)]
    pub json: bool,
    /// Write those messages to a file, beside the usual view
    #[arg(long, value_name = "FILE")]
    pub json_into: Option<PathBuf>,
    /// Write a summary for a pull request to a file
    // It is read from the command line as a whole, into `Terminal::markdown`.
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// The most bytes that the summary may take
    #[arg(long, value_name = "BYTES", default_value_t = markdown::DEFAULT_LIMIT)]
    pub markdown_limit: usize,
    /// In plain lines, fold nothing and tell of every call
    #[arg(long)]
    pub verbose: bool,
    /// Print sensitive values in clear, in the plain text alone
    #[arg(long)]
    pub show_sensitive: bool,
    #[command(flatten)]
    pub screen: ScreenFlags,
}
