//! Moving, folding and filtering in a tree.

use std::hash::Hash;

use ratatui::layout::{Position, Rect};
use rustc_hash::FxHashMap;
use tui_tree_widget::TreeState;

use super::nodes::Nodes;
use crate::app::{Action, abbreviate};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

pub(crate) struct TreeView<K> {
    pub(super) nodes: Nodes<K>,
    /// What is open, what is selected and how far the tree has scrolled.
    pub(super) state: TreeState<usize>,
    /// The state of the second, small widget that draws pinned rows. It only answers clicks.
    pub(super) pinned_state: TreeState<usize>,
    /// The nodes that the folds and the filter leave visible, in order. The widget can list them
    /// too, but only by visiting every item, which is too slow to do for each key.
    pub(super) rows: Vec<usize>,
    /// The positions in `rows` of the pinned nodes.
    pub(super) pinned_rows: Vec<usize>,
    /// In a long tree the widget gets only the items near the screen, and its offset counts from
    /// the first of those. This is how many rows above them it was not given.
    pub(super) rows_omitted: usize,
    /// Where the rows were last drawn.
    pub(super) area: Rect,
    /// Whether the last frame showed these nodes, so that a click can be matched to one.
    pub(super) is_drawn: bool,
    filtered: Option<Filtered>,
    /// The node at the other end of a selected range.
    range_start: Option<usize>,
}

/// Each field has an entry for each node.
struct Filtered {
    matches: Vec<bool>,
    has_match_below: Vec<bool>,
    /// The nodes that were open before filtering, and will be again afterwards.
    usual_folds: Vec<bool>,
}

impl Filtered {
    fn new<K>(nodes: &Nodes<K>, matches: Vec<bool>, usual_folds: Vec<bool>) -> Self {
        let mut has_match_below = vec![false; matches.len()];
        for node in nodes.all().rev() {
            if (matches[node] || has_match_below[node])
                && let Some(parent) = nodes.parent(node)
            {
                has_match_below[parent] = true;
            }
        }
        Self {
            matches,
            has_match_below,
            usual_folds,
        }
    }
}

impl<K> Default for TreeView<K> {
    fn default() -> Self {
        Self {
            nodes: Nodes::default(),
            state: TreeState::default(),
            pinned_state: TreeState::default(),
            rows: Vec::new(),
            pinned_rows: Vec::new(),
            rows_omitted: 0,
            area: Rect::ZERO,
            is_drawn: false,
            filtered: None,
            range_start: None,
        }
    }
}

impl<K: Copy + Eq + Hash> TreeView<K> {
    /// Replaces the nodes. Folds and the cursor stay with their keys, and the cursor's row stays on
    /// its line of the screen. If that row is gone, the cursor takes the row that has its place.
    /// `matches` is as for [`Self::set_filter`].
    pub(crate) fn set_nodes(&mut self, nodes: Nodes<K>, matches: Option<Vec<bool>>) {
        let old_key = self.selected_key();
        let old_row = self.selected_row();
        let line = old_row.saturating_sub(self.first_row_on_screen());
        let open = self.open_nodes();
        let old_nodes = std::mem::replace(&mut self.nodes, nodes);
        let old_filter = self.filtered.take();

        let nodes = &self.nodes;
        let usual = old_filter.as_ref().map_or(&open, |old| &old.usual_folds);
        let was_open: FxHashMap<K, bool> = (old_nodes.all())
            .filter(|node| old_nodes.has_children(*node))
            .map(|node| (old_nodes[node].key, usual[node]))
            .collect();
        let mut folds = vec![false; nodes.all().len()];
        for node in nodes.all().filter(|node| nodes.has_children(*node)) {
            let known = was_open.get(&nodes[node].key);
            folds[node] = *known.unwrap_or(&nodes[node].starts_open);
        }
        if let Some(matches) = matches {
            let filtered = Filtered::new(nodes, matches, folds);
            folds = filtered.has_match_below.clone();
            if let Some(old) = &old_filter {
                let closed = (old_nodes.all()).filter(|at| old.has_match_below[*at] && !open[*at]);
                for key in closed.map(|node| old_nodes[node].key) {
                    if let Some(node) = nodes.all().find(|node| nodes[*node].key == key) {
                        folds[node] = false;
                    }
                }
            }
            self.filtered = Some(filtered);
        }

        self.state.close_all();
        self.state.select(Vec::new());
        self.range_start = None;
        self.is_drawn = false;
        self.set_folds(&folds);
        let has_old_key = |node: &usize| Some(self.nodes[*node].key) == old_key;
        let first_match = || self.rows.iter().position(|node| self.is_match(*node));
        let row = match old_key {
            Some(_) => self.rows.iter().position(has_old_key),
            None => first_match(),
        };
        self.select_row(row.unwrap_or(old_row));
        self.state.scroll_up(usize::MAX);
        self.rows_omitted = self.selected_row().saturating_sub(line);
    }

