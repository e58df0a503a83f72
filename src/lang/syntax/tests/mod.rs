//! Both syntaxes, and the formatter.

mod depth;
mod formatting;
mod json_syntax;
mod native_syntax;
mod recovery;
mod reuse;
