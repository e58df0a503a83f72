//! Folds, filter and cursor over one outline.

use std::collections::{HashMap, HashSet};

use crate::review::outline::{Kind, Outline};
use crate::review::{Counts, EntryId, Review};

pub(super) struct TreeView {
    pub outline: Outline,
    open: Vec<bool>,
    filtered: Option<Filtered>,
    /// The nodes in view, top to bottom.
    pub rows: Vec<usize>,
    /// An index into `rows`, like `offset`.
    pub cursor: usize,
    pub offset: usize,
    /// Whether the first frame has opened as much as there is room for.
    fitted: bool,
}

struct Filtered {
    /// It matches, or something below it does.
    shown: Vec<bool>,
    matches: Vec<bool>,
    /// Folding under a filter leaves the usual folds alone.
    open: Vec<bool>,
    hidden: Counts,
}

impl TreeView {
    pub fn new(outline: Outline) -> Self {
        let open = outline
            .nodes
            .iter()
            .map(|node| matches!(node.kind, Kind::Group(..)) && !node.aside)
            .collect();
        let mut view = Self {
            outline,
            open,
            filtered: None,
            rows: Vec::new(),
            cursor: 0,
            offset: 0,
            fitted: false,
        };
        view.lay_out(None);
        let first_change = view
            .rows
            .iter()
            .position(|node| !matches!(view.outline.nodes[*node].kind, Kind::Group(..)));
        view.cursor = first_change.unwrap_or(0);
        view
    }

    /// Takes over the folds and cursor of the same tree of an earlier plan.
    pub fn inherit(&mut self, old: &Self) {
        if !old.fitted {
            return;
        }
        let parents = old
            .outline
            .nodes
            .iter()
            .enumerate()
            .filter(|(at, _)| old.has_children(*at));
        let open: HashMap<_, _> = parents.map(|(at, node)| (node.key, old.open[at])).collect();
        for (node, own) in self.outline.nodes.iter().zip(&mut self.open) {
            *own = open.get(&node.key).copied().unwrap_or(*own);
        }
        let node_of: HashMap<_, _> = self
            .outline
            .nodes
            .iter()
            .enumerate()
            .map(|(at, node)| (node.key, at))
            .collect();
        // If its row is gone, the cursor takes the next that is still there, or else the one before.
        let (before, after) = old.rows.split_at(old.cursor.min(old.rows.len()));
        let mut nearby = after.iter().chain(before.iter().rev());
        let survivor = nearby.find_map(|node| node_of.get(&old.outline.nodes[*node].key));
        // A plan with nothing in common is opened afresh.
        self.fitted = self
            .outline
            .nodes
            .iter()
            .any(|node| open.contains_key(&node.key));
        self.lay_out(self.node());
        if let Some(node) = survivor {
            self.go_to(*node);
            self.offset = self
                .cursor
                .saturating_sub(old.cursor.saturating_sub(old.offset));
        }
    }

    /// Opens cascades, level by level, while they fit in `height` rows.
    pub fn fit(&mut self, height: usize) {
        if std::mem::replace(&mut self.fitted, true) {
            return;
        }
        let mut total = self.rows.len();
        let mut candidates = std::collections::VecDeque::from(self.rows.clone());
        let mut is_first = true;
        while let Some(node) = candidates.pop_front() {
            let opens = match self.outline.nodes[node].kind {
                Kind::Entry(_) => true,
                Kind::Fold { .. } => {
                    self.outline
                        .children(Some(node))
                        .any(|member| self.has_children(member))
                        && is_first
                }
                _ => false,
            };
            let children: Vec<_> = if opens {
                self.outline.children(Some(node)).collect()
            } else {
                Vec::new()
            };
            let is_whole_story = is_first && total <= height && self.outline.entry(node).is_some();
            if !children.is_empty()
                && (total + children.len() <= height
                    || is_whole_story
                    || (is_first && children.len() <= 3))
            {
                self.open[node] = true;
                total += children.len();
                candidates.extend(children);
                is_first = false;
            } else if !children.is_empty() {
                break;
            }
        }
        self.lay_out(self.node());
    }

    pub fn node(&self) -> Option<usize> {
        self.rows.get(self.cursor).copied()
    }

    pub fn has_children(&self, node: usize) -> bool {
        self.outline.nodes[node].end > node + 1
    }

    pub fn is_open(&self, node: usize) -> bool {
        self.filtered
            .as_ref()
            .map_or(&self.open, |filtered| &filtered.open)[node]
    }

