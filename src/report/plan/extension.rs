//! The `planwalk` key of the plan document, which holds what Terraform's format has no place for.

use std::collections::BTreeSet;
use std::sync::Arc;

use planwalk_ui::document::{self, Declaration, Location, PlanExtension};
use rustc_hash::FxHashSet;

use super::causes;
use crate::report::state::values;
use planwalk_engine::plan::{Change, Mode, Plan, StateMove};
use planwalk_engine::{self as engine, explain};
use planwalk_lang::config::Config;

pub(super) fn of(plan: &Plan, config: &Config) -> PlanExtension {
    let mut extension = PlanExtension {
        version: document::EXTENSION_VERSION,
        id: plan.id.clone(),
        lineage: plan.prior_state.lineage.clone(),
        destroy: plan.mode == Mode::Destroy,
        refresh_only: plan.mode == Mode::RefreshOnly,
        left_out: super::left_out::document(plan, config),
        not_planned: super::not_planned::document(plan, config),
        partial: plan.has_deferred().then(|| plan.is_partial()),
        deferred: super::deferrals(plan),
        deferred_outputs: super::deferred::outputs(plan),
        index_shift_moves: (plan.index_shift_moves.as_ref())
            .map(|moves| moves.iter().map(state_move).collect()),
        doubts: crate::report::state::doubts(&plan.prior_state),
        shapes: crate::report::shapes::document(&plan.shapes),
        destination: Some(super::destination(
            &plan.origin,
            &plan.notes,
            &plan.changes,
            config,
        )),
        remote_states: plan.notes.remote_states.clone(),
        holding_data: plan.notes.holding_data.clone(),
        fixes: plan.notes.offers.iter().map(super::offer).collect(),
        ..causes::extension(&plan.causes)
    };
    let visible = plan.changes.iter().filter(|change| change.is_visible());
    let deferred = plan.deferred.iter().flat_map(|it| &it.change);
    let mut last = None;
    for change in visible.chain(deferred) {
        let resource = &change.address.instance.resource;
        if last.replace(resource) != Some(resource) {
            let address = resource.config();
            if let Some(block) = config.resource(&address) {
                extension
                    .declarations
                    .entry(address.to_string())
                    .or_insert_with(|| declaration(block));
            }
        }
        if !change.public_keys.is_empty() {
            let paths: Vec<_> = change.public_keys.iter().map(values::path).collect();
            let address = change.address.instance.to_string();
            (extension.public_keys).insert(address, document::Json::of(&paths));
        }
        if let Some(read) = last_read(change) {
            extension
                .last_reads
                .insert(change.address.instance.to_string(), read);
        }
    }
    extension
}

fn state_move(step: &StateMove) -> document::StateMove {
    document::StateMove {
        from: step.from.to_string(),
        to: step.to.to_string(),
    }
}

fn declaration(block: &planwalk_lang::config::Resource) -> Declaration {
    Declaration {
        location: Some(Location {
            file: block.span.file_name().to_string(),
            line: block.span.line(),
        }),
        dependencies: Vec::new(),
        arguments: Some(
            explain::argument_names(&block.body)
                .map(str::to_owned)
                .collect(),
        ),
    }
}

fn last_read(change: &Change) -> Option<document::Change> {
    change.last_read.as_ref().map(|value| document::Change {
        before: values::known(value),
        before_sensitive: values::sensitive_mask(value),
        ..Default::default()
    })
}

/// Gives each block the nearest blocks that it depends on. One that is only in the state has its
/// stored dependencies.
pub(super) fn add_dependencies(extension: &mut PlanExtension, plan: &Plan, config: &Arc<Config>) {
    // A plan that failed on a cycle has no graph, and is shown flat.
    let Ok(outline) = engine::outline(config, &plan.prior_state) else {
        return;
    };
    let mut needs = vec![Vec::new(); outline.nodes.len()];
    for &(first, then) in &outline.edges {
        needs[then as usize].push(first as usize);
    }
    for (node, needed) in outline.nodes.iter().zip(&needs) {
        let Some(address) = &node.resource else {
            continue;
        };
        let Some(block) = config.resource(address) else {
            continue;
        };
        let mut nearest = BTreeSet::new();
        let mut pending = needed.clone();
        let mut seen = FxHashSet::default();
        while let Some(at) = pending.pop() {
            match &outline.nodes[at].resource {
                Some(resource) => _ = nearest.insert(resource.to_string()),
                None => pending.extend(needs[at].iter().filter(|next| seen.insert(**next))),
            }
        }
        let declared = extension
            .declarations
            .entry(address.to_string())
            .or_insert_with(|| declaration(block));
        declared.dependencies = nearest.into_iter().collect();
    }
    for (address, stored) in &plan.prior_state.resources {
        let address = address.config();
        let first = stored
            .instances
            .values()
            .find_map(|instance| instance.objects().next());
        if let (None, Some((_, object))) = (config.resource(&address), first) {
            let dependencies = object
                .dependencies
                .iter()
                .map(ToString::to_string)
                .collect();
            extension.declarations.insert(
                address.to_string(),
                Declaration {
                    dependencies,
                    ..Default::default()
                },
            );
        }
    }
}

pub(super) fn add_stages(extension: &mut PlanExtension, plan: &Plan) {
    if !plan.errored {
        extension.stages = plan.stages();
    }
}
