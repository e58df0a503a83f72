//! The steps that change nothing: they work out again, with final values, what the plan assumed.

use super::walk::Applying;
use crate::declarations::{Kind, ModuleId, ROOT, ResourceNode};
use crate::evaluation::{CheckSubject, Expansion, ModuleInstanceScope, known_outputs};
use crate::objects;
use crate::ordering::NodeInstance;
use crate::plan::Action;
use crate::planning::store_output;
use planwalk_lang::addr::{Mode, ResourceInstance};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, Span};
use planwalk_lang::state::State;

impl Applying<'_> {
    pub(crate) fn evaluate(&self, at: NodeInstance) -> Result<(), Reported> {
        let walk = &self.walk;
        let module_instance = self.module_instance(at);
        match &walk.graph.dag[at.node].kind {
            Kind::Expand(_) | Kind::Resource(_) if module_instance.overridden.is_some() => Ok(()),
            Kind::Expand(callee) => self.expand_call(*callee, module_instance),
            Kind::Resource(resource) if resource.address.local.mode == Mode::Ephemeral => {
                walk.open_ephemeral(at.node, module_instance)
            }
            Kind::Resource(resource) => {
                walk.attempt(|diagnostics| self.expand_resource(at, resource, diagnostics))
            }
            Kind::Output(output) if !output.ephemeral => {
                let planned = self
                    .plan
                    .output_value(&module_instance.address, &output.name);
                let result = walk.evaluate_output(at.node, module_instance, output, planned);
                if module_instance.module == ROOT
                    && let Some(value) = module_instance.value(at.node)
                {
                    self.state_writer
                        .set_output(&output.name, value, output.sensitive);
                }
                result
            }
            _ => walk.evaluate(at.node, module_instance),
        }
    }

    /// A refresh runs no step, and its plan could not know an output such as `timestamp()`.
    pub(super) fn store_outputs_after_refresh(&self, state: &mut State) {
        let outputs = &self.plan.outputs;
        let names: Vec<_> = (outputs.keys())
            .filter(|name| !outputs[*name].after.is_wholly_known())
            .collect();
        if names.is_empty() {
            return;
        }
        let applied = self.walk.evaluation;
        let evaluation = applied.for_inspection(self.walk.context);
        match known_outputs(self.walk.context, &evaluation, state, &names) {
            Ok(known) => {
                for (name, value) in known {
                    store_output(state, name, value, outputs[name].after_sensitive);
                }
            }
            Err(errors) => self.walk.report(errors),
        }
    }

    fn expand_call(&self, callee: ModuleId, caller: &ModuleInstanceScope) -> Result<(), Reported> {
        let call = self
            .walk
            .graph
            .expect_call(callee)
            .map_err(|error| self.walk.report_error(error))?;
        let expansion = self.walk.call_expansion(call, caller)?;
        let children = self
            .walk
            .evaluation
            .module_instances
            .children(caller, callee);
        if children.len() != expansion.len()
            || children
                .iter()
                .enumerate()
                .any(|(position, child)| *child.key() != expansion.key(position))
        {
            return Err(self.walk.report_error(instances_differ(call.config.span)));
        }
        for (position, child) in children.iter().enumerate() {
            child.repeat.get_or_init(|| expansion.repeat(position));
        }
        Ok(())
    }

    /// Publishes the instances that no step will, and checks that the instances are the planned
    /// ones.
    fn expand_resource(
        &self,
        at: NodeInstance,
        resource: &ResourceNode,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let module_instance = self.module_instance(at);
        let block = &resource.config;
        let schema = diagnostics.record(self.walk.pool.schema(&resource.provider, &block.addr))?;
        let expansion = Expansion::evaluate(
            &block.repetition,
            &self.walk.evaluation.scope(module_instance),
            diagnostics,
        )?;
        let instances = diagnostics.record(module_instance.expand(
            at.node,
            expansion,
            schema.block.implied_type(),
        ))?;
        let address = block.addr.in_instance(&module_instance.address);
        let changes = self.index.of(&address);
        let is_exhaustive = !self.plan.is_partial() && self.plan.mode == crate::plan::Mode::Normal;
        // The planned creates, updates and reads that no configured instance has matched yet.
        let mut unmatched = changes
            .clone()
            .filter(|change| self.steps.apply_steps[*change].is_some())
            .count();
        for position in 0..instances.expansion.len() {
            let key = instances.expansion.key(position);
            match self.index.find(&changes, &key) {
                Some(change) if self.steps.apply_steps[change].is_some() => unmatched -= 1,
                Some(change)
                    if self.plan.changes[change].action == Action::NoOp || !is_exhaustive =>
                {
                    instances.set(position, self.plan.changes[change].before.clone())
                }
                change => {
                    let instance: ResourceInstance = address.instance(key);
                    let stored = match change {
                        Some(_) => None,
                        None => self.plan.prior_state.current(&instance),
                    };
                    match stored.and_then(|object| objects::decode(&instance, object, &schema).ok())
                    {
                        Some(value) => instances.set(position, value),
                        None if is_exhaustive && !self.plan.is_deferred(&instance.current()) => {
                            return Err(diagnostics.report(instances_differ(block.span)));
                        }
                        None if self.plan.mode == crate::plan::Mode::Normal => {
                            instances.set_absent(position)
                        }
                        None => instances.set_unknown(position),
                    }
                }
            }
        }
        if unmatched > 0 {
            return Err(diagnostics.report(instances_differ(block.span)));
        }
        Ok(())
    }

    pub(crate) fn has_conditions(&self, at: NodeInstance) -> bool {
        let lifecycle = self
            .walk
            .graph
            .resource(at.node)
            .map(|resource| &resource.config.lifecycle);
        self.plan.mode == crate::plan::Mode::Normal
            && lifecycle.is_some_and(|lifecycle| {
                !lifecycle.preconditions.is_empty() || !lifecycle.postconditions.is_empty()
            })
    }

    /// Conditions hold for unchanged instances too, and may have been unknown in the plan.
    pub(crate) fn check_unchanged(
        &self,
        at: NodeInstance,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let walk = &self.walk;
        let module_instance = self.module_instance(at);
        let resource = diagnostics.record(walk.graph.expect_resource(at.node))?;
        let lifecycle = &resource.config.lifecycle;
        // A module that a test overrides has no instances.
        let Some(instances) = module_instance.instances(at.node) else {
            return Ok(());
        };
        let changes = self
            .index
            .of(&resource.address.local.in_instance(&module_instance.address));
        for position in 0..instances.expansion.len() {
            let subject =
                CheckSubject::instance(at.node, module_instance, instances.expansion.key(position));
            let is_unchanged = match self.index.find(&changes, &subject.key) {
                Some(change) => self.steps.apply_steps[change].is_none(),
                // A managed instance with no change at all was left out of the plan.
                None => resource.address.local.mode != Mode::Managed,
            };
            if is_unchanged && walk.checks.expects(walk.graph, &subject) {
                let scope = walk
                    .evaluation
                    .scope(module_instance)
                    .repeated(instances.expansion.repeat(position));
                walk.check(&subject, &lifecycle.preconditions, &scope, diagnostics);
                let Some(value) = instances.get(position) else {
                    let detail = format!("{} has no value to check.", subject.address(walk.graph));
                    return Err(diagnostics.report(Diagnostic::internal(detail)));
                };
                walk.check(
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
        .detail(
            "The count or for_each of this block gives other instances now than it did in the \
             plan.",
        )
        .help("Plan again.")
        .at(span)
}
