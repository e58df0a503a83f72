//! `state show`

use std::path::PathBuf;

use planwalk_lang::addr::Target;
use planwalk_lang::state::State;
use planwalk_lang::syntax::address;

use crate::cli::project::Project;
use crate::cli::shared::{printing, state_access};
use crate::cli::term::{CommandResult, Exit, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    address: String,
    /// Read this state file
    #[arg(long, value_name = "PATH")]
    state: Option<PathBuf>,
    /// Print sensitive values in clear
    #[arg(long)]
    show_sensitive: bool,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let address = address::parse_resource_instance(&arguments.address)?;
    let session = state_access::read(terminal, project, arguments.state)?;
    let state = state_access::existing_state(&session)?;
    let Some(instance) = state.instance(&address) else {
        return Err(state.not_found(&Target::Instance(address)).into());
    };
    let mut instance = instance.clone();
    // Scripts expect one block. Deposed objects are shown only where there is no other.
    if instance.current.is_some() {
        instance.deposed.clear();
    }
    let mut alone = State::default();
    alone.set_instance(
        &address,
        &state.resources[&address.resource].provider,
        instance,
    );
    let mut document = printing::state_document(terminal, project, &alone)?;
    if arguments.show_sensitive {
        document.unmark_secrets();
    }
    printing::print_state(terminal, &document);
    Ok(Exit::Success)
}
