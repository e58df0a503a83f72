//! Keeping what an excluded object depends on from being destroyed or replaced.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::dependents::LinkIndex;
use super::walk::Planning;
use planwalk_lang::addr::{self, ResourceInstance};

/// Instances that must be left out of the plan, each with a remaining object that depends on it.
pub(super) type HeldBack = BTreeMap<ResourceInstance, addr::Object>;

impl Planning<'_> {
    /// The instances that this walk would destroy or replace, though an object that it leaves
    /// unchanged depends on them.
    pub(crate) fn needed_by_remaining_objects(&self) -> HeldBack {
        let mut needed = HeldBack::new();
        if self.options.excludes.is_empty()
            || !self.options.choices.kept.is_empty()
            || self.walk.is_stopping()
            || self.walk.check_no_errors().is_err()
        {
            return needed;
        }
        let mut destroyed = LinkIndex::<Vec<&ResourceInstance>>::new();
        let mut planned_or_gone = FxHashSet::default();
        for planned in self.planned() {
            if planned.change.is_some() || planned.object.is_none() {
                planned_or_gone.insert(&planned.address);
            }
            if planned
                .change
                .as_ref()
                .is_some_and(|change| change.action.destroys())
            {
                let instance = &planned.address.instance;
                destroyed
                    .entry(&instance.resource)
                    .or_default()
                    .push(instance);
            }
        }
        let is_targeted = self.selection.targeted(self.walk.graph);
        for (instance, stored) in self.state.instances() {
            // `-target` holds nothing back for what it does not cover, so a skip does not either.
            if !self.options.targets.is_empty() && !is_targeted(&instance) {
                continue;
            }
            for (deposed, object) in stored.objects() {
                let remaining = addr::Object {
                    instance: instance.clone(),
                    deposed: deposed.cloned(),
                };
                if planned_or_gone.contains(&remaining) {
                    continue;
                }
                for dependency in object.dependencies.iter() {
                    for held in destroyed
                        .take(&instance.resource, dependency)
                        .into_iter()
                        .flatten()
                    {
                        needed
                            .entry(held.clone())
                            .or_insert_with(|| remaining.clone());
                    }
                }
            }
        }
        needed
    }
}
