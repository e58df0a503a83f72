//! What one root's end means for those that come after it.

use planwalk_ui::estate::Standing;

/// Where a root stands if the named roots before it keep it from starting.
pub(super) fn held_up_by<'a>(needs: impl Iterator<Item = (&'a str, Standing)>) -> Option<Standing> {
    let mut held_up = None;
    for (name, standing) in needs {
        match standing {
            Standing::Planned | Standing::Applied => {}
            Standing::Failed | Standing::Locked => {
                let by = name.to_owned();
                return Some(Standing::Blocked { by });
            }
            Standing::Blocked { .. } => return Some(standing),
            Standing::Postponed => held_up = held_up.or(Some(standing)),
            Standing::Stopped | Standing::Waiting | Standing::Planning | Standing::Applying => {
                held_up = Some(Standing::Stopped);
            }
        }
    }
    held_up
}
