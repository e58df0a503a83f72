//! Leaving for a later round what cannot be planned yet, with whatever depends on it.
//!
//! Work that cannot be done yet fails with a diagnostic whose code says so. Without
//! `-allow-deferral` that is the error. With it, the `deferred_*` modules take the diagnostic back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::PlanOptions;
use super::walk::Planning;
use crate::declarations::{Declarations, Kind, Link};
use crate::evaluation::{Deferral, ModuleInstanceScope};
use crate::graph::NodeId;
use crate::plan::{Deferred, DeferredReason, LeftOutSubject, Plan, subjects_covering};
use planwalk_lang::addr::{self, ProviderConfig, ResourceInstance};
use planwalk_lang::diag::{Code, Diagnostics, Span};

/// What one walk has deferred, and what it knows of why values are unknown.
pub(super) struct Deferrals {
    pub is_allowed: bool,
    /// Replacements that an earlier walk found must wait, each with the object that needs it.
    pub held_replacements: BTreeMap<ResourceInstance, addr::Object>,
    /// Whether any node is marked, so that most walks never search for one.
    has_marks: AtomicBool,
    entries: Mutex<BTreeMap<LeftOutSubject, Vec<Deferred>>>,
    /// Provider configurations have no slot in a module instance to hold their mark.
    pub providers: RwLock<FxHashMap<ProviderConfig, Arc<Deferral>>>,
    /// Providers that were started with unknown values which come from resources.
    pub half_configured: RwLock<FxHashSet<ProviderConfig>>,
    /// The nodes whose apply makes something plannable. Nothing upstream of them may be held back.
    pub awaited: Mutex<Vec<NodeId>>,
    pub replace_later: Mutex<BTreeSet<ResourceInstance>>,
    /// By node, whether an instance has an unknown part.
    is_unknown: Vec<AtomicBool>,
    /// By node, whether it has a change that the next plan is not expected to have again.
    settles: Vec<AtomicBool>,
    /// By node, its place in an order of the graph.
    pub ranks: OnceLock<Vec<usize>>,
}

