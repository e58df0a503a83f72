//! The loop of plan, review and apply. Without the full screen it goes round once, with flags
//! or a typed `yes` for its answers.

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Instant;

use planwalk_ui::app::{Capabilities, Decision, Request, Settings};
use planwalk_ui::progress::Event;
use planwalk_ui::render::live::LogScope;
use planwalk_ui::text::escape;

use super::flags::{Goal, Job};
use super::planning::{self, ReadyPlan};
use super::workspace::{LoadedProject, Lock};
use super::{Operation, free_later, saved};
use crate::cli::state::Access;
use crate::cli::{self, Exit, Outcome};
use planwalk_engine::plan::Mode;
use planwalk_engine::{PlanOptions, RefreshCache};
use planwalk_lang::addr::Target;
use planwalk_lang::diag::{Diagnostic, Diagnostics};

#[path = "reviewing.rs"]
mod reviewing;

pub(super) fn run(operation: &Operation, job: &Job) -> Outcome {
    let options = job.plan_options()?;
    let may_ask = !job.common.output.json && operation.invocation.may_ask(job.common.engine.input);
    let settings = screen_settings(operation, job, may_ask)?;
    if job.goal == Goal::Refresh {
        operation
            .view
            .tell(|views| views.limit_json(LogScope::Refresh));
    }
    if let Some(path) = &job.saved {
        operation
            .view
            .tell(|views| views.limit_json(LogScope::SavedPlan));
        return saved::apply(operation, job, &options, path, settings);
    }
    job.generate_config_out
        .as_deref()
        .map_or(Ok(()), planning::refuse_existing)?;
    let mut found = Diagnostics::new();
    let Some(prepared) = operation.prepare(&job.common.engine, may_ask, &mut found) else {
        return Err(found);
    };
    if options.mode != Mode::Destroy && job.goal != Goal::Refresh {
        prepared.require_files()?;
    }
    operation.stopper.listen()?;
    operation.open_app(
        settings,
        Capabilities {
            stop: true,
            replan: true,
        },
    )?;
    operation.view.report(found);
    let cycle = RunLoop {
        operation,
        job,
        selection: Selection::default(),
        options,
        prepared,
        lock: None,
        readings: None,
        may_ask,
        is_first: true,
    };
    cycle.run()
}

fn screen_settings(
    operation: &Operation,
    job: &Job,
    may_ask: bool,
) -> Result<Option<Settings>, Diagnostic> {
    // Answers piped to standard input, or forbidden, mean that a script is in charge.
    match may_ask && job.goal != Goal::Refresh && std::io::stdin().is_terminal() {
        true => job.common.output.screen.settings(operation.invocation),
        false => Ok(None),
    }
}

/// What was skipped or kept on the review screen, beside what the command line selects.
#[derive(Clone, Default)]
struct Selection {
    excludes: Vec<Target>,
    targets: Vec<Target>,
}

struct RunLoop<'a> {
    operation: &'a Operation<'a>,
    job: &'a Job,
    options: PlanOptions,
    selection: Selection,
    prepared: LoadedProject,
    lock: Option<Lock<'a>>,
    /// What the last refresh read under this lock, and when.
    readings: Option<(Arc<RefreshCache>, Instant)>,
    may_ask: bool,

    /// Only the first plan is covered by `-auto-approve`.
    is_first: bool,
}

enum Next {
    /// Read the files again, then plan.
    Reload {
        refresh: bool,
    },
    Select(Selection),
    Apply(ReadyPlan),
    Leave(Exit),
}

