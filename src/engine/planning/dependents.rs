//! Which stored objects depend on which others.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::selection::TargetSet;
use crate::declarations::Declarations;
use planwalk_lang::addr::{ConfigResource, ModuleInstance, Resource, ResourceInstance, Target};
use planwalk_lang::state::State;

/// Finds members of a set of resources by the dependency lists that name them. A link inside one
/// module holds within each instance of that module; any other link joins all instances.
pub(super) struct LinkIndex<T>(FxHashMap<ConfigResource, FxHashMap<ModuleInstance, T>>);

impl<T> LinkIndex<T> {
    pub(crate) fn new() -> Self {
        Self(FxHashMap::default())
    }

    pub(crate) fn entry(&mut self, resource: &Resource) -> Entry<'_, ModuleInstance, T> {
        let members = self.0.entry(resource.config()).or_default();
        members.entry(resource.module.clone())
    }

    /// Takes out the members that `dependent` reaches through `dependency`.
    pub(crate) fn take(&mut self, dependent: &Resource, dependency: &ConfigResource) -> Vec<T> {
        let Some(members) = self.0.get_mut(dependency) else {
            return Vec::new();
        };
        if dependency.module == dependent.module.path() {
            return members.remove(&dependent.module).into_iter().collect();
        }
        std::mem::take(members).into_values().collect()
    }

    /// One of the members that `dependent` reaches through `dependency`.
    fn find(&self, dependent: &Resource, dependency: &ConfigResource) -> Option<&T> {
        let members = self.0.get(dependency)?;
        if dependency.module == dependent.module.path() {
            return members.get(&dependent.module);
        }
        members.values().next()
    }
}

/// The stored instances that are targeted or depend on one that is. Each of the latter comes with
/// a resource among them that it depends on.
pub(crate) fn with_dependents(
    graph: &Declarations,
    state: &State,
    targets: &[Target],
) -> FxHashMap<ResourceInstance, Option<Resource>> {
    let targets = TargetSet::new(targets);
    let mut reached = FxHashMap::default();
    let mut index = LinkIndex::<Resource>::new();
    loop {
        let count = reached.len();
        for (address, instance) in state.instances() {
            if reached.contains_key(&address) {
                continue;
            }
            let mut cause = None;
            if !targets.contains(&address) {
                let node = graph.resource_id(&address.resource.config());
                let block = node.and_then(|node| graph.resource(node));
                let declared = block.iter().flat_map(|block| block.dependencies.iter());
                let stored = (instance.objects()).flat_map(|(_, it)| it.dependencies.iter());
                let mut dependencies = stored.chain(declared);
                cause = dependencies.find_map(|it| index.find(&address.resource, it).cloned());
                if cause.is_none() {
                    continue;
                }
            }
            let resource = &address.resource;
            index.entry(resource).or_insert_with(|| resource.clone());
            reached.insert(address, cause);
        }
        if reached.len() == count {
            return reached;
        }
    }
}
