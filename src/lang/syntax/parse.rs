//! The ways in: files, expressions and templates.

use super::source::{ErrorKind, Origin, without_byte_order_mark};
use super::{Body, Expr, json, json_body, native, token};
use crate::diag::Diagnostics;

/// Parses a file: as JSON if `name` ends in `.json`, otherwise as native syntax. A native file
/// gives one error for each top-level block or attribute that is broken.
pub fn parse_file(name: &str, bytes: &[u8]) -> Result<Body, Diagnostics> {
    parse_file_with(name, bytes, &mut native::item)
}

pub(super) fn parse_file_with(
    name: &str,
    bytes: &[u8],
    parse_item: &mut native::ItemParser,
) -> Result<Body, Diagnostics> {
    let source = without_byte_order_mark(bytes);
    let origin = Origin::file(name, source);
    if name.ends_with(".json") {
        let root = json::expression(source, origin).map_err(|error| origin.diagnose(error))?;
        return Ok(json_body::body(&root)?);
    }
    native::file(source, origin, parse_item)
}

/// Parses one expression. `name` stands for the file name in diagnostics.
pub fn parse_expression(name: &str, text: &str) -> Result<Expr, Diagnostics> {
    let origin = Origin::file(name, text.as_bytes());
    native::expression(text.as_bytes(), origin).map_err(|error| origin.diagnose(error).into())
}

/// Parses the contents of a template file.
pub(crate) fn parse_template(name: &str, text: &str) -> Result<Expr, Diagnostics> {
    let source = without_byte_order_mark(text.as_bytes());
    let origin = Origin::file(name, source);
    native::template(source, origin).map_err(|error| origin.diagnose(error).into())
}

/// Whether `text` ends inside a bracket, a heredoc or a block comment.
pub fn is_unfinished(text: &str) -> bool {
    use ErrorKind::{UnclosedBracket, UnclosedComment, UnclosedHeredoc};
    token::tokenize(text.as_bytes()).is_err_and(|error| {
        matches!(
            error.kind,
            UnclosedBracket | UnclosedComment | UnclosedHeredoc
        )
    })
}
