//! `format` and `formatlist`.

use super::function::{Arguments, CallError, CallResult, Function, any, string};
use super::printf;
use crate::value::{Refinements, Type, Value, limits};

pub(super) fn functions() -> Vec<Function> {
    let operands = || any("args").nullable().unknown();
    vec![
        Function::new("format", [string("format")], Type::String, format)
            .and_any_number_of(operands())
            .about("Writes values into a string at verbs such as `%s` and `%03d`."),
        Function::new(
            "formatlist",
            [string("format")],
            Type::list(Type::String),
            format_list,
        )
        .and_any_number_of(operands())
        .about("Formats once for each position in the lists given, repeating other values."),
    ]
}

fn format(args: &Arguments) -> CallResult {
    if args.iter().all(Value::is_wholly_known) {
        return render(args, &args[1..]);
    }
    let prefix = args
        .text(0)
        .split_once('%')
        .map_or("", |(prefix, _)| prefix);
    Ok(Value::refined(
        Type::String,
        Refinements::not_null().with_prefix(prefix),
    ))
}

fn render(args: &Arguments, operands: &[Value]) -> CallResult {
    let text = printf::render(args.text(0), operands);
    text.map(Value::string)
        .map_err(|cause| args.invalid(0, "cannot format", cause))
}

fn format_list(args: &Arguments) -> CallResult {
    let mut length = None;
    let mut is_unknown = false;
    for (position, operand) in args.iter().enumerate() {
        if operand.is_null() || !(operand.is_untyped() || operand.ty().is_sequence()) {
            continue;
        }
        match operand.count() {
            _ if !operand.length().is_known() => is_unknown = true,
            None => is_unknown = true,
            Some(count) if *length.get_or_insert(count) != count => {
                return Err(CallError::at(
                    position,
                    "all the lists must have the same length",
                ));
            }
            Some(_) => {}
        }
    }
    if is_unknown {
        return Ok(Value::unknown(Type::list(Type::String)));
    }
    let mut results = Vec::new();
    let mut size = 0;
    for index in 0..length.unwrap_or(1) {
        let operand_at = |operand: &Value| {
            operand
                .elements()
                .map_or(operand, |items| &items[index])
                .clone()
        };
        let operands: Vec<_> = args[1..].iter().map(operand_at).collect();
        let result = if operands.iter().all(Value::is_wholly_known) {
            render(args, &operands)?
        } else {
            Value::unknown_not_null(Type::String)
        };
        size += result.as_str().map_or(0, str::len);
        limits::check_string(size)?;
        results.push(result);
    }
    Ok(Value::list(Type::String, results))
}
