//! Gives stored objects the addresses that the configuration has for them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::dependencies;
use super::sources::Sources;
use super::statement::{self, Extent, Statement};
use planwalk_lang::addr::{
    InstanceKey, ModuleInstance, ProviderConfig, Resource, ResourceInstance,
};
use planwalk_lang::config::{Config, Repetition};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{ResourceState, State};

/// Where each moved instance came from, by its new address.
pub(crate) type Moves = BTreeMap<ResourceInstance, Origin>;

pub(crate) struct Origin {
    pub address: ResourceInstance,
    pub provider: ProviderConfig,
    /// The key that it had before its last move, if that was an implied one.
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
}

/// Moves objects to the addresses that the configuration has for them.
pub(crate) fn apply(config: &Config, state: &mut State, diagnostics: &mut Diagnostics) -> Moves {
    let statements = statement::collect(config);
    let router = Router {
        config,
        sources: Sources::new(&statements),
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
        let keys = match self.config.resource(&resource.config())?.repetition {
            Repetition::Count(_) => (InstanceKey::None, InstanceKey::Int(0)),
            Repetition::Single => (InstanceKey::Int(0), InstanceKey::None),
            Repetition::ForEach(_) => return None,
        };
        (!self.sources.names(resource)).then_some(keys)
    }

    /// The key that an implied move gives an instance.
    fn implied_key(&self, address: &ResourceInstance) -> Option<InstanceKey> {
        let (old_key, new_key) = self.implied(&address.resource)?;
        (old_key == address.key).then_some(new_key)
    }

    /// `stored` is the resource that has the instance now.
    fn route(&self, from: ResourceInstance, stored: Option<&ResourceState>) -> Option<Route<'a>> {
        let is_taken = |key: &InstanceKey| {
            *key != from.key && stored.is_some_and(|stored| stored.instances.contains_key(key))
        };
        let mut route = Route {
            to: from.clone(),
            from: from.clone(),
            hops: 0,
            last: None,
            implied_from: None,
        };
        // Terraform implies a move where the instance is stored, before any block moves it.
        if let Some(key) = self.implied_key(&from).filter(|key| !is_taken(key)) {
            route.implied_from = Some(std::mem::replace(&mut route.to.key, key));
        }
        let mut used = FxHashSet::default();
        while let Some(statement) = self.sources.next_move(&route.to, &mut used)
            && let Some(to) = statement.destination(&route.to)
        {
            route.to = to;
            route.hops += 1;
            route.last = Some(statement);
            route.implied_from = None;
        }
        // One is also implied where it ends up, although Terraform would destroy it there. A
        // collision is reported, unless it would leave the instance behind when its module moves.
        if let Some(key) = self.implied_key(&route.to)
            && (route.hops == 0 || !is_taken(&key))
        {
            route.implied_from = Some(std::mem::replace(&mut route.to.key, key));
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
    // Terraform fills a module or a resource before it moves anything into a part of it.
    routes.sort_by_key(|route| (route.hops, route.last.map(Statement::extent)));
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