    pub fn is_shown(&self, node: usize) -> bool {
        self.filtered
            .as_ref()
            .is_none_or(|filtered| filtered.shown[node])
    }

    pub fn is_match(&self, node: usize) -> bool {
        self.filtered
            .as_ref()
            .is_some_and(|filtered| filtered.matches[node])
    }

    /// What the filter keeps out of sight, if there is one.
    pub fn hidden(&self) -> Option<Counts> {
        self.filtered.as_ref().map(|filtered| filtered.hidden)
    }

    fn folds(&mut self) -> &mut Vec<bool> {
        self.filtered
            .as_mut()
            .map_or(&mut self.open, |filtered| &mut filtered.open)
    }

    pub fn set_open(&mut self, node: usize, open: bool) {
        self.folds()[node] = open;
        self.lay_out(self.node());
    }

    /// Moves the cursor, opening whatever hides the node.
    pub fn go_to(&mut self, node: usize) {
        let closed: Vec<_> = self
            .outline
            .ancestors(node)
            .filter(|above| !self.is_open(*above))
            .collect();
        closed.iter().for_each(|above| self.folds()[*above] = true);
        match self.rows.binary_search(&node) {
            Ok(row) if closed.is_empty() => self.cursor = row,
            _ => self.lay_out(Some(node)),
        }
    }

    /// The row that shows an entry's diff: its fold of identical changes while that is closed.
    pub fn place_of(&self, id: EntryId) -> Option<usize> {
        let node = self.outline.node_of[id]?;
        let stands_in = |above: &usize| {
            matches!(
                self.outline.nodes[*above].kind,
                Kind::Fold { identical: true }
            ) && !self.is_open(*above)
        };
        Some(
            self.outline.nodes[node]
                .parent
                .filter(stands_in)
                .unwrap_or(node),
        )
    }

    pub fn move_by(&mut self, rows: isize) {
        self.cursor = self
            .cursor
            .saturating_add_signed(rows)
            .min(self.rows.len().saturating_sub(1));
    }

    /// `matches` has an answer for each entry.
    pub fn filter(&mut self, review: &Review, matches: Option<&[bool]>) {
        let current = self.node();
        self.filtered = matches.map(|entry_matches| {
            let nodes = &self.outline.nodes;
            let matches: Vec<_> = (0..nodes.len())
                .map(|at| self.outline.entry(at).is_some_and(|id| entry_matches[id]))
                .collect();
            let (mut shown, mut open) = (matches.clone(), vec![false; nodes.len()]);
            let mut hidden = Counts::default();
            for at in (0..nodes.len()).rev() {
                match (shown[at], nodes[at].parent, self.outline.entry(at)) {
                    (true, Some(parent), _) => (shown[parent], open[parent]) = (true, true),
                    (false, _, Some(id)) => hidden.add(review.entries[id].effect),
                    _ => {}
                }
            }
            Filtered {
                shown,
                matches,
                open,
                hidden,
            }
        });
        self.lay_out(current);
        match (&self.filtered, current) {
            (None, Some(node)) => self.go_to(node),
            (Some(_), _) if !self.node().is_some_and(|node| self.is_match(node)) => {
                self.cursor = self
                    .rows
                    .iter()
                    .position(|node| self.is_match(*node))
                    .unwrap_or(0);
            }
            _ => {}
        }
    }

    /// The changes that the rows from `first` to `last` stand for, without those filtered out.
    pub fn selection(&self, first: usize, last: usize) -> Vec<EntryId> {
        let rows = self
            .rows
            .get(first.min(last)..=first.max(last))
            .unwrap_or_default();
        let mut seen = HashSet::new();
        let is_in_view = |id: &EntryId| {
            self.filtered.is_none()
                || self.outline.node_of[*id].is_some_and(|node| self.is_match(node))
        };
        let members = rows.iter().flat_map(|node| self.outline.members(*node));
        members
            .filter(is_in_view)
            .filter(|id| seen.insert(*id))
            .collect()
    }

    /// Lists the rows again, leaving the cursor on `node` or on the nearest row above it.
    fn lay_out(&mut self, node: Option<usize>) {
        self.rows.clear();
        let mut at = 0;
        while at < self.outline.nodes.len() {
            let is_shown = self.is_shown(at);
            self.rows.extend(is_shown.then_some(at));
            at = if is_shown && self.is_open(at) {
                at + 1
            } else {
                self.outline.nodes[at].end
            };
        }
        self.cursor = self
            .rows
            .partition_point(|row| Some(*row) <= node)
            .saturating_sub(1);
    }
}
