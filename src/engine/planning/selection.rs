//! Which nodes and instances a plan covers: `-target`, `-exclude`, the choices made in a review,
//! and what a destroy needs.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::PlanOptions;
use super::dependents::with_dependents;
use super::held_back::HeldBack;
use super::kept::{KeptScope, nodes_by_resource};
use super::target_set::TargetSet;
use crate::declarations::{Declarations, Kind, ROOT};
use crate::graph::NodeId;
use crate::moves::Moves;
use crate::plan::{LeftOutReason, Mode};
use planwalk_lang::addr::{self, ModuleInstance, ModulePath, Resource, ResourceInstance, Target};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;

pub(super) struct Selection {
    /// By node, whether its configuration is evaluated.
    pub evaluated: Vec<bool>,
    /// By node, whether it takes part, if only for its stored objects.
    pub active: Vec<bool>,
    /// Whether leaving something out leaves out its dependents.
    pub spreads: bool,
    /// The excluded instances that nobody asked to exclude.
    pub held_back: FxHashSet<ResourceInstance>,
    /// Objects that stay although the rest of their instance or block takes part.
    pub spared: FxHashSet<addr::Object>,
    /// By node, whether it sets `create_before_destroy`, or a targeted node that depends on it does.
    pub creates_before_destroy: Vec<bool>,
    /// By node, whether only its targeted instances take part. A node that a target merely
    /// depends on takes part whole.
    filtered: Vec<bool>,
    targets: TargetSet,
    excludes: TargetSet,
    /// Set when only some changes are kept. A destroy plan adds them to `targets` instead.
    kept: Option<KeptScope>,
}

fn root_variables(graph: &Declarations) -> impl Iterator<Item = NodeId> {
    let nodes = graph.modules[ROOT].nodes.clone();
    nodes.filter(|node| matches!(graph.dag[*node].kind, Kind::Variable(_)))
}

impl Selection {
    fn of_nodes(graph: &Declarations, active: Vec<bool>) -> Self {
        let setters = graph.dag.ids().filter(|node| {
            let resource = graph.resource(*node);
            active[*node] && resource.is_some_and(|it| it.config.lifecycle.create_before_destroy)
        });
        Self {
            creates_before_destroy: graph.dag.upstream(setters),
            evaluated: active.clone(),
            filtered: vec![false; active.len()],
            active,
            spreads: false,
            held_back: FxHashSet::default(),
            spared: FxHashSet::default(),
            targets: TargetSet::default(),
            excludes: TargetSet::default(),
            kept: None,
        }
    }

    /// `options.excludes` must hold the skipped addresses too.
    pub(crate) fn new(graph: &Declarations, state: &State, options: &PlanOptions) -> Self {
        let mut selection = match options.mode {
            Mode::Destroy => Self::for_destroy(graph, state, options),
            _ if options.targets.is_empty() => {
                Self::of_nodes(graph, vec![true; graph.dag.ids().len()])
            }
            _ => Self::for_targets(graph, &options.targets),
        };
        selection.excludes = TargetSet::new(&options.excludes);
        if options.mode != Mode::Destroy {
            selection.spreads = !options.excludes.is_empty();
            if !options.choices.kept.is_empty() {
                selection.narrow(graph, KeptScope::new(graph, &options.choices.kept));
            }
        }
        selection
    }

    pub(super) fn hold_back(&mut self, held_back: &HeldBack) {
        self.held_back.extend(held_back.instances.keys().cloned());
        self.spared.extend(held_back.deletes.keys().cloned());
    }

    /// Selects some nodes and what they need.
    pub(crate) fn upstream_of(graph: &Declarations, nodes: Vec<NodeId>) -> Self {
        Self::of_nodes(
            graph,
            needed_by(graph, root_variables(graph).chain(nodes).collect()),
        )
    }

    fn narrow(&mut self, graph: &Declarations, kept: KeptScope) {
        for node in graph.dag.ids().filter(|node| !kept.needs_node(*node)) {
            self.active[node] = false;
            self.evaluated[node] = false;
        }
        self.kept = Some(kept);
    }

    fn for_targets(graph: &Declarations, targets: &[Target]) -> Self {
        let resources = targets.iter().filter_map(Target::resource);
        let resources: FxHashSet<_> = resources.map(Resource::config).collect();
        let modules: FxHashSet<_> = (targets.iter())
            .filter(|target| matches!(target, Target::Module(_)))
            .map(|target| target.module().path())
            .collect();
        let names_module = |path: &ModulePath| {
            let mut outwards = std::iter::successors(Some(path.clone()), ModulePath::parent);
            !modules.is_empty() && outwards.any(|path| modules.contains(&path))
        };
        let is_named = |node: NodeId| {
            let address = match &graph.dag[node].kind {
                Kind::Import(import) => Some(&import.to.resource),
                _ => graph.block(node),
            };
            address.is_some_and(|it| resources.contains(it) || names_module(&it.module))
        };
        let named: Vec<_> = graph.dag.ids().map(is_named).collect();
        let mut roots: Vec<_> = graph.dag.ids().filter(|node| named[*node]).collect();
        let needed = needed_by(graph, roots.clone());
        roots.extend(outputs_of_only(graph, &needed));
        Self {
            filtered: named,
            targets: TargetSet::new(targets),
            ..Self::of_nodes(graph, needed_by(graph, roots))
        }
    }

