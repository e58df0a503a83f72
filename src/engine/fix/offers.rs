//! The fixes that a plan says are on offer. Each has been planned.

use rustc_hash::FxHashSet;

use super::{Planned, drift, reverted_drift, secrets};
use crate::plan::{Action, Change, Mode, Offer, Plan, StateMove};
use planwalk_lang::addr::ResourceInstance;

/// Nobody has asked for the offer to keep drift, so it may not take many more plans.
const DRIFT_PLANS: usize = 3;

/// Those that were checked while the plan was made.
pub fn found_offers(plan: &Plan) -> Vec<Offer> {
    let mut offers = Vec::new();
    let found = &plan.found_moves;
    let mut instances = ends(&found.pairs);
    let mut clauses = Vec::new();
    match found.pairs.len() {
        0 => {}
        1 => clauses.push("1 destroy and 1 create are one object that has moved".to_owned()),
        n => clauses.push(format!("{n} destroys and {n} creates are {n} moves")),
    }
    let mut twins = 0;
    for group in &found.twins {
        twins += group.from.len().min(group.to.len());
        instances.extend(group.from.iter().chain(&group.to));
    }
    match (twins, clauses.is_empty()) {
        (0, _) => {}
        (n, false) => clauses.push(format!("{n} more may be")),
        (1, true) => {
            clauses.push("1 destroy may be a move, if you say so in the review".to_owned())
        }
        (n, true) => clauses.push(format!(
            "{n} destroys may be moves, if you say which in the review"
        )),
    }
    if !clauses.is_empty() {
        offers.push(offer("moves", clauses.join(", and "), instances));
    }
    if !found.in_state.is_empty() {
        let is_replaced_or_kept = |address: &ResourceInstance| {
            let change = plan.change(&address.current());
            change.is_some_and(|it| !matches!(it.action, Action::Create | Action::Delete))
        };
        let what = if plan.index_shift_moves.as_ref() == Some(&found.in_state) {
            "index shift"
        } else if ends(&found.in_state).into_iter().all(is_replaced_or_kept) {
            "swap"
        } else {
            "shift"
        };
        let summary = format!("Moving objects in the state undoes the {what}");
        offers.push(offer("state-moves", summary, ends(&found.in_state)));
    }
    offers
}

pub(super) fn ends(moves: &[StateMove]) -> Vec<&ResourceInstance> {
    moves.iter().flat_map(|it| [&it.from, &it.to]).collect()
}

/// Plans again, but only if the plan undoes something that was changed outside.
pub fn drift_offer(planned: Planned) -> Option<Offer> {
    let mut kept = reverted_drift(planned.plan);
    if kept.is_empty() || planned.plan.mode != Mode::Normal {
        return None;
    }
    let (fix, is_cut_short) = drift::keep_within(planned, DRIFT_PLANS).ok()?;
    let after = secrets::guard(planned, fix).ok()?.plan?;
    let still_reverted: FxHashSet<_> = reverted_drift(&after).into_iter().collect();
    kept.retain(|instance| !still_reverted.contains(instance));
    let mut summary = match &kept[..] {
        [] => "Part of what was changed outside can be kept".to_owned(),
        [only] => format!("What was changed outside in {only} can be kept"),
        all => format!(
            "What was changed outside in {} objects can be kept",
            all.len()
        ),
    };
    let was_unchanged = |change: &Change| {
        let earlier = planned.plan.change(&change.address);
        earlier.is_none_or(|it| it.action == Action::NoOp)
    };
    let changed = after
        .changes
        .iter()
        .filter(|it| !matches!(it.action, Action::NoOp | Action::Read));
    match changed.filter(|change| was_unchanged(change)).count() {
        0 => {}
        _ if is_cut_short => summary += ", which may change other objects",
        1 => summary += ", which changes 1 other object",
        n => summary += &format!(", which changes {n} other objects"),
    }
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
