//! One workspace of the project, with what the command line says about it.

use std::sync::{Arc, OnceLock};

use planwalk_engine::Context;
use planwalk_lang::config::Config;
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state::State;
use planwalk_ui::app::workbench::Section;

use super::jobs::Job;
use crate::cli::flags::{LockFlags, VariableFlags};
use crate::cli::project::{LoadedProject, Project};
use crate::cli::project_file::ProjectFile;
use crate::cli::shared::loading::{self, MissingVariables};
use crate::cli::term::Terminal;

#[derive(Clone)]
pub(crate) struct Workspace {
    pub(super) name: String,
    /// It stays in this workspace, whichever is selected.
    pub(super) project: Project,
    /// The project as other commands see it.
    pub(super) unpinned: Project,
    /// It asks nothing, for the screen has the keyboard.
    pub(super) terminal: Terminal,
    pub(super) variables: VariableFlags,
    pub(super) locking: LockFlags,
}

impl Workspace {
    pub(crate) fn new(
        name: &str,
        terminal: &Terminal,
        project: &Project,
        variables: VariableFlags,
        locking: LockFlags,
    ) -> Self {
        Self {
            name: name.to_owned(),
            project: Project {
                pinned_workspace: OnceLock::from(name.to_owned()),
                ..project.clone()
            },
            unpinned: project.clone(),
            terminal: terminal.without_person(),
            variables,
            locking,
        }
    }

    pub(super) fn switched_to(&self, name: &str) -> Self {
        let variables = self.variables.clone();
        Self::new(
            name,
            &self.terminal,
            &self.unpinned,
            variables,
            self.locking,
        )
    }

    /// What must be typed to change it, if the project file protects it.
    pub(super) fn protected_name(&self) -> Result<Option<String>, Diagnostics> {
        let file = ProjectFile::load(self.project.environment.dir())?;
        Ok(file.protections.name_of(&self.name))
    }

    pub(super) fn config(&self) -> Result<Arc<Config>, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        loading::config_only(
            &self.terminal,
            &self.project,
            &self.variables,
            &mut diagnostics,
        )
        .map_err(|_| diagnostics)
    }

    /// The files as they are now, with providers that end with the result or with the job.
    pub(super) fn load<T>(&self, job: &Job<T>) -> Result<(LoadedProject, Context), Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        let loaded = loading::config_and_inputs(
            &self.terminal,
            &self.project,
            &self.variables,
            MissingVariables::Refuse,
            &mut diagnostics,
        );
        let loaded = loaded.map_err(|_| diagnostics)?;
        let installed = self
            .project
            .providers(&loaded.config.requirements(), None)?;
        let loaded = LoadedProject::new(loaded, installed.providers, None);
        loaded.require_files()?;
        job.watch(loaded.providers());
        let (config, providers) = (loaded.config.clone(), loaded.providers().clone());
        let context = Context {
            workspace: self.name.clone(),
            control: job.control(),
            ..self.project.engine_context(config, providers)
        };
        Ok((loaded, context))
    }

    /// Another workspace's variables may point a provider at another account.
    pub(super) fn variables_warning(&self, state: &State) -> Option<Section> {
        let given = self.project.variable_files(&self.variables);
        let last = self.project.other_last_files(&given, state)?;
        let names = |files: &[String]| match files {
            [] => "no -var-file".to_owned(),
            files => files.join(", "),
        };
        let text = format!(
            "The last apply used {}, and this screen was given {}.",
            names(&last),
            names(&given)
        );
        Some(Section::warning(text))
    }
}
