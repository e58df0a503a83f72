//! The diffs on the screens of a run, with their secrets hidden.

use ratatui::text::Line;

use super::ReviewedChanges;
use crate::app::labels::{Label, styled_line};
use crate::app::{Theme, abbreviate, themed};
use crate::progress::{ApplyProgress, Change, ChangeId, LazyChange};
use crate::review::diff::{self, Row};
use crate::role::Role;
use crate::text::plural;

/// A heading shows the diffs of its changes until they come to this many lines.
const DIFF_LINES: usize = 300;
/// One long diff must not keep the others out of sight.
const LINES_PER_DIFF: usize = 8;

/// The review's diff where there is one, since it also knows what the configuration sets.
pub(super) fn rows(
    document: &LazyChange,
    change: Option<&Change>,
    reviewed: Option<&ReviewedChanges>,
) -> Vec<Row> {
    let options = diff::Options {
        detail: diff::Detail::Printed,
        reveal: None,
    };
    if let (Some(change), Some(reviewed)) = (change, reviewed)
        && let Some(id) = reviewed.find(change)
    {
        return reviewed.review.diff(id, options);
    }
    diff::of_change(&document.0().change, options)
}

/// The first lines of each change, under its address.
pub(super) fn of_changes(
    apply: &ApplyProgress,
    changes: &[ChangeId],
    reviewed: Option<&ReviewedChanges>,
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for (shown, id) in changes.iter().enumerate() {
        if lines.len() >= DIFF_LINES {
            let rest = plural(changes.len() - shown, "more change");
            lines.push(styled_line(Role::Dim, format!("and {rest}"), theme));
            break;
        }
        let change = &apply.changes[*id];
        let Some(document) = &change.document else {
            continue;
        };
        let sign = theme.span(change.effect().role(), format!("{} ", change.symbol()));
        let heading = Label::of(vec![sign], &change.address, Role::Strong);
        let others = abbreviate::near(changes, shown).iter();
        let others = others.map(|other| apply.changes[*other].address.as_str());
        lines.push(heading.fit_among(others, Line::default(), width, theme));
        let rows = rows(document, Some(change), reviewed);
        let mut diff = themed::lines(&rows, width.saturating_sub(2), theme);
        if changes.len() > 1 && diff.len() > LINES_PER_DIFF {
            let rest = diff.split_off(LINES_PER_DIFF - 1).len();
            diff.push(styled_line(
                Role::Dim,
                format!("… {rest} more lines"),
                theme,
            ));
        }
        for mut line in diff {
            line.spans.insert(0, "  ".into());
            lines.push(line);
        }
    }
    lines
}
