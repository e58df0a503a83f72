//! Fixes on the full screen: listing, writing and undoing them.

use std::sync::Arc;

use planwalk_engine::fix::{self, Edits};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::patch::Patch;
use planwalk_lang::state::State;
use planwalk_remote::backend::Saving;
use planwalk_ui::app::review::LastFix;
use planwalk_ui::app::{FixDecision, Refused};
use planwalk_ui::review::EntryId;
use planwalk_ui::text::escape;

use super::background::BackgroundPlan;
use super::fixing_failure::FailureFix;
use super::held_lock::NotLocked;
use super::run_loop::{Step, Waiting};
use super::selection::BACKGROUND_PLAN_TIMEOUT;
use super::{RunLoop, fix_writing};
use crate::report;

#[derive(Default)]
pub(super) struct Fixes {
    /// The ticket of the dialog that is open, and the edits that it shows.
    pub preview: Option<(u64, BackgroundPlan<Option<Edits>>)>,
    pub offer_search: Option<BackgroundPlan<()>>,
    /// What is on offer for the plan that has failed.
    pub of_failure: Option<FailureFix>,
    /// The last write of the state, if the store did not confirm it. It fails the command.
    pub failed_write: Option<Diagnostic>,
    /// The fixes since the last apply, oldest first.
    made: Vec<MadeFix>,
}

/// What it takes to undo a fix.
struct MadeFix {
    patch: Patch,
    /// The state before and after, if the fix edited it.
    states: Option<[Arc<State>; 2]>,
    replace: Vec<ResourceInstance>,
}

impl Fixes {
    /// Cancels what is being planned for a plan that is no longer the current one.
    pub(super) fn cancel_all(&mut self) {
        self.preview = None;
        self.offer_search = None;
        self.of_failure = None;
    }

    pub(super) fn last(&self) -> Option<LastFix> {
        Some(match self.made.last()?.states {
            Some(_) => LastFix::InState,
            None => LastFix::Elsewhere,
        })
    }

    /// The edits that the dialog with this ticket has shown.
    fn take_shown(&mut self, ticket: u64) -> Option<Edits> {
        let (_, plan) = self.preview.take().filter(|it| it.0 == ticket)?;
        plan.wait(BACKGROUND_PLAN_TIMEOUT)?
    }

    pub(super) fn has_replacements(&self) -> bool {
        self.made.iter().any(|fix| !fix.replace.is_empty())
    }
}

