//! What exclusions keep out of a plan, as the document lists it.

use std::collections::BTreeMap;

use planwalk_ui::document;
use rustc_hash::FxHashSet;

use planwalk_engine::plan::{LeftOut, LeftOutReason, LeftOutSubject, Plan};
use planwalk_lang::addr::{self, Mode, Resource, Target};
use planwalk_lang::config::{Config, Repetition};

pub(super) fn document(plan: &Plan, config: &Config) -> Vec<document::LeftOut> {
    let mut resources = FxHashSet::default();
    let mut modules = Vec::new();
    for target in &plan.excludes {
        match target {
            Target::Resource(resource) => _ = resources.insert(resource),
            Target::Module(_) => modules.push(target),
            Target::Instance(_) => {}
        }
    }
    let is_excluded = |resource: &Resource| {
        resources.contains(resource)
            || modules
                .iter()
                .any(|it| it.contains_module(&resource.module))
    };
    let is_listed_by_object = |resource: &Resource| {
        let stored = plan.prior_state.resources.get(resource);
        stored.is_some_and(|stored| {
            stored.instances.keys().all(|key| {
                let object = LeftOutSubject::Object(resource.instance(key.clone()).current());
                plan.left_out
                    .binary_search_by(|it| it.what.cmp(&object))
                    .is_ok()
            })
        })
    };
    let stored = stored_by_subject(plan);
    let skipped: FxHashSet<_> = plan.skipped.iter().collect();
    let is_skipped = |what: &LeftOutSubject| match what {
        LeftOutSubject::Object(object) => {
            let instance = &object.instance;
            skipped.contains(&Target::Instance(instance.clone()))
                || skipped.contains(&Target::Resource(instance.resource.clone()))
        }
        LeftOutSubject::Resource(it) => skipped.contains(&Target::Resource(it.clone())),
        _ => false,
    };
    let mut entries = Vec::new();
    for LeftOut { what, reason } in &plan.left_out {
        // What is excluded or held back may also depend on an exclusion, and is listed only once.
        let reason = match what {
            LeftOutSubject::Resource(resource) if is_listed_by_object(resource) => continue,
            LeftOutSubject::Resource(resource) if is_excluded(resource) => &LeftOutReason::Excluded,
            _ => reason,
        };
        if let Some(mut entry) = entry(what, reason) {
            let objects = stored.get(what).copied();
            entry.objects = Some(objects.unwrap_or_else(|| objects_to_come(what, config)));
            entry.skipped = *reason == LeftOutReason::Excluded && is_skipped(what);
            entries.push(entry);
        }
    }
    entries
}

/// How many stored objects each entry of the plan stands for. In a module, data sources do not count.
fn stored_by_subject(plan: &Plan) -> BTreeMap<&LeftOutSubject, u32> {
    let mut counts = BTreeMap::new();
    if plan.left_out.is_empty() {
        return counts;
    }
    for object in stored_objects(plan) {
        if let Some(LeftOut { what, .. }) = plan.left_out_entry(&object)
            && (object.instance.mode() == Mode::Managed
                || !matches!(what, LeftOutSubject::ModuleCall(_)))
        {
            *counts.entry(what).or_default() += 1;
        }
    }
    counts
}

pub(super) fn stored_objects(plan: &Plan) -> impl Iterator<Item = addr::Object> {
    plan.prior_state.instances().flat_map(|(instance, stored)| {
        stored.objects().map(move |(deposed, _)| addr::Object {
            instance: instance.clone(),
            deposed: deposed.cloned(),
        })
    })
}

/// How many objects something that has none stored is known to call for, in one module instance.
pub(super) fn objects_to_come(what: &LeftOutSubject, config: &Config) -> u32 {
    let block = match what {
        LeftOutSubject::Object(_) => return 1,
        LeftOutSubject::ModuleCall(_) => return 0,
        LeftOutSubject::Resource(resource) => config.resource(&resource.config()),
        LeftOutSubject::Block(block) => config.resource(block),
    };
    u32::from(block.is_some_and(|it| matches!(it.repetition, Repetition::Single)))
}

/// `None` for what is deferred or not targeted, which have lists of their own, and for what an
/// error accounts for.
fn entry(what: &LeftOutSubject, reason: &LeftOutReason) -> Option<document::LeftOut> {
    let (reason, cause) = match reason {
        LeftOutReason::Excluded => (document::LeftOutReason::Excluded, None),
        LeftOutReason::DependsOnExcluded(it) => {
            (document::LeftOutReason::Dependent, Some(it.to_string()))
        }
        LeftOutReason::NeededBy(it) => (
            document::LeftOutReason::HeldBack,
            Some(it.instance.to_string()),
        ),
        LeftOutReason::NotTargeted
        | LeftOutReason::Deferred
        | LeftOutReason::Overridden
        | LeftOutReason::Failed
        | LeftOutReason::DependencyFailed
        | LeftOutReason::Interrupted => return None,
    };
    Some(document::LeftOut {
        reason,
        cause,
        ..subject(what)
    })
}

/// An entry with only its address.
pub(super) fn subject(what: &LeftOutSubject) -> document::LeftOut {
    let (address, deposed) = match what {
        LeftOutSubject::Object(object) => (
            object.instance.to_string(),
            object.deposed.as_ref().map(ToString::to_string),
        ),
        group => (group.to_string(), None),
    };
    document::LeftOut {
        address,
        deposed,
        ..Default::default()
    }
}
