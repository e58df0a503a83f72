//! The lines of a side pane or dialog, with a cursor. An item can be several lines tall.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::app::{Theme, layout};
use crate::document::Location;
use crate::review::EntryId;
use crate::role::Role;
use crate::text::plural;

/// What keys can do with an item.
#[derive(Clone, Default)]
pub(super) struct Target {
    /// The diff row, by its position at each level.
    pub path: Vec<usize>,
    pub can_fold: bool,
    pub starts_open: bool,
    pub secret: Option<usize>,
    pub attribute: Option<String>,
    pub entry: Option<EntryId>,
    pub location: Option<Location>,
}

/// The cursor moves by line, so that an item taller than the pane can be read to its end.
#[derive(Default)]
pub(super) struct List {
    lines: Vec<(Line<'static>, Option<usize>)>,
    targets: Vec<Target>,
    cursor: usize,
    scroll: usize,
    height: usize,
}

impl List {
    /// Removes the lines but keeps the position, so that the same content can be laid out again.
    pub(crate) fn clear(&mut self) {
        self.lines.clear();
        self.targets.clear();
    }

    pub(crate) fn push(&mut self, lines: impl IntoIterator<Item = Line<'static>>, target: Target) {
        let at = self.targets.len();
        self.targets.push(target);
        self.lines
            .extend(lines.into_iter().map(|line| (line, Some(at))));
    }

    /// Lines that the cursor passes over.
    pub(crate) fn push_text(&mut self, lines: impl IntoIterator<Item = Line<'static>>) {
        self.lines
            .extend(lines.into_iter().map(|line| (line, None)));
    }

    pub(crate) fn len(&self) -> usize {
        self.lines.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    fn current(&self) -> Option<usize> {
        let from = self.cursor.min(self.lines.len().saturating_sub(1));
        self.lines[from..].iter().find_map(|(_, target)| *target)
    }

    pub(crate) fn target(&self) -> Option<&Target> {
        self.current().map(|at| &self.targets[at])
    }

    pub(crate) fn has(&self, test: impl Fn(&Target) -> bool) -> bool {
        self.targets.iter().any(test)
    }

    /// Moves to the first item that passes the test, if any does.
    pub(crate) fn select(&mut self, test: impl Fn(&Target) -> bool) {
        let found = self
            .lines
            .iter()
            .position(|(_, at)| at.is_some_and(|at| test(&self.targets[at])));
        self.cursor = found.unwrap_or(self.cursor);
    }

    pub(crate) fn move_by(&mut self, lines: isize) {
        let last = self.lines.len().saturating_sub(1);
        let from = self.current();
        let step = |cursor: usize, by: isize| cursor.saturating_add_signed(by).min(last);
        self.cursor = step(self.cursor, lines);
        // Move on to the next item, unless the rest of this one is still off the screen.
        let view = self.scroll..self.scroll + self.height;
        while self.current() == from
            && view.contains(&self.cursor)
            && ![0, last].contains(&self.cursor)
        {
            self.cursor = step(self.cursor, lines.signum());
        }
    }

    pub(crate) fn scroll_by(&mut self, lines: isize) {
        self.scroll = self
            .scroll
            .saturating_add_signed(lines)
            .min(self.lines.len().saturating_sub(self.height));
        self.cursor = self
            .cursor
            .clamp(self.scroll, self.scroll + self.height.saturating_sub(1));
    }

    pub(crate) fn click(&mut self, row: usize) {
        self.cursor = (self.scroll + row).min(self.lines.len().saturating_sub(1));
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame, area: Rect, focused: bool, theme: &Theme) {
        let overflows = self.lines.len() > area.height.into() && area.height > 1;
        self.height = usize::from(area.height) - usize::from(overflows);
        self.cursor = self.cursor.min(self.lines.len().saturating_sub(1));
        self.scroll = (self
            .scroll
            .max((self.cursor + 1).saturating_sub(self.height)))
        .min(self.cursor)
        .min(self.lines.len().saturating_sub(self.height));
        let current = if focused { self.current() } else { None };
        let mut marked = false;
        let mut rows = area.rows();
        for ((line, target), row) in self
            .lines
            .iter()
            .skip(self.scroll)
            .take(self.height)
            .zip(&mut rows)
        {
            frame.render_widget(line, row);
            if current.is_some() && *target == current {
                let row = Rect {
                    x: row.x.saturating_sub(1),
                    width: row.width + 1,
                    ..row
                };
                if !marked {
                    marked = true;
                    frame.render_widget(theme.span(Role::Accent, ">"), row);
                }
                frame.buffer_mut().set_style(row, theme.style(Role::Cursor));
            }
        }
        if overflows && let Some(row) = rows.next() {
            let words = match self.lines.len() - self.scroll - self.height {
                0 => format!("↑ {}", plural(self.scroll, "line")),
                below => format!("↓ {}", plural(below, "more line")),
            };
            frame.render_widget(
                layout::truncate(theme.span(Role::Dim, words).into(), row.width.into()),
                row,
            );
        }
    }
}
