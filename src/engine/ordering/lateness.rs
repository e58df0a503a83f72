//! What a late drop stands on must outlive it, and so is dropped late too.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::by_resource;
use crate::plan::{Action, Plan};
use planwalk_lang::addr::ConfigResource;

pub(super) fn spread(plan: &mut Plan) {
    let is_drop = |index: &usize| plan.changes[*index].action.destroys();
    let (mut pending, early): (Vec<_>, Vec<_>) = (0..plan.changes.len())
        .filter(is_drop)
        .partition(|index| plan.changes[*index].create_before_destroy);
    if pending.is_empty() || early.is_empty() {
        return;
    }
    let mut early: FxHashMap<ConfigResource, Vec<usize>> = FxHashMap::default();
    for (resource, changes) in by_resource(plan) {
        early.entry(resource.config()).or_default().extend(
            changes
                .filter(is_drop)
                .filter(|index| !plan.changes[*index].create_before_destroy),
        );
    }
    let (mut seen_lists, mut made_late) = (FxHashSet::default(), Vec::new());
    while let Some(index) = pending.pop() {
        let Some(object) = plan.prior_state.object(&plan.changes[index].address) else {
            continue;
        };
        if seen_lists.insert(object.dependencies.as_ptr()) {
            let reached: Vec<_> = object
                .dependencies
                .iter()
                .filter_map(|dependency| early.remove(dependency))
                .flatten()
                .collect();
            pending.extend(&reached);
            made_late.extend(reached);
        }
    }
    for index in made_late {
        let change = Arc::make_mut(&mut plan.changes[index]);
        change.create_before_destroy = true;
        if change.action == Action::DeleteThenCreate {
            change.action = Action::CreateThenDelete;
        }
    }
}
