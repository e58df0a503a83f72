//! The declaration graph: one node for each thing that the configuration declares, however many
//! instances it has. Validate and plan walk it, and the apply's step graph is expanded from it.

mod dependencies;
mod nodes;
mod optional_code;
mod outline;
mod references;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use optional_code::{expressions_for_each_import, is_in_trigger};
pub use outline::{Outline, OutlineKind, OutlineNode, outline};
pub(super) use references::{narrow_instance, narrow_output, undeclared};

use crate::graph::{Cycle, Dag, NodeId};
use planwalk_lang::addr::{
    ConfigResource, InstanceKey, ModulePath, Name, ProviderConfig, Reference,
};
use planwalk_lang::config::module_source::ModuleSource;
use planwalk_lang::config::{self, Config, ModuleNode};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, Span};
use planwalk_lang::eval::Ref;
use planwalk_lang::state::State;

/// An index into [`Declarations::modules`]. A module comes before those that it calls.
pub(super) type ModuleId = usize;
pub(super) const ROOT: ModuleId = 0;

pub(super) struct Declarations {
    pub config: Arc<Config>,
    pub dag: Dag<Node, Link>,
    pub modules: Vec<Module>,
    pub module_ids: FxHashMap<ModulePath, ModuleId>,
    pub providers: FxHashMap<ProviderConfig, NodeId>,
    /// Nodes with a reference that leads nowhere.
    pub unresolved: FxHashSet<NodeId>,
    /// Like [`Module::errors_if_evaluated`], for the errors that validation finds with the schemas.
    pub schema_errors_if_evaluated: OnceLock<Vec<Diagnostic>>,
}

pub(super) struct Module {
    pub config: Arc<ModuleNode>,
    pub nodes: Range<NodeId>,
    /// A module call's name leads to its `Done` node.
    pub names: FxHashMap<Reference, NodeId>,
    /// Absent for the root.
    pub call: Option<Call>,
    /// The errors of invalid references in code that may never run.
    pub errors_if_evaluated: Vec<Diagnostic>,
}

/// The nodes that stand for a module in its parent.
pub(super) struct Call {
    pub config: Arc<config::ModuleCall>,
    pub parent: ModuleId,
    pub expand: NodeId,
    pub done: NodeId,
    pub outputs: FxHashMap<Name, NodeId>,
}

pub(super) struct Node {
    /// The node has one value for each instance of this module.
    pub module: ModuleId,
    pub kind: Kind,
}

pub(super) enum Kind {
    Variable(Arc<config::Variable>),
    Local(Arc<config::Local>),
    Output(Arc<config::Output>),
    Resource(Box<ResourceNode>),
    /// A resource that is in the state and no longer in the configuration.
    Orphan(ConfigResource),
    Provider(ProviderConfig, Option<Arc<config::ProviderBlock>>),
    Check(Arc<config::Check>),
    Import(Arc<config::Import>),
    /// A gate after all the imports to one resource, which may have one for each module instance.
    Imports(ConfigResource),
    /// Decides the instances of a called module.
    Expand(ModuleId),
    /// A gate after one output in all the instances of a call.
    CallOutput(ModuleId, Name),
    /// A gate after everything in all the instances of a call.
    Done(ModuleId),
}

pub(super) struct ResourceNode {
    pub address: ConfigResource,
    pub config: Arc<config::Resource>,
    pub provider: ProviderConfig,
    /// Every resource that it depends on, directly or not, in the order in which a state lists
    /// them.
    pub dependencies: Arc<[ConfigResource]>,
    /// For a data source, the managed resources whose pending changes defer its read.
    pub awaited: Vec<NodeId>,
    /// An error for each place where its arguments name it. They count only if it has an instance.
    pub self_references: Vec<Diagnostic>,
}

/// Why one node waits for another.
#[derive(Clone)]
pub(super) enum Link {
    Reference(Box<Ref>),
    /// A reference with a literal key, which needs that instance alone.
    Instance(Box<Ref>, InstanceKey),
    DependsOn(Span),
    Provider,
    Module,
    Import,
}

