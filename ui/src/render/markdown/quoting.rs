//! Keeping other people's text from being read as Markdown.

use crate::text;

/// Whole lines in a fence that none of them can close.
pub(super) fn fence(language: &str, body: &str, indent: &str) -> String {
    let ticks = "`".repeat(longest_backticks(body).max(2) + 1);
    format!("{indent}{ticks}{language}\n{body}{indent}{ticks}\n")
}

/// As many of the first lines as fit in `limit` bytes. Part of a line could leave a span open.
pub(super) fn whole_lines(text: &str, limit: usize) -> &str {
    let start = &text[..text.floor_char_boundary(limit)];
    start.rfind('\n').map_or("", |at| &start[..=at])
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A code span that holds exactly `text`. Not for use in a table, where a pipe would end it.
pub(super) fn code(text: &str) -> String {
    let text = text::escape(text);
    let ticks = "`".repeat(longest_backticks(&text) + 1);
    let pad = if ticks.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// `text` as one line of prose that cannot format, link or mention anything.
pub(super) fn escape(text: &str) -> String {
    const ZERO_WIDTH_SPACE: &str = "&#8203;";
    let text = text::escape(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if before.ends_with(char::is_alphanumeric)
                && after.starts_with(char::is_alphanumeric) =>
            {
                escaped.push(c)
            }
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        let starts_link =
            (c == ':' && after.starts_with("//")) || (c == '.' && before.ends_with("www"));
        if matches!(c, '@' | '#') || starts_link {
            escaped.push_str(ZERO_WIDTH_SPACE);
        }
    }
    escaped
}
