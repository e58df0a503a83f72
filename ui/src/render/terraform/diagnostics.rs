//! Errors and warnings in the Terraform layout.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{across_roots, in_order};
use crate::document::{Diagnostic, Range, Severity, Snippet};
use crate::text::{self, escape, escape_keeping_lines};

/// Patterns that are written against Terraform's text expect its line breaks.
const WIDTH: usize = 77;
/// The side of the box, and the space after it.
const BOX_WIDTH: usize = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct WarningOptions {
    pub colour: bool,
    /// List only summaries and places.
    pub compact: bool,
    /// Do not fold similar warnings into one.
    pub verbose: bool,
}

pub fn errors(errors: &[Diagnostic], colour: bool) -> String {
    let mut text = String::new();
    for error in in_order(errors) {
        text += &render(error, 0, colour);
    }
    text
}

pub(crate) fn error(error: &Diagnostic, colour: bool) -> String {
    render(error, 0, colour)
}

pub fn warnings(warnings: &[Diagnostic], options: WarningOptions) -> String {
    let folded = (!options.verbose).then(|| across_roots::fold(warnings));
    let sorted = in_order(folded.as_deref().unwrap_or(warnings));
    let groups = if options.verbose {
        sorted.into_iter().map(|warning| (warning, 0)).collect()
    } else {
        fold_similar(sorted)
    };
    if options.compact && !groups.is_empty() {
        return compact(&groups);
    }
    let mut text = String::new();
    for (warning, similar) in groups {
        text += &render(warning, similar, options.colour);
    }
    text
}

/// The first warning of each kind, and the number of others. Warnings are of one kind if they have
/// one summary, and either one detail or one place. Those without a place are never folded.
fn fold_similar(warnings: Vec<&Diagnostic>) -> Vec<(&Diagnostic, usize)> {
    let mut groups: Vec<(&Diagnostic, usize)> = Vec::new();
    let mut by_detail = FxHashMap::default();
    let mut by_place = FxHashMap::default();
    let mut seen = FxHashSet::default();
    for warning in warnings {
        let Some(range) = &warning.range else {
            groups.push((warning, 0));
            continue;
        };
        let detail = (&warning.summary, &warning.detail);
        let place = (&warning.summary, &range.filename, range.start.byte);
        // An apply repeats some of its plan's warnings, and a repeat is not elsewhere.
        if !seen.insert((detail, place, &warning.address)) {
            continue;
        }
        let known = by_detail.get(&detail).or(by_place.get(&place));
        let group = known.copied().unwrap_or(groups.len());
        by_detail.insert(detail, group);
        by_place.insert(place, group);
        match groups.get_mut(group) {
            Some((_, similar)) => *similar += 1,
            None => groups.push((warning, 0)),
        }
    }
    groups
}

fn compact(groups: &[(&Diagnostic, usize)]) -> String {
    let mut text = String::from("\nWarnings:\n\n");
    for (warning, similar) in groups {
        _ = writeln!(text, "- {}", escape(&warning.summary));
        if let Some(range) = &warning.range {
            _ = write!(text, "  on {}", place(range));
            if *similar > 0 {
                _ = write!(text, " (and {similar} more)");
            }
            text.push('\n');
        }
    }
    text + "\nLeave out -compact-warnings to read them in full.\n"
}

fn place(range: &Range) -> String {
    format!("{} line {}", escape(&range.filename), range.start.line)
}

/// With colour a diagnostic stands in a box, and without it after an empty line.
fn render(diagnostic: &Diagnostic, similar: usize, colour: bool) -> String {
    let (label, hue) = match diagnostic.severity {
        Severity::Error => ("Error", AnsiColor::Red.on_default()),
        Severity::Warning => ("Warning", AnsiColor::Yellow.on_default()),
    };
    let style = |style: Style| if colour { style } else { Style::new() };
    let (loud, bold) = (style(hue.bold()), style(Style::new().bold()));
    let summary = escape(&diagnostic.summary);
    let mut text = format!("{loud}{label}: {loud:#}{bold}{summary}{bold:#}\n\n");
    if let Some(address) = &diagnostic.address {
        _ = writeln!(text, "  with {},", escape(address));
    } else if let Some(root) = &diagnostic.root {
        let comma = if diagnostic.range.is_some() { "," } else { "" };
        _ = writeln!(text, "  in root {}{comma}", escape(root));
    }
    if let Some(range) = &diagnostic.range {
        let marked = style(Style::new().underline());
        text += &source(range, diagnostic.snippet.as_ref(), marked);
    }
    let width = if colour { WIDTH - BOX_WIDTH } else { WIDTH };
    let paragraphs = paragraphs(diagnostic, similar, width);
    if !paragraphs.is_empty() && !text.ends_with("\n\n") {
        text.push('\n');
    }
    text += &paragraphs.join("\n");
    if !colour {
        return format!("\n{text}");
    }
    let mut boxed = format!("{hue}╷{hue:#}\n");
    for line in text.lines() {
        _ = writeln!(boxed, "{hue}│{hue:#} {line}");
    }
    _ = writeln!(boxed, "{hue}╵{hue:#}");
    boxed
}

/// The place, its numbered lines, and the values that took part.
fn source(range: &Range, snippet: Option<&Snippet>, marked: Style) -> String {
    let mut text = format!("  on {}", place(range));
    if let Some(context) = snippet.and_then(|snippet| snippet.context.as_ref()) {
        _ = write!(text, ", in {}", escape(context));
    }
    text.push_str(":\n");
    match snippet.filter(|snippet| !snippet.code.is_empty()) {
        Some(snippet) => text += &numbered_lines(snippet, marked),
        None => text.push_str("  (source code not available)\n"),
    }
    let values = snippet.map_or(&[][..], |snippet| &snippet.values);
    if !values.is_empty() {
        text.push_str("    ├────────────────\n");
    }
    for value in values {
        let (name, statement) = (escape(&value.traversal), escape(&value.statement));
        _ = writeln!(text, "    │ {name} {statement}");
    }
    text
}

