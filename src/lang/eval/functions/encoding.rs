//! Base64, gzip, JSON and URL encodings.

use std::io::Read;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use flate2::read::MultiGzDecoder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::function::{Arguments, CallError, CallResult, Function, any, string};
use super::gzip;
use crate::value::{Refinements, Type, Value, json, limits};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b' ');

pub(super) fn functions() -> Vec<Function> {
    let unary = |name, body| Function::new(name, [string("str")], Type::String, body);
    vec![
        unary("base64encode", |args| Ok(to_base64(args.text(0))))
            .about("The Base64 form of a string's UTF-8 bytes."),
        unary("base64decode", |args| utf8(from_base64(args, 0)?))
            .about("The UTF-8 text that a Base64 string holds."),
        unary("base64gzip", |args| {
            Ok(to_base64(gzip::compress(args.text(0).as_bytes())))
        })
        .about("Compresses a string with gzip, and gives the result in Base64."),
        unary("base64gunzip", gunzip).about("The text in Base64-encoded gzip data."),
        unary("urlencode", |args| {
            Ok(utf8_percent_encode(args.text(0), URL_ESCAPED)
                .to_string()
                .replace(' ', "+")
                .into())
        })
        .about("Escapes a string for use in a URL's query."),
        unary("urldecode", url_decode).about("Undoes the escaping of a URL's query."),
        Function::new(
            "jsonencode",
            [any("val").nullable().unknown()],
            Type::String,
            json_encode,
        )
        .about("A value as compact JSON."),
        Function::new("jsondecode", [string("str")], Type::Dynamic, json_decode)
            .typed_by(json_type)
            .maybe_null()
            .about("The value that a JSON text holds."),
    ]
}

pub(super) fn to_base64(bytes: impl AsRef<[u8]>) -> Value {
    BASE64.encode(bytes).into()
}

/// Line breaks are skipped.
pub(super) fn from_base64(args: &Arguments, position: usize) -> CallResult<Vec<u8>> {
    let bytes = BASE64.decode(args.text(position).replace(['\r', '\n'], ""));
    bytes.map_err(|error| {
        args.invalid(
            position,
            "it is not valid Base64",
            error.to_string().trim_end_matches('.'),
        )
    })
}

pub(super) fn utf8(bytes: Vec<u8>) -> CallResult {
    let text = String::from_utf8(bytes);
    text.map(Value::string)
        .map_err(|_| CallError::at(0, "the decoded bytes are not UTF-8 text"))
}

fn gunzip(args: &Arguments) -> CallResult {
    let mut bytes = Vec::new();
    MultiGzDecoder::new(&from_base64(args, 0)?[..])
        .take(limits::MAX_STRING as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| args.invalid(0, "it is not gzip data", error))?;
    limits::check_string(bytes.len())?;
    utf8(bytes)
}

fn url_decode(args: &Arguments) -> CallResult {
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !args.text(0).split('%').skip(1).all(is_escape) {
        return Err(CallError::at(
            0,
            "each % must be followed by two hexadecimal digits",
        ));
    }
    utf8(percent_decode_str(&args.text(0).replace('+', " ")).collect())
}

fn json_encode(args: &Arguments) -> CallResult {
    let value = &args[0];
    if value.is_wholly_known() {
        limits::check_string(usize::try_from(value.weight() / 32).unwrap_or(usize::MAX))?;
        return json::encode_plain(value)
            .map(Value::string)
            .map_err(|e| CallError::at(0, e));
    }
    let prefix = match value.ty() {
        _ if !value.is_definitely_not_null() => "",
        Type::String => "\"",
        ty if ty.is_mapping() => "{",
        ty if ty.is_sequence() => "[",
        _ => "",
    };
    Ok(Value::refined(
        Type::String,
        Refinements {
            prefix: prefix.into(),
            ..Refinements::not_null()
        },
    ))
}

fn json_decode(args: &Arguments) -> CallResult {
    json::decode_implied(args.text(0))
        .map_err(|error| args.invalid(0, "it is not valid JSON", error))
}

/// The first character of an unknown text, if promised, can settle the type.
fn json_type(args: &Arguments) -> CallResult<Type> {
    match args[0].range().prefix.trim_start().chars().next() {
        None | Some('{' | '[' | 'n') => Ok(Type::Dynamic),
        Some('"') => Ok(Type::String),
        Some('t' | 'f') => Ok(Type::Bool),
        Some('-' | '.' | '0'..='9') => Ok(Type::Number),
        Some(_) => Err(CallError::at(0, "no JSON text starts as it does")),
    }
}
