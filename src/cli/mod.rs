//! The command line: the only layer that reads arguments and the environment.
//!
//! Each group of commands has a `Command` enum and a `run` function. Flags are declared with clap
//! as long options, and [`flags`] makes them behave as Go's do.

#[path = "project/adapters.rs"]
mod adapters;
#[path = "commands/console/mod.rs"]
mod console;
#[path = "syntax/go_flags.rs"]
mod flags;
#[path = "commands/fmt.rs"]
mod fmt;
#[path = "syntax/help.rs"]
mod help;
#[path = "commands/mod.rs"]
mod inspect;
#[path = "term/terminal.rs"]
mod invocation;
#[path = "project/loading.rs"]
mod loading;
#[path = "run/operation.rs"]
mod operation;
#[path = "term/prompt.rs"]
mod prompt;
#[path = "flags/report.rs"]
mod review;
#[path = "commands/init.rs"]
mod setup;
#[path = "commands/state/mod.rs"]
mod state;
#[path = "term/streams.rs"]
mod streams;
mod telemetry;
#[path = "commands/test/mod.rs"]
mod test;
#[path = "syntax/unsupported.rs"]
mod unsupported;
#[path = "flags/variables.rs"]
mod variables;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

pub use invocation::{Environment, Invocation};
pub use loading::{Loaded, Missing, load, load_config, load_root_module, load_tests};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
pub use prompt::{ask, ask_secret};
pub use streams::{eprint, print, print_json, println};
pub use variables::VariableFlags;

/// How a command ends. An `Err` is printed as text on standard error, and exits with 1.
pub type Outcome = Result<Exit, Diagnostics>;

/// The process's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const SUCCESS: Self = Self(0);
    /// For a failure that the command has already reported.
    pub const FAILURE: Self = Self(1);
    /// `plan -detailed-exitcode` found changes.
    pub const CHANGES: Self = Self(2);

    pub fn success_if(succeeded: bool) -> Self {
        if succeeded {
            Self::SUCCESS
        } else {
            Self::FAILURE
        }
    }
}

/// A Terraform-compatible engine with a full-screen planner.
#[derive(Parser)]
#[command(name = "planwalk", args_override_self = true, max_term_width = 100)]
struct Arguments {
    /// Work in this directory; goes before the command
    #[arg(long, value_name = "DIR")]
    chdir: Option<PathBuf>,
    #[command(flatten)]
    display: DisplayFlags,
    #[command(subcommand)]
    command: Option<Command>,
}

/// Accepted by every command.
#[derive(clap::Args, Clone, Copy, Debug, Default)]
#[command(next_help_heading = "Display options", about = None, long_about = None)]
pub struct DisplayFlags {
    /// Print no colours
    #[arg(long, global = true)]
    pub no_color: bool,
    /// Print plain lines, and never open the full screen
    #[arg(long, global = true)]
    pub no_tui: bool,
    /// Shorten warnings to one line each, unless there are errors too
    #[arg(long, global = true)]
    pub compact_warnings: bool,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Operation(operation::Command),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Inspect(inspect::Command),
    #[command(flatten)]
    State(state::Command),
    #[command(flatten)]
    Console(console::Command),
    #[command(flatten)]
    Fmt(fmt::Command),
    #[command(flatten)]
    Test(test::Command),
    #[command(flatten)]
    Help(help::Command),
}

pub fn main() -> ExitCode {
    let mut invocation = Invocation::new(Environment::capture());
    let exit = run(&mut invocation).unwrap_or_else(|diagnostics| {
        invocation.report(&diagnostics);
        Exit::FAILURE
    });
    match streams::take_failure() {
        Some(error) => {
            invocation
                .report(&[Diagnostic::error("Cannot write the output").detail(error.to_string())]);
            ExitCode::FAILURE
        }
        None => ExitCode::from(exit.0),
    }
}

fn run(invocation: &mut Invocation) -> Outcome {
    let typed = std::env::args_os().skip(1).map(|argument| {
        argument.into_string().map_err(|argument| {
            Diagnostic::error("Invalid argument").detail(format!("{argument:?} is not UTF-8 text."))
        })
    });
    let typed = typed.collect::<Result<Vec<_>, _>>()?;
    let definition = Arguments::command();
    let default_command = invocation.is_interactive().then_some("apply");
    let line = flags::read(&definition, typed, &invocation.env, default_command)?;
    if line.wants_help {
        return help::show(definition, &line.command, invocation);
    }
    let arguments = definition
        .try_get_matches_from(&line.for_clap)
        .and_then(|mut matches| Arguments::from_arg_matches_mut(&mut matches))
        .map_err(|error| help::usage_error(&error, &line.command))?;
    invocation.display = arguments.display;
    invocation.unattended = line.is_unattended();
    if let Some(dir) = &arguments.chdir {
        std::env::set_current_dir(dir).map_err(|error| {
            Diagnostic::error("Cannot use the -chdir directory")
                .detail(format!("{}: {error}", dir.display()))
        })?;
    }
    let Some(command) = arguments.command else {
        return help::show(Arguments::command(), &[], invocation);
    };
    let _telemetry = telemetry::start(&invocation.env, &line.command.join(" "));
    match command {
        Command::Operation(command) => operation::run(command, invocation),
        Command::Setup(command) => setup::run(command, invocation),
        Command::Review(command) => review::run(command, invocation),
        Command::Inspect(command) => inspect::run(command, invocation),
        Command::State(command) => state::run(command, invocation),
        Command::Console(command) => console::run(command, invocation),
        Command::Fmt(command) => fmt::run(command, invocation),
        Command::Test(command) => test::run(command, invocation),
        Command::Help(command) => help::run(command),
    }
}
