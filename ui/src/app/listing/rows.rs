//! The rows of a list. They are listed anew for each frame, so they hold no text.

use std::collections::HashSet;

use crate::progress::{ChangeId, StepId};

/// What a row stands for. The cursor and the folds follow this, wherever the row moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Group(Group),
    /// A declaration while planning, or a part of the state.
    Node(usize),
    /// A change that the plan has found.
    Found(usize),
    Step(StepId),
    /// Stands for the rest of what a step holds up.
    More(StepId),
    Change(ChangeId),
    Slow(StepId),
    Diagnostic(usize),
    Output(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    Unchanged,
    Waiting,
    Blocked,
    Skipped,
    Done,
    Outputs,
    Slowest,
    Warnings,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub key: Key,
    pub depth: usize,
    /// Whether its fold is open, if it has one.
    pub open: Option<bool>,
    /// How many things it stands for.
    pub count: usize,
    /// It stays in view when the list scrolls past it.
    pub pinned: bool,
    /// The row that it stands under.
    pub parent: Option<Key>,
    /// Bit `n` is set when the guide line at depth `n` goes on below this row.
    pub guides: u32,
}

impl Row {
    pub fn leaf(key: Key, depth: usize) -> Self {
        Self {
            key,
            depth,
            open: None,
            count: 1,
            pinned: false,
            parent: None,
            guides: 0,
        }
    }
}

/// Deeper rows are drawn at this depth, or a long chain would leave no room for names.
pub const MAX_DEPTH: usize = 9;

/// The folds that the user has set, either way.
#[derive(Default)]
pub struct Folds {
    opened: HashSet<Key>,
    closed: HashSet<Key>,
}

impl Folds {
    pub fn set(&mut self, key: Key, open: bool) {
        let (into, from) = match open {
            true => (&mut self.opened, &mut self.closed),
            false => (&mut self.closed, &mut self.opened),
        };
        into.insert(key);
        from.remove(&key);
    }
}

pub struct Rows<'a> {
    rows: Vec<Row>,
    folds: &'a Folds,
    /// While filtering, every fold is open.
    all_open: bool,
}

impl<'a> Rows<'a> {
    pub fn new(folds: &'a Folds, all_open: bool) -> Self {
        Self {
            rows: Vec::new(),
            folds,
            all_open,
        }
    }

    pub fn push(&mut self, key: Key, depth: usize) -> &mut Row {
        self.rows.push_mut(Row::leaf(key, depth))
    }

    /// Adds a row with a fold, and says whether its children are wanted.
    pub fn fold(&mut self, key: Key, depth: usize, count: usize, open: bool) -> bool {
        let open = self.all_open
            || self.folds.opened.contains(&key)
            || (open && !self.folds.closed.contains(&key));
        let row = self.push(key, depth);
        (row.open, row.count) = (Some(open), count);
        open
    }

    /// Adds a heading over its members, unless there are none.
    pub fn group(
        &mut self,
        group: Group,
        count: usize,
        open: bool,
        members: impl Iterator<Item = Key>,
    ) {
        if count > 0 && self.fold(Key::Group(group), 0, count, open) {
            members.for_each(|key| _ = self.push(key, 1));
        }
    }

    pub fn tree(
        &mut self,
        tree: &Tree,
        key: impl Fn(usize) -> Key,
        starts_open: impl Fn(usize) -> bool,
    ) {
        let mut pending: Vec<_> = tree.roots.iter().rev().map(|node| (*node, 0)).collect();
        while let Some((node, depth)) = pending.pop() {
            let children = &tree.children[node];
            if children.is_empty() {
                self.push(key(node), depth);
            } else if self.fold(key(node), depth, 1, starts_open(node)) {
                pending.extend(children.iter().rev().map(|child| (*child, depth + 1)));
            }
        }
    }

    /// Keeps only these rows, as a flat list.
    pub fn retain(&mut self, wanted: impl Fn(Key) -> bool) {
        self.rows.retain(|row| wanted(row.key));
        self.rows
            .iter_mut()
            .for_each(|row| *row = Row::leaf(row.key, 0));
    }

    pub fn finish(mut self) -> Vec<Row> {
        let mut above = Vec::new();
        for row in &mut self.rows {
            above.truncate(row.depth);
            row.parent = above.last().copied();
            above.push(row.key);
        }
        let mut below = 0_u32;
        for row in self.rows.iter_mut().rev() {
            let own = 1 << row.depth.min(MAX_DEPTH);
            row.guides = below & (own | (own - 1));
            below = row.guides | own;
        }
        self.rows
    }
}

/// A graph drawn as a tree: each node stands once, under one of those that it needs.
#[derive(Default)]
pub struct Tree {
    roots: Vec<usize>,
    children: Vec<Vec<usize>>,
}

impl Tree {
    pub fn new(parents: &[Option<usize>], shown: impl Iterator<Item = usize>) -> Self {
        let mut tree = Self {
            roots: Vec::new(),
            children: vec![Vec::new(); parents.len()],
        };
        for node in shown {
            match parents[node] {
                Some(parent) => tree.children[parent].push(node),
                None => tree.roots.push(node),
            }
        }
        tree
    }

    pub fn len(&self) -> usize {
        self.children.len()
    }
}
