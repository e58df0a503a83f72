//! All that has to move in the state when some objects change places.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::judging::Judge;
use super::lists::{List, Lists};
use super::{Pair, is_current_and_managed};
use crate::moves::parts::{self, Part};
use crate::plan::Action;
use crate::planning::trial::Changes;
use planwalk_lang::addr::{InstanceKey, ModuleInstance, ResourceInstance};

/// Where each object goes.
pub(super) type Places = BTreeMap<ResourceInstance, ResourceInstance>;

/// The list within which an object moves, if its address changes in one index and nothing else.
pub(super) fn list_of(from: &ResourceInstance, to: &ResourceInstance) -> Option<List> {
    let (from, to) = (parts::of(from), parts::of(to));
    let at = (from.len() - parts::shared_ending(&from, &to)).checked_sub(1)?;
    let is_index = |address: &[Part]| matches!(address[at], Part::Key(InstanceKey::Int(_)));
    let is_in_list = from.len() == to.len() && from[..at] == to[..at];
    (is_in_list && is_index(&from) && is_index(&to)).then(|| from[..at].to_vec())
}

/// The moves of `pairs`, and those that they bring with them. It is `None` if two objects want one
/// address.
pub(super) fn of_pairs(pairs: &[Pair], changes: &Changes, judge: &Judge) -> Option<Places> {
    let lists = Lists::among(changes.keys().map(|address| &address.instance));
    let mut places = of_dependencies(pairs, changes, &lists, judge);
    places.extend(pairs.iter().map(Pair::ends));
    with_displaced(with_whole_modules(places, changes), changes, &lists)
}

/// In a list, an object takes along what it would lose under its new index, if it would get one
/// that is alike in its place.
fn of_dependencies(pairs: &[Pair], changes: &Changes, lists: &Lists, judge: &Judge) -> Places {
    let mut by_keys = FxHashMap::default();
    for change in changes.values().filter(|it| is_current_and_managed(it)) {
        let address = &change.address.instance;
        by_keys.insert((address.resource.config(), lists.keys(address)), change);
    }
    let mut places = Places::new();
    for pair in pairs {
        let (from, to) = (pair.from.address(), pair.to.address());
        if list_of(from, to).is_none() {
            continue;
        }
        let keys = [from, to].map(|address| lists.keys(address));
        for block in pair.to.change.dependencies.iter() {
            let [old, new] = keys.clone().map(|keys| by_keys.get(&(block.clone(), keys)));
            if let Some((old, new)) = old.zip(new)
                && judge.uses.shows_use_of(&pair.from.change.before, old)
                && !judge.uses.shows_use_of(&pair.to.change.after, old)
                && let Some(used) = Pair::between(judge.trial, old, new).filter(Pair::fits)
            {
                places.extend([used.ends()]);
            }
        }
    }
    places
}

/// Where an object goes to another index of its module, all that stands beside it goes too. A
/// `for_each` key is a name, so what stands under it stays.
fn with_whole_modules(mut places: Places, changes: &Changes) -> Places {
    let mut modules: FxHashMap<ModuleInstance, ModuleInstance> = FxHashMap::default();
    for (from, to) in &places {
        if let Some(list) = list_of(from, to)
            && matches!(list.last(), Some(Part::Call(_)))
        {
            let element = |address| parts::target(&parts::of(address)[..=list.len()]);
            modules.insert(element(from).module().clone(), element(to).module().clone());
        }
    }
    for change in changes.values().filter(|it| is_current_and_managed(it)) {
        let address = &change.address.instance;
        let mut around = std::iter::successors(Some(address.module().clone()), |it| it.parent());
        if let Some((from, to)) = around.find_map(|it| modules.get_key_value(&it))
            && !change.before.is_null()
        {
            let inner = &address.module().steps()[from.steps().len()..];
            let module = to.join(&inner.iter().cloned().collect());
            let resource = address.resource.local.in_instance(&module);
            let place = resource.instance(address.key.clone());
            places.entry(address.clone()).or_insert(place);
        }
    }
    places
}

/// An object whose address is taken goes to the one that its chain of moves has freed. If a new
/// element of a list would inherit it there, it goes past the end of the list.
fn with_displaced(mut places: Places, changes: &Changes, lists: &Lists) -> Option<Places> {
    let targets: BTreeSet<_> = places.values().cloned().collect();
    if targets.len() < places.len() {
        return None;
    }
    let freed = places.keys().filter(|from| !targets.contains(*from));
    for start in freed.cloned().collect::<Vec<_>>() {
        let mut end = &start;
        while let Some(next) = places.get(end) {
            end = next;
        }
        let change = |address: &ResourceInstance| changes.get(&address.current());
        if change(end).is_none_or(|change| change.before.is_null()) {
            continue;
        }
        let place = match list_of(&start, end) {
            Some(list) if change(&start)?.action != Action::Delete => {
                let mut address = parts::of(end);
                if let Part::Key(InstanceKey::Int(index)) = &mut address[list.len()] {
                    *index = index.checked_add(lists.length(&list))?;
                }
                parts::target(&address).to_instance()?
            }
            _ => start.clone(),
        };
        places.insert(end.clone(), place);
    }
    Some(places)
}

pub(super) fn one_after_another(first: &Places, second: &Places) -> Places {
    let arrived: BTreeSet<_> = first.values().collect();
    let mut all = second.clone();
    all.retain(|from, _| !arrived.contains(from));
    for (from, middle) in first {
        all.insert(from.clone(), second.get(middle).unwrap_or(middle).clone());
    }
    all
}
