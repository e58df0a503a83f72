//! The jobs of one resource: its configured instances, and its orphans.

use std::sync::Arc;

use parking_lot::Mutex;

use super::walk::{ObjectResult, Planning};
use crate::declarations::ResourceNode;
use crate::evaluation::{
    BoundProvider, CheckSubject, Expansion, Instances, ModuleInstanceScope, too_many_instances,
};
use crate::graph::{Lane, NodeId};
use crate::plan::{self, LeftOutReason, Reason};
use crate::{EventKind, NodeProgress, objects};
use planwalk_lang::addr::{self, ConfigResource, InstanceKey, Mode, ProviderConfig, Resource};
use planwalk_lang::config::Repetition;
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::state::{Object, ResourceState};
use planwalk_lang::value::limits::MAX_INSTANCES;

pub(super) struct ResourceBatch<'a> {
    pub node: NodeId,
    jobs: Vec<Job<'a>>,
    results: Mutex<BatchResults>,
    lane: Lane,
    span: tracing::Span,
}

#[derive(Default)]
pub(super) struct BatchResults {
    pub planned: Vec<ObjectResult>,
    /// Set if any job failed.
    pub failure: Option<Reported>,
}

enum Job<'a> {
    Instance(Configured<'a>),
    Orphan(Box<Orphan<'a>>),
    /// A data source that only leaves the state.
    Discard(addr::Object, &'a ProviderConfig),
}

pub(super) struct Configured<'a> {
    pub node: NodeId,
    pub resource: &'a ResourceNode,
    pub bound_provider: Arc<BoundProvider>,
    pub module_instance: &'a ModuleInstanceScope,
    pub instances: &'a Instances,
    pub position: usize,
}

/// A stored object that is deposed, or whose instance the configuration no longer has.
pub(super) struct Orphan<'a> {
    pub resource: Option<&'a ResourceNode>,
    pub bound_provider: Arc<BoundProvider>,
    pub address: addr::Object,
    pub object: &'a Arc<Object>,
    pub reason: Option<Reason>,
}

impl Configured<'_> {
    pub(crate) fn address(&self) -> addr::Object {
        let instance = self
            .resource
            .address
            .local
            .in_instance(&self.module_instance.address)
            .instance(self.instances.expansion.key(self.position));
        addr::Object {
            instance,
            deposed: None,
        }
    }
}

impl<'a> ResourceBatch<'a> {
    fn new(node: NodeId, jobs: Vec<Job<'a>>, lane: Lane) -> Self {
        Self {
            node,
            results: Mutex::new(BatchResults {
                planned: Vec::with_capacity(jobs.len()),
                failure: None,
            }),
            jobs,
            lane,
            span: tracing::Span::current(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.jobs.len()
    }

    pub(crate) fn lane(&self) -> Lane {
        self.lane
    }

    pub(crate) fn take_results(&self) -> BatchResults {
        std::mem::take(&mut *self.results.lock())
    }
}

/// What the configuration says of a stored instance.
enum Presence {
    Configured,
    Gone(Option<Reason>),
    /// Its expansion was left out of the plan.
    Undecided,
}

impl<'a> Planning<'a> {
    pub(crate) fn resource_batch(
        &self,
        node: NodeId,
        resource: &'a ResourceNode,
    ) -> Result<ResourceBatch<'a>, Reported> {
        let local = &resource.address.local;
        let evaluated = self.selection.evaluated[node];
        let needs_provider = evaluated || local.mode == Mode::Managed;
        let mut jobs = Vec::new();
        if let Some(reason) = self.why_provider_is_left_out(&resource.provider) {
            for module_instance in self.walk.module_instances(node) {
                module_instance.leave_out(node, reason.clone());
            }
            return Ok(ResourceBatch::new(node, jobs, Lane::Compute));
        }
        self.walk.attempt(|diagnostics| {
            let module = Some(self.walk.graph.dag[node].module);
            let bound_provider = if needs_provider {
                Some(Arc::new(self.bind(
                    &resource.provider,
                    local,
                    module,
                    diagnostics,
                )?))
            } else {
                None
            };
            if evaluated && let Some(bound_provider) = &bound_provider {
                self.add_instances(node, resource, bound_provider, &mut jobs, diagnostics)?;
            }
            for (address, stored) in self.stored.get(&resource.address).into_iter().flatten() {
                self.add_orphans(
                    node,
                    Some(resource),
                    address,
                    stored,
                    bound_provider.as_ref(),
                    &mut jobs,
                );
            }
            Ok(())
        })?;
        Ok(ResourceBatch::new(node, jobs, self.walk.lane(node)))
    }

    pub(crate) fn orphan_batch(
        &self,
        node: NodeId,
        declaration: &ConfigResource,
    ) -> Result<ResourceBatch<'a>, Reported> {
        let mut jobs = Vec::new();
        let mut lane = Lane::Compute;
        let mut bound_provider: Option<Arc<BoundProvider>> = None;
        for (address, stored) in self.stored.get(declaration).into_iter().flatten() {
            if declaration.local.mode == Mode::Managed {
                if self.why_provider_is_left_out(&stored.provider).is_some() {
                    continue;
                }
                if bound_provider
                    .as_ref()
                    .is_none_or(|bound_provider| bound_provider.address != stored.provider)
                {
                    let module = self.walk.graph.module_ids.get(&declaration.module).copied();
                    bound_provider = Some(Arc::new(self.walk.attempt(|diagnostics| {
                        self.bind(&stored.provider, &declaration.local, module, diagnostics)
                    })?));
                }
                if !objects::is_in_process(&stored.provider, &declaration.local) {
                    lane = Lane::Blocking;
                }
            }
            self.add_orphans(
                node,
                None,
                address,
                stored,
                bound_provider.as_ref(),
                &mut jobs,
            );
        }
        self.progress(
            node,
            NodeProgress::Expanded {
                instances: jobs.len(),
            },
        );
        Ok(ResourceBatch::new(node, jobs, lane))
    }

