//! Arithmetic.

use std::cmp::Ordering;

use dashu_int::IBig;

use super::function::{Arguments, CallError, CallResult, Function, any, number};
use crate::value::{Number, Type, Value, convert, limits};

pub(super) fn functions() -> Vec<Function> {
    let unary = |name, body| Function::new(name, [number("num")], Type::Number, body);
    vec![
        unary("abs", |args| Ok(args.number(0).abs().into())).about("The number without its sign."),
        unary("ceil", |args| Ok(args.number(0).ceil().into()))
            .about("Rounds up to a whole number."),
        unary("floor", |args| Ok(args.number(0).floor().into()))
            .about("Rounds down to a whole number."),
        unary("signum", |args| Ok(args.integer(0)?.signum().into()))
            .about("-1, 0 or 1, by the sign of a whole number."),
        Function::new(
            "log",
            [number("num"), number("base")],
            Type::Number,
            |args| // The system's logarithm rounds differently from Terraform's: log(243, 3) falls short of 5.
real(args, |number, base| libm::log(number) / libm::log(base)),
        )
        .about("The logarithm of a number in a base."),
        Function::new(
            "pow",
            [number("num"), number("power")],
            Type::Number,
            |args| real(args, power),
        )
        .about("A number raised to a power."),
        Function::new("max", [], Type::Number, |args| {
            extreme(args, Ordering::Greater)
        })
        .and_any_number_of(number("numbers"))
        .about("The largest of the numbers."),
        Function::new("min", [], Type::Number, |args| {
            extreme(args, Ordering::Less)
        })
        .and_any_number_of(number("numbers"))
        .about("The smallest of the numbers."),
        Function::new(
            "parseint",
            [any("number"), number("base")],
            Type::Dynamic,
            parse_integer,
        )
        .typed_by(|args| require_string(args).map(|()| Type::Number))
        .about("Reads a whole number written in a base from 2 to 62."),
        Function::new("sum", [any("list")], Type::Dynamic, sum)
            .typed_by(|_| Ok(Type::Number))
            .about("Adds up a list or set of numbers."),
    ]
}

fn real(args: &Arguments, operation: fn(f64, f64) -> f64) -> CallResult {
    let operand = |position| match args.number(position).to_f64() {
        float if float.is_infinite() && !args.number(position).is_infinite() => Err(CallError::at(
            position,
            "it is too large for floating-point arithmetic",
        )),
        float => Ok(float),
    };
    let result = Number::from_f64(operation(operand(0)?, operand(1)?));
    result
        .map(Value::number)
        .ok_or_else(|| CallError::new("the result is not a real number"))
}

/// Terraform multiplies out the whole part of the exponent, rounding at each step, so the last
/// digits differ from those of `powf`.
fn power(base: f64, exponent: f64) -> f64 {
    let exact = base.powf(exponent);
    if !exact.is_normal() || !base.is_normal() || exponent.abs() > f64::from(i32::MAX) {
        return exact;
    }
    let mut whole = exponent.abs().trunc() as u64;
    let mut fraction = exponent.abs().fract();
    if fraction > 0.5 {
        (whole, fraction) = (whole + 1, fraction - 1.0);
    }
    let mut result = match (whole, fraction) {
        (_, 0.0) => 1.0,
        (0, 0.5) => base.sqrt(),
        _ => (fraction * libm::log(base)).exp(),
    };
    let mut square = base;
    while whole > 0 {
        if whole & 1 == 1 {
            result *= square;
        }
        square *= square;
        whole >>= 1;
    }
    let result = if exponent < 0.0 {
        result.recip()
    } else {
        result
    };
    if result.is_normal() { result } else { exact }
}

fn extreme(args: &Arguments, wanted: Ordering) -> CallResult {
    let numbers = args.iter().filter_map(Value::as_number);
    let found = numbers.reduce(|best, next| {
        if next.compare(best) == wanted {
            next
        } else {
            best
        }
    });
    found
        .cloned()
        .map(Value::number)
        .ok_or_else(|| CallError::new("it needs at least one number"))
}

fn require_string(args: &Arguments) -> CallResult<()> {
    match args[0].ty() {
        Type::String => Ok(()),
        _ => Err(args.wrong_type(0, "a string")),
    }
}

fn parse_integer(args: &Arguments) -> CallResult {
    require_string(args)?;
    let base = args.integer(1)?;
    if !(2..=62).contains(&base) {
        return Err(CallError::at(1, "the base must be from 2 to 62"));
    }
    let text = args.text(0);
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let invalid = || args.invalid(0, "it is not a whole number in that base", &args[0]);
    if digits.is_empty() {
        return Err(invalid());
    }
    let digits = digits.trim_start_matches('0');
    if digits.len() as f64 * (base as f64).log10() > limits::MAX_EXPONENT as f64 {
        return Err(CallError::at(0, "the number is too large"));
    }
    let mut total = IBig::ZERO;
    for c in digits.chars() {
        // Above base 36, capital letters are digits of their own.
        let capital_offset = if base > 36 && c.is_ascii_uppercase() {
            26
        } else {
            0
        };
        let digit = c
            .to_digit(36)
            .map(|digit| i64::from(digit) + capital_offset);
        total = total * base + digit.filter(|&digit| digit < base).ok_or_else(invalid)?;
    }
    Ok(Number::from_bigint(if text.starts_with('-') { -total } else { total }).into())
}

fn sum(args: &Arguments) -> CallResult {
    let items = args[0]
        .elements()
        .ok_or_else(|| args.wrong_type(0, "a list or a set"))?;
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(Type::Number));
    }
    let mut numbers = items.iter().map(|item| {
        let number = convert(item, &Type::Number)
            .ok()
            .and_then(|item| item.as_number().cloned());
        number.ok_or_else(|| CallError::at(0, "every element must be a number"))
    });
    let first = numbers
        .next()
        .ok_or_else(|| CallError::at(0, "it must not be empty"))??;
    let total = numbers.try_fold(first, |total, next| {
        total.add(&next?).map_err(CallError::new)
    });
    total.map(Value::number)
}
