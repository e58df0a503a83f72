//! Explaining a new plan, and making ready what its apply is to record.

use planwalk_engine::explain::{self, OtherRoots};
use planwalk_engine::plan::{Notes, Plan};
use planwalk_engine::{Context, Inspector, record};
use planwalk_lang::state::State;

use super::destination::{holding_data, notes_on_files};
use super::{Gates, Goal, Job, Operation};
use crate::cli::history::Recording;
use crate::cli::project::Project;
use crate::cli::project::git::{self, Git};

/// Completes a plan that the engine has made. `stored` is always the state that it was made from.
pub(super) struct Annotator<'a> {
    pub project: &'a Project,
    pub job: &'a Job,
    pub gates: &'a Gates,
    pub has_screen: bool,
    /// Present for a root of an estate.
    pub other_roots: Option<&'a OtherRoots>,
}

impl Operation<'_> {
    pub(super) fn annotator<'a>(&'a self, job: &'a Job, gates: &'a Gates) -> Annotator<'a> {
        Annotator {
            project: self.project,
            job,
            gates,
            has_screen: self.has_screen(),
            other_roots: None,
        }
    }
}

impl Annotator<'_> {
    /// Fills in what the engine cannot know.
    pub(super) fn add_notes(&self, plan: &mut Plan, stored: &State) {
        plan.notes = Notes {
            providers: std::mem::take(&mut plan.notes.providers),
            offers: std::mem::take(&mut plan.notes.offers),
            holding_data: holding_data(plan, self.gates),
            ..notes_on_files(self.project, self.job, stored)
        };
    }

    pub(super) fn add_causes(
        &self,
        plan: &mut Plan,
        context: &Context,
        inspector: &Inspector,
        stored: &State,
    ) {
        let Self { job, gates, .. } = *self;
        let environment = &self.project.environment;
        record::carry_over(plan, stored);
        // The screen can save any plan that it shows.
        let is_only_read =
            matches!(job.goal, Goal::Plan { .. }) && job.out.is_none() && !self.has_screen;
        if gates.keeps_record && !is_only_read {
            let run = record::Run {
                variable_files: self.project.variable_files(&job.flags.engine.variables),
                commit: git::commit(environment),
            };
            record::prepare(plan, context, inspector, run);
        }
        let will_be_kept = gates.keeps_record
            && matches!(job.goal, Goal::Apply { .. })
            && Recording::keeps_review(plan);
        if job.plan_will_be_read(gates) || will_be_kept {
            let git = Git(environment);
            explain::explain(plan, context, inspector, stored, &git, self.other_roots);
        }
    }
}
