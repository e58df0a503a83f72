//! From the process's arguments to one command, and from its result to an exit status.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::{Environment, raise_open_file_limit};

use super::commands::{self, Command};
use super::flags::{Alias, DisplayFlags};
use super::project::Project;
use super::shared::markdown;
use super::syntax::{go_flags, help};
use super::term::{self, CommandResult, Exit, Terminal, signals};
use super::{estate, home, telemetry};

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

/// The one place that reads the process's arguments, directory and variables.
pub fn main() -> ExitCode {
    raise_open_file_limit();
    let dir = std::env::current_dir().unwrap_or_else(|_| ".".into());
    let environment = Environment::new(dir, std::env::vars_os());
    let words = std::env::args_os().collect();
    // The AWS SDK runs a profile's `credential_process` in the process's directory, so the process
    // follows `-chdir` too. Nothing of our own depends on that.
    let follow = |dir: &Path| std::env::set_current_dir(dir);
    ExitCode::from(run(words, &environment, &follow))
}

/// Is told the directory that `-chdir` names.
type OnChdir<'a> = &'a dyn Fn(&Path) -> io::Result<()>;

/// Runs one command line, which starts with the program's name, as if it was typed in
/// `environment`, and gives its exit status.
pub(super) fn run(words: Vec<OsString>, environment: &Environment, on_chdir: OnChdir) -> u8 {
    let mut words = words.into_iter();
    let alias = words.next().and_then(|name| Alias::of(Path::new(&name)));
    let mut terminal = Terminal::new(environment.clone(), alias);
    let result = parse_and_run(words.collect(), environment, on_chdir, &mut terminal);
    signals::wait_if_exiting();
    let status = match terminal.markdown.finish(result) {
        Ok(exit) => exit as u8,
        Err(failure) => {
            terminal.report(&failure.diagnostics);
            failure.status
        }
    };
    if let Some(error) = term::write_error() {
        terminal.report(&[error]);
        return 1;
    }
    status
}

fn parse_and_run(
    words: Vec<OsString>,
    original: &Environment,
    on_chdir: OnChdir,
    terminal: &mut Terminal,
) -> CommandResult {
    let mut typed = Vec::new();
    for word in words {
        typed.push(word.into_string().map_err(|word| {
            Diagnostic::error("Invalid argument").detail(format!("{word:?} is not UTF-8 text."))
        })?);
    }
    let definition = Arguments::command();
    // Whoever types `terraform` alone expects the help.
    let default_command = if terminal.is_interactive() && terminal.alias.is_none() {
        Some("apply")
    } else {
        None
    };
    let line = go_flags::read(&definition, typed, original, default_command)?;
    terminal.markdown = markdown::start(&line, original)?;
    if let Some(mistake) = line.mistake {
        return Err(mistake.into());
    }
    if line.wants_help {
        let result = print_help(definition, &line.command, terminal);
        let environment = original.in_dir(line.value("chdir").unwrap_or("."));
        if line.is_bare && terminal.alias.is_none() && estate::is_above_roots(&environment) {
            term::eprint(home::WITHOUT_SCREEN);
        }
        return result;
    }
    let arguments = definition
        .try_get_matches_from(&line.for_clap)
        .and_then(|mut matches| Arguments::from_arg_matches_mut(&mut matches))
        .map_err(|error| help::usage_error(&error, &line.command))?;
    terminal.set_display(arguments.display)?;
    terminal.is_unattended = line.is_unattended();
    terminal.is_bare = line.is_bare;
    terminal.prints_data = commands::prints_data(&line);
    terminal.has_log_lines = telemetry::logs_to_terminal(original);

    let environment = match &arguments.chdir {
        Some(dir) => enter(original, dir, on_chdir)?,
        None => original.clone(),
    };
    terminal.environment = environment.clone();
    let Some(command) = arguments.command else {
        return print_help(Arguments::command(), &[], terminal);
    };
    // As in Terraform, a relative `TF_LOG_PATH` does not follow `-chdir`.
    let _telemetry = telemetry::start(original, &line.command.join(" "));
    let project = Project::new(environment, original.dir().to_owned(), terminal.alias);
    let project = Project {
        module_deprecations: terminal.display.deprecation,
        ..project
    };
    commands::run(command, terminal, &project, Arguments::command)
}

fn print_help(definition: clap::Command, words: &[String], terminal: &Terminal) -> CommandResult {
    term::print(help::text(definition, words, terminal.stdout_colour()));
    Ok(Exit::Success)
}

/// The environment that `-chdir` asks for. As after `cd -P`, its directory holds no links.
fn enter(original: &Environment, dir: &Path, on_chdir: OnChdir) -> Result<Environment, Diagnostic> {
    let resolve = || -> io::Result<PathBuf> {
        let path = original.path(dir).canonicalize()?;
        // Looking up `.` fails unless the path is a directory that may be entered.
        path.join(".").metadata()?;
        on_chdir(&path)?;
        Ok(path)
    };
    match resolve() {
        Ok(path) => Ok(original.in_dir(path)),
        Err(error) => Err(Diagnostic::error("Cannot use the -chdir directory")
            .detail(format!("{}: {error}", dir.display()))),
    }
}
