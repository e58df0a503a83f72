//! Keeping a round from destroying what a deferred object still depends on.
//!
//! A change that something deferred is waiting for is never held back, or no round would get further.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::dependents::{LinkIndex, stored_objects};
use super::held_back::describe_first;
use super::walk::{NodeResult, Planning};
use crate::declarations::ResourceNode;
use crate::evaluation::Deferral;
use crate::graph::NodeId;
use crate::plan::{Action, Change, DeferredReason};
use planwalk_lang::addr::{self, Mode, ResourceInstance};
use planwalk_lang::diag::{Code, Diagnostic};

/// What the walk would destroy, each with an object that depends on it and is not planned.
#[derive(Default)]
pub(super) struct StillNeeded {
    /// Holding one back changes what its dependents see, so planning starts over.
    pub replacements: BTreeMap<ResourceInstance, addr::Object>,
    deletes: BTreeMap<addr::Object, addr::Object>,
    /// These go ahead, since the deferred part waits for them.
    awaited: BTreeMap<addr::Object, addr::Object>,
    /// These are awaited too, but create first, so the old object can stay.
    deposed: BTreeMap<addr::Object, addr::Object>,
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
        let is_awaited = self.awaited_nodes();
        let read_after = self.awaited_by_reads(&is_awaited);
        let mut remaining: Vec<_> = stored_objects(self.state)
            .filter(|(it, _)| it.instance.mode() == Mode::Managed && self.deferrals.covers(it))
            .collect();
        // Each object is noted with its first dependent, and a protected one matters most.
        remaining.sort_by_cached_key(|(it, _)| self.protecting_block(it).is_none());
        let mut remaining = VecDeque::from(remaining);
        while let Some((dependent, object)) = remaining.pop_front() {
            for dependency in object.dependencies.iter() {
                for (node, change) in destroyed.take(&dependent.instance.resource, dependency) {
                    let (address, dependent) = (change.address.clone(), dependent.clone());
                    let old = (self.state.object(&address)).map(|it| (address.clone(), &**it));
                    if change.action == Action::Delete {
                        if read_after.get(&node) == Some(&true) {
                            needed.awaited.insert(address, dependent);
                        } else {
                            remaining.extend(old);
                            needed.deletes.insert(address, dependent);
                        }
                    } else if !is_awaited[node] {
                        needed.replacements.insert(address.instance, dependent);
                    } else if change.action == Action::CreateThenDelete
                        // A deposed object would keep the data source unread in the next round too.
                        && !read_after.contains_key(&node)
                    {
                        remaining.extend(old);
                        needed.deposed.insert(address, dependent);
                    } else {
                        needed.awaited.insert(address, dependent);
                    }
                }
            }
        }
        needed
    }

    /// By node, whether the deferred part waits for it. A resource that is deferred itself is not
    /// applied in this round, so waiting for it is no reason to change what it depends on.
    fn awaited_nodes(&self) -> Vec<bool> {
        let graph = self.walk.graph;
        let is_deferred = |node: NodeId| {
            let mut module_instances = self.walk.module_instances(node).iter();
            graph.resource(node).is_some()
                && module_instances.all(|it| it.deferral(node).is_some_and(|it| it.is_whole))
        };
        let mut is_awaited = vec![false; graph.dag.ids().len()];
        let mut pending = self.deferrals.awaited.lock().clone();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_awaited[node], true) && !is_deferred(node) {
                pending.extend(graph.dag.before(node).map(|(first, _)| first));
            }
        }
        is_awaited
    }

    /// The nodes whose changes keep an awaited data source from being read, each with whether
    /// those are only deletes.
    fn awaited_by_reads(&self, is_awaited: &[bool]) -> FxHashMap<NodeId, bool> {
        let graph = self.walk.graph;
        let unread =
            (graph.dag.ids()).filter(|it| is_awaited[*it] && self.deferrals.is_unknown(*it));
        let only_deletes = |node: NodeId| {
            let mut changes = changes_of(self.results[node].get());
            changes.all(|it| matches!(it.action, Action::Delete | Action::NoOp))
        };
        unread
            .filter_map(|node| graph.resource(node))
            .flat_map(|resource| resource.awaited.iter().copied())
            .map(|node| (node, only_deletes(node)))
            .collect()
    }

    /// An object's block, if that sets `prevent_destroy`.
    fn protecting_block(&self, object: &addr::Object) -> Option<&ResourceNode> {
        let graph = self.walk.graph;
        let resource = graph.resource(graph.resource_id(&object.instance.resource.config())?)?;
        (resource.config.lifecycle.prevent_destroy && object.deposed.is_none()).then_some(resource)
    }

    /// By the round that could tell whether a protected object survives, it would be too late.
    fn refuse_for_protected_dependents(&self, needed: &StillNeeded) {
        if self.options.overlook_prevent_destroy {
            return;
        }
        for (object, dependent) in &needed.awaited {
            let Some(resource) = self.protecting_block(dependent) else {
                continue;
            };
            self.walk.report(
                Diagnostic::error("Instance cannot be destroyed")
                    .code(Code::ProtectedObjectDeferred)
                    .detail(format!(
                        "The plan would destroy {object}, which {dependent} depends on. That sets \
                         prevent_destroy and is deferred, so it is not known to survive."
                    ))
                    .help(format!(
                        "If it does, apply that change first with -target, or plan with \
                         -allow-deferral=false. If not, keep {object} as it is."
                    ))
                    .at(resource.config.span)
                    .about(object),
            );
        }
    }

    fn leave_deposed(&mut self, deposed: &BTreeMap<addr::Object, addr::Object>) {
        let Some(example) = describe_first(deposed) else {
            return;
        };
        self.walk.report(
            Diagnostic::warning("Replaced objects are not destroyed yet").detail(format!(
                "The old object stays, deposed, until the round that plans its deferred \
                 dependents: {example}"
            )),
        );
        for result in self.results.iter_mut().filter_map(|it| it.get_mut()) {
            for change in result.planned.iter_mut().flat_map(|it| &mut it.change) {
                if deposed.contains_key(&change.address) {
                    Arc::make_mut(change).stays_deposed = true;
                }
            }
        }
    }

    /// Takes the deletes that must wait out of the results. No reference sees such an object, so
    /// nothing else changes.
    pub(super) fn defer_still_needed(&mut self, needed: &StillNeeded) {
        self.refuse_for_protected_dependents(needed);
        if self.walk.check_no_errors().is_err() {
            return;
        }
        self.leave_deposed(&needed.deposed);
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
