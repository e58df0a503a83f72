//! Lifts the declaration graph to one step for each module instance, and adds a step for each change.

use super::{ChangeIndex, NodeInstance, Step, StepId, Steps, Why};
use crate::declarations::{Declarations, Kind, Link, ResourceNode};
use crate::evaluation::{ModuleInstanceScope, ModuleInstanceScopes};
use crate::graph::NodeId;
use crate::plan::{Action, Plan};
use planwalk_lang::addr::Mode;

struct Lifter<'a> {
    steps: &'a mut Steps,
    graph: &'a Declarations,
    frames: &'a ModuleInstanceScopes,
    plan: &'a Plan,
    index: &'a ChangeIndex<'a>,
    /// By node, the step that starts it in the first frame. The other frames' steps follow it.
    entries: Vec<StepId>,
    /// The same for the step that ends it.
    exits: Vec<StepId>,
}

pub(super) fn add_steps(
    steps: &mut Steps,
    graph: &Declarations,
    frames: &ModuleInstanceScopes,
    plan: &Plan,
    index: &ChangeIndex<'_>,
) {
    let mut lifter = Lifter {
        steps,
        graph,
        frames,
        plan,
        index,
        entries: Vec::new(),
        exits: Vec::new(),
    };
    graph
        .dag
        .ids()
        .for_each(|node| lifter.add_evaluations(node));
    let sites = || {
        graph
            .dag
            .nodes()
            .flat_map(|(id, node)| frames.of(node.module).iter().map(move |frame| (id, frame)))
    };
    for (node, frame) in sites() {
        if let Some(resource) = stored_resource(graph, node) {
            lifter.add_puts(node, resource, frame);
        }
    }
    lifter.add_drops();
    sites().for_each(|(node, frame)| lifter.follow_references(node, frame));
    lifter.run_checks_last();
}

/// A resource whose instances have changes; an ephemeral one is only evaluated.
fn stored_resource(graph: &Declarations, node: NodeId) -> Option<&ResourceNode> {
    graph
        .resource(node)
        .filter(|resource| resource.address.local.mode != Mode::Ephemeral)
}

impl Lifter<'_> {
    fn add_each(&mut self, node: NodeId, step: fn(NodeInstance) -> Step) -> StepId {
        let first = self.steps.dag.ids().end;
        for frame in 0..self.frames.of(self.graph.dag[node].module).len() {
            self.steps.dag.add(step(NodeInstance { node, frame }));
        }
        first
    }

    fn add_evaluations(&mut self, node: NodeId) {
        let is_gate = matches!(
            self.graph.dag[node].kind,
            Kind::CallOutput(..) | Kind::Done(_) | Kind::Import(_) | Kind::Orphan(_)
        );
        let entry = self.add_each(
            node,
            if is_gate {
                |_| Step::Gate
            } else {
                Step::Evaluate
            },
        );
        let exit = if stored_resource(self.graph, node).is_some() {
            self.add_each(node, Step::Publish)
        } else {
            entry
        };
        self.entries.push(entry);
        self.exits.push(exit);
    }

    fn provider_step(&self, change: usize) -> Option<StepId> {
        let node = *self
            .graph
            .providers
            .get(&self.plan.changes[change].provider)?;
        (!self.frames.of(self.graph.dag[node].module).is_empty()).then(|| self.entries[node])
    }

    fn add_puts(&mut self, node: NodeId, resource: &ResourceNode, frame: &ModuleInstanceScope) {
        let (entry, exit) = (
            self.entries[node] + frame.ordinal,
            self.exits[node] + frame.ordinal,
        );
        let is_put = |change: &usize| {
            !matches!(
                self.plan.changes[*change].action,
                Action::NoOp | Action::Delete | Action::Forget
            )
        };
        let changes: Vec<_> = self
            .index
            .of(&resource.address.local.in_instance(&frame.address))
            .filter(is_put)
            .collect();
        match changes.first() {
            None => self.steps.dag.order(entry, exit, Why::Group),
            Some(first) => self
                .provider_step(*first)
                .into_iter()
                .for_each(|provider| self.steps.dag.order(provider, entry, Why::Provider)),
        }
        for change in changes {
            let put = self.steps.dag.add(Step::Put(
                NodeInstance {
                    node,
                    frame: frame.ordinal,
                },
                change,
            ));
            self.steps.puts[change] = Some(put);
            self.steps.dag.order(entry, put, Why::Reference);
            self.steps.dag.order(put, exit, Why::Group);
        }
    }

    fn add_drops(&mut self) {
        for (index, change) in self
            .plan
            .changes
            .iter()
            .enumerate()
            .filter(|(_, change)| change.action.destroys() || change.action == Action::Forget)
        {
            let drop = self.steps.dag.add(Step::Drop(index));
            self.steps.drops[index] = Some(drop);
            if let Some(provider) = self
                .provider_step(index)
                .filter(|_| change.action.destroys())
            {
                self.steps.dag.order(provider, drop, Why::Provider);
            }
            match (self.steps.puts[index], change.action) {
                (Some(put), Action::CreateThenDelete) => {
                    self.steps.dag.order(put, drop, Why::Replacement)
                }
                (Some(put), _) => self.steps.dag.order(drop, put, Why::Replacement),
                (None, _) => {}
            }
        }
    }

    fn follow_references(&mut self, node: NodeId, frame: &ModuleInstanceScope) {
        let graph = self.graph;
        let then = self.entries[node] + frame.ordinal;
        let needs_provider =
            graph.resource(node).is_some() && stored_resource(graph, node).is_none();
        for (first, link) in graph
            .dag
            .before(node)
            .filter(|(_, link)| needs_provider || !matches!(link, Link::Provider))
        {
            for source in self.frames.related(graph, frame, graph.dag[first].module) {
                let step = match (link, stored_resource(graph, first)) {
                    (Link::Instance(_, key), Some(resource)) => {
                        let changes = self
                            .index
                            .of(&resource.address.local.in_instance(&source.address));
                        self.index
                            .find(&changes, key)
                            .and_then(|change| self.steps.puts[change])
                            .unwrap_or(self.entries[first] + source.ordinal)
                    }
                    _ => self.exits[first] + source.ordinal,
                };
                self.steps.dag.order(step, then, Why::Reference);
            }
        }
    }

    /// The data source of a check looks at the world as the apply leaves it.
    fn run_checks_last(&mut self) {
        let is_for_check = |step: &StepId| matches!(self.steps.dag[*step], Step::Put(site, _) if self.graph.resource(site.node).is_some_and(|resource| resource.config.check.is_some()));
        let (reads, changes): (Vec<_>, Vec<_>) = self
            .steps
            .puts
            .iter()
            .chain(&self.steps.drops)
            .flatten()
            .copied()
            .partition(is_for_check);
        if !reads.is_empty() {
            let gate = self.steps.dag.add(Step::Gate);
            changes
                .into_iter()
                .for_each(|change| self.steps.dag.order(change, gate, Why::Group));
            reads
                .into_iter()
                .for_each(|read| self.steps.dag.order(gate, read, Why::Reference));
        }
    }
}
