//! What exclusions keep out of a plan, as the document lists it.

use planwalk_ui::document;
use rustc_hash::FxHashSet;

use planwalk_engine::plan::{LeftOut, LeftOutReason, LeftOutSubject, Plan};
use planwalk_lang::addr::{Resource, Target};

pub(crate) fn document(plan: &Plan) -> Vec<document::LeftOut> {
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
    let mut entries = Vec::new();
    for LeftOut { what, reason } in &plan.left_out {
        // What is excluded or held back may also depend on an exclusion, and is listed only once.
        let reason = match what {
            LeftOutSubject::Resource(resource) if is_listed_by_object(resource) => continue,
            LeftOutSubject::Resource(resource) if is_excluded(resource) => &LeftOutReason::Excluded,
            _ => reason,
        };
        entries.extend(entry(what, reason));
    }
    entries
}

/// `None` for what targets do not cover, which nobody expects in the plan, and for what an error
/// accounts for.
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
        | LeftOutReason::Overridden
        | LeftOutReason::Failed
        | LeftOutReason::DependencyFailed
        | LeftOutReason::Interrupted => return None,
    };
    let (address, deposed) = match what {
        LeftOutSubject::Object(object) => (
            object.instance.to_string(),
            object.deposed.as_ref().map(ToString::to_string),
        ),
        group => (group.to_string(), None),
    };
    Some(document::LeftOut {
        address,
        deposed,
        reason,
        cause,
    })
}
