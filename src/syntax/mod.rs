//! Our syntax tree, read from native syntax or from JSON, and the formatter.

mod body;
mod expr;
mod view;

pub use body::{Attribute, Block, Body, Label};
pub use expr::{
    BinaryOp, Call, Expr, ExprId, ExprKind, ForExpr, JsonString, ObjectItem, Step, StepKind,
    TemplatePart, UnaryOp,
};
pub use view::{StaticStep, StaticTraversal};

use crate::diag::Diagnostics;

/// Parses a file: as JSON if `name` ends in `.json`, otherwise as native syntax.
pub fn parse_file(name: &str, bytes: &[u8]) -> Result<Body, Diagnostics> {
    todo!("{name} {bytes:?}")
}

/// Parses one expression. `name` stands for the file name in diagnostics.
pub fn parse_expression(name: &str, text: &str) -> Result<Expr, Diagnostics> {
    todo!("{name} {text}")
}

/// Parses the contents of a template file.
pub fn parse_template(name: &str, text: &str) -> Result<Expr, Diagnostics> {
    todo!("{name} {text}")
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
