//! Finds the changes of an apply in the review of its plan.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::address::Address;
use crate::progress::{Change, LazyChange, RunProgress};
use crate::review::{EntryId, Review};

pub(crate) struct ReviewedChanges {
    pub review: Arc<Review>,
    /// By address and deposed key.
    ids: FxHashMap<(Address, Option<Arc<str>>), EntryId>,
}

impl ReviewedChanges {
    pub(crate) fn new(review: Arc<Review>) -> Self {
        let mut ids = FxHashMap::default();
        for id in review.planned() {
            let deposed = review.deposed(id).map(Arc::from);
            ids.insert((Address::new(review.address(id)), deposed), id);
        }
        Self { review, ids }
    }

    pub(crate) fn find(&self, change: &Change) -> Option<EntryId> {
        let key = (change.address.clone(), change.deposed.clone());
        self.ids.get(&key).copied()
    }

    /// Gives the changes of a past apply their values, which only its review has kept.
    pub(crate) fn add_documents(&self, run: &mut RunProgress) {
        for change in run.apply.iter_mut().flat_map(|apply| &mut apply.changes) {
            if let Some(id) = self.find(change) {
                let review = self.review.clone();
                change.document = Some(LazyChange(Arc::new(move || review.resource(id).clone())));
            }
        }
    }
}
