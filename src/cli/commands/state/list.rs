//! `state list`

use std::path::PathBuf;

use planwalk_lang::syntax::address;
use planwalk_ui::text::escape;

use crate::cli::project::Project;
use crate::cli::shared::state_access;
use crate::cli::shared::state_addresses::{instances_in, not_in_state};
use crate::cli::term::{CommandResult, Exit, Terminal, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// List only what lies in these modules, resources or instances
    addresses: Vec<String>,
    /// List only instances whose `id` attribute is this
    #[arg(long)]
    id: Option<String>,
    /// Read this state file
    #[arg(long, value_name = "PATH")]
    state: Option<PathBuf>,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let session = state_access::read(terminal, project, arguments.state)?;
    let state = state_access::existing_state(&session)?;
    let mut listed = Vec::new();
    for text in &arguments.addresses {
        let target = address::parse_target(text)?;
        let instances = instances_in(&state, &target);
        if instances.is_empty() {
            return Err(not_in_state(&state, &target).into());
        }
        listed.extend(instances);
    }
    if arguments.addresses.is_empty() {
        listed.extend(state.instances().map(|(address, _)| address));
    }
    listed.retain(|address| {
        arguments.id.is_none()
            || state.current(address).and_then(|object| object.id()) == arguments.id
    });
    print(
        listed
            .iter()
            .map(|address| format!("{}\n", escape(&address.to_string())))
            .collect::<String>(),
    );
    Ok(Exit::Success)
}
