//! The walk of the step graph.

use std::cmp::Reverse;
use std::sync::OnceLock;
use std::time::Duration;

use super::state_writer::{StateWriter, has_outside_effect};
use super::{ApplyOutcome, ChangeOutcome, Estimator};
use crate::declarations::{Kind, ROOT};
use crate::evaluation::{
    CheckSubject, Evaluation, ModuleInstanceScope, ProviderPool, WalkContext, panic_error,
};
use crate::graph::{Lane, NodeOutcome, NodeStatus, WalkProblem, Work};
use crate::moves::Removals;
use crate::ordering::{ChangeIndex, NodeInstance, Steps, resolve_steps};
use crate::plan::{Action, Change, Mode, Plan, Step, StepId};
use crate::provisioning::Provisioners;
use crate::{Context, EventKind, Operation, deprecations, record};
use planwalk_lang::addr::{self, DeposedKey};
use planwalk_lang::config::When;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::state::{self, ExpectedCalls, Recorder};

/// What a step with no history is taken to last, when choosing what to start first.
const USUAL_STEP: Duration = Duration::from_secs(1);

pub(super) struct Applying<'a> {
    pub walk: WalkContext<'a>,
    pub plan: &'a Plan,
    pub index: ChangeIndex<'a>,
    pub steps: Steps,
    pub removals: Removals<'a>,
    pub state_writer: StateWriter<'a>,
    /// By change, the key under which its create deposed the old object.
    pub deposed: Vec<OnceLock<DeposedKey>>,
    /// By step, the outcome of each one that carries out a change and has ended.
    pub step_outcomes: Vec<OnceLock<ChangeOutcome>>,
    /// By step: whether a change, output or condition needs it.
    needed: Vec<bool>,
}

impl<'a> Applying<'a> {
    pub(crate) fn new(
        context: &'a Context,
        evaluation: &'a Evaluation,
        pool: &'a ProviderPool<'a>,
        plan: &'a Plan,
        recorder: &'a dyn Recorder,
        who: Option<&str>,
    ) -> Result<Self, Diagnostics> {
        let walk = WalkContext::new(context, evaluation, pool);
        let steps = resolve_steps(walk.graph, &evaluation.module_instances, plan)?;
        walk.checks.expect(walk.graph, &plan.checks);
        for change in plan.changes.iter().filter(|it| it.import_is_sensitive) {
            if let Some(import) = &change.import {
                walk.import_secrets.add(&change.address.instance, import);
            }
        }
        if plan.mode == Mode::Normal {
            let modules = walk.context.module_deprecations;
            walk.report(deprecations::warnings(walk.graph, pool, modules));
        }
        let mut applying = Self {
            state_writer: StateWriter::begin(plan, recorder, who)?,
            deposed: plan.changes.iter().map(|_| OnceLock::new()).collect(),
            step_outcomes: steps.dag.ids().map(|_| OnceLock::new()).collect(),
            needed: Vec::new(),
            walk,
            plan,
            index: ChangeIndex::new(plan),
            removals: Removals::new(&evaluation.graph.config),
            steps,
        };
        let dag = &applying.steps.dag;
        let mut is_wanted: Vec<_> = dag.ids().map(|step| applying.is_wanted(step)).collect();
        for step in &plan.steps.deferred {
            is_wanted[*step] = false;
        }
        applying.needed = dag.upstream(dag.ids().filter(|step| is_wanted[*step]));
        // A deferred count may become known during this apply, and its instances were not reviewed.
        for step in &plan.steps.deferred {
            applying.needed[*step] = false;
        }
        Ok(applying)
    }

