//! The file that holds how long calls took in earlier runs.

use std::path::PathBuf;

use planwalk_lang::system::files::{FileKind, write_atomically};
use planwalk_ui::progress::History;

use crate::cli::term::Terminal;

/// The history only feeds estimates, so no trouble with it is an error.
pub(super) struct HistoryFile(Option<PathBuf>);

impl HistoryFile {
    pub(crate) const NONE: Self = Self(None);

    pub(crate) fn of_user(terminal: &Terminal) -> Self {
        let dir = terminal.user_dir("XDG_CACHE_HOME", ".cache");
        Self(dir.map(|dir| terminal.environment.path(dir.join("timings-v1.json"))))
    }

    pub(crate) fn read(&self) -> History {
        match self.0.as_ref().map(std::fs::read) {
            Some(Ok(bytes)) => History::decode(&bytes),
            _ => History::default(),
        }
    }

    pub(crate) fn write(&self, history: &History) {
        if let Some(path) = &self.0
            && let Err(error) = write_atomically(path, &history.encode(), FileKind::Cache)
        {
            tracing::debug!("timings were not saved to {}: {error}", path.display());
        }
    }
}
