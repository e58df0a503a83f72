//! A tree of changes in reading order. Each subtree is one range of nodes, so that folding,
//! filtering and counting never recurse.

use std::ops::Range;

use super::data::hash_of;
use super::{Counts, EntryId, Review, Root, Styled};
use crate::role::Role;

#[derive(Clone, Debug)]
pub enum Kind {
    /// A heading, with the cause that it stands for if it is one.
    Group(Styled, Option<Root>),
    /// Similar changes that share one row. They are its children.
    Fold {
        identical: bool,
    },
    Entry(EntryId),
    /// All the outputs that change.
    Outputs,
    /// An address that the operator chose to skip, or to keep alone.
    Choice(String),
    /// An index into [`Review::left_out`].
    LeftOut(usize),
    /// An index into [`Review::deferred`].
    Deferred(usize),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub parent: Option<usize>,
    pub depth: usize,
    /// Just past its last descendant.
    pub end: usize,
    /// The changes of this node and its descendants.
    pub counts: Counts,
    /// How many of those changes destroy an object that holds data.
    pub data_losses: usize,
    /// Identifies the node across the plans that this process makes.
    pub key: u64,
    /// A heading over objects that the plan does not change. It always starts closed.
    pub is_secondary: bool,
    /// In an estate, the root that it is in. A node at the top that has one is that root's heading.
    pub estate_root: Option<usize>,
}

#[derive(Default)]
pub struct Outline {
    pub nodes: Vec<Node>,
    /// The node of each entry.
    pub node_of: Vec<Option<usize>>,
}

impl Outline {
    /// Appends a heading with chosen addresses under it.
    pub(crate) fn add_choices(&mut self, label: Styled, addresses: &[String]) {
        let rows = addresses
            .iter()
            .map(|address| (hash_of((&label, address)), Kind::Choice(address.clone())));
        self.add_list(label.clone(), rows.collect());
    }

    /// Appends what the plan leaves out.
    pub(crate) fn add_left_out(&mut self, review: &Review) {
        let mut rows = Vec::new();
        for (at, group) in review.left_out().iter().enumerate() {
            rows.push((hash_of((&group.name, group.label())), Kind::LeftOut(at)));
        }
        self.add_list(Styled::new(Role::Warning, "Left out"), rows);
    }

    /// Appends what waits for a later round. An estate has that under its roots already.
    pub(crate) fn add_deferred(&mut self, review: &Review) {
        if review.is_estate() {
            return;
        }
        let groups = review.deferred().iter().enumerate();
        let rows = groups.map(|(at, it)| (hash_of((&it.name, "deferred")), Kind::Deferred(at)));
        self.add_list(deferred_heading(), rows.collect());
    }

    /// Whether a node is the heading over that.
    pub(crate) fn heads_deferred(&self, node: usize) -> bool {
        let first = self.children(Some(node)).next();
        first.is_some_and(|at| matches!(self.nodes[at].kind, Kind::Deferred(_)))
    }

    /// Appends a heading over rows that stand for no change. Each row comes with its key.
    fn add_list(&mut self, label: Styled, rows: Vec<(u64, Kind)>) {
        if rows.is_empty() {
            return;
        }
        let heading = self.nodes.len();
        let node = |key, kind, parent: Option<usize>, end| Node {
            kind,
            parent,
            depth: usize::from(parent.is_some()),
            end,
            counts: Counts::default(),
            data_losses: 0,
            key,
            is_secondary: false,
            estate_root: None,
        };
        let end = heading + 1 + rows.len();
        self.nodes
            .push(node(hash_of(&label), Kind::Group(label, None), None, end));
        for (at, (key, kind)) in rows.into_iter().enumerate() {
            self.nodes
                .push(node(key, kind, Some(heading), heading + at + 2));
        }
    }

    /// Whether a node is the heading over what the plan leaves out.
    pub(crate) fn heads_left_out(&self, node: usize) -> bool {
        let first = self.children(Some(node)).next();
        first.is_some_and(|at| matches!(self.nodes[at].kind, Kind::LeftOut(_)))
    }

    /// The root of an estate whose heading a node is.
    pub(crate) fn headed_root(&self, node: usize) -> Option<usize> {
        let node = &self.nodes[node];
        node.estate_root.filter(|_| node.parent.is_none())
    }

    pub(crate) fn subtree(&self, node: usize) -> Range<usize> {
        node..self.nodes[node].end
    }

