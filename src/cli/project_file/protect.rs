//! The `[[protect]]` sections: workspaces whose name must be given to change them.

use std::path::Path;

use planwalk_remote::backend::DEFAULT_WORKSPACE;
use serde::Deserialize;
use toml::Spanned;

use super::lists::{List, Reader, any_or_absent};
use super::pattern::{DirectoryPattern, Glob};

/// A section as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[protect]] table")]
pub(super) struct ProtectTable {
    workspaces: Option<List>,
    directories: Option<List>,
}

/// The protected workspaces of one directory.
#[derive(Default)]
pub(crate) struct Protections(Vec<Protection>);

struct Protection {
    workspaces: Option<Vec<Glob>>,
    /// The directory's path, if the section chose it by that.
    directory: Option<String>,
}

impl Protections {
    /// Keeps the sections that hold for `directory`, which is given from the project file.
    pub(super) fn read(
        tables: &[Spanned<ProtectTable>],
        directory: &Path,
        reader: &mut Reader,
    ) -> Self {
        let mut protections = Vec::new();
        for table in tables {
            let lists = table.get_ref();
            let workspaces = reader.patterns(&lists.workspaces, Glob::workspace);
            let directories = reader.patterns(&lists.directories, DirectoryPattern::parse);
            if workspaces.is_none() && directories.is_none() {
                let detail = "A [[protect]] section needs `workspaces`, `directories` or both.";
                reader.report(table.span(), detail);
            }
            if any_or_absent(&directories, |pattern| pattern.matches(directory)) {
                let path = directory.to_string_lossy().into_owned();
                protections.push(Protection {
                    workspaces,
                    directory: (directories.is_some() && !path.is_empty()).then_some(path),
                });
            }
        }
        Self(protections)
    }

    /// What must be given to change the workspace, if it is protected. Where directories tell
    /// environments apart, every workspace is called `default`, so the directory stands for it.
    pub(crate) fn name_of(&self, workspace: &str) -> Option<String> {
        let mut name = None;
        for protection in &self.0 {
            if any_or_absent(&protection.workspaces, |glob| glob.matches(workspace)) {
                if workspace == DEFAULT_WORKSPACE && protection.directory.is_some() {
                    return protection.directory.clone();
                }
                name = Some(workspace.to_owned());
            }
        }
        name
    }
}
