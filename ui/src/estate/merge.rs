//! Joining the plan documents of many roots into one.

use super::{EstateRoot, RootDocument, RootName, Standing, StillUsed};
use crate::document::{
    self, EXTENSION_VERSION, HopKind, Json, Location, Plan, PlanExtension, ResourceChange,
};

/// The plans of an estate as one. Each address in it starts with its root.
#[derive(Default)]
pub struct MergedPlan {
    /// It always has our extension.
    pub plan: Plan,
    /// In the order of the apply.
    pub roots: Vec<EstateRoot>,
    pub still_used: Vec<StillUsed>,
    /// Another tool wrote the plan of some root.
    pub is_foreign: bool,
}

/// What is gathered from the roots, one after another.
#[derive(Default)]
struct Merger {
    plan: Plan,
    extension: PlanExtension,
    checks: Vec<serde_json::Value>,
    stored: Vec<document::Module>,
    is_partial: bool,
    lacks_lineage: bool,
    lacks_stages: bool,
    lacks_trial_of_moves: bool,
}

/// `id` is the one that an approval must name.
pub fn merge(id: &str, documents: Vec<RootDocument>) -> MergedPlan {
    let mut merger = Merger::default();
    let mut roots = Vec::with_capacity(documents.len());
    let count = documents.len();
    for mut document in documents {
        let mut extension = (document.plan.as_mut())
            .and_then(|plan| plan.extension.take())
            .unwrap_or_default();
        let destination = extension.destination.take();
        let workspace = destination.as_ref().map(|it| it.workspace.as_str());
        document.needs.retain(|need| *need < count);
        let mut root = EstateRoot {
            name: RootName::new(document.name, workspace),
            needs: document.needs,
            standing: document.standing,
            errors: document.errors,
            destination,
            shapes: std::mem::take(&mut extension.shapes),
            is_partial: false,
            failed_in_round: None,
        };
        match document.plan {
            // What such a plan found before it failed will not be applied.
            Some(plan) if plan.errored => root.standing = Standing::Failed,
            Some(plan) => {
                root.is_partial = plan.is_partial(&extension);
                merger.is_partial |= root.is_partial;
                merger.lacks_stages |= extension.stages.len() != plan.resource_changes.len();
                merger.add_plan(&root.name, plan);
                merger.add_causes(&root.name, &mut extension);
                merger.add_extension(&root.name, extension);
            }
            None => {}
        }
        roots.push(root);
    }
    MergedPlan {
        plan: merger.finish(id),
        roots,
        ..MergedPlan::default()
    }
}

fn change_in(root: &RootName, mut change: ResourceChange) -> ResourceChange {
    root.prefix(&mut change.address);
    if let Some(previous) = &mut change.previous_address {
        root.prefix(previous);
    }
    change
}

fn place(root: &RootName, location: &mut Option<Location>) {
    if let Some(location) = location {
        root.place(&mut location.file);
    }
}

/// A document can come from anywhere, so an index may be as large as any number.
fn shift(index: &mut usize, by: usize) {
    *index = index.saturating_add(by);
}

impl Merger {
    fn add_plan(&mut self, root: &RootName, plan: Plan) {
        let all = &mut self.plan;
        let changes = plan.resource_changes.into_iter();
        (all.resource_changes).extend(changes.map(|it| change_in(root, it)));
        let drift = plan.resource_drift.into_iter();
        (all.resource_drift).extend(drift.map(|it| change_in(root, it)));
        for mut deferred in plan.deferred_changes {
            deferred.resource_change = change_in(root, deferred.resource_change);
            all.deferred_changes.push(deferred);
        }
        (all.output_changes).extend(root.keys(plan.output_changes));
        for mut reference in plan.relevant_attributes {
            root.prefix(&mut reference.resource);
            all.relevant_attributes.push(reference);
        }
        if plan.complete == Some(false) {
            all.complete = Some(false);
        }
        self.checks.extend(root.checks(&plan.checks));
        let stored = plan.prior_state.and_then(|state| state.values);
        self.stored.extend(stored.map(|values| values.root_module));
    }

