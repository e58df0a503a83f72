//! The jobs of one resource: its configured instances, and the stored objects that are left over.

use std::sync::Arc;

use parking_lot::Mutex;

use super::walk::{Planned, Planning};
use crate::declarations::ResourceNode;
use crate::evaluation::{
    BoundProvider, Expansion, Instances, ModuleInstanceScope, too_many_instances,
};
use crate::graph::{Lane, NodeId};
use crate::plan::{self, Reason};
use crate::{EventKind, NodeProgress, objects};
use planwalk_lang::addr::{self, ConfigResource, InstanceKey, Mode, ProviderConfig, Resource};
use planwalk_lang::config::Repetition;
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::state::{Object, ResourceState};
use planwalk_lang::value::limits::MAX_INSTANCES;

pub(super) struct ResourceBatch<'a> {
    pub node: NodeId,
    jobs: Vec<Job<'a>>,
    /// What has been planned, and whether any job failed.
    results: Mutex<(Vec<Planned>, Option<Reported>)>,
    lane: Lane,
    span: tracing::Span,
}

enum Job<'a> {
    Instance(Configured<'a>),
    Leftover(Box<Leftover<'a>>),
    /// A data source that only leaves the state.
    Discard(addr::Object, &'a ProviderConfig),
}

pub(super) struct Configured<'a> {
    pub node: NodeId,
    pub resource: &'a ResourceNode,
    pub binding: Arc<BoundProvider>,
    pub frame: &'a ModuleInstanceScope,
    pub instances: &'a Instances,
    pub position: usize,
}

/// A stored object that no configured instance stands for.
pub(super) struct Leftover<'a> {
    pub resource: Option<&'a ResourceNode>,
    pub binding: Arc<BoundProvider>,
    pub address: addr::Object,
    pub object: &'a Arc<Object>,
    pub reason: Option<Reason>,
}

impl Configured<'_> {
    pub fn address(&self) -> addr::Object {
        let instance = self
            .resource
            .address
            .local
            .in_instance(&self.frame.address)
            .instance(self.instances.expansion.key(self.position));
        addr::Object {
            instance,
            deposed: None,
        }
    }
}

impl<'a> ResourceBatch<'a> {
    fn new(node: NodeId, jobs: Vec<Job<'a>>, is_in_process: bool) -> Self {
        let lane = if is_in_process {
            Lane::Compute
        } else {
            Lane::Blocking
        };
        Self {
            node,
            results: Mutex::new((Vec::with_capacity(jobs.len()), None)),
            jobs,
            lane,
            span: tracing::Span::current(),
        }
    }

    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    pub fn lane(&self) -> Lane {
        self.lane
    }

    /// What was planned, and whether every job succeeded.
    pub fn take_results(&self) -> (Vec<Planned>, Result<(), Reported>) {
        let (planned, failure) = std::mem::take(&mut *self.results.lock());
        (planned, failure.map_or(Ok(()), Err))
    }
}

/// What the configuration says of a stored instance.
enum Standing {
    Configured,
    Gone(Option<Reason>),
    /// Its expansion was left out of the plan.
    Undecided,
}

