//! `moved` and `removed` blocks, and the moves that adding or dropping `count` implies.

mod checks;
mod statement;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use checks::{check_sources_are_gone, check_statements};
use statement::{Extent, Statement};

use planwalk_lang::addr::{
    ConfigResource, InstanceKey, LocalResource, ModuleInstance, ModulePath, ProviderConfig,
    Resource, ResourceInstance,
};
use planwalk_lang::config::{Config, Removed, RemovedTarget, Repetition};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;

/// By each moved instance's new address.
pub(super) type Moves = BTreeMap<ResourceInstance, Origin>;

pub(super) struct Origin {
    pub address: ResourceInstance,
    pub provider: ProviderConfig,
}

/// Where one stored instance is sent.
struct Route<'a> {
    from: ResourceInstance,
    to: ResourceInstance,
    hops: usize,
    /// Absent for an implied move.
    last: Option<&'a Statement>,
}

struct Router<'a> {
    config: &'a Config,
    for_modules: Vec<&'a Statement>,
    for_resources: FxHashMap<&'a LocalResource, Vec<&'a Statement>>,
    mentioned: FxHashSet<ConfigResource>,
}

/// Moves objects to the addresses that the configuration has for them.
pub(super) fn apply(config: &Config, state: &mut State, diagnostics: &mut Diagnostics) -> Moves {
    let statements = statement::collect(config);
    let router = Router::new(config, &statements);
    let mut routes = Vec::new();
    for (resource, stored) in &state.resources {
        let implied = router
            .implied(resource)
            .filter(|(from, _)| stored.instances.contains_key(from));
        if implied.is_some() || !statements.is_empty() {
            routes.extend(
                stored.instances.keys().filter_map(|key| {
                    router.route(resource.instance(key.clone()), implied.as_ref())
                }),
            );
        }
    }
    let routes = without_collisions(routes, state, diagnostics);
    let lifted: Vec<_> = routes
        .into_iter()
        .filter_map(|route| {
            let provider = state.resources.get(&route.from.resource)?.provider.clone();
            Some((state.remove_instance(&route.from)?, provider, route))
        })
        .collect();
    let mut moves = Moves::new();
    for (instance, provider, route) in lifted {
        state.set_instance(&route.to, &provider, instance);
        moves.insert(
            route.to,
            Origin {
                address: route.from,
                provider,
            },
        );
    }
    moves
}

impl<'a> Router<'a> {
    fn new(config: &'a Config, statements: &'a [Statement]) -> Self {
        let mut router = Self {
            config,
            for_modules: Vec::new(),
            for_resources: FxHashMap::default(),
            mentioned: FxHashSet::default(),
        };
        for statement in statements {
            match statement.from.resource() {
                Some(from) => router
                    .for_resources
                    .entry(&from.local)
                    .or_default()
                    .push(statement),
                None => router.for_modules.push(statement),
            }
            router.mentioned.extend(statement.declarations());
        }
        // What lies deeper moves first, or the move of its module would take it out of reach.
        router
            .for_modules
            .sort_by_key(|statement| std::cmp::Reverse(statement.depth()));
        router.for_resources.values_mut().for_each(|group| {
            group.sort_by_key(|statement| statement.extent() == Extent::Resource)
        });
        router
    }

    fn implied(&self, resource: &Resource) -> Option<(InstanceKey, InstanceKey)> {
        let declaration = resource.config();
        match self
            .config
            .resource(&declaration)
            .filter(|_| !self.mentioned.contains(&declaration))?
            .repetition
        {
            Repetition::Count(_) => Some((InstanceKey::None, InstanceKey::Int(0))),
            Repetition::Single => Some((InstanceKey::Int(0), InstanceKey::None)),
            Repetition::ForEach(_) => None,
        }
    }

    fn route(
        &self,
        from: ResourceInstance,
        implied: Option<&(InstanceKey, InstanceKey)>,
    ) -> Option<Route<'a>> {
        let mut route = Route {
            to: from.clone(),
            from,
            hops: 0,
            last: None,
        };
        if let Some((_, key)) = implied.filter(|(key, _)| *key == route.to.key) {
            route.to.key = key.clone();
        }
        let mut used: Vec<&Statement> = Vec::new();
        loop {
            let own = self
                .for_resources
                .get(&route.to.resource.local)
                .into_iter()
                .flatten();
            let mut unused = own
                .chain(&self.for_modules)
                .filter(|statement| !used.iter().any(|done| std::ptr::eq(*done, **statement)));
            let Some((statement, to)) =
                unused.find_map(|statement| Some((*statement, statement.destination(&route.to)?)))
            else {
                break;
            };
            used.push(statement);
            route = Route {
                to,
                hops: used.len(),
                last: Some(statement),
                ..route
            };
        }
        (route.to != route.from).then_some(route)
    }
}

/// Leaves out each move to a place that is taken. The object then stays where it is.
fn without_collisions<'a>(
    mut routes: Vec<Route<'a>>,
    state: &State,
    diagnostics: &mut Diagnostics,
) -> Vec<Route<'a>> {
    routes.sort_by_key(|route| route.hops);
    while !routes.is_empty() {
        let leaving: FxHashSet<_> = routes.iter().map(|route| route.from.clone()).collect();
        let mut taken: FxHashSet<_> = state
            .instances()
            .map(|(address, _)| address)
            .filter(|address| !leaving.contains(address))
            .collect();
        let resources: FxHashSet<Resource> = taken
            .iter()
            .map(|address| address.resource.clone())
            .collect();
        let modules: FxHashSet<ModuleInstance> = resources
            .iter()
            .map(|resource| resource.module.clone())
            .collect();
        let count = routes.len();
        routes.retain(|route| {
            let crowded = match route.last.map(Statement::extent) {
                Some(Extent::Module) => modules.contains(route.to.module()),
                Some(Extent::Resource) => resources.contains(&route.to.resource),
                _ => false,
            };
            let free = !crowded && taken.insert(route.to.clone());
            if !free {
                diagnostics.push(
                    Diagnostic::warning("Object cannot be moved")
                        .detail(format!("{} stays where it is, because the state already has something at {}.", route.from, route.to))
                        .help("It will be destroyed if nothing declares it. `planwalk state mv` or `state rm` can settle this first.")
                        .at(route.last.map(|statement| statement.span)),
                );
            }
            free
        });
        if routes.len() == count {
            break;
        }
    }
    routes
}

/// The `removed` block that covers a resource, and the module that holds it. The nearest one wins.
pub(super) fn removal<'a>(
    config: &'a Config,
    resource: &Resource,
) -> Option<(&'a ModulePath, &'a Removed)> {
    let resource = &resource.config();
    let holders = std::iter::successors(Some(resource.module.clone()), ModulePath::parent)
        .filter_map(|path| config.module(&path));
    let covering = holders.flat_map(|holder| {
        let relative = &resource.module.names()[holder.path.names().len()..];
        holder.removed.iter().filter_map(move |removed| {
            let depth = match &removed.from {
                RemovedTarget::Resource(from) => (from.local == resource.local
                    && from.module.names() == relative)
                    .then_some(usize::MAX),
                RemovedTarget::Module(from) => relative
                    .starts_with(from.names())
                    .then(|| holder.path.names().len() + from.names().len()),
            };
            Some((depth?, &holder.path, &**removed))
        })
    });
    covering
        .max_by_key(|(depth, ..)| *depth)
        .map(|(_, holder, removed)| (holder, removed))
}
