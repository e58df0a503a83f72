//! As much of a deferred change as the configuration tells, with no word from its provider.

use rustc_hash::FxHashMap;

use super::public_keys;
use super::walk::Planning;
use crate::change;
use crate::declarations::{Kind, ModuleId, ResourceNode};
use crate::evaluation::{
    Deferral, Expansion, ModuleInstanceScope, RepetitionData, value_for_variable,
};
use crate::graph::NodeId;
use crate::plan::{Action, Change, Deferred};
use crate::proposal::without_ignored_changes;
use planwalk_lang::addr::{InstanceKey, Mode, ModuleInstance, Name, Resource, ResourceInstance};
use planwalk_lang::config::{IgnoreChanges, Repetition};
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::eval;
use planwalk_lang::schema::Block;
use planwalk_lang::value::{Marks, Value};

/// The create or read for some arguments, which have their marks. Without any, nothing is known.
pub(super) fn forecast_create(
    resource: &ResourceNode,
    instance: &ResourceInstance,
    schema: &Block,
    config: Option<&Value>,
) -> Change {
    let action = match instance.mode() {
        Mode::Managed => Action::Create,
        _ => Action::Read,
    };
    let after = match config {
        Some(config) => {
            let proposed = change::proposed_data(schema, &config.unmark_deep().0);
            as_planned(schema, &proposed, config)
        }
        None => Value::unknown(schema.implied_type().clone()),
    };
    let provider = resource.provider.clone();
    Change {
        public_keys: config.map_or_else(Vec::new, |it| public_keys::find(schema, it)),
        dependencies: resource.dependencies.clone(),
        ..Change::new(
            instance.current(),
            provider,
            action,
            schema.null_value(),
            after,
        )
    }
}

/// Turns a create into the change of a stored object. Only a provider can tell a replacement.
pub(super) fn forecast_update(
    change: &mut Change,
    resource: &ResourceNode,
    schema: &Block,
    before: Value,
    config: &Value,
) {
    change.action = Action::Update;
    if before.is_known() {
        let prior = before.unmark_deep().0;
        let arguments = without_ignored_changes(&resource.config, schema, &prior, config);
        let proposed = change::proposed_new(schema, &prior, &arguments);
        let after = as_planned(schema, &proposed, config);
        let after = if after.unmark_deep().0.known_equality(&prior) == Some(true) {
            change.action = Action::NoOp;
            after
        } else {
            with_unknown(&after, |name| {
                let is_computed = schema.attributes.get(name).is_some_and(|it| it.computed);
                is_computed && arguments.get(name).is_some_and(Value::is_null)
            })
        };
        change.after = after.mark_each(&before.paths_with(Marks::SENSITIVE), Marks::SENSITIVE);
    }
    change.before = before;
}

/// What references may rely on while no provider has said what becomes of an object. Its round may
/// keep it, update it, replace it or find it gone, so that is only what it has in every such case.
/// `before` is null if nothing is stored.
pub(super) fn certain_part(
    resource: &ResourceNode,
    schema: &Block,
    before: &Value,
    config: &Value,
) -> Value {
    let given = config.unmark_deep().0;
    let ignored = &resource.config.lifecycle.ignore_changes;
    let mut kept = given.clone();
    if !before.is_null() && !matches!(ignored, IgnoreChanges::Nothing) {
        if before.is_unknown() {
            return before.clone();
        }
        let prior = before.unmark_deep().0;
        kept = without_ignored_changes(&resource.config, schema, &prior, config)
            .unmark_deep()
            .0;
    }
    let created = as_planned(schema, &change::proposed_data(schema, &given), config);
    with_unknown(&created, |name| {
        // The elements of a set cannot hold their computed parts open one by one.
        let has_computed = schema.child(name).is_some_and(|it| it.1.has_computed());
        has_computed || kept.get(name) != given.get(name)
    })
}

/// An object with the picked attributes made unknown.
fn with_unknown(object: &Value, picks: impl Fn(&Name) -> bool) -> Value {
    let Some(entries) = object.entries() else {
        return object.clone();
    };
    let mut entries = entries.clone();
    for (name, value) in &mut entries {
        if picks(name) {
            *value = Value::unknown(value.ty().clone()).with_marks(value.marks());
        }
    }
    Value::from_entries(entries).with_marks(object.marks())
}

