//! The walk of the step graph, and the account of how each change ended.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::state_writer::StateWriter;
use super::{ApplyOutcome, ChangeOutcome, Estimator};
use crate::declarations::{Kind, ROOT};
use crate::evaluation::{
    CheckSubject, Evaluation, ModuleInstanceScope, ProviderPool, WalkContext, panic_error,
};
use crate::graph::{Lane, NodeOutcome, NodeStatus, WalkProblem, Work};
use crate::ordering::{ChangeIndex, NodeInstance, Step, StepId, Steps};
use crate::plan::{Action, Change, Mode, Plan};
use crate::{Context, EventKind, objects};
use planwalk_lang::addr::{self, DeposedKey};
use planwalk_lang::config::When;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::state::Recorder;

/// What a step with no history is taken to last, when choosing what to start first.
const USUAL_STEP: Duration = Duration::from_secs(1);

pub(super) struct Applying<'a> {
    pub run: WalkContext<'a>,
    pub plan: &'a Plan,
    pub index: ChangeIndex<'a>,
    pub steps: Steps,
    pub state_writer: StateWriter<'a>,
    /// By change, the key under which its put deposed the old object.
    pub deposed: Vec<OnceLock<DeposedKey>>,
    /// By step, how one that has a change ended.
    fates: Vec<OnceLock<ChangeOutcome>>,
    /// By step: whether a change, output or condition needs it.
    needed: Vec<bool>,
    /// By step: whether a block that sets `create_before_destroy` waits for it.
    beneath_create_first: OnceLock<Vec<bool>>,
}

impl<'a> Applying<'a> {
    pub fn new(
        context: &'a Context,
        evaluation: &'a Evaluation,
        pool: &'a ProviderPool<'a>,
        plan: &'a Plan,
        recorder: &'a dyn Recorder,
    ) -> Result<Self, Diagnostics> {
        let (run, index) = (
            WalkContext::new(context, evaluation, pool),
            ChangeIndex::new(plan),
        );
        let mut diagnostics = Diagnostics::new();
        let steps = Steps::build(
            run.graph,
            &evaluation.module_instances,
            plan,
            &index,
            &mut diagnostics,
        )
        .ok_or(diagnostics)?;
        run.checks.expect(run.graph, &plan.checks);
        let mut applying = Self {
            state_writer: StateWriter::begin(plan, recorder)?,
            deposed: plan.changes.iter().map(|_| OnceLock::new()).collect(),
            fates: steps.dag.ids().map(|_| OnceLock::new()).collect(),
            needed: Vec::new(),
            beneath_create_first: OnceLock::new(),
            run,
            plan,
            index,
            steps,
        };
        applying.needed = applying.steps.dag.upstream(
            applying
                .steps
                .dag
                .ids()
                .filter(|step| applying.is_wanted(*step)),
        );
        Ok(applying)
    }

