//! Explicit conversions, and the signatures of the functions that the evaluator runs itself.

use super::function::{Arguments, CallError, CallResult, Function, any};
use crate::value::{Type, Value, convert};

pub(super) fn functions() -> Vec<Function> {
    let conversion = |name, ty, body| Function::new(name, [any("v").raw()], ty, body).maybe_null();
    vec![
        conversion("tobool", Type::Bool, |args| to(args, Type::Bool)).about("Converts to a bool."),
        conversion("tonumber", Type::Number, |args| to(args, Type::Number))
            .about("Converts to a number."),
        conversion("tostring", Type::String, |args| to(args, Type::String))
            .about("Converts to a string."),
        conversion("tolist", Type::list(Type::Dynamic), |args| {
            to(args, Type::list(Type::Dynamic))
        })
        .about("Converts to a list, whose elements have one type."),
        conversion("tomap", Type::map(Type::Dynamic), |args| {
            to(args, Type::map(Type::Dynamic))
        })
        .about("Converts to a map, whose values have one type."),
        conversion("toset", Type::set(Type::Dynamic), |args| {
            to(args, Type::set(Type::Dynamic))
        })
        .about("Converts to a set, which drops order and repeats."),
        Function::new("can", [any("expression")], Type::Bool, needs_expressions)
            .about("Whether an expression evaluates without an error."),
        Function::new("try", [], Type::Dynamic, needs_expressions)
            .and_any_number_of(any("expressions"))
            .about("The value of the first expression that evaluates without an error."),
        Function::new(
            "convert",
            [any("value").nullable(), any("type")],
            Type::Dynamic,
            needs_expressions,
        )
        .about("Converts a value to a type constraint, such as `list(string)`."),
    ]
}

fn to(args: &Arguments, ty: Type) -> CallResult {
    let value = convert(&args[0], &ty).map_err(|error| CallError::at(0, error))?;
    // A conversion forgets what an unknown promised.
    Ok(if args[0].is_unknown() {
        Value::unknown(value.ty().clone()).with_marks(value.marks())
    } else {
        value
    })
}

fn needs_expressions(_: &Arguments) -> CallResult {
    Err(CallError::new(
        "its arguments must be written out, not expanded with `...`",
    ))
}