    pub(crate) fn selected_key(&self) -> Option<K> {
        Some(self.nodes[self.selected()?].key)
    }
}

impl<K> TreeView<K> {
    pub(crate) fn nodes(&self) -> &Nodes<K> {
        &self.nodes
    }

    /// The visible nodes, from top to bottom.
    pub(crate) fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The visible nodes near one, which is among them.
    pub(crate) fn rows_near(&self, node: usize) -> &[usize] {
        abbreviate::near(&self.rows, self.row_at_or_above(node))
    }

    /// The lines that show every row, and under a filter the line that says what it hides.
    pub(crate) fn wanted_height(&self) -> usize {
        self.rows.len().max(1) + usize::from(self.is_filtered())
    }

    /// The node under the cursor.
    pub(crate) fn selected(&self) -> Option<usize> {
        self.state.selected().last().copied()
    }

    /// The cursor's position in [`Self::rows`].
    pub(crate) fn selected_row(&self) -> usize {
        self.selected().map_or(0, |node| self.row_at_or_above(node))
    }

    fn row_at_or_above(&self, node: usize) -> usize {
        let after = self.rows.partition_point(|row| *row <= node);
        after.saturating_sub(1)
    }

    pub(super) fn first_row_on_screen(&self) -> usize {
        self.rows_omitted + self.state.get_offset()
    }

    /// Moves the cursor to a node, and opens whatever folds hide it.
    pub(crate) fn select(&mut self, node: usize) {
        if self.rows.binary_search(&node).is_err() {
            let ancestors =
                std::iter::successors(self.nodes.parent(node), |at| self.nodes.parent(*at));
            self.open(ancestors.collect());
        }
        self.select_row(self.row_at_or_above(node));
    }

    fn select_row(&mut self, row: usize) {
        let node = self.rows.get(row).or(self.rows.last());
        let identifier = node.map(|node| self.nodes.identifier(*node));
        self.state.select(identifier.unwrap_or_default());
    }

    /// Every node after the cursor, or before it, wrapping round and ending with the cursor's own.
    pub(crate) fn nodes_from_cursor(
        &self,
        direction: Direction,
    ) -> impl Iterator<Item = usize> + use<K> {
        let count = self.nodes.all().len();
        let cursor = self.selected().unwrap_or(0);
        (1..=count).map(move |step| match direction {
            Direction::Forward => (cursor + step) % count,
            Direction::Backward => (cursor + count - step) % count,
        })
    }

    /// Does what a key for moving or folding asks. Returns false for any other action.
    pub(crate) fn act(&mut self, action: Action) -> bool {
        let Some(node) = self.selected() else {
            return false;
        };
        let row = self.selected_row();
        let height = usize::from(self.area.height.max(2));
        match action {
            Action::Up => self.select_row(row.saturating_sub(1)),
            Action::Down => self.select_row(row + 1),
            Action::Top => self.select_row(0),
            Action::Bottom => self.select_row(self.rows.len()),
            Action::PageUp => self.select_row(row.saturating_sub(height - 1)),
            Action::PageDown => self.select_row(row + height - 1),
            Action::HalfPageUp => self.select_row(row.saturating_sub(height / 2)),
            Action::HalfPageDown => self.select_row(row + height / 2),
            Action::Fold if self.is_open(node) => self.toggle_selected(),
            Action::Fold => self.select(self.nodes.parent(node).unwrap_or(node)),
            Action::Unfold if self.is_open(node) => self.select_row(row + 1),
            Action::Unfold | Action::Enter if self.can_fold(node) => self.toggle_selected(),
            _ => return false,
        }
        true
    }

    /// Selects the row that was clicked, or folds it if it was selected. Returns whether there was one.
    pub(crate) fn click(&mut self, position: Position) -> bool {
        if !self.is_drawn {
            return false;
        }
        if let Some(&[node]) = self.pinned_state.rendered_at(position) {
            self.select(node);
            return true;
        }
        // The widget also answers for the empty lines below its last row.
        let lines_used = self.rows.len().saturating_sub(self.first_row_on_screen());
        let is_on_row = usize::from(position.y.saturating_sub(self.area.y)) < lines_used;
        let was_clicked = is_on_row && self.state.click_at(position);
        self.list_rows();
        was_clicked
    }

