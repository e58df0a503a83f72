//! Native syntax: hcl-rs parses a masked copy of the text, and its tree is lowered into ours.

mod chains;
mod directives;
mod error;
mod file;
mod lower;
mod mask;
mod parser;
mod recovery;
mod text;

pub(super) use file::{ItemParser, file};
pub(super) use parser::{expression, item, template};
pub(super) use text::unescape;