    /// Causes refer to each other by their places in lists, which move.
    fn add_causes(&mut self, root: &RootName, own: &mut PlanExtension) {
        let all = &mut self.extension;
        let (hops, causes) = (all.hops.len(), all.causes.len());
        let explanations = all.explanations.len();
        for mut hop in own.hops.drain(..) {
            if hop.kind == HopKind::Resource {
                root.prefix(&mut hop.subject);
            }
            place(root, &mut hop.location);
            hop.from.iter_mut().for_each(|from| shift(from, hops));
            all.hops.push(hop);
        }
        for mut trace in own.traces.drain(..) {
            root.prefix(&mut trace.address);
            shift(&mut trace.hop, hops);
            all.traces.push(trace);
        }
        for mut cause in own.causes.drain(..) {
            place(root, &mut cause.location);
            all.causes.push(cause);
        }
        for mut explanation in own.explanations.drain(..) {
            for used in &mut explanation.causes {
                shift(&mut used.cause, causes);
                used.via.iter_mut().for_each(|hop| shift(hop, hops));
            }
            for follows in &mut explanation.follows {
                root.prefix(&mut follows.address);
                follows.via.iter_mut().for_each(|hop| shift(hop, hops));
            }
            all.explanations.push(explanation);
        }
        for (address, mut at) in root.keys(std::mem::take(&mut own.explained)) {
            shift(&mut at, explanations);
            all.explained.insert(address, at);
        }
    }

    /// Fixes are not carried over, because each needs its root opened alone.
    fn add_extension(&mut self, root: &RootName, own: PlanExtension) {
        let all = &mut self.extension;
        self.lacks_lineage |= own.lineage.is_empty();
        all.lineage += &own.lineage;
        all.destroy |= own.destroy;
        all.refresh_only |= own.refresh_only;
        all.stages.extend(own.stages);
        for (address, mut declaration) in root.keys(own.declarations) {
            place(root, &mut declaration.location);
            for dependency in &mut declaration.dependencies {
                root.prefix(dependency);
            }
            all.declarations.insert(address, declaration);
        }
        all.remote_states.extend(root.keys(own.remote_states));
        all.unset.extend(root.keys(own.unset));
        all.last_reads.extend(root.keys(own.last_reads));
        all.public_keys.extend(root.keys(own.public_keys));
        (all.managed_wildcards).extend(root.keys(own.managed_wildcards));
        let left_out = own.left_out.into_iter();
        (all.left_out).extend(left_out.map(|it| root.left_out(it)));
        let not_planned = own.not_planned.into_iter();
        (all.not_planned).extend(not_planned.map(|it| root.left_out(it)));
        (all.deferred).extend(own.deferred.into_iter().map(|it| root.deferral(it)));
        (all.deferred_outputs).extend(root.keys(own.deferred_outputs));
        self.lacks_trial_of_moves |= own.index_shift_moves.is_none();
        for mut step in own.index_shift_moves.into_iter().flatten() {
            root.prefix(&mut step.from);
            root.prefix(&mut step.to);
            all.index_shift_moves.get_or_insert_default().push(step);
        }
        for mut doubt in own.doubts {
            root.prefix(&mut doubt.address);
            doubt.message += &format!(" This is in root {}.", root.full);
            all.doubts.push(doubt);
        }
        for mut address in own.holding_data {
            root.prefix(&mut address);
            all.holding_data.push(address);
        }
    }

    fn finish(mut self, id: &str) -> Plan {
        self.extension.version = EXTENSION_VERSION;
        self.extension.id = id.to_owned();
        self.extension.partial = Some(self.is_partial);
        if self.lacks_stages {
            self.extension.stages.clear();
        }
        // A secret counts in the digest only if the lineage of its own state does.
        if self.lacks_lineage {
            self.extension.lineage.clear();
        }
        if !self.lacks_trial_of_moves {
            self.extension.index_shift_moves.get_or_insert_default();
        }
        if !self.stored.is_empty() {
            let mut values = document::Values::default();
            values.root_module.child_modules = self.stored;
            self.plan.prior_state = Some(document::State {
                values: Some(values),
                ..document::State::default()
            });
        }
        Plan {
            checks: Json::of(&self.checks),
            extension: Some(self.extension),
            ..self.plan
        }
    }
}
