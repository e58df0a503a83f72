//! Creating, updating and reading one instance, up to the provider's answer.

use std::sync::Arc;

use bytes::Bytes;

use super::change_step::ChangeStep;
use super::walk::Applying;
use crate::ChangeOutcome;
use crate::Operation;
use crate::change;
use crate::data_source::DataRead;
use crate::declarations::{Declarations, ResourceNode};
use crate::evaluation::{
    BoundProvider, CheckSubject, ExpressionScope, Instances, ModuleInstanceScope, locate_and_redact,
};
use crate::objects::{self, ObjectMeta};
use crate::ordering::NodeInstance;
use crate::plan::{Action, Change, Reason};
use crate::proposal::{Proposal, Proposer, Replace, Verdict};
use crate::provider::{Applied, ApplyRequest, Object, Subject};
use planwalk_lang::addr::ConfigResource;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::state::{self, Status};
use planwalk_lang::value::{Value, ValueError};

/// One instance whose arguments have their final values.
pub(super) struct InstanceApply<'a> {
    pub applying: &'a Applying<'a>,
    pub step: &'a ChangeStep<'a>,
    pub change: &'a Change,
    pub resource: &'a ResourceNode,
    pub bound_provider: BoundProvider,
    pub module_instance: &'a ModuleInstanceScope,
    pub instances: &'a Instances,
    /// Its place among `instances`.
    pub position: usize,
    pub scope: ExpressionScope<'a>,
    /// The arguments, with their marks.
    pub config: Value,
    /// The object that an update changes.
    pub stored: Option<&'a Arc<state::Object>>,
    /// The change's dependencies, without the resources that it waits for only because they go.
    dependencies: Arc<[ConfigResource]>,
}

impl Applying<'_> {
    pub(crate) fn apply_instance(
        &self,
        step: &ChangeStep<'_>,
        at: NodeInstance,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let instance = InstanceApply::prepare(self, step, at, diagnostics)?;
        let value = if step.change.action == Action::Read {
            instance.read(diagnostics)?
        } else {
            instance.create_or_update(diagnostics)?
        };
        let postconditions = &instance.resource.config.lifecycle.postconditions;
        if !postconditions.is_empty() {
            let key = step.change.address.instance.key.clone();
            let subject = CheckSubject::instance(at.node, instance.module_instance, key);
            let scope = instance.scope.with_self(value.clone());
            self.walk
                .check(&subject, postconditions, &scope, diagnostics);
        }
        instance.instances.set(instance.position, value);
        Ok(())
    }
}

/// The same list wherever it can be, so that the instances of a resource go on sharing it.
fn only_declared(list: &Arc<[ConfigResource]>, graph: &Declarations) -> Arc<[ConfigResource]> {
    let is_declared = |block: &ConfigResource| graph.resource_id(block).is_some();
    if list.iter().all(is_declared) {
        return list.clone();
    }
    list.iter().filter(|it| is_declared(it)).cloned().collect()
}

impl<'a> InstanceApply<'a> {
    /// Checks the preconditions, and evaluates the arguments.
    fn prepare(
        applying: &'a Applying<'a>,
        step: &'a ChangeStep<'a>,
        at: NodeInstance,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let walk = &applying.walk;
        let change = step.change;
        let address = &change.address.instance;
        let module_instance = applying.module_instance(at);
        let resource = diagnostics.record(walk.graph.expect_resource(at.node))?;
        let block = &resource.config;
        let instances = diagnostics.record(module_instance.expect_instances(at.node))?;
        let Some(position) = instances.expansion.position(&address.key) else {
            let detail = format!("The plan changes {address}, which is not a configured instance.");
            return Err(diagnostics.report(Diagnostic::internal(detail)));
        };
        let scope = walk
            .evaluation
            .scope(module_instance)
            .repeated(instances.expansion.repeat(position));
        let subject = CheckSubject::instance(at.node, module_instance, address.key.clone());
        walk.check(
            &subject,
            &block.lifecycle.preconditions,
            &scope,
            diagnostics,
        );
        let module = Some(module_instance.module);
        let bound_provider = walk.bind(&change.provider, &block.addr, module, diagnostics)?;
        diagnostics.check()?;
        let bound_provider = walk
            .rebind(&bound_provider, address)
            .unwrap_or(bound_provider);
        let config = walk.arguments(block, address, &bound_provider, &scope, diagnostics)?;
        if let Some(path) = config.unknown_paths().first() {
            let detail = format!(
                "{path} of {address} is still unknown, because it depends on something that the \
                 plan leaves out."
            );
            let error = Diagnostic::error("Argument is unknown at apply").detail(detail);
            return Err(diagnostics.report(error.at(block.span)));
        }
        let stored = match change.action {
            Action::Update => applying.plan.prior_state.current(address),
            _ => None,
        };
        Ok(Self {
            applying,
            step,
            change,
            resource,
            bound_provider,
            module_instance,
            instances,
            position,
            scope,
            config,
            stored,
            dependencies: only_declared(&change.dependencies, walk.graph),
        })
    }

    fn read(&self, diagnostics: &mut Diagnostics) -> Result<Value, Reported> {
        let data_source = DataRead {
            bound_provider: &self.bound_provider,
            resource: self.resource,
            address: &self.change.address,
            config: &self.config,
        };
        let walk = &self.applying.walk;
        let Some(value) =
            data_source.read(walk, Some(self.step.id), self.module_instance, diagnostics)?
        else {
            // The state keeps what came of the plan's own read. A deferred read leaves nothing.
            if self.change.reason == Some(Reason::CheckNested) {
                let planned = Object::plain(self.change.after.unknown_as_null());
                self.store(&planned, ObjectMeta::default(), diagnostics)?;
            }
            return Ok(data_source.placeholder());
        };
        let object = Object::plain(value.clone());
        self.store(&object, ObjectMeta::default(), diagnostics)?;
        Ok(value)
    }

