//! Source text, places in it, and the errors and warnings that point there.

mod code;
mod diagnostic;
mod diagnostics;
mod source;
mod suggest;

pub use code::Code;
pub(crate) use diagnostic::ValueNote;
pub use diagnostic::{Diagnostic, Label, Operands, PathStep, Severity};
pub use diagnostics::{Diagnostics, Reported};
pub use source::{FileId, Position, SourceFile, Span};
pub use suggest::{MAX_SUGGESTIONS, did_you_mean, suggest};

#[cfg(test)]
mod tests;
