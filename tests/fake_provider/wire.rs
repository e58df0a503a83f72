//! Values as JSON, with one reserved string for "unknown", and their msgpack form.

use planwalk_proto::messages::{Diagnostic, Encoded, Path, Severity, Step, step};
use rmp::{Marker, decode, encode};
use serde_json::Value;

pub(crate) const UNKNOWN: &str = "\0unknown";

pub(crate) fn holds_unknown(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_unknown),
        Value::Object(fields) => fields.values().any(holds_unknown),
        other => other == UNKNOWN,
    }
}

pub(crate) fn error(summary: impl Into<String>) -> Diagnostic {
    Diagnostic {
        severity: Severity::Error.into(),
        summary: summary.into(),
        ..Default::default()
    }
}

pub(crate) fn path(attribute: &str) -> Path {
    Path {
        steps: vec![Step {
            selector: Some(step::Selector::Attribute(attribute.into())),
        }],
    }
}

pub(crate) fn pack(value: &Value) -> Option<Encoded> {
    let mut bytes = Vec::new();
    write(value, &mut bytes);
    Some(Encoded {
        msgpack: bytes.into(),
        ..Default::default()
    })
}

fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => encode::write_nil(out).unwrap(),
        Value::Bool(flag) => encode::write_bool(out, *flag).unwrap(),
        Value::Number(number) => {
            encode::write_sint(out, number.as_i64().unwrap()).unwrap();
        }
        Value::String(text) if text == UNKNOWN => out.extend([0xd4, 0, 0]),
        Value::String(text) => encode::write_str(out, text).unwrap(),
        Value::Array(items) => {
            encode::write_array_len(out, items.len() as u32).unwrap();
            for item in items {
                write(item, out);
            }
        }
        Value::Object(fields) => {
            encode::write_map_len(out, fields.len() as u32).unwrap();
            for (name, field) in fields {
                encode::write_str(out, name).unwrap();
                write(field, out);
            }
        }
    }
}

/// `None` unless the message holds exactly one well-formed value.
pub(crate) fn unpack(encoded: &Option<Encoded>) -> Option<Value> {
    let mut rest = &encoded.as_ref()?.msgpack[..];
    read(&mut rest).filter(|_| rest.is_empty())
}

fn read(rest: &mut &[u8]) -> Option<Value> {
    use Marker::*;
    Some(match Marker::from_u8(*rest.first()?) {
        Null => decode::read_nil(rest).ok()?.into(),
        True | False => decode::read_bool(rest).ok()?.into(),
        FixStr(_) | Str8 | Str16 | Str32 => {
            let length = decode::read_str_len(rest).ok()?;
            std::str::from_utf8(rest.split_off(..length as usize)?)
                .ok()?
                .into()
        }
        FixArray(_) | Array16 | Array32 => {
            let length = decode::read_array_len(rest).ok()?;
            Value::Array((0..length).map(|_| read(rest)).collect::<Option<_>>()?)
        }
        FixMap(_) | Map16 | Map32 => {
            let length = decode::read_map_len(rest).ok()?;
            let fields = (0..length).map(|_| Some((read(rest)?.as_str()?.to_owned(), read(rest)?)));
            Value::Object(fields.collect::<Option<_>>()?)
        }
        FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32 => {
            let size = decode::read_ext_meta(rest).ok()?.size;
            rest.split_off(..size as usize)?;
            UNKNOWN.into()
        }
        _ => decode::read_int::<i64, _>(rest).ok()?.into(),
    })
}
