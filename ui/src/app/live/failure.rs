//! The screen of a plan that failed: its errors, and how far it got.

use ratatui::text::Line;

use super::planning;
use super::row_key::{Group, RowKey};
use crate::address;
use crate::app::labels::{self, Label, styled_line};
use crate::app::panels::Panel;
use crate::app::tree::Nodes;
use crate::app::tree_with_detail::Row;
use crate::app::{Theme, abbreviate};
use crate::diagnostic::repeats;
use crate::document::{Diagnostic, Severity};
use crate::progress::{NodeStatus, RunProgress};
use crate::role::Role;
use crate::text::{escape, plural};

/// More resources than any terminal shows.
const RESOURCES_LISTED: usize = 100;

/// What several instances have in common gets one row.
pub(super) fn nodes(run: &RunProgress) -> Nodes<RowKey> {
    let firsts = repeats::firsts(&run.diagnostics);
    let having = |severity| {
        (firsts.iter().copied())
            .filter(move |index| run.diagnostics[*index].severity == severity)
            .map(RowKey::Diagnostic)
    };
    let mut nodes = Nodes::default();
    for error in having(Severity::Error) {
        nodes.push(error, 0);
    }
    let heading = RowKey::Group(Group::Warnings);
    nodes.push_group(heading, false, having(Severity::Warning));
    nodes
}

/// Counts as the rows do.
pub(super) fn error_count(run: &RunProgress) -> usize {
    let firsts = repeats::firsts(&run.diagnostics).into_iter();
    firsts
        .filter(|index| run.diagnostics[*index].severity == Severity::Error)
        .count()
}

fn repeats_of(run: &RunProgress, index: usize) -> Vec<&Diagnostic> {
    let key = repeats::key(&run.diagnostics[index]);
    let later = run.diagnostics[index + 1..].iter();
    later
        .filter(|other| key.is_some() && repeats::key(other) == key)
        .collect()
}

pub(super) fn label(run: &RunProgress, row: Row<RowKey>, theme: &Theme) -> Label {
    let RowKey::Diagnostic(index) = row.key else {
        return Label::text(Role::Warning, plural(row.descendants, "warning"), theme);
    };
    let diagnostic = &run.diagnostics[index];
    let mut label = labels::diagnostic_label(diagnostic, theme);
    let address = diagnostic.subject().unwrap_or("");
    label.aside = match repeats_of(run, index).len() {
        0 => address::short(&escape(address)),
        more => {
            let count = format!(" × {}", more + 1);
            label.end.push(theme.span(Role::Dim, count));
            address::short(&escape(&address::declaration(address)))
        }
    };
    label
}

pub(super) fn detail(run: &RunProgress, index: usize, theme: &Theme) -> Panel {
    let diagnostic = &run.diagnostics[index];
    let mut lines = labels::diagnostic_lines(diagnostic, theme);
    let repeats = repeats_of(run, index);
    let block = diagnostic
        .snippet
        .as_ref()
        .and_then(|it| it.context.as_deref());
    if let Some(subject) = diagnostic.subject().or(block) {
        let mut line = styled_line(Role::Dim, "in ", theme);
        line.push_span(theme.span(Role::Strong, escape(subject)));
        lines.insert(1, line);
    }
    if !repeats.is_empty() {
        let heading = format!("And {}:", plural(repeats.len(), "more time"));
        lines.push(styled_line(Role::Dim, heading, theme));
        let others = repeats::lines(diagnostic, &repeats).into_iter();
        lines.extend(others.map(|line| Line::from(format!("  {line}"))));
    }
    Panel::new("Detail", "Detail", lines)
}

/// The resources that failed, then those that were never reached, and then the rest.
pub(super) fn resources(run: &RunProgress, width: usize, theme: &Theme) -> Panel {
    let walk = &run.walk;
    let outcome = |node: usize| match walk.status[node] {
        NodeStatus::Failed => (0, Role::Error, "✗ ", "failed"),
        NodeStatus::Done => (2, Role::Success, "✓ ", "planned"),
        _ => (1, Role::Dim, "· ", "not planned"),
    };
    let mut resources: Vec<_> = walk.resources().collect();
    resources.sort_by_key(|node| (outcome(*node).0, walk.changes_of[*node].is_empty()));
    let planned = (resources.iter()).filter(|node| walk.status[**node] == NodeStatus::Done);
    let title = format!(
        "Resources: {} of {} planned",
        planned.count(),
        resources.len()
    );
    resources.truncate(RESOURCES_LISTED);
    let mut lines = Vec::new();
    for (at, &node) in resources.iter().enumerate() {
        let (_, role, mark, words) = outcome(node);
        let mut right = planning::changes_found(walk, node, theme);
        right.push_span(theme.span(role, format!("  {words:>11}")));
        let start = vec![theme.span(role, mark)];
        let label = Label::of(start, &walk.nodes[node].label, Role::Text).right(right);
        let near = abbreviate::near(&resources, at).iter();
        let others = near.map(|node| walk.nodes[*node].label.as_str());
        lines.push(label.fit_among(others, Line::default(), width, theme));
    }
    Panel::extra(title, lines)
}
