//! The values of each module instance, in one slot for each of its module's nodes.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{Deferral, Expansion, RepetitionData};
use crate::Overrides;
use crate::declarations::{Declarations, ModuleId, ROOT};
use crate::graph::NodeId;
use crate::plan::LeftOutReason;
use planwalk_lang::addr::{InstanceKey, ModuleInstance};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::eval::Memo;
use planwalk_lang::value::{Type, Value};

/// The instances of each module. Those of one module are made at once, in the order of their
/// parents.
pub(crate) struct ModuleInstanceScopes(Vec<OnceLock<Vec<ModuleInstanceScope>>>);

pub(crate) struct ModuleInstanceScope {
    pub address: ModuleInstance,
    pub module: ModuleId,
    /// Its position among the instances of its module.
    pub ordinal: usize,
    /// The ordinal of the module instance that calls it.
    parent: usize,
    /// What `count` or `each` mean in the arguments of its call.
    pub repeat: OnceLock<RepetitionData>,
    /// The outputs that a test puts in place of the module.
    pub overridden: Option<Value>,
    pub(super) memo: Memo,
    first_node: NodeId,
    slots: Box<[Slot]>,
}

#[derive(Default)]
struct Slot {
    content: OnceLock<Content>,
    /// Wholly or partly left out of the plan, which leaves out its dependents too.
    left_out: OnceLock<Arc<LeftOutReason>>,
    /// Wholly or partly left for a later round, which its dependents are too.
    deferral: OnceLock<Arc<Deferral>>,
}

enum Content {
    Value(Value),
    Instances(Box<Instances>),
}

/// The instances of one resource in one module instance.
pub(crate) struct Instances {
    pub expansion: Expansion,
    ty: Type,
    /// `None` for an instance that a partial plan leaves out and that does not exist.
    values: Box<[OnceLock<Option<Value>>]>,
    whole: OnceLock<Value>,
}

impl ModuleInstanceScopes {
    pub(crate) fn new(graph: &Declarations) -> Self {
        let module_instances = Self(graph.modules.iter().map(|_| OnceLock::new()).collect());
        module_instances.set(
            ROOT,
            vec![ModuleInstanceScope::new(
                graph,
                ROOT,
                ModuleInstance::root(),
                0,
                0,
            )],
        );
        module_instances
    }

    /// Empty scopes for a plan's module instances; `None` if one has no place in the configuration.
    pub(crate) fn of_plan(
        graph: &Declarations,
        instances: &[ModuleInstance],
        overrides: Option<&dyn Overrides>,
    ) -> Option<Self> {
        let mut all: Vec<Vec<ModuleInstanceScope>> =
            graph.modules.iter().map(|_| Vec::new()).collect();
        let mut ordinals = FxHashMap::from_iter([(ModuleInstance::root(), (ROOT, 0))]);
        for address in instances {
            let (caller, step) = address.split_last()?;
            let &(caller, parent) = ordinals.get(&caller)?;
            let (module, _) = graph.callee(caller, &step.name)?;
            let ordinal = all[module].len();
            let overridden = overrides.and_then(|overrides| overrides.module(address));
            all[module].push(ModuleInstanceScope {
                overridden,
                ..ModuleInstanceScope::new(graph, module, address.clone(), ordinal, parent)
            });
            ordinals.insert(address.clone(), (module, ordinal));
        }
        let module_instances = Self::new(graph);
        for (module, instances) in all.into_iter().enumerate().skip(1) {
            module_instances.set(module, instances);
        }
        Some(module_instances)
    }

    pub(crate) fn set(&self, module: ModuleId, module_instances: Vec<ModuleInstanceScope>) {
        let _ = self.0[module].set(module_instances);
    }

    /// Empty until the module's call is expanded.
    pub(crate) fn of(&self, module: ModuleId) -> &[ModuleInstanceScope] {
        self.0[module].get().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn root(&self) -> &ModuleInstanceScope {
        &self.of(ROOT)[0]
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &ModuleInstanceScope> {
        (0..self.0.len()).flat_map(|module| self.of(module))
    }

    pub(crate) fn parent(
        &self,
        graph: &Declarations,
        module_instance: &ModuleInstanceScope,
    ) -> Option<&ModuleInstanceScope> {
        self.of(graph.modules[module_instance.module].call.as_ref()?.parent)
            .get(module_instance.parent)
    }

    /// The instances of `callee` that `caller` makes, in key order.
    pub(crate) fn children(
        &self,
        caller: &ModuleInstanceScope,
        callee: ModuleId,
    ) -> &[ModuleInstanceScope] {
        let all = self.of(callee);
        &all[all.partition_point(|module_instance| module_instance.parent < caller.ordinal)
            ..all.partition_point(|module_instance| module_instance.parent <= caller.ordinal)]
    }

    pub(crate) fn child(
        &self,
        caller: &ModuleInstanceScope,
        callee: ModuleId,
        key: &InstanceKey,
    ) -> Option<&ModuleInstanceScope> {
        let children = self.children(caller, callee);
        children
            .binary_search_by(|module_instance| module_instance.key().cmp(key))
            .ok()
            .map(|index| &children[index])
    }

    /// The instances of `module` from which an edge leads into `module_instance`. That is the one
    /// that is or encloses it, or else those that it calls. No edge joins modules in any other way.
    pub(crate) fn related<'a>(
        &'a self,
        graph: &Declarations,
        module_instance: &'a ModuleInstanceScope,
        module: ModuleId,
    ) -> &'a [ModuleInstanceScope] {
        if module > module_instance.module {
            return self.children(module_instance, module);
        }
        let mut outwards = std::iter::successors(Some(module_instance), |module_instance| {
            self.parent(graph, module_instance)
        });
        outwards
            .find(|module_instance| module_instance.module == module)
            .map_or(&[], std::slice::from_ref)
    }

