//! Asking for approval on standard input, where there is no full screen.

use planwalk_engine::plan::Mode;
use planwalk_lang::diag::Diagnostic;
use planwalk_remote::backend::DEFAULT_WORKSPACE;
use planwalk_ui::app::Decision;
use planwalk_ui::render::terraform::prompts::{self, Approval};

use super::RunLoop;
use super::planning::ReadyPlan;
use crate::cli::term;

impl RunLoop<'_> {
    /// Another thread reads the answer, so that a signal can end the wait.
    pub(super) fn ask_for_approval(&self, ready: &ReadyPlan) -> Result<(), Diagnostic> {
        if self
            .operation
            .outputs
            .call(|outputs| outputs.flush())
            .recv()
            .is_err()
        {
            return Err(
                Diagnostic::error("The plan could not be shown").detail("Nothing was changed.")
            );
        }
        let workspace = Some(ready.plan.origin.workspace.as_str());
        let workspace = workspace.filter(|name| *name != DEFAULT_WORKSPACE);
        let name = self.protected_name(ready);
        let question = prompts::approval(approval_of(ready), workspace, name.as_deref());
        let decisions = self.operation.decision_sender();
        let plan = ready.plan.id.clone();
        let ask = move || {
            let answer = term::ask(&question);
            decisions.send(match answer.as_deref() {
                Some(answer) if answer == name.as_deref().unwrap_or("yes") => {
                    Decision::Approve { plan }
                }
                _ => Decision::Quit,
            });
        };
        match std::thread::Builder::new().name("prompt".into()).spawn(ask) {
            Ok(_) => Ok(()),
            Err(error) => Err(Diagnostic::error("Cannot ask for approval").detail(format!(
                "A thread could not be started: {error}. Nothing was changed."
            ))),
        }
    }
}

pub(super) fn approval_of(ready: &ReadyPlan) -> Approval {
    match ready.plan.mode {
        Mode::Normal => Approval::Apply,
        Mode::Destroy => Approval::Destroy,
        Mode::RefreshOnly => Approval::RefreshOnly,
    }
}
