//! `init`

mod all;

use clap::ArgAction;

use crate::cli::flags::{EstateFlags, LoadFlags, LockFlags};
use crate::cli::project::Project;
use crate::cli::project::init::{BackendChange, InitOptions};
use crate::cli::shared::install_output::InstallOutput;
use crate::cli::term::{CommandResult, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Move modules and providers to the newest versions that fit, whatever the lock file says
    #[arg(long)]
    upgrade: bool,
    /// With readonly, check providers against the lock file and never change it
    #[arg(long, value_name = "MODE", value_parser = ["readonly"], conflicts_with = "upgrade")]
    lockfile: Option<String>,
    /// Take providers from this directory alone; may be repeated, and is remembered until -plugin-dir=""
    #[arg(long, value_name = "DIR")]
    plugin_dir: Vec<String>,
    /// With -get=false, use only the modules that are already installed
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    get: bool,
    /// First copy this module into the directory, which must hold no configuration
    #[arg(long, value_name = "SOURCE")]
    from_module: Option<String>,
    /// With -input=false, never ask a question
    #[arg(long = "input", default_value_t = true, action = ArgAction::Set)]
    _input: bool,
    /// Print one JSON message a line
    #[arg(long)]
    json: bool,
    /// Set up the backend; without it, only modules and providers are installed
    #[arg(long, alias = "cloud", default_value_t = true, action = ArgAction::Set, value_name = "BOOL")]
    backend: bool,
    /// A backend argument as NAME=VALUE, or a file of them; may be repeated
    #[arg(long, value_name = "PAIR_OR_FILE")]
    backend_config: Vec<String>,
    /// Start using a changed backend, and leave the state in the old one
    #[arg(long, conflicts_with_all = ["migrate_state"])]
    reconfigure: bool,
    /// Start using a changed backend, and copy the state to it
    #[arg(long)]
    migrate_state: bool,
    /// Copy the state without asking, even over another; implies -migrate-state
    #[arg(long)]
    force_copy: bool,
    #[command(flatten)]
    locking: LockFlags,
    /// Accepted for Terraform's sake: it concerns only the `remote` backend
    #[arg(long = "ignore-remote-version", hide = true)]
    _ignore_remote_version: bool,
    #[command(flatten)]
    load: LoadFlags,
    #[command(flatten)]
    estate: EstateFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let backend_change = if arguments.reconfigure {
        BackendChange::Reconfigure
    } else if arguments.migrate_state || arguments.force_copy {
        BackendChange::Migrate
    } else {
        BackendChange::Refuse
    };
    let options = InitOptions {
        from_module: arguments.from_module,
        skip_backend: !arguments.backend,
        backend_config: arguments.backend_config,
        backend_change,
        locking: arguments.locking,
        skip_modules: !arguments.get,
        upgrade: arguments.upgrade,
        read_only_lock_file: arguments.lockfile.is_some(),
        plugin_dirs: arguments.plugin_dir,
        force_copy: arguments.force_copy,
        load: arguments.load,
        ..InitOptions::default()
    };
    let output = if arguments.json {
        InstallOutput::json(terminal)
    } else {
        InstallOutput::text(terminal)
    };
    if arguments.estate.is_given() {
        return all::run(&output, project, &arguments.estate, &options);
    }
    output.init(project, &options)
}
