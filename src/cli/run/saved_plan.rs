//! Applying a saved plan: exactly that plan, to exactly the state that it was made from.

use std::sync::Arc;

use planwalk_engine::PlanOptions;
use planwalk_engine::plan::{Mode, Plan};
use planwalk_engine::provider::Providers;
use planwalk_lang::config;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::files;
use planwalk_remote::backend::StateSession;
use planwalk_ui::app::{Capabilities, Settings};
use planwalk_ui::render::live::LogScope;

use super::destination::holding_data;
use super::operation::free_later;
use super::rounds::{unfinished_rounds, what_remains};
use super::{Gates, Job, Operation};
use crate::cli::project::{ConfigAndInputs, LoadedProject, Needs, Project, origin};
use crate::cli::term::CommandResult;

/// A plan from a file that agrees with the job's flags.
pub(crate) struct SavedPlan {
    plan: Arc<Plan>,
    loaded: ConfigAndInputs,
    /// They are those of today, and not those that the plan was made under.
    gates: Gates,
    /// They are repeated, because whoever applies a plan may not have seen it being made.
    warnings: Diagnostics,
}

impl SavedPlan {
    pub(crate) fn read(
        project: &Project,
        bytes: &[u8],
        job: &Job,
        options: &PlanOptions,
    ) -> Result<Self, Diagnostics> {
        let mut plan = Plan::decode(bytes)?;
        check_applicable(&plan, options)?;
        let gates = Gates::load(project, job)?;
        plan.notes.holding_data = holding_data(&plan, &gates);
        let plan = Arc::new(plan);
        let mut diagnostics = Diagnostics::new();
        let Ok(config) = config::load_snapshot_with_warnings(&plan.sources, &mut diagnostics)
        else {
            return Err(diagnostics);
        };
        let config = Arc::new(config);
        let raw_inputs = project.collect_inputs(&job.flags.engine.variables, &mut diagnostics);
        raw_inputs.report_undeclared(config.root(), &mut diagnostics);
        let inputs = raw_inputs.declared_values(config.root(), &mut diagnostics);
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        Ok(Self {
            plan,
            gates,
            warnings: diagnostics,
            loaded: ConfigAndInputs { config, inputs },
        })
    }

    pub(crate) fn needs(&self) -> Needs {
        self.loaded.config.requirements()
    }

    pub(crate) fn apply(
        self,
        operation: &Operation,
        job: &Job,
        providers: Providers,
        settings: Option<Settings>,
    ) -> CommandResult {
        operation.confirm_saved_plan(&self.gates, &self.plan, &self.loaded.config)?;
        let loaded = LoadedProject::new(self.loaded, providers, None);
        operation
            .outputs
            .send(|outputs| outputs.limit(LogScope::SavedPlan));
        operation.begin_run(
            settings,
            Capabilities {
                stop: true,
                replan: false,
            },
        )?;
        operation.show_protection(&self.gates);
        operation.outputs.report(self.warnings);
        operation.show_provider_logs(loaded.providers());
        let lock = operation.lock_state(&job.flags.engine.state, job.goal.access(), &loaded)?;
        check_current(&self.plan, loaded.providers(), &lock.session)?;
        let mut diagnostics = Diagnostics::new();
        let ready = operation.publish(
            job,
            &self.gates,
            &loaded,
            &lock,
            self.plan,
            &mut diagnostics,
        );
        let Ok(ready) = ready else {
            return Err(diagnostics.into());
        };
        if ready.is_denied() {
            operation.print_plan(&ready);
            return Err(ready.denials.into());
        }
        let (result, outcomes) = operation.apply(job, &loaded, lock, &ready);
        if ready.plan.has_deferred() {
            let advice = match result {
                Ok(_) => what_remains(&ready.plan),
                Err(_) => unfinished_rounds(&ready.plan.replacements_left(&outcomes)),
            };
            operation.outputs.send(move |outputs| outputs.say(&advice));
        }
        free_later(Box::new(ready));
        if operation.was_key_pressed() {
            operation.wait_until_left();
        }
        result
    }
}

impl Operation<'_> {
    /// Removes the file of `-out`, unless that is a device or a link.
    pub(super) fn remove_saved_plan(&self, job: &Job) -> Result<(), Diagnostic> {
        match (job.out.as_ref()).map(|shown| (shown, self.project.path(shown))) {
            Some((shown, path)) if path.is_file() && !path.is_symlink() => {
                files::remove_if_present(&path)
                    .map_err(files::failed("Cannot remove the earlier plan", shown))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn check_current(
    plan: &Plan,
    providers: &Providers,
    session: &StateSession,
) -> Result<(), Diagnostic> {
    let mut origin = origin(providers, session);
    // An attached provider has no package to compare, and stands in for the plan's.
    for (provider, hash) in &plan.origin.providers {
        if providers.is_attached(provider) {
            origin.providers.insert(provider.clone(), hash.clone());
        }
    }
    plan.check_current(&session.state(), &origin)
}

pub(super) fn check_applicable(plan: &Plan, flags: &PlanOptions) -> Result<(), Diagnostic> {
    fn differs<T: PartialEq>(given: &[T], saved: &[T]) -> bool {
        !given.is_empty()
            && (given.iter().any(|it| !saved.contains(it))
                || saved.iter().any(|it| !given.contains(it)))
    }
    let disagreement = [
        (
            flags.mode == Mode::Destroy && plan.mode != Mode::Destroy,
            "-destroy",
        ),
        (
            flags.mode == Mode::RefreshOnly && plan.mode != Mode::RefreshOnly,
            "-refresh-only",
        ),
        (differs(&flags.targets, &plan.targets), "-target"),
        (differs(&flags.excludes, &plan.excludes), "-exclude"),
        (differs(&flags.replace, &plan.replace), "-replace"),
    ];
    let detail = if plan.errored {
        "Planning failed, so the plan is only for reading.".to_owned()
    } else if plan
        .changes
        .iter()
        .any(|change| change.generated_config.is_some())
    {
        "It was made with generated configuration, which needs a review first.".to_owned()
    } else if let Some((_, flag)) = disagreement.into_iter().find(|(differs, _)| *differs) {
        format!("It was not made with this {flag}, and a saved plan is applied as it is.")
    } else {
        return Ok(());
    };
    Err(not_applicable(&detail))
}

pub(super) fn not_applicable(detail: &str) -> Diagnostic {
    Diagnostic::error("The saved plan cannot be applied")
        .detail(detail)
        .help("Make a new plan, and review it.")
}
