//! Objects that have changed places among addresses that all stay in use. A `moved` block cannot
//! leave an address that is still declared, so only the state can be edited.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::facts::Sides;
use super::judging::{Verdict, is_unchanged};
use super::{Pair, Search, is_current_and_managed, matching};
use crate::moves::guards_destroy;
use crate::moves::parts::{self, Part};
use crate::plan::{Action, Change, Reason, StateMove};
use crate::planning::trial::Changes;
use planwalk_lang::addr::{InstanceKey, ModuleInstance, ResourceInstance};
use planwalk_lang::config::Config;

/// Where each object goes.
type Places = BTreeMap<ResourceInstance, ResourceInstance>;

/// The value for [`FoundMoves::in_state`](crate::plan::FoundMoves::in_state).
pub(super) fn find(
    search: &mut Search,
    destroys: &[&Arc<Change>],
    creates: &[&Arc<Change>],
) -> Vec<StateMove> {
    let plan = search.trial.plan;
    let mut places = Places::new();
    if plan.changes.iter().any(|change| is_rebuilt(change)) {
        let ends = destroys.iter().chain(creates);
        let ends: BTreeSet<_> = ends.map(|change| &change.address).collect();
        let changes = plan.changes.iter().filter(|it| is_current_and_managed(it));
        let mut changes: Changes = changes.map(|it| (it.address.clone(), it.clone())).collect();
        let may_move = |change: &Change| is_rebuilt(change) || ends.contains(&change.address);
        while let Some(better) = improve(search, &places, &changes, &may_move) {
            (places, changes) = better;
        }
    }
    as_moves(&places)
}

fn is_rebuilt(change: &Change) -> bool {
    change.action.is_replace() && change.reason == Some(Reason::CannotUpdate)
}

fn as_moves(places: &Places) -> Vec<StateMove> {
    let moves = places.iter().filter(|(from, to)| from != to);
    let moves = moves.map(|(from, to)| (from.clone(), to.clone()));
    moves.map(|(from, to)| StateMove { from, to }).collect()
}

fn destroyed(changes: &Changes) -> usize {
    let current = changes.values().filter(|it| is_current_and_managed(it));
    current.filter(|change| change.action.destroys()).count()
}

/// More moves on top of `places`, which gave `changes`, if they leave fewer objects destroyed.
fn improve(
    search: &mut Search,
    places: &Places,
    changes: &Changes,
    may_move: &dyn Fn(&Change) -> bool,
) -> Option<(Places, Changes)> {
    let movable = || changes.values().filter(|change| may_move(change));
    let old: Vec<_> = movable().filter(|it| it.action.destroys()).collect();
    let new = movable().filter(|it| it.action == Action::Create || it.action.is_replace());
    let sides = Sides::new(search.trial, &old, &new.collect::<Vec<_>>());
    let mut pairs = matching::by_values(&sides, &search.judge);
    pairs.retain(|pair| pair.from.address() != pair.to.address());
    while !pairs.is_empty() {
        let more = with_displaced(with_whole_modules(&pairs, changes), changes)?;
        let all = one_after_another(places, &more);
        let (after, has_errors) = search.plan(&as_moves(&all))?;
        let tried = pairs.len();
        let mut verdicts = search.judge.verdicts(&pairs, &after).into_iter();
        pairs.retain(|_| verdicts.next() == Some(Verdict::Same));
        if pairs.len() == tried {
            let config = &search.trial.context.config;
            let helps = !has_errors
                && destroyed(&after) < destroyed(changes)
                && !does_harm(config, &more, changes, &after);
            return helps.then_some((all, after));
        }
    }
    None
}

/// Whether a move takes an object from the place that it fits, and leaves another to be changed
/// there, or has it destroyed where its block no longer guards it.
fn does_harm(config: &Config, moves: &Places, before: &Changes, after: &Changes) -> bool {
    // Where a list has grown or shrunk, the objects follow their elements even if a tag names the index.
    let action = |address: &ResourceInstance| Some(before.get(&address.current())?.action);
    let is_shift = moves
        .values()
        .any(|to| matches!(action(to), Some(Action::Create | Action::Delete)));
    moves.iter().any(|(from, to)| {
        let Some(change) = after.get(&to.current()) else {
            return false;
        };
        let was_unchanged = before.get(&to.current()).is_some_and(|it| is_unchanged(it));
        let block = from.resource.config();
        (was_unchanged && (change.action.destroys() || !(is_shift || is_unchanged(change))))
            || (change.action.destroys()
                && block != to.resource.config()
                && guards_destroy(config, &block))
    })
}

/// Where an object goes to another index of its module, all that stands beside it goes too. A
/// `for_each` key is a name, so what stands under it stays.
fn with_whole_modules(pairs: &[Pair], changes: &Changes) -> Places {
    let mut modules: FxHashMap<ModuleInstance, ModuleInstance> = FxHashMap::default();
    for pair in pairs {
        let (from, to) = (parts::of(pair.from.address()), parts::of(pair.to.address()));
        let end = from.len() - parts::shared_ending(&from, &to);
        let is_module_key = from.len() == to.len()
            && end + 2 <= from.len()
            && matches!(from[..end].last(), Some(Part::Key(InstanceKey::Int(_))))
            && from[..end - 1] == to[..end - 1];
        if is_module_key {
            let [from, to] = [from, to].map(|it| parts::target(&it[..end]).module().clone());
            modules.insert(from, to);
        }
    }
    let mut places = Places::new();
    for change in changes.values().filter(|it| is_current_and_managed(it)) {
        let address = &change.address.instance;
        let mut around = std::iter::successors(Some(address.module().clone()), |it| it.parent());
        if let Some((from, to)) = around.find_map(|it| modules.get_key_value(&it))
            && !change.before.is_null()
        {
            let inner = &address.module().steps()[from.steps().len()..];
            let module = to.join(&inner.iter().cloned().collect());
            let resource = address.resource.local.in_instance(&module);
            places.insert(address.clone(), resource.instance(address.key.clone()));
        }
    }
    places.extend(pairs.iter().map(Pair::ends));
    places
}

/// An object whose address is taken goes to the one that its chain of moves has freed, where the
/// plan destroys it. It is `None` if two objects want one address.
fn with_displaced(mut places: Places, changes: &Changes) -> Option<Places> {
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
        let change = changes.get(&end.current());
        if change.is_some_and(|change| !change.before.is_null()) {
            places.insert(end.clone(), start);
        }
    }
    Some(places)
}

fn one_after_another(first: &Places, second: &Places) -> Places {
    let arrived: BTreeSet<_> = first.values().collect();
    let mut all = second.clone();
    all.retain(|from, _| !arrived.contains(from));
    for (from, middle) in first {
        all.insert(from.clone(), second.get(middle).unwrap_or(middle).clone());
    }
    all
}
