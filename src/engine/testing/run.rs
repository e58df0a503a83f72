//! One `run` block: plan, perhaps apply, and check the assertions.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::expectations;
use super::overrides::{self, RunOverrides, TargetedValues};
use super::scope::{AssertScope, FileScope};
use super::{TestFile, TestRun, providers};
use crate::plan::Plan;
use crate::{ApplyOptions, Context, Inspector, PlanOptions, PlanOutcome};
use planwalk_lang::addr::{Name, Reference};
use planwalk_lang::config::{Config, InputValues};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::state::{Discard, State};
use planwalk_lang::value::Value;

/// Ordered from best to worst, so the status of a group is the greatest among its members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Skip,
    Pass,
    /// An assertion does not hold, or an apply lacks an expected failure. Later runs go on.
    Fail,
    /// Anything else went wrong. Later runs of the file are skipped.
    Error,
}

pub struct RunResult {
    pub name: Name,
    pub status: Status,
    pub diagnostics: Diagnostics,
    /// How many `assert` blocks the run has.
    pub assertions: usize,
    pub started: SystemTime,
    pub elapsed: Duration,
}

/// What a run made, for `-verbose`.
pub enum Detail {
    Plan(Box<Plan>, Arc<Config>),
    State(Arc<State>),
}

/// All that is needed to plan as a run does, and later to destroy what it made.
pub(crate) struct PreparedRun {
    pub context: Context,
    pub variables: InputValues,
}

#[derive(Default)]
pub(crate) struct ExecutedRun {
    pub detail: Option<Detail>,
    /// An object of the module's outputs.
    pub outputs: Option<Value>,
    /// What makes the run fail, and lets later ones go on.
    pub failures: Vec<Diagnostic>,
}

