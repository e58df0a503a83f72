//! Our syntax tree, read from native syntax or from JSON, and the formatter.

pub mod address;
mod body;
mod cache;
mod expr;
mod format;
mod identifier;
mod json;
mod json_body;
mod native;
mod parse;
mod relocate;
mod source;
mod token;
mod view;
pub mod write;

pub use body::{Attribute, Block, Body, Label};
pub(crate) use expr::JsonString;
pub use expr::{
    BinaryOp, Call, Expr, ExprId, ExprKind, ForExpr, ObjectItem, Step, StepKind, TemplatePart,
    UnaryOp,
};
pub use format::{format, tidy};
pub use source::keep_confidential;
pub(crate) use source::{source_text, without_byte_order_mark};
pub use view::StaticStep;
pub(crate) use view::StaticTraversal;

pub use cache::ParseCache;
pub use identifier::is_identifier;
pub(crate) use parse::parse_template;
pub use parse::{is_unfinished, parse_expression, parse_file};

#[cfg(test)]
mod tests;
