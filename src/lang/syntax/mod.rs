//! Our syntax tree, read from native syntax or from JSON, and the formatter.

pub mod address;
mod body;
mod expr;
mod format;
mod json;
mod native;
mod source;
mod token;
mod view;
pub mod write;

pub use body::{Attribute, Block, Body, Label};
pub use expr::{
    BinaryOp, Call, Expr, ExprId, ExprKind, ForExpr, JsonString, ObjectItem, Step, StepKind,
    TemplatePart, UnaryOp,
};
pub use format::{format, tidy};
pub use view::{StaticStep, StaticTraversal};

use crate::diag::Diagnostics;
use source::{Origin, without_byte_order_mark};

/// Parses a file: as JSON if `name` ends in `.json`, otherwise as native syntax.
pub fn parse_file(name: &str, bytes: &[u8]) -> Result<Body, Diagnostics> {
    let source = without_byte_order_mark(bytes);
    let origin = Origin::file(name, source);
    if name.ends_with(".json") {
        let root = json::expression(source, origin).map_err(|error| origin.diagnose(error))?;
        return Ok(json::body(&root)?);
    }
    native::body(source, origin).map_err(|error| origin.diagnose(error).into())
}

/// Parses one expression. `name` stands for the file name in diagnostics.
pub fn parse_expression(name: &str, text: &str) -> Result<Expr, Diagnostics> {
    let origin = Origin::file(name, text.as_bytes());
    native::expression(text.as_bytes(), origin).map_err(|error| origin.diagnose(error).into())
}

/// Parses the contents of a template file.
pub fn parse_template(name: &str, text: &str) -> Result<Expr, Diagnostics> {
    let source = without_byte_order_mark(text.as_bytes());
    let origin = Origin::file(name, source);
    native::template(source, origin).map_err(|error| origin.diagnose(error).into())
}

/// Whether `text` ends inside a bracket, a heredoc or a block comment.
pub fn is_unfinished(text: &str) -> bool {
    token::tokenize(text.as_bytes()).is_err_and(|error| error.is_unfinished())
}

/// Whether `text` can be written as a bare name.
pub fn is_identifier(text: &str) -> bool {
    let mut chars = text.chars();
    chars.next().is_some_and(is_identifier_start) && chars.all(is_identifier_continue)
}

fn is_identifier_start(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c)
}

fn is_identifier_continue(c: char) -> bool {
    c == '-' || unicode_ident::is_xid_continue(c)
}

#[cfg(test)]
mod tests;
