//! `state list`

use planwalk_ui::text::escape;

use crate::cli::flags::InstanceFilter;
use crate::cli::project::Project;
use crate::cli::shared::{state_access, state_addresses};
use crate::cli::term::{CommandResult, Exit, Terminal, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    filter: InstanceFilter,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let session = state_access::read(terminal, project, arguments.filter.state.clone())?;
    let state = state_access::existing_state(&session)?;
    print(
        state_addresses::filtered(&state, &arguments.filter)?
            .iter()
            .map(|address| format!("{}\n", escape(&address.to_string())))
            .collect::<String>(),
    );
    Ok(Exit::Success)
}
