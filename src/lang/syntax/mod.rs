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
pub use expr::{
    BinaryOp, Call, Expr, ExprId, ExprKind, ForExpr, JsonString, ObjectItem, Step, StepKind,
    TemplatePart, UnaryOp,
};
pub use format::{format, tidy};
pub use view::{StaticStep, StaticTraversal};

pub use cache::ParseCache;
pub use identifier::is_identifier;
pub use parse::{is_unfinished, parse_expression, parse_file, parse_template};

#[cfg(test)]
mod tests;
