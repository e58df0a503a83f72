//! The keys and marks of a screen, in as many columns as fit.

use ratatui::text::{Line, Span};

use super::labels::styled_line;
use super::legend::Mark;
use super::panels::Panel;
use super::{Action, Hint, Screen, ScreenContext, layout};
use crate::role::Role;

const EVERYWHERE: &[(Action, &str)] = &[
    (Action::Down, "next row"),
    (Action::Up, "previous row"),
    (Action::Top, "first row"),
    (Action::Bottom, "last row"),
    (Action::HalfPageDown, "half a page down"),
    (Action::HalfPageUp, "half a page up"),
    (Action::Log, "log"),
    (Action::Interrupt, "interrupt"),
];

/// The cells between a name and its meaning, and between columns.
const GAP: usize = 2;

/// What `?` shows.
pub(crate) fn lines(
    screen: &dyn Screen,
    width: usize,
    context: &ScreenContext,
) -> Vec<Line<'static>> {
    let mut lines = keys(screen, width, context);
    let marks = marks(&screen.legend(), width, context);
    if !marks.is_empty() {
        lines.push(Line::default());
        lines.push(styled_line(Role::Strong, "Marks", context.theme));
        lines.extend(marks);
    }
    lines
}

pub(crate) fn keys_panel(screen: &dyn Screen, width: usize, context: &ScreenContext) -> Panel {
    Panel::extra("Keys", keys(screen, width, context))
}

pub(crate) fn marks_panel(screen: &dyn Screen, width: usize, context: &ScreenContext) -> Panel {
    let mut legend = screen.legend();
    legend.retain(|mark| !mark.is_status());
    Panel::extra("Marks", marks(&legend, width, context))
}

/// Every key that works now.
fn keys(screen: &dyn Screen, width: usize, context: &ScreenContext) -> Vec<Line<'static>> {
    let mut hints = screen.hints();
    for (action, label) in EVERYWHERE {
        if !hints.iter().any(|hint| hint.action == *action) {
            hints.push(Hint::help(*action, label));
        }
    }
    let mut cells = Vec::new();
    for hint in hints {
        let keys = context.keymap.keys(hint.action);
        let keys: Vec<_> = keys.map(|key| key.to_string()).collect();
        if !keys.is_empty() {
            cells.push((context.theme.span(Role::Key, keys.join(" or ")), hint.label));
        }
    }
    columns(&cells, width)
}

fn marks(legend: &[Mark], width: usize, context: &ScreenContext) -> Vec<Line<'static>> {
    let cells: Vec<_> = (legend.iter())
        .map(|mark| (context.theme.span(mark.role, mark.sample), mark.meaning))
        .collect();
    columns(&cells, width)
}

/// Names with their meanings, read down each column in turn.
fn columns(cells: &[(Span<'static>, &'static str)], width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for count in (1..=4).rev() {
        let height = cells.len().div_ceil(count).max(1);
        lines = vec![Line::default(); height.min(cells.len())];
        let mut used = 0;
        for column in cells.chunks(height) {
            let names = column.iter().map(|(name, _)| name.width()).max();
            for (line, (name, meaning)) in lines.iter_mut().zip(column) {
                let padding = used + names.unwrap_or(0) - name.width() - line.width();
                line.push_span(" ".repeat(padding));
                line.push_span(name.clone());
                line.push_span(format!("{:GAP$}{meaning}", ""));
            }
            used = lines.iter().map(Line::width).max().unwrap_or(0) + 2 * GAP;
        }
        if lines.iter().all(|line| line.width() <= width) {
            break;
        }
    }
    let fitted = lines.into_iter().map(|line| layout::truncate(line, width));
    fitted.collect()
}
