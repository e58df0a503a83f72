//! Asking for approval on standard input, where there is no full screen.

use planwalk_engine::plan::Mode;
use planwalk_lang::diag::Diagnostic;
use planwalk_remote::backend::DEFAULT_WORKSPACE;
use planwalk_ui::app::Decision;
use planwalk_ui::render::terraform::prompts::{self, Approval};

use super::Operation;
use super::next::Audience;
use crate::cli::term;

impl Operation<'_> {
    pub(super) fn audience(&self) -> Audience {
        if self.has_screen() {
            Audience::Screen
        } else if self.terminal.may_ask() {
            Audience::Prompt
        } else {
            Audience::Nobody
        }
    }

    /// Another thread reads the answer, so that a signal can end the wait. `name` is what must be
    /// typed, if a workspace is protected.
    pub(super) fn ask_for_approval(
        &self,
        plan_id: &str,
        approval: Approval,
        workspace: Option<&str>,
        name: Option<String>,
    ) -> Result<(), Diagnostic> {
        if self.outputs.call(|outputs| outputs.flush()).recv().is_err() {
            return Err(
                Diagnostic::error("The plan could not be shown").detail("Nothing was changed.")
            );
        }
        let workspace = workspace.filter(|name| *name != DEFAULT_WORKSPACE);
        let question = prompts::approval(approval, workspace, name.as_deref());
        let decisions = self.decision_sender();
        let plan = plan_id.to_owned();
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

pub(super) fn approval_of(mode: Mode) -> Approval {
    match mode {
        Mode::Normal => Approval::Apply,
        Mode::Destroy => Approval::Destroy,
        Mode::RefreshOnly => Approval::RefreshOnly,
    }
}
