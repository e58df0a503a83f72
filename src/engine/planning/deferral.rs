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
use super::settling::Settling;
use super::walk::Planning;
use crate::declarations::{Declarations, Kind, Link};
use crate::evaluation::{Deferral, ModuleInstanceScope};
use crate::graph::NodeId;
use crate::plan::{Deferred, DeferredReason, LeftOutSubject, Plan, Reason, subjects_covering};
use planwalk_lang::addr::{self, ConfigResource, ModuleInstance, ProviderConfig, ResourceInstance};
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
    /// What [`Planning::await_inputs`] has answered, by node and whether it was given a span.
    waits_for: Mutex<FxHashMap<(NodeId, bool), Vec<String>>>,
    /// The `import` blocks that wait, by the resource that they import to.
    pub imports: Mutex<FxHashMap<ConfigResource, Arc<Deferral>>>,
    pub replace_later: Mutex<BTreeMap<ResourceInstance, Reason>>,
    /// By node, whether an instance has an unknown part.
    is_unknown: Vec<AtomicBool>,
    pub settling: Settling,
    /// By node, its place in an order of the graph.
    pub ranks: OnceLock<Vec<usize>>,
    /// By module, its nodes and those of the modules that it calls, in that order.
    pub nodes_within: Vec<OnceLock<Vec<NodeId>>>,
}

impl Deferrals {
    pub(super) fn new(graph: &Declarations, options: &PlanOptions) -> Self {
        Self {
            is_allowed: options.may_defer(),
            held_replacements: BTreeMap::new(),
            has_marks: AtomicBool::new(false),
            entries: Mutex::default(),
            providers: RwLock::default(),
            half_configured: RwLock::default(),
            awaited: Mutex::default(),
            replace_later: Mutex::default(),
            waits_for: Mutex::default(),
            imports: Mutex::default(),
            is_unknown: graph.dag.ids().map(|_| AtomicBool::new(false)).collect(),
            settling: Settling::new(graph),
            nodes_within: graph.modules.iter().map(|_| OnceLock::new()).collect(),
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

    /// Why an object waits with a whole block, if it has no entry of its own.
    pub(super) fn of_block_around(&self, object: &addr::Object) -> Option<Arc<Deferral>> {
        let entries = self.entries.lock();
        let subjects = subjects_covering(object);
        let (subject, found) = subjects.iter().find_map(|it| entries.get_key_value(it))?;
        let entry = found.first()?;
        let is_own = matches!(subject, LeftOutSubject::Object(_));
        (!is_own).then(|| Deferral::whole(entry.reason, entry.waits_for.clone()))
    }

    pub(super) fn note_unknown(&self, node: NodeId) {
        self.is_unknown[node].store(true, Ordering::Relaxed);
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
        // Checks may wait for an import that changes no object, and they need their round too.
        let imports = self.imports.get_mut();
        for change in plan.deferred.iter().flat_map(|it| &it.change) {
            imports.remove(&change.address.instance.resource.config());
        }
        for (target, deferral) in imports.drain() {
            let entry = deferral.entry(target.to_string(), &ModuleInstance::root(), None);
            plan.deferred.push(entry);
        }
        plan.deferred.sort_by_cached_key(|it| {
            let address = it.change.as_ref().map(|change| change.address.clone());
            (address, it.address.clone())
        });
        plan.replace_later = self.replace_later.get_mut().keys().cloned().collect();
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

/// Whether a link comes from a reference within `span`. With no span, every link counts.
fn is_within(link: &Link, span: Option<Span>) -> bool {
    match (span, link.reference()) {
        (None, _) => true,
        (Some(outer), Some(it)) => {
            it.span.file == outer.file && (outer.start..outer.end).contains(&it.span.start)
        }
        (Some(_), None) => false,
    }
}

impl Planning<'_> {
    /// The deferral of the first thing that a node refers to within `span`, or that it depends on
    /// at all, its provider aside.
    pub(super) fn deferral_upstream(
        &self,
        node: NodeId,
        span: Option<Span>,
        module_instance: &ModuleInstanceScope,
    ) -> Option<Arc<Deferral>> {
        if !self.deferrals.has_marks.load(Ordering::Relaxed) {
            return None;
        }
        let graph = self.walk.graph;
        let module_instances = &self.walk.evaluation.module_instances;
        for (first, _) in graph.dag.before(node).filter(|it| is_within(it.1, span)) {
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
        let Some(deferral) = self.deferral_upstream(node, None, module_instance) else {
            return false;
        };
        self.deferrals.mark(node, module_instance, deferral);
        true
    }

    /// Notes that this round must apply what a node refers to within `span`, or all that it depends
    /// on. Returns the addresses of the nearest resources there that have unknown parts.
    pub(super) fn await_inputs(&self, node: NodeId, span: Option<Span>) -> Vec<String> {
        // Each instance of a node asks the same.
        let key = (node, span.is_some());
        if let Some(names) = self.deferrals.waits_for.lock().get(&key) {
            return names.clone();
        }
        let graph = self.walk.graph;
        let inputs = graph.dag.before(node).filter(|it| is_within(it.1, span));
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
        let names = Vec::from_iter(names);
        self.deferrals.waits_for.lock().insert(key, names.clone());
        names
    }
}
