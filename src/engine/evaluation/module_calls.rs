//! Expanding a module call into its instances.

use std::sync::OnceLock;

use super::{Expansion, ModuleInstanceScope, RepetitionData, WalkContext};
use crate::declarations::{Call, ModuleId};
use planwalk_lang::addr::InstanceKey;
use planwalk_lang::config::Repetition;
use planwalk_lang::diag::{Diagnostic, Reported, Span};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::value::Value;
use planwalk_lang::value::limits::MAX_INSTANCES;

impl WalkContext<'_> {
    /// Makes the instances of a called module, in each instance of its caller that `included`
    /// accepts.
    pub(crate) fn expand_module(
        &self,
        callee: ModuleId,
        included: &dyn Fn(&ModuleInstanceScope) -> bool,
    ) -> Result<(), Reported> {
        let call = self
            .graph
            .expect_call(callee)
            .map_err(|error| self.report_error(error))?;
        let mut module_instances = Vec::new();
        let mut result = Ok(());
        for caller in self
            .module_instances(call.expand)
            .iter()
            .filter(|caller| caller.overridden.is_none() && included(caller))
        {
            let expansion = match self.call_expansion(call, caller) {
                Ok(expansion) => expansion,
                Err(failure) => {
                    result = Err(failure);
                    continue;
                }
            };
            let instances = if self.evaluation.phase() == Phase::Validate {
                vec![(
                    InstanceKey::None,
                    RepetitionData::unknown(&call.config.repetition),
                )]
            } else {
                (0..expansion.len())
                    .map(|position| (expansion.key(position), expansion.repeat(position)))
                    .collect()
            };
            if module_instances.len() + instances.len() > MAX_INSTANCES {
                return Err(self.report_error(too_many_instances(call.config.span)));
            }
            for (key, repeat) in instances {
                let address = caller.address.child(call.config.name.clone(), key);
                let mut module_instance = ModuleInstanceScope::new(
                    self.graph,
                    callee,
                    address,
                    module_instances.len(),
                    caller.ordinal,
                );
                module_instance.repeat = OnceLock::from(repeat);
                module_instance.overridden = self
                    .context
                    .overrides
                    .as_ref()
                    .and_then(|overrides| overrides.module(&module_instance.address));
                module_instances.push(module_instance);
            }
        }
        self.evaluation
            .module_instances
            .set(callee, module_instances);
        result
    }

    /// Evaluates a call's `count` or `for_each`, and notes in the caller whether its instances are
    /// known.
    pub(crate) fn call_expansion(
        &self,
        call: &Call,
        caller: &ModuleInstanceScope,
    ) -> Result<Expansion, Reported> {
        let repetition = &call.config.repetition;
        let expansion = self.attempt(|diagnostics| {
            Expansion::evaluate(repetition, &self.evaluation.scope(caller), diagnostics)
        })?;
        let any_instances =
            self.evaluation.phase() == Phase::Validate && !matches!(repetition, Repetition::Single);
        let known = !any_instances && !matches!(expansion, Expansion::Unknown);
        caller.publish(
            call.expand,
            if known {
                Value::bool(true)
            } else {
                Value::dynamic()
            },
        );
        Ok(expansion)
    }
}

pub(crate) fn too_many_instances(span: Span) -> Diagnostic {
    Diagnostic::error("Too many instances")
        .detail(format!(
            "Over all the instances of its module, this block passes the limit of {MAX_INSTANCES} \
             instances."
        ))
        .at(span)
}
