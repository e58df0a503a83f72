//! Where parsed text comes from, and errors about places in it.

use std::ops::Range;

use crate::diag::{Code, Diagnostic, FileId, Span};

/// How deep brackets of any kind may nest.
pub(super) const MAX_NESTING: usize = 256;
/// How deep blocks and template directives may nest, counted together. It is hcl-rs's limit.
pub(super) const MAX_BLOCK_NESTING: usize = 64;
/// The `[*]` steps of one traversal, each of which holds all that follow it.
pub(super) const MAX_SPLATS: usize = 64;
/// The operators and conditionals of one chain, with those of the longest chain inside it.
pub(super) const MAX_OPERATORS: usize = 10_000;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

/// Bytes that are not UTF-8 show as `?`, which keeps offsets.
pub(crate) fn source_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}

fn register(name: &str, bytes: &[u8]) -> FileId {
    FileId::add(name, source_text(bytes))
}

/// Call this before parsing a text that gives values, such as a variables file. Any of its lines
/// may hold a secret, so diagnostics then give places in it and quote nothing.
pub fn keep_confidential(name: &str, bytes: &[u8]) {
    register(name, bytes).make_confidential();
    register(name, without_byte_order_mark(bytes)).make_confidential();
}

/// Maps offsets in the text being parsed to spans.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// The text stands in a file as it is, from this offset on.
    At(FileId, usize),
    /// The text was decoded from this span, so its offsets mean nothing there.
    Within(Span),
}

impl Origin {
    pub(crate) fn file(name: &str, bytes: &[u8]) -> Origin {
        Origin::At(register(name, bytes), 0)
    }

    /// The origin of `text`, the value of the JSON string at `span`.
    pub(crate) fn json_string(span: Span, text: &str) -> Origin {
        if span.range().len() == text.len() + 2 {
            Origin::At(span.file, span.range().start + 1)
        } else {
            Origin::Within(span)
        }
    }

    pub(crate) fn skip(self, length: usize) -> Origin {
        match self {
            Origin::At(file, offset) => Origin::At(file, offset + length),
            Origin::Within(_) => self,
        }
    }

    pub(crate) fn span(self, range: Range<usize>) -> Span {
        match self {
            Origin::At(file, offset) => Span::new(file, offset + range.start..offset + range.end),
            Origin::Within(span) => span,
        }
    }

    pub(crate) fn diagnose(self, error: SyntaxError) -> Diagnostic {
        let span = self.span(error.range);
        let detail = match error.confidential_detail {
            Some(detail) if span.file.is_confidential() => detail,
            _ => error.detail,
        };
        Diagnostic::error(error.summary)
            .code(Code::Syntax)
            .detail(detail)
            .at(span)
    }
}

/// The errors that decide where reading goes on, or that more text could mend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ErrorKind {
    UnclosedBracket,
    UnclosedComment,
    UnclosedHeredoc,
    TooDeep,
    Other,
}

#[derive(Debug)]
pub(super) struct SyntaxError {
    pub kind: ErrorKind,
    summary: String,
    detail: String,
    /// Stands in for a `detail` that quotes what may be a part of a value.
    confidential_detail: Option<String>,
    pub range: Range<usize>,
}

impl SyntaxError {
    pub(crate) fn new(
        summary: &str,
        detail: impl Into<String>,
        range: Range<usize>,
    ) -> SyntaxError {
        SyntaxError {
            kind: ErrorKind::Other,
            summary: summary.to_owned(),
            detail: detail.into(),
            confidential_detail: None,
            range,
        }
    }

    pub(crate) fn not_utf8(offset: usize) -> SyntaxError {
        let detail = "This byte is not valid UTF-8. Save the file as UTF-8, not UTF-16 or Latin-1.";
        SyntaxError::new("Invalid character encoding", detail, offset..offset + 1)
    }

    pub(crate) fn too_deep(what: &str, limit: usize, range: Range<usize>) -> SyntaxError {
        let detail =
            format!("{what} may nest {limit} levels deep. Move a part into a local value.");
        SyntaxError::new("Nested too deeply", detail, range).of_kind(ErrorKind::TooDeep)
    }

    pub(crate) fn duplicate_argument(name: &str, range: Range<usize>) -> SyntaxError {
        let detail = format!("`{name}` is already set above. Each argument may be set only once.");
        SyntaxError::new("Duplicate argument", detail, range)
    }

    pub(crate) fn with_note(mut self, note: &str) -> SyntaxError {
        self.detail = format!("{} {note}", self.detail);
        self
    }

    pub(crate) fn if_confidential(mut self, detail: impl Into<String>) -> SyntaxError {
        self.confidential_detail = Some(detail.into());
        self
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> SyntaxError {
        SyntaxError { kind, ..self }
    }

    pub(crate) fn shifted(mut self, by: usize) -> SyntaxError {
        self.range = self.range.start + by..self.range.end + by;
        self
    }
}