    pub fn module_instance(&self, site: NodeInstance) -> &'a ModuleInstanceScope {
        &self.run.module_instances(site.node)[site.frame]
    }

    /// The `create_before_destroy` to store with a put's object. One that is only inherited does
    /// not reach the siblings of an instance that a literal index picks.
    pub fn stores_create_first(&self, put: StepId, change: &Change) -> bool {
        if change.action == Action::CreateThenDelete || !change.create_before_destroy {
            return change.create_before_destroy;
        }
        let dag = &self.steps.dag;
        let beneath = self.beneath_create_first.get_or_init(|| {
            let sets_it = |site: NodeInstance| {
                self.run
                    .graph
                    .resource(site.node)
                    .is_some_and(|resource| resource.config.lifecycle.create_before_destroy)
            };
            dag.upstream(
                dag.ids()
                    .filter(|step| matches!(dag[*step], Step::Publish(site) if sets_it(site))),
            )
        });
        beneath[put]
            || !dag
                .before(put)
                .any(|(first, _)| matches!(dag[first], Step::Evaluate(_)) && beneath[first])
    }

    fn is_wanted(&self, step: StepId) -> bool {
        let (graph, checks) = (self.run.graph, &self.run.checks);
        match self.steps.dag[step] {
            Step::Put(..) | Step::Drop(_) => true,
            Step::Gate => false,
            // A refresh has no more to do than to store what its plan found.
            _ if self.plan.mode != Mode::Normal => false,
            Step::Publish(site) => checks.expects_any(site.node),
            Step::Evaluate(site) => match &graph.dag[site.node].kind {
                Kind::Output(output) if graph.dag[site.node].module == ROOT => {
                    self.plan.outputs.contains_key(&output.name) || output.ephemeral
                }
                Kind::Resource(_) => false,
                _ => checks.expects(
                    graph,
                    &CheckSubject::new(site.node, self.module_instance(site)),
                ),
            },
        }
    }

    pub fn walk(self, estimator: Option<Estimator<'_>>) -> ApplyOutcome {
        let (plan, run) = (self.plan, &self.run);
        run.context
            .hooks
            .emit(|| EventKind::Scheduled(Arc::new(self.steps.schedule(plan))));
        let weight = |step| match self.steps.operation(step, plan) {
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
        let walked = run.run_graph(
            &self.steps.dag,
            &self,
            &self.steps.dag.longest_paths(weight),
        );
        let fates: Vec<_> = (0..plan.changes.len())
            .map(|change| self.fate(change, &walked.statuses))
            .collect();
        let checks = if plan.mode == Mode::Normal {
            run.checks.results(run.graph)
        } else {
            plan.checks.clone()
        };
        let all_destroyed = plan.mode == Mode::Destroy
            && plan.is_complete()
            && fates.iter().all(|fate| *fate == ChangeOutcome::Done);
        let (state, stored) = self.state_writer.finish(
            |state| {
                state.resources.retain(|resource, _| {
                    !all_destroyed || resource.local.mode == addr::Mode::Managed
                })
            },
            checks,
        );
        if let Err(error) = stored {
            run.report(error);
        }
        ApplyOutcome {
            state,
            fates,
            diagnostics: run.diagnostics(),
            inspector: None,
        }
    }

    fn fate(&self, change: usize, statuses: &[NodeStatus]) -> ChangeOutcome {
        let of_step = |step: StepId| match (self.fates[step].get(), statuses[step]) {
            (Some(fate), _) => *fate,
            (None, NodeStatus::Blocked) => ChangeOutcome::Blocked,
            (None, NodeStatus::Unfinished) => ChangeOutcome::Skipped,
            (None, _) => ChangeOutcome::InDoubt,
        };
        match (
            self.steps.puts[change].map(of_step),
            self.steps.drops[change].map(of_step),
        ) {
            (None, None) | (Some(ChangeOutcome::Done), Some(ChangeOutcome::Done)) => {
                ChangeOutcome::Done
            }
            (Some(fate), None) | (None, Some(fate)) => fate,
            (Some(ChangeOutcome::InDoubt), _) | (_, Some(ChangeOutcome::InDoubt)) => {
                ChangeOutcome::InDoubt
            }
            (Some(ChangeOutcome::Tainted), _) => ChangeOutcome::Tainted,
            (Some(ChangeOutcome::Done), _) | (_, Some(ChangeOutcome::Done)) => {
                ChangeOutcome::HalfReplaced
            }
            (Some(ChangeOutcome::Failed), _) | (_, Some(ChangeOutcome::Failed)) => {
                ChangeOutcome::Failed
            }
            (Some(ChangeOutcome::Blocked), _) | (_, Some(ChangeOutcome::Blocked)) => {
                ChangeOutcome::Blocked
            }
            _ => ChangeOutcome::Skipped,
        }
    }

    /// Runs a put or a drop. One that is done can still fail its step, by a postcondition.
    fn change(
        &self,
        step: StepId,
        change: usize,
        carry_out: impl FnOnce(&mut Diagnostics) -> Option<ChangeOutcome>,
    ) -> Result<NodeOutcome<()>, Reported> {
        let _span = tracing::info_span!(target: "otel", "step", otel.name = %self.plan.changes[change].address).entered();
        let mut diagnostics = Diagnostics::new();
        let fate = carry_out(&mut diagnostics).unwrap_or(ChangeOutcome::Failed);
        let address = &self.plan.changes[change].address;
        let addressed = diagnostics.into_iter().map(|found| {
            if found.address.is_none() && found.is_error() {
                found.about(address)
            } else {
                found
            }
        });
        let result = self.run.attempt(|diagnostics| {
            diagnostics.append(addressed.collect())?;
            if fate != ChangeOutcome::Done {
                return Err(diagnostics.report(
                    Diagnostic::internal("A step failed without an error.").about(address),
                ));
            }
            Ok(())
        });
        let succeeded = result.is_ok();
        let _ = self.fates[step].set(if fate == ChangeOutcome::Done && !succeeded {
            ChangeOutcome::Failed
        } else {
            fate
        });
        if succeeded {
            return Ok(NodeOutcome::Uncommitted);
        }
        self.run.context.hooks.emit(|| EventKind::StepFailed {
            step,
            tainted: fate == ChangeOutcome::Tainted,
        });
        self.commit()?;
        result.map(|()| NodeOutcome::Done)
    }
}

