//! `state pull`

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;

use planwalk_lang::state;

use crate::cli::project::Project;
use crate::cli::term::{CommandResult, Exit, Terminal, print};

pub(crate) fn run(terminal: &Terminal, project: &Project) -> CommandResult {
    let session = project.read_state(None)?;
    // With `> file 2>&1`, a warning would spoil the copy. The next command repeats it.
    if io::stderr().is_terminal()
        || identity(io::stdout().as_fd()) != identity(io::stderr().as_fd())
    {
        terminal.report(&session.warnings());
    }
    if session.exists() {
        print(state::encode(&session.state()));
    }
    Ok(Exit::Success)
}

fn identity(stream: BorrowedFd<'_>) -> Option<(u64, u64)> {
    let file = File::from(stream.try_clone_to_owned().ok()?)
        .metadata()
        .ok()?;
    Some((file.dev(), file.ino()))
}
