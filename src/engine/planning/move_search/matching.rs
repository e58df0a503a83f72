//! Suggesting pairs from values alone. Everything is looked up by hash, and nothing is compared
//! pair by pair.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Fact, FactId, KindId, Side, Sides};
use super::judging::Judge;
use super::{Basis, Pair};
use crate::moves::parts::{self, Part};

/// No side is in two of them.
pub(super) fn by_values(sides: &Sides, judge: &Judge) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for group in alike(sides) {
        match (&group.old[..], &group.new[..]) {
            ([from], [to]) => pairs.push(Pair::new(from, to, Basis::Values)),
            _ => {
                let of_group = by_endings(&group);
                if of_group.is_empty() {
                    pairs.extend(by_module_instance(&group).flat_map(|it| by_endings(&it)));
                }
                pairs.extend(of_group);
            }
        }
    }
    let mut similar = by_unique_facts(&sides.without(&pairs));
    similar.retain(|pair| judge.may_hold(pair));
    pairs.append(&mut similar);
    pairs
}

/// The groups of old and new objects that hold the same values.
pub(super) fn alike(sides: &Sides) -> Vec<Sides> {
    let mut rest = sides.clone();
    rest.new.retain(|side| !side.is_pending);
    // An old object also holds what its provider filled in, which a new one does not know yet.
    let new_facts = rest.new.iter().flat_map(|side| &side.facts);
    let known: FxHashSet<_> = new_facts.map(|fact| fact.id).collect();
    let is_known = |fact: &Fact| known.contains(&fact.id);
    let (mut groups, rest) = group_by(rest, |fact| fact.is_configured || is_known(fact));
    // Some providers fill in attributes that their schemas leave to the configuration.
    groups.extend(group_by(rest, is_known).0);
    groups
}

/// The groups with objects on both sides, and the objects that are left.
fn group_by(sides: Sides, counts: impl Fn(&Fact) -> bool) -> (Vec<Sides>, Sides) {
    let key = |side: &Side| {
        let facts = side.facts.iter().filter(|fact| counts(fact));
        (side.kind, facts.map(|fact| fact.id).collect())
    };
    let mut all: BTreeMap<(KindId, Vec<FactId>), Sides> = BTreeMap::new();
    for side in sides.old {
        all.entry(key(&side)).or_default().old.push(side);
    }
    for side in sides.new {
        all.entry(key(&side)).or_default().new.push(side);
    }
    let (mut groups, mut rest) = (Vec::new(), Sides::default());
    for mut group in all.into_values() {
        if group.old.is_empty() || group.new.is_empty() {
            rest.old.append(&mut group.old);
            rest.new.append(&mut group.new);
        } else {
            group.old.sort_by(|a, b| a.address().cmp(b.address()));
            group.new.sort_by(|a, b| a.address().cmp(b.address()));
            groups.push(group);
        }
    }
    (groups, rest)
}

/// Objects that are alike are still told apart if one rename accounts for a whole side, as when
/// `web[0]` and `web[1]` become `app[0]` and `app[1]`.
fn by_endings(group: &Sides) -> Vec<Pair> {
    let split = |sides: &[Rc<Side>]| -> Vec<Vec<Part>> {
        sides.iter().map(|it| parts::of(it.address())).collect()
    };
    let (old, new) = (split(&group.old), split(&group.new));
    let length = longest_ending(&old).max(longest_ending(&new));
    let (Some(old), Some(new)) = (endings(&old, length), endings(&new, length)) else {
        return Vec::new();
    };
    let new: FxHashMap<_, _> = new.into_iter().zip(&group.new).collect();
    let mut pairs = Vec::new();
    for (ending, from) in old.into_iter().zip(&group.old) {
        pairs.extend(new.get(ending).map(|to| Pair::new(from, to, Basis::Values)));
    }
    if pairs.len() < group.old.len().min(group.new.len()) {
        pairs.clear();
    }
    pairs
}

/// The parts of a group within which a block may have been renamed in its module.
fn by_module_instance(group: &Sides) -> impl Iterator<Item = Sides> {
    let mut modules: BTreeMap<_, Sides> = BTreeMap::new();
    for side in &group.old {
        let module = modules.entry(side.address().module()).or_default();
        module.old.push(side.clone());
    }
    for side in &group.new {
        if let Some(module) = modules.get_mut(side.address().module()) {
            module.new.push(side.clone());
        }
    }
    // If some leave their modules while others arrive, any of them may have changed modules.
    let have_stayed = modules.values().all(|it| it.old.len() == it.new.len());
    modules.into_values().filter(move |_| have_stayed)
}

/// How many parts follow the beginning that all addresses share, at most.
fn longest_ending(addresses: &[Vec<Part>]) -> usize {
    let shared_with_first = |address: &Vec<Part>| {
        let both = address.iter().zip(&addresses[0]);
        both.take_while(|(a, b)| a == b).count()
    };
    let shared = addresses.iter().map(shared_with_first).min().unwrap_or(0);
    let lengths = addresses.iter().map(|address| address.len() - shared);
    lengths.max().unwrap_or(0)
}

/// What follows the beginning that all share, when the longest address keeps `length` parts.
fn endings(addresses: &[Vec<Part>], length: usize) -> Option<Vec<&[Part]>> {
    let start = addresses.iter().map(Vec::len).max()?.checked_sub(length)?;
    addresses.iter().map(|parts| parts.get(start..)).collect()
}

/// Pairs objects that share facts which no other has, if each is the other's clear best match.
fn by_unique_facts(sides: &Sides) -> Vec<Pair> {
    let (old, new) = (sole_holders(&sides.old), sole_holders(&sides.new));
    let mut scores: BTreeMap<(usize, usize), Score> = BTreeMap::new();
    for (id, from) in old {
        if let (Some((from, fact)), Some(Some((to, _)))) = (from, new.get(&id)) {
            let score = scores.entry((from, *to)).or_default();
            score.names += usize::from(fact.is_name);
            score.facts += 1;
        }
    }
    let best_of_old = best(scores.iter().map(|((from, _), score)| (*from, *score)));
    let best_of_new = best(scores.iter().map(|((_, to), score)| (*to, *score)));
    let mut pairs = Vec::new();
    for ((from, to), score) in scores {
        if best_of_old[&from] == (score, 1) && best_of_new[&to] == (score, 1) {
            pairs.push(Pair::new(&sides.old[from], &sides.new[to], Basis::Values));
        }
    }
    pairs
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    names: usize,
    facts: usize,
}

/// For each fact, the position of the side that holds it, or `None` if several do.
fn sole_holders(sides: &[Rc<Side>]) -> FxHashMap<FactId, Option<(usize, &Fact)>> {
    let mut holders = FxHashMap::default();
    for (position, side) in sides.iter().enumerate() {
        for fact in &side.facts {
            let holder = holders.entry(fact.id).and_modify(|it| *it = None);
            holder.or_insert(Some((position, fact)));
        }
    }
    holders
}

/// For each position, its highest score and how often it has that.
fn best(scores: impl Iterator<Item = (usize, Score)>) -> FxHashMap<usize, (Score, usize)> {
    let mut best = FxHashMap::default();
    for (position, score) in scores {
        let (highest, count) = best.entry(position).or_insert((score, 0));
        if score > *highest {
            (*highest, *count) = (score, 0);
        }
        *count += usize::from(score == *highest);
    }
    best
}
