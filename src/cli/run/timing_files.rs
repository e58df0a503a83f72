//! The files that hold how long calls took in earlier runs: the project's, and the machine's.

use std::path::{Path, PathBuf};

use planwalk_lang::system::files::{FileKind, directory_of, write_atomically};
use planwalk_ui::progress::{Estimator, Timings};

use crate::cli::project::Project;
use crate::cli::term::Terminal;
use crate::cli::user_files;

/// Timings only feed estimates, so no trouble with them is an error. The default is no files.
#[derive(Default)]
pub(super) struct TimingFiles {
    own: Option<PathBuf>,
    shared: Option<PathBuf>,
}

impl TimingFiles {
    pub(super) fn of(terminal: &Terminal, project: &Project) -> Self {
        let Some(dir) = terminal.user_dir("XDG_CACHE_HOME", ".cache") else {
            return Self::default();
        };
        let dir = terminal.environment.path(dir);
        let name = user_files::name_for(project).ok();
        Self {
            own: name.map(|name| dir.join("timings-v1").join(name + ".json")),
            shared: Some(dir.join("timings-v1.json")),
        }
    }

    /// For one root of many. The run as a whole adds to the machine's file.
    pub(super) fn own_only(self) -> Self {
        Self {
            shared: None,
            ..self
        }
    }

    pub(super) fn read(&self) -> Estimator {
        let read = |path: &Option<PathBuf>| match path.as_ref().map(std::fs::read) {
            Some(Ok(bytes)) => Timings::decode(&bytes),
            _ => Timings::default(),
        };
        Estimator::new(read(&self.own), read(&self.shared))
    }

    pub(super) fn write(&self, estimator: &Estimator) {
        if let Some(path) = &self.shared {
            write(path, &estimator.shared);
        }
        if let Some(path) = &self.own {
            if !path.exists() {
                user_files::make_room_for_workspace(directory_of(path));
            }
            write(path, &estimator.own);
        }
    }
}

fn write(path: &Path, timings: &Timings) {
    if let Err(error) = write_atomically(path, &timings.encode(), FileKind::Cache) {
        tracing::debug!("timings were not saved to {}: {error}", path.display());
    }
}
