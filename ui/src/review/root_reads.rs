//! Reads of another root's state. They only pass on what that root's plan shows, so our own views
//! name them in a line and count them as no change.

use std::collections::BTreeSet;

use super::{Counts, EntryId, Review};
use crate::effect::Effect;
use crate::estate::list_roots;

/// Sets [`super::Entry::reads_root`].
pub(super) fn mark(review: &mut Review) {
    for id in review.ids() {
        review.entries[id].reads_root = review.entries[id].effect == Effect::Read
            && (review.extension.remote_states).contains_key(review.address(id));
    }
    let reads = review.root_reads().count();
    review.own_counts = review.counts.without(Effect::Read, reads);
}

impl Review {
    pub(crate) fn root_reads(&self) -> impl Iterator<Item = EntryId> + '_ {
        self.ids().filter(|id| self.entries[*id].reads_root)
    }

    /// All else that an apply acts on.
    pub(crate) fn own_changes(&self) -> impl Iterator<Item = EntryId> + '_ {
        self.ids().filter(|id| self.entries[*id].is_own_change())
    }

    pub(crate) fn own_counts(&self) -> Counts {
        self.own_counts
    }

    /// The one line that stands for some of them.
    pub(crate) fn root_reads_line(&self, reads: impl Iterator<Item = EntryId>) -> Option<String> {
        let read = reads.filter_map(|id| self.extension.remote_states.get(self.address(id)));
        let names: BTreeSet<_> = read.map(String::as_str).collect();
        let names = Vec::from_iter(names);
        (!names.is_empty()).then(|| {
            format!(
                "The outputs of {} are read during the apply.",
                list_roots(&names)
            )
        })
    }
}