impl TestRun {
    pub(super) fn prepare(
        &self,
        file: &TestFile,
        base: Context,
        scope: &FileScope<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<PreparedRun, Reported> {
        let variables = scope.inputs_of(self, diagnostics);
        let (config, mocks) = providers::supply(
            &base.config,
            file,
            self,
            &base.providers,
            scope,
            diagnostics,
        );
        config.check_as_tested(diagnostics);
        overrides::check_targets(&self.overrides, &[&config], diagnostics);
        let config = Arc::new(config);
        let overrides = RunOverrides {
            config: config.clone(),
            providers: base.providers.clone(),
            mocks,
            targeted: TargetedValues::evaluate(
                self.overrides.iter().chain(&file.overrides),
                scope,
                diagnostics,
            ),
        };
        let context = Context {
            config,
            overrides: Some(Arc::new(overrides)),
            ..base
        };
        diagnostics.check()?;
        Ok(PreparedRun { context, variables })
    }

    /// A [`Detail::State`] in the result is the new state, and must be kept whatever went wrong.
    pub(super) fn execute(
        &self,
        prepared: &PreparedRun,
        state: &State,
        scope: &FileScope<'_>,
        diagnostics: &mut Diagnostics,
    ) -> ExecutedRun {
        let PreparedRun { context, variables } = prepared;
        let options = PlanOptions {
            mode: self.options.mode,
            variables: variables.clone(),
            targets: self.options.targets.clone(),
            replace: self.options.replace.clone(),
            skip_refresh: self.options.skip_refresh,
            ..PlanOptions::default()
        };
        let planned = crate::plan(context, state, &options);
        let mut executed = ExecutedRun::default();
        let mut applied_values = None;
        let inspector = if self.applies {
            let Ok(plan) = self.plan_to_apply(planned, diagnostics) else {
                return executed;
            };
            let applied = prepared.apply(&plan);
            executed.failures =
                expectations::missing_failures(&applied.diagnostics, &self.expected_failures);
            diagnostics.extend(expectations::without_expected_failures(
                applied.diagnostics,
                &self.expected_failures,
            ));
            // The apply repeats some of the plan's warnings.
            *diagnostics = std::mem::take(diagnostics).sorted();
            executed.detail = Some(Detail::State(Arc::new(applied.state)));
            applied_values = applied.inspector;
            None
        } else {
            diagnostics.extend(expectations::missing_failures(
                &planned.diagnostics,
                &self.expected_failures,
            ));
            diagnostics.extend(expectations::without_expected_failures(
                planned.diagnostics,
                &self.expected_failures,
            ));
            executed.detail = planned
                .plan
                .map(|plan| Detail::Plan(Box::new(plan), context.config.clone()));
            planned.inspector
        };
        if diagnostics.has_errors() || context.control.is_stopping() {
            return executed;
        }
        // After an apply, or an expected failure that left no plan, assertions read the state.
        let state = match &executed.detail {
            Some(Detail::State(applied)) => applied,
            _ => state,
        };
        let inspector = match inspector {
            Some(inspector) => Ok(inspector),
            None => prepared.inspect(state, applied_values.as_ref(), diagnostics),
        };
        if let Ok(inspector) = inspector {
            self.check_assertions(
                &inspector,
                &context.config,
                scope,
                &mut executed,
                diagnostics,
            );
        }
        executed
    }

    /// Reports the plan's diagnostics, and gives the plan unless one of them is an error.
    fn plan_to_apply(
        &self,
        planned: PlanOutcome,
        diagnostics: &mut Diagnostics,
    ) -> Result<Plan, Reported> {
        if let Err(failure) = planned.diagnostics.check() {
            let all = planned.diagnostics.into_iter();
            diagnostics.extend(all.map(|diagnostic| self.explain_early_failure(diagnostic)));
            return Err(failure);
        }
        // Checks are judged by how they end, after the apply.
        let warnings = planned.diagnostics.into_iter();
        diagnostics.extend(warnings.filter(|warning| warning.failed_check.is_none()));
        let missing = || Diagnostic::internal("Planning gave neither a plan nor an error.");
        diagnostics.record(planned.plan.ok_or_else(missing))
    }

    fn explain_early_failure(&self, diagnostic: Diagnostic) -> Diagnostic {
        if !diagnostic.is_error()
            || !expectations::is_expected(&diagnostic, &self.expected_failures)
        {
            return diagnostic;
        }
        diagnostic.help(
            "This failure was expected, but it came while planning and so prevented the apply. \
             Give the run `command = plan`.",
        )
    }

    fn check_assertions(
        &self,
        inspector: &Inspector,
        config: &Config,
        file: &FileScope<'_>,
        executed: &mut ExecutedRun,
        diagnostics: &mut Diagnostics,
    ) {
        let module = inspector.test_scope();
        let outputs = Value::object(config.root().outputs.keys().map(|name| {
            let value = module.resolve(&Reference::Output(name.clone()), self.span);
            (name.clone(), value.unwrap_or_else(|_| Value::dynamic()))
        }));
        let scope = AssertScope {
            module: &*module,
            file,
            run: self,
            outputs: &outputs,
        };
        for rule in &self.asserts {
            if let Ok(Some(failure)) = expectations::check_assertion(rule, &scope, diagnostics) {
                executed.failures.push(failure);
            }
        }
        executed.outputs = Some(outputs);
    }
}

impl PreparedRun {
    /// Errors in expressions are left out, because the plan or the apply has shown them already.
    fn inspect(
        &self,
        state: &State,
        applied: Option<&Inspector>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Inspector, Reported> {
        let mut inspection_diagnostics = Diagnostics::new();
        let result = match applied {
            Some(applied) => applied.completed(&self.context, state, &mut inspection_diagnostics),
            None => Inspector::of_state(
                &self.context,
                state,
                &self.variables,
                &mut inspection_diagnostics,
            ),
        };
        if result.is_err() {
            diagnostics.extend(inspection_diagnostics);
        }
        result
    }

    pub(crate) fn apply(&self, plan: &Plan) -> crate::ApplyOutcome {
        let is_ephemeral = |name: &Name| {
            self.context
                .config
                .root()
                .variables
                .get(name)
                .is_some_and(|variable| variable.ephemeral)
        };
        let mut options = ApplyOptions {
            variables: self.variables.clone(),
            ..ApplyOptions::default()
        };
        options.variables.retain(|name, _| is_ephemeral(name));
        crate::apply(&self.context, plan, &Discard, &options)
    }
}
