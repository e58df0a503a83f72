//! Where to go on reading after an item whose brackets or quotes do not match.
//!
//! The tokens cannot say where such an item ends, so this goes by layout. It would rather pass over
//! an error than report one that is not there.

use crate::syntax::source::{ErrorKind, SyntaxError};
use crate::syntax::token::{Kind, Token, line_length, name_length, tokenize_item};

pub(super) struct Recovery {
    pub error: SyntaxError,
    pub resume_at: usize,
    /// Whether the item's contents are not indented, so that reading may resume among them.
    pub may_be_inside_item: bool,
}

/// `start` is the start of the item's first line, and `tokens` are those read before `error`.
pub(super) fn recover(
    source: &[u8],
    start: usize,
    tokens: &[Token],
    mut error: SyntaxError,
) -> Recovery {
    let first_line = line_at(source, start);
    let broken = BrokenItem {
        indentation: indentation(first_line),
        is_attribute: is_attribute(first_line),
    };
    // The lexer runs on through later items if a bracket is left open. Then the real error is that
    // bracket, and whatever else the lexer met is found again when its own item is read.
    let has_run_on = matches!(error.kind, ErrorKind::UnclosedBracket | ErrorKind::TooDeep);
    let next = line_starts(tokens).find(|&start| {
        let line = line_at(source, start);
        broken.is_followed_by(line) && (has_run_on || is_top_level_header(line))
    });
    let resume_at = match next {
        Some(next) => {
            if let Err(own) = tokenize_item(&source[..next], start, &mut Vec::new()) {
                error = own;
            }
            next
        }
        None if error.kind == ErrorKind::UnclosedComment => source.len(),
        None => broken.next_by_lines(source, &error),
    };
    let mut inside = source[start + first_line.len()..resume_at.max(start + first_line.len())]
        .split(|&byte| byte == b'\n');
    let is_indented =
        inside.any(|line| !line.trim_ascii().is_empty() && indentation(line) > broken.indentation);
    let opens_bracket = tokens.iter().any(|token| token.kind.nesting() > 0);
    Recovery {
        error,
        resume_at,
        may_be_inside_item: opens_bracket && !is_indented,
    }
}

struct BrokenItem {
    indentation: usize,
    is_attribute: bool,
}

impl BrokenItem {
    fn is_followed_by(&self, line: &[u8]) -> bool {
        let is_sibling =
            self.is_attribute && is_attribute(line) && !line.trim_ascii_end().ends_with(b",");
        indentation(line) <= self.indentation && (is_sibling || is_block_header(line))
    }

    fn next_by_lines(&self, source: &[u8], error: &SyntaxError) -> usize {
        let mut start = error.range.start + line_at(source, error.range.start).len();
        let mut closing_marker: Option<&[u8]> = None;
        let mut follows_block = false;
        while start < source.len() {
            let line = line_at(source, start);
            let code = line.trim_ascii();
            if let Some(marker) = closing_marker {
                if code == marker || (marker == b"*/" && code.ends_with(marker)) {
                    closing_marker = None;
                }
            } else {
                // Any line could be text of an unclosed heredoc, so more evidence is needed there.
                let is_plausible = error.kind != ErrorKind::UnclosedHeredoc
                    || (follows_block && code.contains(&b'"'));
                if is_plausible && self.is_followed_by(line) {
                    return start;
                }
                closing_marker = opened_text(code);
            }
            if !code.is_empty() && !code.starts_with(b"#") && !code.starts_with(b"//") {
                follows_block = code == b"}" && indentation(line) <= self.indentation;
            }
            start += line.len();
        }
        source.len()
    }
}

/// The starts of the lines that are code, and not the text of a heredoc or a comment.
fn line_starts(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let line_ends = tokens
        .iter()
        .filter(|token| matches!(token.kind, Kind::Newline | Kind::LineComment));
    line_ends.map(|token| token.end)
}

/// Whether a line opens a block that is unlikely to be a nested one that lost its indentation.
fn is_top_level_header(line: &[u8]) -> bool {
    let code = line.trim_ascii_start();
    let kind = &code[..name_length(code)];
    matches!(
        kind,
        b"resource" | b"module" | b"variable" | b"output" | b"locals" | b"provider"
    ) && is_block_header(line)
}

/// What closes the heredoc or block comment that a line leaves open.
fn opened_text(code: &[u8]) -> Option<&[u8]> {
    if code.starts_with(b"/*") && !code.windows(2).any(|pair| pair == b"*/") {
        return Some(b"*/");
    }
    let marker = &code[code.windows(2).rposition(|pair| pair == b"<<")? + 2..];
    let marker = marker.strip_prefix(b"-").unwrap_or(marker);
    if !marker.is_empty() && name_length(marker) == marker.len() {
        Some(marker)
    } else {
        None
    }
}

fn line_at(source: &[u8], start: usize) -> &[u8] {
    &source[start..start + line_length(&source[start..])]
}

pub(super) fn indentation(line: &[u8]) -> usize {
    line.iter()
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .count()
}

/// What follows the name that a line starts with.
fn after_name(line: &[u8]) -> Option<&[u8]> {
    let code = line.trim_ascii_start();
    match name_length(code) {
        0 => None,
        length => Some(code[length..].trim_ascii_start()),
    }
}

fn is_attribute(line: &[u8]) -> bool {
    after_name(line).is_some_and(|rest| rest.starts_with(b"=") && !rest.starts_with(b"=="))
}

fn is_block_header(line: &[u8]) -> bool {
    let mut rest = after_name(line);
    while let Some(text) = rest {
        rest = match text {
            [b'{', ..] => return true,
            [b'"', label @ ..] => label
                .iter()
                .position(|&byte| byte == b'"')
                .map(|end| label[end + 1..].trim_ascii_start()),
            _ => after_name(text),
        };
    }
    false
}
