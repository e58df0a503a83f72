//! Keeping a round from destroying what a deferred object still depends on.
//!
//! A change that something deferred is waiting for is never held back, or no round would get further.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::dependents::{LinkIndex, stored_objects};
use super::held_back::describe_first;
use super::walk::{NodeResult, Planning};
use crate::evaluation::Deferral;
use crate::graph::NodeId;
use crate::plan::{Action, Change, DeferredReason};
use planwalk_lang::addr::{self, Mode, ResourceInstance};
use planwalk_lang::diag::Diagnostic;

/// What the walk would destroy, each with an object that depends on it and is not planned.
#[derive(Default)]
pub(super) struct StillNeeded {
    /// Holding one back changes what its dependents see, so planning starts over.
    pub replacements: BTreeMap<ResourceInstance, addr::Object>,
    deletes: BTreeMap<addr::Object, addr::Object>,
    /// These go ahead, since the deferred part waits for them.
    awaited: BTreeMap<addr::Object, addr::Object>,
}

impl Planning<'_> {
    pub(super) fn needed_by_deferred_objects(&self) -> StillNeeded {
        let mut needed = StillNeeded::default();
        if self.deferrals.is_empty() || self.walk.check_no_errors().is_err() {
            return needed;
        }
        let mut destroyed = LinkIndex::new();
        for (node, result) in self.results.iter().enumerate() {
            for change in changes_of(result.get()).filter(|it| it.action.destroys()) {
                destroyed.add(&change.address.instance.resource, (node, change));
            }
        }
        if destroyed.is_empty() {
            return needed;
        }
        let awaited = self.deferrals.awaited.lock().clone();
        let is_awaited = self.walk.graph.dag.upstream(awaited);
        let awaited_deletes = self.awaited_deletes(&is_awaited);
        let mut remaining: Vec<_> = stored_objects(self.state)
            .filter(|(it, _)| it.instance.mode() == Mode::Managed && self.deferrals.covers(it))
            .collect();
        while let Some((dependent, object)) = remaining.pop() {
            for dependency in object.dependencies.iter() {
                for (node, change) in destroyed.take(&dependent.instance.resource, dependency) {
                    let (address, dependent) = (change.address.clone(), dependent.clone());
                    let is_delete = change.action == Action::Delete;
                    if awaited_deletes.contains(&node) || (!is_delete && is_awaited[node]) {
                        needed.awaited.insert(address, dependent);
                    } else if is_delete {
                        let stored = self.state.object(&address);
                        remaining.extend(stored.map(|it| (address.clone(), &**it)));
                        needed.deletes.insert(address, dependent);
                    } else {
                        needed.replacements.insert(address.instance, dependent);
                    }
                }
            }
        }
        needed
    }

    /// The nodes whose deletes are all that keeps an awaited data source from being read.
    fn awaited_deletes(&self, is_awaited: &[bool]) -> FxHashSet<NodeId> {
        let graph = self.walk.graph;
        let unread =
            (graph.dag.ids()).filter(|it| is_awaited[*it] && self.deferrals.is_unknown(*it));
        let only_deletes = |node: &NodeId| {
            let mut changes = changes_of(self.results[*node].get());
            changes.all(|it| matches!(it.action, Action::Delete | Action::NoOp))
        };
        unread
            .filter_map(|node| graph.resource(node))
            .flat_map(|resource| resource.awaited.iter().copied())
            .filter(only_deletes)
            .collect()
    }

    /// Takes the deletes that must wait out of the results. No reference sees such an object, so
    /// nothing else changes.
    pub(super) fn defer_still_needed(&mut self, needed: &StillNeeded) {
        if let Some(example) = describe_first(&needed.awaited) {
            self.walk.report(
                Diagnostic::warning("Destroying what deferred objects depend on")
                    .detail(format!(
                        "The deferred part of the plan waits for a change that destroys an object, \
                         so a dependent of it is changed only in a later round: {example}"
                    ))
                    .help("Check that the dependent can do without it until then."),
            );
        }
        if needed.deletes.is_empty() {
            return;
        }
        let mut held = Vec::new();
        for result in self.results.iter_mut().filter_map(|it| it.get_mut()) {
            let is_held = |address: &addr::Object| needed.deletes.contains_key(address);
            held.extend(result.planned.extract_if(.., |it| is_held(&it.address)));
        }
        for change in held.into_iter().filter_map(|it| it.change) {
            let dependent = needed.deletes[&change.address].to_string();
            let deferral = Deferral::partial(DeferredReason::StillNeeded, vec![dependent]);
            self.defer_change(&deferral, Change::clone(&change));
        }
    }
}

fn changes_of(result: Option<&NodeResult>) -> impl Iterator<Item = &Change> {
    let planned = result.into_iter().flat_map(|result| &result.planned);
    planned.filter_map(|planned| planned.change.as_deref())
}
