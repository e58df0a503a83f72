//! Building a hop.

use std::fmt::{self, Write};

use super::wording::cut_short;
use crate::plan::{Hop, HopKind, Location};
use planwalk_lang::diag::Span;
use planwalk_lang::syntax::is_identifier;
use planwalk_lang::value::Value;

/// Values and source text are cut to this many bytes.
const MAX_TEXT: usize = 400;

impl Hop {
    pub(super) fn new(kind: HopKind, subject: impl ToString) -> Self {
        Self {
            kind,
            subject: subject.to_string(),
            ..Self::default()
        }
    }

    pub(super) fn at(self, span: Span) -> Self {
        let location = Location {
            file: span.file_name(),
            line: span.line(),
        };
        Self {
            location: Some(location),
            ..self
        }
    }

    /// Quotes the source on one line, without its comments.
    pub(super) fn quoting(self, spans: impl IntoIterator<Item = Span>) -> Self {
        let mut text = Capped::default();
        // An error only means that the text is full.
        let _ = spans.into_iter().try_for_each(|span| text.quote(span));
        Self {
            expression: Some(text.0),
            ..self
        }
    }

    /// The source of a marked value may spell the secret out, so it is dropped.
    pub(super) fn holding(mut self, value: Option<Value>) -> Self {
        let Some(value) = value else {
            return Self {
                expression: None,
                ..self
            };
        };
        let is_name = |text: &String| text.contains('.') && text.split('.').all(is_identifier);
        if value.has_marks_deep() {
            self.expression = self.expression.filter(is_name);
        }
        if self.from.is_empty() || matches!(self.kind, HopKind::Data) {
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

/// A piece of source on one line, without its comments.
pub(super) fn source_text(span: Span) -> String {
    let mut text = Capped::default();
    // An error only means that the text is full.
    _ = text.quote(span);
    text.0
}

/// Fails once it is full, which stops the formatting of a huge value early.
#[derive(Default)]
struct Capped(String);

impl Capped {
    fn quote(&mut self, span: Span) -> fmt::Result {
        let source = span.file.source();
        let text = source.text.get(span.range()).unwrap_or("");
        let mut lines = text.lines().map(str::trim);
        while let Some(line) = lines.next() {
            if line.is_empty() || line.starts_with('#') || line.starts_with("//") {
                continue;
            }
            let closes = line.starts_with([')', ']']);
            if (closes || line.starts_with('}')) && self.0.ends_with(',') {
                self.0.pop();
            }
            if begins_entry(line) && !self.0.is_empty() && !self.0.ends_with(['{', ',']) {
                self.write_str(",")?;
            }
            if !(closes || self.0.is_empty() || self.0.ends_with(['(', '['])) {
                self.write_str(" ")?;
            }
            self.write_str(&line.split_whitespace().collect::<Vec<_>>().join(" "))?;
            // The lines of a heredoc mean nothing once they are joined.
            if let Some((_, marker)) = line.rsplit_once("<<")
                && let marker = marker.trim_start_matches('-')
                && is_identifier(marker)
            {
                lines.find(|line| *line == marker);
                write!(self, " … {marker}")?;
            }
        }
        Ok(())
    }
}

/// Whether a line is like `name = value`, which needs a comma once it follows another on its line.
fn begins_entry(line: &str) -> bool {
    line.split_once('=').is_some_and(|(key, rest)| {
        let key = key.trim_end();
        let is_quoted = key.len() > 1 && key.starts_with('"') && key.ends_with('"');
        (is_identifier(key) || is_quoted) && !rest.starts_with(['=', '>'])
    })
}

impl Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = MAX_TEXT.saturating_sub(self.0.len());
        self.0.push_str(&text[..text.floor_char_boundary(room)]);
        if text.len() > room {
            self.0 = cut_short(&self.0);
            return Err(fmt::Error);
        }
        Ok(())
    }
}
