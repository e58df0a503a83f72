//! Explaining a new plan, and making ready what its apply is to record.

use planwalk_engine::plan::Plan;
use planwalk_engine::{Context, Inspector, explain, record};
use planwalk_lang::state::State;

use super::{Gates, Goal, Job, Operation};
use crate::cli::history::Recording;
use crate::cli::project::git::{self, Git};

impl Operation<'_> {
    /// `stored` is the state that the plan was made from.
    pub(super) fn add_causes(
        &self,
        plan: &mut Plan,
        job: &Job,
        gates: &Gates,
        context: &Context,
        inspector: &Inspector,
        stored: &State,
    ) {
        let environment = &self.project.environment;
        record::carry_over(plan, stored);
        // The screen can save any plan that it shows.
        let is_only_read =
            matches!(job.goal, Goal::Plan { .. }) && job.out.is_none() && !self.has_screen();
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
            explain::explain(plan, context, inspector, stored, &Git(environment));
        }
    }
}
