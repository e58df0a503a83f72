//! The `[estate]`, `[[workspace]]` and `[[link]]` sections, which only `-all` reads.

use std::collections::BTreeMap;
use std::path::PathBuf;

use planwalk_lang::diag::Span;
use planwalk_remote::backend::check_workspace_name;
use serde::Deserialize;
use toml::Spanned;

use super::lists::{List, Reader};
use super::pattern::{DirectoryPattern, RootPattern};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an [estate] table")]
pub(super) struct EstateTable {
    exclude: Option<List>,
    include: Option<List>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[workspace]] table")]
pub(super) struct WorkspaceTable {
    name: Spanned<String>,
    directories: Option<List>,
    #[serde(default)]
    var_files: Vec<Spanned<String>>,
    #[serde(default)]
    environment: BTreeMap<Spanned<String>, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[link]] table")]
pub(super) struct LinkTable {
    upstream: Spanned<String>,
    downstream: Spanned<String>,
}

/// A pattern and its place, for the error if it matches nothing.
pub(crate) struct Located<T> {
    pub pattern: T,
    pub span: Span,
}

/// Its directories are given from the file's own.
#[derive(Default)]
pub(crate) struct EstateSections {
    pub exclude: Vec<Located<DirectoryPattern>>,
    pub include: Vec<Located<DirectoryPattern>>,
    pub workspaces: Vec<WorkspaceSection>,
    pub links: Vec<LinkSection>,
}

pub(crate) struct WorkspaceSection {
    pub name: String,
    /// Without any, the section holds for every root.
    pub directories: Vec<Located<DirectoryPattern>>,
    /// From each root's directory.
    pub var_files: Vec<PathBuf>,
    pub environment: Vec<(String, String)>,
}

pub(crate) struct LinkSection {
    pub upstream: Located<RootPattern>,
    pub downstream: Located<RootPattern>,
}

impl EstateSections {
    pub(super) fn read(
        estate: &EstateTable,
        workspaces: &[WorkspaceTable],
        links: &[LinkTable],
        reader: &mut Reader,
    ) -> Self {
        let mut sections = Self {
            exclude: reader.directories(&estate.exclude),
            include: reader.directories(&estate.include),
            ..Self::default()
        };
        for table in workspaces {
            sections.workspaces.push(reader.workspace(table));
        }
        for table in links {
            let upstream = reader.located(&table.upstream, RootPattern::parse);
            let downstream = reader.located(&table.downstream, RootPattern::parse);
            if let (Some(upstream), Some(downstream)) = (upstream, downstream) {
                sections.links.push(LinkSection {
                    upstream,
                    downstream,
                });
            }
        }
        sections
    }
}

impl Reader<'_> {
    fn located<T>(
        &mut self,
        text: &Spanned<String>,
        parse: fn(&str) -> Result<T, String>,
    ) -> Option<Located<T>> {
        let span = self.source.span(text.span());
        match parse(text.get_ref()) {
            Ok(pattern) => Some(Located { pattern, span }),
            Err(why) => {
                self.report(text.span(), &why);
                None
            }
        }
    }

    fn directories(&mut self, list: &Option<List>) -> Vec<Located<DirectoryPattern>> {
        let mut patterns = Vec::new();
        if let Some(list) = list {
            for item in self.items(list) {
                patterns.extend(self.located(item, DirectoryPattern::parse));
            }
        }
        patterns
    }

    fn workspace(&mut self, table: &WorkspaceTable) -> WorkspaceSection {
        let name = table.name.get_ref().clone();
        if name.is_empty() || name.contains('*') || check_workspace_name(&name).is_err() {
            self.report(
                table.name.span(),
                &format!("No workspace can have the name {name:?}."),
            );
        }
        let mut var_files = Vec::new();
        for file in &table.var_files {
            if file.get_ref().is_empty() {
                self.report(file.span(), "The name of a variables file cannot be empty.");
            }
            var_files.push(file.get_ref().into());
        }
        let mut environment = Vec::new();
        for (variable, value) in &table.environment {
            if let Some(why) = refusal(variable.get_ref(), value) {
                self.report(variable.span(), why);
            }
            environment.push((variable.get_ref().clone(), value.clone()));
        }
        WorkspaceSection {
            name,
            directories: self.directories(&table.directories),
            var_files,
            environment,
        }
    }
}

/// Why a workspace cannot set this environment variable.
fn refusal(name: &str, value: &str) -> Option<&'static str> {
    if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
        Some("An environment variable needs a name without `=`, and can hold no zero byte.")
    } else if name == "TF_WORKSPACE" {
        Some("The section's `name` is the workspace, so TF_WORKSPACE cannot be set here.")
    } else if name.starts_with("TF_CLI_ARGS") {
        Some("All roots share one command line, so TF_CLI_ARGS cannot be set for one workspace.")
    } else {
        None
    }
}
