//! The evaluator: expressions, their references, and bodies decoded against a schema.
//!
//! It reads the world only through a [`Scope`]. It reports every independent error, and gives
//! an unknown in place of whatever failed so that one fault does not cause others.

mod access;
mod call;
mod conditional;
mod constraint;
mod decode;
mod defaults;
mod dynamic;
mod evaluator;
pub mod functions;
mod host;
mod locate;
mod loops;
mod names;
mod operators;
mod references;
mod scope;
mod template;
mod traversal;

pub use constraint::TypeConstraint;
pub use locate::locate;
pub use references::{
    Ref, body_references, check_body_references, check_references, free_traversals, references,
    test_references,
};
pub use scope::{Memo, ProviderFunction, Scope};

use crate::diag::{Diagnostics, ValueNote};
use crate::schema;
use crate::syntax::{Body, Expr};
use crate::value::{Type, Value};
use evaluator::{Evaluator, Run};

/// The value of an expression or, on any error, an unknown.
pub fn evaluate(expr: &Expr, scope: &dyn Scope, diagnostics: &mut Diagnostics) -> Value {
    evaluate_as(expr, &Type::Dynamic, scope, diagnostics)
}

/// Evaluates and converts to `ty`. On any error, an unknown of that type.
pub fn evaluate_as(
    expr: &Expr,
    ty: &Type,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Value {
    let errors = diagnostics.error_count();
    let value = run(Some(scope), diagnostics, |evaluator| {
        evaluator.eval_as(expr, ty, "The value")
    });
    if diagnostics.error_count() > errors {
        Value::unknown(ty.without_optional())
    } else {
        value
    }
}

/// Evaluates an expression that may hold no reference and no function call. JSON strings are plain text.
pub fn constant(expr: &Expr) -> Result<Value, Diagnostics> {
    let mut diagnostics = Diagnostics::new();
    let value = run(None, &mut diagnostics, |evaluator| evaluator.eval(expr));
    diagnostics.into_result(value)
}

/// The values that `expr` reads, to show beside a failed condition. They give away no secret.
pub fn value_notes(expr: &Expr, scope: &dyn Scope) -> Vec<ValueNote> {
    run(Some(scope), &mut Diagnostics::new(), |evaluator| {
        evaluator.notes(expr)
    })
}

/// Decodes a body to an object of the schema's implied type, keeping marks. Whatever is in error
/// is unknown.
pub fn decode(
    body: &Body,
    schema: &schema::Block,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Value {
    run(Some(scope), diagnostics, |evaluator| {
        evaluator.decode(body, schema)
    })
}

fn run<T>(
    scope: Option<&dyn Scope>,
    diagnostics: &mut Diagnostics,
    work: impl FnOnce(&mut Evaluator) -> T,
) -> T {
    let run = Run::default();
    let mut evaluator = Evaluator::new(scope, &run);
    let result = work(&mut evaluator);
    diagnostics.extend(evaluator.into_errors());
    diagnostics.extend(run.into_faults());
    result
}