    pub(crate) fn module_instance(&self, at: NodeInstance) -> &'a ModuleInstanceScope {
        &self.walk.module_instances(at.node)[at.ordinal]
    }

    /// The `create_before_destroy` that the plan says to store with the object of an apply step.
    pub(crate) fn stores_create_before_destroy(&self, step: StepId) -> bool {
        matches!(
            self.steps.dag[step],
            Step::Apply {
                create_before_destroy: true,
                ..
            }
        )
    }

    /// Whether a step is there for its own sake. Any other runs only if a wanted one waits for it.
    fn is_wanted(&self, step: StepId) -> bool {
        let graph = self.walk.graph;
        let checks = &self.walk.checks;
        match self.steps.dag[step] {
            Step::Apply { .. } | Step::Destroy { .. } => true,
            Step::Gate => false,
            // A refresh has no more to do than to store what its plan found.
            _ if self.plan.mode != Mode::Normal => false,
            Step::Publish(at) => {
                let resource = CheckSubject::new(at.node, self.module_instance(at));
                checks.expects_instance_of(graph, &resource)
            }
            Step::Evaluate(at) => match &graph.dag[at.node].kind {
                Kind::Output(output) if graph.dag[at.node].module == ROOT => {
                    self.plan.outputs.contains_key(&output.name) || output.ephemeral
                }
                Kind::Resource(_) => false,
                // Its warning is repeated, even if nothing uses it.
                Kind::Variable(variable) if variable.deprecated.is_some() => true,
                _ => checks.expects(graph, &CheckSubject::new(at.node, self.module_instance(at))),
            },
        }
    }

    pub(crate) fn run_steps(self, estimator: Option<Estimator<'_>>) -> ApplyOutcome {
        let plan = self.plan;
        let walk = &self.walk;
        walk.context.hooks.emit(|| EventKind::ApplyStarted);
        let weight = |step| match plan.operation(step) {
            Some((change, operation)) if self.lane(step) == Some(Lane::Blocking) => {
                let type_name = plan.changes[change].address.instance.type_name();
                estimator
                    .and_then(|estimate| estimate(type_name, operation))
                    .unwrap_or(USUAL_STEP)
                    .as_millis() as u64
                    + 1
            }
            _ => 0,
        };
        let priorities = self.steps.dag.longest_paths(weight);
        self.state_writer
            .expect(&|| self.expected_calls(&priorities));
        let walked = walk.run_graph(&self.steps.dag, &self, &priorities);
        let outcomes: Vec<_> = (0..plan.changes.len())
            .map(|change| self.change_outcome(change, &walked.statuses))
            .collect();
        let result = walked
            .result
            .and_then(|()| self.confirm_all_done(&outcomes));
        let mut state = self.state_writer.take_state();
        if result.is_ok() && plan.mode == Mode::RefreshOnly {
            self.store_outputs_after_refresh(&mut state);
        }
        state.check_results = if plan.mode == Mode::Normal {
            walk.checks.results(walk.graph)
        } else {
            plan.checks.clone()
        };
        // Data sources have no steps that remove them, and go once everything else has.
        if result.is_ok() && plan.mode == Mode::Destroy && plan.is_complete() {
            state
                .resources
                .retain(|resource, _| resource.local.mode == addr::Mode::Managed);
        }
        if state.record.is_some() {
            let root = walk.context.config.root();
            state.record = record::at_end(plan, root, &state, &outcomes, result.is_ok());
        }
        if let Err(error) = self.state_writer.finish(&state) {
            walk.report(error);
        }
        ApplyOutcome {
            state,
            outcomes,
            diagnostics: walk.diagnostics(),
            inspector: None,
        }
    }

    /// The walker starts the ready step of highest priority, and no step outranks one that it waits for.
    fn expected_calls(&self, priorities: &[u64]) -> ExpectedCalls {
        let mut steps: Vec<_> = self.steps.dag.ids().collect();
        steps.sort_by_key(|step| Reverse(priorities[*step]));
        let mut calls = Vec::new();
        for (change, operation) in steps
            .into_iter()
            .filter_map(|step| self.plan.operation(step))
        {
            let operation = match operation {
                Operation::Create => state::Operation::Create,
                Operation::Update => state::Operation::Update,
                Operation::Delete => state::Operation::Delete,
                _ => continue,
            };
            let change = &self.plan.changes[change];
            if has_outside_effect(change) {
                calls.push((change.address.clone(), operation));
            }
        }
        calls
    }

    fn change_outcome(&self, change: usize, statuses: &[NodeStatus]) -> ChangeOutcome {
        let of_step = |step: Option<StepId>| {
            // A change that lacks a step was never carried out.
            let Some(step) = step else {
                return ChangeOutcome::Skipped;
            };
            match self.step_outcomes[step].get() {
                Some(outcome) => *outcome,
                None => ChangeOutcome::of_silent_step(statuses[step]),
            }
        };
        let apply = of_step(self.steps.apply_steps[change]);
        let destroy = of_step(self.steps.destroy_steps[change]);
        match self.plan.changes[change].action {
            Action::NoOp => ChangeOutcome::Done,
            Action::Create | Action::Update | Action::Read => apply,
            Action::Delete | Action::Forget => destroy,
            Action::CreateThenDelete if self.plan.changes[change].stays_deposed => apply,
            Action::CreateThenDelete | Action::DeleteThenCreate => {
                ChangeOutcome::of_replacement(apply, destroy)
            }
        }
    }

    /// Fails unless every planned change is done, since a successful walk proves only that its steps ran.
    fn confirm_all_done(&self, outcomes: &[ChangeOutcome]) -> Result<(), Reported> {
        let Some(change) = outcomes.iter().position(|it| *it != ChangeOutcome::Done) else {
            return Ok(());
        };
        Err(self.walk.report_error(Diagnostic::internal(format!(
            "The apply ended without carrying out the change to {}.",
            self.plan.changes[change].address
        ))))
    }
}

