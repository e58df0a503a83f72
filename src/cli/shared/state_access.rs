//! Reading and editing the state outside a run.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_remote::backend::{LockHolder, StateSession, Store};
use planwalk_ui::render::Layout;
use planwalk_ui::render::terraform::progress;
use planwalk_ui::text::escape;

use crate::cli::flags::{LockFlags, StateFlags};
use crate::cli::project::{Access, KeepWaiting, Project};
use crate::cli::term::signals::{self, Phase, Registration, Stoppable};
use crate::cli::term::{Terminal, eprint, print};

/// How long a signal waits for a session that is being opened, and may already have its lock.
const OPEN_TIMEOUT: Duration = Duration::from_secs(10);

/// Reads the selected workspace's state, or else `file`, and prints its warnings.
pub(crate) fn read(
    terminal: &Terminal,
    project: &Project,
    file: Option<PathBuf>,
) -> Result<StateSession, Diagnostics> {
    let session = project.read_state(file)?;
    terminal.report(&session.warnings());
    Ok(session)
}

/// The session's state, unless nothing has ever been stored.
pub(crate) fn existing_state(session: &StateSession) -> Result<Arc<State>, Diagnostic> {
    if session.exists() {
        return Ok(session.state());
    }
    Err(Diagnostic::error("No state file was found!")
        .detail(format!("Nothing is stored in {}.", session.location()))
        .help("Apply a configuration first, or check the directory and the workspace."))
}

/// Stores the state and unlocks it.
pub(crate) fn commit(session: &StateSession, state: &State) -> Result<(), Diagnostic> {
    session.persist(state)?;
    session.close()
}

/// Opens a project's states for editing, under a [`HeldLocks`].
pub(crate) struct StateEditor<'a> {
    project: &'a Project,
    locks: HeldLocks,
}

impl<'a> StateEditor<'a> {
    pub(crate) fn new(terminal: &Terminal, project: &'a Project) -> Result<Self, Diagnostic> {
        let locks = HeldLocks::new(terminal)?;
        Ok(Self { project, locks })
    }

    /// For a command that speaks of the doubts itself.
    pub(crate) fn without_warning_of_doubts(mut self) -> Self {
        self.locks.shows_doubts = false;
        self
    }

    /// Locks the selected workspace's state.
    pub(crate) fn open(
        &self,
        flags: &StateFlags,
        access: Access,
    ) -> Result<StateSession, Diagnostics> {
        self.locks
            .track(|keep_waiting| self.project.open_state(flags, access, None, keep_waiting))
    }

    pub(crate) fn open_store(
        &self,
        store: Box<dyn Store>,
        workspace: &str,
        access: Access,
        locking: LockFlags,
    ) -> Result<StateSession, Diagnostic> {
        self.locks.track(|keep_waiting| {
            self.project
                .open_store(store, workspace, access, locking, keep_waiting)
        })
    }
}

/// Unlocks states if the command fails or gets a signal, even at a prompt. A command that succeeds
/// closes its own sessions, so that a failure to unlock fails it.
pub(crate) struct HeldLocks {
    sessions: Arc<OpenSessions>,
    shows_doubts: bool,
    _signals: Registration,
}

struct OpenSessions {
    terminal: Terminal,
    list: Mutex<Vec<StateSession>>,
    is_interrupted: AtomicBool,
}

impl HeldLocks {
    pub(crate) fn new(terminal: &Terminal) -> Result<Self, Diagnostic> {
        let sessions = Arc::new(OpenSessions {
            terminal: terminal.clone(),
            list: Mutex::default(),
            is_interrupted: AtomicBool::new(false),
        });
        Ok(Self {
            _signals: signals::register(Phase::EditingState, sessions.clone())?,
            shows_doubts: true,
            sessions,
        })
    }

    /// Keeps the session that `open` gives, and prints its warnings.
    pub(crate) fn track<E>(
        &self,
        open: impl FnOnce(KeepWaiting) -> Result<StateSession, E>,
    ) -> Result<StateSession, E> {
        let terminal = self.sessions.terminal.clone();
        let session = self.track_quietly(open, &|holder| {
            if terminal.layout() == Layout::Terraform && !terminal.prints_data {
                print(progress::ACQUIRING_LOCK);
            }
            let holder = escape(&holder.to_string()).into_owned();
            eprint(format!("Waiting for the state lock, held by {holder}...\n"));
        })?;
        session.report_to(move |warning| terminal.report(&[warning]));
        let warnings = if self.shows_doubts {
            session.warnings()
        } else {
            session.journal_warnings()
        };
        self.sessions.terminal.report(&warnings);
        Ok(session)
    }

    /// Keeps the session that `open` gives. `announce` is called once if the lock is waited for.
    pub(crate) fn track_quietly<E>(
        &self,
        open: impl FnOnce(KeepWaiting) -> Result<StateSession, E>,
        announce: &dyn Fn(&LockHolder),
    ) -> Result<StateSession, E> {
        let was_announced = Cell::new(false);
        // Holding the list makes a signal wait until the new lock is in it.
        let mut list = self.sessions.list.lock();
        let session = open(&|holder| {
            if !was_announced.replace(true) {
                announce(holder);
            }
            !self.sessions.is_interrupted.load(Ordering::Relaxed)
        })?;
        list.push(session.clone());
        Ok(session)
    }
}

impl Drop for HeldLocks {
    fn drop(&mut self) {
        self.sessions.close_all(StateSession::close);
    }
}

impl OpenSessions {
    fn close_all(&self, close: fn(&StateSession) -> Result<(), Diagnostic>) {
        let Some(mut list) = self.list.try_lock_for(OPEN_TIMEOUT) else {
            return;
        };
        for session in list.drain(..) {
            if let Err(error) = close(&session) {
                self.terminal.report(&[error]);
            }
        }
    }
}

impl Stoppable for OpenSessions {
    fn release(&self) {
        self.is_interrupted.store(true, Ordering::Relaxed);
        self.close_all(StateSession::abandon);
        self.terminal
            .report(&[Diagnostic::error("Interrupted").code(Code::Interrupted)]);
    }
}
