//! A dialog in which one line of a list is chosen.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Paragraph;

use crate::app::dialog::rows_to_move;
use crate::app::{Action, Theme, layout, themed};
use crate::review::Styled;
use crate::role::Role;
use crate::text::escape;

const PAGE: isize = 10;

pub(super) struct Picker<T> {
    title: String,
    /// Said above the list.
    note: String,
    entries: Vec<(Styled, T)>,
    cursor: usize,
    scroll: usize,
}

impl<T> Picker<T> {
    pub(super) fn new(title: impl Into<String>, entries: Vec<(Styled, T)>) -> Self {
        Self {
            title: title.into(),
            note: String::new(),
            entries,
            cursor: 0,
            scroll: 0,
        }
    }

    pub(super) fn note(self, note: impl Into<String>) -> Self {
        let note = note.into();
        Self { note, ..self }
    }

    pub(super) fn starting_at(self, place: Option<usize>) -> Self {
        let cursor = place.unwrap_or(0);
        Self { cursor, ..self }
    }

    pub(super) fn into_choice(self) -> Option<T> {
        let entry = self.entries.into_iter().nth(self.cursor);
        entry.map(|(_, choice)| choice)
    }

    pub(super) fn move_cursor(&mut self, action: Action) {
        let last = self.entries.len().saturating_sub(1);
        self.cursor = self
            .cursor
            .saturating_add_signed(rows_to_move(Some(action), PAGE))
            .min(last);
    }

    pub(super) fn draw(&mut self, frame: &mut Frame, area: Rect, theme: &Theme) {
        let width = usize::from(layout::dialog_width(area));
        let mut lines = Vec::new();
        if !self.note.is_empty() {
            lines = themed::prose(&Styled::new(Role::Dim, &self.note), width, theme);
        }
        let room = usize::from(area.height).saturating_sub(2 + lines.len());
        let overflows = self.entries.len() > room;
        let shown = room.saturating_sub(overflows.into()).max(1);
        let least = (self.cursor + 1).saturating_sub(shown);
        self.scroll = self.scroll.clamp(least, self.cursor);
        let entries = self.entries.iter().enumerate().skip(self.scroll);
        for (at, (text, _)) in entries.take(shown) {
            let mark = if at == self.cursor { "> " } else { "  " };
            let text = Styled::new(Role::Accent, mark).then(text);
            let mut line = layout::row(themed::line(&text, theme), "".into(), width);
            if at == self.cursor {
                line = line.style(theme.style(Role::Cursor));
            }
            lines.push(line);
        }
        if overflows {
            let below = self.entries.len().saturating_sub(self.scroll + shown);
            let hint = layout::scroll_hint(self.scroll, below);
            lines.push(theme.span(Role::Dim, hint).into());
        }
        let (title, rows) = (escape(&self.title), lines.len() as u16);
        let inside = layout::dialog(frame, area, title, rows, Role::Accent, theme);
        frame.render_widget(Paragraph::new(lines), inside);
    }
}
