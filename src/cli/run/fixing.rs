//! Fixes on the review screen: listing, previewing, writing and undoing them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use planwalk_engine::Context;
use planwalk_engine::fix::{self, Edits, Planned};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::patch::Patch;
use planwalk_lang::state::State;
use planwalk_ui::app::review::LastFix;
use planwalk_ui::app::{FixDecision, Refused};
use planwalk_ui::review::{EntryId, FixPreview, FixRequest};
use planwalk_ui::text::escape;

use super::background::BackgroundPlan;
use super::fix_preview::Proposal;
use super::held_lock::NotLocked;
use super::planning::ReadyPlan;
use super::reviewing::review_of;
use super::run_loop::{Step, Waiting};
use super::selection::BACKGROUND_PLAN_TIMEOUT;
use super::{RunLoop, fix_preview, fix_writing};
use crate::report;

#[derive(Default)]
pub(super) struct Fixes {
    /// The ticket of the dialog that is open, and the edits that it shows.
    pub preview: Option<(u64, BackgroundPlan<Option<Edits>>)>,
    pub offer_search: Option<BackgroundPlan<()>>,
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
    }

    pub(super) fn last(&self) -> Option<LastFix> {
        Some(match self.made.last()?.states {
            Some(_) => LastFix::InState,
            None => LastFix::Elsewhere,
        })
    }

    /// The edits that the dialog with this ticket has shown.
    pub(super) fn take_shown(&mut self, ticket: u64) -> Option<Edits> {
        let (_, plan) = self.preview.take().filter(|it| it.0 == ticket)?;
        plan.wait(BACKGROUND_PLAN_TIMEOUT)?
    }

    pub(super) fn has_replacements(&self) -> bool {
        self.made.iter().any(|fix| !fix.replace.is_empty())
    }
}

