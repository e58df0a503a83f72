//! Diagnostics in their public form, and as text.

use std::sync::Arc;

use planwalk_ui::document;
use planwalk_ui::text::escape;
use rustc_hash::FxHashMap;

use planwalk_lang::diag::{Diagnostic, Operands, Position, Severity, SourceFile, Span};

/// Each line of a huge block may have a warning, so the search for the block's header is bounded.
const MAX_LINES_TO_HEADER: usize = 1000;

/// A generated file may be one long line, which each of its diagnostics would repeat.
const MAX_BYTES_AROUND_SPAN: usize = 10_000;

/// The form that `-json` prints and the views render.
pub(crate) fn document(diagnostic: &Diagnostic) -> document::Diagnostic {
    let values = diagnostic
        .values
        .iter()
        .map(|note| document::ExpressionValue {
            traversal: note.traversal.clone(),
            statement: note.statement.clone(),
        });
    let related = diagnostic.labels.iter().map(|label| document::Related {
        label: label.message.clone(),
        range: range(label.span),
        snippet: snippet(label.span, Vec::new()),
    });
    let snippet = diagnostic
        .span
        .and_then(|span| snippet(span, values.collect()));
    document::Diagnostic {
        severity: match diagnostic.severity {
            Severity::Error => document::Severity::Error,
            Severity::Warning => document::Severity::Warning,
        },
        summary: diagnostic.summary.clone(),
        detail: diagnostic.detail.clone(),
        address: diagnostic.address.clone(),
        instance: diagnostic.instance.as_deref().map(String::from),
        range: diagnostic.span.map(range),
        snippet: snippet.map(|snippet| document::Snippet {
            test_assertion_expr: diagnostic.operands.as_deref().map(operands),
            ..snippet
        }),
        help: diagnostic.help.clone(),
        related: related.collect(),
        root: None,
    }
}

pub(crate) fn documents(diagnostics: &[Diagnostic]) -> Vec<document::Diagnostic> {
    diagnostics.iter().map(document).collect()
}

/// What text leaves out where diagnostics are alike.
#[derive(Clone, Copy, Default)]
pub(crate) struct Folding {
    /// Otherwise a warning that many instances of one block repeat is shown once.
    pub every_warning: bool,
    pub consolidate_errors: bool,
}

pub(crate) fn errors(diagnostics: &[Diagnostic], folding: Folding) -> Vec<document::Diagnostic> {
    let errors = diagnostics.iter().filter(|item| item.is_error());
    let errors = errors.map(document).collect();
    if folding.consolidate_errors {
        return planwalk_ui::diagnostic::consolidate(errors);
    }
    errors
}

/// Renders warnings first, so that the errors stay on the screen.
pub(crate) fn text(diagnostics: &[Diagnostic], colour: bool, folding: Folding) -> String {
    let rendered = |diagnostic: &document::Diagnostic| {
        format!("\n{}", planwalk_ui::diagnostic::render(diagnostic, colour))
    };
    let mut text = String::new();
    for (warning, repeats) in distinct_warnings(diagnostics, folding) {
        text += &rendered(&document(warning));
        if repeats > 0 {
            text += &format!("  (and {repeats} more from the same place)\n");
        }
    }
    text.extend(errors(diagnostics, folding).iter().map(rendered));
    text
}

/// One line for each warning, for `-compact-warnings`.
pub(crate) fn compact_text(warnings: &[Diagnostic], folding: Folding) -> String {
    let lines = distinct_warnings(warnings, folding)
        .into_iter()
        .map(|(warning, _)| {
            let place = warning
                .span
                .map(|span| format!(" ({span})"))
                .unwrap_or_default();
            format!("Warning: {}{}\n", escape(&warning.summary), escape(&place))
        });
    lines.collect()
}

/// Each different warning, and how many times it is repeated.
fn distinct_warnings(diagnostics: &[Diagnostic], folding: Folding) -> Vec<(&Diagnostic, usize)> {
    let mut positions = FxHashMap::default();
    let mut distinct: Vec<(&Diagnostic, usize)> = Vec::new();
    for warning in diagnostics.iter().filter(|item| !item.is_error()) {
        let key = (&warning.summary, &warning.detail, warning.span);
        let position = *positions.entry(key).or_insert(distinct.len());
        match distinct.get_mut(position) {
            Some((_, repeats)) if !folding.every_warning => *repeats += 1,
            _ => distinct.push((warning, 0)),
        }
    }
    distinct
}

fn range(span: Span) -> document::Range {
    let position = |Position { line, column, byte }| document::Position { line, column, byte };
    document::Range {
        filename: span.file_name().to_string(),
        start: position(span.start_position()),
        end: position(span.end_position()),
    }
}

fn snippet(span: Span, values: Vec<document::ExpressionValue>) -> Option<document::Snippet> {
    let source: Arc<SourceFile> = span.file.source();
    let start = span.start_position();
    let end = span.end_position();
    let ends_with_break = end.column == 1 && end.line > start.line;
    let last_line = end.line - usize::from(ends_with_break);
    let offset = source.line_start(start.line);
    let code = &source.text[offset..source.line_start(last_line) + source.line(last_line).len()];
    if span.file.is_confidential() || code.len() > span.range().len() + MAX_BYTES_AROUND_SPAN {
        // The values are redacted already, and the format has no other place for them.
        return (!values.is_empty()).then(|| document::Snippet {
            start_line: start.line,
            values,
            ..document::Snippet::default()
        });
    }
    Some(document::Snippet {
        context: enclosing_block(&source, start.line),
        code: code.to_owned(),
        start_line: start.line,
        highlight_start_offset: (start.byte - offset).min(code.len()),
        highlight_end_offset: (end.byte - offset).min(code.len()),
        values,
        test_assertion_expr: None,
    })
}

fn operands(operands: &Operands) -> document::Operands {
    let mut described = document::Operands {
        lhs: operands.left.clone(),
        rhs: operands.right.clone(),
        ..Default::default()
    };
    if !operands.have_same_type {
        described.warning = "LHS and RHS values are of different types".to_owned();
    }
    described
}

/// The header of the top-level block that a line is in or begins. It is found by indentation,
/// because the file may not parse.
fn enclosing_block(source: &SourceFile, line: usize) -> Option<String> {
    let own = source.line(line);
    if own.starts_with(char::is_alphabetic) {
        let (header, _) = own.split_once('{')?;
        return (!header.contains('=')).then(|| header.trim_end().to_owned());
    }
    let is_outermost = |text: &&str| text.starts_with(|c: char| c.is_alphabetic() || c == '}');
    let outermost = (1..line)
        .rev()
        .take(MAX_LINES_TO_HEADER)
        .map(|line| source.line(line))
        .find(is_outermost)?;
    let header = outermost.trim_end().strip_suffix('{')?;
    if !own.starts_with([' ', '\t']) || header.contains('=') {
        return None;
    }
    Some(header.trim_end().to_owned())
}
