//! Styled text and diffs as screen lines, in a theme's colours.

use ratatui::text::{Line, Span};
use rustc_hash::FxHashSet;

use crate::app::{Theme, layout};
use crate::review::Styled;
use crate::review::diff::Row;
use crate::role::Role;

pub(crate) fn line(text: &Styled, theme: &Theme) -> Line<'static> {
    text.parts()
        .map(|(role, part)| theme.span(role, part))
        .collect()
}

/// `text` after `lead`, wrapped to hang under its own start, with `right` at the end of the first
/// line that has room for it.
pub(crate) fn paragraph(
    lead: &Styled,
    text: &Styled,
    right: &Styled,
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let indent = lead.width();
    let wrapped = layout::wrap(line(text, theme), width.saturating_sub(indent).max(8));
    let mut lines: Vec<_> = (wrapped.into_iter().enumerate())
        .map(|(at, wrapped)| {
            let mut whole = if at == 0 {
                line(lead, theme)
            } else {
                Span::raw(" ".repeat(indent)).into()
            };
            whole.spans.extend(wrapped.spans);
            whole
        })
        .collect();
    if !right.is_empty() {
        let has_room = |line: &Line| line.width() + 1 + right.width() <= width;
        let at = lines.iter().position(has_room).unwrap_or(lines.len());
        if at == lines.len() {
            lines.push(Line::default());
        }
        lines[at] = layout::row(std::mem::take(&mut lines[at]), line(right, theme), width);
    }
    lines
}

pub(crate) fn prose(text: &Styled, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    paragraph(&Styled::default(), text, &Styled::default(), width, theme)
}

/// One row of a diff as it stands on screen.
pub(crate) struct DiffRow<'a> {
    pub row: &'a Row,
    /// Its position at each level, from the top.
    pub path: Vec<usize>,
    pub lines: Vec<Line<'static>>,
}

/// The rows that are in view. `toggled` holds those opened or closed against their default.
pub(crate) fn diff<'a>(
    rows: &'a [Row],
    toggled: &FxHashSet<Vec<usize>>,
    width: usize,
    theme: &Theme,
) -> Vec<DiffRow<'a>> {
    let mut laid_out = Vec::new();
    let mut pending: Vec<_> = rows
        .iter()
        .enumerate()
        .rev()
        .map(|(at, row)| (row, vec![at]))
        .collect();
    while let Some((row, path)) = pending.pop() {
        let is_open = row.fold.is_none() != toggled.contains(&path);
        let mark = match (row.fold, is_open) {
            (_, false) => "▸",
            (Some(_), true) => "▾",
            (None, true) => row.mark.symbol(),
        };
        let indent = "  ".repeat((path.len() - 1).min(width / 6));
        let lead = Styled::plain(&indent)
            .and(row.mark.role(), mark)
            .and(Role::Text, " ");
        let mut lines = Vec::new();
        if row.fold.is_some() {
            let text = lead.and(Role::Dim, &row.label);
            lines.push(layout::truncate(line(&text, theme), width));
        } else {
            let remarks = row.remarks();
            let room = width.saturating_sub(lead.width());
            let parts = row.lines(room, remarks.width() + usize::from(!remarks.is_empty()));
            let blank = Styled::plain(" ".repeat(lead.width()));
            let none = Styled::default();
            for (at, part) in parts.iter().enumerate() {
                let (lead, right) = if at == 0 {
                    (&lead, &remarks)
                } else {
                    (&blank, &none)
                };
                lines.extend(paragraph(lead, part, right, width, theme));
            }
        }
        if is_open {
            let children = row.children.iter().enumerate().rev();
            pending.extend(children.map(|(at, child)| (child, [&path[..], &[at]].concat())));
        }
        laid_out.push(DiffRow { row, path, lines });
    }
    laid_out
}

pub(crate) fn lines(rows: &[Row], width: usize, theme: &Theme) -> Vec<Line<'static>> {
    diff(rows, &FxHashSet::default(), width, theme)
        .into_iter()
        .flat_map(|row| row.lines)
        .collect()
}
