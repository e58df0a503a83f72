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
    // A reader replays a crashed apply's journal in memory. Locking stores that, under a new serial.
    let is_only_recovered = shown.serial == session.serial_before_recovery()
        && shown.lineage == stored.lineage
        && shown.same_objects(&stored)
        && shown.doubts.iter().eq(stored.doubts.iter());
    if !stored.is_same_snapshot(shown) && !is_only_recovered {
        return Err(Diagnostic::error("The state has changed").detail(format!(
            "{} is no longer as it was shown, so nothing was changed.",
            session.location()
        )));
    }
    session.persist_with_own_backup(edited)
}
