//! Releases the locks of a state command however it ends, a signal at its prompt included.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use crate::cli::operation::signals;
use crate::cli::{Invocation, Outcome};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_remote::backend::StateSession;

/// How long a signal waits for a session that is being opened, and may already have its lock.
const PATIENCE: Duration = Duration::from_secs(10);

/// `None` outside [`guarded`].
static SESSIONS: Mutex<Option<Vec<StateSession>>> = Mutex::new(None);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Runs a command that has the process to itself.
pub fn guarded<A>(
    command: fn(A, &Invocation) -> Outcome,
    args: A,
    invocation: &Invocation,
) -> Outcome {
    *SESSIONS.lock() = Some(Vec::new());
    let reporter = invocation.clone();
    signals::listen(move |_| {
        INTERRUPTED.store(true, Ordering::Relaxed);
        reporter.report(&close_all());
        reporter.report(&[Diagnostic::error("Interrupted")]);
        std::process::exit(1);
    })
    .map_err(|error| Diagnostic::error("Cannot listen for signals").detail(error.to_string()))?;
    let outcome = command(args, invocation);
    let mut faults = close_all();
    let exit = faults.ok(outcome);
    exit.filter(|_| faults.is_empty()).ok_or(faults)
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub fn track<E>(open: impl FnOnce() -> Result<StateSession, E>) -> Result<StateSession, E> {
    let mut sessions = SESSIONS.lock();
    let session = open()?;
    if let Some(sessions) = &mut *sessions {
        sessions.push(session.clone());
    }
    Ok(session)
}

/// Closing waits for a write that is under way.
fn close_all() -> Diagnostics {
    let sessions = SESSIONS.try_lock_for(PATIENCE);
    let sessions = sessions
        .iter()
        .flat_map(|sessions| sessions.iter().flatten());
    sessions
        .filter_map(|session| session.abandon().err())
        .collect()
}
