//! Blocks that hold the same values and yet may be two things, like one user's password and the
//! next one's.

use rustc_hash::{FxHashMap, FxHashSet};

use super::judging::Judge;
use super::lists::is_index;
use super::{Basis, Pair};
use crate::plan::{Action, Change, Plan};
use crate::planning::trial::Changes;
use planwalk_lang::addr::{ConfigResource, InstanceKey};

/// The pairs that only an operator can vouch for, and the others.
pub(super) fn split(
    pairs: Vec<Pair>,
    plan: &Plan,
    after_moves: &Changes,
    judge: &Judge,
) -> (Vec<Pair>, Vec<Pair>) {
    if pairs.is_empty() {
        return Default::default();
    }
    let users = Users::of(&pairs, plan, after_moves, judge);
    let modules = |pair: &Pair| [&pair.from, &pair.to].map(|it| it.address().module().path());
    let distinct = pairs.iter().filter(|pair| judge.is_distinct(pair));
    let renamed_modules: FxHashSet<_> = distinct.map(modules).collect();
    pairs.into_iter().partition(|pair| {
        if pair.basis == Basis::Operator || judge.is_identified(pair) {
            return false;
        }
        let (from, to) = (&pair.from.address().resource, &pair.to.address().resource);
        let is_same_block = from.config() == to.config()
            || (from.local == to.local && renamed_modules.contains(&modules(pair)));
        if !is_same_block && judge.skips_provisioner(pair) && !judge.is_distinct(pair) {
            return true;
        }
        if has_something_of_its_own(pair, judge) {
            return false;
        }
        // A network whose last user has gone is still that network, unless it is to serve another.
        let may_be_new = pair.to.facts.is_empty()
            || pair.to.makes_a_secret()
            || users.wanted_by_newcomers.contains(&to.config());
        users.part_from(pair, judge) || (may_be_new && users.leave(pair, judge))
    })
}

fn has_something_of_its_own(pair: &Pair, judge: &Judge) -> bool {
    // The elements of a list share whatever their block merely sets.
    let is_in_list = judge.old_keys(&pair.from.change).iter().any(is_index);
    judge.has_own_text(pair) || (is_in_list && judge.is_distinct(pair))
}

/// An object that others depend on, by its block and its keys before any move.
type Used = (ConfigResource, Vec<InstanceKey>);

/// What becomes of the objects that depend on those of the pairs, once these move.
#[derive(Default)]
struct Users<'a> {
    /// The blocks that only destroyed objects use.
    abandoned: FxHashSet<ConfigResource>,
    /// The blocks that created or replaced objects use.
    wanted_by_newcomers: FxHashSet<&'a ConfigResource>,
    /// An object with the same keys uses each, and is destroyed or replaced.
    left: FxHashSet<Used>,
    /// The changes of the users that are kept. They have the same keys, or more.
    kept: FxHashMap<Used, Vec<&'a Change>>,
}

impl<'a> Users<'a> {
    fn of(pairs: &[Pair], plan: &'a Plan, after_moves: &'a Changes, judge: &Judge) -> Self {
        let destinations: FxHashMap<_, _> = pairs.iter().map(Pair::ends).collect();
        let blocks: FxHashSet<_> = destinations.keys().map(|it| it.resource.config()).collect();
        let mut users = Self::default();
        let mut in_use = FxHashSet::default();
        for change in plan
            .changes
            .iter()
            .filter(|it| it.address.deposed.is_none())
        {
            let address = &change.address.instance;
            let end = destinations.get(address).unwrap_or(address);
            let after = after_moves.get(&end.current()).unwrap_or(change);
            if after.action == Action::Create || after.action.is_replace() {
                users.wanted_by_newcomers.extend(after.dependencies.iter());
            }
            let keys = judge.old_keys(change);
            for block in judge.stored_dependencies(change) {
                if !blocks.contains(block) {
                    continue;
                }
                if after.action == Action::Delete {
                    users.abandoned.insert(block.clone());
                } else {
                    in_use.insert(block);
                }
                if after.action.destroys() {
                    users.left.insert((block.clone(), keys.clone()));
                    continue;
                }
                for length in 1..=keys.len() {
                    let used = (block.clone(), keys[..length].to_vec());
                    users.kept.entry(used).or_default().push(after);
                }
            }
        }
        users.abandoned.retain(|block| !in_use.contains(block));
        users
    }

    /// Whether an object loses its user, where its address does not vouch for it.
    fn leave(&self, pair: &Pair, judge: &Judge) -> bool {
        let (from, to) = (pair.from.address(), pair.to.address());
        let keeps_its_name = from.resource.local == to.resource.local && from.key == to.key;
        let block = from.resource.config();
        if self.abandoned.contains(&block) && !keeps_its_name {
            return true;
        }
        // Among several, an index says as little as a new key.
        let keys = judge.old_keys(&pair.from.change);
        let keeps_its_keys = keys == judge.new_keys(to) && !keys.iter().any(is_index);
        !keeps_its_keys && self.left.contains(&(block, keys))
    }

    /// Whether an object and its user come to stand under different keys.
    fn part_from(&self, pair: &Pair, judge: &Judge) -> bool {
        let block = pair.from.address().resource.config();
        let users = self.kept.get(&(block, judge.old_keys(&pair.from.change)));
        let keys = judge.new_keys(pair.to.address());
        users.into_iter().flatten().any(|user| {
            let its_keys = judge.new_keys(&user.address.instance);
            keys.iter().zip(&its_keys).any(|(own, its)| own != its)
        })
    }
}
