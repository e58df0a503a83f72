//! Where the CLI configuration's files are, and what the paths in them mean.

use std::path::{Path, PathBuf};

use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::Environment;

use crate::install::files;
use crate::project_path::ProjectPath;

/// What the paths in the CLI configuration are resolved against.
#[derive(Clone, Copy)]
pub(super) struct PathContext<'a> {
    pub environment: &'a Environment,
    /// The directory before `-chdir`.
    pub start_dir: &'a Path,
}

impl<'a> PathContext<'a> {
    pub(crate) fn get(self, name: &str) -> Option<&'a str> {
        self.environment.get(name)
    }

    pub(crate) fn path(self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|path| self.start_dir.join(path))
    }

    pub(crate) fn in_home(self, path: &str) -> Option<PathBuf> {
        self.path("HOME").map(|home| home.join(path))
    }

    /// The files to read. A later one overrides an earlier one.
    pub(crate) fn files(self, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
        let xdg = self.path("XDG_CONFIG_HOME").map(|dir| dir.join("opentofu"));
        let directories = xdg.iter().cloned().chain(self.in_home(".terraform.d"));
        let named = self
            .path("TF_CLI_CONFIG_FILE")
            .or(self.path("TERRAFORM_CONFIG"));
        let mut paths = Vec::new();
        match &named {
            Some(path) if path.exists() => paths.push(path.clone()),
            Some(path) => diagnostics.push(
                Diagnostic::warning("The CLI configuration file does not exist")
                    .detail(format!("TF_CLI_CONFIG_FILE names {}.", path.display())),
            ),
            None => {
                let usual = [
                    self.in_home(".tofurc"),
                    self.in_home(".terraformrc"),
                    xdg.as_ref().map(|dir| dir.join("tofurc")),
                ];
                paths.extend(usual.into_iter().flatten().find(|path| path.exists()));
            }
        }
        for (name, path) in
            directories.flat_map(|dir| files::list(&ProjectPath::resolved(dir)).unwrap_or_default())
        {
            let is_settings = name.ends_with(".tfrc") || name.ends_with(".tfrc.json");
            if name == "credentials.tfrc.json" {
                paths.insert(0, path.to_path_buf());
            } else if is_settings && named.is_none() {
                paths.push(path.to_path_buf());
            }
        }
        paths
    }

    /// Replaces `$NAME` and `${NAME}`.
    pub(crate) fn expand(self, text: &str) -> PathBuf {
        let mut pieces = text.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let braced = piece
                .strip_prefix('{')
                .and_then(|rest| rest.split_once('}'));
            let end = piece
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(piece.len());
            let (name, rest) = braced.unwrap_or(piece.split_at(end));
            expanded += if name.is_empty() {
                "$"
            } else {
                self.get(name).unwrap_or_default()
            };
            expanded += rest;
        }
        expanded.into()
    }
}
