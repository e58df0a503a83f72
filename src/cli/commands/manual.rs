//! `manual`

use crate::cli::syntax::manual;
use crate::cli::term::{CommandResult, Exit, print};

pub(crate) fn run(definition: clap::Command) -> CommandResult {
    print(manual::page(definition));
    Ok(Exit::Success)
}
