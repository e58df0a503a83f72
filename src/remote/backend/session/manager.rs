//! A store together with what we know of its content: the last snapshot, the lock, the journal.

use std::path::PathBuf;
use std::sync::Arc;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_lang::state::journal::{Base, Doubts, Entries};
use planwalk_lang::system::Environment;
use planwalk_lang::system::files::{FileKind, failed, remove_if_present, write_atomically};

use super::{Mode, SessionOptions};
use crate::backend::{LockInfo, Result, Store};
use crate::project_path::ProjectPath;

pub(crate) struct StateManager {
    pub store: Box<dyn Store>,
    pub journal: ProjectPath,
    /// False for readers, and once the lock is released.
    pub writable: bool,
    pub stored: Option<Arc<State>>,
    /// A state newer than `stored` that only the journal holds.
    pub unsaved: Option<Arc<State>>,
    /// Kept in the journal, and so reported, until the next apply.
    pub doubts: Doubts,
    lock: Option<LockInfo>,
    environment: Environment,
}

impl StateManager {
    pub(crate) fn new(
        store: Box<dyn Store>,
        lock: Option<LockInfo>,
        journal: PathBuf,
        options: &SessionOptions<'_>,
    ) -> Self {
        StateManager {
            store,
            journal: ProjectPath::new(options.environment, journal),
            writable: matches!(options.mode, Mode::Write(_)),
            environment: options.environment.clone(),
            stored: None,
            unsaved: None,
            doubts: Doubts::new(),
            lock,
        }
    }

    pub(crate) fn load(&mut self) -> Result<()> {
        self.stored = super::read_stored(&mut *self.store)?.map(Arc::new);
        Ok(())
    }

    pub(crate) fn newest(&self) -> Option<Arc<State>> {
        self.unsaved.clone().or_else(|| self.stored.clone())
    }

    /// Without the lock, another run may be writing the same files, so temporary names must differ.
    pub(crate) fn file_kind(&self) -> FileKind {
        if self.lock.is_some() {
            FileKind::State
        } else {
            FileKind::Private
        }
    }

    pub(crate) fn base(&self) -> Option<Base> {
        self.stored.as_deref().map(Base::of)
    }

    /// `content` as the snapshot after the stored one; `None` if there is no need to write it.
    pub(crate) fn next_snapshot(&self, content: &State) -> Option<State> {
        let unchanged = self
            .stored
            .as_ref()
            .is_some_and(|stored| stored.same_content(content));
        if unchanged && !self.store.writes_elsewhere() {
            return None;
        }
        let Base { lineage, serial } = self.base().unwrap_or(Base {
            lineage: content.lineage.clone(),
            serial: 0,
        });
        let serial = serial.saturating_add(u64::from(!unchanged));
        Some(with_lineage(State {
            lineage,
            serial,
            ..content.clone()
        }))
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        if self.writable {
            return Ok(());
        }
        Err(
            Diagnostic::error("The state is not open for writing").detail(format!(
                "This run does not, or does no longer, hold {}.",
                self.store.location()
            )),
        )
    }

    /// `bytes` is `state` encoded. A failure gives the state back.
    pub(crate) fn write(&mut self, state: State, bytes: &[u8]) -> Result<(), (Diagnostic, State)> {
        if let Err(error) = self.check_writable().and_then(|()| self.store.write(bytes)) {
            return Err((error, state));
        }
        self.stored = Some(Arc::new(state));
        self.unsaved = None;
        Ok(())
    }

    /// Stores what only the journal holds, after which the journal is no longer needed.
    pub(crate) fn persist_recovered(&mut self) -> Result<()> {
        if let Some(next) = self
            .unsaved
            .take()
            .and_then(|unsaved| self.next_snapshot(&unsaved))
        {
            let bytes = planwalk_lang::state::encode(&next);
            if let Err((error, next)) = self.write(next, &bytes) {
                self.unsaved = Some(Arc::new(next));
                return Err(error.help(format!(
                    "{} holds changes that the state lacks. Keep it: the next command stores them.",
                    self.journal.display()
                )));
            }
        }
        self.reset_journal()
    }

    /// Leaves nothing in the journal but the doubts. Everything else in it must be stored.
    pub(crate) fn reset_journal(&self) -> Result<()> {
        let result = if self.doubts.is_empty() {
            remove_if_present(&self.journal)
        } else {
            let mut entries = Entries::new(self.base());
            for (address, operation) in &self.doubts {
                entries.intent(address, *operation);
            }
            write_atomically(&self.journal, &entries.take(), self.file_kind())
        };
        result.map_err(failed(
            "Cannot clear the state journal",
            self.journal.shown(),
        ))
    }

    /// Keeps a state that the store refused in a local file, and says how to go on.
    pub(crate) fn write_errored_state(
        &self,
        error: Diagnostic,
        state: &State,
        bytes: &[u8],
    ) -> Diagnostic {
        let unique = format!(
            "errored.{}.{}.tfstate",
            state.serial,
            chrono::Utc::now().timestamp()
        );
        let name = if self.environment.path("errored.tfstate").exists() {
            &unique
        } else {
            "errored.tfstate"
        };
        let places = [
            PathBuf::from(name),
            crate::temporary::directory(&self.environment)
                .join(format!("planwalk-{}", uuid::Uuid::new_v4()))
                .with_extension("tfstate"),
        ];
        let kept = places.into_iter().find(|path| {
            write_atomically(&self.environment.path(path), bytes, FileKind::Private).is_ok()
        });
        let help = match kept {
            Some(path) => format!(
                "The whole state is kept in {0}. Once the cause is fixed, and before anyone else \
                 applies, run `planwalk state push {0}`.",
                path.display()
            ),
            None => format!(
                "No local copy could be written either. Fix the cause and run `planwalk plan` \
                 here, which stores what the journal {} holds.",
                self.journal.display()
            ),
        };
        Diagnostic::error("The state could not be saved")
            .detail(error.to_string())
            .help(help)
    }

    pub(crate) fn unlock(&mut self) -> Result<()> {
        self.writable = false;
        let Some(lock) = self.lock.take() else {
            return Ok(());
        };
        self.store.unlock(&lock).map_err(|error| {
            Diagnostic::error("Error releasing the state lock")
                .detail(error.to_string())
                .help(format!(
                    "If it is still locked, run `planwalk force-unlock {}`.",
                    lock.id
                ))
        })
    }
}

/// Covers a session that fails while it opens.
impl Drop for StateManager {
    fn drop(&mut self) {
        if let Err(error) = self.unlock() {
            tracing::error!("{error}");
        }
    }
}

pub(crate) fn with_lineage(mut state: State) -> State {
    if state.lineage.is_empty() {
        state.lineage = uuid::Uuid::new_v4().to_string();
    }
    state
}
