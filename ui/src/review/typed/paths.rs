//! A set of attribute paths, kept as a tree so that a walk over a value can follow it.

use std::collections::BTreeMap;

use crate::review::data::{Data, MAX_DEPTH};

#[derive(Default)]
pub(super) struct Paths {
    /// Whether a path ends here.
    pub ends: bool,
    next: BTreeMap<String, Paths>,
}

impl Paths {
    /// `path` is a list of names, keys and indexes.
    pub(super) fn add(&mut self, path: &Data) {
        let mut here = self;
        let steps = path.items().iter().map_while(Data::public_scalar);
        for step in steps.take(MAX_DEPTH) {
            here = here.next.entry(step.to_owned()).or_default();
        }
        here.ends = true;
    }

    pub(super) fn after(&self, step: &str) -> Option<&Self> {
        self.next.get(step)
    }
}
