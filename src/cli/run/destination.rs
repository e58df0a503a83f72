//! Saying where a plan applies, and guarding against its being the wrong place.

use planwalk_engine::plan::{Notes, Plan};
use planwalk_lang::config::Config;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_ui::render::{self, Layout};

use super::next::Next;
use super::planning::ReadyPlan;
use super::state_lock::StateLock;
use super::{Gates, Goal, Job, Operation, RunLoop};
use crate::cli::project::{LoadedProject, Project};
use crate::report;

/// The objects that a plan destroys, and that the project file says hold data.
pub(super) fn holding_data(plan: &Plan, gates: &Gates) -> Vec<String> {
    let mut holding_data = Vec::new();
    for change in &plan.changes {
        let destroys = change.action.destroys();
        let address = &change.address.instance;
        // An object that moves and is replaced at once still holds what it did.
        let mut addresses = change.previous_address.iter().chain([address]);
        if destroys && addresses.any(|it| gates.holds_data.iter().any(|rule| rule.covers(it))) {
            holding_data.push(address.to_string());
        }
    }
    holding_data
}

pub(super) fn notes_on_files(project: &Project, job: &Job, stored: &State) -> Notes {
    let variable_files = project.variable_files(&job.flags.engine.variables);
    Notes {
        automatic_files: project.automatic_variable_files(),
        last_variable_files: project.other_last_files(&variable_files, stored),
        variable_files,
        ..Notes::default()
    }
}

impl Operation<'_> {
    /// Tells the screen whether the workspace is protected, which is known before any lock.
    pub(super) fn show_protection(&self, gates: &Gates) {
        let workspace = self.workspace();
        let is_protected = workspace.is_ok_and(|name| gates.protections.name_of(name).is_some());
        self.outputs
            .send_to_screen(move |app, _| app.set_protected(is_protected));
    }

    /// Tells the screen what is known before planning, which is all but the providers.
    pub(super) fn expect_destination(&self, job: &Job, loaded: &LoadedProject, lock: &StateLock) {
        if !self.has_screen() {
            return;
        }
        let origin = loaded.origin(&lock.session);
        let notes = notes_on_files(self.project, job, &lock.session.state());
        let destination = report::plan::destination(&origin, &notes, &[], &loaded.config);
        self.outputs
            .send_to_screen(|app, _| app.expect_destination(destination));
    }

    /// Names a plan's destination in the header. Where no review will be printed with a notice of
    /// other variables files, this warns of them.
    pub(super) fn show_destination(&self, job: &Job, gates: &Gates, plan: &Plan, config: &Config) {
        let destination =
            report::plan::destination(&plan.origin, &plan.notes, &plan.changes, config);
        let prints_notices = self.terminal.layout() == Layout::Review
            && !job.flags.output.json
            && job.goal != Goal::ApplySaved
            && !plan.errored;
        if let Some(difference) = destination.files_difference()
            && !prints_notices
        {
            let warning = Diagnostic::warning("Other variables files than in the last apply");
            self.outputs
                .report(warning.detail(format!("Check the workspace: {difference}")));
        }
        self.show_protection(gates);
        self.outputs
            .send_to_screen(|app, _| app.set_destination(destination));
    }

    /// A saved plan was approved when it was made, but a protected workspace still needs its name.
    pub(super) fn confirm_saved_plan(
        &self,
        gates: &Gates,
        plan: &Plan,
        config: &Config,
    ) -> Result<(), Diagnostic> {
        let workspace = &plan.origin.workspace;
        match gates.protections.name_of(workspace) {
            Some(name) if plan.has_changes() && !self.terminal.is_confirmed(&name) => {
                let summary = render::plan::summary(&report::plan::review(plan, config), false);
                let headline = format!("Apply the saved plan in workspace {workspace:?}?");
                self.terminal.confirm_protected(&name, &headline, &summary)
            }
            _ => Ok(()),
        }
    }

    /// Puts up for approval a plan with changes that `-auto-approve` does not cover after all.
    pub(super) fn guard_protected(&self, job: &Job, next: Next, name: Option<&str>) -> Next {
        let is_unasked = next == Next::Apply && matches!(job.goal, Goal::Apply { .. });
        if !is_unasked || name.is_none_or(|name| self.terminal.is_confirmed(name)) {
            next
        } else if self.has_screen() {
            Next::Review
        } else if self.terminal.has_person_to_ask() {
            Next::Ask
        } else {
            Next::CannotAsk
        }
    }

    pub(super) fn cannot_ask(&self, job: &Job, protected_name: Option<String>) -> Diagnostic {
        match protected_name {
            Some(name) if job.goal == (Goal::Apply { auto_approve: true }) => {
                self.terminal.not_confirmed(&name)
            }
            _ => Diagnostic::error("The plan needs approval")
                .detail("Questions are switched off, so nothing was changed.")
                .help("Apply a saved plan, or add -auto-approve."),
        }
    }
}

impl RunLoop<'_> {
    /// What must be typed to approve the plan, if its workspace is protected.
    pub(super) fn protected_name(&self, ready: &ReadyPlan) -> Option<String> {
        self.gates.protections.name_of(&ready.plan.origin.workspace)
    }

    /// In a protected workspace, `-auto-approve` holds only if the environment gives the name.
    pub(super) fn lacks_confirmation(&self) -> bool {
        let workspace = self.operation.workspace().ok();
        let name = workspace.and_then(|workspace| self.gates.protections.name_of(workspace));
        name.is_some_and(|name| !self.operation.terminal.is_confirmed(&name))
    }
}
