//! What depends on what, as the state records it: between blocks, and indirect links included.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::resource_of;
use crate::address::{declaration, split_key, split_modules};
use crate::review::StoredState;

/// A resource is named by its first item.
#[derive(Default)]
pub(super) struct Links {
    /// The resources of each block, which has one in each instance of its module.
    resources: FxHashMap<String, Vec<usize>>,
    /// The resources that depend on each block.
    dependents: FxHashMap<String, Vec<usize>>,
}

impl Links {
    pub(super) fn new(state: &StoredState) -> Self {
        let mut links = Self::default();
        let objects: Vec<_> = (0..state.items.len())
            .filter(|at| !state.items[*at].is_output)
            .collect();
        for items in objects.chunk_by(|a, b| resource_of(state, *a) == resource_of(state, *b)) {
            let first = items[0];
            let block = declaration(resource_of(state, first));
            links.resources.entry(block).or_default().push(first);
            let mut lists: Vec<_> = items
                .iter()
                .map(|at| state.items[*at].dependencies())
                .collect();
            lists.dedup_by(|a, b| std::ptr::eq(*a, *b));
            for name in lists.into_iter().flatten().collect::<FxHashSet<_>>() {
                links
                    .dependents
                    .entry(name.clone())
                    .or_default()
                    .push(first);
            }
        }
        links
    }

    /// The resources that an item depends on, and then the blocks of which the state has none.
    pub(super) fn dependencies<'a>(
        &self,
        state: &'a StoredState,
        at: usize,
    ) -> (Vec<usize>, Vec<&'a str>) {
        let (mut stored, mut absent) = (Vec::new(), Vec::new());
        for name in state.items[at].dependencies() {
            match self.resources.get(name) {
                Some(resources) => stored.extend(related(state, at, resources)),
                None => absent.push(name.as_str()),
            }
        }
        (stored, absent)
    }

    pub(super) fn dependents(&self, state: &StoredState, at: usize) -> Vec<usize> {
        let dependents = self.dependents.get(&declaration(resource_of(state, at)));
        related(state, at, dependents.map_or(&[], Vec::as_slice))
    }

    /// The first item of the resource with this address.
    pub(super) fn find(&self, state: &StoredState, address: &str) -> Option<usize> {
        let mut resources = self.resources.get(&declaration(address))?.iter().copied();
        resources.find(|at| resource_of(state, *at) == address)
    }
}

/// Leaves out those in another instance of a module call that `at` lies in.
fn related(state: &StoredState, at: usize, resources: &[usize]) -> Vec<usize> {
    let calls = |at| split_modules(resource_of(state, at)).0;
    let own = calls(at);
    let is_related = |other: &usize| {
        if own.is_empty() {
            return true;
        }
        let other = calls(*other);
        let parting = own.iter().zip(&other).find(|(own, other)| own != other);
        parting.is_none_or(|(own, other)| split_key(own).0 != split_key(other).0)
    };
    resources.iter().copied().filter(is_related).collect()
}