    fn add_instances(
        &self,
        node: NodeId,
        resource: &'a ResourceNode,
        bound_provider: &Arc<BoundProvider>,
        jobs: &mut Vec<Job<'a>>,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let destroying = self.options.mode == plan::Mode::Destroy;
        for module_instance in self.walk.module_instances(node) {
            if module_instance.overridden.is_some()
                || self.inherits_exclusion(node, module_instance)
                || self.defers_expansion(node, resource, module_instance)
            {
                continue;
            }
            // The other module instances are expanded even after an error, to report theirs too.
            let Ok(expansion) = Expansion::evaluate(
                &resource.config.repetition,
                &self.walk.evaluation.scope(module_instance),
                diagnostics,
            ) else {
                continue;
            };
            if jobs.len() + expansion.len() > MAX_INSTANCES {
                return Err(diagnostics.report(too_many_instances(resource.config.span)));
            }
            let instances = diagnostics.record(module_instance.expand(
                node,
                expansion,
                bound_provider.block().implied_type(),
            ))?;
            for position in 0..instances.expansion.len() {
                let configured = Configured {
                    node,
                    resource,
                    bound_provider: bound_provider.clone(),
                    module_instance,
                    instances,
                    position,
                };
                let address = configured.address().instance;
                // In a destroy this node is evaluated for a provider, which needs every value.
                if destroying || self.selection.admits(node, &address) {
                    jobs.push(Job::Instance(configured));
                    continue;
                }
                if address.mode() == Mode::Managed && !self.selection.is_excluded(&address) {
                    let subject =
                        CheckSubject::instance(node, module_instance, address.key.clone());
                    self.walk.checks.pass_over(self.walk.graph, &subject);
                }
                if self.selection.is_excluded(&address) && module_instance.left_out(node).is_none()
                {
                    module_instance.leave_out(
                        node,
                        Arc::new(LeftOutReason::DependsOnExcluded(address.clone())),
                    );
                }
                match self.state.current(&address).and_then(|object| {
                    objects::decode(&address, object, &bound_provider.schema).ok()
                }) {
                    Some(value) => instances.set(position, value),
                    None => instances.set_absent(position),
                }
            }
        }
        if !destroying && !diagnostics.has_errors() {
            self.walk.checks.reach(self.walk.graph, node);
        }
        self.progress(
            node,
            NodeProgress::Expanded {
                instances: jobs.len(),
            },
        );
        Ok(())
    }

