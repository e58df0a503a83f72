//! What waits for a later round, as the document lists it.

use std::collections::BTreeMap;

use planwalk_ui::document::{self, Deferral, DeferredChange};

use super::changes;
use planwalk_engine::plan::{Deferred, DeferredReason, Plan};

/// The nearest of the reasons that Terraform's format has.
fn reason(reason: DeferredReason) -> &'static str {
    match reason {
        DeferredReason::UnknownInstances => "instance_count_unknown",
        DeferredReason::UnknownImport | DeferredReason::UnknownArguments => {
            "resource_config_unknown"
        }
        DeferredReason::UnknownProviderConfig => "provider_config_unknown",
        DeferredReason::AbsentPrerequisite => "absent_prereq",
        DeferredReason::OtherRoot | DeferredReason::Dependency | DeferredReason::StillNeeded => {
            "deferred_prereq"
        }
        DeferredReason::Unexplained => "unknown",
    }
}

pub(super) fn changes(plan: &Plan) -> Vec<DeferredChange> {
    let describe = |deferred: &Deferred| {
        Some(DeferredChange {
            reason: reason(deferred.reason).to_owned(),
            resource_change: document::ResourceChange {
                address: deferred.address.clone(),
                module_address: deferred.module.as_str().into(),
                ..changes::change(deferred.change.as_ref()?)
            },
        })
    };
    plan.deferred.iter().filter_map(describe).collect()
}

fn output_address(name: &str) -> String {
    format!("output.{name}")
}

pub(super) fn outputs(plan: &Plan) -> BTreeMap<String, document::Change> {
    let outputs = plan.outputs.iter();
    outputs
        .filter(|(name, _)| plan.deferred_outputs.contains(*name))
        .map(|(name, change)| (output_address(name), changes::output(change)))
        .collect()
}

/// The causes come first, then what only follows from them, and then the outputs.
pub(crate) fn deferrals(plan: &Plan) -> Vec<Deferral> {
    let mut sorted: Vec<_> = plan.deferred.iter().collect();
    sorted.sort_by_key(|it| it.reason.is_consequence());
    let mut deferrals: Vec<_> = sorted.into_iter().map(deferral).collect();
    deferrals.extend(plan.deferred_outputs.iter().map(|name| Deferral {
        address: output_address(name),
        reason: reason(DeferredReason::Dependency).to_owned(),
        message: "it depends on something that is deferred".to_owned(),
        ..Deferral::default()
    }));
    deferrals
}

fn deferral(deferred: &Deferred) -> Deferral {
    let mut message = deferred.explanation();
    match deferred.stored_instances {
        0 => {}
        1 => message += "; its stored instance stays as it is until then",
        count => message += &format!("; its {count} stored instances stay as they are until then"),
    }
    let deposed = (deferred.change.as_ref()).and_then(|change| change.address.deposed.as_ref());
    Deferral {
        address: deferred.address.clone(),
        deposed: deposed.map(ToString::to_string),
        reason: reason(deferred.reason).to_owned(),
        waits_for: deferred.waits_for.clone(),
        stored_instances: deferred.stored_instances,
        message,
    }
}
