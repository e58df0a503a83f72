//! Creating, updating and reading. Whatever a provider returns is saved before it is judged.

use std::sync::Arc;

use bytes::Bytes;

use super::ChangeOutcome;
use super::walk::Applying;
use crate::Operation;
use crate::change;
use crate::data_source::DataRead;
use crate::declarations::ResourceNode;
use crate::evaluation::{
    BoundProvider, CheckSubject, ExpressionScope, Instances, ModuleInstanceScope, locate_and_redact,
};
use crate::objects::{self, ObjectMeta};
use crate::ordering::{NodeInstance, StepId};
use crate::plan::{Action, Change};
use crate::proposal::{Proposal, Proposer, Replace, Verdict};
use crate::provider::{self, Applied, ApplyRequest, Object};
use crate::provisioning::Provisioners;
use planwalk_lang::config::When;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{self, Status};
use planwalk_lang::value::{Marks, Value, ValueError};

struct Put<'a> {
    applying: &'a Applying<'a>,
    step: StepId,
    index: usize,
    change: &'a Change,
    resource: &'a ResourceNode,
    binding: BoundProvider,
    module_instance: &'a ModuleInstanceScope,
    instances: &'a Instances,
    position: usize,
    scope: ExpressionScope<'a>,
    /// Marked.
    config: Value,
    /// The object that an update changes.
    stored: Option<&'a Arc<state::Object>>,
}

impl Applying<'_> {
    pub fn put(
        &self,
        step: StepId,
        site: NodeInstance,
        index: usize,
        diagnostics: &mut Diagnostics,
    ) -> Option<ChangeOutcome> {
        let (run, module_instance, change) = (
            &self.run,
            self.module_instance(site),
            &*self.plan.changes[index],
        );
        let (resource, instances, address) = (
            run.graph.resource(site.node)?,
            module_instance.instances(site.node)?,
            &change.address.instance,
        );
        let position = instances.expansion.position(&address.key)?;
        let scope = run
            .evaluation
            .scope(module_instance)
            .repeated(instances.expansion.repeat(position));
        let (subject, block) = (
            CheckSubject::instance(site.node, module_instance, address.key.clone()),
            &resource.config,
        );
        run.check(
            &subject,
            &block.lifecycle.preconditions,
            &scope,
            diagnostics,
        );
        let binding = run
            .bind(
                &change.provider,
                &block.addr,
                Some(module_instance.module),
                diagnostics,
            )
            .ok()
            .filter(|_| !diagnostics.has_errors())?;
        let binding = run.rebind(&binding, address).unwrap_or(binding);
        let config = run
            .arguments(block, address, &binding, &scope, diagnostics)
            .ok()?;
        if let Some(path) = config.unknown_paths().first() {
            let detail = format!(
                "{path} of {address} is still unknown, because it depends on something that the plan leaves out."
            );
            diagnostics.push(
                Diagnostic::error("Argument is unknown at apply")
                    .detail(detail)
                    .at(block.span),
            );
            return None;
        }
        let stored = self
            .plan
            .prior_state
            .current(address)
            .filter(|_| change.action == Action::Update);
        let put = Put {
            applying: self,
            step,
            index,
            change,
            resource,
            binding,
            module_instance,
            instances,
            position,
            scope,
            config,
            stored,
        };
        let value = match if change.action == Action::Read {
            put.read(diagnostics).ok_or(ChangeOutcome::Failed)
        } else {
            put.write(diagnostics)
        } {
            Ok(value) => value,
            Err(fate) => return Some(fate),
        };
        if !block.lifecycle.postconditions.is_empty() {
            run.check(
                &subject,
                &block.lifecycle.postconditions,
                &put.scope.with_self(value.clone()),
                diagnostics,
            );
        }
        instances.set(position, value);
        Some(ChangeOutcome::Done)
    }
}

