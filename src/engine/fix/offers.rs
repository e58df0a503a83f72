//! The fixes that a plan says are on offer. Each has been planned.

use rustc_hash::FxHashSet;

use super::{Planned, Request, propose, reverted_drift};
use crate::plan::{Mode, Offer, Plan};
use planwalk_lang::addr::ResourceInstance;

/// Those that were checked while the plan was made.
pub fn found_offers(plan: &Plan) -> Vec<Offer> {
    let mut offers = Vec::new();
    let shifts = plan.index_shift_moves.as_deref().unwrap_or_default();
    if !shifts.is_empty() {
        let summary = "Moves in the state undo the index shift".to_owned();
        let instances = shifts.iter().flat_map(|step| [&step.from, &step.to]);
        offers.push(offer("state-moves", summary, instances));
    }
    offers
}

/// Plans again, but only if the plan undoes something that was changed outside.
pub fn drift_offer(planned: Planned) -> Option<Offer> {
    let mut kept = reverted_drift(planned.plan);
    if kept.is_empty() || planned.plan.mode != Mode::Normal {
        return None;
    }
    let fix = propose(planned, &Request::KeepDrift(Vec::new())).ok()?;
    let still_reverted: FxHashSet<_> = reverted_drift(&fix.plan?).into_iter().collect();
    kept.retain(|instance| !still_reverted.contains(instance));
    let summary = match &kept[..] {
        [] => "Part of what was changed outside can be kept".to_owned(),
        [only] => format!("What was changed outside in {only} can be kept"),
        all => format!(
            "What was changed outside in {} objects can be kept",
            all.len()
        ),
    };
    Some(offer("drift", summary, &kept))
}

fn offer<'a>(
    kind: &str,
    summary: String,
    instances: impl IntoIterator<Item = &'a ResourceInstance>,
) -> Offer {
    let mut instances: Vec<_> = instances.into_iter().collect();
    instances.sort();
    instances.dedup();
    Offer {
        kind: kind.to_owned(),
        summary,
        command: String::new(),
        addresses: instances.iter().map(ToString::to_string).collect(),
    }
}
