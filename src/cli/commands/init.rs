//! Preparing a working directory, and giving every other command what was prepared.

#[path = "../project/providers.rs"]
mod directory;
#[path = "../project/init/steps.rs"]
mod init;
#[path = "modules.rs"]
mod modules;
#[path = "../shared/install_output.rs"]
mod output;
#[path = "providers/mod.rs"]
mod providers;
#[path = "../shared/module_tree.rs"]
mod tree;

pub use directory::{host_rule, lock_file, offer_init, providers, providers_early, providers_for};

use super::{Invocation, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Prepare the directory: set up the backend, and install modules and providers
    Init(Box<init::Arguments>),
    /// Install the modules that the configuration calls
    Get(modules::GetArguments),
    /// List the modules that the configuration calls
    Modules(modules::ListArguments),
    /// Show which modules need which providers, and work with their packages
    Providers(providers::Arguments),
}

pub fn run(command: Command, invocation: &Invocation) -> Outcome {
    match command {
        Command::Init(arguments) => init::run(&arguments, invocation),
        Command::Get(arguments) => modules::get(&arguments, invocation),
        Command::Modules(arguments) => modules::list(&arguments, invocation),
        Command::Providers(arguments) => providers::run(&arguments, invocation),
    }
}
