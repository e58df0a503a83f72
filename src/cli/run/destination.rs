//! Saying where a plan applies, and guarding against its being the wrong place.

use planwalk_engine::plan::{Notes, Plan};
use planwalk_lang::config::Config;
use planwalk_lang::diag::Diagnostic;
use planwalk_ui::render::{self, Layout};

use super::next::Next;
use super::planning::ReadyPlan;
use super::state_lock::StateLock;
use super::{Gates, Goal, Job, Operation, RunLoop};
use crate::cli::project::LoadedProject;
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

impl Operation<'_> {
    /// Fills in what the engine cannot know of a new plan.
    pub(super) fn annotate(&self, plan: &mut Plan, job: &Job, gates: &Gates, lock: &StateLock) {
        plan.notes = Notes {
            providers: std::mem::take(&mut plan.notes.providers),
            offers: std::mem::take(&mut plan.notes.offers),
            holding_data: holding_data(plan, gates),
            ..self.notes_on_files(job, lock)
        };
    }

    fn notes_on_files(&self, job: &Job, lock: &StateLock) -> Notes {
        let project = self.project;
        let variable_files = project.variable_files(&job.flags.engine.variables);
        Notes {
            automatic_files: project.automatic_variable_files(),
            last_variable_files: project.other_last_files(&variable_files, &lock.session.state()),
            variable_files,
            ..Notes::default()
        }
    }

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
        let (origin, notes) = (loaded.origin(&lock.session), self.notes_on_files(job, lock));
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

    /// Puts up for approval a plan that `-auto-approve` does not cover after all.
    pub(super) fn guard_protected(&self, next: Next, ready: &ReadyPlan) -> Next {
        let is_unasked = next == Next::Apply
            && ready.plan.has_changes()
            && matches!(self.job.goal, Goal::Apply { .. });
        if !is_unasked || !self.lacks_confirmation() {
            next
        } else if self.operation.has_screen() {
            Next::Review
        } else if self.operation.terminal.has_person_to_ask() {
            Next::Ask
        } else {
            Next::CannotAsk
        }
    }

    pub(super) fn cannot_ask(&self, ready: &ReadyPlan) -> Diagnostic {
        match self.protected_name(ready) {
            Some(name) if self.job.goal == (Goal::Apply { auto_approve: true }) => {
                self.operation.terminal.not_confirmed(&name)
            }
            _ => Diagnostic::error("The plan needs approval")
                .detail("Questions are switched off, so nothing was changed.")
                .help("Apply a saved plan, or add -auto-approve."),
        }
    }
}
