//! Not written yet.

use super::{Fix, Planned};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

pub(super) fn propose(_: Planned, _: &[crate::plan::StateMove]) -> Result<Fix, Diagnostics> {
    Err(Diagnostic::error("This fix is not available").into())
}

pub(super) fn propose_in_state(_: Planned) -> Result<Fix, Diagnostics> {
    Err(Diagnostic::error("This fix is not available").into())
}
