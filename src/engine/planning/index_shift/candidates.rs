//! Guessing from a plan which instances have shifted, and where to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::plan::{Action, Change, Plan, StateMove};
use planwalk_lang::addr::{InstanceKey, Mode, Resource, ResourceInstance};
use planwalk_lang::value::Value;

/// How many neighbouring elements may have left or joined.
const MAX_RUN: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shift {
    pub from: usize,
    pub to: usize,
}

pub(super) struct Candidate<'a> {
    pub resource: &'a Resource,
    /// In an order in which each frees the index that a later one takes.
    pub shifts: Vec<Shift>,
    /// The first index that is in use neither now nor after the apply.
    first_spare: usize,
    old_count: usize,
}

impl Candidate<'_> {
    pub(super) fn instance(&self, index: usize) -> ResourceInstance {
        self.resource.instance(InstanceKey::Int(index as i64))
    }

    /// An object whose element has left is first moved past the end, where the plan destroys it.
    pub(super) fn moves(&self) -> Vec<StateMove> {
        let leaving: BTreeSet<_> = self.shifts.iter().map(|shift| shift.from).collect();
        let mut all = Vec::new();
        for shift in &self.shifts {
            if shift.to < self.old_count && !leaving.contains(&shift.to) {
                all.push(Shift {
                    from: shift.to,
                    to: self.first_spare + all.len(),
                });
            }
        }
        all.extend(&self.shifts);
        let moves = all.into_iter().map(|shift| StateMove {
            from: self.instance(shift.from),
            to: self.instance(shift.to),
        });
        moves.collect()
    }
}

/// A resource whose `count` changes.
struct Resized<'a> {
    /// By index.
    changes: Vec<&'a Change>,
    old_count: usize,
    new_count: usize,
}

/// In address order.
pub(super) fn find(plan: &Plan) -> Vec<Candidate<'_>> {
    let same_resource = |a: &Arc<Change>, b: &Arc<Change>| {
        a.address.instance.resource == b.address.instance.resource
    };
    // Resources that are resized alike may run over the same list.
    let mut by_counts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for siblings in plan.changes.chunk_by(same_resource) {
        if let Some(resized) = Resized::of(siblings) {
            let counts = (resized.old_count, resized.new_count);
            let shifts = resized.shifts();
            by_counts.entry(counts).or_default().push((resized, shifts));
        }
    }
    let mut candidates = Vec::new();
    for alike in by_counts.values() {
        let shifted: Vec<_> = alike.iter().filter(|it| !it.1.is_empty()).collect();
        for (resized, own) in alike {
            // Where the new values are unknown or all alike, a related resource shows the way.
            let borrowed = || {
                let related = shifted.iter().filter(|it| it.0.is_related_to(resized));
                let nearest =
                    related.min_by_key(|it| it.0.resource().module != resized.resource().module);
                nearest.map(|it| &it.1)
            };
            let shifts = if own.is_empty() {
                borrowed()
            } else {
                Some(own)
            };
            candidates.extend(shifts.map(|shifts| Candidate {
                resource: resized.resource(),
                shifts: shifts.clone(),
                first_spare: resized.changes.len(),
                old_count: resized.old_count,
            }));
        }
    }
    candidates.sort_by_key(|candidate| candidate.resource);
    candidates
}

impl<'a> Resized<'a> {
    /// `None` also if an index is missing, or the plan itself moves or imports an instance.
    fn of(siblings: &'a [Arc<Change>]) -> Option<Self> {
        let last = siblings.iter().rfind(|it| it.address.deposed.is_none())?;
        let resizing = last.action;
        if !matches!(resizing, Action::Create | Action::Delete)
            || last.address.instance.mode() != Mode::Managed
        {
            return None;
        }
        let mut changes = Vec::new();
        for change in siblings.iter().filter(|it| it.address.deposed.is_none()) {
            if change.address.instance.key != InstanceKey::Int(changes.len() as i64)
                || change.previous_address.is_some()
                || change.import.is_some()
            {
                return None;
            }
            changes.push(change.as_ref());
        }
        let kept = changes.iter().rposition(|it| it.action != resizing)? + 1;
        if changes[..kept].iter().any(|it| it.before.is_null()) {
            return None;
        }
        let (old_count, new_count) = match resizing {
            Action::Create => (kept, changes.len()),
            _ => (changes.len(), kept),
        };
        Some(Self {
            changes,
            old_count,
            new_count,
        })
    }

    fn resource(&self) -> &'a Resource {
        &self.changes[0].address.instance.resource
    }

    fn is_related_to(&self, other: &Self) -> bool {
        let depends =
            |a: &Self, b: &Self| a.changes[0].dependencies.contains(&b.resource().config());
        depends(self, other) || depends(other, self)
    }

    /// Pairs each instance that stays with the neighbour that best accounts for its change. The
    /// distance can only grow along the list, since elements keep their order.
    fn shifts(&self) -> Vec<Shift> {
        let shrinks = self.new_count < self.old_count;
        let longest = self.old_count.abs_diff(self.new_count);
        let mut shifts = Vec::new();
        let mut distance = 0;
        for index in 0..self.old_count.min(self.new_count) {
            let own = self.changes[index];
            if own.action != Action::NoOp {
                let mut best = 0;
                for tried in distance.max(1)..=longest.min(distance + MAX_RUN) {
                    let neighbour = self.changes[index + tried];
                    let found = if shrinks {
                        passed_on(&own.after, &own.before, &neighbour.before)
                    } else {
                        passed_on(&own.before, &own.after, &neighbour.after)
                    };
                    if found > best {
                        (best, distance) = (found, tried);
                    }
                }
            }
            if distance > 0 {
                let (from, to) = if shrinks {
                    (index + distance, index)
                } else {
                    (index, index + distance)
                };
                shifts.push(Shift { from, to });
            }
        }
        if !shrinks {
            shifts.reverse();
        }
        shifts
    }
}

/// Of the parts in which one side of a change differs from its other, how many a neighbour has.
fn passed_on(side: &Value, other_side: &Value, neighbour: &Value) -> usize {
    if side == other_side || side.is_unknown() || other_side.is_unknown() {
        return 0;
    }
    if side.children().next().is_none() || other_side.is_null() {
        return usize::from(side.known_equality(neighbour) == Some(true));
    }
    let mut count = 0;
    for (step, part) in side.steps() {
        count += match (other_side.get_step(&step), neighbour.get_step(&step)) {
            (Some(other), Some(theirs)) => passed_on(part, other, theirs),
            (None, Some(theirs)) => usize::from(part.known_equality(theirs) == Some(true)),
            (_, None) => 0,
        };
    }
    count
}
