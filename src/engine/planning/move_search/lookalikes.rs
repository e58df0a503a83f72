//! Blocks that hold the same values and yet may be two things, like one user's password and the
//! next one's.

use rustc_hash::{FxHashMap, FxHashSet};

use super::judging::Judge;
use super::{Basis, Pair};
use crate::plan::{Action, Plan};
use crate::planning::trial::Changes;
use planwalk_lang::addr::{ConfigResource, InstanceKey, ModuleInstance, ResourceInstance};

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
    let users = Users::of(&pairs, plan, after_moves);
    // Stored addresses count, so that the blocks of an earlier fix hide no doubt.
    let starts = plan.changes.iter().map(|change| change.stored_address());
    let elements = starts.filter(|start| matches!(start.key, InstanceKey::Int(1..)));
    let lists: FxHashSet<_> = elements.map(|start| &start.resource).collect();
    let modules = |pair: &Pair| {
        (
            pair.from.address().module().path(),
            pair.to.address().module().path(),
        )
    };
    let distinct = pairs.iter().filter(|pair| judge.is_distinct(pair));
    let renamed_modules: FxHashSet<_> = distinct.map(modules).collect();
    pairs.into_iter().partition(|pair| {
        if pair.basis == Basis::Operator || judge.is_identified(pair) {
            return false;
        }
        let (from, to) = (pair.from.address(), pair.to.address());
        let block = from.resource.config();
        let keeps_its_name = from.resource.local == to.resource.local;
        let is_same_block = block == to.resource.config()
            || (keeps_its_name && renamed_modules.contains(&modules(pair)));
        if !is_same_block && judge.skips_provisioner(pair) && !judge.is_distinct(pair) {
            return true;
        }
        let place = (from.module(), &from.key, &block);
        // Among several, an index says as little as a new key.
        let is_in_list = lists.contains(&from.resource);
        let keeps_its_key = from.key == to.key;
        let has_lost_its_user = (users.abandoned.contains(&block)
            && !(keeps_its_name && keeps_its_key))
            || (users.leaving.contains(&place) && (is_in_list || !keeps_its_key))
            || (users.moving.get(&place).into_iter().flatten()).any(|user| are_parted(user, to));
        let has_nothing_of_its_own =
            pair.to.facts.is_empty() || (makes_a_secret(pair) && !judge.has_own_text(pair));
        has_lost_its_user && has_nothing_of_its_own
    })
}

/// The arguments of a password or a key say how it is made, and not whose it is.
fn makes_a_secret(pair: &Pair) -> bool {
    let mut attributes = pair.to.schema.block.attributes.values();
    attributes.any(|it| it.sensitive && it.computed && !it.optional)
}

/// Whether two objects that had the same keys come to stand in different elements of a list.
fn are_parted(one: &ResourceInstance, other: &ResourceInstance) -> bool {
    let is_index = |key: &InstanceKey| matches!(key, InstanceKey::Int(_));
    one.module().path() == other.module().path()
        && (one.module() != other.module()
            || (is_index(&one.key) && is_index(&other.key) && one.key != other.key))
}

/// A block that an object depends on, with that object's module and key.
type Use<'a> = (&'a ModuleInstance, &'a InstanceKey, &'a ConfigResource);

/// What becomes of the objects that depend on others, once the pairs move.
#[derive(Default)]
struct Users<'a> {
    /// The blocks that only destroyed objects use.
    abandoned: FxHashSet<&'a ConfigResource>,
    /// Their users are destroyed or replaced.
    leaving: FxHashSet<Use<'a>>,
    /// The users' new addresses.
    moving: FxHashMap<Use<'a>, Vec<ResourceInstance>>,
}

impl<'a> Users<'a> {
    fn of(pairs: &[Pair], plan: &'a Plan, after_moves: &Changes) -> Self {
        let destinations: FxHashMap<_, _> = pairs.iter().map(Pair::ends).collect();
        let mut users = Self::default();
        let mut in_use = FxHashSet::default();
        for change in plan
            .changes
            .iter()
            .filter(|it| it.address.deposed.is_none())
        {
            let address = &change.address.instance;
            let Some(stored) = plan.prior_state.current(address) else {
                continue;
            };
            let start = change.stored_address();
            let end = destinations.get(address).unwrap_or(address);
            let action = after_moves.get(&end.current()).unwrap_or(change).action;
            for block in stored.dependencies.iter() {
                let place = (start.module(), &start.key, block);
                if action.destroys() {
                    users.leaving.insert(place);
                } else if start != end {
                    users.moving.entry(place).or_default().push(end.clone());
                }
                if action != Action::Delete {
                    in_use.insert(block);
                }
            }
        }
        let blocks = users.leaving.iter().map(|(_, _, block)| *block);
        users.abandoned = blocks.filter(|block| !in_use.contains(block)).collect();
        users
    }
}
