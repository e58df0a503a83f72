//! The loop of plan, review and apply for an estate. It goes round once for each round.

use std::sync::Arc;

use planwalk_engine::PlanOptions;
use planwalk_engine::plan::Mode;
use planwalk_engine::provider::SharedProviders;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_lang::system::avoid_huge_pages;
use planwalk_ui::app::{Capabilities, Decision};
use planwalk_ui::estate::Standing;
use planwalk_ui::progress::Event;
use planwalk_ui::review::Review;

use super::EstatePlan;
use super::applying::{EstateApply, RootEnd};
use super::locking::LockedRoots;
use super::planning::Planner;
use super::reviewing::Answer;
use super::root_run::Shared;
use super::rounds::{MORE_REMAIN, Rounds};
use super::view::EstateView;
use crate::cli::estate::Estate;
use crate::cli::flags::EstateFlags;
use crate::cli::project::Project;
use crate::cli::run::operation::free_later;
use crate::cli::run::planning::stopped;
use crate::cli::run::rounds::stopped_between_rounds;
use crate::cli::run::{Goal, Job, Operation};
use crate::cli::term::{CommandResult, Exit, Failure, Terminal};

/// The whole of `plan`, `apply` and `destroy` with `-all`.
pub(crate) fn run_estate(
    terminal: &Terminal,
    project: &Project,
    job: &Job,
    flags: &EstateFlags,
) -> CommandResult {
    avoid_huge_pages();
    Operation::run(terminal, project, &job.flags.output, |operation| {
        let settings = job.screen_settings(terminal)?;
        refuse_flags_for_one_root(job)?;
        let options = PlanOptions {
            allow_deferral: job.flags.allow_deferral.unwrap_or(true),
            ..job.plan_options(project)?
        };
        let estate = Estate::load(project, flags, &job.flags.engine.variables)?;
        let capabilities = Capabilities {
            stop: true,
            replan: true,
        };
        operation.begin_run(settings, capabilities)?;
        let mut estate_loop = EstateLoop {
            operation,
            job,
            flags,
            options,
            providers: Arc::default(),
            rounds: Rounds::default(),
            is_first: true,
            has_saved_plan: false,
        };
        let result = estate_loop.run(estate);
        estate_loop.providers.shut_down();
        result
    })
}

/// An address or a state file means something in one root only.
pub(super) fn refuse_flags_for_one_root(job: &Job) -> Result<(), Diagnostic> {
    let (flags, state) = (&job.flags, &job.flags.engine.state);
    let given = [
        ("-target", !flags.target.is_empty()),
        ("-target-file", !flags.target_file.is_empty()),
        ("-exclude", !flags.exclude.is_empty()),
        ("-exclude-file", !flags.exclude_file.is_empty()),
        ("-replace", !job.mode.replace.is_empty()),
        ("-state", state.state.is_some()),
        ("-state-out", state.state_out.is_some()),
        ("-backup", state.backup.is_some()),
        ("-generate-config-out", job.generate_config_out.is_some()),
    ];
    let Some((flag, _)) = given.into_iter().find(|(_, is_given)| *is_given) else {
        return Ok(());
    };
    Err(Diagnostic::error("Flags that do not go together")
        .code(Code::OptionsConflict)
        .detail(format!("{flag} is for one root, and this run is for many."))
        .help("Run it in that root, with -chdir=DIR. To choose among roots, use -root=PATTERN."))
}

pub(super) struct EstateLoop<'a> {
    pub operation: &'a Operation<'a>,
    pub job: &'a Job,
    flags: &'a EstateFlags,
    options: PlanOptions,
    providers: Arc<SharedProviders>,
    pub rounds: Rounds,
    /// True until the user asks for another plan.
    pub is_first: bool,
    /// Whether the file of `-out`, if there is one, holds a plan of this run.
    has_saved_plan: bool,
}

/// One round's plan, and what it was made from.
pub(super) struct Round {
    pub estate: Estate,
    pub plan: EstatePlan,
    pub shared: Shared,
    pub view: EstateView,
    /// Absent when only machines are reading.
    pub review: Option<Arc<Review>>,
}

enum Step {
    Plan,
    Leave(CommandResult),
}

impl Shared {
    pub(super) fn of_run(
        operation: &Operation,
        job: &Job,
        view: &EstateView,
        providers: &Arc<SharedProviders>,
    ) -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            providers: providers.clone(),
            control: operation.interrupts.control(),
            parallelism: job.flags.engine.parallelism,
            parallel_roots: job.parallel_roots,
            view: Some(view.clone()),
            interrupts: Some(operation.interrupts.clone()),
            has_screen: operation.has_screen(),
        }
    }
}

