//! `completions`

use crate::cli::term::{CommandResult, Exit, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    shell: clap_complete::Shell,
}

pub(crate) fn run(arguments: Arguments, mut definition: clap::Command) -> CommandResult {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut definition, "planwalk", &mut script);
    print(script);
    Ok(Exit::Success)
}
