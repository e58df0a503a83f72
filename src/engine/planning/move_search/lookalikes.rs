//! Blocks that hold the same values and yet may be two things, like one user's password and the
//! next one's.

use rustc_hash::FxHashSet;

use super::judging::Judge;
use super::{Basis, Pair};
use crate::plan::{Action, Plan};
use planwalk_lang::addr::ConfigResource;

/// The pairs that only an operator can vouch for, and the others.
pub(super) fn split(pairs: Vec<Pair>, plan: &Plan, judge: &Judge) -> (Vec<Pair>, Vec<Pair>) {
    if pairs.is_empty() {
        return Default::default();
    }
    let abandoned = abandoned_blocks(&pairs, plan);
    pairs.into_iter().partition(|pair| {
        let (from, to) = (pair.from.address(), pair.to.address());
        let keeps_its_name = from.resource.local == to.resource.local;
        if pair.basis == Basis::Operator || (keeps_its_name && from.key == to.key) {
            return false;
        }
        let may_be_another_job =
            !keeps_its_name && judge.skips_provisioner(pair) && !judge.is_distinct(pair);
        may_be_another_job
            || (abandoned.contains(&from.resource.config())
                && !judge.is_identified(pair)
                && !judge.has_own_text(pair))
    })
}

/// The blocks that are used, but only by objects that are destroyed although `pairs` move.
fn abandoned_blocks<'a>(pairs: &[Pair], plan: &'a Plan) -> FxHashSet<&'a ConfigResource> {
    let moving: FxHashSet<_> = pairs.iter().map(|pair| pair.from.address()).collect();
    let (mut abandoned, mut in_use) = (FxHashSet::default(), FxHashSet::default());
    for change in &plan.changes {
        let address = &change.address.instance;
        let Some(stored) = plan.prior_state.current(address) else {
            continue;
        };
        if change.address.deposed.is_some() {
            continue;
        } else if change.action == Action::Delete && !moving.contains(address) {
            abandoned.extend(stored.dependencies.iter());
        } else {
            in_use.extend(stored.dependencies.iter());
        }
    }
    &abandoned - &in_use
}
