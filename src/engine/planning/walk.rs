//! The walk of the declaration graph. A ready node fans out into a job for each instance.

use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::deferral::Deferrals;
use super::imports::ImportRequest;
use super::resource::ResourceBatch;
use super::selection::Selection;
use super::{PlanOptions, RefreshCache};
use crate::declarations::Kind;
use crate::evaluation::{Evaluation, ModuleInstanceScope, ProviderPool, WalkContext};
use crate::graph::{Lane, NodeId, NodeOutcome, WalkProblem, WalkResult, Work};
use crate::moves::{Moves, Removals};
use crate::plan::{Action, Change, LeftOutReason};
use crate::{Context, EventKind, NodeProgress};
use planwalk_lang::addr::{
    self, ConfigResource, Mode, ModuleInstance, ProviderConfig, Resource, ResourceInstance,
};
use planwalk_lang::diag::Reported;
use planwalk_lang::state::{Object, ResourceState, State};

/// Below this many module instances, sharing a node's evaluation between threads costs more than it saves.
const FEW_MODULE_INSTANCES: usize = 32;

pub(super) struct Planning<'a> {
    pub walk: WalkContext<'a>,
    pub options: &'a PlanOptions,
    /// After moves, and before refresh.
    pub state: &'a State,
    pub moves: &'a Moves,
    pub removals: Removals<'a>,
    pub selection: Selection,
    /// Whether a reference sees the instances that have an object, rather than the configured ones.
    pub refers_to_stored_objects: bool,
    pub stored: FxHashMap<ConfigResource, Vec<(&'a Resource, &'a ResourceState)>>,
    pub replace: FxHashSet<&'a ResourceInstance>,
    pub imports: RwLock<FxHashMap<ResourceInstance, ImportRequest>>,
    pub refresh_cache: RefreshCache,
    pub deferrals: Deferrals,
    /// Provider configurations have no slot in a module instance to hold their reason.
    left_out_providers: Mutex<FxHashMap<NodeId, Arc<LeftOutReason>>>,
    /// By node.
    pub results: Vec<OnceLock<NodeResult>>,
}

/// The result for one object.
pub(super) struct ObjectResult {
    pub address: addr::Object,
    pub provider: ProviderConfig,
    /// What the refreshed state holds for it.
    pub object: Option<Arc<Object>>,
    pub change: Option<Arc<Change>>,
    pub drift: Option<Arc<Change>>,
}

pub(super) struct NodeResult {
    /// In address order.
    pub planned: Vec<ObjectResult>,
    changing: OnceLock<ChangingModules>,
}

/// The module instances in which a node's objects change.
#[derive(Default)]
pub(super) struct ChangingModules {
    pub by_any_action: FxHashSet<ModuleInstance>,
    pub by_update_or_replacement: FxHashSet<ModuleInstance>,
}

impl NodeResult {
    pub(crate) fn new(mut planned: Vec<ObjectResult>) -> Self {
        planned.sort_by(|a, b| a.address.cmp(&b.address));
        Self {
            planned,
            changing: OnceLock::new(),
        }
    }

    pub(crate) fn changing(&self) -> &ChangingModules {
        self.changing.get_or_init(|| {
            let mut modules = ChangingModules::default();
            for change in self
                .planned
                .iter()
                .flat_map(|planned| &planned.change)
                .filter(|change| change.action != Action::NoOp)
            {
                let module = change.address.instance.module();
                modules.by_any_action.insert(module.clone());
                if change.action == Action::Update || change.action.is_replace() {
                    modules.by_update_or_replacement.insert(module.clone());
                }
            }
            modules
        })
    }
}

pub(super) enum Batch<'a> {
    ModuleInstances {
        node: NodeId,
        failure: OnceLock<Reported>,
    },
    Resource(ResourceBatch<'a>),
}

impl<'a> Planning<'a> {
    pub(crate) fn new(
        context: &'a Context,
        evaluation: &'a Evaluation,
        pool: &'a ProviderPool<'a>,
        options: &'a PlanOptions,
        state: &'a State,
        moves: &'a Moves,
        selection: Selection,
    ) -> Self {
        let mut stored: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (resource, objects) in &state.resources {
            stored
                .entry(resource.config())
                .or_default()
                .push((resource, objects));
        }
        let mut walk = WalkContext::new(context, evaluation, pool);
        walk.conditions_only_warn = options.mode != crate::plan::Mode::Normal;
        Self {
            walk,
            options,
            state,
            moves,
            removals: Removals::new(&evaluation.graph.config),
            selection,
            refers_to_stored_objects: options.mode == crate::plan::Mode::RefreshOnly,
            stored,
            replace: options.replace.iter().collect(),
            imports: RwLock::default(),
            left_out_providers: Mutex::default(),
            refresh_cache: RefreshCache::default(),
            deferrals: Deferrals::new(&evaluation.graph, options),
            results: evaluation
                .graph
                .dag
                .ids()
                .map(|_| OnceLock::new())
                .collect(),
        }
    }