impl Put<'_> {
    fn read(&self, diagnostics: &mut Diagnostics) -> Option<Value> {
        let read = DataRead {
            binding: &self.binding,
            resource: self.resource,
            address: &self.change.address,
            config: &self.config,
        };
        let value = read
            .read(
                &self.applying.run,
                Some(self.step),
                self.module_instance,
                diagnostics,
            )
            .ok()?;
        self.store(
            &Object::plain(value.unknown_as_null()),
            ObjectMeta::default(),
            diagnostics,
        )?;
        Some(value)
    }

    fn store(
        &self,
        object: &Object,
        kept: ObjectMeta<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let object = diagnostics.ok(objects::encode(
            &self.change.address.instance,
            object,
            &self.binding.schema,
            kept,
        ))?;
        self.applying.state_writer.record(
            &self.change.address,
            &self.change.provider,
            Some(object),
        );
        Some(())
    }

    fn bookkeeping(&self, status: Status) -> ObjectMeta<'_> {
        ObjectMeta {
            status,
            earlier: self.stored.map(Arc::as_ref),
            ..ObjectMeta::new(
                &self.change.dependencies,
                self.applying.stores_create_first(self.step, self.change),
            )
        }
    }

    fn report_provider_bug(
        &self,
        summary: &str,
        problems: &[ValueError],
        diagnostics: &mut Diagnostics,
    ) {
        if !problems.is_empty() {
            diagnostics.push(
                change::provider_bug(
                    summary,
                    &self.change.provider.provider,
                    &self.change.address,
                    problems,
                )
                .at(self.resource.config.span),
            );
        }
    }

    fn write(&self, diagnostics: &mut Diagnostics) -> Result<Value, ChangeOutcome> {
        let prior = match self.stored {
            Some(stored) => Object {
                value: self.change.before.clone(),
                private: Bytes::copy_from_slice(&stored.private),
                identity: self.change.before_identity.clone(),
            },
            None => Object::plain(self.binding.block().null_value()),
        };
        let proposal = self
            .final_plan(&prior, diagnostics)
            .ok_or(ChangeOutcome::Failed)?;
        if matches!(proposal.verdict, Verdict::Keep | Verdict::SensitivityOnly) {
            let object = Object {
                value: proposal.object.value,
                ..prior
            };
            self.store(&object, self.bookkeeping(Status::Ready), diagnostics)
                .ok_or(ChangeOutcome::Failed)?;
            self.applying
                .run
                .begin(
                    Some(self.step),
                    &self.change.address,
                    Operation::Update,
                    Some(&object.value),
                )
                .end(Some(&object.value), true);
            return Ok(object.value);
        }
        let (state_writer, address) = (&self.applying.state_writer, &self.change.address);
        let (shown, journalled) = match self.stored {
            Some(_) => (Operation::Update, state::Operation::Update),
            None => (Operation::Create, state::Operation::Create),
        };
        diagnostics
            .ok(state_writer.intend(self.change, address, journalled))
            .ok_or(ChangeOutcome::Failed)?;
        let call = self
            .applying
            .run
            .begin(Some(self.step), address, shown, Some(&prior.value));
        let answer = self.ask(&prior.value, &proposal.object, diagnostics);
        let result = answer
            .ok_or(ChangeOutcome::InDoubt)
            .and_then(|applied| self.save(applied, &proposal.object.value, diagnostics));
        call.end(result.as_ref().ok(), result.is_ok());
        result
    }

    /// Plans again with final values. The result must fit what was reviewed.
    fn final_plan(&self, prior: &Object, diagnostics: &mut Diagnostics) -> Option<Proposal> {
        let proposer = Proposer {
            binding: &self.binding,
            resource: &self.resource.config,
            address: &self.change.address.instance,
            config: &self.config,
        };
        let proposal = proposer
            .propose(prior, Replace::IfRequired, diagnostics)
            .ok()?;
        let mut problems = change::assert_compatible(
            self.binding.block(),
            &self.change.after.unmark_deep().0,
            &proposal.object.value.unmark_deep().0,
        );
        if proposal.verdict == Verdict::Replace {
            problems = vec![ValueError::new(
                "it now calls for a replacement where an update was reviewed",
            )];
        }
        self.report_provider_bug(
            "Final plan does not fit the reviewed one",
            &problems,
            diagnostics,
        );
        problems.is_empty().then_some(proposal)
    }

    fn ask(
        &self,
        prior: &Value,
        planned: &Object,
        diagnostics: &mut Diagnostics,
    ) -> Option<Applied> {
        let (address, block) = (&self.change.address.instance, &self.resource.config);
        let request = ApplyRequest {
            subject: provider::Subject::new(address.type_name(), address),
            prior: &prior.unmark_deep().0,
            planned: &Object {
                value: planned.value.unmark_deep().0,
                ..planned.clone()
            },
            config: &self.config.unmark_deep().0,
            provider_meta: self.binding.meta.as_ref(),
        };
        let mut provider_diagnostics = Diagnostics::new();
        let applied = self
            .binding
            .provider
            .apply(request, &mut provider_diagnostics);
        diagnostics.extend(locate_and_redact(
            provider_diagnostics,
            Some((&block.body, block.span)),
            &self.config,
            address,
        ));
        applied.ok()
    }

    fn save(
        &self,
        applied: Applied,
        planned: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, ChangeOutcome> {
        const INVALID: &str = "Provider's result does not fit its plan";
        let (state_writer, address, schema) = (
            &self.applying.state_writer,
            &self.change.address,
            self.binding.block(),
        );
        let returned = &applied.object.value;
        let value = change::null_write_only(schema, &returned.unknown_as_null());
        if value.is_null() {
            // Nothing was made, so whatever stood at the address still does.
            let standing = self
                .applying
                .plan
                .prior_state
                .current(&address.instance)
                .filter(|_| self.change.action != Action::DeleteThenCreate);
            state_writer.record(address, &self.change.provider, standing.cloned());
            if !diagnostics.has_errors() {
                self.report_provider_bug(
                    INVALID,
                    &[ValueError::new("it returned no object and no error")],
                    diagnostics,
                );
            }
            return Err(ChangeOutcome::Failed);
        }
        if !diagnostics.has_errors() {
            let mut problems = change::assert_write_only_null(schema, returned);
            problems.extend(returned.unknown_paths().into_iter().map(|path| ValueError {
                path,
                ..ValueError::new("it is still unknown after the apply")
            }));
            if problems.is_empty() && !applied.legacy_type_system {
                problems = change::assert_compatible(schema, &planned.unmark_deep().0, returned);
            }
            self.report_provider_bug(INVALID, &problems, diagnostics);
        }
        let sensitive = [planned, &self.config].map(|source| source.paths_with(Marks::SENSITIVE));
        let sensitive = if self.stored.is_some() {
            sensitive[0].clone()
        } else {
            sensitive.concat()
        };
        let object = Object {
            value: schema.mark_sensitive(&value.mark_each(&sensitive, Marks::SENSITIVE)),
            ..applied.object
        };
        match self.stored {
            // After a failed update, the object may still stand on what it stood on.
            Some(stored) if diagnostics.has_errors() => {
                self.store(&object, ObjectMeta::of(stored), diagnostics)
                    .ok_or(ChangeOutcome::InDoubt)?;
                Err(ChangeOutcome::Failed)
            }
            Some(_) => self
                .store(&object, self.bookkeeping(Status::Ready), diagnostics)
                .map(|()| object.value)
                .ok_or(ChangeOutcome::InDoubt),
            None => self.complete_creation(object, diagnostics),
        }
    }

    /// A new object is tainted until its provisioners have run, also if this process dies first.
    fn complete_creation(
        &self,
        object: Object,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, ChangeOutcome> {
        let (state_writer, address, block) = (
            &self.applying.state_writer,
            &self.change.address,
            &self.resource.config,
        );
        let provisioners = Provisioners {
            blocks: &block.provisioners,
            connection: block.connection.as_ref(),
        };
        let failed = diagnostics.has_errors();
        let status = if failed || provisioners.any(When::Create) {
            Status::Tainted
        } else {
            Status::Ready
        };
        let stored = diagnostics
            .ok(objects::encode(
                &address.instance,
                &object,
                &self.binding.schema,
                self.bookkeeping(status),
            ))
            .ok_or(ChangeOutcome::InDoubt)?;
        // The old object is set aside only now, so it is still current if the create gave nothing.
        if self.change.action == Action::CreateThenDelete {
            self.applying.deposed[self.index]
                .get_or_init(|| state_writer.depose(&address.instance));
        }
        state_writer.record(address, &self.change.provider, Some(stored));
        if status == Status::Tainted {
            // A provisioner may name its own resource.
            self.instances.set(self.position, object.value.clone());
            let scope = self.scope.with_self(object.value.clone());
            if failed
                || diagnostics.ok(state_writer.sync()).is_none()
                || provisioners
                    .run(
                        &self.applying.run,
                        When::Create,
                        self.step,
                        address,
                        &scope,
                        diagnostics,
                    )
                    .is_err()
            {
                return Err(ChangeOutcome::Tainted);
            }
            self.store(&object, self.bookkeeping(Status::Ready), diagnostics)
                .ok_or(ChangeOutcome::Tainted)?;
        }
        Ok(object.value)
    }
}