/// A proposed object with its secrets marked, and without what must never be stored.
fn as_planned(schema: &Block, proposed: &Value, config: &Value) -> Value {
    let is_write_only = |steps| schema.attribute_at(steps).is_some_and(|it| it.write_only);
    let ephemeral = config.paths_with(Marks::EPHEMERAL);
    if !ephemeral.iter().all(|path| is_write_only(path.steps())) {
        return Value::unknown(schema.implied_type().clone());
    }
    let value = change::null_write_only(schema, proposed);
    schema.mark_sensitive(&value.mark_each(&config.paths_with(Marks::SENSITIVE), Marks::SENSITIVE))
}

/// Stands for any instance of a module whose own instances are unknown.
struct AnyInstance {
    scope: ModuleInstanceScope,
    /// Its address, with `[*]` for each unknown key.
    address: String,
}

fn any_key(repetition: &Repetition) -> &'static str {
    match repetition {
        Repetition::Single => "",
        _ => "[*]",
    }
}

impl Planning<'_> {
    /// The entry for a resource whose instances are unknown.
    pub(super) fn forecast_resource(
        &self,
        resource: &ResourceNode,
        module_instance: &ModuleInstanceScope,
        deferral: &Deferral,
    ) -> Deferred {
        let address = (resource.address.local).in_instance(&module_instance.address);
        let change = self.forecast_any_instance(resource, module_instance);
        let stored = self.state.resources.get(&address);
        Deferred {
            stored_instances: stored.map_or(0, |stored| stored.instances.len()),
            ..deferral.entry(format!("{address}[*]"), &address.module, change)
        }
    }

    /// The block may turn out to have no instance, so an error in its arguments is none yet.
    fn forecast_any_instance(
        &self,
        resource: &ResourceNode,
        module_instance: &ModuleInstanceScope,
    ) -> Option<Change> {
        let (block, local) = (&resource.config, &resource.address.local);
        if local.mode == Mode::Ephemeral {
            return None;
        }
        let schema = self.walk.pool.schema(&resource.provider, local).ok()?;
        let scope = (self.walk.evaluation.scope(module_instance))
            .repeated(RepetitionData::unknown(&block.repetition));
        let config = Diagnostics::new()
            .attempt(|unused| eval::decode(&block.body, &schema.block, &scope, unused));
        let address = local.in_instance(&module_instance.address);
        Some(forecast_create(
            resource,
            &address.instance(InstanceKey::None),
            &schema.block,
            config.as_ref().ok(),
        ))
    }

    /// An entry for each resource in a module call whose instances are unknown, or else one for the
    /// call. It is evaluated once, with an unknown key, apart from the module instances of the walk.
    pub(super) fn forecast_call(
        &self,
        callee: ModuleId,
        caller: &ModuleInstanceScope,
        call: &ModuleInstance,
        deferral: &Deferral,
    ) -> Vec<Deferred> {
        let graph = self.walk.graph;
        let any_instance = |module, path, address| AnyInstance {
            scope: ModuleInstanceScope::apart(graph, module, path),
            address,
        };
        let mut instances = FxHashMap::default();
        let outermost = any_instance(callee, call.clone(), format!("{call}[*]"));
        instances.insert(callee, outermost);
        let mut entries = Vec::new();
        let nodes = self.deferrals.nodes_within[callee].get_or_init(|| self.nodes_within(callee));
        for &node in nodes {
            let module = graph.dag[node].module;
            let Some(instance) = instances.get(&module) else {
                continue;
            };
            let scope = self.walk.evaluation.scope(&instance.scope);
            let is_empty = |repetition| {
                let expansion = Expansion::evaluate(repetition, &scope, &mut Diagnostics::new());
                expansion.is_ok_and(|it| !matches!(it, Expansion::Unknown) && it.len() == 0)
            };
            match &graph.dag[node].kind {
                Kind::Variable(_) | Kind::Local(_) => {
                    let parent = graph.modules[module].call.as_ref().map(|it| it.parent);
                    let outer = parent.and_then(|parent| instances.get(&parent));
                    let outer = outer.map_or(caller, |it| &it.scope);
                    if let Some(value) = self.forecast_value(node, &instance.scope, outer) {
                        instance.scope.publish(node, value);
                    }
                }
                Kind::Resource(resource) if !is_empty(&resource.config.repetition) => {
                    entries.extend(self.forecast_member(node, resource, instance, call, deferral));
                }
                Kind::Expand(inner) => {
                    let Some(inner_call) = &graph.modules[*inner].call else {
                        continue;
                    };
                    let (name, repetition) =
                        (&inner_call.config.name, &inner_call.config.repetition);
                    if !is_empty(repetition) {
                        let path = (instance.scope.address).child(name.clone(), InstanceKey::None);
                        let key = any_key(repetition);
                        let address = format!("{}.module.{name}{key}", instance.address);
                        instances.insert(*inner, any_instance(*inner, path, address));
                    }
                }
                _ => {}
            }
        }
        if entries.is_empty() {
            entries.push(deferral.entry(format!("{call}[*]"), &caller.address, None));
        }
        entries
    }

    /// The nodes of a module and of those that it calls, each after those that it depends on.
    fn nodes_within(&self, module: ModuleId) -> Vec<NodeId> {
        let graph = self.walk.graph;
        let ranks = self.deferrals.ranks.get_or_init(|| {
            let mut ranks = vec![0; graph.dag.ids().len()];
            for (rank, node) in graph.dag.sorted().into_iter().flatten().enumerate() {
                ranks[node] = rank;
            }
            ranks
        });
        let is_within =
            |it: &ModuleId| *it == module || graph.calls_to(*it).any(|call| call.parent == module);
        let modules = (module..graph.modules.len()).filter(is_within);
        let mut nodes: Vec<_> = modules
            .flat_map(|it| graph.modules[it].nodes.clone())
            .collect();
        nodes.sort_by_key(|node| ranks[*node]);
        nodes
    }

    /// The value of a variable or local, unless it has an error.
    fn forecast_value(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
        caller: &ModuleInstanceScope,
    ) -> Option<Value> {
        let (graph, evaluation) = (self.walk.graph, self.walk.evaluation);
        let unused = &mut Diagnostics::new();
        match &graph.dag[node].kind {
            Kind::Local(local) => {
                eval::evaluate(&local.value, &evaluation.scope(module_instance), unused).ok()
            }
            Kind::Variable(variable) => {
                let call = &graph.modules[module_instance.module].call.as_ref()?.config;
                let scope =
                    (evaluation.scope(caller)).repeated(RepetitionData::unknown(&call.repetition));
                let given = match call.arguments.attribute(&variable.name) {
                    Some(argument) => Some(eval::evaluate(&argument.value, &scope, unused).ok()?),
                    None => None,
                };
                value_for_variable(variable, given, variable.span).ok()
            }
            _ => None,
        }
    }

    /// How many instances of a resource are stored within any instance of a module call.
    fn count_stored(&self, resource: &ResourceNode, call: &ModuleInstance) -> usize {
        let (Some(stored), Some(caller)) = (self.stored.get(&resource.address), call.parent())
        else {
            return 0;
        };
        // The list is in address order, so those of one caller lie together.
        let caller = caller.steps();
        let compare = |address: &Resource| address.module.steps()[..caller.len()].cmp(caller);
        let start = stored.partition_point(|(address, _)| compare(address).is_lt());
        let end = stored.partition_point(|(address, _)| compare(address).is_le());
        let within = stored[start..end].iter();
        within.map(|(_, it)| it.instances.len()).sum()
    }

    /// The entry for a managed resource within `call`. Later blocks can refer to a single one.
    fn forecast_member(
        &self,
        node: NodeId,
        resource: &ResourceNode,
        instance: &AnyInstance,
        call: &ModuleInstance,
        deferral: &Deferral,
    ) -> Option<Deferred> {
        let change = self.forecast_any_instance(resource, &instance.scope)?;
        let (local, repetition) = (&resource.address.local, &resource.config.repetition);
        if matches!(repetition, Repetition::Single) {
            let instances = (instance.scope).expand(node, Expansion::Single, change.after.ty());
            instances.ok()?.set(0, change.after.clone());
        }
        if local.mode != Mode::Managed {
            return None;
        }
        let address = format!("{}.{local}{}", instance.address, any_key(repetition));
        Some(Deferred {
            module: instance.address.clone(),
            stored_instances: self.count_stored(resource, call),
            ..deferral.entry(address, call, Some(change))
        })
    }
}
