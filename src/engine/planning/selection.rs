//! Which nodes and instances a plan covers: `-target`, `-exclude`, and what a destroy needs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::PlanOptions;
use crate::declarations::{Declarations, Kind, ROOT};
use crate::graph::NodeId;
use crate::moves::Moves;
use crate::plan::Mode;
use planwalk_lang::addr::{ConfigResource, ModuleInstance, Resource, ResourceInstance, Target};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;

/// Single instances are looked up, since a review may name thousands.
#[derive(Default)]
struct Targets {
    instances: FxHashSet<ResourceInstance>,
    groups: Vec<Target>,
}

impl Targets {
    fn new(targets: &[Target]) -> Self {
        let mut all = Self::default();
        for target in targets {
            match target {
                Target::Instance(instance) => drop(all.instances.insert(instance.clone())),
                group => all.groups.push(group.clone()),
            }
        }
        all
    }

    fn contains(&self, instance: &ResourceInstance) -> bool {
        self.instances.contains(instance)
            || self.groups.iter().any(|group| group.contains(instance))
    }
}

pub(super) struct Selection {
    /// By node: its configuration is evaluated.
    pub evaluated: Vec<bool>,
    /// By node: it takes part, if only for its stored objects.
    pub active: Vec<bool>,
    /// By node: only the targeted instances take part. What a target depends on takes part whole.
    filtered: Vec<bool>,
    targets: Targets,
    excludes: Targets,
    /// Whether leaving something out leaves out its dependents.
    pub spreads: bool,
}

fn declaration(kind: &Kind) -> Option<&ConfigResource> {
    match kind {
        Kind::Resource(resource) => Some(&resource.address),
        Kind::Orphan(address) => Some(address),
        _ => None,
    }
}

fn root_variables(graph: &Declarations) -> impl Iterator<Item = NodeId> {
    graph.modules[ROOT]
        .nodes
        .clone()
        .filter(|node| matches!(graph.dag[*node].kind, Kind::Variable(_)))
}

impl Selection {
    fn of(active: Vec<bool>) -> Self {
        Self {
            evaluated: active.clone(),
            filtered: vec![false; active.len()],
            active,
            targets: Targets::default(),
            excludes: Targets::default(),
            spreads: false,
        }
    }

    pub fn new(graph: &Declarations, state: &State, options: &PlanOptions) -> Self {
        let excludes = Targets::new(&options.excludes);
        let spreads = !options.excludes.is_empty() && options.mode != Mode::Destroy;
        let selection = match options.mode {
            Mode::Destroy => Self::for_destroy(graph, state, &options.targets),
            _ if options.targets.is_empty() => Self::of(vec![true; graph.dag.ids().len()]),
            _ => Self::for_targets(graph, &options.targets),
        };
        Self {
            excludes,
            spreads,
            ..selection
        }
    }

    /// One node and what it needs.
    pub fn upstream_of(graph: &Declarations, node: NodeId) -> Self {
        Self::of(graph.dag.upstream(root_variables(graph).chain([node])))
    }

    fn for_targets(graph: &Declarations, targets: &[Target]) -> Self {
        let is_named = |node: NodeId| {
            let module = &graph.modules[graph.dag[node].module].config.path;
            match &graph.dag[node].kind {
                Kind::Import(import) => targets
                    .iter()
                    .any(|target| target.touches(&import.to.resource)),
                kind => targets.iter().any(|target| {
                    declaration(kind).map_or_else(
                        || target.touches_module(module),
                        |address| target.touches(address),
                    )
                }),
            }
        };
        let named: Vec<_> = graph.dag.ids().map(is_named).collect();
        let mut roots: Vec<_> = graph.dag.ids().filter(|node| named[*node]).collect();
        let needed = graph.dag.upstream(roots.iter().copied());
        // An output takes part if it uses resources, and only ones that do.
        let resources = || {
            graph
                .dag
                .ids()
                .filter(|node| graph.resource(*node).is_some())
        };
        let uses_selected = graph
            .dag
            .downstream(resources().filter(|node| needed[*node]));
        let uses_other = graph
            .dag
            .downstream(resources().filter(|node| !needed[*node]));
        let outputs = graph.modules[ROOT]
            .nodes
            .clone()
            .filter(|node| matches!(graph.dag[*node].kind, Kind::Output(_)));
        roots.extend(outputs.filter(|node| uses_selected[*node] && !uses_other[*node]));
        Self {
            filtered: named,
            targets: Targets::new(targets),
            ..Self::of(graph.dag.upstream(roots))
        }
    }

