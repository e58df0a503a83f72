//! Strings and names as Terraform's layout spells them.

use std::fmt::Write;

use crate::address::is_identifier;

pub(crate) fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for c in text.chars() {
        let code = u32::from(c);
        match c {
            '"' => quoted.push_str("\\\""),
            '\\' => quoted.push_str("\\\\"),
            ' '..='~' => quoted.push(c),
            '\u{7}' => quoted.push_str("\\a"),
            '\u{8}' => quoted.push_str("\\b"),
            '\t' => quoted.push_str("\\t"),
            '\n' => quoted.push_str("\\n"),
            '\u{b}' => quoted.push_str("\\v"),
            '\u{c}' => quoted.push_str("\\f"),
            '\r' => quoted.push_str("\\r"),
            _ if c.is_ascii() => _ = write!(quoted, "\\x{code:02x}"),
            _ if is_printable(c) => quoted.push(c),
            _ if code <= 0xffff => _ = write!(quoted, "\\u{code:04x}"),
            _ => _ = write!(quoted, "\\U{code:08x}"),
        }
    }
    quoted.push('"');
    quoted
}

/// The standard library has the table, but shows it only through its own escaping. That would also
/// escape a combining mark at the start of a string, so a letter goes first.
fn is_printable(c: char) -> bool {
    String::from_iter(['a', c]).escape_debug().count() == 2
}

/// An attribute's name, quoted only if it has to be.
pub(super) fn name(text: &str) -> String {
    if is_identifier(text) {
        text.to_owned()
    } else {
        quote(text)
    }
}
