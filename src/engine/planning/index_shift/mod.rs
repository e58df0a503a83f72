//! Index shifts: an element has left or joined the middle of a list that `count` runs over, so each
//! later instance is rebuilt as its neighbour.
//!
//! Whether moving the instances in the state would help cannot be seen from the plan, since an
//! argument may come from the index itself. So the moves are guessed, and then planned.

mod candidates;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use candidates::Candidate;

use super::trial::Changes;
use crate::plan::{Action, Mode, Plan, StateMove};
use planwalk_lang::value::Value;

/// Each trial is one more walk, so the search for moves that hold together ends after this many.
const MAX_TRIALS: usize = 4;

/// The value for [`Plan::index_shift_moves`]. `replan` gives the changes after some moves, or
/// `None` if they cannot be planned. It is called only if some instance looks shifted.
pub(super) fn find_moves(
    plan: &Plan,
    replan: impl Fn(&[StateMove]) -> Option<Changes>,
) -> Option<Vec<StateMove>> {
    if plan.errored || plan.mode != Mode::Normal {
        return None;
    }
    let mut candidates = candidates::find(plan);
    for _ in 0..MAX_TRIALS {
        if candidates.is_empty() {
            return Some(Vec::new());
        }
        let moves: Vec<_> = candidates.iter().flat_map(Candidate::moves).collect();
        let changes = replan(&moves)?;
        let tried = candidates.len();
        candidates = worth_moving(candidates, plan, &changes);
        // Moves may help only together, so the rest are planned again without those that failed.
        if candidates.len() < tried {
            continue;
        }
        if destroys_something_else(&candidates, plan, &changes) {
            return Some(Vec::new());
        }
        return Some(moves);
    }
    candidates.is_empty().then(Vec::new)
}

/// What moving the instances of one resource achieves.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    AvoidsReplacement,
    AvoidsUpdate,
    /// It is no better off, but other moves may need it.
    Harmless,
    StillReplaced,
    Worse,
}

/// Resources that shift in the same way are taken to run over the same list. Their moves are kept
/// only if they avoid something. If they were to avoid a replacement, that must be one.
fn worth_moving<'a>(
    candidates: Vec<Candidate<'a>>,
    plan: &Plan,
    changes: &Changes,
) -> Vec<Candidate<'a>> {
    let mut lists: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for candidate in candidates {
        let outcome = outcome(&candidate, plan, changes);
        let list = lists.entry(candidate.shifts.clone()).or_default();
        list.push((candidate, outcome));
    }
    let mut kept = Vec::new();
    for list in lists.into_values() {
        let has = |wanted| list.iter().any(|(_, outcome)| *outcome == wanted);
        let helps = has(Outcome::AvoidsReplacement)
            || (has(Outcome::AvoidsUpdate) && !has(Outcome::StillReplaced));
        for (candidate, outcome) in list {
            if helps && !matches!(outcome, Outcome::StillReplaced | Outcome::Worse) {
                kept.push(candidate);
            }
        }
    }
    kept.sort_by_key(|candidate| candidate.resource);
    kept
}

fn outcome(candidate: &Candidate, plan: &Plan, changes: &Changes) -> Outcome {
    let mut outcome = Outcome::Harmless;
    for shift in &candidate.shifts {
        // Of the two indexes, the higher may only be created or destroyed by the plan.
        let rewritten = candidate.instance(shift.from.min(shift.to)).current();
        let moved = changes.get(&candidate.instance(shift.to).current());
        let (Some(planned), Some(moved)) = (plan.change(&rewritten), moved) else {
            return Outcome::Worse;
        };
        if !matches!(moved.action, Action::NoOp | Action::Update) {
            if planned.action.is_replace() {
                return Outcome::StillReplaced;
            }
            return Outcome::Worse;
        }
        if planned.action.is_replace() {
            outcome = Outcome::AvoidsReplacement;
        } else {
            // An unrelated edit, such as a new default tag, is in both plans.
            let [before, after] = [planned, moved].map(|it| differences(&it.before, &it.after));
            if after > before {
                return Outcome::Worse;
            }
            if after < before && outcome == Outcome::Harmless {
                outcome = Outcome::AvoidsUpdate;
            }
        }
    }
    outcome
}

/// How many parts differ.
fn differences(before: &Value, after: &Value) -> usize {
    if before == after {
        return 0;
    }
    let mut count = 0;
    for (step, old) in before.steps() {
        count += after.get_step(&step).map_or(1, |new| differences(old, new));
    }
    let added = (after.steps()).filter(|(step, _)| before.get_step(step).is_none());
    (count + added.count()).max(1)
}

/// Whether the moves would cost an object that the plan keeps, such as one that names an index.
fn destroys_something_else(candidates: &[Candidate], plan: &Plan, changes: &Changes) -> bool {
    let mut destroyed = changes.values().filter(|change| change.action.destroys());
    destroyed.any(|change| {
        let resource = &change.address.instance.resource;
        let is_moved = candidates.binary_search_by_key(&resource, |it| it.resource);
        let was_destroyed = plan.change(&change.address).map(|it| it.action.destroys());
        was_destroyed != Some(true) && (is_moved.is_err() || change.action.is_replace())
    })
}