    fn create_or_update(&self, diagnostics: &mut Diagnostics) -> Result<Value, Reported> {
        let Applying {
            walk, state_writer, ..
        } = self.applying;
        let address = &self.change.address;
        let prior = match self.stored {
            Some(stored) => Object {
                value: self.change.before.clone(),
                private: Bytes::copy_from_slice(&stored.private),
                identity: self.change.before_identity.clone(),
            },
            None => Object::plain(self.bound_provider.block().null_value()),
        };
        let proposal = self.final_plan(&prior, diagnostics)?;
        if matches!(proposal.verdict, Verdict::Keep | Verdict::SensitivityOnly) {
            // With final values, the provider has nothing to do. Only the state's record changes.
            let object = Object {
                value: proposal.object.value,
                ..prior
            };
            self.store(&object, self.meta(Status::Ready), diagnostics)?;
            let value = Some(&object.value);
            walk.begin(Some(self.step.id), address, Operation::Update, value)
                .end(Ok(value));
            return Ok(object.value);
        }
        let (shown, journalled) = match self.stored {
            Some(_) => (Operation::Update, state::Operation::Update),
            None => (Operation::Create, state::Operation::Create),
        };
        let announced = state_writer.intend(self.change, address, journalled);
        self.step.go_on_if(announced, walk, diagnostics)?;
        let started = walk.begin(Some(self.step.id), address, shown, Some(&prior.value));
        let result = self
            .call_provider(&prior.value, &proposal.object, diagnostics)
            .and_then(|applied| self.save(applied, &proposal.object.value, diagnostics));
        started.end(result.as_ref().map(Some));
        result
    }

    /// Plans again with final values. The result must fit what was reviewed.
    fn final_plan(
        &self,
        prior: &Object,
        diagnostics: &mut Diagnostics,
    ) -> Result<Proposal, Reported> {
        let proposer = Proposer {
            bound_provider: &self.bound_provider,
            resource: &self.resource.config,
            address: &self.change.address.instance,
            config: &self.config,
        };
        let proposal = proposer.propose(prior, Replace::IfRequired, diagnostics)?;
        let problems = if proposal.verdict == Verdict::Replace {
            vec![ValueError::new(
                "it now calls for a replacement where an update was reviewed",
            )]
        } else {
            change::assert_compatible(
                self.bound_provider.block(),
                &self.change.after.unmark_deep().0,
                &proposal.object.value.unmark_deep().0,
            )
        };
        if !problems.is_empty() {
            let summary = "Provider produced inconsistent final plan";
            return Err(self.report_provider_bug(summary, &problems, diagnostics));
        }
        Ok(proposal)
    }

    /// There may be errors beside an answer. See [`crate::provider::Provider::apply`].
    fn call_provider(
        &self,
        prior: &Value,
        planned: &Object,
        diagnostics: &mut Diagnostics,
    ) -> Result<Applied, Reported> {
        let address = &self.change.address.instance;
        let request = ApplyRequest {
            subject: Subject::new(address.type_name(), address),
            prior: &prior.unmark_deep().0,
            planned: &Object {
                value: planned.value.unmark_deep().0,
                ..planned.clone()
            },
            config: &self.config.unmark_deep().0,
            provider_meta: self.bound_provider.meta.as_ref(),
        };
        let mut provider_diagnostics = Diagnostics::new();
        self.step.on_failure(ChangeOutcome::InDoubt);
        let applied = self
            .bound_provider
            .provider
            .apply(request, &mut provider_diagnostics);
        self.step.catch_panic(diagnostics, &mut |diagnostics| {
            let block = Some((&self.resource.config.body, self.resource.config.span));
            let received = std::mem::take(&mut provider_diagnostics);
            diagnostics.extend(locate_and_redact(received, block, &self.config, address));
        });
        applied
    }

    pub(crate) fn encode(
        &self,
        object: &Object,
        meta: ObjectMeta<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Arc<state::Object>, Reported> {
        let address = &self.change.address.instance;
        diagnostics.record(objects::encode(
            address,
            object,
            &self.bound_provider.schema,
            meta,
        ))
    }

    pub(crate) fn store(
        &self,
        object: &Object,
        meta: ObjectMeta<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let object = self.encode(object, meta, diagnostics)?;
        self.applying.state_writer.record(
            &self.change.address,
            &self.change.provider,
            Some(object),
        );
        Ok(())
    }

    pub(crate) fn meta(&self, status: Status) -> ObjectMeta<'_> {
        ObjectMeta {
            status,
            earlier: self.stored.map(Arc::as_ref),
            ..ObjectMeta::new(
                &self.dependencies,
                self.applying.stores_create_before_destroy(self.step.id),
            )
        }
    }

    pub(crate) fn report_provider_bug(
        &self,
        summary: &str,
        problems: &[ValueError],
        diagnostics: &mut Diagnostics,
    ) -> Reported {
        let provider = &self.change.provider.provider;
        let error = change::provider_bug(summary, provider, &self.change.address, problems);
        diagnostics.report(error.at(self.resource.config.span))
    }
}
