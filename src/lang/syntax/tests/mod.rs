//! Both syntaxes, and the formatter.

mod formatting;
mod json_syntax;
mod native_syntax;