    /// Whether a node has children that the filter lets through.
    pub(crate) fn can_fold(&self, node: usize) -> bool {
        match &self.filtered {
            Some(filtered) => filtered.has_match_below[node],
            None => self.nodes.has_children(node),
        }
    }

    pub(crate) fn is_open(&self, node: usize) -> bool {
        self.can_fold(node) && self.state.opened().contains(&self.nodes.identifier(node))
    }

    pub(crate) fn open(&mut self, nodes: Vec<usize>) {
        for node in nodes {
            self.state.open(self.nodes.identifier(node));
        }
        self.list_rows();
    }

    fn toggle_selected(&mut self) {
        self.state.toggle_selected();
        self.list_rows();
    }

    /// For each node, whether it is open. This is much faster than asking about each in turn.
    fn open_nodes(&self) -> Vec<bool> {
        let mut open = vec![false; self.nodes.all().len()];
        for node in self.state.opened().iter().filter_map(|path| path.last()) {
            open[*node] = true;
        }
        open
    }

    fn set_folds(&mut self, wanted: &[bool]) {
        let open = self.open_nodes();
        for node in self.nodes.all().filter(|at| open[*at] != wanted[*at]) {
            self.state.toggle(self.nodes.identifier(node));
        }
        self.list_rows();
    }

    /// Narrows the tree to the nodes that match and those above them. `matches` has an entry for
    /// each node. With `None`, the whole tree comes back, folded as it was.
    pub(crate) fn set_filter(&mut self, matches: Option<Vec<bool>>) {
        let selected = self.selected();
        let usual_folds = match self.filtered.take() {
            Some(filtered) => filtered.usual_folds,
            None => self.open_nodes(),
        };
        self.range_start = None;
        self.is_drawn = false;
        let Some(matches) = matches else {
            self.set_folds(&usual_folds);
            if let Some(node) = selected {
                self.select(node);
            }
            return;
        };
        let filtered = Filtered::new(&self.nodes, matches, usual_folds);
        let folds = filtered.has_match_below.clone();
        self.filtered = Some(filtered);
        self.set_folds(&folds);
        if !self.selected().is_some_and(|node| self.is_match(node)) {
            let first_match = self.rows.iter().position(|node| self.is_match(*node));
            self.select_row(first_match.unwrap_or(0));
        }
    }

    pub(crate) fn is_filtered(&self) -> bool {
        self.filtered.is_some()
    }

    pub(crate) fn is_match(&self, node: usize) -> bool {
        (self.filtered.as_ref()).is_some_and(|filtered| filtered.matches[node])
    }

    /// Whether the filter, if there is one, lets a node through. A fold may still hide it.
    pub(crate) fn passes_filter(&self, node: usize) -> bool {
        (self.filtered.as_ref())
            .is_none_or(|filtered| filtered.matches[node] || filtered.has_match_below[node])
    }

    /// Moves to the next match. The error says why there is none.
    pub(crate) fn select_match(&mut self, direction: Direction) -> Result<(), &'static str> {
        if !self.is_filtered() {
            return Err("There is no filter.");
        }
        let mut nodes = self.nodes_from_cursor(direction);
        let next = nodes.find(|node| self.is_match(*node));
        self.select(next.ok_or("Nothing matches.")?);
        Ok(())
    }

    /// Starts a range at the cursor, or drops the range if there is one.
    pub(crate) fn toggle_range(&mut self) {
        self.range_start = match self.range_start {
            Some(_) => None,
            None => self.selected(),
        };
    }

    pub(crate) fn has_range(&self) -> bool {
        self.range_start.is_some()
    }

    pub(crate) fn clear_range(&mut self) {
        self.range_start = None;
    }

    /// The rows of the selected range, or without one the cursor's row.
    pub(crate) fn selected_rows(&self) -> &[usize] {
        let Some(cursor) = self.selected() else {
            return &[];
        };
        let start = self.range_start.unwrap_or(cursor);
        let first = self.rows.partition_point(|row| *row < start.min(cursor));
        &self.rows[first..=self.row_at_or_above(start.max(cursor))]
    }

    /// Lists the visible nodes again. If the cursor's is not among them, it takes the row above.
    fn list_rows(&mut self) {
        let open = self.open_nodes();
        self.rows.clear();
        self.pinned_rows.clear();
        let mut node = 0;
        while node < open.len() {
            let is_visible = self.passes_filter(node);
            if is_visible {
                if self.nodes[node].is_pinned {
                    self.pinned_rows.push(self.rows.len());
                }
                self.rows.push(node);
            }
            node = if is_visible && open[node] {
                node + 1
            } else {
                self.nodes.descendants(node).end
            };
        }
        self.select_row(self.selected_row());
    }
}
