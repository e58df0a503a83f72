//! `state identities`

use std::collections::BTreeMap;

use planwalk_lang::diag::Diagnostic;
use serde_json::Value as Json;

use crate::cli::flags::InstanceFilter;
use crate::cli::project::Project;
use crate::cli::shared::{state_access, state_addresses};
use crate::cli::term::{CommandResult, Exit, Terminal, print_json};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print JSON, which is the only format
    #[arg(long, required = true)]
    json: bool,
    #[command(flatten)]
    filter: InstanceFilter,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let session = state_access::read(terminal, project, arguments.filter.state.clone())?;
    let state = state_access::existing_state(&session)?;
    let mut identities = BTreeMap::new();
    for address in state_addresses::filtered(&state, &arguments.filter)? {
        let object = state.current(&address);
        let Some(identity) = object.and_then(|object| object.identity.as_ref()) else {
            continue;
        };
        let identity: Json = serde_json::from_str(identity.as_str()).map_err(|error| {
            Diagnostic::error(format!("Cannot read the identity of {address}"))
                .detail(error.to_string())
        })?;
        identities.insert(address.to_string(), identity);
    }
    print_json(&identities);
    Ok(Exit::Success)
}
