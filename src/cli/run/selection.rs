//! Skipping or keeping changes on the review screen.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use planwalk_engine::choice::{self, Preview, SelectionFlags};
use planwalk_engine::{Choices, Context};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_ui::review::Choice;

use super::RunLoop;
use super::background::{BackgroundPlan, BackgroundThreads};
use super::planning::ReadyPlan;
use crate::report;

/// How long the review waits for the result of a background plan that it needs.
pub(super) const BACKGROUND_PLAN_TIMEOUT: Duration = Duration::from_secs(5);

/// What is skipped or kept on the review screen, and the plans that are being made for that.
pub(super) struct Selection {
    /// The skips and keeps that the current plan was made with. They narrow what the command line selects.
    pub choices: Choices,
    preview: Option<DialogPlan>,
    /// The search for flags that make the current plan.
    flags: Option<BackgroundPlan<Option<SelectionFlags>>>,
    /// Comes last, so that it is dropped after the plans above are cancelled.
    background: BackgroundThreads,
}

/// The plan for the dialog that is open.
struct DialogPlan {
    ticket: u64,
    plan: BackgroundPlan<Option<Preview>>,
}

impl Selection {
    pub(crate) fn new() -> Self {
        Self {
            choices: Choices::default(),
            preview: None,
            flags: None,
            background: BackgroundThreads::new(),
        }
    }

    pub(crate) fn cancel_preview(&mut self) {
        self.preview = None;
    }

    /// The plan that the dialog with this ticket has shown.
    pub(crate) fn take_preview(&mut self, ticket: u64) -> Option<Preview> {
        let shown = self.preview.take()?;
        if shown.ticket != ticket {
            return None;
        }
        shown.plan.wait(BACKGROUND_PLAN_TIMEOUT)?
    }

    /// Cancels what is being planned for a plan that is no longer the current one.
    pub(crate) fn cancel_all(&mut self) {
        self.preview = None;
        self.flags = None;
    }
}

impl RunLoop<'_> {
    /// Plans a choice in the background, and sends the result only to the dialog.
    pub(super) fn start_preview(&mut self, ready: &ReadyPlan, ticket: u64, choice: Choice) {
        self.selection.cancel_preview();
        let outputs = self.operation.outputs.clone();
        let answer =
            move |shown| outputs.send_to_screen(move |app, _| app.show_preview(ticket, shown));
        let options = self.plan_options();
        let choice = report::plan::engine_choice(choice, &options.choices);
        let current = ready.plan.clone();
        let answer_from_thread = answer.clone();
        let started = self.start_in_background(move |context, state| {
            let plan_and_show = || {
                let result = choice::preview(context, state, &options, &current, &choice);
                (report::plan::preview(&result), result.ok())
            };
            let (shown, preview) =
                catch_unwind(AssertUnwindSafe(plan_and_show)).unwrap_or_else(|_| {
                    let crash = Diagnostic::internal("Planning the choice crashed.");
                    (report::plan::preview(&Err(crash.into())), None)
                });
            if !context.control.is_stopping() {
                answer_from_thread(shown);
            }
            preview
        });
        match started {
            Ok(plan) => self.selection.preview = Some(DialogPlan { ticket, plan }),
            Err(error) => answer(report::plan::preview(&Err(error.into()))),
        }
    }

    /// Starts to look for the command that [`Self::print_selection_as_command`] prints.
    pub(super) fn find_equivalent_flags(&mut self, ready: &ReadyPlan) {
        if self.selection.choices.is_empty() {
            return;
        }
        let options = self.plan_options();
        let plan = ready.plan.clone();
        let find = move |context: &Context, state: &State| {
            choice::equivalent_flags(context, state, &options, &plan)
        };
        // Without a thread, the search counts as one that did not finish.
        self.selection.flags = self.start_in_background(find).ok();
    }

    pub(super) fn start_in_background<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Context, &State) -> T + Send + 'static,
    ) -> Result<BackgroundPlan<T>, Diagnostic> {
        let (context, state) = self.context_and_state()?;
        self.selection
            .background
            .start(context, move |context| work(context, &state))
    }

    /// After a choice on the screen, prints a command that is known to make the same plan.
    pub(super) fn print_selection_as_command(&mut self) {
        let search = self.selection.flags.take();
        if self.operation.interrupts.was_signalled() {
            return;
        }
        if self.selection.choices.is_empty() {
            if self.fixes.has_replacements() {
                let command = self.command_line(&SelectionFlags {
                    targets: self.options.targets.clone(),
                    excludes: self.options.excludes.clone(),
                });
                let text = format!("\nThe same plan as a command:\n  {command}\n");
                self.operation.outputs.print(text);
            }
            return;
        }
        let text = match search.and_then(|search| search.wait(BACKGROUND_PLAN_TIMEOUT)) {
            Some(Some(flags)) => format!(
                "The same PARTIAL plan as a command:\n  {}",
                self.command_line(&flags)
            ),
            Some(None) => "No -target or -exclude options were found that make this plan.".into(),
            None => "The search for a command that makes this plan did not finish.".into(),
        };
        self.operation.outputs.print(format!("\n{text}\n"));
    }
}
