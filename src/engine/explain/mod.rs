//! Provenance: what each changing argument reads, hop by hop, back to resources and inputs.
//!
//! It is worked out once a plan is made, and values carry none of it. A chain belongs to a resource
//! rather than to an instance, so its cost follows the size of the configuration. The review picks
//! the instances, and weighs which input was edited.

mod hops;
mod relevant;
mod sources;
mod tracer;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use relevant::relevant_attributes;
pub use sources::argument_names;

use self::tracer::Tracer;
use super::Inspector;
use crate::plan::{Action, Change, Mode, Plan, Reason};
use planwalk_lang::addr::Name;
use planwalk_lang::config::{Config, InputValues};

/// Fills in [`Plan::causes`]. `inputs` says where each variable was set.
pub fn explain(plan: &mut Plan, config: &Config, inspector: &Inspector, inputs: &InputValues) {
    if plan.mode != Mode::Normal {
        return;
    }
    let mut tracer = Tracer::new(plan, config, inspector, inputs);
    let same_resource = |a: &Arc<Change>, b: &Arc<Change>| {
        a.address.instance.resource == b.address.instance.resource
    };
    for siblings in plan.changes.chunk_by(same_resource) {
        let resource = &siblings[0].address.instance.resource;
        let has = |reason| siblings.iter().any(|change| change.reason == Some(reason));
        let grows = siblings
            .iter()
            .any(|change| change.action == Action::Create);
        if has(Reason::CountIndex)
            || has(Reason::EachKey)
            || (grows && plan.prior_state.resources.contains_key(resource))
        {
            tracer.repetition(resource);
        } else if has(Reason::NoModule) || grows {
            tracer.module_repetition(resource);
        }
        if has(Reason::Triggered) {
            tracer.triggers(resource);
        }
        if has(Reason::DependencyPending) {
            tracer.dependencies(resource);
        }
        for (name, is_known) in changing_attributes(siblings) {
            let unknown = siblings.iter().filter(|change| {
                change
                    .after
                    .get(name)
                    .is_some_and(|value| !value.is_wholly_known())
            });
            if tracer.note_if_unset(
                resource,
                name,
                unknown.map(|change| &change.address.instance),
            ) && !is_known
            {
                continue;
            }
            if is_known {
                tracer.attribute(resource, name, Some(&siblings[0].provider));
            } else {
                tracer.attribute(resource, name, None);
            }
        }
    }
    plan.causes = tracer.finish();
}

/// The attributes that call for an explanation, and whether some instance knows its new value.
fn changing_attributes(siblings: &[Arc<Change>]) -> Vec<(&Name, bool)> {
    let mut known = BTreeSet::new();
    let mut unknown = BTreeSet::new();
    for change in siblings {
        let is_new = match change.action {
            Action::NoOp | Action::Delete | Action::Forget => continue,
            action => matches!(action, Action::Create | Action::Read),
        };
        for (name, after) in change.after.entries().into_iter().flatten() {
            if !after.is_wholly_known() {
                unknown.insert(name);
            } else if !is_new && !known.contains(name) && change.before.get(name) != Some(after) {
                known.insert(name);
            }
        }
    }
    known
        .union(&unknown)
        .map(|name| (*name, known.contains(name)))
        .collect()
}
