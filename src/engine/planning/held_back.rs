//! Keeping a partial plan from destroying what the objects that it leaves out depend on.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::dependents::{LinkIndex, stored_objects};
use super::target_set::TargetSet;
use super::walk::Planning;
use crate::plan::{Action, Change, Mode};
use planwalk_lang::addr::{self, ResourceInstance};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

/// What must be left out of the plan, each with a remaining object that depends on it.
#[derive(Default)]
pub(super) struct HeldBack {
    /// For the sake of an exclusion. They are excluded in turn.
    pub instances: BTreeMap<ResourceInstance, addr::Object>,
    /// Deletes that no target names. No reference sees such an object, so nothing else changes.
    pub deletes: BTreeMap<addr::Object, addr::Object>,
    /// For the sake of a deferred object. They are deferred in turn.
    pub replacements: BTreeMap<ResourceInstance, addr::Object>,
}

impl HeldBack {
    pub(super) fn is_empty(&self) -> bool {
        self.instances.is_empty() && self.deletes.is_empty()
    }

    pub(super) fn extend(&mut self, more: Self) {
        self.instances.extend(more.instances);
        self.deletes.extend(more.deletes);
    }

    pub(super) fn dependent_of(&self, object: &addr::Object) -> Option<&addr::Object> {
        (self.instances.get(&object.instance)).or_else(|| self.deletes.get(object))
    }
}

impl Planning<'_> {
    /// What this walk would destroy or replace and must not, as an object that it leaves
    /// unchanged depends on it.
    pub(crate) fn needed_by_remaining_objects(&self) -> HeldBack {
        let mut needed = HeldBack::default();
        let options = self.options;
        if self.walk.is_stopping() || self.walk.check_no_errors().is_err() {
            return needed;
        }
        if !options.excludes.is_empty() && options.choices.kept.is_empty() {
            // `-target` lets a replacement go ahead whatever it does not cover, so a skip does too.
            let is_targeted = self.selection.targeted(self.walk.graph);
            let found = self.with_remaining_dependent(
                |change| change.action.destroys(),
                |instance| options.targets.is_empty() || is_targeted(instance),
            );
            for (object, dependent) in found {
                needed.instances.entry(object.instance).or_insert(dependent);
            }
        }
        if options.mode == Mode::Normal && !options.narrowest_targets().is_empty() {
            let named = TargetSet::new(options.narrowest_targets());
            needed.deletes = self.with_remaining_dependent(
                |change| {
                    change.action == Action::Delete && !named.contains(&change.address.instance)
                },
                |_| true,
            );
        }
        needed
    }

    /// A delete that a target names goes ahead whatever depends on it, as in Terraform.
    pub(crate) fn warn_of_dependents(&self, held_back: &HeldBack) -> Diagnostics {
        let mut diagnostics = Diagnostics::new();
        if self.options.mode != Mode::Normal || self.options.narrowest_targets().is_empty() {
            return diagnostics;
        }
        let deleted =
            self.with_remaining_dependent(|change| change.action == Action::Delete, |_| true);
        if let Some(example) = describe_first(&deleted) {
            diagnostics.push(
                Diagnostic::warning("Destroying what other objects depend on")
                    .detail(format!(
                        "The plan destroys an object and leaves out one that depends on it: \
                         {example}"
                    ))
                    .help("Add the dependents to the plan, unless they no longer need it."),
            );
        }
        if let Some(example) = describe_first(&held_back.deletes) {
            diagnostics.push(
                Diagnostic::warning("Objects are not destroyed yet")
                    .detail(format!(
                        "An object is due to be destroyed, but the plan leaves out one that \
                         depends on it: {example}"
                    ))
                    .help("Add the dependents to the plan, or name the object with -target."),
            );
        }
        diagnostics
    }

    /// The objects of the picked changes that a stored object outside this plan depends on, each
    /// with the first such dependent that `counts`.
    fn with_remaining_dependent(
        &self,
        picks: impl Fn(&Change) -> bool,
        counts: impl Fn(&ResourceInstance) -> bool,
    ) -> BTreeMap<addr::Object, addr::Object> {
        let mut picked = LinkIndex::new();
        let mut planned_or_gone = FxHashSet::default();
        for planned in self.planned() {
            if planned.change.is_some() || planned.object.is_none() {
                planned_or_gone.insert(&planned.address);
            }
            if planned.change.as_deref().is_some_and(&picks) {
                picked.add(&planned.address.instance.resource, &planned.address);
            }
        }
        let mut found = BTreeMap::new();
        if picked.is_empty() {
            return found;
        }
        for (remaining, object) in stored_objects(self.state) {
            // What a deferred object needs has rules of its own, which keep the rounds going.
            if planned_or_gone.contains(&remaining)
                || !counts(&remaining.instance)
                || self.deferrals.covers(&remaining)
            {
                continue;
            }
            for dependency in object.dependencies.iter() {
                for needed in picked.take(&remaining.instance.resource, dependency) {
                    found.insert(needed.clone(), remaining.clone());
                }
            }
        }
        found
    }
}

pub(super) fn describe_first(dependents: &BTreeMap<addr::Object, addr::Object>) -> Option<String> {
    let (object, dependent) = dependents.first_key_value()?;
    let others = match dependents.len() - 1 {
        0 => String::new(),
        count => format!(" The same goes for {count} more."),
    };
    Some(format!("{dependent} depends on {object}.{others}"))
}
