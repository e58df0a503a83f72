//! The proof that a walk planned everything: each configured instance and each stored object must
//! have a result, or a reason for having none. Without it, lost work would read as "No changes".

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::held_back::HeldBack;
use super::walk::{ObjectResult, Planning};
use crate::declarations::Kind;
use crate::evaluation::ModuleInstanceScope;
use crate::graph::{NodeId, NodeStatus};
use crate::plan::{LeftOut, LeftOutReason, LeftOutSubject, Mode};
use planwalk_lang::addr::{self, ConfigResource, DeposedKey, InstanceKey, Resource};
use planwalk_lang::diag::Diagnostic;

struct Audit<'a> {
    planning: &'a Planning<'a>,
    held_back: &'a HeldBack,
    left_out: BTreeMap<LeftOutSubject, LeftOutReason>,
    /// What has neither a result nor a reason.
    missing: Vec<LeftOutSubject>,
    /// Whether the block that is being audited has any object that is not targeted.
    has_untargeted: bool,
}

impl Planning<'_> {
    /// Lists what the walk has no result for. Reports an internal error if any of it has no reason.
    pub(crate) fn account_for_everything(
        &self,
        statuses: &[NodeStatus],
        held_back: &HeldBack,
    ) -> Vec<LeftOut> {
        let mut audit = Audit {
            planning: self,
            held_back,
            left_out: (self.deferrals.subjects().into_iter())
                .map(|what| (what, LeftOutReason::Deferred))
                .collect(),
            missing: Vec::new(),
            has_untargeted: false,
        };
        let mut unvisited: FxHashMap<_, _> = self.stored.iter().collect();
        for (node, declaration) in self.walk.graph.dag.nodes() {
            let block = match &declaration.kind {
                Kind::Resource(resource)
                    if resource.address.local.mode != addr::Mode::Ephemeral =>
                {
                    &resource.address
                }
                Kind::Orphan(address) => address,
                Kind::Expand(callee) => {
                    let path = &self.walk.graph.modules[*callee].config.path;
                    if let Some(name) = path.names().last() {
                        audit.module_call(node, name);
                    }
                    continue;
                }
                _ => continue,
            };
            let is_stored = unvisited.remove(block).is_some();
            if is_stored || self.options.mode != Mode::Destroy {
                audit.block(node, block, statuses[node]);
            }
        }
        audit
            .missing
            .extend(unvisited.into_keys().cloned().map(LeftOutSubject::Block));

        audit.missing.sort();
        audit.missing.dedup();
        if let Some(first) = audit.missing.first() {
            let others = match audit.missing.len() - 1 {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            self.walk.report(Diagnostic::internal(format!(
                "Planning ended with no result for {first}{others}, so the plan is incomplete."
            )));
        }
        let entries = audit.left_out.into_iter();
        entries
            .map(|(what, reason)| LeftOut { what, reason })
            .collect()
    }
}

