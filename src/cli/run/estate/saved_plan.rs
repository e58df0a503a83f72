//! Saving an estate's plan, reading it, and applying exactly that plan.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use planwalk_engine::PlanOptions;
use planwalk_engine::estate::UpstreamSecrets;
use planwalk_engine::plan::Plan;
use planwalk_engine::saved_plan::{SavedEstate, SavedRoot, SavedRootPlan};
use planwalk_lang::config;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_ui::app::{Capabilities, Settings};
use planwalk_ui::document;
use planwalk_ui::estate::Standing;
use planwalk_ui::render::{self, live::LogScope};
use planwalk_ui::review::Review;

use super::locking::lock_roots;
use super::root_run::Shared;
use super::rounds::{MORE_REMAIN, Rounds};
use super::run_loop::{Round, refuse_flags_for_one_root};
use super::view::{self, EstateView};
use super::{EstatePlan, PlannedRoot, RootPlan};
use crate::cli::estate::{Estate, root_diagnostics};
use crate::cli::flags::VariableFlags;
use crate::cli::project::{ConfigAndInputs, Project};
use crate::cli::run::destination::holding_data;
use crate::cli::run::saved_plan::{check_applicable, not_applicable};
use crate::cli::run::{Gates, Job, Operation};
use crate::cli::term::{CommandResult, Exit, Failure};
use crate::report;

/// An estate's plan from a file. The id of each root is its index.
pub(crate) struct SavedEstatePlan {
    plan: EstatePlan,
    /// Each root's path and workspace.
    places: Vec<(String, String)>,
}

impl Round {
    pub(super) fn save(&self, project: &Project, path: &Path) -> Result<(), Diagnostic> {
        let plan = &self.plan;
        let mut roots = Vec::new();
        for root in &plan.roots {
            let plan = match (&root.planned, &root.standing) {
                (Some(planned), _) => {
                    SavedRootPlan::planned(&planned.plan, planned.secrets.texts().clone())?
                }
                (None, Standing::Locked) => SavedRootPlan::Locked,
                (None, Standing::Blocked { by }) => SavedRootPlan::Blocked { by: by.clone() },
                (None, Standing::Postponed) => SavedRootPlan::Postponed,
                (None, Standing::Stopped) => SavedRootPlan::Stopped,
                (None, _) => SavedRootPlan::Failed,
            };
            let place = &self.estate.roots[root.id];
            roots.push(SavedRoot {
                name: root.name.clone(),
                path: place.path.clone(),
                workspace: place.workspace.clone(),
                needs: root.needs.clone(),
                plan,
            });
        }
        let saved = SavedEstate::new(
            plan.id.clone(),
            roots,
            &plan.still_used,
            plan.warnings.clone(),
        );
        saved.save(&project.environment, path)
    }
}

impl SavedEstatePlan {
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Diagnostics> {
        let saved = SavedEstate::decode(bytes)?;
        let still_used = saved.still_used();
        let (mut roots, mut places) = (Vec::new(), Vec::new());
        for (id, root) in saved.roots.into_iter().enumerate() {
            let (standing, planned) = read_root(root.plan)?;
            places.push((root.path, root.workspace));
            roots.push(RootPlan {
                id,
                name: root.name,
                needs: root.needs,
                standing,
                planned,
            });
        }
        let plan = EstatePlan {
            id: saved.id,
            roots,
            still_used,
            warnings: saved.warnings,
        };
        Ok(Self { plan, places })
    }

    pub(crate) fn review(&self) -> Review {
        view::review::of(&self.plan, vec![Vec::new(); self.places.len()], false)
    }

    pub(crate) fn review_for_screen(&self) -> Review {
        view::review::of(&self.plan, vec![Vec::new(); self.places.len()], true)
    }

    /// Each root's document, as `show -json` prints it. That takes the roots' providers.
    pub(crate) fn documents(
        &self,
        project: &Project,
        variables: &VariableFlags,
    ) -> Result<BTreeMap<&str, document::Plan>, Diagnostics> {
        let estate = Estate::open(project, &self.places, variables)?;
        let shared = Some(Arc::default());
        let mut documents = BTreeMap::new();
        for (root, root_plan) in estate.roots.into_iter().zip(&self.plan.roots) {
            let Some(PlannedRoot { shown, config, .. }) = &root_plan.planned else {
                let errored = root_plan.standing != Standing::Postponed;
                documents.insert(&*root_plan.name, report::plan::document_of_no_plan(errored));
                continue;
            };
            let project = Project {
                shared_providers: shared.clone(),
                ..root.project
            };
            let installed = project
                .providers(&config.requirements(), Some(&shown.prior_state))
                .map_err(|errors| root_diagnostics::named(&[(root.name, errors)]))?;
            let document = report::plan::document(shown, config, &installed.providers)?;
            documents.insert(&*root_plan.name, document);
        }
        Ok(documents)
    }

