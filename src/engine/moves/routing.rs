//! Gives stored objects the addresses that the configuration has for them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::dependencies;
use super::sources::Sources;
use super::statement::{self, Extent, Statement};
use planwalk_lang::addr::{
    ConfigResource, InstanceKey, ModuleInstance, ProviderConfig, Resource, ResourceInstance,
};
use planwalk_lang::config::{Config, Repetition};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{ResourceState, State};

/// Where each moved instance came from, by its new address.
pub(crate) type Moves = BTreeMap<ResourceInstance, Origin>;

pub(crate) struct Origin {
    pub address: ResourceInstance,
    pub provider: ProviderConfig,
    /// The key that it had before an implied move, if it made one.
    pub implied_from: Option<InstanceKey>,
}

/// Where one stored instance is sent.
struct Route<'a> {
    from: ResourceInstance,
    to: ResourceInstance,
    hops: usize,
    /// The last statement that moved it. An implied move has none.
    last: Option<&'a Statement>,
    implied_from: Option<InstanceKey>,
}

struct Router<'a> {
    config: &'a Config,
    sources: Sources<'a>,
    /// The blocks that a statement names, for which no move is implied.
    mentioned: FxHashSet<ConfigResource>,
}

/// Moves objects to the addresses that the configuration has for them.
pub(crate) fn apply(config: &Config, state: &mut State, diagnostics: &mut Diagnostics) -> Moves {
    let statements = statement::collect(config);
    let router = Router {
        config,
        sources: Sources::new(&statements),
        mentioned: statements
            .iter()
            .flat_map(Statement::declarations)
            .collect(),
    };
    move_doubts_without_objects(&router, state);
    let mut routes = Vec::new();
    for (resource, stored) in &state.resources {
        let implies_move = (router.implied(resource))
            .is_some_and(|(old_key, _)| stored.instances.contains_key(&old_key));
        if implies_move || !statements.is_empty() {
            for key in stored.instances.keys() {
                routes.extend(router.route(resource.instance(key.clone()), Some(stored)));
            }
        }
    }
    let routes = without_collisions(routes, state, diagnostics);
    let ends = routes.iter().map(|route| (&route.from, &route.to));
    dependencies::follow(state, &ends.collect());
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
                implied_from: route.implied_from,
            },
        );
    }
    moves
}

/// A create in doubt goes where its object would have gone. Other doubts follow their objects.
fn move_doubts_without_objects(router: &Router<'_>, state: &mut State) {
    let mut routes = Vec::new();
    for doubt in state.doubts.iter() {
        let address = &doubt.address.instance;
        if state.instance(address).is_none() {
            routes.extend(router.route(address.clone(), None));
        }
    }
    state.move_doubts(routes.iter().map(|route| (&route.from, &route.to)));
}

/// Gives moved instances their old addresses again, which must be free.
pub(crate) fn undo(state: &mut State, moves: &[(&ResourceInstance, &Origin)]) {
    let ends = moves.iter().map(|(now, origin)| (*now, &origin.address));
    dependencies::follow(state, &ends.collect());
    for (now, origin) in moves {
        if let Some(instance) = state.remove_instance(now) {
            state.set_instance(&origin.address, &origin.provider, instance);
        }
    }
}

impl<'a> Router<'a> {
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

    /// `stored` is the resource that has the instance now.
    fn route(&self, from: ResourceInstance, stored: Option<&ResourceState>) -> Option<Route<'a>> {
        let mut route = Route {
            to: from.clone(),
            from,
            hops: 0,
            last: None,
            implied_from: None,
        };
        let mut used = FxHashSet::default();
        while let Some(statement) = self.sources.next_move(&route.to, &mut used)
            && let Some(to) = statement.destination(&route.to)
        {
            route.to = to;
            route.hops += 1;
            route.last = Some(statement);
        }
        // The implied move comes last, as it depends on the block that the instance ends up in.
        if let Some((old_key, new_key)) = self.implied(&route.to.resource)
            && old_key == route.to.key
        {
            // A collision would otherwise leave the instance behind when its module moves.
            let collides = route.hops > 0
                && stored.is_some_and(|stored| stored.instances.contains_key(&new_key));
            if !collides {
                route.to.key = new_key;
                route.implied_from = Some(old_key);
            }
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
