//! Objects that have changed places among addresses that stay in use. A `moved` block cannot leave
//! an address that is still declared, so only the state can be edited.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::facts::Sides;
use super::judging::{Judge, Verdict, is_unchanged};
use super::lists::{List, has_index};
use super::places::{self, Places, list_of};
use super::{Pair, Search, is_current_and_managed, matching};
use crate::moves::guards_destroy;
use crate::plan::{Action, Change, Plan, Reason, StateMove};
use crate::planning::trial::Changes;
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::config::Config;

/// The value for [`FoundMoves::in_state`](crate::plan::FoundMoves::in_state).
pub(super) fn find(
    search: &mut Search,
    destroys: &[&Arc<Change>],
    creates: &[&Arc<Change>],
) -> Vec<StateMove> {
    let plan = search.trial.plan;
    let mut places = Places::new();
    // A list that is only updated loses nothing, unless its last element is destroyed too.
    let is_rewritten = |change: &Change| {
        is_rebuilt(change) || (!destroys.is_empty() && is_updated_in_list(change))
    };
    if plan.changes.iter().any(|change| is_rewritten(change)) {
        let ends = destroys.iter().chain(creates);
        let ends: BTreeSet<_> = ends.map(|change| &change.address).collect();
        let changes = plan.changes.iter().filter(|it| is_current_and_managed(it));
        let mut changes: Changes = changes.map(|it| (it.address.clone(), it.clone())).collect();
        let may_move = |change: &Change| {
            is_rebuilt(change) || is_updated_in_list(change) || ends.contains(&change.address)
        };
        while let Some(better) = improve(search, &places, &changes, &may_move) {
            (places, changes) = better;
        }
    }
    as_moves(&places)
}

fn is_rebuilt(change: &Change) -> bool {
    change.action.is_replace() && change.reason == Some(Reason::CannotUpdate)
}

fn is_updated_in_list(change: &Change) -> bool {
    change.action == Action::Update && has_index(&change.address.instance)
}

fn as_moves(places: &Places) -> Vec<StateMove> {
    let moves = places.iter().filter(|(from, to)| from != to);
    let moves = moves.map(|(from, to)| (from.clone(), to.clone()));
    moves.map(|(from, to)| StateMove { from, to }).collect()
}

/// Whether fewer objects are destroyed, or else fewer updated. One that has been put past the end
/// of its list has left it, and counts only in that the total must not grow.
fn is_better(after: &Changes, before: &Changes, plan: &Plan) -> bool {
    let count = |changes: &Changes, counts: &dyn Fn(&Change) -> bool| {
        let current = changes.values().filter(|it| is_current_and_managed(it));
        current.filter(|change| counts(change)).count()
    };
    let destroyed = |changes| count(changes, &|it| it.action.destroys());
    let cost = |changes| {
        (
            count(changes, &|it| {
                it.action.destroys() && plan.change(&it.address).is_some()
            }),
            count(changes, &|it| it.action == Action::Update),
        )
    };
    cost(after) < cost(before) && destroyed(after) <= destroyed(before)
}

/// More moves on top of `places`, which gave `changes`, if they make a better plan.
fn improve(
    search: &mut Search,
    places: &Places,
    changes: &Changes,
    may_move: &dyn Fn(&Change) -> bool,
) -> Option<(Places, Changes)> {
    let movable = || changes.values().filter(|change| may_move(change));
    let old: Vec<_> = movable().filter(|it| !it.before.is_null()).collect();
    let new: Vec<_> = movable().filter(|it| !it.after.is_null()).collect();
    let mut pairs = matching::by_values(&Sides::new(search.trial, &old, &new), &search.judge);
    pairs.retain(|pair| has_changed_places(pair, &search.judge));
    loop {
        keep_lists_that_lose_something(&mut pairs);
        if pairs.is_empty() {
            return None;
        }
        let more = places::of_pairs(&pairs, changes, &search.judge)?;
        let all = places::one_after_another(places, &more);
        let (after, has_errors) = search.plan(&as_moves(&all))?;
        let tried = pairs.len();
        let mut verdicts = search.judge.verdicts(&pairs, &after).into_iter();
        pairs.retain(|_| verdicts.next() == Some(Verdict::Same));
        if pairs.len() < tried {
            continue;
        }
        let harmful = harmful(&search.trial.context.config, &more, changes, &after);
        if harmful.is_empty() {
            let helps = !has_errors
                && is_better(&after, changes, search.trial.plan)
                && !keeps_displaced(&more, &pairs, &after)
                && !disturbs_others(&more, changes, &after);
            return helps.then_some((all, after));
        }
        // The other lists may still be better off.
        let lists: FxHashSet<_> = harmful.iter().map(|(from, to)| list_of(from, to)).collect();
        pairs.retain(|pair| !lists.contains(&list_of_pair(pair)));
        if pairs.len() == tried {
            return None;
        }
    }
}

