//! Making other people's text safe to show, and fitting it to a width.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Characters that could drive a terminal, or reorder what a reader sees.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape_where(text: &str, unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    // Nearly all text is printable ASCII, and bytes are quicker to check than characters.
    let is_printable = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_printable || !text.chars().any(&unwanted) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            _ if !unwanted(c) => escaped.push(c),
            '\n' => escaped.push_str("\\n"),
            '\r' => escaped.push_str("\\r"),
            '\t' => escaped.push_str("\\t"),
            _ => _ = write!(escaped, "\\u{:04x}", u32::from(c)),
        }
    }
    Cow::Owned(escaped)
}

/// Spells out every control character, line breaks included.
pub fn escape(text: &str) -> Cow<'_, str> {
    escape_where(text, is_unsafe)
}

/// Spells out control characters, but keeps line feeds and tabs.
pub fn escape_keeping_lines(text: &str) -> Cow<'_, str> {
    escape_where(text, |c| is_unsafe(c) && c != '\n' && c != '\t')
}

/// The number of terminal cells that `text` takes.
pub fn width(text: &str) -> usize {
    text.width()
}

/// The longest start of `text` that fits in `cells`.
pub fn head(text: &str, cells: usize) -> &str {
    let mut used = 0;
    for (at, grapheme) in text.grapheme_indices(true) {
        used += grapheme.width();
        if used > cells {
            return &text[..at];
        }
    }
    text
}

/// The longest end of `text` that fits in `cells`.
pub(crate) fn tail(text: &str, cells: usize) -> &str {
    let mut used = 0;
    for (at, grapheme) in text.grapheme_indices(true).rev() {
        used += grapheme.width();
        if used > cells {
            return &text[at + grapheme.len()..];
        }
    }
    text
}

/// `text`, cut to `cells` with an ellipsis at its end.
pub(crate) fn shorten(text: &str, cells: usize) -> Cow<'_, str> {
    if head(text, cells).len() == text.len() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}…", head(text, cells.saturating_sub(1))))
}

/// Like [`shorten`], for text that is printed: it never ends in part of a word.
pub(crate) fn shorten_between_words(text: &str, cells: usize) -> Cow<'_, str> {
    if head(text, cells).len() == text.len() {
        return Cow::Borrowed(text);
    }
    let end = head(text, cells.saturating_sub(2)).len();
    Cow::Owned(cut_between_words(text, end))
}

/// The start of `text` up to byte `end` at most, and an ellipsis. A list keeps whole items unless
/// that costs half of it. Only a single word that is too long by itself is cut.
pub(crate) fn cut_between_words(text: &str, end: usize) -> String {
    let start = &text[..end];
    let after_item = start.rfind(',').filter(|at| *at >= end / 2);
    let after_word = start.rfind(char::is_whitespace);
    let before_sign = start.rfind(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
    let at = (after_item.map(|at| at + 1))
        .or(after_word)
        .or(before_sign.filter(|at| *at > 1));
    match at {
        Some(at) => format!("{} …", start[..at].trim_end()),
        None => format!("{start}…"),
    }
}

/// `1 change`, `2 changes`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printed_text_is_cut_between_items_or_else_words() {
        for (text, expected) in [
            ("arn, name_prefix, id", "arn, name_prefix, id"),
            ("arn, name_prefix, policy", "arn, name_prefix, …"),
            (r#"["one two", "three four"]"#, r#"["one two", …"#),
            ("a, the quick brownish fox", "a, the quick …"),
            ("arn:aws:iam::role/administrator", "arn:aws:iam::role …"),
            ("名前名前名前名前名前名前", "名前名前名前名前名…"),
        ] {
            assert_eq!(shorten_between_words(text, 20), expected);
        }
    }
}
