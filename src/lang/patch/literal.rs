//! Writing a value in the style of the source around it.

use super::lines::indentation;
use crate::syntax::{Expr, ExprKind, is_identifier, write};
use crate::value::{Type, Value, convert, json, quote};

/// How the file that is edited spells a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Native,
    /// JSON in which a string is a template.
    JsonTemplate,
    /// JSON in which a string is plain text, as in a variables file or a default.
    JsonText,
}

impl Spelling {
    pub fn value(self, value: &Value) -> String {
        let as_json = || json::to_json(value).to_string();
        match self {
            Self::Native => write::expression(value),
            Self::JsonTemplate => escape_templates(&as_json()),
            Self::JsonText => as_json(),
        }
    }

    /// The text for a value that takes the place of a literal. A quoted number stays quoted, a bare
    /// one bare, and a heredoc a heredoc.
    pub fn in_place_of(self, old: &Expr, new: &Value) -> String {
        let ty = match old.kind() {
            ExprKind::Literal(old) => old.ty(),
            ExprKind::JsonString(_) => &Type::String,
            _ => &Type::Dynamic,
        };
        let is_lossless = |it: &Value| convert(it, new.ty()).is_ok_and(|back| back == *new);
        let converted = convert(new, ty).ok().filter(is_lossless);
        let new = converted.as_ref().unwrap_or(new);
        let heredoc = new.as_str().and_then(|text| heredoc(old, text));
        heredoc.unwrap_or_else(|| self.value(new))
    }

    /// A new item for an object, whose key and separator are written like those of its last one.
    pub fn item(self, object: &Expr, key: &str, value: &Value) -> String {
        let value = self.value(value);
        let quoted = self.value(&Value::string(key));
        if self != Self::Native {
            return format!("{quoted}: {value}");
        }
        let last = object.as_object().and_then(<[_]>::last);
        let quotes_names = last.is_some_and(|last| {
            !last.bare_key && last.key.as_literal_string().is_some_and(is_identifier)
        });
        let is_bare = is_identifier(key) && key != "for" && !quotes_names;
        let key = if is_bare { key.to_owned() } else { quote(key) };
        let source = object.span.file.source();
        let after_key = last.map(|last| source.text[last.key.span.range().end..].trim_start());
        if after_key.is_some_and(|rest| rest.starts_with(':')) {
            return format!("{key} : {value}");
        }
        format!("{key} = {value}")
    }
}

fn escape_templates(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

/// It is `None` unless `old` is a heredoc that can hold `text`.
fn heredoc(old: &Expr, text: &str) -> Option<String> {
    let written = old.span.text();
    let (opening, closing) = (written.lines().next()?, written.lines().next_back()?);
    let is_plain = |it: char| it == '\n' || it == '\t' || !it.is_control();
    if !opening.starts_with("<<")
        || written.contains('\r')
        || !text.ends_with('\n')
        || !text.chars().all(is_plain)
        || text.lines().any(|line| line.trim() == closing.trim())
    {
        return None;
    }
    let mut margin = "";
    if opening.starts_with("<<-") {
        // The margin that all lines share is not part of the value.
        if !text
            .lines()
            .any(|line| line.starts_with(|it: char| !it.is_whitespace()))
        {
            return None;
        }
        margin = indentation(&written, written.find('\n')? + 1);
    }
    let mut new = format!("{opening}\n");
    for line in escape_templates(text).lines() {
        let margin = if line.trim().is_empty() { "" } else { margin };
        new += &format!("{margin}{line}\n");
    }
    Some(new + closing)
}
