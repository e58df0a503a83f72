//! Not written yet.

use super::{Fix, Planned};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

pub(super) fn propose(
    _: Planned,
    _: &planwalk_lang::addr::ResourceInstance,
) -> Result<Fix, Diagnostics> {
    Err(Diagnostic::error("This fix is not available").into())
}
