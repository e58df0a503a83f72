//! Not written yet.

use super::{Fix, Planned};
use crate::plan::{Action, Change};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

pub(super) fn can_adopt(change: &Change) -> bool {
    change.action == Action::Create
}

pub(super) fn propose(
    _: Planned,
    _: &planwalk_lang::addr::ResourceInstance,
    _: &str,
) -> Result<Fix, Diagnostics> {
    Err(Diagnostic::error("This fix is not available").into())
}