impl Declarations {
    /// Resources that are only in `state` become orphan nodes.
    pub(crate) fn build(config: &Arc<Config>, state: &State) -> Result<Self, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        let graph = Self::build_despite_errors(config, state, &mut diagnostics);
        match diagnostics.check().and(graph) {
            Ok(graph) => Ok(graph),
            Err(_) => Err(diagnostics),
        }
    }

    /// Builds a graph that can at least be validated, even if some references lead nowhere. It
    /// fails only on a cycle. Each transform adds one kind of node or edge.
    pub(crate) fn build_despite_errors(
        config: &Arc<Config>,
        state: &State,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let mut graph = nodes::declare(config);
        nodes::add_orphans(&mut graph, state, diagnostics);
        nodes::connect_providers(&mut graph);
        nodes::connect_modules(&mut graph);
        references::connect(&mut graph, diagnostics);
        nodes::connect_orphans(&mut graph);
        let Some(order) = graph.dag.sorted() else {
            let cycles = graph.dag.cycles();
            let errors = cycles.iter().map(|cycle| graph.describe_cycle(cycle));
            return diagnostics.record(Err(errors.collect::<Diagnostics>()));
        };
        dependencies::attach(&mut graph, &order);
        Ok(graph)
    }

    pub(crate) fn resource(&self, node: NodeId) -> Option<&ResourceNode> {
        match &self.dag[node].kind {
            Kind::Resource(resource) => Some(resource),
            _ => None,
        }
    }

    /// The address of a resource, be it declared or only stored.
    pub(crate) fn block(&self, node: NodeId) -> Option<&ConfigResource> {
        match &self.dag[node].kind {
            Kind::Resource(resource) => Some(&resource.address),
            Kind::Orphan(address) => Some(address),
            _ => None,
        }
    }

    /// For a node that can only be a resource.
    pub(crate) fn expect_resource(&self, node: NodeId) -> Result<&ResourceNode, Diagnostic> {
        self.resource(node).ok_or_else(|| {
            Diagnostic::internal(format!("{} is not a resource.", self.address(node)))
        })
    }

    /// For a module that is not the root.
    pub(crate) fn expect_call(&self, callee: ModuleId) -> Result<&Call, Diagnostic> {
        let call = self.modules[callee].call.as_ref();
        call.ok_or_else(|| Diagnostic::internal("The root module has no call."))
    }

    pub(crate) fn resource_id(&self, address: &ConfigResource) -> Option<NodeId> {
        let module = &self.modules[*self.module_ids.get(&address.module)?];
        module
            .names
            .get(&Reference::Resource(address.local.clone()))
            .copied()
    }

    /// The module that `caller` calls by this name.
    pub(crate) fn callee(&self, caller: ModuleId, name: &Name) -> Option<(ModuleId, &Call)> {
        let done = self.modules[caller]
            .names
            .get(&Reference::ModuleCall(name.clone()))?;
        let Kind::Done(callee) = self.dag[*done].kind else {
            return None;
        };
        Some((callee, self.modules[callee].call.as_ref()?))
    }

    /// The calls that lead to a module, innermost first.
    pub(crate) fn calls_to(&self, module: ModuleId) -> impl Iterator<Item = &Call> {
        std::iter::successors(self.modules[module].call.as_ref(), |call| {
            self.modules[call.parent].call.as_ref()
        })
    }

    /// Whether the root reaches a module through local paths alone.
    pub(crate) fn is_local(&self, module: ModuleId) -> bool {
        let has_local_source = |module: ModuleId| {
            let origin = self.modules[module].config.origin.as_ref();
            origin.is_none_or(|origin| matches!(origin.source, ModuleSource::Local(_)))
        };
        has_local_source(module)
            && self
                .calls_to(module)
                .all(|call| has_local_source(call.parent))
    }

    /// Whether a module is warned of the deprecated variables and outputs that it uses.
    pub(crate) fn warns_of_deprecations(&self, module: ModuleId) -> bool {
        !self
            .calls_to(module)
            .any(|call| call.config.ignore_nested_deprecations)
    }

    /// A node's address inside its module.
    pub(crate) fn local_address(&self, node: NodeId) -> String {
        let call = |module: &ModuleId| {
            self.modules[*module]
                .config
                .path
                .names()
                .last()
                .cloned()
                .unwrap_or_default()
        };
        match &self.dag[node].kind {
            Kind::Variable(variable) => format!("var.{}", variable.name),
            Kind::Local(local) => format!("local.{}", local.name),
            Kind::Output(output) => format!("output.{}", output.name),
            Kind::Resource(resource) => resource.address.local.to_string(),
            Kind::Orphan(address) => address.to_string(),
            Kind::Provider(address, _) => ProviderConfig {
                module: ModulePath::root(),
                ..address.clone()
            }
            .to_string(),
            Kind::Check(check) => format!("check.{}", check.name),
            Kind::Import(import) => format!("import to {}", import.to.resource),
            Kind::Imports(resource) => format!("imports to {resource}"),
            Kind::Expand(module) | Kind::Done(module) => format!("module.{}", call(module)),
            Kind::CallOutput(module, name) => format!("module.{}.{name}", call(module)),
        }
    }

    pub(crate) fn address(&self, node: NodeId) -> String {
        let module = &self.modules[self.dag[node].module].config.path;
        format!("{}{}", module.unkeyed().prefix(), self.local_address(node))
    }

    pub(crate) fn span(&self, node: NodeId) -> Option<Span> {
        match &self.dag[node].kind {
            Kind::Variable(variable) => Some(variable.span),
            Kind::Local(local) => Some(local.span),
            Kind::Output(output) => Some(output.span),
            Kind::Resource(resource) => Some(resource.config.span),
            Kind::Provider(_, block) => block.as_ref().map(|block| block.span),
            Kind::Check(check) => Some(check.span),
            Kind::Import(import) => Some(import.span),
            Kind::Expand(module) => self.modules[*module]
                .call
                .as_ref()
                .map(|call| call.config.span),
            Kind::Orphan(_) | Kind::Imports(_) | Kind::CallOutput(..) | Kind::Done(_) => None,
        }
    }

    fn describe_cycle(&self, cycle: &Cycle<&Link>) -> Diagnostic {
        let mut lines = vec!["Each of these needs the next, so none can go first:".to_owned()];
        for (index, (node, link)) in cycle.iter().enumerate() {
            let waiting = self.address(*node);
            let awaited = self.address(cycle[(index + 1) % cycle.len()].0);
            let is_gate = matches!(self.dag[*node].kind, Kind::CallOutput(..) | Kind::Done(_));
            let reason = match link {
                Link::Reference(_) | Link::Instance(..) => "refers to",
                Link::DependsOn(_) => "has depends_on for",
                Link::Provider => "uses",
                Link::Import => "waits for the",
                Link::Module if is_gate => "waits for",
                Link::Module => "is part of",
            };
            let location = link
                .span()
                .map(|span| format!(" ({span})"))
                .unwrap_or_default();
            lines.push(format!("  {waiting} {reason} {awaited}{location}"));
        }
        Diagnostic::error("Dependency cycle")
            .detail(lines.join("\n"))
            .at(cycle.iter().find_map(|(_, link)| link.span()))
            .help(
                "Remove one of these links, for example by passing the shared value in from a \
                 variable or local.",
            )
    }
}

impl Link {
    pub(crate) fn reference(&self) -> Option<&Ref> {
        match self {
            Self::Reference(reference) | Self::Instance(reference, _) => Some(reference),
            _ => None,
        }
    }

    fn span(&self) -> Option<Span> {
        match self {
            Self::DependsOn(span) => Some(*span),
            _ => self.reference().map(|reference| reference.span),
        }
    }
}
