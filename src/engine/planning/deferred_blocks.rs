//! Deferring a whole block: a resource, a module call, an `import` or an ephemeral resource.

use std::sync::Arc;

use super::deferral::reason_to_defer;
use super::walk::Planning;
use crate::declarations::{ModuleId, ResourceNode};
use crate::evaluation::{Deferral, Expansion, ModuleInstanceScope};
use crate::graph::NodeId;
use crate::plan::{DeferredReason, LeftOutReason, LeftOutSubject};
use planwalk_lang::addr::InstanceKey;
use planwalk_lang::config::{Import, Repetition};
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::value::Type;

impl Planning<'_> {
    /// The instances of a block, if they can be told. Any error is reported when it is expanded.
    fn try_expansion(
        &self,
        repetition: &Repetition,
        module_instance: &ModuleInstanceScope,
    ) -> Option<Expansion> {
        let scope = self.walk.evaluation.scope(module_instance);
        let mut diagnostics = Diagnostics::new();
        match Expansion::evaluate(repetition, &scope, &mut diagnostics) {
            Ok(expansion) => Some(expansion),
            Err(_) => reason_to_defer(&diagnostics).map(|_| Expansion::Unknown),
        }
    }

    fn defer_unknown_instances(
        &self,
        node: NodeId,
        repetition: &Repetition,
        module_instance: &ModuleInstanceScope,
    ) -> Arc<Deferral> {
        let waits_for = self.await_inputs(node, repetition.expr().map(|expr| expr.span));
        let deferral = Deferral::whole(DeferredReason::UnknownInstances, waits_for);
        self.deferrals.mark(node, module_instance, deferral.clone());
        deferral
    }

    /// Whether a resource cannot be expanded in this module instance. One that can is marked if its
    /// instances must wait for their provider, or for anything else that is deferred.
    pub(super) fn defers_expansion(
        &self,
        node: NodeId,
        resource: &ResourceNode,
        module_instance: &ModuleInstanceScope,
    ) -> bool {
        if !self.deferrals.is_allowed {
            return false;
        }
        let repetition = &resource.config.repetition;
        let expansion = self.try_expansion(repetition, module_instance);
        if !matches!(expansion, Some(Expansion::Unknown)) {
            if let Some(deferral) = self.provider_deferral(&resource.provider)
                && expansion.is_some_and(|it| it.len() > 0)
            {
                self.deferrals.mark(node, module_instance, deferral);
            }
            self.inherits_deferral(node, module_instance);
            return false;
        }
        let address = (resource.address.local).in_instance(&module_instance.address);
        let any_instance = address.instance(InstanceKey::None);
        if self.selection.is_excluded(&any_instance) {
            let reason = LeftOutReason::DependsOnExcluded(any_instance);
            module_instance.leave_out(node, Arc::new(reason));
            return true;
        }
        let deferral = self.defer_unknown_instances(node, repetition, module_instance);
        let stored = self.state.resources.get(&address).into_iter();
        for key in stored.flat_map(|stored| stored.instances.keys()) {
            self.keep_replacement(resource, module_instance, &address.instance(key.clone()));
        }
        let entry = self.forecast_resource(resource, module_instance, &deferral);
        (self.deferrals).add(LeftOutSubject::Resource(address), vec![entry]);
        true
    }

    /// The same for a module call.
    pub(super) fn defers_call(&self, callee: ModuleId, caller: &ModuleInstanceScope) -> bool {
        let call = self.walk.graph.modules[callee].call.as_ref();
        let Some(call) = call.filter(|_| self.deferrals.is_allowed) else {
            return false;
        };
        let repetition = &call.config.repetition;
        if !matches!(
            self.try_expansion(repetition, caller),
            Some(Expansion::Unknown)
        ) {
            self.inherits_deferral(call.expand, caller);
            return false;
        }
        let address = (caller.address).child(call.config.name.clone(), InstanceKey::None);
        if self.selection.excludes_module(&address) {
            caller.leave_out(call.expand, Arc::new(LeftOutReason::Excluded));
            return true;
        }
        let deferral = self.defer_unknown_instances(call.expand, repetition, caller);
        let entries = self.forecast_call(callee, caller, &address, &deferral);
        (self.deferrals).add(LeftOutSubject::ModuleCall(address), entries);
        true
    }

    /// If what a block imports is unknown, the resource that it imports to waits.
    pub(super) fn import_or_defer(
        &self,
        node: NodeId,
        block: &Import,
        root: &ModuleInstanceScope,
    ) -> Result<(), Reported> {
        let mut diagnostics = Diagnostics::new();
        let result = diagnostics.attempt(|it| self.request_imports(node, block, it));
        // A block can be generated only from an object that is read now.
        let is_declared = self.walk.graph.resource_id(&block.to.resource).is_some();
        if self.deferrals.is_allowed && is_declared && reason_to_defer(&diagnostics).is_some() {
            let waits_for = self.await_inputs(node, None);
            let deferral = Deferral::whole(DeferredReason::UnknownImport, waits_for);
            let mut imports = self.deferrals.imports.lock();
            imports.insert(block.to.resource.clone(), deferral.clone());
            self.deferrals.mark(node, root, deferral);
            return Ok(());
        }
        self.inherits_deferral(node, root);
        self.walk.report(diagnostics);
        result
    }

    /// An ephemeral resource that is not opened is unknown to its dependents, which wait too.
    pub(super) fn open_or_defer(
        &self,
        node: NodeId,
        resource: &ResourceNode,
        module_instance: &ModuleInstanceScope,
    ) -> Result<(), Reported> {
        if self.defers_expansion(node, resource, module_instance) {
            return Ok(());
        }
        let deferral = match module_instance.deferral(node) {
            Some(deferral) => deferral.clone(),
            // It has no instances, or they would have been marked.
            None if self.provider_deferral(&resource.provider).is_some() => {
                let scope = self.walk.evaluation.scope(module_instance);
                return self.walk.attempt(|diagnostics| {
                    let repetition = &resource.config.repetition;
                    let none = Expansion::evaluate(repetition, &scope, diagnostics)?;
                    diagnostics.record(module_instance.expand(node, none, &Type::Dynamic).map(drop))
                });
            }
            None => {
                let mut diagnostics = Diagnostics::new();
                let result =
                    diagnostics.attempt(|it| self.walk.open_instances(node, module_instance, it));
                let reason = reason_to_defer(&diagnostics).filter(|_| self.deferrals.is_allowed);
                let Some(reason) = reason else {
                    self.walk.report(diagnostics);
                    return result;
                };
                Deferral::whole(reason, self.await_inputs(node, None))
            }
        };
        self.deferrals.mark(node, module_instance, deferral.clone());
        let address = (resource.address.local).in_instance(&module_instance.address);
        let entry = deferral.entry(address.to_string(), &address.module, None);
        (self.deferrals).add(LeftOutSubject::Resource(address), vec![entry]);
        Ok(())
    }
}
