//! The values of a finished walk, for the console, tests and explanations.

use std::sync::Arc;

use super::{Evaluation, Expansion, Instances, ModuleInstanceScope, ProviderPool, WalkContext};
use crate::declarations::{Declarations, Kind, ROOT, ResourceNode};
use crate::graph::{Lane, NodeId, NodeOutcome, WalkProblem, Work};
use crate::{Context, Hooks, objects};
use planwalk_lang::addr::{
    InstanceKey, Mode, ModuleInstance, Name, Reference, Resource, ResourceInstance,
};
use planwalk_lang::config::{InputValue, InputValues};
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::eval::Scope;
use planwalk_lang::eval::functions::{FunctionContext, Phase};
use planwalk_lang::state::State;
use planwalk_lang::value::{Marks, Value};

#[derive(Clone)]
pub struct Inspector(pub(crate) Arc<Evaluation>);

impl Evaluation {
    /// An unused one with the same inputs, in which every function gives its result.
    pub(crate) fn for_inspection(&self, context: &Context) -> Self {
        let mut evaluation = Self::new(context, &self.graph, Phase::Console, self.inputs.clone());
        evaluation.function_context.plan_timestamp = self.function_context.plan_timestamp.clone();
        evaluation
    }
}

impl Inspector {
    /// Evaluates the configuration against a state, changing and reading nothing. What the state
    /// lacks, and what fails to evaluate, is unknown, so there may be errors beside a result.
    pub fn of_state(
        context: &Context,
        state: &State,
        variables: &InputValues,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let graph =
            Arc::new(diagnostics.record(Declarations::build(&context.config, &State::default()))?);
        let evaluation = Evaluation::new(context, &graph, Phase::Console, variables.clone());
        inspect(context, &evaluation, Sources::of(state), diagnostics)?;
        Ok(Self(Arc::new(evaluation)))
    }

    /// Like [`Self::of_state`], for the state that this apply left. What the apply evaluated keeps
    /// its value, which matters where a function such as `uuid` would give another.
    pub(crate) fn completed(
        &self,
        context: &Context,
        state: &State,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let evaluation = self.0.for_inspection(context);
        let sources = Sources {
            applied: Some(self),
            ..Sources::of(state)
        };
        inspect(context, &evaluation, sources, diagnostics)?;
        Ok(Self(Arc::new(evaluation)))
    }

    /// A plan's values, with all that its walk passed over worked out from `state`.
    pub(crate) fn filled_in(
        &self,
        context: &Context,
        state: &State,
        function_context: FunctionContext,
    ) -> Self {
        let graph = &self.0.graph;
        let mut evaluation = Evaluation::new(context, graph, Phase::Plan, self.0.inputs.clone());
        evaluation.function_context = function_context;
        let sources = Sources {
            applied: Some(self),
            planned: Some(self),
            ..Sources::of(state)
        };
        // What fails is left without a value, and whoever reads it is told so.
        _ = inspect(context, &evaluation, sources, &mut Diagnostics::new());
        Self(Arc::new(evaluation))
    }

    pub(crate) fn module_instance(&self, module: &ModuleInstance) -> Option<&ModuleInstanceScope> {
        self.0.module_instances.find(&self.0.graph, module).ok()
    }

