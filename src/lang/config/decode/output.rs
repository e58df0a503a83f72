//! `output` blocks.

use super::check::rules;
use super::reader::{Reader, identifier};
use super::{meta, variable};
use crate::config::Output;
use crate::diag::{Diagnostic, Diagnostics};
use crate::syntax::{Block, Expr};
use crate::value::Value;

pub(crate) fn output(block: &Block, diagnostics: &mut Diagnostics) -> Output {
    let name = identifier(&block.labels[0], "output name", diagnostics);
    let mut reader = Reader::new(block, diagnostics);
    reader.refuse("postcondition", || {
        Diagnostic::error("An output has no postconditions").help("Use a `precondition` block.")
    });
    let value = reader.required("value");
    let output = Output {
        name,
        description: reader.string("description"),
        constraint: variable::type_constraint(&mut reader),
        sensitive: reader.bool("sensitive").unwrap_or(false),
        ephemeral: reader.bool("ephemeral").unwrap_or(false),
        deprecated: reader.string("deprecated"),
        deprecated_span: block
            .body
            .attribute("deprecated")
            .map(|attribute| attribute.span),
        depends_on: meta::depends_on(&mut reader),
        preconditions: rules(&mut reader, "precondition"),
        span: block.header_span,
        // A placeholder lets the rest of the block be checked. The error keeps it from being used.
        value: value.unwrap_or_else(|_| Expr::literal(Value::dynamic(), block.header_span)),
    };
    reader.finish();
    output
}
