//! The steps that change nothing: they work out again, with final values, what the plan assumed.

use super::walk::Applying;
use crate::declarations::{Kind, ModuleId, ROOT, ResourceNode};
use crate::evaluation::{CheckSubject, Expansion, ModuleInstanceScope};
use crate::objects;
use crate::ordering::NodeInstance;
use crate::plan::Action;
use planwalk_lang::addr::{Mode, ResourceInstance};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, Span};

impl Applying<'_> {
    pub fn evaluate(&self, site: NodeInstance) -> Result<(), Reported> {
        let (run, module_instance) = (&self.run, self.module_instance(site));
        match &run.graph.dag[site.node].kind {
            Kind::Expand(_) | Kind::Resource(_) if module_instance.overridden.is_some() => Ok(()),
            Kind::Expand(callee) => self.expand_call(*callee, module_instance),
            Kind::Resource(resource) if resource.address.local.mode == Mode::Ephemeral => {
                run.open_ephemeral(site.node, module_instance)
            }
            Kind::Resource(resource) => {
                run.attempt(|diagnostics| self.expand_resource(site, resource, diagnostics))
            }
            Kind::Output(output) if module_instance.module == ROOT && !output.ephemeral => {
                let succeeded = run.evaluate(site.node, module_instance);
                module_instance
                    .value(site.node)
                    .into_iter()
                    .for_each(|value| {
                        self.state_writer
                            .set_output(&output.name, value, output.sensitive)
                    });
                succeeded
            }
            _ => run.evaluate(site.node, module_instance),
        }
    }

    fn expand_call(&self, callee: ModuleId, caller: &ModuleInstanceScope) -> Result<(), Reported> {
        let call = self
            .run
            .graph
            .expect_call(callee)
            .map_err(|error| self.run.report_error(error))?;
        let expansion = self.run.call_expansion(call, caller)?;
        let children = self
            .run
            .evaluation
            .module_instances
            .children(caller, callee);
        if children.len() != expansion.len()
            || children
                .iter()
                .enumerate()
                .any(|(position, child)| *child.key() != expansion.key(position))
        {
            return Err(self.run.report_error(instances_differ(call.config.span)));
        }
        for (position, child) in children.iter().enumerate() {
            child.repeat.get_or_init(|| expansion.repeat(position));
        }
        Ok(())
    }

    fn expand_resource(
        &self,
        site: NodeInstance,
        resource: &ResourceNode,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let (module_instance, block) = (self.module_instance(site), &resource.config);
        let schema = diagnostics.record(self.run.pool.schema(&resource.provider, &block.addr))?;
        let expansion = Expansion::evaluate(
            &block.repetition,
            &self.run.evaluation.scope(module_instance),
            diagnostics,
        )?;
        let instances = diagnostics.record(module_instance.expand(
            site.node,
            expansion,
            schema.block.implied_type(),
        ))?;
        let address = block.addr.in_instance(&module_instance.address);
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
                            return diagnostics.record(Err(instances_differ(block.span)));
                        }
                        None if self.plan.mode == crate::plan::Mode::Normal => {
                            instances.set_absent(position)
                        }
                        None => instances.set_unknown(position),
                    }
                }
            }
        }
        diagnostics.record(if puts == 0 {
            Ok(())
        } else {
            Err(instances_differ(block.span))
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
    pub fn check_unchanged(
        &self,
        site: NodeInstance,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let (run, module_instance) = (&self.run, self.module_instance(site));
        let (Some(resource), Some(instances)) = (
            run.graph.resource(site.node),
            module_instance.instances(site.node),
        ) else {
            return Ok(());
        };
        let changes = self
            .index
            .of(&resource.address.local.in_instance(&module_instance.address));
        for position in 0..instances.expansion.len() {
            let subject = CheckSubject::instance(
                site.node,
                module_instance,
                instances.expansion.key(position),
            );
            let was_put = self
                .index
                .find(&changes, &subject.key)
                .is_some_and(|change| self.steps.puts[change].is_some());
            if !was_put && run.checks.expects(run.graph, &subject) {
                let (scope, lifecycle) = (
                    run.evaluation
                        .scope(module_instance)
                        .repeated(instances.expansion.repeat(position)),
                    &resource.config.lifecycle,
                );
                run.check(&subject, &lifecycle.preconditions, &scope, diagnostics);
                let Some(value) = instances.get(position) else {
                    let detail = format!("{} has no value to check.", subject.address(run.graph));
                    return Err(diagnostics.report(Diagnostic::internal(detail)));
                };
                run.check(
                    &subject,
                    &lifecycle.postconditions,
                    &scope.with_self(value),
                    diagnostics,
                );
            }
        }
        Ok(())
    }
}

fn instances_differ(span: Span) -> Diagnostic {
    Diagnostic::error("Instances differ from the plan")
        .detail("The count or for_each of this block gives other instances now than it did in the plan.")
        .help("Plan again.")
        .at(span)
}
