//! The frames, rows and dialogs that make every screen look like one app.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect, Size, Spacing};
use ratatui::style::Style;
use ratatui::symbols::merge::MergeStrategy;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear, Padding};
use unicode_width::UnicodeWidthStr;

use super::Theme;
use crate::role::Role;
use crate::text::{head, tail};

/// From this many columns, panes stand side by side.
pub(crate) const WIDE: u16 = 110;

/// Splits a screen into its tree and detail: side by side when wide, stacked otherwise.
/// The two share a border.
pub(crate) fn split(area: Rect) -> [Rect; 2] {
    let layout = if area.width >= WIDE {
        Layout::horizontal([Constraint::Percentage(50), Constraint::Fill(1)])
    } else {
        Layout::vertical([Constraint::Percentage(45), Constraint::Fill(1)])
    };
    layout.spacing(Spacing::Overlap(1)).areas(area)
}

/// Stacks panes so that neighbours share a border. Heights count both borders.
pub(crate) fn stack<const N: usize>(area: Rect, heights: [Constraint; N]) -> [Rect; N] {
    Layout::vertical(heights)
        .spacing(Spacing::Overlap(1))
        .areas(area)
}

/// Takes a pane of `rows` lines from the top of an area. What is left shares its bottom border.
pub(crate) fn take_top(area: Rect, rows: usize) -> (Rect, Rect) {
    let height = (rows + 2).min(area.height.into()) as u16;
    let taken = height.saturating_sub(1);
    let rest = Rect {
        y: area.y + taken,
        height: area.height - taken,
        ..area
    };
    (Rect { height, ..area }, rest)
}

/// Draws a titled frame, joined to those that it touches, and returns the room inside.
/// Draw stacked panes from the top down, or a bottom border covers the next title.
pub(crate) fn pane<'a>(
    frame: &mut Frame,
    area: Rect,
    title: impl Into<Line<'a>>,
    focused: bool,
    theme: &Theme,
) -> Rect {
    let block = Block::bordered()
        .merge_borders(MergeStrategy::Exact)
        .border_style(theme.style(Role::Border))
        .padding(Padding::horizontal(1));
    let inner = block.inner(area);
    frame.render_widget(block, area);
    let role = if focused {
        Role::BorderFocused
    } else {
        Role::Title
    };
    draw_title(frame, area, title.into(), role, theme);
    inner
}

/// Draws a centred dialog with room for `rows` lines, and returns that room.
pub(crate) fn dialog<'a>(
    frame: &mut Frame,
    area: Rect,
    title: impl Into<Line<'a>>,
    rows: u16,
    role: Role,
    theme: &Theme,
) -> Rect {
    let size = Size::new(dialog_width(area), rows);
    dialog_of_size(frame, area, title, size, role, theme)
}

/// The same, with room of exactly this size.
pub(crate) fn dialog_of_size<'a>(
    frame: &mut Frame,
    area: Rect,
    title: impl Into<Line<'a>>,
    size: Size,
    role: Role,
    theme: &Theme,
) -> Rect {
    let area = area.centered(
        Constraint::Length(size.width + 4),
        Constraint::Length(size.height.saturating_add(2)),
    );
    let block = Block::bordered()
        .border_style(theme.style(role))
        .padding(Padding::horizontal(1));
    let inner = block.inner(area);
    frame.render_widget(Clear, area);
    frame.buffer_mut().set_style(area, theme.style(Role::Text));
    frame.render_widget(block, area);
    draw_title(frame, area, title.into(), Role::Strong, theme);
    inner
}

/// The columns inside a dialog drawn in this area, for wrapping its text first.
pub(crate) fn dialog_width(area: Rect) -> u16 {
    area.width.saturating_sub(8).min(96)
}

fn draw_title(frame: &mut Frame, area: Rect, title: Line, role: Role, theme: &Theme) {
    if title.width() == 0 || area.width < 8 || area.height == 0 {
        return;
    }
    let mut spans = vec![Span::raw(" ")];
    spans.extend(truncate(title, usize::from(area.width) - 6).spans);
    spans.push(Span::raw(" "));
    let line = Line::from(spans).style(
        Style::reset()
            .patch(theme.style(Role::Text))
            .patch(theme.style(role)),
    );
    frame
        .buffer_mut()
        .set_line(area.x + 2, area.y, &line, area.width - 4);
}

/// A pane title such as `[Diff]  Why  Affects`.
pub(crate) fn tabs(names: &[&str], current: usize, theme: &Theme) -> Line<'static> {
    let mut line = Line::default();
    for (index, name) in names.iter().enumerate() {
        if index > 0 {
            line.push_span("  ");
        }
        line.push_span(if index == current {
            theme.span(Role::BorderFocused, format!("[{name}]"))
        } else {
            theme.span(Role::Dim, *name)
        });
    }
    line
}