    /// The module instance at an address. The error is the innermost one on the way to it.
    pub(crate) fn find(
        &self,
        graph: &Declarations,
        address: &ModuleInstance,
    ) -> Result<&ModuleInstanceScope, &ModuleInstanceScope> {
        address
            .steps()
            .iter()
            .try_fold(self.root(), |module_instance, step| {
                let callee = graph.callee(module_instance.module, &step.name);
                callee
                    .and_then(|(callee, _)| self.child(module_instance, callee, &step.key))
                    .ok_or(module_instance)
            })
    }
}

impl ModuleInstanceScope {
    pub(crate) fn new(
        graph: &Declarations,
        module: ModuleId,
        address: ModuleInstance,
        ordinal: usize,
        parent: usize,
    ) -> Self {
        let nodes = graph.modules[module].nodes.clone();
        Self {
            address,
            module,
            ordinal,
            parent,
            repeat: OnceLock::new(),
            overridden: None,
            memo: Memo::default(),
            first_node: nodes.start,
            slots: nodes.map(|_| Slot::default()).collect(),
        }
    }

    /// A scope that is none of the walk's module instances, and so has no caller and calls none.
    pub(crate) fn apart(graph: &Declarations, module: ModuleId, address: ModuleInstance) -> Self {
        Self::new(graph, module, address, usize::MAX, usize::MAX)
    }

    pub(crate) fn key(&self) -> &InstanceKey {
        self.address
            .steps()
            .last()
            .map_or(&InstanceKey::None, |step| &step.key)
    }

    /// Providers and orphans have no slot.
    fn slot(&self, node: NodeId) -> Option<&Slot> {
        self.slots.get(node.checked_sub(self.first_node)?)
    }

    pub(crate) fn value(&self, node: NodeId) -> Option<&Value> {
        match self.slot(node)?.content.get()? {
            Content::Value(value) => Some(value),
            Content::Instances(_) => None,
        }
    }

    pub(crate) fn publish(&self, node: NodeId, value: Value) {
        if let Some(slot) = self.slot(node) {
            let _ = slot.content.set(Content::Value(value));
        }
    }

    pub(crate) fn instances(&self, node: NodeId) -> Option<&Instances> {
        match self.slot(node)?.content.get()? {
            Content::Instances(instances) => Some(instances),
            Content::Value(_) => None,
        }
    }

    /// Makes room for a resource's instances, whose values follow one by one.
    pub(crate) fn expand(
        &self,
        node: NodeId,
        expansion: Expansion,
        ty: &Type,
    ) -> Result<&Instances, Diagnostic> {
        let values = (0..expansion.len()).map(|_| OnceLock::new()).collect();
        let instances = Instances {
            expansion,
            ty: ty.clone(),
            values,
            whole: OnceLock::new(),
        };
        if let Some(slot) = self.slot(node) {
            let _ = slot.content.set(Content::Instances(Box::new(instances)));
        }
        self.expect_instances(node)
    }

    /// For a resource that must have been expanded already.
    pub(crate) fn expect_instances(&self, node: NodeId) -> Result<&Instances, Diagnostic> {
        self.instances(node)
            .ok_or_else(|| Diagnostic::internal("The instances of a resource are missing."))
    }

    /// Notes that a node is wholly or partly left out of the plan. Its dependents inherit `reason`.
    pub(crate) fn leave_out(&self, node: NodeId, reason: Arc<LeftOutReason>) {
        if let Some(slot) = self.slot(node) {
            slot.left_out.get_or_init(|| reason);
        }
    }

    pub(crate) fn left_out(&self, node: NodeId) -> Option<&Arc<LeftOutReason>> {
        self.slot(node)?.left_out.get()
    }

    /// The first mark on a node stays.
    pub(crate) fn defer(&self, node: NodeId, deferral: Arc<Deferral>) {
        if let Some(slot) = self.slot(node) {
            slot.deferral.get_or_init(|| deferral);
        }
    }

    pub(crate) fn deferral(&self, node: NodeId) -> Option<&Arc<Deferral>> {
        self.slot(node)?.deferral.get()
    }
}

impl Instances {
    pub(crate) fn set(&self, position: usize, value: Value) {
        let _ = self.values[position].set(Some(value));
    }

    pub(crate) fn set_absent(&self, position: usize) {
        let _ = self.values[position].set(None);
    }

    /// Decides what the resource's name stands for, in place of its instances' values.
    pub(crate) fn set_whole(&self, value: Value) {
        let _ = self.whole.set(value);
    }

    pub(crate) fn set_unknown(&self, position: usize) {
        self.set(position, self.unknown());
    }

    pub(crate) fn get(&self, position: usize) -> Option<Value> {
        Some(
            self.values[position]
                .get()?
                .clone()
                .unwrap_or_else(|| self.unknown()),
        )
    }

    fn unknown(&self) -> Value {
        Value::unknown(self.ty.clone())
    }

    /// The object, tuple or mapping that the resource's name stands for. It is built once, when
    /// every instance has its value; until then the missing ones are unknown.
    pub(crate) fn whole(&self) -> Value {
        if let Some(whole) = self.whole.get() {
            return whole.clone();
        }
        let build = || {
            self.expansion.gather(
                self.values
                    .iter()
                    .map(|value| value.get().cloned().unwrap_or_else(|| Some(self.unknown())))
                    .collect(),
                &self.ty,
            )
        };
        if self.values.iter().all(|value| value.get().is_some()) {
            self.whole.get_or_init(build).clone()
        } else {
            build()
        }
    }
}
