//! `get`

use planwalk_lang::diag::Diagnostics;

use crate::cli::flags::LoadFlags;
use crate::cli::project::Project;
use crate::cli::project::init::{self, InitOptions};
use crate::cli::shared::install_output::InstallOutput;
use crate::cli::term::{CommandResult, Exit, Failure, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Fetch modules again, at the newest versions that fit
    #[arg(long)]
    update: bool,
    /// Print one JSON message a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    load: LoadFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let options = InitOptions {
        upgrade: arguments.update,
        load: arguments.load,
        ..InitOptions::default()
    };
    let output = if arguments.json {
        InstallOutput::json(terminal)
    } else {
        InstallOutput::text(terminal)
    };
    let mut diagnostics = Diagnostics::new();
    let result = init::get_modules(project, &options, &output, &mut diagnostics);
    output.report(&diagnostics);
    if result.is_err() || diagnostics.has_errors() {
        return Err(Failure::already_shown());
    }
    Ok(Exit::Success)
}