impl RunLoop<'_> {
    fn run(mut self) -> Outcome {
        let mut next = self.plan(None)?;
        loop {
            self.is_first &= matches!(next, Next::Apply(_));
            next = match next {
                Next::Reload { refresh } => self.reload(refresh)?,
                Next::Select(selection) => {
                    self.start_over();
                    self.plan(Some(selection))?
                }
                Next::Apply(made) => self.apply(made),
                Next::Leave(exit) => {
                    let unlocked = self.lock.as_ref().is_none_or(Lock::release);
                    return Ok(if unlocked { exit } else { Exit::FAILURE });
                }
            };
        }
    }

    fn start_over(&self) {
        self.operation.stopper.rearm();
        self.operation.view.event(Event::Planning);
    }

    fn reload(&mut self, refresh: bool) -> Result<Next, Diagnostics> {
        self.start_over();
        if refresh {
            self.readings = None;
            self.options.skip_refresh = false;
        }
        let mut found = Diagnostics::new();
        let prepared = self
            .operation
            .reload(&self.job.common.engine, &self.prepared, &mut found);
        let prepared = prepared.filter(|prepared| {
            self.options.mode == Mode::Destroy || found.ok(prepared.require_files()).is_some()
        });
        self.operation.view.report(found);
        let Some(prepared) = prepared else {
            self.operation.view.event(Event::NoPlan);
            return Ok(self.after_walk(Exit::FAILURE));
        };
        let session = self.lock.as_ref().map(|lock| lock.session.clone());
        self.operation.stopper.guard(session, &prepared.providers);
        self.prepared = prepared;
        self.plan(None)
    }

    /// Plans, with a new selection if one is given. That is kept only if it gives a plan.
    fn plan(&mut self, selection: Option<Selection>) -> Result<Next, Diagnostics> {
        let (operation, job) = (self.operation, self.job);
        operation.show_provider_logs(&self.prepared.providers);
        let lock = match self.lock.take() {
            Some(lock) => lock,
            None => operation.lock(&job.common.engine, access(job.goal), &self.prepared)?,
        };
        let selection = selection.unwrap_or_else(|| self.selection.clone());
        let mut options = PlanOptions {
            variables: self.prepared.loaded.inputs.clone(),
            reuse: self.readings.as_ref().map(|(readings, _)| readings.clone()),
            ..self.options.clone()
        };
        options.excludes.extend_from_slice(&selection.excludes);
        if !selection.targets.is_empty() {
            options.targets.clone_from(&selection.targets);
        }
        let began = Instant::now();
        let (made, readings) = operation.plan(job, &self.prepared, &lock, &options);
        self.lock = Some(lock);
        let reused = self.readings.as_ref().map(|(_, at)| *at);
        let Some(made) = made else {
            return Ok(self.after_walk(Exit::FAILURE));
        };
        self.readings = Some((readings, reused.unwrap_or(began)));
        self.selection = selection;
        self.decide(made, reused)
    }

    /// Finds out what is to become of a plan.
    fn decide(
        &mut self,
        made: ReadyPlan,
        refreshed_at: Option<Instant>,
    ) -> Result<Next, Diagnostics> {
        let (operation, job) = (self.operation, self.job);
        let denial = planning::denial(job, &made.plan);
        let is_settled = match job.goal {
            Goal::Plan { .. } | Goal::Apply { approved: false } => !made.plan.has_changes(),
            Goal::Apply { approved: true } | Goal::Refresh => true,
        };
        let stays_open =
            operation.has_screen.get() && denial.is_none() && !(is_settled && self.is_first);
        let may_apply = !matches!(job.goal, Goal::Plan { .. }) && denial.is_none();
        if stays_open || (may_apply && made.plan.has_changes()) {
            self.prepared.prestart();
        }
        let next = match stays_open {
            true => self.review(&made, refreshed_at),
            false => None,
        };
        match operation.has_screen.get() {
            true => operation.print_summary(&made),
            false => operation.print_plan(&made),
        }
        if let Some(denial) = denial {
            return Err(denial.into());
        }
        self.print_partial_command();
        if let Some(next) = next {
            return Ok(next);
        }
        if let Goal::Plan { detailed_exitcode } = job.goal {
            let changes = detailed_exitcode && made.plan.has_changes();
            self.print_saved(&made);
            free_later((made, self.readings.take()));
            return Ok(Next::Leave(if changes {
                Exit::CHANGES
            } else {
                Exit::SUCCESS
            }));
        }
        if stays_open && !made.plan.has_changes() && made.plan.is_complete() {
            return Ok(Next::Leave(Exit::SUCCESS));
        }
        if !stays_open && (is_settled || self.ask(&made)?) {
            return Ok(Next::Apply(made));
        }
        operation
            .view
            .print("\nThe plan was not approved, so nothing was changed.\n");
        Ok(Next::Leave(Exit::FAILURE))
    }

    /// Asks for `yes` on standard input. A signal ends the wait, which is why another thread reads.
    fn ask(&self, made: &ReadyPlan) -> Result<bool, Diagnostic> {
        if !self.may_ask {
            return Err(Diagnostic::error("The plan needs approval")
                .detail("Questions are switched off, so nothing was changed.")
                .help("Apply a saved plan, or add -auto-approve."));
        }
        if self
            .operation
            .view
            .ask(|views| views.flush())
            .recv()
            .is_err()
        {
            // The plan may not have been shown.
            return Ok(false);
        }
        let workspace = escape(&made.plan.origin.workspace);
        let question = match made.plan.mode {
            Mode::Normal => format!("Apply this plan to workspace {workspace}?"),
            Mode::Destroy => {
                format!("Destroy all this in workspace {workspace}? It cannot be undone.")
            }
            Mode::RefreshOnly => format!("Record this in the state of workspace {workspace}?"),
        };
        let (stopper, plan) = (self.operation.stopper.clone(), made.plan.id.clone());
        std::thread::spawn(move || {
            let answer = cli::ask(&format!(
                "\n{question} Only yes approves.\n  Enter a value: "
            ));
            let approved = answer.as_deref() == Some("yes");
            stopper.request(if approved {
                Request::Decision(Decision::Approve { plan })
            } else {
                Request::Decision(Decision::Quit)
            });
        });
        Ok(matches!(
            self.operation.requests.recv(),
            Ok(Request::Decision(Decision::Approve { .. }))
        ))
    }

    fn apply(&mut self, made: ReadyPlan) -> Next {
        let Some(lock) = self.lock.take() else {
            return Next::Leave(Exit::FAILURE);
        };
        let readings = self.readings.take();
        let succeeded = self.operation.apply(self.job, &self.prepared, lock, &made);
        let is_idle = self.is_first && succeeded && !made.plan.has_changes();
        free_later((made, readings));
        match is_idle {
            true => Next::Leave(Exit::SUCCESS),
            false => self.after_walk(Exit::success_if(succeeded)),
        }
    }

    /// Stays on a result or a failed plan until somebody leaves or plans again.
    fn after_walk(&self, exit: Exit) -> Next {
        let is_unattended = self.is_first && self.job.goal == Goal::Apply { approved: true };
        match self.operation.linger(is_unattended) {
            Some(refresh) => Next::Reload { refresh },
            None => Next::Leave(exit),
        }
    }

    fn print_saved(&self, made: &ReadyPlan) {
        if let Some(path) = self.job.out.as_ref().filter(|_| made.plan.has_changes()) {
            let path = quote(&path.to_string_lossy());
            let text =
                format!("\nThe plan is saved. To apply exactly this: planwalk apply {path}\n");
            self.operation.view.print(text);
        }
    }
}

