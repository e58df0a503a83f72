//! Finding line ends, indentation and comments around a place in a source text.

use std::ops::Range;

pub(super) fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |found| found + 1)
}

/// The blanks that begin the line of `at`.
pub(super) fn indentation(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The indentation for something inside a bracket that opens on the line of `at`.
pub(super) fn deeper_indentation(text: &str, at: usize) -> String {
    let unit = if text.contains("\n\t") { "\t" } else { "  " };
    format!("{}{unit}", indentation(text, at))
}

pub(super) fn starts_line(text: &str, at: usize) -> bool {
    blanks_start(text, at) == line_start(text, at)
}

/// Where the blanks before `at` begin.
pub(super) fn blanks_start(text: &str, at: usize) -> usize {
    text[..at].trim_end_matches([' ', '\t']).len()
}

/// Where the blanks after `at` end.
pub(super) fn blanks_end(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches([' ', '\t']).len()
}

/// Where the next line starts, if only blanks and comments lie between `at` and it.
pub(super) fn next_line(text: &str, mut at: usize) -> Option<usize> {
    loop {
        at = blanks_end(text, at);
        let rest = &text[at..];
        if rest.starts_with("/*") {
            at += rest.find("*/")? + 2;
        } else if rest.starts_with(['#', '\r', '\n']) || rest.starts_with("//") {
            return Some(at + rest.find('\n')? + 1);
        } else {
            return None;
        }
    }
}

/// The comma that follows `at`, if only blanks, line breaks and comments lie between them.
pub(super) fn comma_after(text: &str, mut at: usize) -> Option<usize> {
    while let Some(next) = next_line(text, at) {
        at = next;
    }
    at = blanks_end(text, at);
    while text[at..].starts_with("/*") {
        at = blanks_end(text, at + text[at..].find("*/")? + 2);
    }
    text[at..].starts_with(',').then_some(at)
}

/// The lines that hold nothing but `range` and comments.
pub(super) fn own_lines(text: &str, range: &Range<usize>) -> Option<Range<usize>> {
    let end = next_line(text, range.end).filter(|_| starts_line(text, range.start))?;
    Some(line_start(text, range.start)..end)
}

/// Indents each line of `new` but the first.
pub(super) fn continued(new: &str, indentation: &str) -> String {
    let unit = if indentation.contains('\t') {
        "\t"
    } else {
        "  "
    };
    let mut lines = new.trim_end().lines();
    let mut result = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        let code = line.trim_start_matches("  ");
        let depth = (line.len() - code.len()) / 2;
        result += &format!("\n{indentation}{}{code}", unit.repeat(depth));
    }
    result
}

/// `new` as whole lines.
pub(super) fn indented(new: &str, indentation: &str) -> String {
    format!("{indentation}{}\n", continued(new, indentation))
}
