//! `providers schema`

use std::collections::BTreeSet;

use planwalk_lang::diag::Diagnostics;

use crate::cli::flags::VariableFlags;
use crate::cli::project::{Project, stored_providers};
use crate::cli::shared::loading;
use crate::cli::term::{CommandResult, Exit, Terminal, println};
use crate::report;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print JSON, which is the only form
    #[arg(long, required = true)]
    json: bool,
    #[command(flatten)]
    variables: VariableFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let mut diagnostics = Diagnostics::new();
    let config = loading::config_only(terminal, project, &arguments.variables, &mut diagnostics);
    let needs = config.map_err(|_| diagnostics)?.requirements();
    let state = project.read_state(None)?.state();
    let providers = loading::providers(terminal, project, &needs, Some(&state))?;
    let mut wanted: BTreeSet<_> = needs.into_keys().collect();
    wanted.extend(stored_providers(&state).into_iter().cloned());
    println(report::schema::document(&providers, &wanted)?);
    Ok(Exit::Success)
}