impl RunLoop<'_> {
    pub(super) fn decide_on_fix(&mut self, ready: ReadyPlan, decision: FixDecision) -> Step {
        match decision {
            FixDecision::List { ticket, selected } => self.list_fixes(&ready, ticket, &selected),
            FixDecision::Preview { ticket, request } => self.preview_fix(&ready, ticket, request),
            FixDecision::PreviewConfig { .. } => {}
            FixDecision::Cancel => self.fixes.preview = None,
            FixDecision::Confirm { ticket } => return self.confirm_fix(ready, ticket),
            FixDecision::Undo => return self.undo_fix(Waiting::Review(ready)),
        }
        Step::Wait(Waiting::Review(ready))
    }

    fn list_fixes(&self, ready: &ReadyPlan, ticket: u64, selected: &[EntryId]) {
        let mut menu = fix::Menu::default();
        if let (Ok(lock), Some(inspector)) = (self.opened_state(), &ready.inspector) {
            let flags = &self.job.flags.engine;
            let planned = Planned {
                context: &self.operation.engine_context(flags, &self.loaded, lock),
                state: &lock.session.state(),
                options: &self.plan_options(),
                plan: &ready.plan,
                inspector,
            };
            menu = fix::menu(planned, selected);
        }
        let menu = report::plan::fix_menu(&menu);
        let outputs = &self.operation.outputs;
        outputs.send_to_screen(move |app, _| app.show_fix_menu(ticket, menu));
    }

    /// Plans a fix in the background, and sends the result only to the dialog.
    fn preview_fix(&mut self, ready: &ReadyPlan, ticket: u64, request: FixRequest) {
        self.fixes.preview = None;
        let outputs = self.operation.outputs.clone();
        let answer = move |result: Result<_, Diagnostics>| {
            let result = result.map_err(|errors| report::plan::refusal(&errors));
            outputs.send_to_screen(move |app, _| app.show_fix(ticket, result));
        };
        let (gates, answer_from_thread) = (self.gates.clone(), answer.clone());
        let start = || {
            let request = report::plan::engine_request(request)?;
            let current = review_of(ready)?.clone();
            self.start_on_plan(ready, move |planned| {
                let propose = || fix_preview::propose(planned, &current, &gates, &request);
                propose_and_answer(planned.context, propose, answer_from_thread)
            })
        };
        match start() {
            Ok(plan) => self.fixes.preview = Some((ticket, plan)),
            Err(error) => answer(Err(error.into())),
        }
    }

    pub(super) fn start_on_plan<T: Send + 'static>(
        &self,
        ready: &ReadyPlan,
        work: impl FnOnce(Planned) -> T + Send + 'static,
    ) -> Result<BackgroundPlan<T>, Diagnostic> {
        let missing = || Diagnostic::internal("A plan reached the screen without its values.");
        let inspector = ready.inspector.clone().ok_or_else(missing)?;
        let (options, plan) = (self.plan_options(), ready.plan.clone());
        self.start_in_background(move |context, state| {
            work(Planned {
                context,
                state,
                options: &options,
                plan: &plan,
                inspector: &inspector,
            })
        })
    }

    /// Writes what the dialog has shown, only if the files and the state are still those that were planned.
    fn confirm_fix(&mut self, ready: ReadyPlan, ticket: u64) -> Step {
        let Some(edits) = self.fixes.take_shown(ticket) else {
            return self.stay(Waiting::Review(ready), "That preview is out of date.");
        };
        if !self.edits.check() {
            match self.take_lock(true) {
                Ok(()) => {}
                Err(NotLocked::Withdrawn) => {
                    return self.stay(Waiting::Review(ready), "Nothing was written.");
                }
                Err(NotLocked::Failed(errors)) => return self.after_failure_to_lock(errors),
            }
        }
        // The files are checked again, because the wait for the lock may have been long.
        if self.has_state_moved || self.edits.check() {
            self.refuse(Refused::Writing);
            return Step::Reload { refresh: false };
        }
        self.write_and_plan(edits)
    }

    pub(super) fn write_and_plan(&mut self, edits: Edits) -> Step {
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
        let done = fix_writing::write(project, patch, Some((self.opened_state()?, state)));
        // The next plan reads the state afresh, as after any other command that has edited it.
        self.release_lock();
        done
    }

    /// On an error screen too, since a fix may be what the plan fails on.
    pub(super) fn undo_fix(&mut self, waiting: Waiting) -> Step {
        let Some(last) = self.fixes.last() else {
            return self.stay(waiting, "There is no fix to undo.");
        };
        if last == LastFix::InState {
            let is_reviewed = matches!(waiting, Waiting::Review(_));
            if !is_reviewed && self.is_protected() {
                return self.stay(waiting, "A protected state is edited only from the review.");
            }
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
        let is_reviewed = matches!(waiting, Waiting::Review(_));
        self.operation.outputs.send_to_screen(move |app, _| {
            if is_reviewed {
                app.answer(notice)
            } else {
                app.notify(notice.to_owned())
            }
        });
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
        let text = error.to_string();
        let outputs = &self.operation.outputs;
        outputs.send_to_screen(move |app, _| app.tell_of_failure(title, &text));
    }
}

/// Gives the dialog its preview, unless it has been closed, and keeps the edits for its confirmation.
pub(super) fn propose_and_answer(
    context: &Context,
    propose: impl FnOnce() -> Result<Proposal, Diagnostics>,
    answer: impl FnOnce(Result<FixPreview, Diagnostics>),
) -> Option<Edits> {
    let crash = |_| Err(Diagnostic::internal("Planning the fix crashed.").into());
    let (result, edits) = match catch_unwind(AssertUnwindSafe(propose)).unwrap_or_else(crash) {
        Ok(proposal) => (Ok(proposal.preview), Some(proposal.edits)),
        Err(errors) => (Err(errors), None),
    };
    if !context.control.is_stopping() {
        answer(result);
    }
    edits
}
