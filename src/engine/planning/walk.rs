//! The walk of the declaration graph. A ready node fans out into a job for each instance.

use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};

use super::imports::ImportRequest;
use super::resource::ResourceBatch;
use super::selection::Selection;
use super::{PlanOptions, RefreshCache};
use crate::declarations::Kind;
use crate::evaluation::{Evaluation, ModuleInstanceScope, ProviderPool, WalkContext};
use crate::graph::{Lane, NodeId, NodeOutcome, WalkProblem, Work};
use crate::moves::Moves;
use crate::plan::{self, Action, Change};
use crate::{Context, EventKind, NodeProgress};
use planwalk_lang::addr::{
    self, ConfigResource, Mode, ModuleInstance, ProviderConfig, Resource, ResourceInstance,
};
use planwalk_lang::diag::Reported;
use planwalk_lang::state::{Object, ResourceState, State};

/// Below this many frames, sharing a node's evaluation between threads costs more than it saves.
const FEW_FRAMES: usize = 32;

pub(super) struct Planning<'a> {
    pub run: WalkContext<'a>,
    pub options: &'a PlanOptions,
    /// After moves, and before refresh.
    pub state: &'a State,
    pub moves: &'a Moves,
    pub selection: Selection,
    pub stored: FxHashMap<ConfigResource, Vec<(&'a Resource, &'a ResourceState)>>,
    pub replace: FxHashSet<&'a ResourceInstance>,
    pub imports: RwLock<FxHashMap<ResourceInstance, ImportRequest>>,
    pub readings: RefreshCache,
    /// By node.
    pub results: Vec<OnceLock<NodeResult>>,
}

/// The result for one object.
pub(super) struct Planned {
    pub address: addr::Object,
    pub provider: ProviderConfig,
    /// What the refreshed state holds for it.
    pub object: Option<Arc<Object>>,
    pub change: Option<Arc<Change>>,
    pub drift: Option<Arc<Change>>,
}

pub(super) struct NodeResult {
    /// In address order.
    pub planned: Vec<Planned>,
    /// The module instances in which anything changes, and whether that is an update or replacement.
    changing: OnceLock<FxHashMap<ModuleInstance, bool>>,
}

impl NodeResult {
    pub fn new(mut planned: Vec<Planned>) -> Self {
        planned.sort_by(|a, b| a.address.cmp(&b.address));
        Self {
            planned,
            changing: OnceLock::new(),
        }
    }

    pub fn changing(&self) -> &FxHashMap<ModuleInstance, bool> {
        self.changing.get_or_init(|| {
            let mut modules = FxHashMap::default();
            for change in self
                .planned
                .iter()
                .flat_map(|planned| &planned.change)
                .filter(|change| change.action != Action::NoOp)
            {
                *modules
                    .entry(change.address.instance.module().clone())
                    .or_default() |= change.action == Action::Update || change.action.is_replace();
            }
            modules
        })
    }
}

pub(super) enum Batch<'a> {
    ModuleInstanceScopes {
        node: NodeId,
        failure: OnceLock<Reported>,
    },
    Resource(ResourceBatch<'a>),
}

impl<'a> Planning<'a> {
    pub fn new(
        context: &'a Context,
        evaluation: &'a Evaluation,
        pool: &'a ProviderPool<'a>,
        options: &'a PlanOptions,
        state: &'a State,
        moves: &'a Moves,
        selection: Selection,
    ) -> Self {
        let mut stored: FxHashMap<_, Vec<_>> = FxHashMap::default();
        state
            .resources
            .iter()
            .for_each(|entry| stored.entry(entry.0.config()).or_default().push(entry));
        let mut run = WalkContext::new(context, evaluation, pool);
        run.conditions_only_warn = options.mode != plan::Mode::Normal;
        Self {
            run,
            options,
            state,
            moves,
            selection,
            stored,
            replace: options.replace.iter().collect(),
            imports: RwLock::default(),
            readings: RefreshCache::default(),
            results: evaluation
                .graph
                .dag
                .ids()
                .map(|_| OnceLock::new())
                .collect(),
        }
    }

    pub fn walk(&self) -> Result<(), Reported> {
        let dag = &self.run.graph.dag;
        for node in dag.ids().filter(|node| !self.selection.active[*node]) {
            self.progress(node, NodeProgress::Skipped);
        }
        self.run
            .run_graph(
                dag,
                self,
                &dag.longest_paths(|node| u64::from(self.run.lane(node) == Lane::Blocking)),
            )
            .result
    }

    pub fn progress(&self, node: NodeId, progress: NodeProgress) {
        self.run
            .context
            .hooks
            .emit(|| EventKind::Node { node, progress });
    }

