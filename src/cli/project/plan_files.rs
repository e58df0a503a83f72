//! Saved plans, by their paths in the project.

use std::path::Path;

use planwalk_engine::plan::Plan;
use planwalk_lang::diag::Diagnostic;

use super::Project;

impl Project {
    pub(crate) fn load_plan(&self, path: &Path) -> Result<Plan, Diagnostic> {
        Plan::load(&self.environment, path)
    }

    pub(crate) fn save_plan(&self, plan: &Plan, path: &Path) -> Result<(), Diagnostic> {
        plan.save(&self.environment, path)
    }
}
