//! `get`

use crate::cli::flags::LoadFlags;
use crate::cli::project::Project;
use crate::cli::project::init::{self, InitOptions};
use crate::cli::shared::install_output::InstallOutput;
use crate::cli::term::{CommandResult, Exit, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Fetch modules again, at the newest versions that fit
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    load: LoadFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let options = InitOptions {
        upgrade: arguments.update,
        load: arguments.load,
        ..InitOptions::default()
    };
    let output = InstallOutput::text(terminal);
    terminal.reporting(|diagnostics| init::get_modules(project, &options, &output, diagnostics))?;
    Ok(Exit::Success)
}
