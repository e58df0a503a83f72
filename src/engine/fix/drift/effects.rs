//! What a patch does to a plan besides keeping the drift that it is for.

use super::parts::differences;
use super::sameness::is_same;
use crate::plan::{Action, Change, Plan};
use planwalk_lang::addr::{Name, Object};
use planwalk_lang::value::{Path, Value};

#[derive(Default)]
pub(super) struct Effects {
    /// What the plan did not do before, as a verb, an object, and its parts.
    pub added: Vec<(&'static str, Object, Vec<Path>)>,
    /// Changes that the plan no longer makes.
    pub dropped: Vec<(Object, Vec<Path>)>,
    pub outputs: Vec<Name>,
}

/// The first object that `trial` destroys, replaces or no longer finds, unlike `plan`.
pub(super) fn newly_destroyed<'t>(plan: &Plan, trial: &'t Plan) -> Option<&'t Change> {
    let is_new = |change: &&Change| {
        let old = plan.change(&change.address).map(|it| it.action);
        match change.action {
            Action::Delete => old != Some(Action::Delete),
            // The edit has pointed a provider elsewhere.
            Action::Create => old.is_some_and(|old| old != Action::Create),
            action => action.is_replace() && !old.is_some_and(Action::destroys),
        }
    };
    trial.changes.iter().map(AsRef::as_ref).find(is_new)
}

/// `is_kept` tells the objects whose drift the patch is for.
pub(super) fn compare(plan: &Plan, trial: &Plan, is_kept: impl Fn(&Object) -> bool) -> Effects {
    let mut effects = Effects::default();
    for new in &trial.changes {
        let address = &new.address;
        let Some(old) = plan.change(address).filter(|old| !old.after.is_null()) else {
            match new.action {
                Action::Create => effects.added.push(("creates", address.clone(), Vec::new())),
                Action::Read => effects.added.push(("reads", address.clone(), Vec::new())),
                _ => {}
            }
            continue;
        };
        let stored = plan.drift_of(address).map_or(&old.before, |it| &it.before);
        let (mut added, mut dropped) = (Vec::new(), Vec::new());
        for path in differences(&old.after, &new.after) {
            let versions = [stored, &new.before, &old.after, &new.after];
            let [stored, real, planned, now] = versions.map(|it| it.get_path(&path));
            if [planned, now].into_iter().flatten().any(Value::is_unknown) {
                continue;
            }
            if !is_same(real, now) {
                added.push(path);
            } else if !is_kept(address) || is_same(stored, real) {
                dropped.push(path);
            }
        }
        if !added.is_empty() || (old.action == Action::NoOp && new.action != Action::NoOp) {
            effects.added.push(("changes", address.clone(), added));
        }
        if !dropped.is_empty() {
            effects.dropped.push((address.clone(), dropped));
        }
    }
    for old in &plan.changes {
        if old.action == Action::Create && trial.change(&old.address).is_none() {
            effects.dropped.push((old.address.clone(), Vec::new()));
        }
    }
    for (name, new) in &trial.outputs {
        let old = plan.outputs.get(name);
        if new.action != Action::NoOp && old.is_none_or(|old| old.after != new.after) {
            effects.outputs.push(name.clone());
        }
    }
    effects
}
