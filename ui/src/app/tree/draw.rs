//! Drawing a tree with tui-tree-widget.
//!
//! The widget visits every item that it is given, on every frame. So a long tree gives it only
//! the rows near the screen, under their ancestors, and only rows on the screen get any text. A
//! frame then costs the same for any size of tree.

use std::iter::Peekable;
use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{StatefulWidget, Widget};
use tui_tree_widget::{Tree, TreeItem};

use super::nodes::MAX_INDENT;
use super::view::TreeView;
use crate::app::Theme;
use crate::role::Role;

/// The items given to the widget start at a multiple of this many rows, so a shorter tree is
/// always given whole.
const ROWS_PER_BATCH: usize = 256;

/// Rows kept in view on each side of the cursor.
const SCROLL_MARGIN: usize = 2;

/// The cells that the widget takes for each level of indent, and for the fold symbol.
const STEP: u16 = 2;

type Item = TreeItem<'static, usize>;

type Mark<'a, K> = &'a dyn Fn(&TreeView<K>, usize) -> Span<'static>;

/// How one screen's rows look.
pub(crate) struct RowPainter<'a, K> {
    pub theme: &'a Theme,
    pub is_focused: bool,
    /// The text of a node, in the given number of cells.
    pub text: &'a dyn Fn(&TreeView<K>, usize, usize) -> Line<'static>,
    /// One cell before the cursor's column, for screens that mark some of their rows.
    pub mark: Option<Mark<'a, K>>,
}

impl<K> RowPainter<'_, K> {
    fn cursor_symbol(&self) -> &'static str {
        if self.mark.is_some() { " > " } else { "> " }
    }

    fn gutter_width(&self) -> u16 {
        self.cursor_symbol().len() as u16
    }
}

/// What did not fit on the screen.
pub(crate) struct Offscreen {
    /// The line that was left free to say so. It is empty if the whole tree is on show.
    pub status_area: Rect,
    pub rows_above: usize,
    pub rows_below: usize,
    /// The nodes of those rows, with the nodes that are folded into them.
    pub nodes_above: Range<usize>,
    pub nodes_below: Range<usize>,
}

impl<K> TreeView<K> {
    pub(crate) fn draw(
        &mut self,
        buffer: &mut Buffer,
        area: Rect,
        painter: &RowPainter<K>,
    ) -> Offscreen {
        let needs_status = self.rows.len() > area.height.into() || self.is_filtered();
        let status_height = u16::from(needs_status && area.height > 1);
        let (body, status_area) = split_at(area, area.height - status_height);
        let height = usize::from(body.height);
        let first = self.first_row_to_draw(height);
        let pinned: Vec<_> = (self.pinned_above(first, height).iter())
            .map(|row| self.rows[*row])
            .collect();
        let (pinned_area, rows_area) = split_at(body, pinned.len() as u16);
        let on_screen = first..self.rows.len().min(first + usize::from(rows_area.height));

        self.area = rows_area;
        self.is_drawn = true;
        self.draw_pinned(buffer, pinned_area, &pinned, painter);
        self.draw_rows(buffer, on_screen.clone(), painter);
        if self.rows.is_empty() && self.is_filtered() {
            (painter.theme.span(Role::Dim, "Nothing matches.")).render(body, buffer);
        }
        let node_count = self.nodes.all().end;
        let node_at = |row: usize| self.rows.get(row).copied().unwrap_or(node_count);
        Offscreen {
            status_area,
            rows_above: first,
            rows_below: self.rows.len() - on_screen.end,
            nodes_above: 0..node_at(first),
            nodes_below: node_at(on_screen.end)..node_count,
        }
    }

    /// The pinned rows that have scrolled off the top. They get at most half of the screen.
    fn pinned_above(&self, first: usize, height: usize) -> &[usize] {
        let count = self.pinned_rows.partition_point(|row| *row < first);
        &self.pinned_rows[..count.min(height / 2)]
    }

    /// The widget keeps the cursor on the screen. This corrects its offset for what it does not
    /// do: keep a margin round the cursor, leave room for pinned rows, and fill the last page.
    fn first_row_to_draw(&self, height: usize) -> usize {
        let cursor = self.selected_row();
        let end = |first: usize| first + height - self.pinned_above(first, height).len();
        let least_room = height - self.pinned_rows.len().min(height / 2);
        let margin = SCROLL_MARGIN.min(least_room.saturating_sub(1) / 2);
        let highest = cursor.saturating_sub(margin);
        let mut first = (self.first_row_on_screen())
            .max(cursor.saturating_sub(height))
            .min(highest);
        while first < highest && end(first) <= cursor + margin {
            first += 1;
        }
        while first > 0 && end(first - 1) >= self.rows.len() {
            first -= 1;
        }
        first
    }

    fn draw_pinned(
        &mut self,
        buffer: &mut Buffer,
        area: Rect,
        nodes: &[usize],
        painter: &RowPainter<K>,
    ) {
        let gutter = painter.gutter_width().min(area.width);
        let area = Rect {
            x: area.x + gutter,
            width: area.width - gutter,
            ..area
        };
        let width = usize::from(area.width.saturating_sub(STEP));
        let item = |node: &usize| Item::new_leaf(*node, (painter.text)(self, *node, width));
        let items: Vec<_> = nodes.iter().map(item).collect();
        StatefulWidget::render(widget(&items), area, buffer, &mut self.pinned_state);
    }

