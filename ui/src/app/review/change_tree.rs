//! One arrangement of a plan's changes, shown in the shared tree.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::app::tree::{Nodes, TreeView};
use crate::review::outline::{Kind, Outline};
use crate::review::{Counts, EntryId, Review};

/// A first fold with no more children than this opens even if they do not fit.
const ALWAYS_OPENED: usize = 3;

/// A node has the same number in the outline and in the view.
pub(super) struct ChangeTree {
    pub outline: Outline,
    pub view: TreeView<u64>,
    /// The changes that the filter keeps out of sight.
    pub hidden: Counts,
    /// Whether [`Self::open_what_fits`] has run.
    is_fitted: bool,
}

/// Where the cursor goes when a new plan lacks its row. Failing that, it is the first change.
#[derive(Clone, Copy)]
pub(super) enum IfGone<'a> {
    /// The next change that is still there, or else the one before.
    Neighbour,
    FirstOf(&'a FxHashSet<EntryId>),
}

fn nodes_of(outline: &Outline) -> Nodes<u64> {
    let mut nodes = Nodes::default();
    for (at, own) in outline.nodes.iter().enumerate() {
        let node = nodes.push(own.key, own.depth);
        node.starts_open = matches!(own.kind, Kind::Group(..))
            && !own.is_secondary
            && outline.headed_root(at).is_none();
        node.is_group = !matches!(own.kind, Kind::Entry(_));
    }
    nodes
}

impl ChangeTree {
    /// The cursor starts on the first row that is not a heading, or on an estate's first root.
    pub(crate) fn new(outline: Outline) -> Self {
        let mut view = TreeView::default();
        view.set_nodes(nodes_of(&outline), None);
        let is_change = |node: &usize| {
            !matches!(outline.nodes[*node].kind, Kind::Group(..))
                || outline.headed_root(*node).is_some()
        };
        if let Some(node) = view.rows().iter().copied().find(is_change) {
            view.select(node);
        }
        Self {
            outline,
            view,
            hidden: Counts::default(),
            is_fitted: false,
        }
    }

    /// Takes over the folds and cursor of the same tree of an earlier plan.
    pub(crate) fn inherit(&mut self, old: Self, if_gone: IfGone) {
        let has_changes = |tree: &Self, node: usize| {
            let node = &tree.outline.nodes[node];
            node.counts.planned() > 0 || matches!(node.kind, Kind::Outputs)
        };
        let any_changes = |tree: &Self| tree.view.nodes().all().any(|at| has_changes(tree, at));
        // The cursor of a plan with no changes was on nothing worth keeping.
        if !old.is_fitted || (!any_changes(&old) && any_changes(self)) {
            return;
        }
        let keys = self.outline.nodes.iter().map(|node| node.key);
        let node_with: FxHashMap<u64, usize> = keys.zip(0..).collect();
        let successor = |node: usize| node_with.get(&old.outline.nodes[node].key).copied();
        let changing_successor = |node| successor(node).filter(|new| has_changes(self, *new));
        // A change that is no longer needed does not take the cursor among the unchanged.
        let kept = match old.node() {
            Some(node) if has_changes(&old, node) => changing_successor(node),
            Some(node) => successor(node),
            None => None,
        };
        let mut fresh = None;
        let cursor = kept.or_else(|| match if_gone {
            IfGone::Neighbour => {
                let (before, after) = old.view.rows().split_at(old.view.selected_row());
                let mut nearby = after.iter().chain(before.iter().rev());
                nearby.find_map(|node| changing_successor(*node))
            }
            IfGone::FirstOf(ids) => {
                let mut entries = self
                    .view
                    .nodes()
                    .all()
                    .filter_map(|at| self.outline.entry(at));
                fresh = entries.find(|id| ids.contains(id));
                None
            }
        });
        let cursor = cursor.or(self.node());
        // A plan with no fold in common is opened afresh.
        let old_nodes = old.view.nodes();
        self.is_fitted =
            (old_nodes.all()).any(|node| old_nodes.has_children(node) && successor(node).is_some());
        self.view = old.view;
        self.view.set_nodes(nodes_of(&self.outline), None);
        if let Some(node) = fresh.and_then(|id| self.node_showing(id)).or(cursor) {
            self.view.select(node);
        }
    }