    /// A destroy evaluates only what its providers' configurations need.
    fn for_destroy(graph: &Declarations, state: &State, targets: &[Target]) -> Self {
        let doomed = with_dependents(graph, state, targets);
        let holders: FxHashSet<_> = match &doomed {
            Some(doomed) => doomed
                .iter()
                .map(|instance| instance.resource.config())
                .collect(),
            None => state.resources.keys().map(Resource::config).collect(),
        };
        let holds = |node: &NodeId| {
            declaration(&graph.dag[*node].kind).is_some_and(|address| holders.contains(address))
        };
        let is_managed = |node: &NodeId| {
            declaration(&graph.dag[*node].kind)
                .is_some_and(|address| address.local.mode == planwalk_lang::addr::Mode::Managed)
        };
        let providers = graph
            .dag
            .ids()
            .filter(holds)
            .filter(is_managed)
            .flat_map(|node| graph.dag.before(node).map(|(first, _)| first));
        let providers =
            providers.filter(|node| matches!(graph.dag[*node].kind, Kind::Provider(..)));
        let evaluated = graph.dag.upstream(providers.chain(root_variables(graph)));
        Self {
            active: graph
                .dag
                .ids()
                .map(|node| evaluated[node] || holds(&node))
                .collect(),
            filtered: vec![doomed.is_some(); evaluated.len()],
            targets: Targets {
                instances: doomed.unwrap_or_default(),
                groups: Vec::new(),
            },
            ..Self::of(evaluated)
        }
    }

    pub fn is_excluded(&self, instance: &ResourceInstance) -> bool {
        self.excludes.contains(instance)
    }

    pub fn admits(&self, node: NodeId, instance: &ResourceInstance) -> bool {
        (!self.filtered[node] || self.targets.contains(instance)) && !self.is_excluded(instance)
    }
}

/// Finds members of a set of resources by the dependency lists that name them. A link inside one
/// module holds within each instance of that module; any other link joins all instances.
pub(super) struct LinkIndex<T>(FxHashMap<ConfigResource, FxHashMap<ModuleInstance, T>>);

impl<T> LinkIndex<T> {
    pub fn new() -> Self {
        Self(FxHashMap::default())
    }

    pub fn entry(
        &mut self,
        resource: &Resource,
    ) -> std::collections::hash_map::Entry<'_, ModuleInstance, T> {
        self.0
            .entry(resource.config())
            .or_default()
            .entry(resource.module.clone())
    }

    /// Takes out the members that `dependent` reaches through `dependency`.
    pub fn take(&mut self, dependent: &Resource, dependency: &ConfigResource) -> Vec<T> {
        let Some(members) = self.0.get_mut(dependency) else {
            return Vec::new();
        };
        if dependency.module == dependent.module.path() {
            return members.remove(&dependent.module).into_iter().collect();
        }
        std::mem::take(members).into_values().collect()
    }

    fn reaches(&self, dependent: &Resource, dependency: &ConfigResource) -> bool {
        let members = self.0.get(dependency);
        members.is_some_and(|members| {
            members.contains_key(&dependent.module) || dependency.module != dependent.module.path()
        })
    }
}

/// The stored instances that are targeted or stand on one that is; `None` for no targets.
fn with_dependents(
    graph: &Declarations,
    state: &State,
    targets: &[Target],
) -> Option<FxHashSet<ResourceInstance>> {
    let targets = (!targets.is_empty()).then(|| Targets::new(targets))?;
    let (mut doomed, mut index) = (FxHashSet::default(), LinkIndex::new());
    loop {
        let count = doomed.len();
        for (address, instance) in state.instances() {
            let declared = graph
                .resource_id(&address.resource.config())
                .and_then(|node| graph.resource(node));
            let stored = instance
                .objects()
                .flat_map(|(_, object)| object.dependencies.iter());
            let mut dependencies = stored.chain(
                declared
                    .iter()
                    .flat_map(|resource| resource.dependencies.iter()),
            );
            if targets.contains(&address)
                || dependencies.any(|dependency| index.reaches(&address.resource, dependency))
            {
                index.entry(&address.resource).or_insert(());
                doomed.insert(address);
            }
        }
        if doomed.len() == count {
            return Some(doomed);
        }
    }
}

pub(super) fn check_moves_are_covered(targets: &[Target], moves: &Moves) -> Option<Diagnostic> {
    let covered = (!targets.is_empty()).then(|| Targets::new(targets))?;
    let ends = moves.iter().flat_map(|(to, origin)| [&origin.address, to]);
    let missing: std::collections::BTreeSet<_> = ends
        .filter(|end| !covered.contains(end))
        .map(|end| format!("\n  -target='{}'", end.resource))
        .collect();
    (!missing.is_empty()).then(|| {
        Diagnostic::error("Targets leave out moved objects").detail(format!(
            "A targeted plan must cover both ends of every pending move. Add:{}",
            String::from_iter(missing)
        ))
    })
}