fn list_of_pair(pair: &Pair) -> Option<List> {
    list_of(pair.from.address(), pair.to.address())
}

/// Names may be meant to change places, so a list moves only if that saves one of its objects.
fn keep_lists_that_lose_something(pairs: &mut Vec<Pair>) {
    let saved = pairs.iter().filter(|it| it.from.change.action.destroys());
    let lists: FxHashSet<_> = saved.map(list_of_pair).collect();
    pairs.retain(|pair| lists.contains(&list_of_pair(pair)));
}

fn has_changed_places(pair: &Pair, judge: &Judge) -> bool {
    let (from, to) = (pair.from.address(), pair.to.address());
    let actions = [pair.from.change.action, pair.to.change.action];
    // Between two free addresses a block can move it, so that search has had its say.
    if from == to || actions == [Action::Delete, Action::Create] {
        return false;
    }
    // Two objects may well be meant to exchange a setting.
    if actions.contains(&Action::Update) {
        return list_of(from, to).is_some() && judge.is_named(pair);
    }
    !pair.to.makes_a_secret() || judge.is_identified(pair) || judge.has_own_text(pair)
}

/// Whether an object that only makes way, and not in a list, is kept under another's name.
fn keeps_displaced(moves: &Places, pairs: &[Pair], after: &Changes) -> bool {
    let paired: FxHashSet<_> = pairs.iter().map(|pair| pair.from.address()).collect();
    moves.iter().any(|(from, to)| {
        let is_kept = (after.get(&to.current())).is_some_and(|it| !it.action.destroys());
        is_kept && !paired.contains(from) && list_of(from, to).is_none()
    })
}

/// Whether an object that does not move, and was left as it is, is now changed.
fn disturbs_others(moves: &Places, before: &Changes, after: &Changes) -> bool {
    let targets: FxHashSet<_> = moves.values().collect();
    after.iter().any(|(address, change)| {
        is_current_and_managed(change)
            && !targets.contains(&address.instance)
            && !moves.contains_key(&address.instance)
            && before.get(address).is_some_and(|it| is_unchanged(it))
            && !is_unchanged(change)
    })
}

/// The moves that take an object from the place that it fits, and leave another to be changed
/// there, or have it destroyed where its block no longer guards it.
fn harmful(config: &Config, moves: &Places, before: &Changes, after: &Changes) -> Places {
    // Where a list has grown or shrunk, the objects follow their elements even if a tag names the index.
    let action = |address: &ResourceInstance| Some(before.get(&address.current())?.action);
    let mut resized = FxHashSet::default();
    for (from, to) in moves {
        if matches!(action(to), Some(Action::Create | Action::Delete) | None) {
            resized.extend(list_of(from, to));
        }
    }
    let mut harmful = Places::new();
    for (from, to) in moves {
        let Some(change) = after.get(&to.current()) else {
            continue;
        };
        let is_shift = list_of(from, to).is_some_and(|it| resized.contains(&it));
        let was_unchanged = before.get(&to.current()).is_some_and(|it| is_unchanged(it));
        let block = from.resource.config();
        let is_harmful = if change.action.destroys() {
            was_unchanged || (block != to.resource.config() && guards_destroy(config, &block))
        } else {
            was_unchanged && !is_shift && !is_unchanged(change)
        };
        if is_harmful {
            harmful.insert(from.clone(), to.clone());
        }
    }
    harmful
}
