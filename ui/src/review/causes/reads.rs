//! What a change reads, which is all that can be said of one that no apply record covers.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::upstream;
use crate::document::HopKind;
use crate::effect::Effect;
use crate::review::{EntryId, Review, Root};

#[derive(Default)]
pub(super) struct Reads {
    /// Each list of names, with its number.
    lists: BTreeMap<Vec<String>, usize>,
    by_trace: FxHashMap<usize, Vec<String>>,
}

/// The hops of the variables and data sources behind a trace.
pub(super) fn inputs(review: &Review, trace: usize) -> Vec<usize> {
    let mut hops = upstream(review, trace, |_| true);
    hops.retain(|at| {
        let hop = &review.extension.hops[*at];
        matches!(hop.kind, HopKind::Input | HopKind::Data)
    });
    hops
}

impl Reads {
    /// For a plan that gives no causes, such as another tool's: each attribute with what it reads.
    pub(super) fn of_traces(&mut self, review: &Review, id: EntryId) -> Vec<(String, String)> {
        let entry = &review.entries[id];
        let mut traces = Vec::new();
        if let Some(("count" | "for_each", trace)) = review.meta_trace(id) {
            traces.push(("", trace));
        } else if matches!(entry.effect, Effect::Update | Effect::Replace) {
            for attribute in entry.notable() {
                let name = attribute.name.as_str();
                if !entry.links.iter().any(|link| link.attribute == name) {
                    traces.extend(review.trace(id, name).map(|trace| (name, trace)));
                }
            }
        }
        let mut read = Vec::new();
        for (name, trace) in traces {
            let subjects = self.by_trace.entry(trace).or_insert_with(|| {
                let hops = inputs(review, trace).into_iter();
                hops.map(|at| review.extension.hops[at].subject.clone())
                    .collect()
            });
            read.extend(subjects.iter().map(|it| (name.to_owned(), it.clone())));
        }
        read
    }

    /// The heading for changes that read just these.
    pub(super) fn root<'a>(&mut self, subjects: impl Iterator<Item = &'a String>) -> Option<Root> {
        let names: BTreeSet<_> = subjects.cloned().collect();
        names.first()?;
        let next = self.lists.len();
        let number = self
            .lists
            .entry(names.into_iter().collect())
            .or_insert(next);
        Some(Root::Reads(*number))
    }

    pub(super) fn into_lists(self) -> Vec<Vec<String>> {
        let mut lists: Vec<_> = self.lists.into_iter().collect();
        lists.sort_by_key(|(_, number)| *number);
        lists.into_iter().map(|(names, _)| names).collect()
    }
}
