//! Writing an edit, under a lock that lasts no longer than the write.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_remote::backend::{Saving, StateSession};
use planwalk_ui::app::workbench::Answer;
use planwalk_ui::text::escape;

use super::edits::Draft;
use super::jobs::Job;
use super::message::Message;
use super::reading::{self, Shown};
use crate::cli::project::{Access, store_edited_state};
use crate::cli::shared::state_access::HeldLocks;
use crate::cli::term::signals::{self, Phase, Stoppable};
use crate::cli::term::{Terminal, println};

/// What stays in the terminal once the screen has gone.
#[derive(Default)]
pub(super) struct Log {
    edits: Mutex<Vec<String>>,
    /// These two fail the command, as a refusal does not.
    failed_writes: Mutex<Vec<Diagnostic>>,
    failed_unlocks: Mutex<Vec<Diagnostic>>,
}

#[derive(Default)]
pub(super) struct Written {
    /// The state as it was stored, if it was.
    pub stored: Option<Arc<State>>,
    pub sentences: Vec<String>,
    pub diagnostics: Diagnostics,
}

/// Says whether a write got through that a signal has waited for.
struct Interrupted {
    session: StateSession,
    done: String,
}

impl Stoppable for Interrupted {
    fn release(&self) {
        if let Saving::Saved(serial) = self.session.closing().saving {
            println(escape(&format!(
                "Stored as serial {serial}: {}.",
                self.done
            )));
        }
    }
}

impl Log {
    /// Prints what has not been printed, and says whether anything failed.
    pub(super) fn print(&self, terminal: &Terminal) -> bool {
        for line in self.edits.lock().drain(..) {
            println(escape(&line));
        }
        let mut failures = std::mem::take(&mut *self.failed_writes.lock());
        failures.append(&mut self.failed_unlocks.lock());
        terminal.report(&failures);
        !failures.is_empty()
    }

    fn add_stored(&self, sentences: &[String]) {
        self.edits.lock().extend_from_slice(sentences);
        // These have advised pushing a copy of the state, which is now out of date.
        for failure in self.failed_writes.lock().iter_mut() {
            failure.help = Some(
                "A later edit has been stored, and pushing a local copy would undo that. If this \
                 edit is missing from the state, make it again."
                    .to_owned(),
            );
        }
    }
}

/// With `is_patient`, the lock is waited for until the job is stopped, whatever `-lock-timeout` says.
pub(super) fn store(
    shown: &Shown,
    draft: &Draft,
    is_patient: bool,
    log: &Log,
    job: &Job<Message>,
) -> Message {
    let mut written = Written::default();
    let result = try_store(shown, draft, is_patient, log, job, &mut written);
    signals::wait_if_exiting();
    match result {
        Err(errors) if errors.has_code(Code::StateLocked) => return Message::Locked(errors),
        Err(errors) => written.diagnostics.extend(errors),
        Ok(()) => {}
    }
    Message::Written(written, reading::read(&shown.workspace))
}

fn try_store(
    Shown { workspace, state }: &Shown,
    draft: &Draft,
    is_patient: bool,
    log: &Log,
    job: &Job<Message>,
    written: &mut Written,
) -> Result<(), Diagnostics> {
    let locks = HeldLocks::new(&workspace.terminal)?;
    let access = Access::StateCommand(draft.operation);
    let mut locking = workspace.locking;
    if is_patient {
        locking.lock_timeout = Duration::MAX;
    }
    let session = locks.track_quietly(
        |keep_waiting| {
            let keep_waiting = |holder: &_| keep_waiting(holder) && !job.control().is_stopping();
            (workspace.project).open_state(&locking.into(), access, None, &keep_waiting)
        },
        &|holder| job.send(Message::Answer(Answer::WaitingForLock(holder.to_string()))),
    )?;
    let interrupted = Interrupted {
        session: session.clone(),
        done: draft.done.clone(),
    };
    // Signals release in this order, so the locks' own handler has ended the write by then.
    let _signals = signals::register(Phase::EditingState, Arc::new(interrupted))?;
    let warnings = Arc::new(Mutex::new(session.journal_warnings()));
    let collected = warnings.clone();
    session.report_to(move |warning| collected.lock().push(warning));
    job.send(Message::Answer(Answer::Writing));

    let result = store_edited_state(&session, state, &draft.edited);
    let saving = session.closing().saving;
    if result.is_ok() || matches!(saving, Saving::Saved(_)) {
        let stored = session.state();
        let (done, name) = (&draft.done, &workspace.name);
        written.sentences.push(format!(
            "{done} in workspace {name}, now at serial {}.",
            stored.serial
        ));
        if let Ok(Some(backup)) = &result {
            written
                .sentences
                .push(format!("The state before that is in {}.", backup.display()));
        }
        log.add_stored(&written.sentences);
        written.stored = Some(stored);
    }
    if let Err(error) = result {
        if saving != Saving::NotBegun {
            log.failed_writes.lock().push(error.clone());
        }
        written.diagnostics.push(error);
    }
    if let Err(error) = session.close() {
        log.failed_unlocks.lock().push(error.clone());
        written.diagnostics.push(error);
    }
    written
        .diagnostics
        .extend(std::mem::take(&mut *warnings.lock()));
    Ok(())
}
