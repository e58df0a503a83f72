//! `providers` and its subcommands.

mod lock;
mod mirror;
mod platforms;
mod schema;
mod tree;

use crate::cli::flags::LoadFlags;
use crate::cli::project::Project;
use crate::cli::term::{CommandResult, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    load: LoadFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the schemas of the providers in use
    Schema(schema::Arguments),
    /// Record providers' checksums for other platforms in the lock file
    Lock(lock::Arguments),
    /// Download providers into a directory that can serve as a mirror
    Mirror(mirror::Arguments),
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    match arguments.command {
        None => tree::run(&arguments.load, project),
        Some(Command::Schema(arguments)) => schema::run(arguments, terminal, project),
        Some(Command::Lock(arguments)) => lock::run(arguments, terminal, project),
        Some(Command::Mirror(arguments)) => mirror::run(arguments, terminal, project),
    }
}
