//! Planning a root again once the roots before it are applied, to see what is left of its plan.
//!
//! An unknown value may turn out to be the old one, and the replacement that it called for would
//! destroy what Terraform keeps. A data source may also have another answer by now.

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::DateTime;

use crate::applying::inputs_for_apply;
use crate::change::assert_compatible;
use crate::plan::{Action, Change, Plan};
use crate::{Context, PlanOptions, plan};
use planwalk_lang::config::InputValues;
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::schema::Block;
use planwalk_lang::value::Value;

pub enum Recheck {
    /// The reviewed plan holds.
    Same,
    /// Some of its changes are needless, and this plan is the rest.
    Narrower(Box<Plan>),
    /// The root needs something that the review did not show, for the object or output at this address.
    Beyond(String),
}

/// Starts from what the reviewed plan has read, so that no object is refreshed again.
pub fn recheck(
    context: &Context,
    reviewed: &Plan,
    given: &InputValues,
) -> Result<Recheck, Diagnostics> {
    let time = DateTime::parse_from_rfc3339(&reviewed.timestamp);
    // A provider that the reviewed plan did not wait for is not waited for now.
    let providers = context.config.provider_configs.keys().cloned();
    let not_awaited = providers.filter(|it| !reviewed.awaited_providers.contains(it));
    let planned = reviewed
        .changes
        .iter()
        .map(|it| it.address.instance.clone());
    let options = PlanOptions {
        awaited_providers: not_awaited.collect(),
        replace: reviewed.replace.clone(),
        variables: inputs_for_apply(&context.config, reviewed, given)?,
        skip_refresh: true,
        timestamp: time.ok().map(Into::into),
        allow_deferral: reviewed.has_deferred(),
        awaited_instances: planned.collect(),
        ..PlanOptions::default()
    };
    let outcome = plan(context, &reviewed.prior_state, &options);
    let Some(new) = outcome.plan.filter(|_| !outcome.diagnostics.has_errors()) else {
        return Err(outcome.diagnostics);
    };
    Ok(compare(context, reviewed, new))
}

fn compare(context: &Context, reviewed: &Plan, new: Plan) -> Recheck {
    let mut is_narrower = false;
    for change in &reviewed.changes {
        match new.change(&change.address) {
            Some(now) if is_within(context, change, now) => {
                is_narrower |= now.action != change.action;
            }
            None if change.action == Action::Read => {}
            _ => return Recheck::Beyond(change.address.to_string()),
        }
    }
    let destroying = reviewed.changes.iter().filter(|it| it.action.destroys());
    let destroyed: BTreeSet<_> = destroying
        .map(|it| it.address.instance.resource.config())
        .collect();
    let mut was_deferred = None;
    for change in &new.changes {
        if reviewed.change(&change.address).is_some() || !change.is_visible() {
            continue;
        }
        if !reviewed.is_deferred(&change.address) {
            return Recheck::Beyond(change.address.to_string());
        }
        // In one plan of the whole root, a dependent would let go before the destroy.
        if change.dependencies.iter().any(|it| destroyed.contains(it)) {
            return Recheck::Beyond(change.address.to_string());
        }
        was_deferred = Some(change.address.to_string());
    }
    for (name, output) in &reviewed.outputs {
        let is_kept = (new.outputs.get(name)).is_some_and(|now| {
            output.after == now.after || fits(&Block::default(), &output.after, &now.after)
        });
        if !is_kept && !reviewed.deferred_outputs.contains(name) {
            return Recheck::Beyond(format!("output.{name}"));
        }
    }
    match was_deferred {
        _ if !is_narrower => Recheck::Same,
        Some(address) => Recheck::Beyond(address),
        None => Recheck::Narrower(Box::new(in_place_of(reviewed, new))),
    }
}

fn is_within(context: &Context, reviewed: &Change, now: &Change) -> bool {
    let does_less = match now.action {
        Action::NoOp => reviewed.action == Action::Update || reviewed.action.is_replace(),
        Action::Update => reviewed.action.is_replace(),
        _ => false,
    };
    if now.action != reviewed.action && !does_less {
        return false;
    }
    // An object that is left alone has the values that a replacement would have reset.
    if now.action == Action::NoOp || now.action == Action::Read || reviewed.after == now.after {
        return true;
    }
    let resource = &now.address.instance.resource.local;
    let schema = context.resource_schema(&now.provider.provider, resource);
    schema.is_some_and(|schema| fits(&schema.block, &reviewed.after, &now.after))
}

fn fits(schema: &Block, reviewed: &Value, now: &Value) -> bool {
    assert_compatible(schema, &reviewed.unmark_deep().0, &now.unmark_deep().0).is_empty()
}

/// The new plan began after the moves, the imports and the refresh, so it is told of them.
fn in_place_of(reviewed: &Plan, mut new: Plan) -> Plan {
    for change in &mut new.changes {
        if let Some(earlier) = reviewed.change(&change.address) {
            let change = Arc::make_mut(change);
            change.previous_address = earlier.previous_address.clone();
            change.import = earlier.import.clone();
            change.import_is_sensitive = earlier.import_is_sensitive;
        }
    }
    for (name, output) in &reviewed.outputs {
        if output.after.is_wholly_known() && !reviewed.deferred_outputs.contains(name) {
            new.outputs.insert(name.clone(), output.clone());
        }
    }
    Plan {
        id: reviewed.id.clone(),
        drift: reviewed.drift.clone(),
        origin: reviewed.origin.clone(),
        causes: reviewed.causes.clone(),
        record: reviewed.record.clone(),
        commit: reviewed.commit.clone(),
        shapes: reviewed.shapes.clone(),
        notes: reviewed.notes.clone(),
        ..new
    }
}
