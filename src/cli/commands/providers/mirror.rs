//! `providers mirror`

use std::path::PathBuf;

use clap::ArgAction;
use planwalk_remote::install::LockFile;
use planwalk_remote::install::providers::{Installer, Sources};
use planwalk_remote::install::settings::Location;

use super::platforms::PlatformFlags;
use crate::cli::flags::LoadFlags;
use crate::cli::project::init::InitObserver;
use crate::cli::project::{Project, requirements};
use crate::cli::shared::install_output::InstallOutput;
use crate::cli::term::{CommandResult, Exit, Terminal, println};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    platforms: PlatformFlags,
    /// With -lock-file=false, take the newest versions that fit
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    lock_file: bool,
    /// Where to put the packages
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    #[command(flatten)]
    load: LoadFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let platforms = arguments.platforms.or_this_machine();
    terminal.reporting(|diagnostics| {
        let settings = project.install_settings(diagnostics);
        diagnostics.check()?;
        let loaded = project.load_needs(
            &arguments.load,
            &project.host_rule(),
            &mut project.installed_modules(),
            diagnostics,
        )?;
        let required = requirements(&loaded.needs, None);
        let lock = if arguments.lock_file {
            diagnostics.record(project.lock_file())?
        } else {
            LockFile::default()
        };

        let output = InstallOutput::text(terminal);
        let installer = Installer::new(
            Sources::new(settings, vec![Location::Registry.into()]),
            &output,
        );
        let selections = installer.mirror(
            &required,
            &lock,
            &platforms,
            &arguments.directory,
            diagnostics,
        )?;
        output.providers(&selections);
        println(format_args!(
            "{} now holds their packages for {}.",
            arguments.directory.display(),
            platforms.join(", ")
        ));
        Ok(Exit::Success)
    })
}