    pub(crate) fn run_graph(&self) -> WalkResult {
        let dag = &self.walk.graph.dag;
        for node in dag.ids().filter(|node| !self.selection.active[*node]) {
            self.progress(node, NodeProgress::Skipped);
        }
        self.walk.run_graph(
            dag,
            self,
            &dag.longest_paths(|node| u64::from(self.walk.lane(node) == Lane::Blocking)),
        )
    }

    /// What this walk read, with what earlier ones read of the objects that it left out.
    pub(crate) fn into_refresh_cache(mut self) -> RefreshCache {
        if let Some(earlier) = &self.options.reuse {
            self.refresh_cache.inherit(earlier);
        }
        self.refresh_cache
    }

    /// Every result so far.
    pub(crate) fn planned(&self) -> impl Iterator<Item = &ObjectResult> {
        self.results
            .iter()
            .filter_map(OnceLock::get)
            .flat_map(|result| &result.planned)
    }

    /// The results for one of a node's resources, in address order.
    pub(crate) fn results_of(&self, node: NodeId, resource: &Resource) -> &[ObjectResult] {
        let Some(NodeResult { planned, .. }) = self.results[node].get() else {
            return &[];
        };
        let rest =
            &planned[planned.partition_point(|it| it.address.instance.resource < *resource)..];
        let count = rest
            .iter()
            .take_while(|it| it.address.instance.resource == *resource)
            .count();
        &rest[..count]
    }

    pub(crate) fn progress(&self, node: NodeId, progress: NodeProgress) {
        self.walk
            .context
            .hooks
            .emit(|| EventKind::Node { node, progress });
    }

    /// Whether a node is left out in a module instance, because something that it depends on is or
    /// because no kept change needs it there. If so, the reason is noted for its own dependents.
    pub(crate) fn inherits_exclusion(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
    ) -> bool {
        if !self.selection.covers(node, &module_instance.address) {
            module_instance.leave_out(node, Arc::new(LeftOutReason::NotTargeted));
            return true;
        }
        if !self.selection.spreads {
            return false;
        }
        let Evaluation {
            graph,
            module_instances,
            ..
        } = self.walk.evaluation;
        let reasons =
            graph
                .dag
                .before(node)
                .filter_map(|(first, _)| match &graph.dag[first].kind {
                    Kind::Provider(address, _) => self.why_provider_is_left_out(address),
                    _ => {
                        let sources = module_instances.related(
                            graph,
                            module_instance,
                            graph.dag[first].module,
                        );
                        let reasons = sources.iter().filter_map(|it| it.left_out(first).cloned());
                        self.selection.best_reason(reasons)
                    }
                });
        let Some(reason) = self.selection.best_reason(reasons) else {
            return false;
        };
        if matches!(graph.dag[node].kind, Kind::Provider(..)) {
            self.left_out_providers.lock().insert(node, reason);
        } else {
            module_instance.leave_out(node, reason);
        }
        true
    }

    /// Why a provider was not configured, if an exclusion may have spread to it.
    pub(crate) fn why_provider_is_left_out(
        &self,
        address: &ProviderConfig,
    ) -> Option<Arc<LeftOutReason>> {
        if !self.selection.spreads {
            return None;
        }
        let graph = self.walk.graph;
        // The pool still has a provider that was configured before planning started over.
        if let Some(node) = graph.providers.get(address)
            && let Some(reason) = self.left_out_providers.lock().get(node)
        {
            return Some(reason.clone());
        }
        if self.walk.pool.configuration(address).is_some()
            || self.provider_deferral(address).is_some()
        {
            return None;
        }
        let module = address.module.unkeyed();
        let reason = match self.walk.evaluation.module_instances.find(graph, &module) {
            Ok(_) => None,
            Err(caller) => self
                .next_call(caller, &module)
                .and_then(|call| caller.left_out(call).cloned()),
        };
        // With no inherited reason, the provider is unconfigured because no target needs it.
        Some(reason.unwrap_or_else(|| Arc::new(LeftOutReason::NotTargeted)))
    }

    /// The node that expands the call by which `caller` leads to `inner`.
    pub(crate) fn next_call(
        &self,
        caller: &ModuleInstanceScope,
        inner: &ModuleInstance,
    ) -> Option<NodeId> {
        let step = inner.steps().get(caller.address.steps().len())?;
        let (_, call) = self.walk.graph.callee(caller.module, &step.name)?;
        Some(call.expand)
    }

    fn evaluate(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
    ) -> Result<(), Reported> {
        if self.inherits_exclusion(node, module_instance) {
            return Ok(());
        }
        match &self.walk.graph.dag[node].kind {
            Kind::Resource(resource) => self.open_or_defer(node, resource, module_instance),
            Kind::Import(import) => self.import_or_defer(node, import, module_instance),
            Kind::Provider(address, Some(block))
                if self.options.allow_deferral
                    && self.defers_provider(node, address, block, module_instance) =>
            {
                Ok(())
            }
            kind => {
                // A deferred value is still worked out, for the diffs of what depends on it.
                if self.inherits_deferral(node, module_instance) && matches!(kind, Kind::Check(_)) {
                    return Ok(());
                }
                self.walk.evaluate(node, module_instance)
            }
        }
    }