impl Operation<'_> {
    /// Waits on the full screen. `Some` asks for a new plan, with a full refresh or not.
    /// A run that needed nobody does not wait, unless somebody has pressed a key.
    pub(super) fn linger(&self, is_unattended: bool) -> Option<bool> {
        let is_watched = || {
            self.view
                .ask(|views| views.app().is_some_and(|(app, _)| app.was_touched()))
                .recv()
                == Ok(true)
        };
        if !self.has_screen.get() || self.stopper.is_leaving() || (is_unattended && !is_watched()) {
            return None;
        }
        self.view.tell(|views| {
            views
                .app()
                .into_iter()
                .for_each(|(app, run)| app.await_decision(run))
        });
        self.requests.iter().find_map(|request| match request {
            Request::Decision(Decision::Replan { refresh }) => Some(Some(refresh)),
            Request::Decision(Decision::Quit) => Some(None),
            _ => None,
        })?
    }
}

fn access(goal: Goal) -> Access {
    match goal {
        Goal::Plan { .. } => Access::Plan,
        Goal::Apply { .. } => Access::Apply,
        Goal::Refresh => Access::Refresh,
    }
}

/// One word of a shell command.
fn quote(word: &str) -> String {
    escape(&shlex::try_quote(word).unwrap_or_default()).into_owned()
}
