//! The process-wide table of source texts. It only grows, so a span is valid for ever and
//! needs no context to be resolved.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use unicode_segmentation::UnicodeSegmentation;

#[derive(Default)]
struct Table {
    files: Vec<Arc<SourceFile>>,
    by_content: FxHashMap<(Arc<str>, Arc<str>), FileId>,
}

static TABLE: LazyLock<RwLock<Table>> = LazyLock::new(RwLock::default);

/// One text in the source table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

impl FileId {
    /// Registers a text under the name that diagnostics show. The same name and text give the same id.
    pub fn add(name: impl Into<Arc<str>>, text: impl Into<Arc<str>>) -> Self {
        let key = (name.into(), text.into());
        let mut table = TABLE.write();
        if let Some(id) = table.by_content.get(&key) {
            return *id;
        }
        let id = Self(table.files.len() as u32);
        table.files.push(Arc::new(SourceFile {
            name: key.0.clone(),
            text: key.1.clone(),
            line_starts: OnceLock::new(),
            is_ascii: key.1.is_ascii(),
            is_confidential: AtomicBool::new(false),
        }));
        table.by_content.insert(key, id);
        id
    }

    /// Keeps the text out of diagnostics from now on.
    pub(crate) fn make_confidential(self) {
        self.source().is_confidential.store(true, Ordering::Relaxed);
    }

    /// Whether any line of the text may hold a secret, so that only places in it may be given.
    pub fn is_confidential(self) -> bool {
        self.source().is_confidential.load(Ordering::Relaxed)
    }

    pub fn source(self) -> Arc<SourceFile> {
        TABLE.read().files[self.0 as usize].clone()
    }
}

pub struct SourceFile {
    pub name: Arc<str>,
    pub text: Arc<str>,
    line_starts: OnceLock<Vec<usize>>,
    is_ascii: bool,
    is_confidential: AtomicBool,
}

/// Line and column count from 1; the column counts graphemes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub byte: usize,
}

impl SourceFile {
    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(breaks).collect()
        })
    }

    fn line_at(&self, byte: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= byte)
    }

    pub(crate) fn position(&self, byte: usize) -> Position {
        let byte = self.text.floor_char_boundary(byte);
        let line = self.line_at(byte);
        let before = &self.text[self.line_start(line)..byte];
        // A generated file may be one long line, in which finding graphemes is slow.
        let width = if self.is_ascii {
            before.len()
        } else {
            before.graphemes(true).count()
        };
        Position {
            line,
            column: width + 1,
            byte,
        }
    }

    /// The offset at which a line begins, or the end of the text for a line past the last.
    pub fn line_start(&self, line: usize) -> usize {
        let start = self.line_starts().get(line.saturating_sub(1));
        start.copied().unwrap_or(self.text.len())
    }

    /// A line's text without its line break.
    pub fn line(&self, line: usize) -> &str {
        self.text[self.line_start(line)..self.line_start(line + 1)].trim_end_matches(['\r', '\n'])
    }
}

/// A range of bytes in one source text.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: std::ops::Range<usize>) -> Self {
        Self {
            file,
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The smallest span that covers both. Spans in different files give `self`.
    pub(crate) fn to(self, other: Self) -> Self {
        if self.file != other.file {
            return self;
        }
        Self {
            file: self.file,
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    pub fn contains(self, other: Self) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    pub fn text(self) -> String {
        self.file
            .source()
            .text
            .get(self.range())
            .unwrap_or_default()
            .to_owned()
    }

    pub fn file_name(self) -> Arc<str> {
        self.file.source().name.clone()
    }

    /// Unlike a position, this does not count columns, which is slow in a file of one long line.
    pub fn line(self) -> usize {
        self.file.source().line_at(self.start as usize)
    }

    pub fn start_position(self) -> Position {
        self.file.source().position(self.start as usize)
    }

    pub fn end_position(self) -> Position {
        self.file.source().position(self.end as usize)
    }
}

/// `main.tf:12`
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file_name(), self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}:{}", self.start_position().column)
    }
}