    /// What expressions in a module instance see.
    pub fn scope(&self, module: &ModuleInstance) -> Option<Box<dyn Scope + '_>> {
        Some(Box::new(self.0.scope(self.module_instance(module)?)))
    }

    /// What the arguments of the call that made a module instance see.
    pub(crate) fn call_scope(&self, module: &ModuleInstance) -> Option<Box<dyn Scope + '_>> {
        Some(Box::new(self.0.call_scope(self.module_instance(module)?)?))
    }

    /// What was given for a variable of the root module.
    pub(crate) fn input(&self, name: &str) -> Option<&InputValue> {
        self.0.inputs.get(name)
    }

    /// The value of a variable, a local or an output, if the walk came to it.
    pub(crate) fn value(&self, module: &ModuleInstance, name: &Reference) -> Option<Value> {
        let module_instance = self.module_instance(module)?;
        let node = self.0.graph.modules[module_instance.module]
            .names
            .get(name)?;
        module_instance.value(*node).cloned()
    }

    pub(crate) fn instances_of(&self, resource: &Resource) -> Option<&Instances> {
        let node = self.0.graph.resource_id(&resource.config())?;
        self.module_instance(&resource.module)?.instances(node)
    }

    pub(crate) fn instance(&self, instance: &ResourceInstance) -> Option<Value> {
        let instances = self.instances_of(&instance.resource)?;
        instances.get(instances.expansion.position(&instance.key)?)
    }

    /// Each instance of a resource that has a value.
    pub(crate) fn instances(&self, resource: &Resource) -> Vec<(InstanceKey, Value)> {
        let Some(instances) = self.instances_of(resource) else {
            return Vec::new();
        };
        let with_key =
            |position| Some((instances.expansion.key(position), instances.get(position)?));
        (0..instances.expansion.len())
            .filter_map(with_key)
            .collect()
    }

    /// Whether the configuration has an instance. It is `None` if that could not be worked out.
    pub(crate) fn is_wanted(&self, instance: &ResourceInstance) -> Option<bool> {
        let mut module = ModuleInstance::root();
        for step in instance.module().steps() {
            let caller = self.module_instance(&module)?;
            let (_, call) = self.0.graph.callee(caller.module, &step.name)?;
            caller.value(call.expand).filter(|it| it.is_known())?;
            module = module.child(step.name.clone(), step.key.clone());
            if self.module_instance(&module).is_none() {
                return Some(false);
            }
        }
        let instances = self.instances_of(&instance.resource)?;
        Some(instances.expansion.position(&instance.key).is_some())
    }

    /// The values that there would be with another value for one variable, while every resource
    /// keeps its own.
    pub(crate) fn with_input(&self, context: &Context, name: &Name, value: Value) -> Option<Self> {
        let graph = &self.0.graph;
        let mut inputs = self.0.inputs.clone();
        inputs.insert(name.clone(), InputValue::from_caller(value));
        // What is read only now is nothing that the plan was made from.
        let quiet = Context {
            hooks: Hooks::default(),
            environment: context.environment.with_new_read_log(),
            ..context.clone()
        };
        let mut evaluation = Evaluation::new(&quiet, graph, Phase::Plan, inputs);
        evaluation.function_context.plan_timestamp = self.0.function_context.plan_timestamp.clone();
        let state = State::default();
        let sources = Sources {
            planned: Some(self),
            ..Sources::of(&state)
        };
        inspect(&quiet, &evaluation, sources, &mut Diagnostics::new()).ok()?;
        Some(Self(Arc::new(evaluation)))
    }

    /// The root module's scope, in which `output.NAME` is a reference too.
    pub(crate) fn test_scope(&self) -> Box<dyn Scope + '_> {
        Box::new(self.0.scope(self.0.module_instances.root()).in_test())
    }

    /// What a resource instance's arguments see, with `count` or `each`.
    pub(crate) fn instance_scope(
        &self,
        instance: &ResourceInstance,
    ) -> Option<Box<dyn Scope + '_>> {
        let module_instance = self.module_instance(instance.module())?;
        let expansion = &module_instance
            .instances(self.0.graph.resource_id(&instance.resource.config())?)?
            .expansion;
        Some(Box::new(self.0.scope(module_instance).repeated(
            expansion.repeat(expansion.position(&instance.key)?),
        )))
    }

    /// The instance keys of a module call.
    pub(crate) fn call_keys(
        &self,
        module: &ModuleInstance,
        call: &str,
    ) -> impl Iterator<Item = InstanceKey> {
        let children = self.module_instance(module).and_then(|module_instance| {
            let (callee, _) = self.0.graph.callee(module_instance.module, &call.into())?;
            Some(self.0.module_instances.children(module_instance, callee))
        });
        children
            .unwrap_or_default()
            .iter()
            .map(|child| child.key().clone())
    }
}

/// Those of the named root outputs that the state alone gives a value, without their marks.
/// `evaluation` must be one that no walk has used.
pub(crate) fn known_outputs<'a>(
    context: &Context,
    evaluation: &Evaluation,
    state: &State,
    names: &[&'a Name],
) -> Result<Vec<(&'a Name, Value)>, Diagnostics> {
    let root = &evaluation.graph.modules[ROOT];
    let node = |name: &Name| root.names[&Reference::Output(name.clone())];
    let quiet = Context {
        hooks: Hooks::default(),
        ..context.clone()
    };
    let wanted = (evaluation.graph.dag).upstream(names.iter().copied().map(node));
    let mut diagnostics = Diagnostics::new();
    let sources = Sources {
        wanted: Some(&wanted),
        ..Sources::of(state)
    };
    if inspect(&quiet, evaluation, sources, &mut diagnostics).is_err() {
        return Err(diagnostics);
    }
    let mut known = Vec::new();
    for &name in names {
        if let Some(value) = evaluation.module_instances.root().value(node(name))
            && value.is_wholly_known()
        {
            known.push((name, value.unmark_deep().0));
        }
    }
    Ok(known)
}

