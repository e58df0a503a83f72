//! Blocks that hold the same values and yet may be two things, like one user's password and the
//! next one's.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::judging::Judge;
use super::lists::{has_index, is_index};
use super::{Basis, Pair, is_current_and_managed};
use crate::plan::{Action, Change};
use crate::planning::trial::Changes;
use planwalk_lang::addr::{ConfigResource, InstanceKey, ModuleInstance};

/// The pairs that only an operator can vouch for, and the others.
pub(super) fn split(
    pairs: Vec<Pair>,
    after_moves: &Changes,
    judge: &Judge,
) -> (Vec<Pair>, Vec<Pair>) {
    if pairs.is_empty() {
        return Default::default();
    }
    let users = Users::of(&pairs, after_moves, judge);
    let modules = |pair: &Pair| [&pair.from, &pair.to].map(|it| it.address().module().path());
    let distinct = pairs.iter().filter(|pair| judge.is_distinct(pair));
    let renamed_modules: FxHashSet<_> = distinct.map(modules).collect();
    pairs.into_iter().partition(|pair| {
        // When the pair was suggested, its arguments may have waited for other moves.
        let mut pair = pair.clone();
        if let Some(change) = after_moves.get(&pair.to.change.address)
            && pair.to.is_pending
        {
            pair.to = pair.to.planned_as(change);
        }
        let pair = &pair;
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

/// How an object is tied to others that have its keys.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Tie {
    /// They depend on its block.
    Block(ConfigResource),
    /// Nothing does, and it is in a list, so its neighbours in its module stand in for its users.
    Module(ModuleInstance),
}

/// An object that has users, with its keys before any move.
type Used = (Tie, Vec<InstanceKey>);

/// What becomes of the objects that depend on those of the pairs, once these move.
#[derive(Default)]
struct Users<'a> {
    /// For each block that has users, whether they are all destroyed.
    is_abandoned: FxHashMap<&'a ConfigResource, bool>,
    /// The blocks that created or replaced objects use.
    wanted_by_newcomers: FxHashSet<&'a ConfigResource>,
    /// The users with the same keys that are destroyed, replaced or given another name.
    left: FxHashMap<Used, Vec<&'a Change>>,
    /// The other users, which have the same keys or more.
    kept: FxHashMap<Used, Vec<&'a Arc<Change>>>,
}

impl<'a> Users<'a> {
    fn of(pairs: &[Pair], after_moves: &'a Changes, judge: &Judge<'a>) -> Self {
        let destinations: FxHashMap<_, _> = pairs.iter().map(Pair::ends).collect();
        let blocks: FxHashSet<_> = destinations.keys().map(|it| it.resource.config()).collect();
        let mut users = Self::default();
        let changes = &judge.trial.plan.changes;
        for change in changes.iter().filter(|it| is_current_and_managed(it)) {
            let address = &change.address.instance;
            let end = destinations.get(address).unwrap_or(address);
            let after = after_moves.get(&end.current()).unwrap_or(change);
            if after.action == Action::Create || after.action.is_replace() {
                users.wanted_by_newcomers.extend(after.dependencies.iter());
            }
            if change.before.is_null() {
                continue;
            }
            let mut ties = Vec::new();
            for block in judge.stored_dependencies(change) {
                if blocks.contains(block) {
                    *users.is_abandoned.entry(block).or_insert(true) &=
                        after.action == Action::Delete;
                    ties.push(Tie::Block(block.clone()));
                }
            }
            ties.extend(tie_to_module(change));
            users.add(ties, judge.old_keys(change), after, judge);
        }
        users
    }

    fn add(
        &mut self,
        ties: Vec<Tie>,
        keys: Vec<InstanceKey>,
        after: &'a Arc<Change>,
        judge: &Judge,
    ) {
        let has_left = after.action.destroys() || (!ties.is_empty() && judge.is_renamed(after));
        for tie in ties {
            if has_left {
                self.left
                    .entry((tie, keys.clone()))
                    .or_default()
                    .push(after);
                continue;
            }
            // An object without keys is shared by the users that have some.
            for length in keys.len().min(1)..=keys.len() {
                let used = (tie.clone(), keys[..length].to_vec());
                self.kept.entry(used).or_default().push(after);
            }
        }
    }

    fn used(&self, pair: &Pair, judge: &Judge) -> Used {
        let block = pair.from.address().resource.config();
        let tie = match tie_to_module(&pair.from.change) {
            Some(tie) if !self.is_abandoned.contains_key(&block) => tie,
            _ => Tie::Block(block),
        };
        (tie, judge.old_keys(&pair.from.change))
    }

    /// Whether an object loses its user, where its address does not vouch for it.
    fn leave(&self, pair: &Pair, judge: &Judge) -> bool {
        let (from, to) = (pair.from.address(), pair.to.address());
        let keeps_its_name = from.resource.local == to.resource.local && from.key == to.key;
        if self.is_abandoned.get(&from.resource.config()) == Some(&true) && !keeps_its_name {
            return true;
        }
        // Among several, an index says as little as a new key.
        let used = self.used(pair, judge);
        let keeps_its_keys = used.1 == judge.new_keys(to) && !used.1.iter().any(is_index);
        let Some(left) = self.left.get(&used).filter(|_| !keeps_its_keys) else {
            return false;
        };
        // A database that keeps its name and its password outweighs a job that only waits for it.
        let shows_use = |value| judge.uses.shows_use_of(value, &pair.from.change);
        let mut kept = self.kept.get(&used).into_iter().flatten();
        left.iter().any(|user| shows_use(&user.before))
            || !kept.any(|user| shows_use(&user.after) && judge.stays_named(user))
    }

    /// Whether an object and its user come to stand under different keys.
    fn part_from(&self, pair: &Pair, judge: &Judge) -> bool {
        let keys = judge.new_keys(pair.to.address());
        let users = self
            .kept
            .get(&self.used(pair, judge))
            .filter(|_| !keys.is_empty());
        users.into_iter().flatten().any(|user| {
            let its_keys = judge.new_keys(&user.address.instance);
            keys.iter().zip(&its_keys).any(|(own, its)| own != its)
        })
    }
}

fn tie_to_module(change: &Change) -> Option<Tie> {
    let address = change.stored_address();
    has_index(address).then(|| Tie::Module(address.module().clone()))
}
