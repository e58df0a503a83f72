//! The text of a project file, and errors that point into it.

use std::ops::Range;

use planwalk_lang::diag::{Diagnostic, FileId, Span};
use serde::de::DeserializeOwned;

pub(super) struct Source<'a> {
    text: &'a str,
    file: FileId,
}

impl<'a> Source<'a> {
    pub(super) fn new(name: &str, text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self {
            text,
            file: FileId::add(name, text),
        }
    }

    pub(super) fn decode<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        toml::from_str(self.text).map_err(|error| {
            let detail = format!("This cannot be read: {}.", error.message().trim_end());
            self.error(error.span().unwrap_or_default(), detail)
        })
    }

    pub(super) fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.file, range)
    }

    pub(super) fn error(&self, range: Range<usize>, detail: impl Into<String>) -> Diagnostic {
        Diagnostic::error("Invalid project file")
            .at(self.span(range))
            .detail(detail)
    }
}
