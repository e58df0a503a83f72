//! The progress of a plan that is still being made.

use std::ops::Range;

use super::{Found, Node, NodeStatus};
use crate::document::Action;
use crate::graph::tree_parents;

#[derive(Default)]
pub struct PlanProgress {
    pub nodes: Vec<Node>,
    pub status: Vec<NodeStatus>,
    /// For each node, its instances once they are known.
    pub instances: Vec<Option<usize>>,
    /// For each node, how many of its objects are planned.
    pub planned: Vec<usize>,
    /// For each node, its entries in `changes`.
    pub changes_of: Vec<Vec<usize>>,
    /// In the order that they were found, so that rows on the screen do not move.
    pub changes: Vec<Found>,
    pub unchanged: usize,
}

impl PlanProgress {
    pub(super) fn outline(&mut self, nodes: Vec<Node>) {
        self.status = vec![NodeStatus::Waiting; nodes.len()];
        self.instances = vec![None; nodes.len()];
        self.planned = vec![0; nodes.len()];
        self.changes_of = vec![Vec::new(); nodes.len()];
        self.nodes = nodes;
    }

    /// Adds the graph of one more root, and says where it is.
    pub(super) fn add_outline(&mut self, nodes: Vec<Node>) -> Range<usize> {
        let first = self.nodes.len();
        for mut node in nodes {
            node.needs.iter_mut().for_each(|need| *need += first);
            self.nodes.push(node);
        }
        let count = self.nodes.len();
        self.status.resize(count, NodeStatus::Waiting);
        self.instances.resize(count, None);
        self.planned.resize(count, 0);
        self.changes_of.resize(count, Vec::new());
        first..count
    }

    /// For the nodes of a root whose walk has ended.
    pub(super) fn skip_pending(&mut self, nodes: Range<usize>) {
        for status in self.status.get_mut(nodes).into_iter().flatten() {
            if matches!(status, NodeStatus::Waiting | NodeStatus::Running) {
                *status = NodeStatus::Skipped;
            }
        }
    }

    pub(super) fn set_status(&mut self, node: usize, status: NodeStatus) {
        if let Some(slot) = self.status.get_mut(node) {
            *slot = status;
        }
    }

    pub(super) fn expand(&mut self, node: usize, instances: usize) {
        if let Some(slot) = self.instances.get_mut(node) {
            *slot.get_or_insert(0) += instances;
        }
    }

    pub(super) fn found(&mut self, found: Found) {
        let node = found.node.filter(|node| *node < self.nodes.len());
        if let Some(node) = node {
            self.planned[node] += 1;
        }
        if found.action == Action::NoOp {
            self.unchanged += 1;
            return;
        }
        if let Some(node) = node {
            self.changes_of[node].push(self.changes.len());
        }
        self.changes.push(found);
    }

    pub(crate) fn done(&self) -> usize {
        self.changes.len() + self.unchanged
    }

    /// The objects known of, and whether more may yet expand.
    pub(crate) fn total(&self) -> (usize, bool) {
        let mut left = 0;
        let mut more = self.nodes.is_empty();
        for node in self.resources().filter(|node| self.is_pending(*node)) {
            more |= self.instances[node].is_none();
            left += self.instances[node]
                .unwrap_or(1)
                .saturating_sub(self.planned[node]);
        }
        (self.done() + left, more)
    }

    pub(crate) fn resources(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.nodes.len()).filter(|node| self.nodes[*node].is_resource)
    }

    /// For each node, the resource under which the dependency tree lists it.
    pub(crate) fn parents(&self) -> Vec<Option<usize>> {
        let needs = |node: usize| self.nodes[node].needs.iter().copied();
        tree_parents(self.nodes.len(), needs, |node| self.nodes[node].is_resource)
    }

    pub(crate) fn is_pending(&self, node: usize) -> bool {
        matches!(self.status[node], NodeStatus::Waiting | NodeStatus::Running)
    }

    /// The nearest thing that holds a node up: a resource, or other work such as a provider's.
    pub(crate) fn waits_for(&self, mut node: usize) -> Option<usize> {
        // The bound is for a graph with a cycle, which is drawn before it is refused.
        for _ in 0..self.nodes.len() {
            node = *self.nodes[node]
                .needs
                .iter()
                .find(|need| self.is_pending(**need))?;
            if self.nodes[node].is_resource || self.status[node] == NodeStatus::Running {
                return Some(node);
            }
        }
        None
    }
}
