//! Objects whose destruction loses data, which every view marks and lists first.

use rustc_hash::FxHashSet;

use super::{EntryId, Notice, NoticeKind, Review, Styled};
use crate::effect::Effect;
use crate::role::Role;

/// The types that hold data, one to a line.
const BUILT_IN: &str = include_str!("data_types.txt");

/// Sets [`super::Entry::loses_data`], by the built-in types and by what the project file has added.
pub(super) fn mark(review: &mut Review) {
    if review.counts.destroyed() == 0 {
        return;
    }
    let types: FxHashSet<_> = BUILT_IN.lines().collect();
    let added: FxHashSet<_> = (review.extension.holding_data.iter())
        .map(String::as_str)
        .collect();
    for (entry, resource) in review.entries.iter_mut().zip(&review.plan.resource_changes) {
        entry.loses_data = entry.effect.destroys()
            && (types.contains(&*resource.type_name) || added.contains(&*resource.address));
    }
}

impl Review {
    /// The objects that hold data and are destroyed or replaced, in that order.
    pub(crate) fn data_losses(&self) -> Vec<EntryId> {
        let mut ids: Vec<_> = (self.ids())
            .filter(|id| self.entries[*id].loses_data)
            .collect();
        ids.sort_by_key(|id| self.entries[*id].effect != Effect::Destroy);
        ids
    }
}

/// The mark of one object that holds data.
pub(crate) fn data_mark() -> Styled {
    Styled::new(Role::Danger, "HOLDS DATA")
}

/// The mark of a row that stands for other objects, of which `count` hold data.
pub(crate) fn counted_data_mark(count: usize) -> Styled {
    let verb = if count == 1 { "HOLDS" } else { "HOLD" };
    Styled::new(Role::Danger, format!("{count} {verb} DATA"))
}

pub(super) fn notice(review: &Review) -> Option<Notice> {
    let losses = review.data_losses();
    let about = |id: EntryId, others: &str| {
        let verb = match review.entries[id].effect {
            Effect::Destroy => "destroys",
            _ => "replaces",
        };
        let text = format!("Holds data: the plan {verb} {}{others}.", review.name(id));
        Notice::new(NoticeKind::DataLoss, &text, Some(id))
    };
    let mut whole = match losses.as_slice() {
        [] => return None,
        [only] => about(*only, ""),
        [first, rest @ ..] => about(*first, &format!(" (and {} more)", rest.len())),
    };
    whole.cases = losses.iter().map(|id| about(*id, "")).collect();
    Some(whole)
}
