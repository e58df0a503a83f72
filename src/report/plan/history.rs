//! A plan as the history keeps it.

use std::sync::Arc;

use planwalk_engine::plan::{Change, Plan};
use planwalk_lang::config::Config;
use planwalk_ui::document;
use planwalk_ui::review::Review;
use rustc_hash::FxHashSet;

use super::{extension, outline, relevant, wildcard_holders};

/// All that a review needs, without secrets and without the objects that nothing happened to.
pub(crate) fn redacted_document(plan: &Plan, config: &Arc<Config>) -> document::Plan {
    let drifted: FxHashSet<_> = plan.drift.iter().map(|drift| &drift.address).collect();
    let is_kept = |change: &Change| change.is_visible() || drifted.contains(&change.address);
    let mut extension = extension::of(plan, config);
    extension::add_dependencies(&mut extension, plan, config);
    let stages = plan.changes.iter().zip(plan.stages());
    let (changes, stages) = (stages.filter(|(change, _)| is_kept(change)))
        .map(|(change, stage)| (change.clone(), stage))
        .unzip();
    extension.stages = stages;
    extension.fixes.clear();
    let mut relevant_attributes = Vec::new();
    if !plan.drift.is_empty() {
        relevant_attributes = relevant::attributes(plan, config, &plan.shapes);
    }
    let kept = Plan {
        changes,
        ..plan.clone()
    };
    let review = Review::new(document::Plan {
        extension: Some(extension),
        relevant_attributes,
        prior_state: wildcard_holders::state(plan),
        ..outline(&kept, |_| true)
    });
    review.into_redacted_document()
}
