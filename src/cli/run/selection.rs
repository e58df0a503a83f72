//! Skipping or keeping changes on the review screen.

use std::panic::{AssertUnwindSafe, catch_unwind};

use std::time::Duration;

use planwalk_engine::choice::{self, Preview, SelectionFlags};
use planwalk_engine::plan::Mode;
use planwalk_engine::{Choices, Context};
use planwalk_lang::config::InputArgument;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_ui::review::Choice;
use planwalk_ui::text::escape;

use super::background::{BackgroundPlan, BackgroundPlans};
use super::planning::ReadyPlan;
use super::{Goal, RunLoop};
use crate::report;

/// How long the review waits for the result of a background plan that it needs.
const PATIENCE: Duration = Duration::from_secs(5);

/// What is skipped or kept on the review screen, and the plans that are being made for that.
pub(super) struct Selection {
    /// Those of the current plan. They narrow what the command line selects.
    pub choices: Choices,
    /// The plan for the dialog that is open, with that dialog's ticket.
    preview: Option<(u64, BackgroundPlan<Option<Preview>>)>,
    /// The search for flags that make the current plan.
    flags: Option<BackgroundPlan<Option<SelectionFlags>>>,
    /// Comes last, so that it is dropped after the plans above are cancelled.
    background: BackgroundPlans,
}

impl Selection {
    pub fn new() -> Self {
        Self {
            choices: Choices::default(),
            preview: None,
            flags: None,
            background: BackgroundPlans::new(),
        }
    }

    pub fn cancel_preview(&mut self) {
        self.preview = None;
    }

    /// The plan that the dialog with this ticket has shown.
    pub fn take_preview(&mut self, ticket: u64) -> Option<Preview> {
        match self.preview.take()? {
            (shown, preview) if shown == ticket => preview.wait(PATIENCE)?,
            _ => None,
        }
    }

    /// Cancels what is being planned for a plan that is no longer the current one.
    pub fn cancel_all(&mut self) {
        self.preview = None;
        self.flags = None;
    }
}

impl RunLoop<'_> {
    /// Plans a choice in the background. Only the dialog hears of it.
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
            let plan = || choice::preview(context, state, &options, &current, &choice);
            let result = catch_unwind(AssertUnwindSafe(plan)).unwrap_or_else(|_| {
                Err(Diagnostic::internal("Planning the choice crashed.").into())
            });
            if !context.control.is_stopping() {
                answer_from_thread(report::plan::preview(&result));
            }
            result.ok()
        });
        match started {
            Ok(preview) => self.selection.preview = Some((ticket, preview)),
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
        // Without a thread, the command is only not printed.
        self.selection.flags = self.start_in_background(find).ok();
    }

    fn start_in_background<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Context, &State) -> T + Send + 'static,
    ) -> Result<BackgroundPlan<T>, Diagnostic> {
        let lock = self.held_lock()?;
        let context = self
            .operation
            .engine_context(&self.job.flags.engine, &self.loaded, lock);
        let state = lock.session.state();
        self.selection
            .background
            .start(context, move |context| work(context, &state))
    }

    /// After a choice on the screen, prints a command that is known to make the same plan.
    pub(super) fn print_selection_as_command(&mut self) {
        let Some(Some(flags)) = self.selection.flags.take().and_then(|it| it.wait(PATIENCE)) else {
            return;
        };
        let options = &self.options;
        let flag = |name: &str, value: &dyn ToString| {
            format!("-{name}={}", shell_word(&value.to_string()))
        };

        let mut words = vec!["planwalk".to_owned()];
        let project = self.operation.project;
        let dir = project.environment.dir();
        if dir != project.original_dir {
            let relative = dir.strip_prefix(&project.original_dir).unwrap_or(dir);
            words.push(flag("chdir", &relative.display()));
        }
        words.push(match self.job.goal {
            Goal::Plan { .. } => "plan".to_owned(),
            _ => "apply".to_owned(),
        });
        match options.mode {
            Mode::Normal => {}
            Mode::Destroy => words.push("-destroy".to_owned()),
            Mode::RefreshOnly => words.push("-refresh-only".to_owned()),
        }
        if options.skip_refresh {
            words.push("-refresh=false".to_owned());
        }
        for argument in &self.job.flags.engine.variables.arguments {
            words.push(match argument {
                InputArgument::File(path) => flag("var-file", &path.display()),
                InputArgument::Assignment(text) => flag("var", &self.hide_secret(text)),
            });
        }
        words.extend(
            options
                .replace
                .iter()
                .map(|address| flag("replace", address)),
        );
        words.extend(flags.targets.iter().map(|address| flag("target", address)));
        words.extend(
            flags
                .excludes
                .iter()
                .map(|address| flag("exclude", address)),
        );
        self.operation.outputs.print(format!(
            "\nThe same selection as a command:\n  {}\n",
            words.join(" ")
        ));
    }

    /// `NAME=VALUE`, without the value if the variable is sensitive or ephemeral.
    fn hide_secret(&self, assignment: &str) -> String {
        let name = assignment.split('=').next().unwrap_or(assignment);
        match self.loaded.config.root().variables.get(name) {
            Some(variable) if variable.sensitive || variable.ephemeral => {
                format!("{name}=(secret)")
            }
            _ => assignment.to_owned(),
        }
    }
}

/// One word of a shell command.
pub(super) fn shell_word(word: &str) -> String {
    escape(&shlex::try_quote(word).unwrap_or_default()).into_owned()
}