    fn conclude(&self, node: NodeId, result: Result<(), Reported>) -> Result<(), Reported> {
        let module_instances = self.walk.module_instances(node);
        let progress = match result {
            Err(_) => NodeProgress::Failed,
            Ok(())
                if !module_instances.is_empty()
                    && module_instances
                        .iter()
                        .all(|it| it.left_out(node).is_some()) =>
            {
                NodeProgress::Skipped
            }
            Ok(()) => NodeProgress::Done,
        };
        self.progress(node, progress);
        result
    }

    fn start(&self, node: NodeId) -> Result<NodeOutcome<Batch<'a>>, Reported> {
        let fan = |batch: Result<ResourceBatch<'a>, Reported>| {
            let batch = batch?;
            Ok(NodeOutcome::FanOut {
                jobs: batch.len(),
                lane: batch.lane(),
                batch: Batch::Resource(batch),
            })
        };
        match &self.walk.graph.dag[node].kind {
            Kind::Resource(resource) if resource.address.local.mode != Mode::Ephemeral => {
                fan(self.resource_batch(node, resource))
            }
            Kind::Orphan(address) => fan(self.orphan_batch(node, address)),
            Kind::Expand(callee) => {
                let result = self.walk.expand_module(*callee, &|caller| {
                    !self.inherits_exclusion(node, caller) && !self.defers_call(*callee, caller)
                });
                self.progress(
                    node,
                    NodeProgress::Expanded {
                        instances: self.walk.evaluation.module_instances.of(*callee).len(),
                    },
                );
                result.map(|()| NodeOutcome::Done)
            }
            _ => {
                if self.options.mode != crate::plan::Mode::Destroy {
                    self.walk.checks.reach(self.walk.graph, node);
                }
                let module_instances = self.walk.module_instances(node);
                let lane = self.walk.lane(node);
                if module_instances.len() > FEW_MODULE_INSTANCES
                    || (module_instances.len() > 1 && lane == Lane::Blocking)
                {
                    return Ok(NodeOutcome::FanOut {
                        batch: Batch::ModuleInstances {
                            node,
                            failure: OnceLock::new(),
                        },
                        jobs: module_instances.len(),
                        lane,
                    });
                }
                self.walk
                    .in_each_module_instance(node, &|module_instance| {
                        self.evaluate(node, module_instance)
                    })?;
                Ok(NodeOutcome::Done)
            }
        }
    }
}

impl<'a> Work for Planning<'a> {
    type Batch = Batch<'a>;

    fn lane(&self, node: NodeId) -> Option<Lane> {
        if !self.selection.active[node] {
            return None;
        }
        Some(match &self.walk.graph.dag[node].kind {
            Kind::Resource(resource) if resource.address.local.mode != Mode::Ephemeral => {
                Lane::Compute
            }
            Kind::Import(_) => Lane::Blocking,
            _ => self.walk.lane(node),
        })
    }

    fn run(&self, node: NodeId) -> Result<NodeOutcome<Batch<'a>>, Reported> {
        let _span =
            tracing::info_span!(target: "otel", "node", otel.name = self.walk.graph.address(node))
                .entered();
        self.progress(node, NodeProgress::Started);
        self.inherit_settling(node);
        match self.start(node) {
            Ok(fan_out @ NodeOutcome::FanOut { .. }) => Ok(fan_out),
            ended => {
                self.conclude(node, ended.map(drop))?;
                Ok(NodeOutcome::Done)
            }
        }
    }

    fn run_job(&self, batch: &Batch<'a>, job: usize) {
        match batch {
            Batch::ModuleInstances { node, failure } => {
                if let Err(reported) = self.evaluate(*node, &self.walk.module_instances(*node)[job])
                {
                    failure.get_or_init(|| reported);
                }
            }
            Batch::Resource(batch) => self.run_resource_job(batch, job),
        }
    }

    fn join(&self, batch: &Batch<'a>) -> Result<(), Reported> {
        match batch {
            Batch::ModuleInstances { node, failure } => {
                self.conclude(*node, failure.get().copied().map_or(Ok(()), Err))
            }
            Batch::Resource(batch) => {
                let results = batch.take_results();
                self.results[batch.node].get_or_init(|| NodeResult::new(results.planned));
                if self.refers_to_stored_objects {
                    self.show_dropped_instances(batch.node);
                }
                self.conclude(batch.node, results.failure.map_or(Ok(()), Err))
            }
        }
    }

    fn is_stopping(&self) -> bool {
        self.walk.is_stopping()
    }

    fn blocked(&self, node: NodeId) {
        self.progress(node, NodeProgress::Skipped);
    }

    fn report(&self, problem: WalkProblem<'_>) -> Reported {
        if let WalkProblem::Panic { node, .. } = problem {
            self.progress(node, NodeProgress::Failed);
        }
        self.walk.report_problem(problem)
    }
}