impl Deferrals {
    pub(super) fn new(graph: &Declarations, options: &PlanOptions) -> Self {
        let flags = || graph.dag.ids().map(|_| AtomicBool::new(false)).collect();
        Self {
            is_allowed: options.may_defer(),
            held_replacements: BTreeMap::new(),
            has_marks: AtomicBool::new(false),
            entries: Mutex::default(),
            providers: RwLock::default(),
            half_configured: RwLock::default(),
            awaited: Mutex::default(),
            replace_later: Mutex::default(),
            is_unknown: flags(),
            settles: flags(),
            ranks: OnceLock::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.lock().is_empty()
    }

    pub(super) fn subjects(&self) -> Vec<LeftOutSubject> {
        self.entries.lock().keys().cloned().collect()
    }

    pub(super) fn covers(&self, object: &addr::Object) -> bool {
        let entries = self.entries.lock();
        !entries.is_empty() && (subjects_covering(object).iter()).any(|it| entries.contains_key(it))
    }

    pub(super) fn note_unknown(&self, node: NodeId) {
        self.is_unknown[node].store(true, Ordering::Relaxed);
    }

    pub(super) fn note_settling(&self, node: NodeId) {
        self.settles[node].store(true, Ordering::Relaxed);
    }

    pub(super) fn is_unknown(&self, node: NodeId) -> bool {
        self.is_unknown[node].load(Ordering::Relaxed)
    }

    pub(super) fn add(&self, what: LeftOutSubject, entries: Vec<Deferred>) {
        self.entries.lock().insert(what, entries);
    }

    /// Makes the dependents of a node wait too.
    pub(super) fn mark(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
        deferral: Arc<Deferral>,
    ) {
        self.has_marks.store(true, Ordering::Relaxed);
        self.note_unknown(node);
        module_instance.defer(node, deferral);
    }

    /// Moves what was deferred into the plan.
    pub(super) fn finish(&mut self, plan: &mut Plan) {
        let entries = std::mem::take(self.entries.get_mut());
        plan.deferred = entries.into_values().flatten().collect();
        plan.deferred.sort_by_cached_key(|it| {
            let address = it.change.as_ref().map(|change| change.address.clone());
            (address, it.address.clone())
        });
        plan.replace_later = self.replace_later.get_mut().iter().cloned().collect();
        for (address, deferral) in self.providers.get_mut().iter() {
            if deferral.reason == DeferredReason::UnknownProviderConfig {
                plan.awaited_providers.insert(address.clone());
            }
        }
    }
}

/// Why some work cannot be done yet, unless it succeeded or also has an error of another kind.
pub(super) fn reason_to_defer(diagnostics: &Diagnostics) -> Option<DeferredReason> {
    let mut found = None;
    for diagnostic in diagnostics {
        let reason = match diagnostic.code {
            Code::UnknownInstances => DeferredReason::UnknownInstances,
            Code::UnknownImport => DeferredReason::UnknownImport,
            Code::DeferredForProviderConfig => DeferredReason::UnknownProviderConfig,
            Code::DeferredForArguments => DeferredReason::UnknownArguments,
            Code::DeferredForPrerequisite => DeferredReason::AbsentPrerequisite,
            Code::DeferredUnexplained => DeferredReason::Unexplained,
            Code::DeferredForOtherRoot => DeferredReason::OtherRoot,
            _ if diagnostic.is_error() => return None,
            _ => continue,
        };
        found.get_or_insert(reason);
    }
    found
}

impl Planning<'_> {
    /// The deferral of the first thing that a node depends on, its provider aside.
    pub(super) fn deferral_upstream(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
    ) -> Option<Arc<Deferral>> {
        if !self.deferrals.has_marks.load(Ordering::Relaxed) {
            return None;
        }
        let graph = self.walk.graph;
        let module_instances = &self.walk.evaluation.module_instances;
        for (first, _) in graph.dag.before(node) {
            let declared = &graph.dag[first];
            for source in module_instances.related(graph, module_instance, declared.module) {
                let Some(deferral) = source.deferral(first) else {
                    continue;
                };
                let is_cause = matches!(declared.kind, Kind::Resource(_) | Kind::Expand(_))
                    && deferral.reason != DeferredReason::Dependency;
                if !is_cause {
                    return Some(deferral.clone());
                }
                let name = format!("{}{}", source.address.prefix(), graph.local_address(first));
                return Some(Deferral::whole(DeferredReason::Dependency, vec![name]));
            }
        }
        None
    }

    /// Whether a node depends on something deferred in this module instance. If so, it is marked.
    pub(super) fn inherits_deferral(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
    ) -> bool {
        let Some(deferral) = self.deferral_upstream(node, module_instance) else {
            return false;
        };
        self.deferrals.mark(node, module_instance, deferral);
        true
    }

    /// Whether anything that a node depends on has a change that the next plan will not have again.
    pub(super) fn has_settling_input(&self, node: NodeId) -> bool {
        let dag = &self.walk.graph.dag;
        let upstream = dag.upstream(dag.before(node).map(|(first, _)| first));
        let settles = |it: NodeId| self.deferrals.settles[it].load(Ordering::Relaxed);
        dag.ids().any(|it| upstream[it] && settles(it))
    }

    /// Notes that this round must apply what a node refers to within `span`, or all that it depends
    /// on. Returns the addresses of the nearest resources there that have unknown parts.
    pub(super) fn await_inputs(&self, node: NodeId, span: Option<Span>) -> Vec<String> {
        let graph = self.walk.graph;
        let is_within = |link: &Link| match (span, link.reference()) {
            (None, _) => true,
            (Some(outer), Some(it)) => {
                it.span.file == outer.file && (outer.start..outer.end).contains(&it.span.start)
            }
            (Some(_), None) => false,
        };
        let inputs = graph.dag.before(node).filter(|(_, link)| is_within(link));
        let mut pending: Vec<_> = inputs.map(|(first, _)| first).collect();
        self.deferrals.awaited.lock().extend(&pending);
        let mut seen = FxHashSet::default();
        let mut names = BTreeSet::new();
        while let Some(next) = pending.pop() {
            if !seen.insert(next) {
                continue;
            }
            if graph.resource(next).is_none() {
                pending.extend(graph.dag.before(next).map(|(first, _)| first));
            } else if self.deferrals.is_unknown(next) {
                names.insert(graph.address(next));
            }
        }
        names.into_iter().collect()
    }
}
