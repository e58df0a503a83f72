//! The one way to a review that hides nothing.

use super::Review;
use crate::document::{Change, Json};

impl Review {
    /// A second review of the same plan, without its sensitive marks. It is for the text that a
    /// person has asked to see them in, and must reach no other output.
    pub fn with_secrets_shown(&self) -> Self {
        let mut plan = self.plan.clone();
        if !self.foreign || self.is_estate() {
            plan.extension = Some(self.extension.clone());
        } else if self.is_refresh_only() {
            // These were added for the drift. It is by having none that such a plan is recognised.
            plan.resource_changes.clear();
        }
        for resource in (plan.resource_changes.iter_mut()).chain(&mut plan.resource_drift) {
            unmark(&mut resource.change);
        }
        for deferred in &mut plan.deferred_changes {
            unmark(&mut deferred.resource_change.change);
        }
        for change in plan.output_changes.values_mut() {
            unmark(change);
        }
        if let Some(extension) = &mut plan.extension {
            for change in
                (extension.last_reads.values_mut()).chain(extension.deferred_outputs.values_mut())
            {
                unmark(change);
            }
        }
        Self {
            digest_when_marked: Some(self.digest()),
            rounds_before: self.rounds_before,
            ..Self::build(plan, self.estate.clone())
        }
    }
}

fn unmark(change: &mut Change) {
    change.before_sensitive = Json::default();
    change.after_sensitive = Json::default();
    change.importing_sensitive = false;
}
