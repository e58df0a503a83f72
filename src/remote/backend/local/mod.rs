//! The `local` backend: a file for each workspace, under Terraform's kind of lock.

mod file;
mod file_lock;
mod rewrite;

use std::fs;
use std::path::PathBuf;

pub(super) use file::timestamped_backup;
pub use file::{Backup, LocalFile};

use super::arguments::Arguments;
use super::settings::{Kind, Shape};
use super::{Backend, DEFAULT_WORKSPACE, Result, Store};
use planwalk_lang::system::Environment;
use planwalk_lang::system::files::{failed, if_present, real_path};

const FILE_NAME: &str = "terraform.tfstate";

pub(crate) static KIND: Kind = Kind {
    name: "local",
    arguments: &[("path", Shape::Text), ("workspace_dir", Shape::Text)],
    opentofu_arguments: &[],
    refused: &[],
    place: |arguments, workspace| {
        let path = Local::new(arguments).file(workspace);
        Ok(real_path(&arguments.environment.path(path))
            .display()
            .to_string())
    },
    placed_by: &["path", "workspace_dir"],
    open: |arguments| Ok(Box::new(Local::new(arguments))),
};

struct Local {
    environment: Environment,
    path: PathBuf,
    workspace_dir: PathBuf,
}

impl Local {
    fn new(arguments: &Arguments<'_>) -> Self {
        Local {
            environment: arguments.environment.clone(),
            path: arguments.text("path", &[]).unwrap_or(FILE_NAME).into(),
            workspace_dir: arguments
                .text("workspace_dir", &[])
                .unwrap_or("terraform.tfstate.d")
                .into(),
        }
    }

    fn file(&self, workspace: &str) -> PathBuf {
        if workspace == DEFAULT_WORKSPACE {
            self.path.clone()
        } else {
            self.workspace_dir.join(workspace).join(FILE_NAME)
        }
    }
}

impl Backend for Local {
    fn named_workspaces(&self) -> Result<Vec<String>> {
        let entries = if_present(fs::read_dir(self.environment.path(&self.workspace_dir)))
            .map_err(failed("Cannot list the workspaces", &self.workspace_dir))?;
        let directories = entries
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path().is_dir());
        Ok(directories
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect())
    }

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>> {
        Ok(Box::new(LocalFile::new(
            &self.environment,
            self.file(workspace),
        )))
    }
}