impl EstateLoop<'_> {
    fn run(&mut self, first: Estate) -> CommandResult {
        let operation = self.operation;
        let mut estate = Ok(first);
        loop {
            if let Step::Leave(result) = self.go_round(estate)? {
                operation
                    .outputs
                    .report(Diagnostics::from_iter(self.rounds.lost_replacements()));
                return result;
            }
            operation.allow_another_walk();
            operation.outputs.event(Event::Planning);
            if std::mem::take(&mut self.has_saved_plan) {
                operation.remove_saved_plan(self.job)?;
            }
            let variables = &self.job.flags.engine.variables;
            estate = Estate::load(operation.project, self.flags, variables);
        }
    }

    pub(super) fn mode(&self) -> Mode {
        self.options.mode
    }

    fn go_round(&mut self, estate: Result<Estate, Diagnostics>) -> Result<Step, Failure> {
        let round = match estate.and_then(|estate| self.plan(estate)) {
            Ok(round) => round,
            Err(errors) => {
                self.operation.outputs.report(errors);
                self.operation.outputs.event(Event::NoPlan);
                return Ok(self.stay_on(Err(Failure::already_shown())));
            }
        };
        if let Some(path) = &self.job.out
            && !round.plan.is_denied()
        {
            round.save(self.operation.project, path)?;
            self.has_saved_plan = true;
        }
        let step = match self.put_up(&round) {
            Ok(Answer::Apply(locked)) => self.apply(&round, locked),
            Ok(Answer::PlanAgain) => {
                self.is_first = false;
                Step::Plan
            }
            Ok(Answer::Leave(exit)) => Step::Leave(Ok(exit)),
            Err(failure) => Step::Leave(Err(failure)),
        };
        free_later(Box::new(round));
        Ok(step)
    }

    fn plan(&self, mut estate: Estate) -> Result<Round, Diagnostics> {
        let Self { operation, job, .. } = *self;
        if self.rounds.count == 0 {
            operation.outputs.report(estate.warnings.clone());
        }
        self.rounds.select(&mut estate);
        let view = EstateView::new(operation, job, &estate);
        let shared = Shared::of_run(operation, job, &view, &self.providers);
        let planner = Planner {
            shared: &shared,
            options: &self.options,
            rounds: &self.rounds,
            job: Some(job),
            on_root: &|_, _, _| {},
        };
        let plan = planner.plan(&mut estate)?;
        if shared.control.is_stopping() {
            return Err(stopped().into());
        }
        let review = view.publish(operation, &plan);
        Ok(Round {
            estate,
            plan,
            shared,
            view,
            review,
        })
    }

    fn apply(&mut self, round: &Round, locked: LockedRoots) -> Step {
        let ends = match round.apply(self.operation, self.job, locked) {
            Ok(ends) => ends,
            Err(error) => return Step::Leave(Err(error.into())),
        };
        let operation = self.operation;
        let is_complete = ends.iter().all(|end| end.standing == Standing::Applied);
        self.rounds.note_replacements(&round.plan, &ends);
        let is_stopping = round.shared.control.is_stopping() || operation.decisions.is_quitting();
        let goes_on = if !is_stopping {
            self.rounds.go_on(&round.plan, &ends)
        } else if is_complete && round.plan.has_deferred() {
            Err(stopped_between_rounds(MORE_REMAIN.to_owned()))
        } else {
            Ok(false)
        };
        let result = match goes_on {
            Ok(true) => {
                operation.tell_of_round(self.rounds.count);
                return Step::Plan;
            }
            Ok(false) if is_complete => Ok(Exit::Success),
            Ok(false) => Err(Failure::already_shown()),
            Err(error) => {
                self.operation.outputs.report(error);
                Err(Failure::already_shown())
            }
        };
        let did_nothing = self.rounds.count == 0 && !round.plan.has_changes();
        if self.is_first && result.is_ok() && did_nothing {
            return Step::Leave(result);
        }
        self.stay_on(result)
    }

    /// Stays on a result until somebody leaves or plans again. A run that needed nobody leaves at
    /// once, unless somebody has pressed a key.
    fn stay_on(&mut self, result: CommandResult) -> Step {
        let operation = self.operation;
        let needs_nobody = self.is_first && self.job.goal == (Goal::Apply { auto_approve: true });
        if (needs_nobody && !operation.was_key_pressed()) || !operation.show_result() {
            return Step::Leave(result);
        }
        loop {
            match operation.decisions.next() {
                Decision::Quit => return Step::Leave(result),
                Decision::Replan { .. } => {
                    self.rounds.start_over();
                    self.is_first = false;
                    return Step::Plan;
                }
                _ => {}
            }
        }
    }
}

impl Round {
    pub(super) fn apply(
        &self,
        operation: &Operation,
        job: &Job,
        locked: LockedRoots,
    ) -> Result<Vec<RootEnd>, Diagnostic> {
        operation.rounds_before.set(0);
        let apply = EstateApply {
            terminal: operation.terminal,
            job,
            shared: &self.shared,
            view: &self.view,
            plan: &self.plan,
        };
        apply.run(locked)
    }
}
