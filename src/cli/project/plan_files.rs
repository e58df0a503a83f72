//! Saved plans, by their paths in the project.

use std::path::Path;

use planwalk_engine::plan::Plan;
use planwalk_engine::saved_plan;
use planwalk_lang::diag::Diagnostic;

use super::Project;

impl Project {
    pub(crate) fn load_plan(&self, path: &Path) -> Result<Plan, Diagnostic> {
        Plan::decode(&saved_plan::read_file(&self.environment, path)?)
    }

    /// The bytes of the file that `apply` is given, which may be the plan of an estate.
    pub(crate) fn read_plan_file(&self, path: &Path) -> Result<Vec<u8>, Diagnostic> {
        if self.path(path).is_dir() {
            let help = format!(
                "To work in it, run `planwalk -chdir={} apply`.",
                path.display()
            );
            return Err(Diagnostic::error("A directory is not a saved plan").help(help));
        }
        saved_plan::read_file(&self.environment, path)
    }

    pub(crate) fn save_plan(&self, plan: &Plan, path: &Path) -> Result<(), Diagnostic> {
        plan.save(&self.environment, path)
    }
}
