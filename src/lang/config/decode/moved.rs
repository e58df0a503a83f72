//! `moved` blocks.

use super::reader::{Reader, static_traversal};
use crate::addr::{Mode, Target};
use crate::config::Moved;
use crate::diag::{Diagnostic, Diagnostics, Reported};
use crate::syntax::{Block, Expr, address};

/// Names that begin other kinds of reference, and so cannot be resource types.
const OTHER_ROOTS: [&str; 7] = ["var", "local", "path", "terraform", "count", "each", "self"];

pub(crate) fn moved(block: &Block, diagnostics: &mut Diagnostics) -> Result<Moved, Reported> {
    let mut reader = Reader::new(block, diagnostics);
    let [from, to] = ["from", "to"].map(|name| {
        let expr = reader.required(name)?;
        reader.diagnostics.record(target(&expr))
    });
    reader.finish();
    let from = from?;
    let to = to?;
    let mode = |end: &Target| end.resource().map(|resource| resource.local.mode);
    let detail = match (mode(&from), mode(&to)) {
        (Some(Mode::Ephemeral), _) | (_, Some(Mode::Ephemeral)) => {
            "An ephemeral resource is not stored, so it cannot move."
        }
        (None, Some(_)) | (Some(_), None) => {
            "`from` and `to` must both be modules, or both be resources."
        }
        (one, other) if one != other => {
            "A data source and a managed resource cannot become each other."
        }
        _ => {
            return Ok(Moved {
                from,
                to,
                span: block.header_span,
            });
        }
    };
    Err(diagnostics.report(
        Diagnostic::error("Invalid moved block")
            .detail(detail)
            .at(block.header_span),
    ))
}

pub(crate) fn target(expr: &Expr) -> Result<Target, Diagnostic> {
    let traversal = static_traversal(expr)?;
    if OTHER_ROOTS.contains(&&*traversal.root) {
        return Err(Diagnostic::error("Invalid address")
            .detail("This must be a resource or a module.")
            .at(expr.span));
    }
    address::target(&traversal)
}