impl Audit<'_> {
    fn module_call(&mut self, node: NodeId, name: &addr::Name) {
        for caller in self.planning.walk.module_instances(node) {
            // Untargeted objects are recorded by block.
            if let Some(reason) = caller.left_out(node)
                && **reason != LeftOutReason::NotTargeted
            {
                let call = caller.address.child(name.clone(), InstanceKey::None);
                self.left_out
                    .insert(LeftOutSubject::ModuleCall(call), (**reason).clone());
            }
        }
    }

    fn block(&mut self, node: NodeId, block: &ConfigResource, status: NodeStatus) {
        let reason = match status {
            _ if !self.planning.selection.active[node] => LeftOutReason::NotTargeted,
            NodeStatus::Failed => LeftOutReason::Failed,
            NodeStatus::Blocked => LeftOutReason::DependencyFailed,
            NodeStatus::Unfinished => LeftOutReason::Interrupted,
            NodeStatus::Done => {
                self.has_untargeted = false;
                self.configured_instances(node, block);
                self.stored_objects(node, block);
                if !self.has_untargeted {
                    return;
                }
                LeftOutReason::NotTargeted
            }
        };
        self.left_out
            .insert(LeftOutSubject::Block(block.clone()), reason);
    }

    fn configured_instances(&mut self, node: NodeId, block: &ConfigResource) {
        let planning = self.planning;
        if planning.walk.graph.resource(node).is_none() || !planning.selection.evaluated[node] {
            return;
        }
        for module_instance in planning.walk.module_instances(node) {
            let resource = block.local.in_instance(&module_instance.address);
            let Some(instances) = module_instance.instances(node) else {
                let reason = why_not_expanded(module_instance, node);
                self.record(LeftOutSubject::Resource(resource), reason);
                continue;
            };
            let results = planning.results_of(node, &resource);
            for position in 0..instances.expansion.len() {
                let key = instances.expansion.key(position);
                if !has_result(results, &key, None) {
                    self.object_without_result(node, resource.instance(key).current());
                }
            }
        }
    }

    fn stored_objects(&mut self, node: NodeId, block: &ConfigResource) {
        let planning = self.planning;
        for (resource, stored) in planning.stored.get(block).into_iter().flatten() {
            let results = planning.results_of(node, resource);
            for (key, instance) in &stored.instances {
                for (deposed, _) in instance.objects() {
                    let object = || addr::Object {
                        instance: resource.instance(key.clone()),
                        deposed: deposed.cloned(),
                    };
                    // A destroy also refreshes objects that it spares, if a provider needs them.
                    let is_spared = planning.options.mode == Mode::Destroy
                        && !planning.selection.admits_object(node, &object());
                    if !has_result(results, key, deposed) || is_spared {
                        self.object_without_result(node, object());
                    }
                }
            }
        }
    }

    fn object_without_result(&mut self, node: NodeId, object: addr::Object) {
        let planning = self.planning;
        let instance = &object.instance;
        if planning.deferrals.covers(&object) {
            return;
        }
        if let Some(dependent) = self.held_back.dependent_of(&object) {
            let reason = LeftOutReason::NeededBy(dependent.clone());
            return self.record(LeftOutSubject::Object(object), Some(reason));
        }
        if planning.selection.is_excluded(instance) {
            return self.record(
                LeftOutSubject::Object(object),
                Some(LeftOutReason::Excluded),
            );
        }
        if !planning.selection.admits_object(node, &object) {
            return self.record(
                LeftOutSubject::Object(object),
                Some(LeftOutReason::NotTargeted),
            );
        }
        match self.why_not_reached(node, &instance.resource) {
            Some(reason) => self.record(
                LeftOutSubject::Resource(object.instance.resource),
                Some(reason),
            ),
            None => self.record(LeftOutSubject::Object(object), None),
        }
    }

    /// Why the walk never came to the objects of a resource, if there is a reason.
    fn why_not_reached(&self, node: NodeId, resource: &Resource) -> Option<LeftOutReason> {
        let planning = self.planning;
        let graph = planning.walk.graph;
        let Some(declared) = graph.resource(node) else {
            let stored = planning.state.resources.get(resource)?;
            return planning
                .why_provider_is_left_out(&stored.provider)
                .as_deref()
                .cloned();
        };
        if let Some(reason) = planning.why_provider_is_left_out(&declared.provider) {
            return Some((*reason).clone());
        }
        match planning
            .walk
            .evaluation
            .module_instances
            .find(graph, &resource.module)
        {
            Ok(module_instance) if module_instance.instances(node).is_some() => None,
            Ok(module_instance) => why_not_expanded(module_instance, node),
            Err(caller) => why_not_expanded(caller, planning.next_call(caller, &resource.module)?),
        }
    }

    fn record(&mut self, what: LeftOutSubject, reason: Option<LeftOutReason>) {
        match reason {
            Some(LeftOutReason::NotTargeted) => {
                self.has_untargeted = true;
                // The block's entry stands for what is stored. Only the walk knows of the rest.
                let state = self.planning.state;
                let is_stored = match &what {
                    LeftOutSubject::Object(object) => state.object(object).is_some(),
                    LeftOutSubject::Resource(resource) => state.resources.contains_key(resource),
                    _ => true,
                };
                if !is_stored {
                    self.left_out.insert(what, LeftOutReason::NotTargeted);
                }
            }
            Some(reason) => _ = self.left_out.insert(what, reason),
            None => self.missing.push(what),
        }
    }
}

/// Why a resource or module call has no instances in one instance of its module.
fn why_not_expanded(module_instance: &ModuleInstanceScope, node: NodeId) -> Option<LeftOutReason> {
    if module_instance.overridden.is_some() {
        return Some(LeftOutReason::Overridden);
    }
    if module_instance.deferral(node).is_some() {
        return Some(LeftOutReason::Deferred);
    }
    module_instance
        .left_out(node)
        .map(|reason| (**reason).clone())
}

/// `results` are those of one resource, in address order.
fn has_result(results: &[ObjectResult], key: &InstanceKey, deposed: Option<&DeposedKey>) -> bool {
    let compare = |planned: &ObjectResult| {
        let address = &planned.address;
        (&address.instance.key, address.deposed.as_ref()).cmp(&(key, deposed))
    };
    results.binary_search_by(compare).is_ok()
}
