//! Making one root: its project, its state's place, and its configuration.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::{Arc, OnceLock};

use planwalk_lang::config::{self, InputArgument, SharedModules};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::Environment;
use planwalk_lang::system::files::real_path;
use planwalk_remote::backend::{Settings, check_workspace_name};

use super::discovery::Directory;
use super::project_files::ProjectFiles;
use super::shared_variables::SharedVariables;
use super::{Root, StatePlace};
use crate::cli::flags::VariableFlags;
use crate::cli::project::{ConfigAndInputs, Project, backend_settings, check_root};
use crate::cli::project_file::ProjectFile;

/// These name one file or folder for the whole command, from where it was typed.
const PATH_VARIABLES: [&str; 3] = [
    "TERRAFORM_CONFIG",
    "TF_CLI_CONFIG_FILE",
    "TF_PLUGIN_CACHE_DIR",
];

/// What every root of an estate is made from.
pub(super) struct RootMaker<'a> {
    /// The estate's own.
    pub project: &'a Project,
    pub project_files: &'a ProjectFiles,
    pub variables: &'a SharedVariables<'a>,
    pub modules: &'a Arc<SharedModules>,
}

impl RootMaker<'_> {
    /// The workspaces that the project files list, or else the one in use in the directory.
    pub(super) fn workspaces(&self, directory: &Directory) -> Result<BTreeSet<String>, Diagnostic> {
        let listed = self.project_files.workspaces(&directory.dir);
        if !listed.is_empty() {
            return Ok(listed.iter().map(|section| section.name.clone()).collect());
        }
        let environment = self.project.environment.in_dir(&directory.dir);
        let workspace = self.project_in(environment).workspace().map_err(|error| {
            let detail = format!("In {:?}: {}", directory.name(), error.detail);
            error.detail(detail)
        })?;
        Ok([workspace].into())
    }

    /// A root that is selected, and neither loaded nor linked.
    pub(super) fn open(&self, directory: &Directory, workspace: &str) -> Root {
        // As after `-chdir`, links are resolved, so the root is under the gates of its real place.
        let dir = real_path(&directory.dir);
        let mut variables: Vec<(&str, OsString)> = vec![("PWD", dir.clone().into())];
        for name in PATH_VARIABLES {
            if let Some(path) = self.project.environment.get(name) {
                variables.push((name, self.project.original_dir.join(path).into()));
            }
        }
        let mut arguments = Vec::new();
        let mut is_workspace_listed = false;
        for section in self.project_files.workspaces(&directory.dir) {
            if section.name == workspace {
                is_workspace_listed = true;
                variables.push(("TF_WORKSPACE", workspace.into()));
                variables.extend(
                    section
                        .environment
                        .iter()
                        .map(|(name, value)| (&**name, value.into())),
                );
                arguments.extend(section.var_files.iter().cloned().map(InputArgument::File));
            }
        }
        arguments.extend(self.variables.for_root(directory));
        let environment = self.project.environment.in_dir(&dir);
        let project = Project {
            pinned_workspace: OnceLock::from(workspace.to_owned()),
            ..self.project_in(environment.with_variables(variables).with_new_read_log())
        };
        ProjectFile::note_read(&dir, project.environment.reads());
        let mut root = Root {
            name: Root::name_of(&directory.name(), workspace),
            path: directory.name(),
            workspace: workspace.to_owned(),
            is_workspace_listed,
            project,
            variables: VariableFlags { arguments },
            state: None,
            loaded: None,
            diagnostics: Diagnostics::new(),
            is_selected: true,
            partly_loaded: None,
            unresolved: Vec::new(),
            unplaced_backend: None,
            may_read: Vec::new(),
        };
        match state_in_use(&root, directory) {
            Ok(state) => root.state = Some(state),
            Err(errors) => {
                let kind = directory
                    .module
                    .backend
                    .as_ref()
                    .map_or("local", |it| &it.kind);
                root.unplaced_backend = Some(kind.to_owned());
                root.diagnostics = errors;
            }
        }
        root
    }

    fn project_in(&self, environment: Environment) -> Project {
        let dir = environment.dir().to_owned();
        Project {
            module_deprecations: self.project.module_deprecations,
            alias_registry: self.project.alias_registry,
            is_cache_read_only: self.project.is_cache_read_only,
            shared_modules: Some(self.modules.clone()),
            ..Project::new(environment, dir, None)
        }
    }

    pub(super) fn load(&self, root: &mut Root) {
        let mut diagnostics = Diagnostics::new();
        let mut given = root
            .project
            .collect_inputs(&root.variables, &mut diagnostics);
        if let Ok(config) = root.project.load_config(&given, &mut diagnostics) {
            self.variables.remove_undeclared(&mut given, config.root());
            check_root(&config, &given, &mut diagnostics);
            let inputs = given.declared_values(config.root(), &mut diagnostics);
            // A value that could not be read must not give way to a default that links elsewhere.
            let is_sound = !diagnostics.has_errors();
            config::report_missing(&inputs, config.root(), &mut diagnostics);
            root.partly_loaded = is_sound.then_some(ConfigAndInputs { config, inputs });
        }
        // Looking for the backend may have met the same syntax errors.
        let of_backend = std::mem::replace(&mut root.diagnostics, diagnostics);
        for diagnostic in of_backend {
            if !root.diagnostics.contains(&diagnostic) {
                root.diagnostics.push(diagnostic);
            }
        }
        if !root.diagnostics.has_errors() {
            root.loaded = root.partly_loaded.clone();
        }
    }
}

fn state_in_use(root: &Root, directory: &Directory) -> Result<StatePlace, Diagnostics> {
    check_workspace_name(&root.workspace)?;
    let whole_module = (!directory.has_errors).then_some(&*directory.module);
    let settings = root.project.backend_in_use(whole_module)?;
    Ok(StatePlace::of_backend(
        &settings,
        &root.workspace,
        &root.project.environment,
    )?)
}

/// The state that the backend block alone names. It stands in until `init` has run, so that a
/// fresh checkout has its links, and a root that cannot run still holds back its readers.
pub(super) fn written_state(root: &Root, directory: &Directory) -> Option<StatePlace> {
    directory.module.refuse_cloud().ok()?;
    let settings = match &directory.module.backend {
        Some(block) => backend_settings::from_block(block).ok()?,
        None => Settings::default(),
    };
    StatePlace::of_backend(&settings, &root.workspace, &root.project.environment).ok()
}
