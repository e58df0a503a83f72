//! RFC 3339 timestamps.

use chrono::{DateTime, Datelike, FixedOffset, SecondsFormat, TimeDelta, Timelike, Utc};

use super::function::{Arguments, CallError, CallResult, Function, string};
use crate::system::parse_nanoseconds;
use crate::value::{Type, Value};

type Time = DateTime<FixedOffset>;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "formatdate",
            [string("format"), string("time")],
            Type::String,
            format_date,
        )
        .about("Writes a timestamp in a layout such as `YYYY-MM-DD hh:mm`."),
        Function::new(
            "timeadd",
            [string("timestamp"), string("duration")],
            Type::String,
            add,
        )
        .maybe_null()
        .about("Adds a duration such as `1h30m` to a timestamp."),
        Function::new(
            "timecmp",
            [string("timestamp_a"), string("timestamp_b")],
            Type::Number,
            |args| Ok((time(args, 0)?.cmp(&time(args, 1)?) as i64).into()),
        )
        .about("-1, 0 or 1 as the first instant is before, at or after the second."),
        Function::new("timestamp", [], Type::String, |args| {
            args.function_context()
                .once_applying(|| Ok(to_value(Utc::now().into())))
        })
        .impure()
        .about("The time of the apply, in UTC."),
        Function::new("plantimestamp", [], Type::String, |args| {
            Ok(args
                .function_context()
                .plan_timestamp
                .as_deref()
                .map_or(Value::unknown(Type::String), Value::string))
        })
        .maybe_null()
        .about("The time of the plan, in UTC."),
    ]
}

fn time(args: &Arguments, position: usize) -> CallResult<Time> {
    let text = args.text(position);
    // chrono also reads a space or lower case for `T` and `Z`, and leap seconds.
    let is_strict = |time: &Time| {
        text.is_ascii() && !text.contains([' ', 't', 'z']) && time.nanosecond() < 1_000_000_000
    };
    let time = DateTime::parse_from_rfc3339(text).ok().filter(is_strict);
    time.ok_or_else(|| {
        args.invalid(
            position,
            "it is not a timestamp like 2006-01-02T15:04:05Z",
            &args[position],
        )
    })
}

pub(super) fn to_value(time: Time) -> Value {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
        .trim_start_matches('+')
        .into()
}

fn add(args: &Arguments) -> CallResult {
    let time = time(args, 0)?;
    let duration = parse_nanoseconds(args.text(1)).ok_or_else(|| {
        args.invalid(
            1,
            "it is not a duration in h, m, s, ms, us or ns of at most 292 years",
            &args[1],
        )
    })?;
    Ok(to_value(time + TimeDelta::nanoseconds(duration)))
}

fn format_date(args: &Arguments) -> CallResult {
    let time = time(args, 1)?;
    let mut output = String::new();
    let mut rest = args.text(0);
    while let Some(c) = rest.chars().next() {
        let taken;
        if c == '\'' {
            rest = quoted(&rest[1..], &mut output)
                .ok_or_else(|| CallError::at(0, "a quote is never closed"))?;
        } else if c.is_ascii_alphabetic() {
            (taken, rest) = rest.split_at(rest.len() - rest.trim_start_matches(c).len());
            output += &field(taken, &time).ok_or_else(|| {
                args.invalid(0, "letters must name a field or be in single quotes", taken)
            })?;
        } else {
            (taken, rest) = rest.split_at(c.len_utf8());
            output += taken;
        }
    }
    Ok(output.into())
}

/// Copies what follows an opening quote, in which `''` is a quote, and gives the text after it.
fn quoted<'a>(mut rest: &'a str, output: &mut String) -> Option<&'a str> {
    if let Some(after) = rest.strip_prefix('\'') {
        output.push('\'');
        return Some(after);
    }
    loop {
        let (text, after) = rest.split_once('\'')?;
        output.push_str(text);
        let Some(more) = after.strip_prefix('\'') else {
            return Some(after);
        };
        output.push('\'');
        rest = more;
    }
}

fn field(letters: &str, time: &Time) -> Option<String> {
    let is_utc = time.offset().local_minus_utc() == 0;
    let layout = match letters {
        "YYYY" => return Some(format!("{:04}", time.year())),
        "YY" => "%y",
        "MMMM" => "%B",
        "MMM" => "%b",
        "MM" => "%m",
        "M" => "%-m",
        "DD" => "%d",
        "D" => "%-d",
        "EEEE" => "%A",
        "EEE" => "%a",
        "hh" => "%H",
        "h" => "%-H",
        "HH" => "%I",
        "H" => "%-I",
        "AA" => "%p",
        "aa" => "%P",
        "mm" => "%M",
        "m" => "%-M",
        "ss" => "%S",
        "s" => "%-S",
        "Z" if is_utc => "Z",
        "ZZZ" if is_utc => "UTC",
        "Z" | "ZZZZZ" => "%:z",
        "ZZZ" | "ZZZZ" => "%z",
        _ => return None,
    };
    Some(time.format(layout).to_string())
}
