//! The mark on a declaration that waits for a later round, in one module instance.

use std::sync::Arc;

use crate::plan::{Change, Deferred, DeferredReason};
use planwalk_lang::addr::ModuleInstance;

pub(crate) struct Deferral {
    pub reason: DeferredReason,
    pub waits_for: Vec<String>,
    /// Otherwise only some of a resource's instances wait, and the apply evaluates the others.
    pub is_whole: bool,
}

impl Deferral {
    pub(crate) fn whole(reason: DeferredReason, waits_for: Vec<String>) -> Arc<Self> {
        Arc::new(Self {
            reason,
            waits_for,
            is_whole: true,
        })
    }

    pub(crate) fn partial(reason: DeferredReason, waits_for: Vec<String>) -> Arc<Self> {
        Arc::new(Self {
            reason,
            waits_for,
            is_whole: false,
        })
    }

    /// What the plan lists for something that waits for this reason.
    pub(crate) fn entry(
        &self,
        address: String,
        module: &ModuleInstance,
        change: Option<Change>,
    ) -> Deferred {
        Deferred {
            address,
            module: if module.is_root() {
                String::new()
            } else {
                module.to_string()
            },
            reason: self.reason,
            waits_for: self.waits_for.clone(),
            change: change.map(Arc::new),
            stored_instances: 0,
        }
    }
}