impl Work for Applying<'_> {
    type Batch = ();

    fn lane(&self, step: StepId) -> Option<Lane> {
        let of_change = |index: usize, provisions: bool| {
            let change = &self.plan.changes[index];
            if !provisions
                && objects::is_in_process(&change.provider, &change.address.instance.resource.local)
            {
                Lane::Compute
            } else {
                Lane::Blocking
            }
        };
        match self.steps.dag[step] {
            _ if !self.needed[step] => None,
            Step::Gate => None,
            Step::Publish(site) => self.has_conditions(site).then_some(Lane::Compute),
            Step::Evaluate(site) => Some(match self.run.graph.resource(site.node) {
                Some(resource) if resource.address.local.mode != addr::Mode::Ephemeral => {
                    Lane::Compute
                }
                _ => self.run.lane(site.node),
            }),
            Step::Put(site, index) => {
                let provisioners = self
                    .run
                    .graph
                    .resource(site.node)
                    .map_or(&[][..], |resource| &resource.config.provisioners);
                Some(of_change(
                    index,
                    provisioners
                        .iter()
                        .any(|provisioner| provisioner.when == When::Create),
                ))
            }
            Step::Drop(index) => Some(of_change(
                index,
                self.destroy_provisioners(&self.plan.changes[index])
                    .is_some(),
            )),
        }
    }

    fn run(&self, step: StepId) -> Result<NodeOutcome<()>, Reported> {
        let result = match self.steps.dag[step] {
            Step::Put(site, change) => {
                return self.change(step, change, |diagnostics| {
                    self.put(step, site, change, diagnostics)
                });
            }
            Step::Drop(change) => {
                return self.change(step, change, |diagnostics| {
                    self.destroy_or_forget(step, change, diagnostics)
                });
            }
            Step::Evaluate(site) => self.evaluate(site),
            Step::Publish(site) => self
                .run
                .attempt(|diagnostics| self.check_unchanged(site, diagnostics)),
            Step::Gate => Ok(()),
        };
        result.map(|()| NodeOutcome::Done)
    }

    fn commit(&self) -> Result<(), Reported> {
        self.state_writer
            .sync()
            .map_err(|error| self.run.report_error(error))
    }

    fn is_stopping(&self) -> bool {
        self.run.is_stopping()
    }

    fn report(&self, problem: WalkProblem<'_>) -> Reported {
        match problem {
            WalkProblem::Panic { message, .. } => {
                self.run.report_error(panic_error(&"one step", message))
            }
            _ => self.run.report_problem(problem),
        }
    }
}
