//! What the command finds out about each root.

use crate::history::PastApply;
use crate::review::{Counts, Review, Styled};
use crate::role::Role;

/// The detail names this many objects. The review has them all.
const OBJECTS_LISTED: usize = 200;

/// Nothing is said of a root until it has been checked.
#[derive(Default)]
pub enum Finding<T> {
    #[default]
    Awaited,
    /// With the reason, which may have several lines.
    Failed(String),
    Known(T),
}

#[derive(Default)]
pub struct HomeRoot {
    pub name: String,
    pub path: String,
    pub workspace: String,
    /// The names of the roots that it is linked to directly.
    pub upstream: Vec<String>,
    pub downstream: Vec<String>,
    pub last_apply: Finding<LastApply>,
    pub lock: Finding<Lock>,
    pub pending: Finding<Pending>,
}

/// One finding about one root.
pub enum Answer {
    LastApply(Finding<LastApply>),
    Lock(Finding<Lock>),
    Pending(Finding<Pending>),
}

pub enum LastApply {
    NoState,
    /// There is a state, and no apply of planwalk's is on record.
    Unrecorded,
    Recorded(PastApply),
}

pub enum Lock {
    Free,
    /// With who has it, if that is known.
    Held(Option<String>),
    /// The backend is configured without one.
    Absent,
}

/// What is kept of a root's plan.
pub struct Pending {
    pub(super) counts: Counts,
    pub(super) has_changes: bool,
    /// Something is deferred, so there may be more changes and more drift.
    pub(super) is_partial: bool,
    /// It rests on outputs that another root has planned, and has not stored yet.
    pub(super) follows_other_root: bool,
    pub(super) changes: Vec<Styled>,
    pub(super) drift_count: usize,
    pub(super) drift: Vec<Styled>,
}

impl Pending {
    pub fn of(review: &Review) -> Self {
        let mut planned: Vec<_> = review.own_changes().collect();
        planned.sort_by_key(|id| review.entries[*id].effect);
        let change = |id: usize| {
            let effect = review.entries[id].effect;
            let sign = format!("{:>3} ", effect.symbol_for(review.action(id)));
            Styled::new(effect.role(), sign).and(Role::Text, review.address(id))
        };
        let drifted = |address| Styled::new(Role::Drift, "  ! ").and(Role::Text, address);
        let drift_count = review.refreshed_addresses().count();
        Self {
            counts: review.own_counts(),
            has_changes: !planned.is_empty() || review.changed_outputs().next().is_some(),
            is_partial: !review.deferred().is_empty(),
            follows_other_root: review.root_reads().next().is_some(),
            changes: listed(planned.len(), planned.into_iter().map(change)),
            drift_count,
            drift: listed(drift_count, review.refreshed_addresses().map(drifted)),
        }
    }
}

fn listed(count: usize, lines: impl Iterator<Item = Styled>) -> Vec<Styled> {
    let mut lines: Vec<_> = lines.take(OBJECTS_LISTED).collect();
    if count > lines.len() {
        lines.push(Styled::new(
            Role::Dim,
            format!("    and {} more", count - lines.len()),
        ));
    }
    lines
}

impl<T> Finding<T> {
    pub(super) fn known(&self) -> Option<&T> {
        match self {
            Self::Known(found) => Some(found),
            _ => None,
        }
    }

    fn is_awaited(&self) -> bool {
        matches!(self, Self::Awaited)
    }

    fn give_up(&mut self) {
        if self.is_awaited() {
            *self = Self::Failed("The check ended without an answer.".to_owned());
        }
    }
}

impl HomeRoot {
    pub(super) fn take(&mut self, answer: Answer) {
        match answer {
            Answer::LastApply(finding) => self.last_apply = finding,
            Answer::Lock(finding) => self.lock = finding,
            Answer::Pending(finding) => self.pending = finding,
        }
    }

    pub(super) fn is_checked(&self) -> bool {
        !(self.last_apply.is_awaited() || self.lock.is_awaited() || self.pending.is_awaited())
    }

    pub(super) fn give_up(&mut self) {
        self.last_apply.give_up();
        self.lock.give_up();
        self.pending.give_up();
    }
}