    pub(crate) fn apply(
        mut self,
        operation: &Operation,
        job: &Job,
        options: &PlanOptions,
        settings: Option<Settings>,
    ) -> CommandResult {
        refuse_flags_for_one_root(job)?;
        self.check_applicable(options)?;
        let estate = self.open(operation.project, job)?;
        self.confirm_protected(operation)?;
        (operation.outputs).send(|outputs| outputs.limit(LogScope::SavedPlan));
        let capabilities = Capabilities {
            stop: true,
            replan: false,
        };
        operation.begin_run(settings, capabilities)?;
        let view = EstateView::new(operation, job, &estate);
        let round = Round {
            shared: Shared::of_run(operation, job, &view, &Arc::default()),
            plan: self.plan,
            review: None,
            estate,
            view,
        };
        let providers = round.shared.providers.clone();
        let result = apply_round(operation, job, round);
        providers.shut_down();
        result
    }

    fn check_applicable(&self, options: &PlanOptions) -> Result<(), Diagnostic> {
        if self.plan.has_failures() {
            let detail = "Some roots could not be planned, so the plan is only for reading.";
            return Err(not_applicable(detail));
        }
        for (_, planned) in self.plan.planned() {
            check_applicable(&planned.plan, options)?;
        }
        Ok(())
    }

    /// The roots with the configurations of the file, and the gates and variables of today.
    fn open(&mut self, project: &Project, job: &Job) -> Result<Estate, Diagnostics> {
        if let Some(forced) = &project.forced_workspace
            && let Some((path, other)) = self.places.iter().find(|(_, it)| it != forced)
        {
            let detail =
                format!("TF_WORKSPACE is {forced:?}, and it has {path:?} in workspace {other:?}.");
            return Err(not_applicable(&detail).into());
        }
        let mut estate = Estate::open(project, &self.places, &job.flags.engine.variables)?;
        for (root, root_plan) in estate.roots.iter_mut().zip(&mut self.plan.roots) {
            let Some(planned) = &mut root_plan.planned else {
                continue;
            };
            let mut diagnostics = Diagnostics::new();
            let raw_inputs = root
                .project
                .collect_inputs(&root.variables, &mut diagnostics);
            let inputs = raw_inputs.declared_values(planned.config.root(), &mut diagnostics);
            root.loaded = Some(diagnostics.into_result(ConfigAndInputs {
                config: planned.config.clone(),
                inputs,
            })?);
            let gates = Gates::load(&root.project, job)?;
            planned.protected_name = gates.protections.name_of(&root.workspace);
            Arc::make_mut(&mut planned.shown).notes.holding_data =
                holding_data(&planned.plan, &gates);
        }
        Ok(estate)
    }

    /// A saved plan was approved when it was made, but a protected workspace still needs its name.
    fn confirm_protected(&self, operation: &Operation) -> Result<(), Diagnostic> {
        match self.plan.protected_name() {
            Some(name) if !operation.terminal.is_confirmed(&name) => {
                let summary = render::plan::summary(&self.review(), false);
                (operation.terminal).confirm_protected(&name, "Apply the saved plan?", &summary)
            }
            _ => Ok(()),
        }
    }
}

fn read_root(saved: SavedRootPlan) -> Result<(Standing, Option<PlannedRoot>), Diagnostics> {
    let standing = match saved {
        SavedRootPlan::Planned {
            file,
            secrets: texts,
        } => {
            let plan = Plan::decode(&file)?;
            let config = Arc::new(config::load_snapshot(&plan.sources)?);
            let mut secrets = UpstreamSecrets::default();
            secrets.add_texts(texts);
            let planned = PlannedRoot::new(plan, config, secrets);
            return Ok((Standing::Planned, Some(planned)));
        }
        SavedRootPlan::Failed => Standing::Failed,
        SavedRootPlan::Locked => Standing::Locked,
        SavedRootPlan::Blocked { by } => Standing::Blocked { by },
        SavedRootPlan::Postponed => Standing::Postponed,
        SavedRootPlan::Stopped => Standing::Stopped,
    };
    Ok((standing, None))
}

fn apply_round(operation: &Operation, job: &Job, mut round: Round) -> CommandResult {
    for root in &round.plan.roots {
        round.view.set_standing(root.id, root.standing.clone());
    }
    let locked = lock_roots(&round.shared, job, &round.estate, &round.plan)
        .map_err(|outdated| outdated.report(&round.shared, &round.plan))?;
    for (root, locked) in round.plan.roots.iter_mut().zip(&locked.roots) {
        if let (Some(planned), Ok(locked)) = (&mut root.planned, locked) {
            planned.judge(&locked.gates, &locked.lock.session.state());
        }
    }
    round.review = round.view.publish(operation, &round.plan);
    if round.plan.is_denied() {
        round.view.print_plan(round.review.as_ref());
        return Err(round.deny());
    }
    let ends = round.apply(operation, job, locked)?;
    // A root that the file itself leaves for the next round is no failure.
    let mut roots = round.plan.roots.iter().zip(&ends);
    let is_complete = roots.all(|(root, end)| match &end.standing {
        Standing::Postponed => root.planned.is_none(),
        end => *end == Standing::Applied,
    });
    if is_complete && round.plan.has_deferred() {
        operation.outputs.send(|outputs| outputs.say(MORE_REMAIN));
    }
    let mut rounds = Rounds::default();
    rounds.note_replacements(&round.plan, &ends);
    (operation.outputs).report(Diagnostics::from_iter(rounds.lost_replacements()));
    if operation.was_key_pressed() {
        operation.wait_until_left();
    }
    if !is_complete {
        return Err(Failure::already_shown());
    }
    Ok(Exit::Success)
}
