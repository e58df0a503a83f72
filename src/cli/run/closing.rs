//! The last lines of a run that ends without an apply.

use planwalk_ui::render::Layout;
use planwalk_ui::render::terraform::{next_step, prompts};

use super::RunLoop;
use super::approval::approval_of;
use super::command_line::shell_word;
use super::planning::ReadyPlan;

impl RunLoop<'_> {
    pub(super) fn print_not_approved(&self, ready: &ReadyPlan) {
        let cancelled = prompts::cancelled(approval_of(ready));
        let is_fixed = self.fixes.last().is_some();
        let done = if is_fixed { "applied" } else { "changed" };
        self.operation.outputs.print(format!(
            "{cancelled}\nThe {} was not approved, so nothing was {done}.\n",
            ready.noun()
        ));
    }

    pub(super) fn print_how_to_apply(&self, ready: &ReadyPlan) {
        if !ready.plan.has_changes() {
            return;
        }
        let terminal = self.operation.terminal;
        let saved = self.job.out.as_ref().map(|path| path.to_string_lossy());
        let is_automated = terminal.environment.get("TF_IN_AUTOMATION").is_some();
        let text = match (terminal.layout(), saved) {
            (Layout::Terraform, _) if is_automated => return,
            (Layout::Terraform, saved) => next_step::text(terminal.program(), saved.as_deref()),
            (Layout::Review, Some(path)) => format!(
                "\nThe {} is saved. To apply exactly this: {} apply {}\n",
                ready.noun(),
                terminal.program(),
                shell_word(&path)
            ),
            (Layout::Review, None) => return,
        };
        self.operation.outputs.send(|outputs| {
            outputs.flush();
            outputs.print(text);
        });
    }
}