fn numbered_lines(snippet: &Snippet, marked: Style) -> String {
    let mut text = String::new();
    let mut offset = 0;
    for (index, whole) in snippet.code.split_inclusive('\n').enumerate() {
        let line = whole.trim_end_matches(['\r', '\n']);
        let within = |at: usize| line.floor_char_boundary(at.saturating_sub(offset));
        let start = within(snippet.highlight_start_offset);
        let end = within(snippet.highlight_end_offset).max(start);
        let [before, middle, after] =
            [&line[..start], &line[start..end], &line[end..]].map(escape_keeping_lines);
        let number = snippet.start_line.saturating_add(index);
        _ = writeln!(
            text,
            "{number:4}: {before}{marked}{middle}{marked:#}{after}"
        );
        offset += whole.len();
    }
    text
}

/// What follows the source. Each paragraph ends with a line feed.
fn paragraphs(diagnostic: &Diagnostic, similar: usize, width: usize) -> Vec<String> {
    let mut paragraphs = Vec::new();
    let detail = diagnostic.detail.trim_end_matches('\n');
    if !detail.is_empty() {
        let lines = detail.lines().map(escape_keeping_lines);
        paragraphs.push(lines.map(|line| wrap(&line, width)).collect());
    }
    // Programs take each `on FILE line N` for a problem, so other places are spelled differently.
    for related in &diagnostic.related {
        let (file, line) = (escape(&related.range.filename), related.range.start.line);
        paragraphs.push(format!("{file}:{line}: {}\n", escape(&related.label)));
    }
    // Help is not wrapped, because it often has a command to copy.
    if let Some(help) = &diagnostic.help {
        paragraphs.push(format!("{}\n", escape_keeping_lines(help)));
    }
    match similar {
        0 => {}
        1 => paragraphs.push("(and one more similar warning elsewhere)\n".to_owned()),
        _ => paragraphs.push(format!("(and {similar} more similar warnings elsewhere)\n")),
    }
    paragraphs
}

/// Breaks a line at its spaces, unless it is indented.
fn wrap(line: &str, width: usize) -> String {
    if line.starts_with(' ') {
        return format!("{line}\n");
    }
    let mut wrapped = String::new();
    let mut used = 0;
    for word in line.split_inclusive(' ') {
        let needed = text::width(word.trim_end_matches(' '));
        if used > 0 && needed > 0 && used + needed > width {
            wrapped.truncate(wrapped.trim_end_matches(' ').len());
            wrapped.push('\n');
            used = 0;
        }
        wrapped.push_str(word);
        used += text::width(word);
    }
    wrapped + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warning(line: usize, detail: &str) -> Diagnostic {
        serde_json::from_value(serde_json::json!({
            "severity": "warning", "summary": "Old", "detail": detail,
            "range": {"filename": "main.tf", "start": {"line": line, "byte": line * 10}},
        }))
        .unwrap()
    }

    #[test]
    fn an_error_has_its_address_source_values_and_wrapped_detail() {
        let error: Diagnostic = serde_json::from_value(serde_json::json!({
            "summary": "Bad \u{1b}[2J", "address": "a_b.c[0]", "help": "Fix it.",
            "detail": "This is a very long message that goes on and on and on and on well past the \
                       seventy-eight columns.\n  indented line that goes on and on and on and on well \
                       past the seventy-eight columns",
            "range": {"filename": "main.tf", "start": {"line": 9}},
            "snippet": {
                "context": "resource \"a_b\" \"c\"", "code": "  x = é[\r\n  \u{7}]", "start_line": 9,
                "highlight_start_offset": 7, "highlight_end_offset": 99,
                "values": [{"traversal": "var.v", "statement": "is 1"}],
            },
        }))
        .unwrap();
        let expected = r#"
Error: Bad \u001b[2J

  with a_b.c[0],
  on main.tf line 9, in resource "a_b" "c":
   9:   x = é[
  10:   \u0007]
    ├────────────────
    │ var.v is 1

This is a very long message that goes on and on and on and on well past the
seventy-eight columns.
  indented line that goes on and on and on and on well past the seventy-eight columns

Fix it.
"#;
        let error = [error];
        assert_eq!(errors(&error, false), expected);
        let boxed = errors(&error, true);
        assert!(boxed.starts_with("\x1b[31m╷\x1b[0m\n\x1b[31m│"), "{boxed}");
        assert!(boxed.ends_with("Fix it.\n\x1b[31m╵\x1b[0m\n"), "{boxed}");
    }

    #[test]
    fn similar_warnings_are_folded_and_another_message_is_not() {
        let all = [(3, "A."), (1, "A."), (1, "A."), (1, "B."), (2, "C.")]
            .map(|(at, text)| warning(at, text));
        let text = warnings(&all, WarningOptions::default());
        assert_eq!(text.matches("Warning: Old").count(), 2, "{text}");
        assert!(text.contains("A.\n\n(and 2 more similar warnings elsewhere)\n"));
        let options = WarningOptions {
            compact: true,
            ..WarningOptions::default()
        };
        assert!(warnings(&all, options).starts_with(
            "\nWarnings:\n\n- Old\n  on main.tf line 1 (and 2 more)\n- Old\n  on main.tf line 2\n\n"
        ));
    }
}
