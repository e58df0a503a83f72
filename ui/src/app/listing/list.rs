//! A list whose rows come and go while the cursor stays on its own.

use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;

use super::rows::{Folds, Key, MAX_DEPTH, Row};
use crate::app::labels::Label;
use crate::app::{Action, Role, Theme, layout};

#[derive(Default)]
pub struct List {
    pub folds: Folds,
    rows: Vec<Row>,
    index: usize,
    offset: usize,
    /// Once the user has moved the cursor, it no longer follows the run.
    pub moved: bool,
    area: Rect,
    /// The rows drawn last, from the top down.
    drawn: Vec<usize>,
}

impl List {
    pub fn current(&self) -> Option<Row> {
        self.rows.get(self.index).copied()
    }

    /// Takes this frame's rows, keeping the cursor on its row and that row on its line.
    pub fn set_rows(&mut self, rows: Vec<Row>, follow: impl Fn(&[Row]) -> Option<usize>) {
        if !self.moved {
            self.index = follow(&rows).unwrap_or(self.index);
        } else if let Some(key) = self.current().map(|row| row.key)
            && rows.get(self.index).is_none_or(|row| row.key != key)
            && let Some(index) = rows.iter().position(|row| row.key == key)
        {
            self.offset = (self.offset + index).saturating_sub(self.index);
            self.index = index;
        }
        self.index = self.index.min(rows.len().saturating_sub(1));
        self.rows = rows;
    }

    pub fn go_to(&mut self, wanted: impl Fn(Key) -> bool) -> bool {
        let order = (self.index + 1..self.rows.len()).chain(0..self.rows.len().min(self.index + 1));
        let Some(index) = order
            .into_iter()
            .find(|index| wanted(self.rows[*index].key))
        else {
            return false;
        };
        (self.index, self.moved) = (index, true);
        true
    }

    pub fn click(&mut self, at: Position) {
        let line = usize::from(at.y.saturating_sub(self.area.y));
        if let Some(index) = self.drawn.get(line).filter(|_| self.area.contains(at)) {
            (self.index, self.moved) = (*index, true);
        }
    }

    /// Moves or folds, and says whether the action was one of those.
    pub fn act(&mut self, action: Action) -> bool {
        let Some(row) = self.current() else {
            return false;
        };
        let page = usize::from(self.area.height);
        let index = match (action, row.open) {
            (Action::Up, _) => self.index.saturating_sub(1),
            (Action::Down, _) => self.index + 1,
            (Action::Top, _) => 0,
            (Action::Bottom, _) => self.rows.len(),
            (Action::PageUp, _) => self.index.saturating_sub(page),
            (Action::PageDown, _) => self.index + page,
            (Action::HalfPageUp, _) => self.index.saturating_sub(page / 2),
            (Action::HalfPageDown, _) => self.index + page / 2,
            (Action::Fold, Some(open @ true))
            | (Action::Unfold, Some(open @ false))
            | (Action::Enter, Some(open)) => {
                self.folds.set(row.key, !open);
                self.index
            }
            (Action::Fold, _) => {
                let above = &self.rows[..self.index];
                above
                    .iter()
                    .rposition(|parent| parent.depth < row.depth)
                    .unwrap_or(self.index)
            }
            _ => return false,
        };
        (self.index, self.moved) = (index.min(self.rows.len() - 1), true);
        true
    }

    /// Chooses the rows to draw: those pinned that have scrolled off, then a window on the rest.
    fn lay_out(&mut self, height: usize) -> usize {
        let pinned = (0..self.rows.len()).filter(|index| self.rows[*index].pinned);
        let mut pinned: Vec<_> = pinned.take(height / 2).collect();
        let overflows = self.rows.len() > height;
        let room = height.saturating_sub(usize::from(overflows)).max(1);
        let end = |offset: usize| offset + room - pinned.partition_point(|index| *index < offset);
        self.offset = self
            .offset
            .clamp(self.index.saturating_sub(room), self.index);
        while end(self.offset) <= self.index && self.offset < self.index {
            self.offset += 1;
        }
        while self.offset > 0 && end(self.offset - 1) >= self.rows.len() {
            self.offset -= 1;
        }
        let end = end(self.offset).min(self.rows.len());
        pinned.retain(|index| *index < self.offset);
        self.drawn = pinned.into_iter().chain(self.offset..end).collect();
        self.rows.len() - end
    }

    pub fn draw(
        &mut self,
        frame: &mut Frame,
        area: Rect,

        theme: &Theme,
        label: impl Fn(&Row) -> Label,
    ) {
        self.area = area;
        let below = self.lay_out(area.height.into());
        let width = usize::from(area.width);
        for (index, line) in self.drawn.iter().zip(area.rows()) {
            let row = &self.rows[*index];
            let mark = if *index == self.index { "> " } else { "  " };
            let start = vec![
                theme.span(Role::Accent, mark),
                theme.span(Role::Border, guides(row)),
                theme.span(Role::Dim, fold_mark(row)),
            ];
            frame.render_widget(label(row).fit(start.into(), width, theme), line);
            if *index == self.index {
                frame
                    .buffer_mut()
                    .set_style(line, theme.style(Role::Cursor));
            }
        }
        let more = match (self.offset, below) {
            (0, 0) => return,
            (above, 0) => format!("  ↑ {above} more"),
            (0, below) => format!("  ↓ {below} more"),
            (above, below) => format!("  ↓ {below} more, ↑ {above}"),
        };
        if let Some(line) = area.rows().next_back() {
            frame.render_widget(
                layout::truncate(Line::from(theme.span(Role::Dim, more)), width),
                line,
            );
        }
    }
}

fn guides(row: &Row) -> String {
    let depth = row.depth.min(MAX_DEPTH);
    let mut text = String::new();
    for level in 1..=depth {
        text.push_str(match (row.guides & (1 << level) != 0, level == depth) {
            (true, true) => "├ ",
            (false, true) => "└ ",
            (true, false) => "│ ",
            (false, false) => "  ",
        });
    }
    text
}

fn fold_mark(row: &Row) -> &'static str {
    match (row.open, row.key) {
        (Some(false), _) => "▸ ",
        (Some(true), Key::Group(_)) => "▾ ",
        _ => "",
    }
}
