//! The steps that change nothing: they work out again, with final values, what the plan assumed.

use super::walk::Applying;
use crate::declarations::{Kind, ModuleId, ROOT, ResourceNode};
use crate::evaluation::{Expansion, ModuleInstanceScope, Subject};
use crate::objects;
use crate::ordering::NodeInstance;
use crate::plan::Action;
use planwalk_lang::addr::{Mode, ResourceInstance};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};

impl Applying<'_> {
    pub fn evaluate(&self, site: NodeInstance) -> bool {
        let (run, frame) = (&self.run, self.frame(site));
        match &run.graph.dag[site.node].kind {
            Kind::Expand(_) | Kind::Resource(_) if frame.overridden.is_some() => true,
            Kind::Expand(callee) => self.expand_call(*callee, frame),
            Kind::Resource(resource) if resource.address.local.mode == Mode::Ephemeral => {
                run.open_ephemeral(site.node, frame)
            }
            Kind::Resource(resource) => run
                .attempt(|diagnostics| self.expand_resource(site, resource, diagnostics))
                .is_some(),
            Kind::Output(output) if frame.module == ROOT && !output.ephemeral => {
                let succeeded = run.evaluate(site.node, frame);
                frame.value(site.node).into_iter().for_each(|value| {
                    self.ledger
                        .set_output(&output.name, value, output.sensitive)
                });
                succeeded
            }
            _ => run.evaluate(site.node, frame),
        }
    }

    fn expand_call(&self, callee: ModuleId, caller: &ModuleInstanceScope) -> bool {
        let Some(expansion) = self.run.call_expansion(callee, caller) else {
            return false;
        };
        let children = self.run.evaluation.frames.children(caller, callee);
        if children.len() != expansion.len()
            || children
                .iter()
                .enumerate()
                .any(|(position, child)| *child.key() != expansion.key(position))
        {
            let call = self.run.graph.modules[callee].call.as_ref();
            return self
                .run
                .report(instances_differ(call.map(|call| call.config.span)));
        }
        children
            .iter()
            .enumerate()
            .for_each(|(position, child)| drop(child.repeat.set(expansion.repeat(position))));
        true
    }

    fn expand_resource(
        &self,
        site: NodeInstance,
        resource: &ResourceNode,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let (frame, block) = (self.frame(site), &resource.config);
        let schema = diagnostics.ok(self.run.pool.schema(&resource.provider, &block.addr))?;
        let expansion = Expansion::evaluate(
            &block.repetition,
            &self.run.evaluation.scope(frame),
            diagnostics,
        )?;
        let instances = frame.expand(site.node, expansion, schema.block.implied_type())?;
        let address = block.addr.in_instance(&frame.address);
        let changes = self.index.of(&address);
        let is_exhaustive = self.plan.is_complete() && self.plan.mode == crate::plan::Mode::Normal;
        let mut puts = changes
            .clone()
            .filter(|change| self.steps.puts[*change].is_some())
            .count();
        for position in 0..instances.expansion.len() {
            let key = instances.expansion.key(position);
            match self.index.find(&changes, &key) {
                Some(change) if self.steps.puts[change].is_some() => puts -= 1,
                Some(change)
                    if self.plan.changes[change].action == Action::NoOp || !is_exhaustive =>
                {
                    instances.set(position, self.plan.changes[change].before.clone())
                }
                change => {
                    let instance: ResourceInstance = address.instance(key);
                    let stored = self
                        .plan
                        .prior_state
                        .current(&instance)
                        .filter(|_| change.is_none());
                    match stored.and_then(|object| objects::decode(&instance, object, &schema).ok())
                    {
                        Some(value) => instances.set(position, value),
                        None if is_exhaustive => {
                            return diagnostics.ok(Err(instances_differ(Some(block.span))));
                        }
                        None if self.plan.mode == crate::plan::Mode::Normal => {
                            instances.set_absent(position)
                        }
                        None => instances.set_unknown(position),
                    }
                }
            }
        }
        diagnostics.ok(if puts == 0 {
            Ok(())
        } else {
            Err(instances_differ(Some(block.span)))
        })
    }

    pub fn has_conditions(&self, site: NodeInstance) -> bool {
        let lifecycle = self
            .run
            .graph
            .resource(site.node)
            .map(|resource| &resource.config.lifecycle);
        self.plan.mode == crate::plan::Mode::Normal
            && lifecycle.is_some_and(|lifecycle| {
                !lifecycle.preconditions.is_empty() || !lifecycle.postconditions.is_empty()
            })
    }

    /// Conditions hold for unchanged instances too, and may have been unknown in the plan.
    pub fn check_unchanged(&self, site: NodeInstance, diagnostics: &mut Diagnostics) -> Option<()> {
        let (run, frame) = (&self.run, self.frame(site));
        let (Some(resource), Some(instances)) =
            (run.graph.resource(site.node), frame.instances(site.node))
        else {
            return Some(());
        };
        let changes = self
            .index
            .of(&resource.address.local.in_instance(&frame.address));
        for position in 0..instances.expansion.len() {
            let subject = Subject::instance(site.node, frame, instances.expansion.key(position));
            let was_put = self
                .index
                .find(&changes, &subject.key)
                .is_some_and(|change| self.steps.puts[change].is_some());
            if !was_put && run.checks.expects(run.graph, &subject) {
                let (scope, lifecycle) = (
                    run.evaluation
                        .scope(frame)
                        .repeated(instances.expansion.repeat(position)),
                    &resource.config.lifecycle,
                );
                run.check(&subject, &lifecycle.preconditions, &scope, diagnostics);
                run.check(
                    &subject,
                    &lifecycle.postconditions,
                    &scope.with_self(instances.get(position)?),
                    diagnostics,
                );
            }
        }
        Some(())
    }
}

fn instances_differ(span: Option<Span>) -> Diagnostic {
    Diagnostic::error("Instances differ from the plan")
        .detail("The count or for_each of this block gives other instances now than it did in the plan.")
        .help("Plan again.")
        .at(span)
}
