//! The evaluator: expressions, their references, and bodies decoded against a schema.
//!
//! It reads the world only through a [`Scope`]. It reports every independent error: an unknown
//! takes the place of a part that failed, so that one error does not cause others.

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
pub mod tfvars;
mod traversal;

pub use constraint::TypeConstraint;
pub use locate::locate;
pub(crate) use references::free_traversals;
pub use references::{
    Ref, body_references, check_body_references, check_references, dynamic_parts,
    is_in_dynamic_content, iterator_name, references, subject_of, test_references,
};
pub use scope::{Memo, ProviderFunction, Scope};

use crate::diag::{Diagnostics, Reported, ValueNote};
use crate::schema;
use crate::syntax::{Body, Expr};
use crate::value::{Name, Type, Value};
use evaluator::{Binding, EvaluationState, Evaluator};

pub fn evaluate(
    expr: &Expr,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Result<Value, Reported> {
    evaluate_as(expr, &Type::Dynamic, scope, diagnostics)
}

/// Evaluates and converts to `ty`.
pub fn evaluate_as(
    expr: &Expr,
    ty: &Type,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Result<Value, Reported> {
    check_evaluable(expr, scope, diagnostics)?;
    let (value, errors) = run(Some(scope), |evaluator| {
        evaluator.eval_as(expr, ty, "The value")
    });
    diagnostics.append(errors)?;
    Ok(value)
}

/// The value of a part of an expression, given the loop variables around it. It is unknown where
/// that part fails.
pub fn evaluate_part(
    expr: &Expr,
    scope: &dyn Scope,
    loop_variables: impl IntoIterator<Item = (Name, Value)>,
) -> Value {
    let work = |evaluator: &mut Evaluator| {
        for (name, value) in loop_variables {
            evaluator.bindings.push(Binding { name, value });
        }
        match evaluator.quietly(|evaluator| evaluator.eval(expr)) {
            (value, false) => value,
            (_, true) => Value::dynamic(),
        }
    };
    run(Some(scope), work).0
}

/// Reports those of [`Scope::errors_if_evaluated`] that are in `expr`.
pub fn check_evaluable(
    expr: &Expr,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    diagnostics.append(scope.errors_if_evaluated(expr.span).into_iter().collect())
}

/// Evaluates an expression that may hold no reference and no function call. JSON strings are plain text.
pub fn constant(expr: &Expr) -> Result<Value, Diagnostics> {
    let (value, errors) = run(None, |evaluator| evaluator.eval(expr));
    errors.into_result(value)
}

/// The values that `expr` reads, to show beside a failed condition. They give away no secret.
pub fn value_notes(expr: &Expr, scope: &dyn Scope) -> Vec<ValueNote> {
    run(Some(scope), |evaluator| evaluator.notes(expr)).0
}

/// Decodes a body to an object of the schema's implied type, keeping marks.
pub fn decode(
    body: &Body,
    schema: &schema::Block,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Result<Value, Reported> {
    let (value, errors) = run(Some(scope), |evaluator| evaluator.decode(body, schema));
    diagnostics.append(errors)?;
    Ok(value)
}

fn run<T>(scope: Option<&dyn Scope>, work: impl FnOnce(&mut Evaluator) -> T) -> (T, Diagnostics) {
    let run = EvaluationState::default();
    let mut evaluator = Evaluator::new(scope, &run);
    let result = work(&mut evaluator);
    let mut diagnostics = Diagnostics::from_iter(evaluator.into_errors());
    diagnostics.extend(run.into_fatal_errors());
    (result, diagnostics)
}

#[cfg(test)]
mod tests;
