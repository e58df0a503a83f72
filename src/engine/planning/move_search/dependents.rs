//! Twins such as passwords are told apart by what uses them: if `user[0]` became `user["ann"]`,
//! the password that it holds is tried with the same keys.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::facts::{KindId, Side, Sides};
use super::judging::Judge;
use super::{Basis, Pair};
use planwalk_lang::addr::{ConfigResource, InstanceKey};

type ByKeys<'a> = FxHashMap<Vec<InstanceKey>, FxHashMap<ConfigResource, &'a Rc<Side>>>;

/// The pairs of `rest` that `known` suggest. A side may be in several.
pub(super) fn suggest<'a>(
    known: impl Iterator<Item = &'a Pair>,
    rest: &Sides,
    judge: &Judge,
) -> Vec<Pair> {
    let old = by_keys(&rest.old, |side| judge.old_keys(&side.change));
    let new = by_keys(&rest.new, |side| judge.new_keys(side.address()));
    let mut pairs = Vec::new();
    for dependent in known {
        let (from, to) = (&dependent.from.change, &dependent.to.change);
        let (Some(old), Some(new)) = (
            old.get(&judge.old_keys(from)),
            new.get(&judge.new_keys(&to.address.instance)),
        ) else {
            continue;
        };
        let used = by_kind(old, judge.stored_dependencies(from));
        let needed = by_kind(new, &to.dependencies);
        for new in to.dependencies.iter().filter_map(|block| new.get(block)) {
            let Some(used) = used.get(&new.kind) else {
                continue;
            };
            let name = &new.address().resource.local;
            let mut fitting = used.clone();
            if used.len() > 1 || needed[&new.kind].len() > 1 {
                fitting.retain(|old| old.address().resource.local == *name);
            }
            if let [old] = fitting[..]
                && judge.uses.shows_use_of(&from.before, &old.change)
            {
                let basis = Basis::Dependent(to.address.instance.clone());
                pairs.push(Pair::new(old, new, basis));
            }
        }
    }
    pairs.retain(Pair::fits);
    pairs
}

fn by_keys(sides: &[Rc<Side>], keys: impl Fn(&Side) -> Vec<InstanceKey>) -> ByKeys<'_> {
    let mut all = ByKeys::default();
    for side in sides {
        let block = side.address().resource.config();
        all.entry(keys(side)).or_default().insert(block, side);
    }
    all
}

/// Those of `sides` that `blocks` name.
fn by_kind<'a>(
    sides: &FxHashMap<ConfigResource, &'a Rc<Side>>,
    blocks: &[ConfigResource],
) -> FxHashMap<KindId, Vec<&'a Rc<Side>>> {
    let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for side in blocks.iter().filter_map(|block| sides.get(block)) {
        all.entry(side.kind).or_default().push(*side);
    }
    all
}
