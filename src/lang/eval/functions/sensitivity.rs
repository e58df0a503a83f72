//! Adding, removing and testing marks.

use super::function::{Arguments, CallResult, Function, any};
use crate::system::with_stack;
use crate::value::{Marks, Type, Value};

pub(super) fn functions() -> Vec<Function> {
    let function =
        |name, ty, body| Function::new(name, [any("value").raw()], ty, body).maybe_null();
    vec![
        function("sensitive", Type::Dynamic, |args| {
            Ok(args[0].clone().with_marks(Marks::SENSITIVE))
        })
        .about("Marks a value as sensitive, so that it is not shown."),
        function("nonsensitive", Type::Dynamic, nonsensitive)
            .about("Takes the sensitive mark off a value, though not off values inside it."),
        function("issensitive", Type::Bool, is_sensitive)
            .about("Whether a value is marked as sensitive."),
        function("ephemeralasnull", Type::Dynamic, |args| {
            Ok(ephemeral_as_null(&args[0]))
        })
        .about("A value with null in place of each ephemeral part."),
    ]
}

fn nonsensitive(args: &Arguments) -> CallResult {
    let (value, marks) = args[0].unmark();
    Ok(value.with_marks(marks.without(Marks::SENSITIVE)))
}

fn is_sensitive(args: &Arguments) -> CallResult {
    let is_settled = args[0].is_known() || args[0].is_sensitive();
    Ok(if is_settled {
        args[0].is_sensitive().into()
    } else {
        Value::unknown(Type::Bool)
    })
}

fn ephemeral_as_null(value: &Value) -> Value {
    let other_marks = value.marks().without(Marks::EPHEMERAL);
    if value.marks().is_ephemeral() {
        let placeholder = if value.is_unknown() {
            Value::unknown
        } else {
            Value::null
        };
        placeholder(value.ty().clone()).with_marks(other_marks)
    } else {
        with_stack(|| value.map_children(ephemeral_as_null))
    }
}