    /// Whether a node is left out in a frame because something that it needs is. Notes it if so.
    pub fn inherits_exclusion(&self, node: NodeId, frame: &ModuleInstanceScope) -> bool {
        let Evaluation {
            graph,
            module_instances: frames,
            ..
        } = self.run.evaluation;
        let is_left_out = |first: NodeId| match &graph.dag[first].kind {
            Kind::Provider(address, _) => self.run.pool.configuration(address).is_none(),
            _ => frames
                .related(graph, frame, graph.dag[first].module)
                .iter()
                .any(|source| source.is_skipped(first)),
        };
        let skipped =
            self.selection.spreads && graph.dag.before(node).any(|(first, _)| is_left_out(first));
        if skipped {
            frame.skip(node);
        }
        skipped
    }

    fn evaluate(&self, node: NodeId, frame: &ModuleInstanceScope) -> Result<(), Reported> {
        if self.inherits_exclusion(node, frame) {
            return Ok(());
        }
        match &self.run.graph.dag[node].kind {
            Kind::Resource(_) => self.run.open_ephemeral(node, frame),
            Kind::Import(import) => self.run.attempt(|diagnostics| {
                self.request_imports(node, import, diagnostics);
                Ok(())
            }),
            _ => self.run.evaluate(node, frame),
        }
    }

    fn conclude(&self, node: NodeId, result: Result<(), Reported>) -> Result<(), Reported> {
        let frames = self.run.module_instances(node);
        let progress = match result {
            Err(_) => NodeProgress::Failed,
            Ok(()) if !frames.is_empty() && frames.iter().all(|frame| frame.is_skipped(node)) => {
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
        match &self.run.graph.dag[node].kind {
            Kind::Resource(resource) if resource.address.local.mode != Mode::Ephemeral => {
                fan(self.resource_batch(node, resource))
            }
            Kind::Orphan(address) => fan(self.stored_batch(node, address)),
            Kind::Expand(callee) => {
                let result = self
                    .run
                    .expand_module(*callee, &|caller| !self.inherits_exclusion(node, caller));
                self.progress(
                    node,
                    NodeProgress::Expanded {
                        instances: self.run.evaluation.module_instances.of(*callee).len(),
                    },
                );
                result.map(|()| NodeOutcome::Done)
            }
            _ => {
                if self.options.mode != plan::Mode::Destroy {
                    self.run.checks.reach(self.run.graph, node);
                }
                let (frames, lane) = (self.run.module_instances(node), self.run.lane(node));
                if frames.len() > FEW_FRAMES || (frames.len() > 1 && lane == Lane::Blocking) {
                    return Ok(NodeOutcome::FanOut {
                        batch: Batch::ModuleInstanceScopes {
                            node,
                            failure: OnceLock::new(),
                        },
                        jobs: frames.len(),
                        lane,
                    });
                }
                self.run
                    .in_each_module_instance(node, &|frame| self.evaluate(node, frame))?;
                Ok(NodeOutcome::Done)
            }
        }
    }
}

impl<'a> Work for Planning<'a> {
    type Batch = Batch<'a>;

    fn lane(&self, node: NodeId) -> Option<Lane> {
        self.selection.active[node].then(|| match &self.run.graph.dag[node].kind {
            Kind::Resource(resource) if resource.address.local.mode != Mode::Ephemeral => {
                Lane::Compute
            }
            Kind::Import(_) => Lane::Blocking,
            _ => self.run.lane(node),
        })
    }

    fn run(&self, node: NodeId) -> Result<NodeOutcome<Batch<'a>>, Reported> {
        let _span =
            tracing::info_span!(target: "otel", "node", otel.name = self.run.graph.address(node))
                .entered();
        self.progress(node, NodeProgress::Started);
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
            Batch::ModuleInstanceScopes { node, failure } => {
                if let Err(reported) = self.evaluate(*node, &self.run.module_instances(*node)[job])
                {
                    failure.get_or_init(|| reported);
                }
            }
            Batch::Resource(batch) => self.run_resource_job(batch, job),
        }
    }

    fn join(&self, batch: &Batch<'a>) -> Result<(), Reported> {
        match batch {
            Batch::ModuleInstanceScopes { node, failure } => {
                self.conclude(*node, failure.get().copied().map_or(Ok(()), Err))
            }
            Batch::Resource(batch) => {
                let (planned, result) = batch.take_results();
                let _ = self.results[batch.node].set(NodeResult::new(planned));
                self.conclude(batch.node, result)
            }
        }
    }

    fn is_stopping(&self) -> bool {
        self.run.is_stopping()
    }

    fn blocked(&self, node: NodeId) {
        self.progress(node, NodeProgress::Skipped);
    }

    fn report(&self, problem: WalkProblem<'_>) -> Reported {
        self.run.report_problem(problem)
    }
}
