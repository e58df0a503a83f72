//! The run of `planwalk fix`: plan, propose, print and perhaps write.

use planwalk_engine::fix::{Edits, Planned, Request};
use planwalk_engine::plan::Plan;
use planwalk_engine::{self as engine, Context, Hooks, PlanOptions};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::StateEdit;
use planwalk_ui::render;
use planwalk_ui::text::escape;

use super::fix_preview::{self, Proposal};
use super::planning::stopped;
use super::state_lock::StateLock;
use super::{Gates, Job, Operation, fix_writing};
use crate::cli::project::{Access, LoadedProject};
use crate::cli::term::{self, CommandResult, Exit, Failure, signals};

/// What `planwalk fix` has loaded, and what it is to do.
pub(crate) struct FixCommand<'a> {
    pub operation: &'a Operation<'a>,
    pub job: &'a Job,
    pub gates: Gates,
    pub options: PlanOptions,
    pub loaded: LoadedProject,
    pub writes: bool,
}

impl FixCommand<'_> {
    /// `request` names the fix, once the plan says which instances there are.
    pub(crate) fn run(
        self,
        request: impl FnOnce(&Plan) -> Result<Request, Diagnostic>,
    ) -> CommandResult {
        self.show_and_write(|lock| self.propose(lock, request))
    }

    /// `fix config`, for which there is no plan to start from.
    pub(crate) fn run_config(self) -> CommandResult {
        let Self { operation, job, .. } = self;
        self.show_and_write(|lock| {
            let options = PlanOptions {
                variables: self.loaded.inputs.clone(),
                ..self.options.clone()
            };
            let context = operation.engine_context(&job.flags.engine, &self.loaded, lock);
            let origin = self.loaded.origin(&lock.session);
            let state = lock.session.state();
            let proposal =
                fix_preview::propose_config(&context, &state, &options, origin, &self.gates);
            signals::wait_if_exiting();
            check_not_stopped(&context)?;
            Ok(proposal?)
        })
    }

    fn show_and_write(
        &self,
        propose: impl FnOnce(&StateLock) -> Result<Proposal, Failure>,
    ) -> CommandResult {
        let operation = self.operation;
        self.loaded.require_files()?;
        operation.stop_on_signals()?;
        let access = if self.writes {
            Access::FIX
        } else {
            Access::Plan
        };
        let lock = operation.lock_state(&self.job.flags.engine.state, access, &self.loaded)?;
        let proposal = propose(&lock)?;
        _ = operation.outputs.call(|outputs| outputs.flush()).recv();
        let colour = operation.terminal.stdout_colour();
        term::print(render::fix::text(&proposal.preview, colour));
        let exit = if proposal.edits.is_empty() {
            Exit::Success
        } else if self.writes {
            self.write(&lock, &proposal.edits)?;
            Exit::Success
        } else {
            term::print("\nNothing was written. -write makes this fix.\n");
            Exit::Changes
        };
        term::print(render::fix::twins_warning(&proposal.preview, colour));
        lock.release()?;
        Ok(exit)
    }

    fn propose(
        &self,
        lock: &StateLock,
        request: impl FnOnce(&Plan) -> Result<Request, Diagnostic>,
    ) -> Result<Proposal, Failure> {
        let Self { operation, job, .. } = *self;
        let context = Context {
            hooks: Hooks::default(),
            ..operation.engine_context(&job.flags.engine, &self.loaded, lock)
        };
        let mut options = PlanOptions {
            variables: self.loaded.inputs.clone(),
            move_search: engine::MoveSearch::IndexShifts,
            ..self.options.clone()
        };
        let state = lock.session.state();
        let outcome = engine::plan(&context, &state, &options);
        signals::wait_if_exiting();
        if outcome.diagnostics.has_errors() {
            return Err(outcome.diagnostics.into());
        }
        check_not_stopped(&context)?;
        let (Some(mut plan), Some(inspector)) = (outcome.plan, outcome.inspector) else {
            return Err(Diagnostic::internal("Planning gave neither a plan nor an error.").into());
        };
        operation.outputs.report(outcome.diagnostics);
        options.reuse = Some(outcome.refresh_cache);
        plan.origin = self.loaded.origin(&lock.session);
        (operation.annotator(job, &self.gates)).add_notes(&mut plan, &lock.session.state());
        let request = request(&plan)?;
        let planned = Planned {
            context: &context,
            state: &state,
            options: &options,
            plan: &plan,
            inspector: &inspector,
        };
        let proposal = fix_preview::propose(planned, None, &self.gates, &request);
        signals::wait_if_exiting();
        check_not_stopped(&context)?;
        Ok(proposal?)
    }

    fn write(&self, lock: &StateLock, edits: &Edits) -> Result<(), Diagnostics> {
        let Operation {
            terminal, project, ..
        } = *self.operation;
        let workspace = lock.session.workspace();
        // Without its variables file a list looks shifted, and nobody reads a warning before `-write`.
        let files = project.variable_files(&self.job.flags.engine.variables);
        if (edits.state.iter()).any(|edit| matches!(edit, StateEdit::Move(_)))
            && project
                .other_last_files(&files, &lock.session.state())
                .is_some()
        {
            return Err(Diagnostic::error("The variables files are not those of the last apply")
                .detail("They may be why the objects look out of place, so nothing was written.")
                .help("Give the same -var-file options. If these are right, make the fix in the review.")
                .into());
        }
        if let Some(name) = self.gates.protections.name_of(workspace)
            && !edits.state.is_empty()
        {
            let headline = format!("Edit the state of workspace {workspace:?}?");
            terminal.confirm_protected(&name, &headline, "No real object is touched.")?;
        }
        let state = fix_writing::edited(&lock.session.state(), &edits.state)?;
        let done = fix_writing::write(project, &edits.patch, state.as_ref().map(|it| (lock, it)))?;
        term::print(format!("\n{}\n", escape(&done)));
        Ok(())
    }
}

fn check_not_stopped(context: &Context) -> Result<(), Diagnostic> {
    if context.control.is_stopping() {
        return Err(stopped());
    }
    Ok(())
}