impl RunLoop<'_> {
    pub(super) fn decide_on_fix(&mut self, waiting: Waiting, decision: FixDecision) -> Step {
        match decision {
            FixDecision::List { ticket, selected } => self.list_fixes(&waiting, ticket, &selected),
            FixDecision::Preview { ticket, request } => self.preview_fix(&waiting, ticket, request),
            FixDecision::Cancel => self.fixes.preview = None,
            FixDecision::Confirm { ticket } => return self.confirm_fix(waiting, ticket),
            FixDecision::Undo => return self.undo_fix(waiting),
        }
        Step::Wait(waiting)
    }

    fn list_fixes(&self, waiting: &Waiting, ticket: u64, selected: &[EntryId]) {
        let mut menu = fix::Menu::default();
        if let Waiting::Review(ready) = waiting
            && let Ok(plan) = self.plan_to_fix(ready)
            && let Ok((context, state)) = self.context_and_state()
        {
            menu = fix::menu(plan.planned(&context, &state), selected);
        }
        let menu = report::plan::fix_menu(&menu);
        let outputs = &self.operation.outputs;
        outputs.send_to_screen(move |app, _| app.show_fix_menu(ticket, menu));
    }

    /// Writes what the dialog has shown, only if the files and the state are still those that were planned.
    fn confirm_fix(&mut self, waiting: Waiting, ticket: u64) -> Step {
        let Some(edits) = self.fixes.take_shown(ticket) else {
            return self.stay(waiting, "That preview is out of date.");
        };
        match self.lock_if_current() {
            Ok(true) => {}
            Ok(false) => {
                self.operation.refuse(Refused::Writing);
                return Step::Reload { refresh: false };
            }
            Err(NotLocked::Withdrawn) => return self.stay(waiting, "Nothing was written."),
            Err(NotLocked::Failed(errors)) => return self.after_failure_to_lock(errors),
        }
        // What is written now is no edit to tell of, and all is read again anyway.
        self.edits.stop();
        match self.write_fix(edits) {
            Ok(done) => self.tell_of_fix(done),
            Err(error) => self.tell_of_failure("The fix was not made", &error),
        }
        Step::Reload { refresh: false }
    }

    fn write_fix(&mut self, edits: Edits) -> Result<String, Diagnostic> {
        let before = self.opened_state()?.session.state();
        let edited = fix_writing::edited(&before, &edits.state)?;
        let mut done = self.write_with_state(&edits.patch, edited.as_ref())?;
        let after = self.opened_state()?.session.state();
        for address in &edits.replace {
            done += &format!(" Added -replace for {address}.");
        }
        self.options.replace.extend(edits.replace.iter().cloned());
        self.fixes.made.push(MadeFix {
            patch: edits.patch,
            states: edited.map(|_| [before, after]),
            replace: edits.replace,
        });
        Ok(done.trim_start().to_owned())
    }

    fn write_with_state(
        &mut self,
        patch: &Patch,
        state: Option<&State>,
    ) -> Result<String, Diagnostic> {
        let project = self.operation.project;
        let Some(state) = state else {
            return fix_writing::write(project, patch, None);
        };
        if self.job.flags.engine.state.state_out.is_some() {
            return Err(Diagnostic::error("The state cannot be edited here")
                .detail("With -state-out, the next plan would not read what was written."));
        }
        let lock = self.opened_state()?;
        let done = fix_writing::write(project, patch, Some((lock, state)));
        match (&done, lock.session.closing().saving) {
            (Err(error), Saving::NotSaved) => self.fixes.failed_write = Some(error.clone()),
            (Ok(_), _) => self.fixes.failed_write = None,
            (Err(_), _) => {}
        }
        // The next plan reads the state afresh, as after any other command that has edited it.
        self.release_lock();
        done
    }

    /// On an error screen too, since a fix may be what the plan fails on.
    fn undo_fix(&mut self, waiting: Waiting) -> Step {
        let Some(last) = self.fixes.last() else {
            return self.stay(waiting, "There is no fix to undo.");
        };
        if last == LastFix::InState {
            match self.take_lock(true) {
                Ok(()) => {}
                Err(NotLocked::Withdrawn) => return self.stay(waiting, "Nothing was undone."),
                Err(NotLocked::Failed(errors)) => return self.after_failure_to_lock(errors),
            }
        }
        self.edits.check();
        self.edits.stop();
        if let Some(fix) = self.fixes.made.pop() {
            match self.write_reverse(&fix) {
                Ok(done) => self.tell_of_fix(format!("Undid the last fix. {done}")),
                Err(error) => {
                    self.fixes.made.push(fix);
                    self.tell_of_failure("The fix was not undone", &error);
                }
            }
        }
        Step::Reload { refresh: false }
    }

    fn write_reverse(&mut self, fix: &MadeFix) -> Result<String, Diagnostic> {
        let mut earlier = None;
        if let Some([before, after]) = &fix.states {
            let session = &self.opened_state()?.session;
            // The serial does not count, for undoing a later fix has raised it.
            let now = session.state();
            if now.lineage != after.lineage || !now.same_content(after) {
                let error = Diagnostic::error("The state has changed meanwhile");
                let location = session.location();
                return Err(error.detail(format!("{location} is no longer as the fix left it.")));
            }
            earlier = Some(&**before);
        }
        let done = self.write_with_state(&fix.patch.reversed(), earlier)?;
        let kept = self.options.replace.len() - fix.replace.len();
        self.options.replace.truncate(kept);
        Ok(done)
    }

    /// What an apply has built on cannot be undone, and what it has replaced must not be replaced again.
    pub(super) fn settle_fixes(&mut self) {
        let added: usize = self.fixes.made.iter().map(|fix| fix.replace.len()).sum();
        let kept = self.options.replace.len() - added;
        self.options.replace.truncate(kept);
        self.fixes = Fixes::default();
    }

    pub(super) fn stay(&self, waiting: Waiting, notice: &'static str) -> Step {
        let outputs = &self.operation.outputs;
        if matches!(waiting, Waiting::Review(_)) {
            outputs.send_to_screen(|app, _| app.answer(notice));
        } else {
            outputs.send_to_screen(|app, _| app.notify(notice.to_owned()));
            self.offer_for_failure();
        }
        Step::Wait(waiting)
    }

    fn tell_of_fix(&self, done: String) {
        let done = done.trim_end().to_owned();
        let line = format!("{}\n", escape(&done));
        let outputs = &self.operation.outputs;
        outputs.send(|outputs| outputs.print_for_good(line));
        outputs.send_to_screen(|app, _| app.tell_of_fix(done));
    }

    fn tell_of_failure(&self, title: &'static str, error: &Diagnostic) {
        let text = match &error.help {
            Some(help) => format!("{error} {help}"),
            None => error.to_string(),
        };
        let line = format!("{title}. {}\n", escape(&text));
        let outputs = &self.operation.outputs;
        outputs.send(|outputs| outputs.print_for_good(line));
        outputs.send_to_screen(move |app, _| app.tell_of_failure(title, &text));
    }
}
