//! Storing a state that was edited on a screen, where time passes between looking and writing.

use std::path::PathBuf;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_remote::backend::StateSession;

/// Stores `edited` in place of `shown`, after a backup, and says where the backup is. There is none
/// if nothing changes, nothing was stored, or `-backup=-` was given. The session stays open.
pub(crate) fn store_edited_state(
    session: &StateSession,
    shown: &State,
    edited: &State,
) -> Result<Option<PathBuf>, Diagnostic> {
    let stored = session.state();
    if !stored.is_same_snapshot(shown) {
        return Err(Diagnostic::error("The state has changed").detail(format!(
            "{} is no longer as it was shown, so nothing was changed.",
            session.location()
        )));
    }
    session.persist_with_own_backup(edited)
}
