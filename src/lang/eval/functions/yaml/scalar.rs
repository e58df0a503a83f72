//! The type of an unquoted scalar. Terraform's rules lie between those of YAML 1.1 and 1.2.

use std::sync::LazyLock;

use base64::Engine;
use chrono::DateTime;
use regex::Regex;
use saphyr_parser::ScalarStyle;

use crate::eval::functions::datetime;
use crate::value::{Number, Type, Value};

/// `tag` is the name of a standard tag, such as `int`.
pub(super) fn resolve(text: &str, style: ScalarStyle, tag: Option<&str>) -> Result<Value, String> {
    let is_quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
    match tag {
        Some("str") => Ok(text.into()),
        Some("binary") => {
            match base64::prelude::BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")) {
                Ok(_) => Ok(text.into()),
                Err(_) => Err("a !!binary value must be Base64".into()),
            }
        }
        None | Some("null" | "bool" | "int" | "float" | "timestamp") if is_quoted => {
            Ok(text.into())
        }
        None if style != ScalarStyle::Plain && text.is_empty() => Ok(Value::null(Type::String)),
        None if style != ScalarStyle::Plain => Ok(text.into()),
        None => Ok(typed(text)?.unwrap_or_else(|| text.into())),
        Some("null") => Ok(Value::null(Type::Dynamic)),
        Some(tag @ ("bool" | "int" | "float" | "timestamp")) => {
            typed(text)?.ok_or_else(|| format!("the value does not suit its tag !!{tag}"))
        }
        Some(tag) => Err(format!("the tag !!{tag} is not supported")),
    }
}

/// `None` for ordinary text.
fn typed(text: &str) -> Result<Option<Value>, String> {
    Ok(Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::null(Type::Dynamic),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            false.into()
        }
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Number::INFINITY.into(),
        "-.inf" | "-.Inf" | "-.INF" => Number::NEG_INFINITY.into(),
        ".nan" | ".NaN" | ".NAN" => return Err("NaN is not supported".into()),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            return Ok(None);
        }
        _ => return Ok(number(text)?.map(Value::number).or_else(|| timestamp(text))),
    }))
}

fn number(text: &str) -> Result<Option<Number>, String> {
    const TOO_LARGE: &str = "a number is out of range";
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix)
            && !digits.is_empty()
            && digits.chars().all(|c| c.is_digit(radix))
        {
            return Ok(Some(
                u64::from_str_radix(digits, radix)
                    .map_err(|_| TOO_LARGE)?
                    .into(),
            ));
        }
    }
    let is_decimal =
        text.bytes().all(|byte| b"0123456789+-.eE".contains(&byte)) && text.parse::<f64>().is_ok();
    if !is_decimal {
        return Ok(None);
    }
    Number::parse(text).map(Some).map_err(|_| TOO_LARGE.into())
}

fn timestamp(text: &str) -> Option<Value> {
    static SHAPE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let time = r"(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?";
        Regex::new(&format!(
            r"(?-u)^(\d{{4}})-(\d\d?)-(\d\d?)(?:([Tt]| +){time}(Z|[+-]\d\d:\d\d)?)?$"
        ))
        .ok()
    });
    text.get(4..5).filter(|&dash| dash == "-")?;
    let parts = SHAPE.as_ref()?.captures(text)?;
    let [year, month, day, separator, hour, minute, second, zone] =
        [1, 2, 3, 4, 5, 6, 7, 8].map(|group| parts.get(group).map_or("", |part| part.as_str()));
    if separator.eq_ignore_ascii_case("t") == zone.is_empty() {
        return None;
    }
    let zone = if zone.is_empty() { "Z" } else { zone };
    let full = format!("{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{minute:0>2}:{second:0>2}{zone}");
    DateTime::parse_from_rfc3339(&full)
        .ok()
        .map(datetime::to_value)
}
