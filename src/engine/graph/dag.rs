//! A directed graph whose edges say why they exist. An edge points from what goes first.

use std::collections::VecDeque;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

/// Nodes are numbered from zero in the order of adding, so side tables can be plain vectors.
pub(crate) type NodeId = usize;

/// Each node with the reason that it waits for the next; the last waits for the first.
pub(crate) type Cycle<R> = Vec<(NodeId, R)>;

pub(crate) struct Dag<N, R> {
    graph: DiGraph<N, R>,
}

impl<N, R> Default for Dag<N, R> {
    fn default() -> Self {
        Self {
            graph: DiGraph::default(),
        }
    }
}

impl<N, R> Dag<N, R> {
    pub(crate) fn add(&mut self, node: N) -> NodeId {
        self.graph.add_node(node).index()
    }

    pub(crate) fn order(&mut self, first: NodeId, then: NodeId, reason: R) {
        self.graph
            .add_edge(NodeIndex::new(first), NodeIndex::new(then), reason);
    }

    pub(crate) fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.graph.node_count()
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = (NodeId, &N)> {
        self.graph.node_weights().enumerate()
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = (NodeId, NodeId, &R)> {
        self.graph
            .edge_references()
            .map(|edge| (edge.source().index(), edge.target().index(), edge.weight()))
    }

    /// What `node` waits for directly.
    pub(crate) fn before(&self, node: NodeId) -> impl Iterator<Item = (NodeId, &R)> {
        self.graph
            .edges_directed(NodeIndex::new(node), Incoming)
            .map(|edge| (edge.source().index(), edge.weight()))
    }

    /// What waits directly for `node`.
    pub(crate) fn after(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.graph
            .neighbors_directed(NodeIndex::new(node), Outgoing)
            .map(NodeIndex::index)
    }

    /// Marks `roots` and all that they wait for.
    pub(crate) fn upstream(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        self.reach(roots, Incoming)
    }

    /// Marks `roots` and all that waits for them.
    pub(crate) fn downstream(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        self.reach(roots, Outgoing)
    }

    fn reach(
        &self,
        roots: impl IntoIterator<Item = NodeId>,
        direction: petgraph::Direction,
    ) -> Vec<bool> {
        let mut reached = vec![false; self.graph.node_count()];
        let mut pending: Vec<_> = roots.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                pending.extend(
                    self.graph
                        .neighbors_directed(NodeIndex::new(node), direction)
                        .map(NodeIndex::index),
                );
            }
        }
        reached
    }

    /// By node, how many edges lead to it.
    pub(super) fn waiting_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.graph.node_count()];
        for (_, then, _) in self.edges() {
            counts[then] += 1;
        }
        counts
    }

    /// Every node after all that it waits for; `None` where there is a cycle.
    pub(crate) fn sorted(&self) -> Option<Vec<NodeId>> {
        let mut waiting = self.waiting_counts();
        let mut sorted: Vec<_> = self.ids().filter(|node| waiting[*node] == 0).collect();
        let mut next = 0;
        while let Some(&node) = sorted.get(next) {
            next += 1;
            for then in self.after(node) {
                waiting[then] -= 1;
                if waiting[then] == 0 {
                    sorted.push(then);
                }
            }
        }
        if sorted.len() < waiting.len() {
            return None;
        }
        Some(sorted)
    }

    /// For each node, the weight of the heaviest path that starts with it.
    pub(crate) fn longest_paths(&self, weight: impl Fn(NodeId) -> u64) -> Vec<u64> {
        let mut lengths = vec![0; self.graph.node_count()];
        for node in self.sorted().unwrap_or_default().into_iter().rev() {
            lengths[node] = weight(node)
                + self
                    .after(node)
                    .map(|then| lengths[then])
                    .max()
                    .unwrap_or(0);
        }
        lengths
    }

    /// For each node, a number that it shares with exactly the nodes on a cycle with it.
    fn components(&self) -> Vec<usize> {
        let mut component = vec![0; self.graph.node_count()];
        for (number, members) in petgraph::algo::kosaraju_scc(&self.graph).iter().enumerate() {
            for member in members {
                component[member.index()] = number;
            }
        }
        component
    }

    /// Removes the edges that lie on a cycle and that `dispensable` accepts, and counts them.
    pub(crate) fn loosen_cycles(&mut self, dispensable: impl Fn(&R) -> bool) -> usize {
        let component = self.components();
        let before = self.graph.edge_count();
        self.graph.retain_edges(|graph, edge| {
            let on_cycle = graph
                .edge_endpoints(edge)
                .is_some_and(|(a, b)| component[a.index()] == component[b.index()]);
            !(on_cycle && dispensable(&graph[edge]))
        });
        before - self.graph.edge_count()
    }

    /// One shortest cycle through the first node of each strongly connected component.
    pub(crate) fn cycles(&self) -> Vec<Cycle<&R>> {
        let component = self.components();
        let mut seen = vec![false; component.len()];
        self.ids()
            .filter(|node| !std::mem::replace(&mut seen[component[*node]], true))
            .filter_map(|node| self.cycle_through(node, &component))
            .collect()
    }

    fn cycle_through(&self, start: NodeId, component: &[usize]) -> Option<Cycle<&R>> {
        let mut awaited_by: FxHashMap<NodeId, (NodeId, &R)> = FxHashMap::default();
        let mut pending = VecDeque::from([start]);
        while !awaited_by.contains_key(&start) {
            let node = pending.pop_front()?;
            for (first, reason) in self
                .before(node)
                .filter(|(first, _)| component[*first] == component[start])
            {
                awaited_by.entry(first).or_insert_with(|| {
                    pending.push_back(first);
                    (node, reason)
                });
            }
        }
        let mut link = awaited_by[&start];
        let mut cycle = vec![link];
        while link.0 != start {
            link = awaited_by[&link.0];
            cycle.push(link);
        }
        cycle.reverse();
        Some(cycle)
    }
}

impl<N, R> std::ops::Index<NodeId> for Dag<N, R> {
    type Output = N;

    fn index(&self, node: NodeId) -> &N {
        &self.graph[NodeIndex::new(node)]
    }
}

impl<N, R> std::ops::IndexMut<NodeId> for Dag<N, R> {
    fn index_mut(&mut self, node: NodeId) -> &mut N {
        &mut self.graph[NodeIndex::new(node)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_component_gives_its_shortest_cycle() {
        let mut dag = Dag::default();
        for name in ["a", "b", "c", "d", "e"] {
            dag.add(name);
        }
        for (first, then) in [(0, 1), (1, 2), (2, 0), (1, 0), (2, 3), (4, 4)] {
            dag.order(first, then, ());
        }
        let cycles: Vec<Vec<_>> = dag
            .cycles()
            .iter()
            .map(|cycle| cycle.iter().map(|(node, _)| dag[*node]).collect())
            .collect();
        assert_eq!(cycles, [vec!["a", "b"], vec!["e"]]);
    }
}