/// One row of exactly `width` cells, with `right` at its far end. `left` is cut to fit.
pub(crate) fn row<'a>(left: Line<'a>, right: Line<'a>, width: usize) -> Line<'a> {
    let right = truncate(right, width);
    let gap = usize::from(right.width() > 0);
    let mut line = truncate(left, width.saturating_sub(right.width() + gap));
    line.push_span(" ".repeat(width.saturating_sub(line.width() + right.width())));
    let style = right.style;
    line.spans.extend(right.spans.into_iter().map(|span| {
        let own = span.style;
        span.style(style.patch(own))
    }));
    line
}

/// Cuts a line to `width` cells, ending it with an ellipsis if anything was lost.
pub(crate) fn truncate(mut line: Line<'_>, width: usize) -> Line<'_> {
    if line.width() <= width {
        return line;
    }
    let mut room = width.saturating_sub(1);
    for span in std::mem::take(&mut line.spans) {
        if span.width() <= room {
            room -= span.width();
            line.spans.push(span);
            continue;
        }
        let mut kept = head(&span.content, room).to_owned();
        if width > 0 {
            kept.push('…');
        }
        line.spans.push(Span::styled(kept, span.style));
        break;
    }
    line
}

/// Cuts wrapped text to `rows` lines, ending it with an ellipsis if anything was lost.
pub(crate) fn keep_rows(lines: &mut Vec<Line<'_>>, rows: usize, width: usize) {
    if lines.len() <= rows {
        return;
    }
    lines.truncate(rows);
    if let Some(mut last) = lines.pop() {
        let has_gap = last.to_string().ends_with(' ');
        last.push_span(if has_gap { "…" } else { " …" });
        lines.push(truncate(last, width));
    }
}

/// Cuts text from the left, which keeps the name and key of an address.
pub(crate) fn shorten_left(text: &str, width: usize) -> String {
    if text.width() <= width {
        text.to_owned()
    } else {
        format!("…{}", tail(text, width.saturating_sub(1)))
    }
}

/// Breaks a line at spaces to fit `width`, keeping its styles and its indent.
pub(crate) fn wrap(line: Line<'_>, width: usize) -> Vec<Line<'static>> {
    let width = width.max(2);
    let first = line.spans.first().map_or("", |span| &span.content);
    let indent = (first.len() - first.trim_start_matches(' ').len()).min(width / 2 - 1);
    let mut lines = Vec::new();
    let mut current = Line::default().style(line.style);
    let mut used = 0;
    for span in &line.spans {
        for mut word in span.content.split_inclusive(' ') {
            // A full stop in another colour is not worth a line of its own.
            if span.content == "." && used >= width {
                continue;
            }
            while used + word.trim_end().width() > width {
                // A word longer than a whole line is broken in the middle.
                if indent + word.trim_end().width() > width {
                    let part = before_break(head(word, width.saturating_sub(used)));
                    current.push_span(Span::styled(part.to_owned(), span.style));
                    word = &word[part.len()..];
                    if part.is_empty() && used <= indent {
                        break;
                    }
                }
                let next = Line::from(" ".repeat(indent)).style(line.style);
                lines.push(std::mem::replace(&mut current, next));
                used = indent;
            }
            used += word.width();
            current.push_span(Span::styled(word.to_owned(), span.style));
        }
    }
    lines.push(current);
    lines
}

/// An address that must be broken breaks before a key or an attribute, if one starts near the end.
fn before_break(start: &str) -> &str {
    const NEAR: usize = 12;
    match start.rfind(['.', '[']) {
        Some(at) if at > 0 && start.len() - at <= NEAR => &start[..at],
        _ => start,
    }
}

/// Says how many rows of a list are out of sight. It is empty if none is.
pub(crate) fn scroll_hint(above: usize, below: usize) -> String {
    match (above, below) {
        (0, 0) => String::new(),
        (above, 0) => format!("↑ {above} more"),
        (0, below) => format!("↓ {below} more"),
        (above, below) => format!("↓ {below} more, ↑ {above}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_a_dot_that_is_part_of_the_text() {
        let rows = wrap("COPY a .".into(), 7);
        assert_eq!(rows[1].to_string(), ".");
    }

    #[test]
    fn cutting_counts_cells_not_bytes() {
        assert_eq!(
            row("日本語の名前".into(), "1s".into(), 10).to_string(),
            "日本語… 1s"
        );
        assert_eq!(shorten_left("module.a.thing.名前[1]", 9), "….名前[1]");
    }

    #[test]
    fn text_that_loses_rows_says_so() {
        let mut lines = wrap("2 updates differ, 2 outputs differ".into(), 10);
        keep_rows(&mut lines, 3, 10);
        assert_eq!(lines.last().unwrap().to_string(), "outputs …");
    }

    #[test]
    fn wrapping_keeps_the_indent_and_breaks_long_words() {
        let lines = wrap("  one two abcdefghijklm".into(), 10);
        let lines: Vec<_> = lines.iter().map(|line| line.to_string()).collect();
        assert_eq!(lines, ["  one two ", "  abcdefgh", "  ijklm"]);
        let lines = wrap(r#"rule.web["https"]"#.into(), 12);
        assert_eq!(lines[1].to_string(), r#"["https"]"#);
    }
}
