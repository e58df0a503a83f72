//! `force-unlock`

use super::open::configured_backend;
use super::{confirm, printable, workspace};
use crate::cli::{Exit, Invocation, Outcome, println};
use planwalk_lang::diag::Diagnostic;

#[derive(clap::Args)]
pub struct Args {
    /// The ID that the refused command showed
    lock_id: String,
    /// Do not ask first
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, invocation: &Invocation) -> Outcome {
    let mut store =
        configured_backend(invocation, None)?.store(&workspace::selected(invocation)?)?;
    let question = format!(
        "Release the lock on {}? If its holder is still running, the state can lose changes.",
        printable(&store.location())
    );
    if store.file().is_none() && !args.force && confirm(&question) != Some(true) {
        return Err(Diagnostic::error("The lock was left in place")
            .help("Answer yes, or add -force.")
            .into());
    }
    store.force_unlock(&args.lock_id)?;
    println("The state is unlocked.");
    Ok(Exit::SUCCESS)
}
