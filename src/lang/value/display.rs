//! Values as one line of HCL, with secrets hidden.

use std::fmt::{self, Write};

use super::{Kind, Value};
use crate::system::with_stack;

/// The text as a quoted HCL string that reads back the same, with no raw control character.
pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '$' | '%' if chars.peek() == Some(&'{') => out.extend([c, c]),
            _ => escape_unprintable(c, &mut out),
        }
    }
    out.push('"');
    out
}

/// The text quoted as Go quotes it, which is how Terraform shows strings and orders them in sets.
pub fn quote_as_go(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\x07'..='\r' => out.extend(['\\', b"abtnvfr"[c as usize - 7] as char]),
            _ if c.is_ascii_control() => _ = write!(out, "\\x{:02x}", c as u32),
            _ => escape_unprintable(c, &mut out),
        }
    }
    out.push('"');
    out
}

/// Writes the character, or its `\u` escape if it is a control, a format or an unusual space.
fn escape_unprintable(c: char, out: &mut String) {
    // `escape_debug` leaves exactly the printable characters alone, once past the first of a string.
    let is_printable = if c.is_ascii() {
        !c.is_ascii_control()
    } else {
        format!(" {c}").escape_debug().count() == 2
    };
    let _ = match c as u32 {
        _ if is_printable => out.write_char(c),
        code @ ..=0xffff => write!(out, "\\u{code:04x}"),
        code => write!(out, "\\U{code:08x}"),
    };
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        with_stack(|| match self.kind() {
            _ if self.marks.is_sensitive() => f.write_str("(sensitive value)"),
            _ if self.marks.is_ephemeral() => f.write_str("(ephemeral value)"),
            Kind::Null => f.write_str("null"),
            Kind::Unknown(_) => f.write_str("(known after apply)"),
            Kind::Bool(value) => write!(f, "{value}"),
            Kind::Number(value) => write!(f, "{value}"),
            Kind::String(text) => f.write_str(&quote(text)),
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
                f.write_char('[')?;
                for (position, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", if position == 0 { "" } else { ", " })?;
                }
                f.write_char(']')
            }
            Kind::Map(entries) | Kind::Object(entries) if entries.is_empty() => f.write_str("{}"),
            Kind::Map(entries) | Kind::Object(entries) => {
                for (position, (name, item)) in entries.iter().enumerate() {
                    f.write_str(if position == 0 { "{ " } else { ", " })?;
                    if is_identifier(name) {
                        write!(f, "{name} = {item}")?
                    } else {
                        write!(f, "{} = {item}", quote(name))?
                    }
                }
                f.write_str(" }")
            }
        })
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // An object's type spells out its keys, which are part of the secret.
        if self.has_marks_deep() {
            write!(f, "{self}")
        } else {
            write!(f, "{self}: {}", self.ty())
        }
    }
}

impl Value {
    /// A short phrase for messages, such as `"abc"` or `a list of string with 3 elements`.
    /// It gives away nothing of a secret.
    pub fn describe(&self) -> String {
        const LONGEST: usize = 80;
        let counted = |count: usize, noun: &str| {
            let plural = if count == 1 { "" } else { "s" };
            format!("{} with {count} {noun}{plural}", self.ty().with_article())
        };
        match self.kind() {
            _ if self.marks.is_sensitive() => "a sensitive value".into(),
            _ if self.marks.is_ephemeral() => "an ephemeral value".into(),
            Kind::Unknown(_) if self.is_untyped() => "known only after apply".into(),
            Kind::Unknown(_) => format!("{}, known only after apply", self.ty().with_article()),
            Kind::Object(entries) => counted(entries.len(), "attribute"),
            Kind::Map(entries) => counted(entries.len(), "element"),
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
                counted(items.len(), "element")
            }
            Kind::String(text) => match text.char_indices().nth(LONGEST) {
                Some((end, _)) => format!("{}... ({} bytes)", quote(&text[..end]), text.len()),
                None => quote(text),
            },
            Kind::Null | Kind::Bool(_) | Kind::Number(_) => self.to_string(),
        }
    }
}
