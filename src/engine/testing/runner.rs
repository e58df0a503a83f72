//! Running the runs of a file in order, and destroying what they made.

use std::collections::BTreeMap;
use std::sync::Arc;

use std::time::SystemTime;

use super::run::PreparedRun;
use super::scope::FileScope;
use super::stop::{Stage, Stop};
use super::{Detail, RunResult, Status, TestFile, TestRun, overrides, undeclared};
use crate::plan;
use crate::{Context, PlanOptions};
use planwalk_lang::addr::Name;
use planwalk_lang::config::{Config, RawInputs};
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::eval::functions::{FunctionContext, Phase};
use planwalk_lang::state::State;
use planwalk_lang::value::Value;

pub enum Event<'a> {
    RunStarted(&'a Name),
    RunEnded(&'a RunResult, Option<&'a Detail>),
    TearingDown,
    /// What this run last applied is being destroyed.
    Destroying(&'a Name),
}

pub struct FileResult {
    pub status: Status,
    pub runs: Vec<RunResult>,
    /// About the file as a whole, and from cleaning up.
    pub diagnostics: Diagnostics,
    pub leftovers: Vec<Leftover>,
}

/// A state whose objects could not all be destroyed.
pub struct Leftover {
    /// The last run that applied to it.
    pub run: Name,
    pub state: Arc<State>,
}

pub struct Runner<'a> {
    /// Holds the root module's configuration.
    pub context: &'a Context,
    pub inputs: &'a RawInputs,
    pub stop: &'a Stop,
}

/// A state, and the last run that applied to it.
struct AppliedState {
    key: String,
    run: Name,
    prepared: PreparedRun,
    state: Arc<State>,
}

#[derive(Default)]
struct FileProgress {
    /// In the order in which they were last applied.
    states: Vec<AppliedState>,
    outputs: BTreeMap<Name, Value>,
}

