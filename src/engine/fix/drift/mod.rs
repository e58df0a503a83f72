//! Not written yet.

mod parts;

use super::{Fix, Planned};
use crate::plan::{Change, Plan};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

pub(super) fn keep(
    _: Planned,
    _: &[planwalk_lang::addr::ResourceInstance],
) -> Result<Fix, Diagnostics> {
    Err(Diagnostic::error("This fix is not available").into())
}

pub(super) fn ignore(
    _: Planned,
    _: &[planwalk_lang::addr::ResourceInstance],
) -> Result<Fix, Diagnostics> {
    Err(Diagnostic::error("This fix is not available").into())
}

/// Whether a change puts back something that was changed outside.
pub(super) fn is_reverted(plan: &Plan, change: &Change) -> bool {
    parts::drifted(plan, change).iter().any(|it| !it.is_edited)
}
