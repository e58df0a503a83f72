//! Why an instance comes or goes. Nothing is found for a block that is new or gone, which the plan
//! itself says.

use super::past::Past;
use super::search::{Draft, Facts, Findings, Focus, Place, Search, Step};
use crate::plan::{Action, CauseKind, Change};
use crate::record::{Declaration, Keys};
use planwalk_lang::addr::{InstanceKey, ModuleInstance, ResourceInstance};

/// No more of a call's instances than this are looked at for one that has objects.
const MAX_SIBLINGS: usize = 64;

pub(super) fn find(
    search: &mut Search<'_>,
    facts: &Facts<'_>,
    past: &Past<'_>,
    change: &Change,
) -> Findings {
    let instance = &change.address.instance;
    let is_create = change.action == Action::Create;
    let mut findings = Findings::default();
    let mut is_all_as_it_was = !past.is_unrecorded();
    for (place, key) in repetitions_in_question(facts, instance, is_create) {
        let is_recorded = search.earlier_repetition(&place).is_some();
        let module = place.module.path();
        // Without a record, only a block that already has objects is known not to be new.
        if is_recorded || (past.is_unrecorded() && (!is_create || has_objects(facts, &place))) {
            search.repetition(
                &Focus::presence_of(Step::of_instance(key)),
                place,
                &mut findings,
            );
        }
        if !findings.is_empty() {
            return findings;
        }
        let is_declared = facts
            .context
            .config
            .resource(&instance.resource.config())
            .is_some();
        if let Some(upgrade) = search
            .module_change(&module)
            .filter(|_| !is_recorded || !is_declared)
        {
            search.report(upgrade, &mut findings);
            return findings;
        }
        is_all_as_it_was &= is_recorded;
        // What is inside a call that is gone, or is new, has no say.
        if !is_create || !(is_recorded || past.is_unrecorded()) {
            break;
        }
    }
    if is_create && was_not_created(facts, instance) {
        let words = "Not created by an apply that failed";
        search.report(Draft::new(CauseKind::Unfinished, "", words), &mut findings);
    } else if is_create && is_all_as_it_was {
        let words = "Missing from the state";
        search.report(Draft::new(CauseKind::Unchanged, "", words), &mut findings);
    }
    findings
}

/// The calls around an instance whose own instances may have come or gone with it, outermost first,
/// and then its block. Each comes with the key that leads to the instance.
fn repetitions_in_question<'i>(
    facts: &Facts<'_>,
    instance: &'i ResourceInstance,
    is_create: bool,
) -> Vec<(Place, &'i InstanceKey)> {
    let mut repetitions = Vec::new();
    let mut module = ModuleInstance::root();
    for step in instance.module().steps() {
        let inner = module.child(step.name.clone(), step.key.clone());
        let is_in_question = if is_create {
            !facts.stored_modules.contains(&inner)
        } else {
            facts.inspector.scope(&inner).is_none()
        };
        if is_in_question {
            let call = Declaration::CallRepetition(step.name.clone());
            repetitions.push((Place::new(&module, call), &step.key));
        }
        module = inner;
    }
    let block = Declaration::ResourceRepetition(instance.resource.local.clone());
    repetitions.push((Place::new(&module, block), &instance.key));
    repetitions
}

/// Whether some instance of a block or a call is in the state.
fn has_objects(facts: &Facts<'_>, place: &Place) -> bool {
    match &place.declaration {
        Declaration::ResourceRepetition(local) => {
            let resources = &facts.plan.prior_state.resources;
            resources.contains_key(&local.in_instance(&place.module))
        }
        Declaration::CallRepetition(call) => {
            let keys = facts.inspector.call_keys(&place.module, call);
            let mut instances = keys
                .take(MAX_SIBLINGS)
                .map(|key| place.module.child(call.clone(), key));
            instances.any(|it| facts.stored_modules.contains(&it))
        }
        _ => false,
    }
}

fn was_not_created(facts: &Facts<'_>, instance: &ResourceInstance) -> bool {
    let Some(record) = &facts.plan.prior_state.record else {
        return false;
    };
    let key = Keys::not_created(record.salt, instance);
    record.baselines.iter().any(|it| it.members.has(key))
}
