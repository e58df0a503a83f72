//! Writes values as native syntax. Marks are ignored, and unknowns are written as `null`.

use super::format::tidy;
use super::is_identifier;
use crate::system::with_stack;
use crate::value::{Entries, Kind, Value, quote};

/// The value as a formatted expression.
pub fn expression(value: &Value) -> String {
    expression_with(value, &mut |_| None)
}

/// Gives the expression that is written in place of a value, if there is one.
pub type Substitute<'a> = dyn FnMut(&Value) -> Option<String> + 'a;

/// Like [`expression`]. `substitute` is asked about the value, and then about each of its parts.
pub fn expression_with(value: &Value, substitute: &mut Substitute) -> String {
    let mut text = String::new();
    write_value(value, substitute, &mut text);
    tidy(&text)
}

/// One `name = value` line for each entry. The names must be identifiers.
pub fn attributes(entries: &Entries) -> String {
    let mut text = String::new();
    for (name, value) in entries {
        write_item(name, value, &mut |_| None, &mut text);
    }
    tidy(&text)
}

fn write_item(key: &str, value: &Value, substitute: &mut Substitute, text: &mut String) {
    text.push_str(key);
    text.push_str(" = ");
    with_stack(|| write_value(value, substitute, text));
    text.push('\n');
}

fn write_value(value: &Value, substitute: &mut Substitute, text: &mut String) {
    if let Some(expression) = substitute(value) {
        return text.push_str(&expression);
    }
    match value.kind() {
        Kind::Null | Kind::Unknown(_) => text.push_str("null"),
        Kind::Bool(value) => text.push_str(&value.to_string()),
        Kind::Number(number) => text.push_str(&number.to_string()),
        Kind::String(string) => text.push_str(&quote(string)),
        Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { ", " });
                with_stack(|| write_value(item, substitute, text));
            }
            text.push(']');
        }
        Kind::Map(entries) | Kind::Object(entries) => {
            text.push_str(if entries.is_empty() { "{" } else { "{\n" });
            for (index, (name, item)) in entries.iter().enumerate() {
                // A bare `for` in first place would start a for expression.
                let is_bare = is_identifier(name) && (index > 0 || &**name != "for");
                write_item(
                    &if is_bare {
                        name.to_string()
                    } else {
                        quote(name)
                    },
                    item,
                    substitute,
                    text,
                );
            }
            text.push('}');
        }
    }
}
