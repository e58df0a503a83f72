//! Writing a fix, or its reverse, to the files and the state.

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::patch::Patch;
use planwalk_lang::state::{State, StateEdit};
use planwalk_remote::backend::Saving;

use super::state_lock::StateLock;
use crate::cli::project::Project;

/// `None` if there are no edits.
pub(super) fn edited(state: &State, edits: &[StateEdit]) -> Result<Option<State>, Diagnostic> {
    if edits.is_empty() {
        return Ok(None);
    }
    let mut state = state.clone();
    for edit in edits {
        edit.apply(&mut state)?;
    }
    Ok(Some(state))
}

/// Writes both or neither, and says what it wrote. The files come first, since they can be put back.
pub(super) fn write(
    project: &Project,
    patch: &Patch,
    state: Option<(&StateLock, &State)>,
) -> Result<String, Diagnostic> {
    patch.write(&project.environment)?;
    let mut sentences = Vec::new();
    for (verb, is_kept) in [("Wrote", true), ("Removed", false)] {
        let files = (patch.files.iter()).filter(|(_, file)| file.after.is_some() == is_kept);
        let names: Vec<_> = files.map(|(path, _)| path.display().to_string()).collect();
        if !names.is_empty() {
            sentences.push(format!("{verb} {}.", names.join(", ")));
        }
    }
    if let Some((lock, state)) = state {
        let earlier = lock.session.closing().saving;
        let is_saved = |now| now != earlier && matches!(now, Saving::Saved(_));
        sentences.push(match lock.session.persist_with_own_backup(state) {
            Ok(Some(path)) => format!("Edited the state (backup: {}).", path.display()),
            Ok(None) => "Edited the state.".to_owned(),
            // Only what follows the write has failed, such as clearing the journal.
            Err(error) if is_saved(lock.session.closing().saving) => {
                format!("Edited the state. {error}")
            }
            Err(mut error) => {
                if let Err(stuck) = patch.reversed().write(&project.environment) {
                    error.detail += &format!(" The files could not be put back: {}", stuck.detail);
                }
                return Err(error);
            }
        });
    }
    Ok(sentences.join(" "))
}
