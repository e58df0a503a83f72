//! The values of a finished walk, for the console, tests and explanations.

use std::sync::Arc;

use super::{Evaluation, Expansion, ModuleInstanceScope, ProviderPool, WalkContext};
use crate::declarations::{Declarations, Kind, ResourceNode};
use crate::graph::{Lane, NodeId, Outcome, Work};
use crate::{Context, objects};
use planwalk_lang::addr::{InstanceKey, Mode, ModuleInstance, ResourceInstance};
use planwalk_lang::config::InputValues;
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::eval::Scope;
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::state::State;
use planwalk_lang::value::{Marks, Value};

#[derive(Clone)]
pub struct Inspector(pub(crate) Arc<Evaluation>);

impl Inspector {
    /// Evaluates the configuration against a state, changing and reading nothing. What the state
    /// lacks, and what fails to evaluate, is unknown.
    pub fn of_state(
        context: &Context,
        state: &State,
        variables: &InputValues,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let graph =
            Arc::new(diagnostics.ok(Declarations::build(&context.config, &State::default()))?);
        let evaluation = Evaluation::new(context, &graph, Phase::Console, variables.clone());
        diagnostics.extend(inspect(
            context,
            &evaluation,
            state,
            &vec![true; graph.dag.ids().len()],
        ));
        Some(Self(Arc::new(evaluation)))
    }

    fn frame(&self, module: &ModuleInstance) -> Option<&ModuleInstanceScope> {
        self.0.frames.find(&self.0.graph, module).ok()
    }

    /// What expressions in a module instance see.
    pub fn scope(&self, module: &ModuleInstance) -> Option<Box<dyn Scope + '_>> {
        Some(Box::new(self.0.scope(self.frame(module)?)))
    }

    /// The root module's scope, in which `output.NAME` is a reference too.
    pub fn test_scope(&self) -> Box<dyn Scope + '_> {
        Box::new(self.0.scope(self.0.frames.root()).in_test())
    }

    /// What a resource instance's arguments see, with `count` or `each`.
    pub fn instance_scope(&self, instance: &ResourceInstance) -> Option<Box<dyn Scope + '_>> {
        let frame = self.frame(instance.module())?;
        let expansion = &frame
            .instances(self.0.graph.resource_id(&instance.resource.config())?)?
            .expansion;
        Some(Box::new(self.0.scope(frame).repeated(
            expansion.repeat(expansion.position(&instance.key)?),
        )))
    }

    /// What the arguments of the call that made a module instance see, with `count` or `each`.
    pub fn call_scope(&self, module: &ModuleInstance) -> Option<Box<dyn Scope + '_>> {
        Some(Box::new(self.0.call_scope(self.frame(module)?)?))
    }

    /// The instance keys of a module call.
    pub fn call_keys(
        &self,
        module: &ModuleInstance,
        call: &str,
    ) -> impl Iterator<Item = InstanceKey> {
        let children = self.frame(module).and_then(|frame| {
            let (callee, _) = self.0.graph.callee(frame.module, &call.into())?;
            Some(self.0.frames.children(frame, callee))
        });
        children
            .unwrap_or_default()
            .iter()
            .map(|child| child.key().clone())
    }
}

/// Evaluates the `wanted` nodes against a state. No provider is configured, and nothing is blocked.
pub(crate) fn inspect(
    context: &Context,
    evaluation: &Evaluation,
    state: &State,
    wanted: &[bool],
) -> Diagnostics {
    let pool = ProviderPool::new(context);
    let inspection = Inspection {
        run: WalkContext::new(context, evaluation, &pool),
        state,
        wanted,
    };
    inspection.run.walk(&evaluation.graph.dag, &inspection, &[]);
    inspection.run.diagnostics()
}

struct Inspection<'a> {
    run: WalkContext<'a>,
    state: &'a State,
    wanted: &'a [bool],
}

impl Inspection<'_> {
    fn resource(
        &self,
        node: NodeId,
        resource: &ResourceNode,
        frame: &ModuleInstanceScope,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let local = &resource.address.local;
        let schema = diagnostics.ok(self.run.pool.schema(&resource.provider, local))?;
        let expansion = Expansion::evaluate(
            &resource.config.repetition,
            &self.run.evaluation.scope(frame),
            diagnostics,
        )?;
        let instances = frame.expand(node, expansion, schema.block.implied_type())?;
        for position in 0..instances.expansion.len() {
            let address = local
                .in_instance(&frame.address)
                .instance(instances.expansion.key(position));
            match self
                .state
                .current(&address)
                .and_then(|object| diagnostics.ok(objects::decode(&address, object, &schema)))
            {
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
        Some(())
    }
}

impl Work for Inspection<'_> {
    type Batch = ();

    fn lane(&self, node: NodeId) -> Option<Lane> {
        let is_provider = matches!(self.run.graph.dag[node].kind, Kind::Provider(..));
        (self.wanted[node] && !is_provider).then_some(Lane::Compute)
    }

    fn run(&self, node: NodeId) -> Outcome<()> {
        let run = &self.run;
        match &run.graph.dag[node].kind {
            Kind::Expand(callee) => {
                run.expand_module(*callee, |_| true);
            }
            Kind::Resource(resource) => {
                for frame in run
                    .frames(node)
                    .iter()
                    .filter(|frame| frame.overridden.is_none())
                {
                    run.attempt(|diagnostics| self.resource(node, resource, frame, diagnostics));
                }
            }
            _ => run.evaluate_everywhere(node),
        }
        Outcome::Done
    }

    fn stopping(&self) -> bool {
        false
    }

    fn panicked(&self) {
        self.run.report_panic();
    }
}
