//! The commands that walk the graph, and the loop of plan, review and apply that they share.
//!
//! The command's own thread does the work. Everything shown goes through a queue to the views,
//! which have a thread to themselves, so that a slow terminal or pipe never slows the walk.

#[path = "applying.rs"]
mod applying;
#[path = "../commands/state/browse.rs"]
mod browse;
#[path = "run_loop.rs"]
mod cycle;
#[path = "../flags/run.rs"]
mod flags;
#[path = "../commands/import.rs"]
mod import;
#[path = "planning.rs"]
mod planning;
#[path = "saved_plan.rs"]
mod saved;
#[path = "../term/screen.rs"]
mod screen;
#[path = "../term/signals.rs"]
pub(super) mod signals;
#[path = "interrupts.rs"]
mod stop;
#[path = "output_handle.rs"]
mod view;
#[path = "outputs.rs"]
mod views;
#[path = "../commands/watch.rs"]
mod watch;
#[path = "loaded_project.rs"]
mod workspace;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use planwalk_ui::app::Request;

use super::{Exit, Invocation, Outcome};
pub use browse::browse_state;
use flags::{ApplyArgs, CommonArgs, DestroyArgs, Job, OutputArgs, PlanArgs};
pub use screen::ScreenArgs;
use stop::InterruptHandler;
use view::OutputHandle;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what would change, and why
    Plan(PlanArgs),
    /// Plan, review, approve and make the changes
    Apply(ApplyArgs),
    /// Plan, review, approve and destroy everything
    Destroy(DestroyArgs),
    /// Record in the state what has changed outside, without asking
    Refresh(CommonArgs),
    /// Bring one existing object into the state
    Import(import::ImportArgs),
    /// Show a run's JSON log, live or saved, on the full screen
    Watch(watch::WatchArgs),
}

pub fn run(command: Command, invocation: &Invocation) -> Outcome {
    let job = match command {
        Command::Plan(args) => args.into(),
        Command::Apply(args) => args.into(),
        Command::Destroy(args) => args.into(),
        Command::Refresh(args) => Job::refresh(args),
        Command::Import(args) => return import::run(&args, invocation),
        Command::Watch(args) => return watch::run(&args, invocation),
    };
    Operation::run(invocation, &job.common.output, |operation| {
        cycle::run(operation, &job)
    })
}

/// A command's links to the person or pipeline that runs it.
struct Operation<'a> {
    invocation: &'a Invocation,
    view: OutputHandle,
    stopper: Arc<InterruptHandler>,
    /// What the screen, a prompt or a signal asks for, between walks.
    requests: Receiver<Request>,
    /// Whether the full screen was opened.
    has_screen: Cell<bool>,
}

impl Operation<'_> {
    /// Runs `work` between opening the views and closing them, and shows its errors on them.
    fn run(
        invocation: &Invocation,
        output: &OutputArgs,
        work: impl FnOnce(&Operation) -> Outcome,
    ) -> Outcome {
        let view = OutputHandle::start(invocation, output)?;
        let (stopper, requests) = InterruptHandler::new(view.clone());
        let exit = work(&Operation {
            invocation,
            view: view.clone(),
            stopper,
            requests,
            has_screen: Cell::new(false),
        });
        let exit = exit.unwrap_or_else(|diagnostics| {
            view.report(diagnostics);
            Exit::FAILURE
        });
        view.close().map(|()| exit)
    }
}

/// Freeing a large plan or walk takes long enough to notice, and the process need not wait for it.
fn free_later(garbage: impl Send + 'static) {
    std::thread::spawn(move || drop(garbage));
}