    /// With `None`, the top-level nodes.
    pub(crate) fn children(&self, node: Option<usize>) -> impl Iterator<Item = usize> + '_ {
        let range = node.map_or(0..self.nodes.len(), |node| node + 1..self.nodes[node].end);
        let first = Some(range.start).filter(|first| *first < range.end);
        std::iter::successors(first, move |at| {
            Some(self.nodes[*at].end).filter(|next| *next < range.end)
        })
    }

    pub(crate) fn entry(&self, node: usize) -> Option<EntryId> {
        match self.nodes[node].kind {
            Kind::Entry(id) => Some(id),
            _ => None,
        }
    }

    /// The changes that a row stands for: its own, a fold's members, or all under a heading.
    pub fn members(&self, node: usize) -> Vec<EntryId> {
        match self.nodes[node].kind {
            Kind::Entry(id) => vec![id],
            Kind::Fold { .. } => self
                .children(Some(node))
                .filter_map(|at| self.entry(at))
                .collect(),
            _ => self.subtree(node).filter_map(|at| self.entry(at)).collect(),
        }
    }
}

pub(super) fn deferred_heading() -> Styled {
    Styled::new(Role::Warning, "Deferred to a later round")
}

/// Collects nodes in any order. Siblings keep the order in which they were attached.
pub(super) struct Builder<'a> {
    review: &'a Review,
    drafts: Vec<Draft>,
    top: Vec<usize>,
}

struct Draft {
    kind: Kind,
    children: Vec<usize>,
    is_secondary: bool,
    estate_root: Option<usize>,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(review: &'a Review) -> Self {
        Self {
            review,
            drafts: Vec::new(),
            top: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, parent: Option<usize>, kind: Kind) -> usize {
        let at = self.drafts.len();
        self.drafts.push(Draft {
            kind,
            children: Vec::new(),
            is_secondary: false,
            estate_root: parent.and_then(|parent| self.drafts[parent].estate_root),
        });
        match parent {
            Some(parent) => self.drafts[parent].children.push(at),
            None => self.top.push(at),
        }
        at
    }

    pub(crate) fn add_secondary(&mut self, label: Styled) -> usize {
        let at = self.add(None, Kind::Group(label, None));
        self.drafts[at].is_secondary = true;
        at
    }

    pub(crate) fn add_estate_root(&mut self, root: usize, label: Styled) -> usize {
        let at = self.add(None, Kind::Group(label, None));
        self.drafts[at].estate_root = Some(root);
        at
    }

    /// Adds a node of another outline, without its children.
    pub(crate) fn add_copy(&mut self, parent: usize, node: &Node) -> usize {
        let at = self.add(Some(parent), node.kind.clone());
        self.drafts[at].is_secondary = node.is_secondary;
        at
    }

    pub(crate) fn add_before_secondary(&mut self, parent: usize, kind: Kind) -> usize {
        let at = self.add(Some(parent), kind);
        let mut children = std::mem::take(&mut self.drafts[parent].children);
        children.sort_by_key(|child| self.drafts[*child].is_secondary);
        self.drafts[parent].children = children;
        at
    }

    pub(crate) fn finish(mut self) -> Outline {
        let review = self.review;
        let mut outline = Outline {
            nodes: Vec::with_capacity(self.drafts.len()),
            node_of: vec![None; review.entries.len()],
        };
        let mut pending: Vec<(usize, Option<usize>)> =
            self.top.iter().rev().map(|at| (*at, None)).collect();
        while let Some((draft, parent)) = pending.pop() {
            let at = outline.nodes.len();
            let above = parent.map(|parent| &outline.nodes[parent]);
            let first_member = self.drafts[draft]
                .children
                .first()
                .map(|child| &self.drafts[*child].kind);
            let mut counts = Counts::default();
            let mut data_losses = 0;
            let key = match (&self.drafts[draft].kind, first_member) {
                (Kind::Entry(id), _) => {
                    outline.node_of[*id] = Some(at);
                    if !review.entries[*id].reads_root {
                        counts.add(review.entries[*id].effect);
                    }
                    data_losses = usize::from(review.entries[*id].loses_data);
                    review.identity(*id)
                }
                (Kind::Fold { .. }, Some(Kind::Entry(id))) => {
                    hash_of(("fold", review.identity(*id)))
                }
                (Kind::Group(label, _), _) => hash_of((label, above.map(|node| node.key))),
                (Kind::Deferred(at), _) => hash_of((&review.deferred()[*at].name, "deferred")),
                _ => hash_of(("outputs", above.map(|node| node.key))),
            };
            let depth = above.map_or(0, |node| node.depth + 1);
            let draft = &mut self.drafts[draft];
            let kind = std::mem::replace(&mut draft.kind, Kind::Outputs);
            outline.nodes.push(Node {
                kind,
                parent,
                depth,
                end: at + 1,
                counts,
                data_losses,
                key,
                is_secondary: draft.is_secondary,
                estate_root: draft.estate_root,
            });
            pending.extend(draft.children.iter().rev().map(|child| (*child, Some(at))));
        }
        for at in (0..outline.nodes.len()).rev() {
            let Node {
                parent,
                end,
                counts,
                data_losses,
                ..
            } = outline.nodes[at];
            if let Some(parent) = parent.map(|parent| &mut outline.nodes[parent]) {
                parent.end = parent.end.max(end);
                parent.counts += counts;
                parent.data_losses += data_losses;
            }
        }
        outline
    }
}
