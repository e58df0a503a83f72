//! Expands the declaration graph to one step for each module instance, and adds the steps of each change.

use super::change_index::ChangeIndex;
use super::steps::{EdgeReason, NodeInstance, Steps};
use crate::declarations::{Declarations, Kind, Link, ResourceNode};
use crate::evaluation::{ModuleInstanceScope, ModuleInstanceScopes};
use crate::graph::NodeId;
use crate::plan::{Action, Plan, Step, StepId};
use planwalk_lang::addr::Mode;

struct Expander<'a> {
    steps: &'a mut Steps<EdgeReason>,
    graph: &'a Declarations,
    module_instances: &'a ModuleInstanceScopes,
    plan: &'a Plan,
    index: &'a ChangeIndex<'a>,
    /// By node, the step that starts it in its module's first instance. The steps for the other
    /// instances follow that one.
    entries: Vec<StepId>,
    /// The same for the step that ends it.
    exits: Vec<StepId>,
}

pub(super) fn add_steps(
    steps: &mut Steps<EdgeReason>,
    graph: &Declarations,
    module_instances: &ModuleInstanceScopes,
    plan: &Plan,
    index: &ChangeIndex<'_>,
) {
    let mut expander = Expander {
        steps,
        graph,
        module_instances,
        plan,
        index,
        entries: Vec::new(),
        exits: Vec::new(),
    };
    for node in graph.dag.ids() {
        expander.add_evaluations(node);
    }
    for (node, declaration) in graph.dag.nodes() {
        if let Some(resource) = stored_resource(graph, node) {
            for module_instance in module_instances.of(declaration.module) {
                expander.add_apply_steps(node, resource, module_instance);
            }
        }
    }
    expander.add_destroy_steps();
    for (node, declaration) in graph.dag.nodes() {
        for module_instance in module_instances.of(declaration.module) {
            expander.follow_references(node, module_instance);
        }
    }
    expander.run_checks_last();
}

/// Whether an apply has anything to evaluate for a node. Any other node becomes a gate.
pub(super) fn is_evaluated(kind: &Kind) -> bool {
    !matches!(
        kind,
        Kind::CallOutput(..) | Kind::Done(_) | Kind::Import(_) | Kind::Imports(_) | Kind::Orphan(_)
    )
}

/// A resource whose instances have changes. An ephemeral one is only evaluated.
pub(super) fn stored_resource(graph: &Declarations, node: NodeId) -> Option<&ResourceNode> {
    graph
        .resource(node)
        .filter(|resource| resource.address.local.mode != Mode::Ephemeral)
}

impl Expander<'_> {
    /// Adds a step for each instance of the node's module, and returns the first.
    fn add_each(&mut self, node: NodeId, step: fn(NodeInstance) -> Step<NodeInstance>) -> StepId {
        let first = self.steps.dag.ids().end;
        for ordinal in 0..self.module_instances.of(self.graph.dag[node].module).len() {
            self.steps.add(step(NodeInstance { node, ordinal }));
        }
        first
    }

    fn add_evaluations(&mut self, node: NodeId) {
        let entry = if is_evaluated(&self.graph.dag[node].kind) {
            self.add_each(node, Step::Evaluate)
        } else {
            self.add_each(node, |_| Step::Gate)
        };
        let exit = match stored_resource(self.graph, node) {
            Some(_) => self.add_each(node, Step::Publish),
            None => entry,
        };
        self.entries.push(entry);
        self.exits.push(exit);
    }

    /// Makes `step` wait for the configuration of a change's provider.
    fn wait_for_provider(&mut self, step: StepId, change: usize) {
        if let Some(&node) = self
            .graph
            .providers
            .get(&self.plan.changes[change].provider)
            && !self
                .module_instances
                .of(self.graph.dag[node].module)
                .is_empty()
        {
            self.steps
                .dag
                .order(self.entries[node], step, EdgeReason::Provider);
        }
    }

    fn add_apply_steps(
        &mut self,
        node: NodeId,
        resource: &ResourceNode,
        module_instance: &ModuleInstanceScope,
    ) {
        let plan = self.plan;
        let ordinal = module_instance.ordinal;
        let entry = self.entries[node] + ordinal;
        let exit = self.exits[node] + ordinal;
        let changes = self
            .index
            .of(&resource.address.local.in_instance(&module_instance.address));
        let mut changes = changes
            .filter(|change| plan.changes[*change].action.has_apply_step())
            .peekable();
        match changes.peek() {
            None => self.steps.dag.order(entry, exit, EdgeReason::Group),
            Some(first) => self.wait_for_provider(entry, *first),
        }
        for change in changes {
            let step = self.steps.add(Step::Apply {
                at: NodeInstance { node, ordinal },
                change,
                create_before_destroy: plan.changes[change].create_before_destroy,
            });
            self.steps.dag.order(entry, step, EdgeReason::Reference);
            self.steps.dag.order(step, exit, EdgeReason::Group);
        }
    }

    fn add_destroy_steps(&mut self) {
        for (index, change) in self.plan.changes.iter().enumerate() {
            if !change.has_destroy_step() {
                continue;
            }
            let destroy = self.steps.add(Step::Destroy { change: index });
            if change.action.destroys() {
                self.wait_for_provider(destroy, index);
            }
            let Some(create) = self.steps.apply_steps[index] else {
                continue;
            };
            if change.action == Action::CreateThenDelete {
                self.steps
                    .dag
                    .order(create, destroy, EdgeReason::Replacement);
            } else {
                self.steps
                    .dag
                    .order(destroy, create, EdgeReason::Replacement);
            }
        }
    }

    fn follow_references(&mut self, node: NodeId, module_instance: &ModuleInstanceScope) {
        let graph = self.graph;
        let then = self.entries[node] + module_instance.ordinal;
        let is_ephemeral = graph.resource(node).is_some() && stored_resource(graph, node).is_none();
        for (first, link) in graph.dag.before(node) {
            // Any other resource waits for its provider only if it has a change.
            if matches!(link, Link::Provider) && !is_ephemeral {
                continue;
            }
            for source in
                self.module_instances
                    .related(graph, module_instance, graph.dag[first].module)
            {
                let step = match (link, stored_resource(graph, first)) {
                    (Link::Instance(_, key), Some(resource)) => {
                        let changes = self
                            .index
                            .of(&resource.address.local.in_instance(&source.address));
                        self.index
                            .find(&changes, key)
                            .and_then(|change| self.steps.apply_steps[change])
                            .unwrap_or(self.entries[first] + source.ordinal)
                    }
                    _ => self.exits[first] + source.ordinal,
                };
                self.steps.dag.order(step, then, EdgeReason::Reference);
            }
        }
    }

    /// The data source of a check must see the world as the apply leaves it.
    fn run_checks_last(&mut self) {
        let is_for_check = |step: &StepId| {
            let resource = self.steps.dag[*step]
                .at()
                .and_then(|at| self.graph.resource(at.node));
            resource.is_some_and(|resource| resource.config.check.is_some())
        };
        let all = self
            .steps
            .apply_steps
            .iter()
            .chain(&self.steps.destroy_steps);
        let (reads, changes): (Vec<_>, Vec<_>) = all.flatten().copied().partition(is_for_check);
        if reads.is_empty() {
            return;
        }
        let gate = self.steps.add(Step::Gate);
        for change in changes {
            self.steps.dag.order(change, gate, EdgeReason::Group);
        }
        for read in reads {
            self.steps.dag.order(gate, read, EdgeReason::Reference);
        }
    }
}