/// The lane for a change that runs no provisioner.
fn provider_lane(change: &Change) -> Lane {
    if has_outside_effect(change) {
        Lane::Blocking
    } else {
        Lane::Compute
    }
}

impl Work for Applying<'_> {
    type Batch = ();

    fn lane(&self, step: StepId) -> Option<Lane> {
        if !self.needed[step] {
            return None;
        }
        match self.steps.dag[step] {
            Step::Publish(at) if self.has_conditions(at) => Some(Lane::Compute),
            Step::Publish(_) | Step::Gate => None,
            Step::Evaluate(at) => Some(match self.walk.graph.resource(at.node) {
                Some(resource) if resource.address.local.mode != addr::Mode::Ephemeral => {
                    Lane::Compute
                }
                _ => self.walk.lane(at.node),
            }),
            Step::Apply { at, change, .. } => {
                let has_provisioners = self.walk.graph.resource(at.node).is_some_and(|resource| {
                    Provisioners::of_resource(&resource.config).any(When::Create)
                });
                if has_provisioners {
                    return Some(Lane::Blocking);
                }
                Some(provider_lane(&self.plan.changes[change]))
            }
            Step::Destroy { change } => {
                let change = &self.plan.changes[change];
                if self.destroy_provisioners(change).is_some() {
                    return Some(Lane::Blocking);
                }
                Some(provider_lane(change))
            }
        }
    }

    fn run(&self, id: StepId) -> Result<NodeOutcome<()>, Reported> {
        match self.steps.dag[id] {
            Step::Apply { at, change, .. } => {
                return self.run_change_step(id, change, &|step, diagnostics| {
                    self.apply_instance(step, at, diagnostics)
                });
            }
            Step::Destroy { change } => {
                return self.run_change_step(id, change, &|step, diagnostics| {
                    self.destroy_or_forget(step, diagnostics)
                });
            }
            Step::Evaluate(at) => self.evaluate(at)?,
            Step::Publish(at) => self
                .walk
                .attempt(|diagnostics| self.check_unchanged(at, diagnostics))?,
            Step::Gate => {}
        }
        Ok(NodeOutcome::Done)
    }

    fn commit(&self) -> Result<(), Reported> {
        self.state_writer
            .sync()
            .map_err(|error| self.walk.report_error(error))
    }

    fn is_stopping(&self) -> bool {
        self.walk.is_stopping() || self.state_writer.is_lost()
    }

    fn report(&self, problem: WalkProblem<'_>) -> Reported {
        let WalkProblem::Panic {
            node: step,
            message,
        } = problem
        else {
            return self.walk.report_problem(problem);
        };
        match self.steps.dag[step] {
            Step::Evaluate(at) | Step::Publish(at) => {
                self.walk.report_problem(WalkProblem::Panic {
                    node: at.node,
                    message,
                })
            }
            // Apply and destroy steps catch their own panics, so this one came from a commit.
            _ => self.walk.report_error(panic_error(&"the state", message)),
        }
    }
}
