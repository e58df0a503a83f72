//! The evaluator: expressions, their references, and bodies decoded against a schema.
//!
//! It reads the world only through a [`Scope`]. It reports every independent error, and gives
//! an unknown in place of whatever failed so that one fault does not cause others.

mod constraint;
pub mod functions;
mod references;
mod scope;

pub use constraint::TypeConstraint;
pub use references::{
    Ref, body_references, check_body_references, check_references, free_traversals, references,
    test_references,
};
pub use scope::{Memo, ProviderFunction, Scope};

use crate::diag::{Diagnostics, Span};
use crate::syntax::{Body, Expr};
use crate::value::{Path, Type, Value};

pub fn evaluate(_expr: &Expr, _scope: &dyn Scope, _diagnostics: &mut Diagnostics) -> Value {
    todo!()
}

/// Evaluates and converts to `ty`. On any error, an unknown of that type.
pub fn evaluate_as(
    _expr: &Expr,
    _ty: &Type,
    _scope: &dyn Scope,
    _diagnostics: &mut Diagnostics,
) -> Value {
    todo!()
}

/// Evaluates an expression that may hold no reference and no function call. JSON strings are plain text.
pub fn constant(_expr: &Expr) -> Result<Value, Diagnostics> {
    todo!()
}

/// The values that `expr` reads, for `Diagnostic::values` of a failed condition. Never a secret.
pub fn value_notes(_expr: &Expr, _scope: &dyn Scope) -> Vec<crate::diag::ValueNote> {
    todo!()
}

/// Decodes a body to an object of the schema's implied type, keeping marks.
pub fn decode(
    _body: &Body,
    _schema: &crate::schema::Block,
    _scope: &dyn Scope,
    _diagnostics: &mut Diagnostics,
) -> Value {
    todo!()
}

/// The place in `body` that is nearest to `path`.
pub fn locate(_body: &Body, _path: &Path) -> Option<Span> {
    todo!()
}
