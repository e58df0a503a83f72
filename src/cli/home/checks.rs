//! Finding out, in the background, what the home screen says of each root.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use planwalk_engine::Control;
use planwalk_engine::plan::Plan;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::parallel;
use planwalk_remote::backend::LockState;
use planwalk_ui::app::home::{Answer, Finding, LastApply, Lock, Pending};

use crate::cli::estate::{Estate, Root, RootId};
use crate::cli::history::History;
use crate::cli::run::estate::survey;
use crate::cli::term::Terminal;
use crate::report;

/// Dropping it stops the checks and waits for them, so that none runs beside an apply.
pub(super) struct Checks {
    /// Each comes with the root's place in the list.
    pub answers: Receiver<(usize, Answer)>,
    control: Arc<Control>,
    threads: Vec<JoinHandle<()>>,
}

impl Checks {
    /// `listed` has the roots in the screen's order, which is that of their ids.
    pub(super) fn start(
        terminal: &Terminal,
        estate: &Arc<Estate>,
        listed: &[RootId],
    ) -> Result<Self, Diagnostic> {
        let (sender, answers) = mpsc::channel();
        let mut checks = Self {
            answers,
            control: Arc::default(),
            threads: Vec::new(),
        };
        // States are read apart from the plans, so that their columns need not wait for providers.
        for check in [read_states, plan_roots] {
            let (terminal, estate, listed) = (terminal.clone(), estate.clone(), listed.to_vec());
            let (control, sender) = (checks.control.clone(), sender.clone());
            let tell = move |id: RootId, answer| {
                if let Ok(place) = listed.binary_search(&id) {
                    _ = sender.send((place, answer));
                }
            };
            let thread =
                thread::Builder::new().spawn(move || check(&terminal, &estate, &control, &tell));
            checks.threads.push(thread.map_err(|error| {
                Diagnostic::error("Cannot check the roots")
                    .detail(format!("A thread could not be started: {error}."))
            })?);
        }
        Ok(checks)
    }

    pub(super) fn are_running(&self) -> bool {
        !self.threads.iter().all(JoinHandle::is_finished)
    }
}

impl Drop for Checks {
    fn drop(&mut self) {
        self.control.interrupt();
        for thread in self.threads.drain(..) {
            // A check that panicked has left its rows unanswered, and the screen has said so.
            _ = thread.join();
        }
    }
}

type Tell<'a> = &'a (dyn Fn(RootId, Answer) + Sync);

fn read_states(terminal: &Terminal, estate: &Estate, control: &Arc<Control>, tell: Tell) {
    parallel::map(
        &Vec::from_iter(estate.roots.iter().enumerate()),
        |(id, root)| {
            if root.is_selected && !control.is_stopping() {
                tell(*id, Answer::Lock(finding(lock(root))));
                tell(*id, Answer::LastApply(finding(last_apply(terminal, root))));
            }
        },
    );
}

fn lock(root: &Root) -> Result<Lock, Diagnostics> {
    match root
        .project
        .backend(None)?
        .store(&root.workspace)?
        .lock_state()?
    {
        LockState::Free => Ok(Lock::Free),
        LockState::Held(record) => Ok(Lock::Held(record.map(|record| record.to_string()))),
        LockState::Absent => Ok(Lock::Absent),
        LockState::Unknown => Err(Diagnostic::error("Not known")
            .detail("This backend tells only those who try to take the lock.")
            .into()),
    }
}

fn last_apply(terminal: &Terminal, root: &Root) -> Result<LastApply, Diagnostics> {
    let session = root.project.read_state(None)?;
    let history = History::read(terminal, &root.project, Some(&session))?;
    Ok(match history.applies.into_iter().next() {
        _ if !session.exists() => LastApply::NoState,
        Some(apply) => LastApply::Recorded(apply),
        None => LastApply::Unrecorded,
    })
}

fn plan_roots(_: &Terminal, estate: &Estate, control: &Arc<Control>, tell: Tell) {
    let tell_plan = |id: RootId, plan: Result<Arc<Plan>, Diagnostics>| {
        let pending = plan.and_then(|plan| pending(&estate.roots[id], &plan));
        tell(id, Answer::Pending(finding(pending)));
    };
    if let Err(error) = survey(estate, control, &tell_plan) {
        for id in 0..estate.roots.len() {
            tell_plan(id, Err(error.clone()));
        }
    }
}

fn pending(root: &Root, plan: &Plan) -> Result<Pending, Diagnostics> {
    let loaded = root
        .loaded
        .as_ref()
        .ok_or_else(|| root.diagnostics.clone())?;
    Ok(Pending::of(&report::plan::review(plan, &loaded.config)))
}

fn finding<T>(result: Result<T, Diagnostics>) -> Finding<T> {
    match result {
        Ok(found) => Finding::Known(found),
        Err(diagnostics) => {
            let errors = diagnostics.iter().filter(|it| it.is_error());
            Finding::Failed(errors.map(sentence).collect::<Vec<_>>().join("\n"))
        }
    }
}

/// A diagnostic without its snippet.
pub(super) fn sentence(diagnostic: &Diagnostic) -> String {
    let place = diagnostic
        .span
        .map(|span| format!(" ({span})"))
        .unwrap_or_default();
    let text = format!("{}{place}. {}", diagnostic.summary, diagnostic.detail);
    let text = format!(
        "{} {}",
        text.trim_end(),
        diagnostic.help.as_deref().unwrap_or_default()
    );
    text.trim_end().to_owned()
}