impl Runner<'_> {
    pub fn run_file(&self, file: &TestFile, observe: &dyn Fn(Event<'_>)) -> FileResult {
        let mut result = FileResult {
            status: Status::Skip,
            runs: Vec::new(),
            diagnostics: Diagnostics::new(),
            leftovers: Vec::new(),
        };
        let configs: Vec<_> = file
            .runs
            .iter()
            .filter_map(|run| run.config.as_deref())
            .chain([&*self.context.config])
            .collect();
        overrides::check_targets(&file.overrides, &configs, &mut result.diagnostics);
        result.diagnostics.extend(undeclared::in_file(file));

        let mut progress = FileProgress::default();
        for run in &file.runs {
            let mut outcome = RunResult {
                name: run.name.clone(),
                status: Status::Skip,
                diagnostics: Diagnostics::new(),
                assertions: run.asserts.len(),
                started: SystemTime::now(),
                elapsed: Default::default(),
            };
            let mut detail = None;
            if result.status != Status::Error && !self.stop.is_requested() {
                observe(Event::RunStarted(&run.name));
                (outcome.status, detail) =
                    self.run(file, run, &mut progress, &mut outcome.diagnostics);
                outcome.elapsed = outcome.started.elapsed().unwrap_or_default();
            }
            observe(Event::RunEnded(&outcome, detail.as_ref()));
            result.status = result.status.max(outcome.status);
            result.runs.push(outcome);
        }

        // The variables may use the outputs of any run, so they are checked once all have ended.
        if result.status != Status::Error && !self.stop.is_requested() {
            let root = self.context.config.root();
            let function_context = self.function_context();
            FileScope::new(
                file,
                self.inputs,
                root,
                &progress.outputs,
                &function_context,
            )
            .check_variables(&mut result.diagnostics);
        }

        observe(Event::TearingDown);
        for applied in progress
            .states
            .into_iter()
            .rev()
            .filter(|applied| has_objects(&applied.state))
        {
            observe(Event::Destroying(&applied.run));
            result
                .leftovers
                .extend(self.destroy(applied, &mut result.diagnostics));
        }
        if result.diagnostics.has_errors() || !result.leftovers.is_empty() {
            result.status = Status::Error;
        } else if file.runs.is_empty() {
            result.status = Status::Pass;
        }
        result
    }

    fn function_context(&self) -> FunctionContext {
        FunctionContext {
            phase: Phase::Apply,
            ..FunctionContext::new(self.context.environment.clone())
        }
    }

    fn run(
        &self,
        file: &TestFile,
        run: &TestRun,
        progress: &mut FileProgress,
        diagnostics: &mut Diagnostics,
    ) -> (Status, Option<Detail>) {
        let config = run.config.as_ref().unwrap_or(&self.context.config);
        diagnostics.extend(undeclared::in_run(file, run, config.root()));
        let function_context = self.function_context();
        let scope = FileScope::new(
            file,
            self.inputs,
            config.root(),
            &progress.outputs,
            &function_context,
        );
        let context = Context {
            config: config.clone(),
            control: self.stop.control(Stage::Run),
            ..self.context.clone()
        };
        let Ok(prepared) = run.prepare(file, context, &scope, diagnostics) else {
            return (Status::Error, None);
        };
        let key = state_key(run);
        let earlier = progress.states.iter().find(|applied| applied.key == key);
        let state = earlier
            .map(|applied| applied.state.clone())
            .unwrap_or_default();
        let executed = run.execute(&prepared, &state, &scope, diagnostics);

        let status = if diagnostics.has_errors() || prepared.context.control.is_stopping() {
            Status::Error
        } else if executed.failures.is_empty() {
            Status::Pass
        } else {
            Status::Fail
        };
        diagnostics.extend(executed.failures);
        progress
            .outputs
            .extend(executed.outputs.map(|outputs| (run.name.clone(), outputs)));
        if let Some(Detail::State(state)) = &executed.detail {
            progress.states.retain(|applied| applied.key != key);
            progress.states.push(AppliedState {
                key,
                run: run.name.clone(),
                prepared,
                state: state.clone(),
            });
        }
        (status, executed.detail)
    }

    fn destroy(&self, applied: AppliedState, diagnostics: &mut Diagnostics) -> Option<Leftover> {
        let AppliedState {
            run,
            mut prepared,
            mut state,
            ..
        } = applied;
        prepared.context.control = self.stop.control(Stage::CleanUp);
        prepared.context.config = Arc::new(without_prevent_destroy(&prepared.context.config));
        let options = PlanOptions {
            mode: plan::Mode::Destroy,
            variables: prepared.variables.clone(),
            ..PlanOptions::default()
        };
        let planned = crate::plan(&prepared.context, &state, &options);
        let mut destroy_diagnostics = planned.diagnostics;
        if let Some(plan) = planned.plan
            && !destroy_diagnostics.has_errors()
        {
            let outcome = prepared.apply(&plan);
            destroy_diagnostics = outcome.diagnostics;
            state = Arc::new(outcome.state);
        }
        // The runs have already shown the warnings.
        diagnostics.extend(
            destroy_diagnostics
                .into_iter()
                .filter(|diagnostic| diagnostic.is_error()),
        );
        if !has_objects(&state) {
            return None;
        }
        Some(Leftover { run, state })
    }
}

/// The root module has one state and every other module its own, unless `state_key` says otherwise.
fn state_key(run: &TestRun) -> String {
    let source = || Some(run.module.as_ref()?.0.span.text());
    run.state_key.clone().or_else(source).unwrap_or_default()
}

/// `prevent_destroy` guards real objects, and a test's own must go.
fn without_prevent_destroy(config: &Config) -> Config {
    let mut config = config.clone();
    for node in config.modules.values_mut() {
        let resources = Arc::make_mut(&mut Arc::make_mut(node).module)
            .resources
            .values_mut();
        for resource in resources.filter(|resource| resource.lifecycle.prevent_destroy) {
            Arc::make_mut(resource).lifecycle.prevent_destroy = false;
        }
    }
    config
}

fn has_objects(state: &State) -> bool {
    state
        .instances()
        .any(|(address, _)| address.mode() == planwalk_lang::addr::Mode::Managed)
}