    fn add_orphans(
        &self,
        node: NodeId,
        resource: Option<&'a ResourceNode>,
        address: &Resource,
        stored: &'a ResourceState,
        bound_provider: Option<&Arc<BoundProvider>>,
        jobs: &mut Vec<Job<'a>>,
    ) {
        let module_instance = self
            .walk
            .evaluation
            .module_instances
            .find(self.walk.graph, &address.module);
        for (key, instance) in &stored.instances {
            let presence = self.presence(node, resource, address, module_instance, key);
            for (deposed, object) in instance.objects() {
                let reason = match (&presence, deposed) {
                    (Presence::Undecided, _) | (Presence::Configured, None) => continue,
                    (Presence::Gone(reason), None) => *reason,
                    (_, Some(_)) => None,
                };
                let address = addr::Object {
                    instance: address.instance(key.clone()),
                    deposed: deposed.cloned(),
                };
                if !self.selection.admits_object(node, &address) {
                    continue;
                }
                jobs.push(match bound_provider {
                    Some(bound_provider) if address.instance.mode() == Mode::Managed => {
                        Job::Orphan(Box::new(Orphan {
                            resource,
                            bound_provider: bound_provider.clone(),
                            address,
                            object,
                            reason,
                        }))
                    }
                    _ => Job::Discard(address, &stored.provider),
                });
            }
        }
    }

    fn presence(
        &self,
        node: NodeId,
        resource: Option<&ResourceNode>,
        address: &Resource,
        module_instance: Result<&ModuleInstanceScope, &ModuleInstanceScope>,
        key: &InstanceKey,
    ) -> Presence {
        // A destroy needs no reason for each of its deletes.
        let gone = |reason| match self.options.mode {
            plan::Mode::Destroy => Presence::Gone(None),
            _ => Presence::Gone(Some(reason)),
        };
        let Some(resource) = resource else {
            let moved = self.moves.contains_key(&address.instance(key.clone()));
            return gone(if moved {
                Reason::NoMoveTarget
            } else {
                Reason::NoResourceConfig
            });
        };
        if !self.selection.evaluated[node] {
            return Presence::Gone(None);
        }
        let module_instance = match module_instance {
            Ok(module_instance) => module_instance,
            Err(outer) => {
                let call = self.next_call(outer, &address.module);
                let expanded = call.is_some_and(|call| outer.value(call).is_some());
                return if expanded {
                    gone(Reason::NoModule)
                } else {
                    Presence::Undecided
                };
            }
        };
        match (
            module_instance
                .instances(node)
                .map(|instances| instances.expansion.position(key)),
            &resource.config.repetition,
            key,
        ) {
            (None, ..) => Presence::Undecided,
            (Some(Some(_)), ..) => Presence::Configured,
            (_, Repetition::Count(_), InstanceKey::Int(_)) => gone(Reason::CountIndex),
            (_, Repetition::ForEach(_), InstanceKey::Str(_)) => gone(Reason::EachKey),
            _ => gone(Reason::WrongRepetition),
        }
    }

    pub(crate) fn run_resource_job(&self, batch: &ResourceBatch<'a>, job: usize) {
        let _span = batch.span.enter();
        let mut diagnostics = Diagnostics::new();
        let planned = match &batch.jobs[job] {
            Job::Instance(configured) => self.plan_instance(configured, &mut diagnostics),
            Job::Orphan(orphan) => self.plan_or_defer_orphan(batch.node, orphan, &mut diagnostics),
            Job::Discard(address, provider) => Ok(Some(ObjectResult {
                address: address.clone(),
                provider: (*provider).clone(),
                object: None,
                change: None,
                drift: None,
            })),
        };
        if let Ok(Some(ObjectResult {
            change: Some(change),
            ..
        })) = &planned
        {
            self.walk
                .context
                .hooks
                .emit(|| EventKind::Planned(change.clone()));
        }
        // An object can be planned and still have an error, as when it may not be destroyed.
        let failure = diagnostics.check().err();
        self.walk.report(diagnostics);
        let mut results = batch.results.lock();
        results.failure = results.failure.or(failure);
        match planned {
            Ok(planned) => results.planned.extend(planned),
            Err(failure) => results.failure = Some(failure),
        }
    }
}
