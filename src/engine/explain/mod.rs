//! Why each change happens. It is worked out once a plan is made, and values carry none of it.
//!
//! `tracer` notes what each changing argument reads, hop by hop, for a resource as a whole. `search`
//! then finds for each instance what differs from the apply record, or without one from Git.

mod causes;
mod changes;
mod effects;
mod existence;
mod hop_index;
mod hops;
mod other_roots;
mod past;
mod relevant;
mod search;
mod sources;
mod tracer;
mod wording;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use other_roots::OtherRoots;
pub use past::Repository;
pub use relevant::relevant_attributes;
pub use sources::argument_names;

use self::hop_index::HopIndex;
use self::tracer::Tracer;
use super::{Context, Inspector};
use crate::plan::{Action, Causes, Change, Mode, Plan, Reason};
use crate::record::Reach;
use planwalk_lang::addr::Name;
use planwalk_lang::state::State;

/// Fills in [`Plan::causes`]. `stored` is the state that the plan was made from. With
/// `other_roots` the plan is one of an estate, and its outputs are explained too.
pub fn explain(
    plan: &mut Plan,
    context: &Context,
    inspector: &Inspector,
    stored: &State,
    repository: &dyn Repository,
    other_roots: Option<&OtherRoots>,
) {
    if plan.mode != Mode::Normal {
        return;
    }
    let explains_outputs = other_roots.is_some() && plan.has_changes();
    if !explains_outputs && !plan.changes.iter().any(|change| change.is_visible()) {
        return;
    }
    let secrets = &Reach::of_secrets(context);
    let unquoted = &Reach::of_unquoted(secrets);
    let (traced, hops) = trace(
        plan,
        Tracer::new(plan, &context.config, inspector, unquoted),
    );
    plan.causes = traced;
    let inputs = causes::Inputs {
        context,
        inspector,
        stored,
        secrets,
        unquoted,
        repository,
        other_roots,
    };
    let gathered = causes::gather(plan, &inputs, hops);
    plan.causes.hops.extend(gathered.hops);
    plan.causes.causes = gathered.causes.into_iter().collect();
    plan.causes.explanations = gathered.explanations.into_iter().collect();
    plan.causes.explained = gathered.explained;
}

fn trace(plan: &Plan, mut tracer: Tracer<'_>) -> (Causes, HopIndex) {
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
    tracer.finish()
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
