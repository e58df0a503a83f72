//! Finding a plan's changes by resource.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::plan::Plan;
use planwalk_lang::addr::{InstanceKey, Resource};

pub(crate) struct ChangeIndex<'a> {
    plan: &'a Plan,
    ranges: FxHashMap<&'a Resource, Range<usize>>,
}

impl<'a> ChangeIndex<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            ranges: by_resource(plan).collect(),
        }
    }

    pub(crate) fn of(&self, resource: &Resource) -> Range<usize> {
        self.ranges.get(resource).cloned().unwrap_or(0..0)
    }

    /// The change of one instance's current object, among those of its resource.
    pub(crate) fn find(&self, among: &Range<usize>, key: &InstanceKey) -> Option<usize> {
        let offset = self.plan.changes[among.clone()].binary_search_by(|change| {
            (
                &change.address.instance.key,
                change.address.deposed.is_some(),
            )
                .cmp(&(key, false))
        });
        Some(among.start + offset.ok()?)
    }
}

/// Each resource with the indexes of its changes.
pub(super) fn by_resource(plan: &Plan) -> impl Iterator<Item = (&Resource, Range<usize>)> {
    let mut end = 0;
    plan.changes
        .chunk_by(|a, b| a.address.instance.resource == b.address.instance.resource)
        .map(move |changes| {
            end += changes.len();
            (
                &changes[0].address.instance.resource,
                end - changes.len()..end,
            )
        })
}
