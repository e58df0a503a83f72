//! Values to JSON, byte for byte as Terraform writes them.

use std::fmt::Write;

use super::types::write_type;
use crate::system::with_stack;
use crate::value::codec::{conform, part_types};
use crate::value::{Kind, Type, Value, ValueError};

/// Compact JSON as a state stores it: where `ty` says `Dynamic`, `{"value":..,"type":..}`.
/// An unknown or an infinity is an error.
pub fn encode(value: &Value, ty: &Type) -> Result<String, ValueError> {
    // Few objects are shorter than this, and growing to it would take five copies.
    let mut out = String::with_capacity(256);
    write_value(&conform(value, ty)?, Some(ty), &mut out)?;
    Ok(out)
}

/// Compact JSON with no type wrappers, as `jsonencode` gives it.
pub fn encode_plain(value: &Value) -> Result<String, ValueError> {
    let mut out = String::new();
    write_value(value, None, &mut out)?;
    Ok(out)
}

/// A value as a JSON tree with no type wrappers. Unknowns and infinities become null.
pub fn to_json(value: &Value) -> serde_json::Value {
    with_stack(|| match value.kind() {
        Kind::Null | Kind::Unknown(_) => serde_json::Value::Null,
        Kind::Bool(flag) => flag.into(),
        Kind::Number(number) => number
            .to_string()
            .parse()
            .map_or(serde_json::Value::Null, serde_json::Value::Number),
        Kind::String(text) => text.into(),
        Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
            items.iter().map(to_json).collect()
        }
        Kind::Map(entries) | Kind::Object(entries) => entries
            .iter()
            .map(|(name, item)| (name.to_string(), to_json(item)))
            .collect(),
    })
}

/// `ty` is `None` where no wrapper can be needed any more.
fn write_value(value: &Value, ty: Option<&Type>, out: &mut String) -> Result<(), ValueError> {
    if ty.is_some_and(Type::is_dynamic) && !value.is_untyped() {
        out.push_str("{\"value\":");
        write_value(value, Some(value.ty()), out)?;
        out.push_str(",\"type\":");
        write_type(value.ty(), out);
        out.push('}');
        return Ok(());
    }
    match value.kind() {
        Kind::Unknown(_) => return Err(ValueError::new("the value is not known yet")),
        Kind::Number(number) if number.is_infinite() => {
            return Err(ValueError::new("JSON cannot hold an infinity"));
        }
        Kind::Null => out.push_str("null"),
        Kind::Bool(flag) => _ = write!(out, "{flag}"),
        Kind::Number(number) => _ = write!(out, "{number}"),
        Kind::String(text) => write_string(text, out),
        _ => with_stack(|| write_container(value, ty, out))?,
    }
    Ok(())
}

fn write_container(value: &Value, ty: Option<&Type>, out: &mut String) -> Result<(), ValueError> {
    let mut names = value.entries().map(|entries| entries.keys());
    let mut types = ty
        .filter(|ty| ty.has_dynamic())
        .into_iter()
        .flat_map(part_types);
    out.push(if names.is_some() { '{' } else { '[' });
    for (position, child) in value.children().enumerate() {
        if position > 0 {
            out.push(',');
        }
        if let Some(name) = names.as_mut().and_then(Iterator::next) {
            write_string(name, out);
            out.push(':');
        }
        write_value(child, types.next(), out)
            .map_err(|error| error.within_child(value, position))?;
    }
    out.push(if names.is_some() { '}' } else { ']' });
    Ok(())
}

pub(super) fn joined<T>(
    (open, close): (char, char),
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    mut write_item: impl FnMut(T, &mut String),
) {
    out.push(open);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        write_item(item, out);
    }
    out.push(close);
}

/// Appends a JSON string. Like Terraform, it escapes the characters that matter in HTML.
pub(crate) fn write_string(text: &str, out: &mut String) {
    let needs_escape = |c: char| {
        matches!(
            c,
            ..' ' | '"' | '\\' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}'
        )
    };
    out.push('"');
    // Nearly all text is plain ASCII, and bytes are quicker to check than characters.
    if text
        .bytes()
        .all(|byte| byte.is_ascii() && !needs_escape(byte.into()))
    {
        out.push_str(text);
        out.push('"');
        return;
    }
    let mut written = 0;
    for (position, c) in text.char_indices().filter(|(_, c)| needs_escape(*c)) {
        out.push_str(&text[written..position]);
        written = position + c.len_utf8();
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\x08' => out.push_str("\\b"),
            '\x0c' => out.push_str("\\f"),
            _ => _ = write!(out, "\\u{:04x}", c as u32),
        }
    }
    out.push_str(&text[written..]);
    out.push('"');
}