    fn draw_rows(&mut self, buffer: &mut Buffer, on_screen: Range<usize>, painter: &RowPainter<K>) {
        let area = self.area;
        let theme = painter.theme;
        let start = on_screen.start - on_screen.start % ROWS_PER_BATCH;
        let end = (start + ROWS_PER_BATCH + on_screen.len()).min(self.rows.len());
        let mut listed = match self.rows.get(start) {
            Some(node) => self.nodes.identifier(*node),
            None => Vec::new(),
        };
        listed.pop();
        self.rows_omitted = start - listed.len();
        listed.extend(&self.rows[start..end]);

        let text = |node: usize| {
            if self.rows[on_screen.clone()].binary_search(&node).is_err() {
                return Line::default();
            }
            let taken = self.symbol_column(node, painter) + STEP;
            (painter.text)(self, node, area.width.saturating_sub(taken).into())
        };
        let items = self.items(&mut listed.into_iter().peekable(), 0, &text);
        self.scroll_to(on_screen.start - self.rows_omitted, &items);

        // The widget leaves the colours of its own symbols as it finds them.
        for (row, line) in on_screen.clone().zip(area.rows()) {
            let node = self.rows[row];
            let role = if self.can_fold(node) {
                Role::Dim
            } else {
                Role::Border
            };
            buffer.set_style(
                cell(line, self.symbol_column(node, painter)),
                theme.style(role),
            );
            let gutter = Rect {
                width: painter.gutter_width().min(line.width),
                ..line
            };
            buffer.set_style(gutter, theme.style(Role::Accent));
        }
        let highlight = if painter.is_focused {
            Role::Cursor
        } else {
            Role::Selection
        };
        let tree = widget(&items)
            .highlight_symbol(painter.cursor_symbol())
            .highlight_style(theme.style(highlight));
        StatefulWidget::render(tree, area, buffer, &mut self.state);
        for (row, line) in on_screen.zip(area.rows()) {
            self.decorate(buffer, line, row, painter);
        }
    }

    /// Takes the nodes at this indent from the front of `listed`, each with those under it.
    fn items(
        &self,
        listed: &mut Peekable<std::vec::IntoIter<usize>>,
        indent: usize,
        text: &dyn Fn(usize) -> Line<'static>,
    ) -> Vec<Item> {
        let mut items = Vec::new();
        while let Some(node) = listed.next_if(|node| self.nodes.indent(*node) == indent) {
            let mut children = self.items(listed, indent + 1, text);
            // A closed node is given only its first child, which is enough to get a fold symbol.
            if children.is_empty() && indent < MAX_INDENT && self.can_fold(node) {
                children.push(Item::new_leaf(node + 1, Line::default()));
            }
            items.push(Item::new(node, text(node), children).expect("a node is listed once"));
        }
        items
    }

    fn scroll_to(&mut self, offset: usize, items: &[Item]) {
        let state = &mut self.state;
        state.scroll_up(state.get_offset().saturating_sub(offset));
        state.scroll_down(offset - state.get_offset());
        if state.get_offset() != offset {
            // The state scrolls no further than the items that it last saw, so show it these.
            let area = Rect::new(0, 0, 1, 1);
            StatefulWidget::render(widget(items), area, &mut Buffer::empty(area), state);
            state.scroll_up(usize::MAX);
            state.scroll_down(offset);
        }
    }

    fn symbol_column(&self, node: usize, painter: &RowPainter<K>) -> u16 {
        painter.gutter_width() + STEP * self.nodes.indent(node) as u16
    }

    /// Adds what the widget has no notion of: marks, guides and the selected range.
    fn decorate(&self, buffer: &mut Buffer, line: Rect, row: usize, painter: &RowPainter<K>) {
        let node = self.rows[row];
        if let Some(mark) = painter.mark {
            mark(self, node).render(cell(line, 0), buffer);
        }
        if let Some(symbol) = self.extra_symbol(row) {
            symbol.render(cell(line, self.symbol_column(node, painter)), buffer);
        }
        if self.selected() != Some(node) && self.selected_rows().binary_search(&node).is_ok() {
            "│".render(cell(line, painter.gutter_width() - 2), buffer);
            buffer.set_style(line, painter.theme.style(Role::Selection));
        }
    }

    /// The fold symbol of a node that is too deep to have items under it, or the guide to a leaf.
    fn extra_symbol(&self, row: usize) -> Option<&'static str> {
        let node = self.rows[row];
        if self.can_fold(node) {
            if self.nodes.indent(node) < MAX_INDENT {
                return None;
            }
            return Some(if self.is_open(node) { "▾" } else { "▸" });
        }
        let parent = self.nodes.parent(node)?;
        if self.nodes[parent].is_group {
            return None;
        }
        match self.rows.get(row + 1) {
            Some(next) if self.nodes.parent(*next) == Some(parent) => Some("├"),
            _ => Some("└"),
        }
    }
}

fn widget(items: &[Item]) -> Tree<'_, usize> {
    Tree::new(items)
        .expect("a node is listed once")
        .node_closed_symbol("▸ ")
        .node_open_symbol("▾ ")
}

/// The first `height` lines of an area, and the rest.
fn split_at(area: Rect, height: u16) -> (Rect, Rect) {
    let rest = Rect {
        y: area.y + height,
        height: area.height - height,
        ..area
    };
    (Rect { height, ..area }, rest)
}

fn cell(line: Rect, column: u16) -> Rect {
    Rect::new(line.x + column, line.y, 1, 1).intersection(line)
}
