//! One `run` block: plan, perhaps apply, and judge.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::expectations;
use super::overrides::{self, RunOverrides, Targeted};
use super::scope::{AssertScope, FileScope};
use super::{Run, TestFile, providers};
use crate::plan::Plan;
use crate::{ApplyOptions, Context, Inspector, PlanOptions};
use planwalk_lang::addr::{Name, Reference};
use planwalk_lang::config::{Config, InputValues};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{Discard, State};
use planwalk_lang::value::Value;

/// From best to worst, so that the greatest of a group stands for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Skip,
    Pass,
    /// An assertion does not hold. Later runs still take place.
    Fail,
    /// Anything else went wrong. Later runs of the file are skipped.
    Error,
}

pub struct RunResult {
    pub name: Name,
    pub status: Status,
    pub diagnostics: Diagnostics,
    pub started: SystemTime,
    pub elapsed: Duration,
}

/// What a run made, for `-verbose`.
pub enum Detail {
    Plan(Box<Plan>, Arc<Config>),
    State(Arc<State>),
}

/// All that is needed to plan as a run does, and later to destroy what it made.
pub struct Prepared {
    pub context: Context,
    pub variables: InputValues,
}

#[derive(Default)]
pub struct Executed {
    pub detail: Option<Detail>,
    /// An object of the module's outputs.
    pub outputs: Option<Value>,
    pub failed_assertions: Vec<Diagnostic>,
}

impl Run {
    pub(super) fn prepare(
        &self,
        file: &TestFile,
        base: Context,
        scope: &FileScope<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Prepared> {
        let variables = scope.inputs_of(self, diagnostics);
        let (config, mocks) = providers::supply(
            &base.config,
            (file, self),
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
            targeted: Targeted::evaluate(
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
        (!diagnostics.has_errors()).then_some(Prepared { context, variables })
    }

    /// A [`Detail::State`] in the result is the new state, and must be kept whatever went wrong.
    pub(super) fn execute(
        &self,
        prepared: &Prepared,
        state: &State,
        scope: &FileScope<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Executed {
        let Prepared { context, variables } = prepared;
        let options = PlanOptions {
            mode: self.options.mode,
            variables: variables.clone(),
            targets: self.options.targets.clone(),
            replace: self.options.replace.clone(),
            skip_refresh: self.options.skip_refresh,
            ..PlanOptions::default()
        };
        let planned = crate::plan(context, state, &options);
        let (detail, inspector) = match planned.plan {
            plan if !self.applies => {
                diagnostics.extend(expectations::judge(
                    planned.diagnostics,
                    &self.expected_failures,
                ));
                (
                    plan.map(|plan| Detail::Plan(Box::new(plan), context.config.clone())),
                    planned.inspector,
                )
            }
            Some(plan) if !planned.diagnostics.has_errors() => {
                // Checks are judged by how they end, after the apply.
                diagnostics.extend(
                    planned
                        .diagnostics
                        .into_iter()
                        .filter(|warning| warning.failed_check.is_none()),
                );
                let applied = prepared.apply(&plan);
                diagnostics.extend(expectations::judge(
                    applied.diagnostics,
                    &self.expected_failures,
                ));
                let inspector = Inspector::of_state(
                    context,
                    &applied.state,
                    variables,
                    &mut Diagnostics::new(),
                )
                .ok();
                (Some(Detail::State(Arc::new(applied.state))), inspector)
            }
            _ => {
                diagnostics.extend(
                    planned
                        .diagnostics
                        .into_iter()
                        .map(|diagnostic| self.explain_early_failure(diagnostic)),
                );
                (None, None)
            }
        };
        let mut executed = Executed {
            detail,
            ..Executed::default()
        };
        if !diagnostics.has_errors() && !context.control.is_stopping() {
            let fallback =
                || Inspector::of_state(context, state, variables, &mut Diagnostics::new()).ok();
            self.inspect(
                inspector.or_else(fallback),
                &context.config,
                scope,
                &mut executed,
                diagnostics,
            );
        }
        executed
    }

    fn explain_early_failure(&self, diagnostic: Diagnostic) -> Diagnostic {
        let is_expected = diagnostic.is_error()
            && expectations::is_expected(&diagnostic, &self.expected_failures);
        let help = "This failure was expected, but it came while planning and so prevented the apply. Give the run `command = plan`.";
        diagnostic.maybe_help(is_expected.then(|| help.to_owned()))
    }

    fn inspect(
        &self,
        inspector: Option<Inspector>,
        config: &Config,
        file: &FileScope<'_>,
        executed: &mut Executed,
        diagnostics: &mut Diagnostics,
    ) {
        let Some(module) = inspector.as_ref().map(Inspector::test_scope) else {
            let unchecked = self.asserts.iter().map(|rule| {
                Diagnostic::error("Cannot check an assertion")
                    .detail("The expected failure left no values to check.")
                    .at(rule.span)
            });
            return diagnostics.extend(unchecked);
        };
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
        executed.failed_assertions = self
            .asserts
            .iter()
            .filter_map(|rule| expectations::assert(rule, &scope, diagnostics))
            .collect();
        executed.outputs = Some(outputs);
    }
}

impl Prepared {
    pub fn apply(&self, plan: &Plan) -> crate::ApplyOutcome {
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
