//! The last lines of a run that ends without an apply.

use planwalk_ui::render::Layout;
use planwalk_ui::render::terraform::next_step;
use planwalk_ui::render::terraform::prompts::{self, Approval};

use super::command_line::shell_word;
use super::{Job, Operation};

impl Operation<'_> {
    /// `noun` is what the plan is called, and `done` completes "nothing was" if no round is applied.
    pub(super) fn print_not_approved(
        &self,
        approval: Approval,
        noun: &str,
        done: &str,
        rounds_applied: usize,
    ) {
        let cancelled = prompts::cancelled(approval);
        let (noun, done) = match rounds_applied {
            0 => (noun.to_owned(), done),
            last => (
                format!("{noun} of round {}", last + 1),
                "applied in that round",
            ),
        };
        self.outputs.print(format!(
            "{cancelled}\nThe {noun} was not approved, so nothing was {done}.\n"
        ));
    }

    pub(super) fn print_how_to_apply(&self, job: &Job, noun: &str) {
        let terminal = self.terminal;
        let saved = job.out.as_ref().map(|path| path.to_string_lossy());
        let is_automated = terminal.environment.get("TF_IN_AUTOMATION").is_some();
        let text = match (terminal.layout(), saved) {
            (Layout::Terraform, _) if is_automated => return,
            (Layout::Terraform, saved) => next_step::text(terminal.program(), saved.as_deref()),
            (Layout::Review, Some(path)) => format!(
                "\nThe {noun} is saved. To apply exactly this: {} apply {}\n",
                terminal.program(),
                shell_word(&path)
            ),
            (Layout::Review, None) => return,
        };
        self.outputs.send(|outputs| {
            outputs.flush();
            outputs.print(text);
        });
    }
}
