//! The shape of a tree: its nodes in reading order, without any text.

use std::ops::{Index, Range};

/// Nodes below this depth are indented no further, or a long chain would leave no room for names.
/// It also bounds the length of the widget's identifiers, and how deep the widget recurses.
pub(super) const MAX_INDENT: usize = 9;

pub(crate) struct Node<K> {
    /// What the node stands for. Folds and the cursor follow it when the nodes are replaced.
    pub key: K,
    pub starts_open: bool,
    /// A heading, whose children are its members and do not depend on it.
    pub is_group: bool,
    /// Its row stays in view when the tree scrolls past it.
    pub is_pinned: bool,
    depth: u32,
    parent: Option<u32>,
    /// The parent in the widget, which differs from `parent` below [`MAX_INDENT`].
    item_parent: Option<u32>,
    /// Just past its last descendant, or `u32::MAX` while more can be added.
    end: u32,
}

/// A node is named by its position, so each subtree is one range and nothing here recurses.
pub(crate) struct Nodes<K>(Vec<Node<K>>);

impl<K> Default for Nodes<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K> Index<usize> for Nodes<K> {
    type Output = Node<K>;

    fn index(&self, node: usize) -> &Node<K> {
        &self.0[node]
    }
}

impl<K> Nodes<K> {
    /// Adds the next node in reading order, under the last node with a smaller depth.
    pub(crate) fn push(&mut self, key: K, depth: usize) -> &mut Node<K> {
        let position = self.0.len() as u32;
        let mut parent = position.checked_sub(1);
        while let Some(above) = parent.map(|at| &mut self.0[at as usize])
            && above.depth as usize >= depth
        {
            above.end = position;
            parent = above.parent;
        }
        let (depth, item_parent) = match parent.map(|at| &self.0[at as usize]) {
            None => (0, None),
            Some(above) if (above.depth as usize) < MAX_INDENT => (above.depth + 1, parent),
            Some(above) => (above.depth + 1, above.item_parent),
        };
        self.0.push_mut(Node {
            key,
            starts_open: true,
            is_group: false,
            is_pinned: false,
            depth,
            parent,
            item_parent,
            end: u32::MAX,
        })
    }

    /// Adds a top-level heading over its members, unless there are none.
    pub(crate) fn push_group(
        &mut self,
        key: K,
        starts_open: bool,
        members: impl Iterator<Item = K>,
    ) {
        let mut members = members.peekable();
        if members.peek().is_none() {
            return;
        }
        let heading = self.push(key, 0);
        heading.is_group = true;
        heading.starts_open = starts_open;
        for member in members {
            self.push(member, 1);
        }
    }

    /// Arranges the `listed` items under their `parents`, with siblings in the order listed.
    /// `add` must push the node for an item at the depth that it is given.
    pub(crate) fn from_parents(
        parents: &[Option<usize>],
        listed: impl Iterator<Item = usize>,
        add: impl Fn(&mut Self, usize, usize),
    ) -> Self {
        let mut children = vec![Vec::new(); parents.len()];
        let mut pending = Vec::new();
        for item in listed {
            match parents[item] {
                Some(parent) => children[parent].push(item),
                None => pending.push((item, 0)),
            }
        }
        pending.reverse();
        let mut nodes = Self::default();
        while let Some((item, depth)) = pending.pop() {
            add(&mut nodes, item, depth);
            pending.extend(children[item].iter().rev().map(|child| (*child, depth + 1)));
        }
        nodes
    }

    pub(crate) fn all(&self) -> Range<usize> {
        0..self.0.len()
    }

    pub(crate) fn parent(&self, node: usize) -> Option<usize> {
        Some(self.0[node].parent? as usize)
    }

    pub(crate) fn descendants(&self, node: usize) -> Range<usize> {
        node + 1..self.0.len().min(self.0[node].end as usize)
    }

    pub(crate) fn has_children(&self, node: usize) -> bool {
        !self.descendants(node).is_empty()
    }

    /// How many levels the widget indents a node.
    pub(super) fn indent(&self, node: usize) -> usize {
        MAX_INDENT.min(self.0[node].depth as usize)
    }

    /// The widget's identifier for a node: the items above it, and then itself.
    pub(super) fn identifier(&self, node: usize) -> Vec<usize> {
        let mut path = vec![node; self.indent(node) + 1];
        for level in (1..path.len()).rev() {
            if let Some(parent) = self.0[path[level]].item_parent {
                path[level - 1] = parent as usize;
            }
        }
        path
    }
}
