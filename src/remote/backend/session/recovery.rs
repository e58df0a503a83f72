//! Picks up the journal of an apply that did not end, and reports on it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use planwalk_lang::addr;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_lang::state::journal::{self, Journal, Replay};
use planwalk_lang::state::{Operation, State};
use planwalk_lang::system::files::{failed, if_present, with_suffix};

use super::manager::StateManager;
use crate::backend::Result;

/// Returns the warnings. A writer also stores what it recovers, so that other tools see it.
pub(crate) fn recover(manager: &mut StateManager) -> Result<Diagnostics> {
    let path = manager.journal.clone();
    let unreadable = failed("Cannot read the state journal", path.shown());
    let Some(mut file) = if_present(File::open(&path)).map_err(&unreadable)? else {
        return Ok(Diagnostics::new());
    };
    let running = journal::is_being_written(&file);
    if running && manager.writable {
        return Err(Diagnostic::error("Another apply is running on this state")
            .code(Code::StateLocked)
            .detail(format!(
                "It holds the lock on the journal {}.",
                path.display()
            ))
            .help("Let it finish."));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(&unreadable)?;
    let journal = Journal::read(&bytes).map_err(|error| {
        let detail = format!("{} {} is left untouched.", error.detail, path.display());
        error.detail(detail)
    })?;

    let mut warnings = Diagnostics::new();
    match journal.replay(manager.stored.as_deref()) {
        Replay::Nothing => {}
        Replay::Recovered(state) => {
            manager.unsaved = Some(Arc::new(state));
            warnings.push(recovered(manager));
        }
        Replay::Foreign => warnings.push(foreign(
            &journal,
            manager.stored.as_deref(),
            &set_aside(manager)?,
        )),
    }
    if running {
        return Ok(Diagnostics::new());
    }
    if journal.damaged {
        warnings.push(damaged(&set_aside(manager)?));
    }
    let state = manager.newest().unwrap_or_default();
    manager.doubts = journal.doubts;
    // A create is settled if its object has since been imported, or made again by another tool.
    manager.doubts.retain(|address, operation| {
        *operation != Operation::Create || state.object(address).is_none()
    });
    warnings.extend(
        manager
            .doubts
            .iter()
            .map(|(address, operation)| in_doubt(address, *operation)),
    );
    if manager.writable {
        manager.persist_recovered()?;
    }
    Ok(warnings)
}

/// Returns where the journal can be read later. A writer is about to clear it, and so makes a copy.
fn set_aside(manager: &StateManager) -> Result<PathBuf> {
    if !manager.writable {
        return Ok(manager.journal.shown().to_owned());
    }
    let suffix = format!(".{}.kept", chrono::Utc::now().timestamp_millis());
    let kept = manager.journal.map(|path| with_suffix(path, &suffix));
    fs::copy(&manager.journal, &kept)
        .and_then(|_| File::open(&kept)?.sync_all())
        .map_err(failed("Cannot set the state journal aside", kept.shown()))?;
    Ok(kept.shown().to_owned())
}

fn recovered(manager: &StateManager) -> Diagnostic {
    let warning = Diagnostic::warning("Recovered the work of an interrupted apply").detail(format!(
        "An apply ended before it could save {}. What it had completed was read from its journal.",
        manager.store.location()
    ));
    if manager.writable {
        return warning;
    }
    warning.help(
        "Run `planwalk plan` here to store it, before anyone uses another tool on this state.",
    )
}

fn foreign(journal: &Journal, stored: Option<&State>, kept: &Path) -> Diagnostic {
    const LISTED: usize = 50;
    let mut missing = journal.objects();
    missing.retain(|address, object| {
        stored
            .and_then(|state| state.object(address))
            .is_none_or(|known| known.id() != object.id())
    });
    let mut detail =
        "An apply was interrupted here, and the state has since been changed or replaced by \
                      something else, so the journal of that apply was not replayed."
            .to_owned();
    if !missing.is_empty() {
        detail += " It records these objects, which the state does not have:\n";
        for address in missing.keys().take(LISTED) {
            detail += &format!("\n  {address}");
        }
        if missing.len() > LISTED {
            detail += &format!("\n  and {} more", missing.len() - LISTED);
        }
    }
    Diagnostic::warning("A journal does not belong to this state").detail(detail).help(format!(
        "{} has each object's attributes, one to a line. Import or remove those that still exist.",
        kept.display()
    ))
}

fn damaged(kept: &Path) -> Diagnostic {
    Diagnostic::warning("The state journal is damaged in the middle")
        .detail("Only the entries before the damage were replayed.")
        .help(format!(
            "Look through the rest of {} for objects to import.",
            kept.display()
        ))
}

fn in_doubt(address: &addr::Object, operation: Operation) -> Diagnostic {
    let (noun, detail, help) = match operation {
        Operation::Create => (
            "creation",
            "The object may exist although the state does not have it, and applying would then make a second one.",
            format!(
                "Look for it where the provider keeps such objects. If it exists, remove it there, or \
                 adopt it with `planwalk import {} ID`.",
                shlex::try_quote(&address.instance.to_string()).unwrap_or_default()
            ),
        ),
        Operation::Update => (
            "update",
            "The object may be changed wholly or in part, while the state has it as it was before.",
            "`planwalk plan -refresh-only` shows how it is now.".to_owned(),
        ),
        Operation::Delete => (
            "destruction",
            "The object may be gone, although the state still has it.",
            "`planwalk plan -refresh-only` shows whether it exists.".to_owned(),
        ),
    };
    Diagnostic::warning(format!("The {noun} of {address} is in doubt"))
        .detail(format!(
            "An apply ended while it waited for the provider's answer. {detail}"
        ))
        .help(help)
}