    /// A destroy evaluates only what its providers' configurations need.
    fn for_destroy(graph: &Declarations, state: &State, options: &PlanOptions) -> Self {
        // Absent if everything is destroyed.
        let mut destroyed: Option<FxHashSet<addr::Object>> = None;
        for targets in [&options.targets, &options.choices.kept] {
            if targets.is_empty() {
                continue;
            }
            let mut reached = with_dependents(state, targets);
            if let Some(earlier) = &destroyed {
                reached.retain(|object, _| earlier.contains(object));
            }
            destroyed = Some(reached.into_keys().collect());
        }
        let blocks: FxHashSet<_> = match &destroyed {
            Some(destroyed) => destroyed
                .iter()
                .map(|it| it.instance.resource.config())
                .collect(),
            None => state.resources.keys().map(Resource::config).collect(),
        };
        let block = |node: NodeId| graph.block(node).filter(|it| blocks.contains(it));
        let mut roots = Vec::new();
        // As in Terraform, it is the refresh that checks every variable.
        if !options.skip_refresh && !state.resources.is_empty() {
            roots.extend(root_variables(graph));
        }
        for node in graph.dag.ids() {
            if block(node).is_some_and(|address| address.local.mode == addr::Mode::Managed) {
                let needed = graph.dag.before(node).map(|(first, _)| first);
                roots.extend(needed.filter(|it| matches!(graph.dag[*it].kind, Kind::Provider(..))));
            }
        }
        let evaluated = needed_by(graph, roots);
        let mut targets = TargetSet::default();
        for object in destroyed.iter().flatten() {
            targets.add_instance(object.instance.clone());
        }
        Self {
            active: (graph.dag.ids())
                .map(|node| evaluated[node] || block(node).is_some())
                .collect(),
            filtered: vec![destroyed.is_some(); evaluated.len()],
            targets,
            ..Self::of_nodes(graph, evaluated)
        }
    }

    pub(crate) fn is_excluded(&self, instance: &ResourceInstance) -> bool {
        self.excludes.contains(instance)
    }

    /// A last step without a key asks about the whole call.
    pub(crate) fn excludes_module(&self, module: &ModuleInstance) -> bool {
        self.excludes.contains_module(module)
    }

    /// Whether the targets and the kept changes cover an instance of an active node.
    fn is_targeted(&self, node: NodeId, instance: &ResourceInstance) -> bool {
        (!self.filtered[node] || self.targets.contains(instance))
            && (self.kept.as_ref()).is_none_or(|kept| kept.admits(node, instance))
    }

    pub(crate) fn admits(&self, node: NodeId, instance: &ResourceInstance) -> bool {
        self.is_targeted(node, instance) && !self.is_excluded(instance)
    }

    pub(crate) fn admits_object(&self, node: NodeId, object: &addr::Object) -> bool {
        self.admits(node, &object.instance) && !self.spared.contains(object)
    }

    /// Prefers a reason that names an exclusion the user asked for to one that names a held-back
    /// instance, which is only a consequence.
    pub(crate) fn best_reason(
        &self,
        reasons: impl Iterator<Item = Arc<LeftOutReason>>,
    ) -> Option<Arc<LeftOutReason>> {
        let mut first = None;
        for reason in reasons {
            match &*reason {
                LeftOutReason::DependsOnExcluded(it) if self.held_back.contains(it) => {
                    _ = first.get_or_insert(reason)
                }
                _ => return Some(reason),
            }
        }
        first
    }

    /// Whether an active node is evaluated in this instance of its module.
    pub(crate) fn covers(&self, node: NodeId, module: &ModuleInstance) -> bool {
        (self.kept.as_ref()).is_none_or(|kept| kept.needs_in(node, module))
    }

    /// A test for whether an instance would be planned if nothing were excluded.
    pub(crate) fn targeted<'a>(
        &'a self,
        graph: &'a Declarations,
    ) -> impl Fn(&ResourceInstance) -> bool + 'a {
        let nodes = nodes_by_resource(graph);
        move |instance| {
            let node = nodes.get(&instance.resource.config());
            node.is_some_and(|node| self.active[*node] && self.is_targeted(*node, instance))
        }
    }
}

/// Marks some nodes and all that they wait for. A resource that has left a module is destroyed only
/// if it is asked for, however much waits for that module.
fn needed_by(graph: &Declarations, mut pending: Vec<NodeId>) -> Vec<bool> {
    let mut needed = vec![false; graph.dag.ids().len()];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut needed[node], true) {
            let earlier = graph.dag.before(node).map(|(first, _)| first);
            pending.extend(earlier.filter(|it| !matches!(graph.dag[*it].kind, Kind::Orphan(_))));
        }
    }
    needed
}

/// The root outputs that read at least one resource, and only resources that are selected.
fn outputs_of_only(graph: &Declarations, selected: &[bool]) -> Vec<NodeId> {
    let resources = (graph.dag.ids()).filter(|node| graph.resource(*node).is_some());
    let (selected, others): (Vec<_>, Vec<_>) = resources.partition(|node| selected[*node]);
    let reads_selected = graph.dag.downstream(selected);
    let reads_other = graph.dag.downstream(others);
    let nodes = graph.modules[ROOT].nodes.clone();
    nodes
        .filter(|node| matches!(graph.dag[*node].kind, Kind::Output(_)))
        .filter(|node| reads_selected[*node] && !reads_other[*node])
        .collect()
}

/// `-target` must cover every pending move. A choice need not, as it leaves the others for later.
pub(super) fn check_moves_are_covered(targets: &[Target], moves: &Moves) -> Result<(), Diagnostic> {
    if targets.is_empty() {
        return Ok(());
    }
    let covered = TargetSet::new(targets);
    let ends = moves.iter().flat_map(|(to, origin)| [&origin.address, to]);
    let missing: BTreeSet<_> = ends
        .filter(|end| !covered.contains(end))
        .map(|end| format!("\n  -target='{}'", end.resource))
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "A targeted plan must cover both ends of every pending move. Add:{}",
        String::from_iter(missing)
    );
    Err(Diagnostic::error("Targets leave out moved objects").detail(detail))
}
