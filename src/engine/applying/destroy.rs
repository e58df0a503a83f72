//! Destroying and forgetting.

use std::sync::Arc;

use bytes::Bytes;

use super::ChangeOutcome;
use super::walk::Applying;
use crate::change;
use crate::declarations::ModuleId;
use crate::evaluation::{BoundProvider, RepetitionData, locate_and_redact};
use crate::objects::{self, ObjectMeta};
use crate::ordering::StepId;
use crate::plan::{Action, Change};
use crate::provider::{ApplyRequest, Object, Subject};
use crate::provisioning::Provisioners;
use crate::{Operation, moves};
use planwalk_lang::addr;
use planwalk_lang::config::When;
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state;
use planwalk_lang::value::{Marks, ValueError};

impl<'a> Applying<'a> {
    /// The destroy-time provisioners for a change, and the module in which they are written.
    /// Deposed and tainted objects have none.
    pub fn destroy_provisioners(&self, change: &Change) -> Option<(ModuleId, Provisioners<'a>)> {
        let graph = self.run.graph;
        if !matches!(change.action, Action::Delete | Action::DeleteThenCreate)
            || change.address.deposed.is_some()
        {
            return None;
        }
        let declaration = change.address.instance.resource.config();
        let (module, provisioners) = match graph.config.resource(&declaration) {
            Some(block) => (
                &declaration.module,
                Provisioners {
                    blocks: &block.provisioners,
                    connection: block.connection.as_ref(),
                },
            ),
            None => moves::removal(&graph.config, &change.address.instance.resource).map(
                |(holder, block)| {
                    (
                        holder,
                        Provisioners {
                            blocks: &block.provisioners,
                            connection: block.connection.as_ref(),
                        },
                    )
                },
            )?,
        };
        let runs = provisioners.any(When::Destroy)
            && !self.plan.prior_state.object(&change.address)?.is_tainted();
        runs.then(|| (graph.module_ids[module], provisioners))
    }

    pub fn destroy_or_forget(
        &self,
        step: StepId,
        index: usize,
        diagnostics: &mut Diagnostics,
    ) -> Option<ChangeOutcome> {
        let (run, change) = (&self.run, &*self.plan.changes[index]);
        let instance = &change.address.instance;
        let address = self.deposed[index].get().map_or_else(
            || change.address.clone(),
            |key| instance.deposed(key.clone()),
        );
        if change.action == Action::Forget {
            let call = run.begin(
                Some(step),
                &address,
                Operation::Forget,
                Some(&change.before),
            );
            self.state_writer.record(&address, &change.provider, None);
            call.end(None, true);
            return Some(ChangeOutcome::Done);
        }
        let module = run.graph.module_ids.get(&instance.module().path()).copied();
        let binding = run
            .bind(
                &change.provider,
                &instance.resource.local,
                module,
                diagnostics,
            )
            .ok()?;
        let binding = run.rebind(&binding, instance).unwrap_or(binding);
        let call = run.begin(
            Some(step),
            &address,
            Operation::Delete,
            Some(&change.before),
        );
        let provisioned = self
            .destroy_provisioners(change)
            .is_none_or(|(module, provisioners)| {
                let scope = run
                    .evaluation
                    .scope_without_instance(module)
                    .repeated(RepetitionData::of_key(&instance.key))
                    .with_self(change.before.clone());
                provisioners
                    .run(run, When::Destroy, step, &address, &scope, diagnostics)
                    .is_ok()
            });
        let fate = provisioned
            .then(|| self.destroy(change, &address, &binding, diagnostics))
            .flatten();
        call.end(None, fate == Some(ChangeOutcome::Done));
        fate
    }

    fn destroy(
        &self,
        change: &Change,
        address: &addr::Object,
        binding: &BoundProvider,
        diagnostics: &mut Diagnostics,
    ) -> Option<ChangeOutcome> {
        let (instance, schema) = (&address.instance, binding.block());
        let stored: &Arc<state::Object> = self.plan.prior_state.object(&change.address)?;
        // The private data that a replacement planned belongs to the new object.
        let private = if change.action == Action::Delete {
            change.private.clone()
        } else {
            Bytes::copy_from_slice(&stored.private)
        };
        let nothing = Object {
            value: schema.null_value(),
            private,
            identity: change.before_identity.clone(),
        };
        let request = ApplyRequest {
            subject: Subject::new(instance.type_name(), instance),
            prior: &change.before.unmark_deep().0,
            planned: &nothing,
            config: &nothing.value,
            provider_meta: binding.meta.as_ref(),
        };
        diagnostics.ok(self
            .state_writer
            .intend(change, address, state::Operation::Delete))?;
        let mut provider_diagnostics = Diagnostics::new();
        let applied = binding.provider.apply(request, &mut provider_diagnostics);
        let failed = provider_diagnostics.has_errors();
        diagnostics.extend(locate_and_redact(
            provider_diagnostics,
            None,
            &change.before,
            address,
        ));
        let Ok(applied) = applied else {
            return Some(ChangeOutcome::InDoubt);
        };
        let value = applied.object.value.unknown_as_null();
        if value.is_null() {
            self.state_writer
                .record(address, &change.provider, failed.then(|| stored.clone()));
            return Some(if failed {
                ChangeOutcome::Failed
            } else {
                ChangeOutcome::Done
            });
        }
        let value = change::null_write_only(schema, &value).mark_each(
            &change.before.paths_with(Marks::SENSITIVE),
            Marks::SENSITIVE,
        );
        let left = diagnostics.ok(objects::encode(
            instance,
            &Object {
                value,
                ..applied.object
            },
            &binding.schema,
            ObjectMeta::of(stored),
        ));
        self.state_writer.record(
            address,
            &change.provider,
            Some(left.unwrap_or_else(|| stored.clone())),
        );
        if !failed {
            let problem =
                ValueError::new("it returned an object where it was asked to destroy one");
            diagnostics.push(change::provider_bug(
                "Provider's result does not fit its plan",
                &change.provider.provider,
                address,
                &[problem],
            ));
        }
        Some(ChangeOutcome::Failed)
    }
}
