//! Drawing and scrolling a dialog, on any screen.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Action, Theme, layout, themed};
use crate::review::Styled;
use crate::role::Role;

/// The part of a dialog that scrolls, above the closing lines that stay.
#[derive(Default)]
pub(super) struct Body {
    /// Kept until the width changes, because a diff can have many thousands.
    lines: Vec<Line<'static>>,
    width: usize,
    scroll: usize,
    /// How many lines were on show in the last frame.
    page: usize,
}

impl Body {
    pub(super) fn was_drawn(&self) -> bool {
        self.page > 0
    }

    pub(super) fn scroll(&mut self, action: Option<Action>) {
        let rows = rows_to_move(action, self.page.max(1) as isize);
        self.scroll = self.scroll.saturating_add_signed(rows);
    }

    /// The lines are made again for the next frame.
    pub(super) fn invalidate(&mut self) {
        self.width = 0;
    }

    pub(super) fn lay_out(&mut self, width: usize, lines: impl FnOnce() -> Vec<Line<'static>>) {
        if self.width != width {
            (self.lines, self.width) = (lines(), width);
        }
    }

    pub(super) fn draw(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        (title, role): (&str, Role),
        closing: Vec<Line<'static>>,
        theme: &Theme,
    ) {
        // The frame takes two rows, and the position one.
        self.page = (usize::from(area.height).saturating_sub(closing.len() + 3)).max(1);
        self.scroll = self.scroll.min(self.lines.len().saturating_sub(self.page));
        let end = self.lines.len().min(self.scroll + self.page);
        let mut lines = self.lines[self.scroll..end].to_vec();
        let position = layout::scroll_hint(self.scroll, self.lines.len() - end);
        let needs_gap = !lines.is_empty() && !closing.is_empty();
        if needs_gap || !position.is_empty() {
            lines.push(theme.span(Role::Dim, position).into());
        }
        lines.extend(closing);
        draw_dialog(frame, area, title, lines, role, theme);
    }
}

pub(super) fn draw_dialog(
    frame: &mut Frame,
    area: Rect,
    title: &str,
    lines: Vec<Line<'static>>,
    role: Role,
    theme: &Theme,
) {
    let title = themed::line(&Styled::plain(title), theme);
    let inner = layout::dialog(frame, area, title, lines.len() as u16, role, theme);
    // On a screen too short for it all, the line that asks the question stays.
    let hidden = lines.len().saturating_sub(inner.height.into());
    let last = lines.len().saturating_sub(1);
    let shown = lines
        .into_iter()
        .enumerate()
        .filter(|(at, _)| *at == last || at + hidden < last);
    for ((_, line), row) in shown.zip(inner.rows()) {
        frame.render_widget(line, row);
    }
}

pub(super) fn rows_to_move(action: Option<Action>, page: isize) -> isize {
    match action {
        Some(Action::Up) => -1,
        Some(Action::Down) => 1,
        Some(Action::PageUp | Action::HalfPageUp) => -page,
        Some(Action::PageDown | Action::HalfPageDown) => page,
        Some(Action::Top) => isize::MIN,
        Some(Action::Bottom) => isize::MAX,
        _ => 0,
    }
}
