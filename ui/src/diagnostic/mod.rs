//! Errors and warnings as text, with the source lines that they point at.

pub(crate) mod across_roots;
pub(crate) mod repeats;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer};
use rustc_hash::FxHashMap;

use crate::document::{Diagnostic, Range, Severity, Snippet};
use crate::text::{escape, escape_keeping_lines};

/// Those without a place come first, in the order given, and the rest by their places.
pub(crate) fn in_order(diagnostics: &[Diagnostic]) -> Vec<&Diagnostic> {
    let mut sorted: Vec<_> = diagnostics.iter().collect();
    sorted.sort_by_key(|diagnostic| {
        let range = diagnostic.range.as_ref()?;
        Some((&range.filename, range.start.byte, &diagnostic.address))
    });
    sorted
}

/// Keeps the first of the errors that have one summary, and adds to it the number of the others.
/// Those without a place are all kept, since only their details tell what they are about.
pub fn consolidate(errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut groups: Vec<(Diagnostic, usize)> = Vec::new();
    let mut by_summary = FxHashMap::default();
    for error in errors {
        let group = match error.range {
            Some(_) => *by_summary
                .entry(error.summary.clone())
                .or_insert(groups.len()),
            None => groups.len(),
        };
        match groups.get_mut(group) {
            Some((_, similar)) => *similar += 1,
            None => groups.push((error, 0)),
        }
    }
    let mut kept = Vec::new();
    for (mut error, similar) in groups {
        let note = match similar {
            0 => String::new(),
            1 => "(and one more similar error elsewhere)".to_owned(),
            _ => format!("(and {similar} more similar errors elsewhere)"),
        };
        if !note.is_empty() && !error.detail.is_empty() {
            error.detail.push_str("\n\n");
        }
        error.detail.push_str(&note);
        kept.push(error);
    }
    kept
}

/// The diagnostic, starting with `Error:` or `Warning:` and ending with one line feed.
pub fn render(diagnostic: &Diagnostic, colour: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR.with_name("Error"),
        Severity::Warning => Level::WARNING.with_name("Warning"),
    };
    let mut group = Group::with_title(level.primary_title(escape(&diagnostic.summary)));
    if let Some(range) = &diagnostic.range {
        group = quote(group, range, diagnostic.snippet.as_ref(), None);
    }
    for related in &diagnostic.related {
        let label = Some(related.label.as_str());
        group = quote(group, &related.range, related.snippet.as_ref(), label);
    }
    let context = diagnostic.snippet.as_ref().and_then(|s| s.context.as_ref());
    if let Some(subject) = diagnostic.subject().or(context.map(String::as_str)) {
        group = group.element(Level::NOTE.with_name("in").message(escape(subject)));
    }
    if let (Some(root), None) = (&diagnostic.root, diagnostic.subject()) {
        group = group.element(Level::NOTE.with_name("root").message(escape(root)));
    }
    for value in diagnostic.snippet.iter().flat_map(|s| &s.values) {
        let note = format!("{} {}", escape(&value.traversal), escape(&value.statement));
        group = group.element(Level::NOTE.no_name().message(note));
    }

    let renderer = if colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let mut text = renderer.render(&[group]);
    text.push('\n');
    // Kept out of the frame and never wrapped, so that scripts can search for a provider's words.
    let help = diagnostic.help.as_ref().map(|help| format!("Help: {help}"));
    let paragraphs = [diagnostic.detail.trim_end(), help.as_deref().unwrap_or("")];
    for paragraph in paragraphs.into_iter().filter(|p| !p.is_empty()) {
        for line in paragraph.lines() {
            if !line.is_empty() {
                text.push_str("  ");
                text.push_str(&escape_keeping_lines(line));
            }
            text.push('\n');
        }
    }
    text
}

fn quote<'a>(
    group: Group<'a>,
    range: &'a Range,
    snippet: Option<&'a Snippet>,
    label: Option<&'a str>,
) -> Group<'a> {
    let path = escape(&range.filename);
    let Some(snippet) = snippet.filter(|snippet| !snippet.code.is_empty()) else {
        let origin = Origin::path(path).line(range.start.line);
        return group.element(origin.char_column(range.start.column));
    };
    // Escaping moves offsets, so the three parts are escaped apart.
    let code = &snippet.code;
    let start = code.floor_char_boundary(snippet.highlight_start_offset);
    let end = code
        .floor_char_boundary(snippet.highlight_end_offset)
        .max(start);
    let [before, marked, after] = [&code[..start], &code[start..end], &code[end..]].map(|part| {
        let part = part.replace("\r\n", "\n");
        escape_keeping_lines(part.trim_end_matches('\r')).into_owned()
    });
    let kind = match label {
        None => AnnotationKind::Primary,
        Some(_) => AnnotationKind::Context,
    };
    let annotation = kind.span(before.len()..before.len() + marked.len());
    group.element(
        annotate_snippets::Snippet::source([before, marked, after].concat())
            .line_start(snippet.start_line)
            .path(path)
            .annotation(annotation.label(label.map(escape))),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_the_source_and_escapes_control_characters() {
        let diagnostic: Diagnostic = serde_json::from_str(
            r#"{"severity":"error","summary":"Bad \u001b[2J","detail":"One.\nTwo.","help":"Fix it.",
                "range":{"filename":"main.tf","start":{"line":3,"column":5}},
                "snippet":{"code":"\u0007 = var.é\r","start_line":3,"highlight_start_offset":4,
                           "highlight_end_offset":99}}"#,
        )
        .unwrap();
        let text = render(&diagnostic, false);
        assert!(text.starts_with("Error: Bad \\u001b[2J\n"), "{text}");
        assert!(
            text.contains("3 | \\u0007 = var.é\n  |          ^^^^^\n"),
            "{text}"
        );
        assert!(
            text.ends_with("  One.\n  Two.\n  Help: Fix it.\n"),
            "{text}"
        );
    }
}
