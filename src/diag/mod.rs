//! Source text, places in it, and the errors and warnings that point there.

mod diagnostic;
mod source;
mod suggest;

pub use diagnostic::{Diagnostic, Diagnostics, Label, PathStep, Severity, ValueNote};
pub use source::{FileId, Position, SourceFile, Span};
pub use suggest::{did_you_mean, suggest};