impl<'a> Planning<'a> {
    pub fn resource_batch(
        &self,
        node: NodeId,
        resource: &'a ResourceNode,
    ) -> Result<ResourceBatch<'a>, Reported> {
        let local = &resource.address.local;
        let evaluated = self.selection.evaluated[node];
        let needs_provider = evaluated || local.mode == Mode::Managed;
        let mut jobs = Vec::new();
        if self.selection.spreads && self.run.pool.configuration(&resource.provider).is_none() {
            self.run
                .module_instances(node)
                .iter()
                .for_each(|frame| frame.skip(node));
            return Ok(ResourceBatch::new(node, jobs, true));
        }
        self.run.attempt(|diagnostics| {
            let module = Some(self.run.graph.dag[node].module);
            let binding = if needs_provider {
                Some(Arc::new(self.run.bind(
                    &resource.provider,
                    local,
                    module,
                    diagnostics,
                )?))
            } else {
                None
            };
            if let Some(binding) = binding.as_ref().filter(|_| evaluated) {
                self.add_instances(node, resource, binding, &mut jobs, diagnostics)?;
            }
            for (address, stored) in self.stored.get(&resource.address).into_iter().flatten() {
                self.add_leftovers(
                    node,
                    Some(resource),
                    address,
                    stored,
                    binding.as_ref(),
                    &mut jobs,
                );
            }
            Ok(())
        })?;
        Ok(ResourceBatch::new(
            node,
            jobs,
            objects::is_in_process(&resource.provider, local),
        ))
    }

    pub fn stored_batch(
        &self,
        node: NodeId,
        declaration: &ConfigResource,
    ) -> Result<ResourceBatch<'a>, Reported> {
        let (mut jobs, mut is_in_process) = (Vec::new(), true);
        let mut binding: Option<Arc<BoundProvider>> = None;
        for (address, stored) in self.stored.get(declaration).into_iter().flatten() {
            if declaration.local.mode == Mode::Managed {
                if self.selection.spreads && self.run.pool.configuration(&stored.provider).is_none()
                {
                    continue;
                }
                if binding
                    .as_ref()
                    .is_none_or(|binding| binding.address != stored.provider)
                {
                    let module = self.run.graph.module_ids.get(&declaration.module).copied();
                    binding = Some(Arc::new(self.run.attempt(|diagnostics| {
                        self.run
                            .bind(&stored.provider, &declaration.local, module, diagnostics)
                    })?));
                }
                is_in_process &= objects::is_in_process(&stored.provider, &declaration.local);
            }
            self.add_leftovers(node, None, address, stored, binding.as_ref(), &mut jobs);
        }
        self.progress(
            node,
            NodeProgress::Expanded {
                instances: jobs.len(),
            },
        );
        Ok(ResourceBatch::new(node, jobs, is_in_process))
    }

    fn add_instances(
        &self,
        node: NodeId,
        resource: &'a ResourceNode,
        binding: &Arc<BoundProvider>,
        jobs: &mut Vec<Job<'a>>,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let destroying = self.options.mode == plan::Mode::Destroy;
        for frame in self
            .run
            .module_instances(node)
            .iter()
            .filter(|frame| frame.overridden.is_none() && !self.inherits_exclusion(node, frame))
        {
            let Ok(expansion) = Expansion::evaluate(
                &resource.config.repetition,
                &self.run.evaluation.scope(frame),
                diagnostics,
            ) else {
                continue;
            };
            if jobs.len() + expansion.len() > MAX_INSTANCES {
                return Err(diagnostics.report(too_many_instances(resource.config.span)));
            }
            let instances = diagnostics.record(frame.expand(
                node,
                expansion,
                binding.block().implied_type(),
            ))?;
            for position in 0..instances.expansion.len() {
                let configured = Configured {
                    node,
                    resource,
                    binding: binding.clone(),
                    frame,
                    instances,
                    position,
                };
                let address = configured.address().instance;
                // In a destroy this node is evaluated for a provider, which needs every value.
                if destroying || self.selection.admits(node, &address) {
                    jobs.push(Job::Instance(configured));
                    continue;
                }
                if self.selection.is_excluded(&address) {
                    frame.skip(node);
                }
                match self
                    .state
                    .current(&address)
                    .and_then(|object| objects::decode(&address, object, &binding.schema).ok())
                {
                    Some(value) => instances.set(position, value),
                    None => instances.set_absent(position),
                }
            }
        }
        if !destroying && !diagnostics.has_errors() {
            self.run.checks.reach(self.run.graph, node);
        }
        self.progress(
            node,
            NodeProgress::Expanded {
                instances: jobs.len(),
            },
        );
        Ok(())
    }

    fn add_leftovers(
        &self,
        node: NodeId,
        resource: Option<&'a ResourceNode>,
        address: &Resource,
        stored: &'a ResourceState,
        binding: Option<&Arc<BoundProvider>>,
        jobs: &mut Vec<Job<'a>>,
    ) {
        let frame = self
            .run
            .evaluation
            .module_instances
            .find(self.run.graph, &address.module);
        for (key, instance) in &stored.instances {
            let standing = self.standing(node, resource, address, frame, key);
            for (deposed, object) in instance.objects() {
                let reason = match (&standing, deposed) {
                    (Standing::Undecided, _) | (Standing::Configured, None) => continue,
                    (Standing::Gone(reason), None) => *reason,
                    (_, Some(_)) => None,
                };
                let address = addr::Object {
                    instance: address.instance(key.clone()),
                    deposed: deposed.cloned(),
                };
                if !self.selection.admits(node, &address.instance) {
                    continue;
                }
                jobs.push(
                    match binding.filter(|_| address.instance.mode() == Mode::Managed) {
                        Some(binding) => Job::Leftover(Box::new(Leftover {
                            resource,
                            binding: binding.clone(),
                            address,
                            object,
                            reason,
                        })),
                        None => Job::Discard(address, &stored.provider),
                    },
                );
            }
        }
    }

    fn standing(
        &self,
        node: NodeId,
        resource: Option<&ResourceNode>,
        address: &Resource,
        frame: Result<&ModuleInstanceScope, &ModuleInstanceScope>,
        key: &InstanceKey,
    ) -> Standing {
        let gone = |reason| {
            Standing::Gone(Some(reason).filter(|_| self.options.mode != plan::Mode::Destroy))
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
            return Standing::Gone(None);
        }
        let frame = match frame {
            Ok(frame) => frame,
            Err(outer) => {
                let call = self.run.graph.callee(
                    outer.module,
                    &address.module.steps()[outer.address.steps().len()].name,
                );
                let expanded = call.is_some_and(|(_, call)| outer.value(call.expand).is_some());
                return if expanded {
                    gone(Reason::NoModule)
                } else {
                    Standing::Undecided
                };
            }
        };
        match (
            frame
                .instances(node)
                .map(|instances| instances.expansion.position(key)),
            &resource.config.repetition,
            key,
        ) {
            (None, ..) => Standing::Undecided,
            (Some(Some(_)), ..) => Standing::Configured,
            (_, Repetition::Count(_), InstanceKey::Int(_)) => gone(Reason::CountIndex),
            (_, Repetition::ForEach(_), InstanceKey::Str(_)) => gone(Reason::EachKey),
            _ => gone(Reason::WrongRepetition),
        }
    }

    pub fn run_resource_job(&self, batch: &ResourceBatch<'a>, job: usize) {
        let _span = batch.span.enter();
        let mut diagnostics = Diagnostics::new();
        let planned = match &batch.jobs[job] {
            Job::Instance(configured) => self.plan_instance(configured, &mut diagnostics),
            Job::Leftover(leftover) => self.plan_leftover(leftover, &mut diagnostics),
            Job::Discard(address, provider) => Some(Planned {
                address: address.clone(),
                provider: (*provider).clone(),
                object: None,
                change: None,
                drift: None,
            }),
        };
        if let Some(change) = planned.as_ref().and_then(|planned| planned.change.as_ref()) {
            self.run
                .context
                .hooks
                .emit(|| EventKind::Planned(change.clone()));
        }
        let failure = diagnostics.check().err();
        self.run.report(diagnostics);
        let mut results = batch.results.lock();
        results.0.extend(planned);
        results.1 = results.1.or(failure);
    }
}