/// Evaluates the configuration without configuring any provider. A node with an error is left
/// unknown, so this fails only if the walk itself does.
fn inspect(
    context: &Context,
    evaluation: &Evaluation,
    sources: Sources,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let pool = ProviderPool::new(context);
    let walk = WalkContext::new(context, evaluation, &pool);
    let inspection = Inspection { walk, sources };
    let walked = (inspection.walk).run_graph(&evaluation.graph.dag, &inspection, &[]);
    diagnostics.extend(inspection.walk.diagnostics());
    walked.result
}

/// Where an inspection takes its values from.
struct Sources<'a> {
    state: &'a State,
    /// The nodes to evaluate, if not all.
    wanted: Option<&'a [bool]>,
    /// What this has evaluated keeps its value.
    applied: Option<&'a Inspector>,
    /// Gives the resources' values, in place of the state.
    planned: Option<&'a Inspector>,
}

impl<'a> Sources<'a> {
    fn of(state: &'a State) -> Self {
        Self {
            state,
            wanted: None,
            applied: None,
            planned: None,
        }
    }
}

struct Inspection<'a> {
    walk: WalkContext<'a>,
    sources: Sources<'a>,
}

impl Inspection<'_> {
    fn evaluate(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
    ) -> Result<(), Reported> {
        let applied = self
            .sources
            .applied
            .and_then(|applied| applied.module_instance(&module_instance.address));
        match applied.and_then(|applied| applied.value(node)) {
            Some(value) => module_instance.publish(node, value.clone()),
            None => self.walk.evaluate(node, module_instance)?,
        }
        Ok(())
    }

    fn resource(
        &self,
        node: NodeId,
        resource: &ResourceNode,
        module_instance: &ModuleInstanceScope,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        if module_instance.overridden.is_some() {
            return Ok(());
        }
        let local = &resource.address.local;
        let schema = diagnostics.record(self.walk.pool.schema(&resource.provider, local))?;
        let expansion = Expansion::evaluate(
            &resource.config.repetition,
            &self.walk.evaluation.scope(module_instance),
            diagnostics,
        )?;
        let instances = diagnostics.record(module_instance.expand(
            node,
            expansion,
            schema.block.implied_type(),
        ))?;
        for position in 0..instances.expansion.len() {
            let address = local
                .in_instance(&module_instance.address)
                .instance(instances.expansion.key(position));
            let stored = self.sources.state.current(&address).and_then(|object| {
                diagnostics
                    .record(objects::decode(&address, object, &schema))
                    .ok()
            });
            let planned = self
                .sources
                .planned
                .and_then(|planned| planned.instance(&address));
            match planned.or(stored) {
                Some(value) => instances.set(position, value),
                None if local.mode == Mode::Ephemeral => {
                    instances.set(
                        position,
                        Value::unknown(schema.block.implied_type().clone())
                            .with_marks(Marks::EPHEMERAL),
                    );
                }
                None => instances.set_unknown(position),
            }
        }
        Ok(())
    }
}

impl Work for Inspection<'_> {
    type Batch = ();

    fn lane(&self, node: NodeId) -> Option<Lane> {
        let is_provider = matches!(self.walk.graph.dag[node].kind, Kind::Provider(..));
        if self.sources.wanted.is_some_and(|wanted| !wanted[node]) || is_provider {
            return None;
        }
        Some(Lane::Compute)
    }

    fn run(&self, node: NodeId) -> Result<NodeOutcome<()>, Reported> {
        let walk = &self.walk;
        let _reported = match &walk.graph.dag[node].kind {
            Kind::Expand(callee) => walk.expand_module(*callee, &|_| true),
            Kind::Resource(resource) => walk.in_each_module_instance(node, &|module_instance| {
                walk.attempt(|diagnostics| {
                    self.resource(node, resource, module_instance, diagnostics)
                })
            }),
            _ => walk.in_each_module_instance(node, &|module_instance| {
                self.evaluate(node, module_instance)
            }),
        };
        Ok(NodeOutcome::Done)
    }

    /// An inspection is quick and calls no provider, and its values are needed after a stop too.
    fn is_stopping(&self) -> bool {
        false
    }

    fn report(&self, problem: WalkProblem<'_>) -> Reported {
        self.walk.report_problem(problem)
    }
}
