//! `csvdecode`. A stray quote must be an error, which the csv crate cannot report.

use super::function::{Arguments, CallResult, Function, string};
use crate::value::{Name, Type, Value, limits};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("csvdecode", [string("str")], Type::Dynamic, decode)
            .about("A list with an object for each row of CSV text, named by its header row."),
    ]
}

fn decode(args: &Arguments) -> CallResult {
    let text = args.text(0).replace("\r\n", "\n");
    let text = text.strip_suffix('\r').unwrap_or(&text);
    let mut rest = text.trim_start_matches('\n');
    let invalid = |rest: &str, cause: &str| {
        let line = text[..text.len() - rest.len()].matches('\n').count() + 1;
        args.invalid(0, "it is not valid CSV", format!("line {line} {cause}"))
    };
    if rest.is_empty() {
        return Err(invalid(rest, "must hold a header"));
    }
    let header = record(&mut rest).map_err(|cause| invalid(rest, cause))?;
    let names: Vec<Name> = header.into_iter().map(Name::from).collect();
    let row_type = Type::object(names.iter().map(|name| (name.clone(), Type::String)));
    if row_type
        .attributes()
        .is_some_and(|unique| unique.len() < names.len())
    {
        return Err(invalid(rest, "repeats a column name"));
    }
    let mut rows = Vec::new();
    loop {
        rest = rest.trim_start_matches('\n');
        if rest.is_empty() {
            return Ok(Value::list(row_type, rows));
        }
        let fields = record(&mut rest).map_err(|cause| invalid(rest, cause))?;
        if fields.len() != names.len() {
            return Err(invalid(
                rest,
                "has a different number of fields from the header",
            ));
        }
        rows.push(Value::object(
            names
                .iter()
                .cloned()
                .zip(fields.into_iter().map(Value::string)),
        ));
        limits::check_collection(rows.len())?;
    }
}

/// Reads up to the line break that ends a record.
fn record(rest: &mut &str) -> Result<Vec<String>, &'static str> {
    let mut fields = Vec::new();
    loop {
        fields.push(field(rest)?);
        match rest.chars().next() {
            Some(',') => *rest = &rest[1..],
            Some('\n') | None => return Ok(fields),
            Some(_) => return Err("has a quote in the middle of a field"),
        }
    }
}

fn field(rest: &mut &str) -> Result<String, &'static str> {
    let mut quoted_pieces = Vec::new();
    while let Some(inside) = rest.strip_prefix('"') {
        let piece;
        (piece, *rest) = inside
            .split_once('"')
            .ok_or("has a quote that is never closed")?;
        quoted_pieces.push(piece);
    }
    if !quoted_pieces.is_empty() {
        return Ok(quoted_pieces.join("\""));
    }
    let plain;
    (plain, *rest) = rest.split_at(rest.find([',', '\n', '"']).unwrap_or(rest.len()));
    Ok(plain.to_owned())
}
