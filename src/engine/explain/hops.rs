//! The stored form of causes. The review reads it as part of the plan document's extension.

use std::fmt::{self, Write};

use serde::Serialize;

use planwalk_lang::diag::Span;
use planwalk_lang::value::Value;

/// Values and source text are cut to this many bytes.
const MAX_TEXT: usize = 400;

#[derive(Default, Serialize)]
pub(super) struct Causes {
    pub hops: Vec<Hop>,
    pub traces: Vec<Trace>,
    pub unset: std::collections::BTreeMap<String, Vec<String>>,
}

#[derive(Serialize)]
pub(super) struct Trace {
    pub address: String,
    pub attribute: String,
    pub hop: usize,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    #[default]
    Argument,
    Input,
    Variable,
    Local,
    Output,
    Resource,
    Data,
    Provider,
}

#[derive(Default, Serialize)]
pub(super) struct Hop {
    pub kind: Kind,
    pub subject: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attribute: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    pub known: bool,
    pub from: Vec<usize>,
}

#[derive(Serialize)]
pub(super) struct Location {
    file: std::sync::Arc<str>,
    line: usize,
}

impl Hop {
    pub fn new(kind: Kind, subject: impl ToString) -> Self {
        Self {
            kind,
            subject: subject.to_string(),
            ..Self::default()
        }
    }

    pub fn at(self, span: Span) -> Self {
        let location = Location {
            file: span.file_name(),
            line: span.start_position().line,
        };
        Self {
            location: Some(location),
            ..self
        }
    }

    /// Quotes the source on one line, without its comments.
    pub fn quoting(self, spans: impl IntoIterator<Item = Span>) -> Self {
        let mut text = Capped::default();
        let _ = spans.into_iter().try_for_each(|span| {
            let source = span.file.source();
            let lines = source
                .text
                .get(span.range())
                .unwrap_or("")
                .lines()
                .map(str::trim);
            let lines = lines.filter(|line| {
                !line.is_empty() && !line.starts_with('#') && !line.starts_with("//")
            });
            lines.flat_map(str::split_whitespace).try_for_each(|word| {
                if word.starts_with([')', ']']) && text.0.ends_with(',') {
                    text.0.pop();
                }
                let is_tight = text.0.is_empty()
                    || text.0.ends_with(['(', '['])
                    || word.starts_with([')', ']']);
                write!(text, "{}{word}", if is_tight { "" } else { " " })
            })
        });
        Self {
            expression: Some(text.0),
            ..self
        }
    }

    /// The source of a marked value may spell the secret out, so it is dropped.
    pub fn holding(mut self, value: Option<Value>) -> Self {
        let Some(value) = value else {
            return Self {
                expression: None,
                ..self
            };
        };
        if value.has_marks_deep() {
            self.expression = None;
        }
        if self.from.is_empty() || matches!(self.kind, Kind::Data) {
            let mut text = Capped::default();
            let _ = write!(text, "{value}");
            self.value = Some(text.0);
        }
        Self {
            known: value.is_wholly_known(),
            ..self
        }
    }
}

/// Fails once it is full, which stops the formatting of a huge value early.
#[derive(Default)]
struct Capped(String);

impl Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = MAX_TEXT.saturating_sub(self.0.len());
        self.0.push_str(&text[..text.floor_char_boundary(room)]);
        if text.len() > room {
            self.0.push('…');
            return Err(fmt::Error);
        }
        Ok(())
    }
}
