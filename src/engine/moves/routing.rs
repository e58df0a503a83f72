//! Gives stored objects the addresses that the configuration has for them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::statement::{self, Extent, Statement};
use planwalk_lang::addr::{
    ConfigResource, InstanceKey, LocalResource, ModuleInstance, ProviderConfig, Resource,
    ResourceInstance,
};
use planwalk_lang::config::{Config, Repetition};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;

/// Where each moved instance came from, by its new address.
pub(crate) type Moves = BTreeMap<ResourceInstance, Origin>;

pub(crate) struct Origin {
    pub address: ResourceInstance,
    pub provider: ProviderConfig,
}

/// Where one stored instance is sent.
struct Route<'a> {
    from: ResourceInstance,
    to: ResourceInstance,
    hops: usize,
    /// The last statement that moved it. An implied move has none.
    last: Option<&'a Statement>,
}

struct Router<'a> {
    config: &'a Config,
    for_modules: Vec<&'a Statement>,
    for_resources: FxHashMap<&'a LocalResource, Vec<&'a Statement>>,
    mentioned: FxHashSet<ConfigResource>,
}

/// Moves objects to the addresses that the configuration has for them.
pub(crate) fn apply(config: &Config, state: &mut State, diagnostics: &mut Diagnostics) -> Moves {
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
    // All leave before any arrives, so that one object can take the place of another.
    let removed: Vec<_> = routes
        .into_iter()
        .filter_map(|route| {
            let provider = state.resources.get(&route.from.resource)?.provider.clone();
            Some((state.remove_instance(&route.from)?, provider, route))
        })
        .collect();
    let mut moves = Moves::new();
    for (instance, provider, route) in removed {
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
        // Deeper modules move first, because moving their parent changes the address that names
        // them.
        router
            .for_modules
            .sort_by_key(|statement| std::cmp::Reverse(statement.depth()));
        for group in router.for_resources.values_mut() {
            group.sort_by_key(|statement| statement.extent() == Extent::Resource);
        }
        router
    }

    /// The old and new key, if `count` may have been added or dropped with no `moved` block.
    fn implied(&self, resource: &Resource) -> Option<(InstanceKey, InstanceKey)> {
        let declaration = resource.config();
        if self.mentioned.contains(&declaration) {
            return None;
        }
        match self.config.resource(&declaration)?.repetition {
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
        if route.to == route.from {
            return None;
        }
        Some(route)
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
                diagnostics.push(collision_warning(route));
            }
            free
        });
        if routes.len() == count {
            break;
        }
    }
    routes
}

fn collision_warning(route: &Route<'_>) -> Diagnostic {
    Diagnostic::warning("Object cannot be moved")
        .detail(format!(
            "{} stays where it is, because the state already has something at {}.",
            route.from, route.to
        ))
        .help(
            "It will be destroyed if nothing declares it. `planwalk state mv` or `state rm` can \
             settle this first.",
        )
        .at(route.last.map(|statement| statement.span))
}
