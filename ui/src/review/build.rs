//! Making a [`Review`] from a plan document.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use super::cause::Provenance;
use super::declarations::Declarations;
use super::diff::ChangeContext;
use super::estate::{self, Estate};
use super::model::unset;
use super::{
    Counts, Entry, Review, causes, data_loss, estate_notices, notices, outside_wildcards, shifts,
};
use crate::document::{self, Change, ResourceChange};
use crate::estate::MergedPlan;
use crate::parallel::in_parallel;

impl Review {
    pub fn new(plan: document::Plan) -> Self {
        Self::build(plan, None)
    }

    pub fn of_estate(merged: MergedPlan) -> Self {
        let estate = Estate::new(merged.roots, merged.still_used, merged.is_foreign);
        Self::build(merged.plan, Some(estate))
    }

    /// Gives another tool's plan what can be inferred of our extension, and says whether it was one.
    pub fn infer_extension(plan: &mut document::Plan) -> bool {
        let version = plan.extension.as_ref().map(|own| own.version);
        if version == Some(document::EXTENSION_VERSION) {
            return false;
        }
        let review = Self::new(std::mem::take(plan));
        *plan = review.plan;
        plan.extension = Some(review.extension);
        true
    }

    pub(super) fn build(mut plan: document::Plan, estate: Option<Estate>) -> Self {
        let own = plan
            .extension
            .take()
            .filter(|own| own.version == document::EXTENSION_VERSION);
        // Without our extension, what it would say is inferred from the `configuration` key.
        let configuration = match own {
            Some(_) => None,
            None => Some(causes::Configuration::of(&plan)),
        };
        let mut extension = own.unwrap_or_default();
        if let Some(configuration) = &configuration {
            extension.declarations = configuration.declarations(&plan);
            extension.unset = configuration.unset(&plan);
            extension.refresh_only =
                plan.resource_changes.is_empty() && !plan.resource_drift.is_empty();
            extension.id = id_from_contents(&plan);
        }
        super::deferred::complete(&plan, &mut extension);
        let drift = pair_drift(&mut plan);
        let (declarations, declared_by) = Declarations::new(&plan.resource_changes, &extension);
        let entries = in_parallel(plan.resource_changes.len(), |id| {
            let context = ChangeContext {
                drift: drift[id].map(|at| &plan.resource_drift[at].change),
                arguments: declarations.get(declared_by[id]).arguments.as_deref(),
                unset: unset(&extension, &plan.resource_changes[id]),
                public_keys: extension
                    .public_keys
                    .get(&plan.resource_changes[id].address),
            };
            let mut entry = Entry::new(&plan.resource_changes[id], declared_by[id], context);
            entry.drift = drift[id];
            entry
        });
        let mut review = Self {
            counts: Counts::of_plan(&entries),
            own_counts: Counts::default(),
            entries,
            notices: Vec::new(),
            left_out: super::left_out::group(
                &[&extension.left_out[..], &extension.not_planned].concat(),
            ),
            deferred: super::deferred::group(&plan, &extension),
            plan,
            extension,
            foreign: configuration.is_some() || estate.as_ref().is_some_and(|it| it.is_foreign),
            declarations,
            provenance: Provenance::default(),
            digest_when_marked: None,
            estate,
            rounds_before: 0,
        };
        super::root_reads::mark(&mut review);
        estate::add_up(&mut review);
        estate_notices::mark_still_used(&mut review);
        if let Some(configuration) = configuration {
            (review.extension.hops, review.extension.traces) = configuration.trace(&review);
        }
        shifts::mark(&mut review);
        data_loss::mark(&mut review);
        outside_wildcards::mark(&mut review);
        causes::assign(&mut review);
        review.notices = notices::gather(&review);
        review
    }
}

/// For each change, its drift. An object that drifted and has no change is given an empty one.
fn pair_drift(plan: &mut document::Plan) -> Vec<Option<usize>> {
    let mut paired = vec![None; plan.resource_changes.len()];
    let mut unpaired: FxHashMap<_, _> = (plan.resource_drift.iter().enumerate())
        .map(|(at, drift)| ((&drift.address, &drift.deposed), at))
        .collect();
    if !unpaired.is_empty() {
        for (change, slot) in plan.resource_changes.iter().zip(&mut paired) {
            *slot = unpaired.remove(&(&change.address, &change.deposed));
        }
    }
    let mut rest: Vec<_> = unpaired.into_values().collect();
    rest.sort_unstable();
    for at in rest {
        let drift = plan.resource_drift[at].clone();
        plan.resource_changes.push(ResourceChange {
            change: Change::default(),
            ..drift
        });
        paired.push(Some(at));
    }
    paired
}

/// Another tool's plan has no id, so one is made from its contents.
fn id_from_contents(plan: &document::Plan) -> String {
    let mut hasher = DefaultHasher::new();
    plan.timestamp.hash(&mut hasher);
    for resource in &plan.resource_changes {
        (&resource.address, resource.change.action).hash(&mut hasher);
    }
    format!("{:08x}", hasher.finish() >> 32)
}
