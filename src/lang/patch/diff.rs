//! A patch as the lines that it removes and adds.
//!
//! There are no lines of context, because any line of a user's file may hold a secret. A hunk names
//! its block instead.

use std::path::PathBuf;

use bytes::Bytes;
use similar::{DiffTag, TextDiff};

use super::Patch;
use crate::syntax::is_identifier;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDiff {
    pub path: PathBuf,
    pub is_new: bool,
    pub is_removed: bool,
    pub hunks: Vec<Hunk>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    /// As in a unified diff: `@@ -12 +12,2 @@ module "queue"`.
    pub header: String,
    pub lines: Vec<DiffLine>,
}

/// Each has its line break, unless it is the last of a file that ends without one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiffLine {
    Removed(String),
    Added(String),
}

impl Patch {
    /// Keeps these pieces of source out of the diff. The files are written with them as they are.
    pub fn hide(&mut self, pieces: Vec<String>) {
        self.hidden.extend(pieces);
        (self.hidden)
            .retain(|piece| piece.contains(char::is_alphanumeric) || piece.starts_with('"'));
        self.hidden.retain(|piece| piece != "\"\"");
        (self.hidden).sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    }

    fn without_hidden(&self, mut hunk: Hunk) -> Hunk {
        for DiffLine::Removed(line) | DiffLine::Added(line) in &mut hunk.lines {
            for piece in &self.hidden {
                if line.contains(piece) {
                    *line = replace_piece(line, piece);
                }
            }
        }
        hunk
    }

    pub fn diff(&self) -> Vec<FileDiff> {
        let text = |bytes: &Option<Bytes>| {
            String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()).into_owned()
        };
        let mut diffs = Vec::new();
        for (path, file) in &self.files {
            let hunks = hunks(&text(&file.before), &text(&file.after)).into_iter();
            diffs.push(FileDiff {
                path: path.clone(),
                is_new: file.before.is_none(),
                is_removed: file.after.is_none(),
                hunks: hunks.map(|hunk| self.without_hidden(hunk)).collect(),
            });
        }
        diffs
    }
}

/// A hidden number is not looked for among the digits of another.
fn replace_piece(line: &str, piece: &str) -> String {
    let is_digit = |it: char| it.is_ascii_digit();
    let mut result = String::new();
    let mut copied = 0;
    for (start, _) in line.match_indices(piece) {
        let end = start + piece.len();
        let has_more_digits =
            line[..start].ends_with(is_digit) || line[end..].starts_with(is_digit);
        if !(has_more_digits && piece.chars().all(is_digit)) {
            result += &line[copied..start];
            result += "(sensitive)";
            copied = end;
        }
    }
    result + &line[copied..]
}

fn hunks(before: &str, after: &str) -> Vec<Hunk> {
    let old: Vec<_> = before.split_inclusive('\n').collect();
    let new: Vec<_> = after.split_inclusive('\n').collect();
    let mut hunks = Vec::new();
    for operation in TextDiff::from_slices(&old, &new).ops() {
        let (tag, removed, added) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let mut header = format!("@@ -{} +{} @@", range(&removed), range(&added));
        if let Some(block) = enclosing_block(&old[..removed.start]) {
            header = format!("{header} {block}");
        }
        let removed = old[removed]
            .iter()
            .map(|it| DiffLine::Removed((*it).into()));
        let added = new[added].iter().map(|it| DiffLine::Added((*it).into()));
        hunks.push(Hunk {
            header,
            lines: removed.chain(added).collect(),
        });
    }
    hunks
}

fn range(lines: &std::ops::Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        length => format!("{},{length}", lines.start + 1),
    }
}

/// The header of the top-level block that is still open after these lines.
fn enclosing_block<'a>(lines: &[&'a str]) -> Option<&'a str> {
    let is_top_level = |line: &&&str| line.starts_with(|it: char| it.is_alphabetic() || it == '}');
    let header = lines.iter().rfind(is_top_level)?.trim_end();
    let header = header.strip_suffix('{')?.trim_end();
    let mut words = header.split_whitespace();
    (words.all(|word| is_identifier(word.trim_matches('"')))).then_some(header)
}