    /// On the first frame, opens cascades level by level while they fit in `height` rows.
    pub(crate) fn open_what_fits(&mut self, height: usize) {
        if self.is_fitted || self.view.is_filtered() {
            return;
        }
        self.is_fitted = true;
        self.open_roots_that_fit(height);
        let outline = &self.outline;
        let mut rows = self.view.rows().len();
        let mut candidates: VecDeque<_> = self.view.rows().iter().copied().collect();
        let mut opened = Vec::new();
        while let Some(node) = candidates.pop_front() {
            let is_first = opened.is_empty();
            let children = || outline.children(Some(node));
            let starts_cascade = match outline.nodes[node].kind {
                Kind::Entry(_) => self.view.can_fold(node),
                Kind::Fold { .. } => is_first && children().any(|at| self.view.can_fold(at)),
                _ => false,
            };
            if !starts_cascade {
                continue;
            }
            let count = children().count();
            // The first cascade explains the plan, so it may push other rows off the screen.
            let is_change_in_view = rows <= height && outline.entry(node).is_some();
            // It may not push off the roots of an estate.
            let may_overflow = is_first
                && (is_change_in_view || count <= ALWAYS_OPENED)
                && outline.nodes[node].estate_root.is_none();
            if rows + count > height && !may_overflow {
                break;
            }
            opened.push(node);
            rows += count;
            candidates.extend(children());
        }
        self.view.open(opened);
    }

    /// Opens the roots of an estate from the top, as long as every root keeps its row in view.
    fn open_roots_that_fit(&mut self, height: usize) {
        let outline = &self.outline;
        let roots = outline.children(None);
        for root in roots.filter(|node| outline.headed_root(*node).is_some()) {
            let mut pending: Vec<_> = outline.children(Some(root)).collect();
            if pending.iter().all(|node| outline.nodes[*node].is_secondary) {
                continue;
            }
            let mut rows = self.view.rows().len();
            while let Some(node) = pending.pop() {
                rows += 1;
                if self.view.nodes()[node].starts_open {
                    pending.extend(outline.children(Some(node)));
                }
            }
            if rows > height {
                return;
            }
            self.view.open(vec![root]);
        }
    }

    /// The node under the cursor.
    pub(crate) fn node(&self) -> Option<usize> {
        self.view.selected()
    }

    /// The row that shows an entry's diff: its fold of identical changes while that is closed.
    pub(crate) fn node_showing(&self, id: EntryId) -> Option<usize> {
        let node = self.outline.node_of[id]?;
        if let Some(parent) = self.outline.nodes[node].parent
            && matches!(
                self.outline.nodes[parent].kind,
                Kind::Fold { identical: true }
            )
            && !self.view.is_open(parent)
        {
            return Some(parent);
        }
        Some(node)
    }

    /// `entry_matches` has an answer for each entry, unless there is no filter.
    pub(crate) fn set_filter(&mut self, review: &Review, entry_matches: Option<&[bool]>) {
        let outline = &self.outline;
        let matches = entry_matches.map(|entry_matches| {
            let is_match = |node| outline.entry(node).is_some_and(|id| entry_matches[id]);
            (0..outline.nodes.len()).map(is_match).collect()
        });
        self.view.set_filter(matches);
        self.hidden = (self.view.nodes().all())
            .filter(|node| !self.view.passes_filter(*node))
            .filter_map(|node| outline.entry(node))
            .map(|id| review.entries[id].effect)
            .collect();
    }

    /// The changes that the selected rows stand for, without those that do not match the filter.
    pub(crate) fn selected_changes(&self) -> Vec<EntryId> {
        let is_match = |id: EntryId| {
            !self.view.is_filtered()
                || self.outline.node_of[id].is_some_and(|node| self.view.is_match(node))
        };
        let mut seen = FxHashSet::default();
        (self.view.selected_rows().iter())
            .flat_map(|node| self.outline.members(*node))
            .filter(|id| is_match(*id) && seen.insert(*id))
            .collect()
    }
}
