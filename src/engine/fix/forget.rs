//! Not written yet.

use super::{Fix, Planned};
use crate::plan::{Action, Change};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

pub(super) fn can_forget(change: &Change) -> bool {
    change.action == Action::Delete && change.address.deposed.is_none()
}

pub(super) fn propose(
    _: Planned,
    _: &planwalk_lang::addr::ResourceInstance,
) -> Result<Fix, Diagnostics> {
    Err(Diagnostic::error("This fix is not available").into())
}
