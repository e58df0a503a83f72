//! A dependency graph reduced to what is worth drawing, as DOT or Mermaid.

use std::collections::BTreeMap;
use std::fmt::Write;

use petgraph::graph::{DiGraph, NodeIndex};
use planwalk_ui::text::escape;

pub(crate) struct Node {
    pub name: String,
    /// Empty for the root module.
    pub module: String,
}

pub(crate) struct Drawing {
    /// In order of their names.
    nodes: Vec<Node>,
    /// From each node to one that it depends on.
    edges: Vec<(usize, usize)>,
}

impl Drawing {
    /// `edges` go from what is first to what waits for it, and form no cycle. Dependencies are
    /// followed through the nodes that are `None`, and one that a longer path implies is left out.
    pub(crate) fn new(nodes: Vec<Option<Node>>, edges: &[(u32, u32)]) -> Self {
        let is_drawn: Vec<bool> = nodes.iter().map(Option::is_some).collect();
        let direct = direct_dependencies(&is_drawn, edges);
        let mut drawn: Vec<_> = nodes
            .into_iter()
            .enumerate()
            .filter_map(|(index, node)| Some((index, node?)))
            .collect();
        drawn.sort_by(|(_, a), (_, b)| a.name.cmp(&b.name));
        let places: BTreeMap<usize, usize> =
            drawn.iter().map(|(index, _)| *index).zip(0..).collect();
        let mut edges = Vec::new();
        for (index, place) in &places {
            edges.extend(
                direct[*index]
                    .iter()
                    .map(|dependency| (*place, places[dependency])),
            );
        }
        edges.sort_unstable();
        Self {
            nodes: drawn.into_iter().map(|(_, node)| node).collect(),
            edges,
        }
    }

    /// Each module's nodes, as their index and their name inside that module.
    fn by_module(&self) -> BTreeMap<&str, Vec<(usize, &str)>> {
        let mut modules: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, Node { name, module }) in self.nodes.iter().enumerate() {
            let inner = name
                .strip_prefix(module.as_str())
                .and_then(|rest| rest.strip_prefix('.'));
            modules
                .entry(module.as_str())
                .or_default()
                .push((index, inner.unwrap_or(name)));
        }
        modules
    }

    pub(crate) fn dot(&self) -> String {
        let quote = |text: &str| {
            format!(
                "\"{}\"",
                escape(text).replace('\\', "\\\\").replace('"', "\\\"")
            )
        };
        let name = |index: usize| quote(&self.nodes[index].name);
        let mut text =
            "digraph G {\n  rankdir = \"RL\";\n  node [shape = rect, fontname = \"sans-serif\"];\n"
                .to_owned();
        for (module, nodes) in self.by_module() {
            let indent = if module.is_empty() { "  " } else { "    " };
            let lines = nodes.iter().map(|(index, label)| {
                format!("{indent}{} [label={}];\n", name(*index), quote(label))
            });
            let lines: String = lines.collect();
            if module.is_empty() {
                text += &lines;
            } else {
                let (id, label) = (quote(&format!("cluster_{module}")), quote(module));
                let _ = writeln!(
                    text,
                    "  subgraph {id} {{\n    label = {label}\n    fontname = \"sans-serif\"\n{lines}  }}"
                );
            }
        }
        text.extend(
            self.edges
                .iter()
                .map(|(from, to)| format!("  {} -> {};\n", name(*from), name(*to))),
        );
        text + "}\n"
    }

    pub(crate) fn mermaid(&self) -> String {
        let quote = |text: &str| {
            let encode = |c: char| {
                if "\"#&<>`".contains(c) {
                    format!("#{};", c as u32)
                } else {
                    c.to_string()
                }
            };
            format!(
                "\"{}\"",
                escape(text).chars().map(encode).collect::<String>()
            )
        };
        let mut text = "flowchart RL\n".to_owned();
        for (number, (module, nodes)) in self.by_module().into_iter().enumerate() {
            let indent = if module.is_empty() { "  " } else { "    " };
            let lines: String = nodes
                .iter()
                .map(|(index, label)| format!("{indent}n{index}[{}]\n", quote(label)))
                .collect();
            if module.is_empty() {
                text += &lines;
            } else {
                let _ = writeln!(
                    text,
                    "  subgraph m{number}[{}]\n{lines}  end",
                    quote(module)
                );
            }
        }
        text.extend(
            self.edges
                .iter()
                .map(|(from, to)| format!("  n{from} --> n{to}\n")),
        );
        text
    }
}

/// For each node, the nearest drawn nodes that it waits for and that none of the others leads to.
fn direct_dependencies(is_drawn: &[bool], edges: &[(u32, u32)]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::from_edges(edges);
    while graph.node_count() < is_drawn.len() {
        graph.add_node(());
    }
    let order = petgraph::algo::toposort(&graph, None).unwrap_or_default();
    let mut depth = vec![0; is_drawn.len()];
    let mut direct = vec![Vec::new(); is_drawn.len()];
    let mut reached_from = vec![NodeIndex::end(); is_drawn.len()];
    for node in order {
        let mut nearest = Vec::new();
        for before in graph
            .neighbors_directed(node, petgraph::Incoming)
            .map(NodeIndex::index)
        {
            if is_drawn[before] {
                nearest.push(before);
            } else {
                nearest.extend_from_slice(&direct[before]);
            }
        }
        nearest.sort_unstable();
        nearest.dedup();
        // Nothing shallower than the shallowest candidate can lead to one, which keeps the search short.
        let floor = nearest
            .iter()
            .map(|&candidate| depth[candidate])
            .min()
            .unwrap_or(0);
        let mut pending = nearest.clone();
        while let Some(next) = pending.pop() {
            if depth[next] <= floor {
                continue;
            }
            for &implied in &direct[next] {
                if std::mem::replace(&mut reached_from[implied], node) != node {
                    pending.push(implied);
                }
            }
        }
        nearest.retain(|&candidate| reached_from[candidate] != node);
        depth[node.index()] = nearest
            .iter()
            .map(|&candidate| depth[candidate] + 1)
            .max()
            .unwrap_or(0);
        direct[node.index()] = nearest;
    }
    direct
}
