//! Native syntax: hcl-rs parses a masked copy of the text, and its tree is lowered into ours.

mod directives;
mod error;
mod lower;
mod mask;
mod text;

use hcl::edit::parser;

use super::source::{Origin, SyntaxError};
use super::token::{tokenize, tokenize_template};
use super::{Body, Expr};
use lower::Lowering;
use mask::{Masked, Root};

pub(super) use text::unescape;

pub(super) fn body(source: &[u8], origin: Origin) -> Result<Body, SyntaxError> {
    let tokens = tokenize(source)?;
    let mut masked = Masked::new(source, &tokens, Root::Body)?;
    // Without this, an attribute that the end of the file cuts short gets a vague error.
    masked.text.push('\n');
    let tree = parser::parse_body(&masked.text)
        .map_err(|failure| error::explain(&failure, source, &tokens))?;
    Lowering {
        source,
        masked: &masked,
        origin,
    }
    .body(&tree, 0..source.len())
}

pub(super) fn expression(source: &[u8], origin: Origin) -> Result<Expr, SyntaxError> {
    let tokens = tokenize(source)?;
    let mut masked = Masked::new(source, &tokens, Root::Expression)?;
    // The parser allows no space around an expression.
    masked.text.truncate(masked.text.trim_end().len());
    let start = masked.text.len() - masked.text.trim_start().len();
    if start > 0 {
        return expression(&source[start..], origin.skip(start)).map_err(|e| e.shifted(start));
    }
    let tree = parser::parse_expr(&masked.text)
        .map_err(|failure| error::explain(&failure, source, &tokens))?;
    Lowering {
        source,
        masked: &masked,
        origin,
    }
    .expression(&tree)
}

pub(super) fn template(source: &[u8], origin: Origin) -> Result<Expr, SyntaxError> {
    let tokens = tokenize_template(source)?;
    let masked = Masked::new(source, &tokens, Root::Template)?;
    let tree = parser::parse_template(&masked.text)
        .map_err(|failure| error::explain(&failure, source, &tokens))?;
    Lowering {
        source,
        masked: &masked,
        origin,
    }
    .template(tree.iter(), 0..source.len())
}
