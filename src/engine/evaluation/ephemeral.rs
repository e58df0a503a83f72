//! Opening ephemeral resources, which happens afresh in each phase.

use super::leases::OpenResource;
use super::{
    BoundProvider, CheckSubject, Expansion, ExpressionScope, ModuleInstanceScope, WalkContext,
    locate_and_redact,
};
use crate::Operation;
use crate::change;
use crate::declarations::ResourceNode;
use crate::graph::NodeId;
use crate::provider::Subject;
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::value::{Marks, Value};

impl WalkContext<'_> {
    /// Opens all the instances of an ephemeral resource in one module instance.
    pub(crate) fn open_ephemeral(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
    ) -> Result<(), Reported> {
        self.attempt(|diagnostics| self.open_instances(node, module_instance, diagnostics))
    }

    /// The same, for a caller that decides what to report.
    pub(crate) fn open_instances(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        if module_instance.overridden.is_some() {
            return Ok(());
        }
        let resource = diagnostics.record(self.graph.expect_resource(node))?;
        let bound_provider = self.bind(
            &resource.provider,
            &resource.address.local,
            Some(module_instance.module),
            diagnostics,
        )?;
        let scope = self.evaluation.scope(module_instance);
        let expansion = Expansion::evaluate(&resource.config.repetition, &scope, diagnostics)?;
        let ty = bound_provider.block().implied_type();
        let instances = diagnostics.record(module_instance.expand(node, expansion, ty))?;
        for position in 0..instances.expansion.len() {
            let subject =
                CheckSubject::instance(node, module_instance, instances.expansion.key(position));
            let scope = scope.clone().repeated(instances.expansion.repeat(position));
            let value = self.open(resource, &subject, &bound_provider, &scope, diagnostics)?;
            instances.set(position, value);
        }
        Ok(())
    }

    fn open(
        &self,
        resource: &ResourceNode,
        subject: &CheckSubject<'_>,
        bound_provider: &BoundProvider,
        scope: &ExpressionScope<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let block = &resource.config;
        let address = block
            .addr
            .in_instance(&subject.module_instance.address)
            .instance(subject.key.clone())
            .current();
        let bound_provider = self
            .rebind(bound_provider, &address.instance)
            .unwrap_or_else(|| bound_provider.clone());
        self.check(subject, &block.lifecycle.preconditions, scope, diagnostics);
        diagnostics.check()?;
        let config = self.arguments(
            block,
            &address.instance,
            &bound_provider,
            scope,
            diagnostics,
        )?;
        let (unmarked, marks) = config.unmark_deep_with_paths();
        let value = if unmarked.is_wholly_known() {
            let started = self.begin(None, &address, Operation::Open, None);
            let mut provider_diagnostics = Diagnostics::new();
            let opened = bound_provider.provider.open_ephemeral(
                Subject::new(&block.addr.type_name, &address.instance),
                &unmarked,
                &mut provider_diagnostics,
            );
            started.end_call(opened.as_ref().map(|_| None), &provider_diagnostics);
            diagnostics.extend(locate_and_redact(
                provider_diagnostics,
                Some((&block.body, block.span)),
                &config,
                &address,
            ));
            let opened = opened?;
            diagnostics.record(self.leases.add(OpenResource {
                address,
                bound_provider: bound_provider.clone(),
                span: block.span,
                lease: opened.lease,
            }))?;
            opened.value
        } else {
            change::proposed_data(bound_provider.block(), &unmarked)
        };
        // The schema makes nothing sensitive here, as in Terraform: a state records which arguments
        // were sensitive, so the next plan would see a change. The ephemeral mark hides the value.
        let value = value.mark_paths(&marks).with_marks(Marks::EPHEMERAL);
        self.check(
            subject,
            &block.lifecycle.postconditions,
            &scope.with_self(value.clone()),
            diagnostics,
        );
        Ok(value)
    }
}
