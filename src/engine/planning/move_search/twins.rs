//! What is left for an operator to say: objects that could move, where the plan does not show
//! whether or which.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::facts::{Side, Sides};
use super::judging::{Verdict, is_unchanged};
use super::{Pair, Search, matching};
use crate::plan::{Action, Change, Reason, StateMove, Twins};

/// No address is in two of them. None depends on another, since its answer may settle it.
pub(super) fn find(search: &mut Search, rest: &Sides) -> Vec<Twins> {
    let mut alike = matching::alike(rest);
    alike.retain(|group| group.old.len() + group.new.len() > 2);
    let mut groups = that_can_move(search, alike, is_unchanged);
    let rest = outside(rest, &groups);
    let mut taken = FxHashSet::default();
    for Pair { from, to, .. } in search.rejected_as(Verdict::Unsure, &rest) {
        if taken.insert(from.address().clone()) && taken.insert(to.address().clone()) {
            let (old, new) = (vec![from], vec![to]);
            groups.push(Sides { old, new });
        }
    }
    let rekeyed = rekeyed(&outside(&rest, &groups));
    let is_kept = |change: &Change| matches!(change.action, Action::NoOp | Action::Update);
    groups.extend(that_can_move(search, rekeyed, is_kept));

    let new = groups.iter().flat_map(|group| &group.new);
    let blocks: FxHashSet<_> = new.map(|it| it.address().resource.config()).collect();
    let waits = |side: &Rc<Side>| {
        side.is_pending
            && side
                .change
                .dependencies
                .iter()
                .any(|it| blocks.contains(it))
    };
    let addresses = |sides: &[Rc<Side>]| sides.iter().map(|it| it.address().clone()).collect();
    let mut twins = Vec::new();
    for group in groups.iter().filter(|it| !it.new.iter().any(waits)) {
        twins.push(Twins {
            from: addresses(&group.old),
            to: addresses(&group.new),
        });
    }
    twins.sort_by(|a, b| a.from.cmp(&b.from));
    twins
}

/// The groups of which some pair plans as `is_good` wants.
fn that_can_move(
    search: &mut Search,
    mut groups: Vec<Sides>,
    is_good: impl Fn(&Change) -> bool,
) -> Vec<Sides> {
    if groups.is_empty() {
        return groups;
    }
    let mut moves: Vec<_> = search.accepted.iter().map(Pair::as_move).collect();
    for group in &groups {
        for (from, to) in group.old.iter().zip(&group.new) {
            let (from, to) = (from.address().clone(), to.address().clone());
            moves.push(StateMove { from, to });
        }
    }
    let (changes, _) = search.plan(&moves).unwrap_or_default();
    let moves_well = |to: &Rc<Side>| {
        changes
            .get(&to.change.address)
            .is_some_and(|it| is_good(it))
    };
    groups.retain(|group| group.new.iter().any(moves_well));
    groups
}

/// The blocks that have gone from `count` to `for_each` or back, and whose values differ by key.
fn rekeyed(rest: &Sides) -> Vec<Sides> {
    let mut blocks: BTreeMap<_, Sides> = BTreeMap::new();
    for side in &rest.old {
        if side.change.reason == Some(Reason::WrongRepetition) {
            let block = blocks.entry(&side.address().resource).or_default();
            block.old.push(side.clone());
        }
    }
    for side in &rest.new {
        if let Some(block) = blocks.get_mut(&side.address().resource) {
            block.new.push(side.clone());
        }
    }
    let blocks = blocks.into_values();
    blocks.filter(|block| !block.new.is_empty()).collect()
}

fn outside(sides: &Sides, groups: &[Sides]) -> Sides {
    let members = groups.iter().flat_map(|it| it.old.iter().chain(&it.new));
    let members: FxHashSet<_> = members.map(|side| side.address()).collect();
    let mut rest = sides.clone();
    rest.old.retain(|side| !members.contains(side.address()));
    rest.new.retain(|side| !members.contains(side.address()));
    rest
}
