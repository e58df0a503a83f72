//! Writes block-style YAML. Every byte matters, as the text often ends up in user data.

use std::fmt::Write;

use crate::system::with_stack;
use crate::value::limits::{self, Exceeded};
use crate::value::{Entries, Kind, Value};

/// A quoted string is folded at the first space past this column.
const WIDTH: usize = 80;
const INDENT: usize = 2;
/// A key of more bytes than this is written after `?`.
const LONGEST_SIMPLE_KEY: usize = 128;

pub(super) fn encode(value: &Value) -> Result<String, Exceeded> {
    let mut writer = Writer::default();
    match value.as_str() {
        Some(text) => writer.string(text, INDENT),
        None => writer.value(value, 0)?,
    }
    writer.start_line(0);
    if matches!(value.kind(), Kind::Null | Kind::Bool(_) | Kind::Number(_)) {
        writer.push("...\n");
    }
    Ok(writer.output)
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fefe}' | '\u{ff00}'..='\u{fffd}')
}

fn suits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && text.chars().all(is_printable)
        && !text.split(is_break).any(|line| line.ends_with(' '))
}

#[derive(Default)]
struct Writer {
    output: String,
    column: usize,
}

impl Writer {
    fn push(&mut self, text: &str) {
        self.output.push_str(text);
        self.column += text.chars().count();
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.output.push('\n');
        }
        self.output.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    /// Writes from the current column. Further lines start at `indent`.
    fn value(&mut self, value: &Value, indent: usize) -> Result<(), Exceeded> {
        with_stack(|| {
            match value.kind() {
                Kind::Null | Kind::Unknown(_) => self.push("null"),
                Kind::Bool(value) => self.push(&value.to_string()),
                Kind::Number(number) => self.push(&number.to_string()),
                Kind::String(text) => self.string(text, indent),
                Kind::List([]) | Kind::Set([]) | Kind::Tuple([]) => self.push("[]"),
                Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
                    for (index, item) in items.iter().enumerate() {
                        if index > 0 {
                            self.start_line(indent);
                        }
                        self.push("- ");
                        self.value(item, indent + INDENT)?;
                    }
                }
                Kind::Map(entries) | Kind::Object(entries) if entries.is_empty() => self.push("{}"),
                Kind::Map(entries) | Kind::Object(entries) => self.mapping(entries, indent)?,
            }
            limits::check_string(self.output.len())
        })
    }

    fn mapping(&mut self, entries: &Entries, indent: usize) -> Result<(), Exceeded> {
        for (index, (key, value)) in entries.iter().enumerate() {
            if index > 0 {
                self.start_line(indent);
            }
            if key.len() > LONGEST_SIMPLE_KEY || key.contains(is_break) {
                self.push("? ");
                self.string(key, indent + INDENT);
                self.start_line(indent);
                self.push(": ");
                self.value(value, indent + INDENT)?;
                continue;
            }
            self.quoted(key, None);
            self.push(":");
            let inner = if value.elements().is_some() {
                indent
            } else {
                indent + INDENT
            };
            match value.count() {
                Some(1..) => self.start_line(inner),
                _ => self.push(" "),
            }
            self.value(value, inner)?;
        }
        Ok(())
    }

    fn string(&mut self, text: &str, indent: usize) {
        if suits_literal_block(text) {
            self.literal_block(text, indent);
        } else {
            self.quoted(text, Some(indent));
        }
    }

    fn literal_block(&mut self, text: &str, indent: usize) {
        self.push(if text.starts_with(|c| c == ' ' || is_break(c)) {
            "|2"
        } else {
            "|"
        });
        self.push(match text.strip_suffix(is_break) {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
            Some(_) => "",
        });
        self.start_line(0);
        for line in text.split_inclusive(is_break) {
            if !line.starts_with(is_break) {
                self.start_line(indent);
            }
            self.push(line);
            if line.ends_with(is_break) {
                self.column = 0;
            }
        }
    }

    /// `fold_indent` is absent where the string must stay on one line.
    fn quoted(&mut self, text: &str, fold_indent: Option<usize>) {
        let escapes_everything = text.starts_with('\u{feff}');
        self.push("\"");
        for (at, c) in text.char_indices() {
            let before = &text[..at];
            let after = &text[at + c.len_utf8()..];
            let may_fold =
                c == ' ' && !before.is_empty() && !before.ends_with(' ') && !after.is_empty();
            match fold_indent {
                _ if escapes_everything
                    || !is_printable(c)
                    || is_break(c)
                    || c == '"'
                    || c == '\\' =>
                {
                    self.push(&escape(c));
                }
                Some(indent) if may_fold && self.column > WIDTH => {
                    self.start_line(indent);
                    self.push(if after.starts_with(' ') { "\\" } else { "" });
                }
                _ => self.push(c.encode_utf8(&mut [0; 4])),
            }
        }
        self.push("\"");
    }
}

fn escape(c: char) -> String {
    const NAMED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}";
    const NAMES: &str = "0abtnvfre\"\\N_LP";
    let mut text = String::from('\\');
    _ = match NAMED
        .chars()
        .zip(NAMES.chars())
        .find(|&(named, _)| named == c)
    {
        Some((_, name)) => write!(text, "{name}"),
        None if c <= '\u{ff}' => write!(text, "x{:02X}", c as u32),
        None if c <= '\u{ffff}' => write!(text, "u{:04X}", c as u32),
        None => write!(text, "U{:08X}", c as u32),
    };
    text
}
