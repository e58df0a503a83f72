//! Blocks that hold the same values and yet may be two things, like one user's password and the
//! next one's.

use rustc_hash::FxHashSet;

use super::judging::Judge;
use super::{Basis, Pair};
use crate::plan::{Action, Plan};
use planwalk_lang::addr::{ConfigResource, InstanceKey, ModuleInstance};

/// The pairs that only an operator can vouch for, and the others.
pub(super) fn split(pairs: Vec<Pair>, plan: &Plan, judge: &Judge) -> (Vec<Pair>, Vec<Pair>) {
    if pairs.is_empty() {
        return Default::default();
    }
    let leavers = Leavers::of(&pairs, plan);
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
        let has_lost_its_user = if from.key == to.key {
            !keeps_its_name && leavers.abandoned.contains(&block)
        } else {
            leavers.abandoned.contains(&block)
                || leavers.used.contains(&(from.module(), &from.key, &block))
        };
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

/// What the objects depend on that are destroyed although the pairs move.
struct Leavers<'a> {
    /// The blocks that nothing else uses.
    abandoned: FxHashSet<&'a ConfigResource>,
    /// Each block that one uses, with that one's module and key.
    used: FxHashSet<(&'a ModuleInstance, &'a InstanceKey, &'a ConfigResource)>,
}

impl<'a> Leavers<'a> {
    fn of(pairs: &[Pair], plan: &'a Plan) -> Self {
        let moving: FxHashSet<_> = pairs.iter().map(|pair| pair.from.address()).collect();
        let (mut used, mut in_use) = (FxHashSet::default(), FxHashSet::default());
        for change in plan
            .changes
            .iter()
            .filter(|it| it.address.deposed.is_none())
        {
            let address = &change.address.instance;
            let Some(stored) = plan.prior_state.current(address) else {
                continue;
            };
            let blocks = stored.dependencies.iter();
            if change.action == Action::Delete && !moving.contains(address) {
                used.extend(blocks.map(|block| (address.module(), &address.key, block)));
            } else {
                in_use.extend(blocks);
            }
        }
        let blocks = used.iter().map(|(_, _, block)| *block);
        let abandoned = blocks.filter(|block| !in_use.contains(block)).collect();
        Self { abandoned, used }
    }
}
