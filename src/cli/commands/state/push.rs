//! `state push`

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::flags::LockArgs;
use super::open::{Access, open_and_warn};
use crate::cli::{Exit, Invocation, Outcome};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::{self, State};
use planwalk_lang::system::files;

#[derive(clap::Args)]
pub struct Args {
    /// The state file, or `-` for standard input
    path: PathBuf,
    /// Push even a state of another lineage, or an older one
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    locking: LockArgs,
    /// Accepted for Terraform's sake: it concerns only the `remote` backend
    #[arg(long, hide = true)]
    ignore_remote_version: bool,
}

pub fn run(args: Args, invocation: &Invocation) -> Outcome {
    let mut pushed = read_file(&args.path)?;
    let session = open_and_warn(invocation, &args.locking.into(), Access::Edit("state-push"))?;
    let stored = session.state();
    if !(session.exists() && stored.lineage == pushed.lineage && stored.same_content(&pushed)) {
        if !args.force && !stored.is_empty() {
            check_succeeds(&pushed, &stored)?;
        }
        // The serial must rise, or a plan saved from the stored state would still seem current.
        if session.exists() {
            pushed.serial = pushed.serial.max(stored.serial.saturating_add(1));
        }
        session.replace(&pushed)?;
    }
    session.close()?;
    Ok(Exit::SUCCESS)
}

fn check_succeeds(pushed: &State, stored: &State) -> Result<(), Diagnostic> {
    let reason = if pushed.lineage != stored.lineage {
        format!(
            "Its lineage is {:?}, and the stored state's is {:?}: they are unrelated.",
            pushed.lineage, stored.lineage
        )
    } else if pushed.serial < stored.serial {
        format!(
            "Its serial is {}, and the stored state is newer, at {}.",
            pushed.serial, stored.serial
        )
    } else if pushed.serial == stored.serial {
        format!(
            "It differs from the stored state, but has the same serial, {}.",
            pushed.serial
        )
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("The state was not pushed")
        .detail(reason)
        .help("Compare it with `planwalk state pull`. To overwrite the stored state anyway, add -force."))
}

pub fn read_file(path: &Path) -> Result<State, Diagnostic> {
    let read = if path == Path::new("-") {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    state::decode(&read.map_err(files::failed("Cannot read the state file", path))?).map_err(
        |error| {
            let detail = format!("{}: {}", path.display(), error.detail);
            error.detail(detail)
        },
    )
}
