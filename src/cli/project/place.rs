//! What a project is called in a pull request.

use std::path::Path;

use planwalk_ui::render::markdown::Place;

use super::Project;
use crate::cli::project_file::{ProjectFile, source_directory};

impl Project {
    /// The directory and workspace, in words that are the same in every checkout. It cannot fail,
    /// because it also names the runs that do.
    pub(crate) fn place(&self) -> Place {
        let workspace = self.workspace().ok().or(self.forced_workspace.clone());
        Place {
            directory: self.relative_directory(),
            workspace: workspace.unwrap_or_else(|| "unknown".to_owned()),
        }
    }

    fn relative_directory(&self) -> String {
        let dir = source_directory(self.environment.dir());
        let repository = dir.ancestors().find(|dir| dir.join(".git").exists());
        let root = repository.or_else(|| ProjectFile::directory(dir.parent()?));
        let relative = match root {
            Some(root) => dir.strip_prefix(root).ok(),
            None if dir == self.original_dir => None,
            None => dir.strip_prefix(&self.original_dir).ok(),
        };
        match relative.or(dir.file_name().map(Path::new)) {
            Some(path) if path != Path::new("") => path.to_string_lossy().into_owned(),
            _ => ".".to_owned(),
        }
    }
}
