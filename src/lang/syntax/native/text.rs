//! The literal text of templates: escapes, strip markers and heredoc indentation.

use unicode_segmentation::UnicodeSegmentation;

use crate::syntax::source::SyntaxError;
use crate::syntax::token::{Kind, Token};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// Backslash escapes apply.
    Quoted,
    /// A template file or a `<<` heredoc.
    Plain,
    /// A `<<-` heredoc.
    Indented,
}

/// What one text token contributes to its string.
pub(super) struct Piece {
    pub start: usize,
    pub text: String,
}

/// Decodes one template, given its text tokens and the two ends of each sequence between them.
///
/// A strip marker trims only the token beside it, which in a heredoc is at most one line.
pub(super) fn pieces(
    source: &[u8],
    outline: &[Token],
    style: Style,
) -> Result<Vec<Piece>, SyntaxError> {
    let strips = |index: Option<usize>, kinds: &[Kind]| {
        index
            .and_then(|index| outline.get(index))
            .is_some_and(|token| {
                kinds.contains(&token.kind) && source[token.range()].contains(&b'~')
            })
    };
    let mut pieces = Vec::new();
    let mut line_starts = Vec::new();
    let mut at_line_start = true;
    let mut flush_left = false;
    for (index, token) in outline.iter().enumerate() {
        if token.kind != Kind::Text {
            flush_left |= at_line_start;
            at_line_start = false;
            continue;
        }
        let raw = String::from_utf8_lossy(&source[token.range()]);
        let mut text = match style {
            Style::Quoted => unescape(&raw).map_err(|error| error.shifted(token.start))?,
            Style::Plain | Style::Indented => unescape_sequences(&raw),
        };
        if strips(index.checked_sub(1), &[Kind::CloseSequence]) {
            text = text.trim_start().to_owned();
        }
        if strips(
            Some(index + 1),
            &[Kind::OpenInterpolation, Kind::OpenDirective],
        ) {
            text.truncate(text.trim_end().len());
        }
        let ends_line = text.ends_with('\n');
        if at_line_start && !(ends_line && text.trim_start().is_empty()) {
            line_starts.push(pieces.len());
        }
        at_line_start = ends_line;
        pieces.push(Piece {
            start: token.start,
            text,
        });
    }
    if style == Style::Indented && !flush_left {
        dedent(&mut pieces, &line_starts);
    }
    Ok(pieces)
}

fn dedent(pieces: &mut [Piece], line_starts: &[usize]) {
    let indent = |text: &str| {
        text[..text.len() - text.trim_start().len()]
            .graphemes(true)
            .count()
    };
    let common = line_starts
        .iter()
        .map(|&line| indent(&pieces[line].text))
        .min()
        .unwrap_or(0);
    for &line in line_starts {
        let text = &mut pieces[line].text;
        let length: usize = text.graphemes(true).take(common).map(str::len).sum();
        text.drain(..length);
    }
}

fn unescape_sequences(raw: &str) -> String {
    raw.replace("$${", "${").replace("%%{", "%{")
}

/// Decodes the text between quotes. An error's range is relative to `raw`.
pub(in crate::syntax) fn unescape(raw: &str) -> Result<String, SyntaxError> {
    let mut text = String::with_capacity(raw.len());
    let mut rest = raw;
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(&unescape_sequences(plain));
        let start = raw.len() - escape.len() - 1;
        let fail = |detail| {
            let end = start + 1 + escape.chars().next().map_or(0, char::len_utf8);
            SyntaxError::new("Invalid escape sequence", detail, start..end)
        };
        let code_point = |digits: usize| {
            let hex = escape
                .get(1..=digits)
                .filter(|h| h.bytes().all(|b| b.is_ascii_hexdigit()));
            let c = hex.and_then(|hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?));
            c.map(|c| (c, 1 + digits)).ok_or_else(|| {
                fail("`\\u` takes four hex digits and `\\U` eight, which must name a character.")
            })
        };
        let (c, length) = match escape.bytes().next() {
            Some(b'n') => ('\n', 1),
            Some(b'r') => ('\r', 1),
            Some(b't') => ('\t', 1),
            Some(b'"') => ('"', 1),
            Some(b'\\') => ('\\', 1),
            Some(b'u') => code_point(4)?,
            Some(b'U') => code_point(8)?,
            _ => {
                return Err(fail(
                    "A backslash may precede n, r, t, u, U or a quote. For a backslash itself, write two.",
                ));
            }
        };
        text.push(c);
        rest = &escape[length..];
    }
    text.push_str(&unescape_sequences(rest));
    Ok(text)
}
