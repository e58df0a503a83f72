//! From a directory to an estate, step by step.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use planwalk_lang::config::{SharedModules, join_lexically};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::files::real_path;
use planwalk_lang::system::parallel;

use super::discovery::{self, Directory};
use super::project_files::ProjectFiles;
use super::root::{RootMaker, written_state};
use super::shared_variables::SharedVariables;
use super::{Estate, Root, StatePlace, links, selection};
use crate::cli::flags::{EstateFlags, VariableFlags};
use crate::cli::project::Project;

impl Estate {
    /// Finds, loads, links and selects the roots below the directory. A root that cannot be loaded
    /// is no error here, and keeps its own.
    pub(crate) fn load(
        project: &Project,
        flags: &EstateFlags,
        variables: &VariableFlags,
    ) -> Result<Self, Diagnostics> {
        let project = &with_own_log(project);
        let environment = &project.environment;
        let modules = Arc::new(SharedModules::default());
        let mut project_files = ProjectFiles::above(environment.dir())?;
        let found = discovery::find(environment, &mut project_files, &modules)?;
        let mut warnings = found.warnings;
        if found.roots.is_empty() {
            warnings.push(no_roots());
            return Err(warnings);
        }
        let dirs: Vec<_> = found.roots.iter().map(|root| root.dir.clone()).collect();
        let variables = SharedVariables::read(variables, environment)?;
        // A root with a syntax error may declare anything.
        if !found.roots.iter().any(|root| root.has_errors) {
            warnings.extend(variables.report_undeclared(&found.roots));
        }
        _ = warnings.record(project_files.check_patterns(&dirs));
        if warnings.has_errors() {
            return Err(warnings);
        }
        let maker = RootMaker {
            project,
            project_files: &project_files,
            variables: &variables,
            modules: &modules,
        };
        let mut roots = load_roots(&maker, &found.roots)?;
        roots.sort_by(|a, b| a.name.cmp(&b.name));
        let mut estate = Self {
            roots,
            links: Vec::new(),
            warnings,
        };
        let finished = check_apart(&estate.roots)
            .and_then(|()| links::link(&mut estate, &project_files))
            .and_then(|()| selection::select(&mut estate, project, flags, &found.configured));
        match finished {
            Ok(()) => Ok(estate),
            // A directory that was left out may be why a pattern matches nothing.
            Err(errors) => Err(estate.warnings.into_iter().chain(errors).collect()),
        }
    }

    /// The roots that a saved plan names by path and workspace, in that order. They are selected,
    /// have their `state` and `variables`, and are neither loaded nor linked.
    pub(crate) fn open(
        project: &Project,
        roots: &[(String, String)],
        variables: &VariableFlags,
    ) -> Result<Self, Diagnostics> {
        let project = &with_own_log(project);
        let environment = &project.environment;
        let mut project_files = ProjectFiles::above(environment.dir())?;
        let mut wanted = Vec::new();
        for (path, workspace) in roots {
            let path = path_below(environment.dir(), path)?;
            let mut outer = PathBuf::new();
            for name in &path {
                outer.push(name);
                project_files.enter(&outer)?;
            }
            wanted.push((path, workspace));
        }
        let maker = RootMaker {
            project,
            project_files: &project_files,
            variables: &SharedVariables::read(variables, environment)?,
            modules: &Arc::default(),
        };
        let roots = parallel::map_on_cores(&wanted, |(path, workspace)| {
            maker.open(
                &Directory::read(environment, path, maker.modules),
                workspace,
            )
        });
        check_apart(&roots)?;
        Ok(Self {
            roots,
            links: Vec::new(),
            warnings: Diagnostics::new(),
        })
    }
}

/// The roots' logs come from this one, and so share what it has read from a pipe.
fn with_own_log(project: &Project) -> Project {
    Project {
        environment: project.environment.with_new_read_log(),
        ..project.clone()
    }
}

fn no_roots() -> Diagnostic {
    Diagnostic::error("No root modules")
        .detail("Neither this directory nor one below it is a root module. Hidden folders, shared modules, examples and tests do not count.")
        .help("To make a directory count, list it under `include` in the [estate] section of planwalk.toml.")
}

/// A saved plan may come from anywhere, and must not lead out of the directory.
fn path_below(top: &Path, text: &str) -> Result<PathBuf, Diagnostic> {
    let path = Path::new(if text == "." { "" } else { text });
    let is_below = path
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    if is_below && top.join(path).is_dir() {
        return Ok(path.to_owned());
    }
    Err(Diagnostic::error("A root of the plan is missing")
        .detail(format!("{text:?} is not a directory below this one."))
        .help("Run the command in the directory where the plan was made."))
}

fn load_roots(maker: &RootMaker, directories: &[Directory]) -> Result<Vec<Root>, Diagnostic> {
    let mut wanted = Vec::new();
    for directory in directories {
        for workspace in maker.workspaces(directory)? {
            wanted.push((directory, workspace));
        }
    }
    let mut roots = parallel::map_on_cores(&wanted, |(directory, workspace)| {
        let mut root = maker.open(directory, workspace);
        maker.load(&mut root);
        (root, *directory)
    });
    // Only loading shows a call whose source is an expression.
    let called = called_directories(roots.iter().map(|(root, _)| root));
    roots.retain(|(_, directory)| {
        directory.keeps_state
            || !called.contains(&directory.dir)
            || maker.project_files.includes(&directory.dir)
    });
    add_written_states(&mut roots);
    Ok(roots.into_iter().map(|(root, _)| root).collect())
}

fn called_directories<'a>(roots: impl Iterator<Item = &'a Root>) -> BTreeSet<PathBuf> {
    let mut called = BTreeSet::new();
    for root in roots {
        for node in root
            .partly_loaded
            .iter()
            .flat_map(|it| it.config.modules.values())
        {
            if !node.path.is_root() {
                called.insert(join_lexically(&root.dir().join(&node.dir), "."));
            }
        }
    }
    called
}

/// Blocks that `init` will complete may be all alike, and then they name no state.
fn add_written_states(roots: &mut [(Root, &Directory)]) {
    let mut counts: BTreeMap<StatePlace, usize> = BTreeMap::new();
    let mut written = Vec::new();
    for (root, directory) in roots.iter() {
        let state = root
            .state
            .clone()
            .or_else(|| written_state(root, directory));
        if let Some(state) = &state {
            *counts.entry(state.clone()).or_default() += 1;
        }
        written.push(state);
    }
    for ((root, _), state) in roots.iter_mut().zip(written) {
        if root.state.is_none() {
            root.state = state.filter(|state| counts[state] == 1);
        }
    }
}

/// Refuses roots that share a name, a state or a data directory.
fn check_apart(roots: &[Root]) -> Result<(), Diagnostics> {
    let mut errors = Diagnostics::new();
    let (mut names, mut states, mut data_dirs) =
        (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for root in roots {
        let data_dir = real_path(&root.project.path(&root.project.data_dir));
        let other: &Root = data_dirs.entry(data_dir.clone()).or_insert(root);
        if other.path != root.path && root.project.environment.get("TF_DATA_DIR").is_some() {
            return Err(Diagnostic::error("The roots cannot share TF_DATA_DIR")
                .detail(format!(
                    "Both {:?} and {:?} would keep their backend and modules in {}.",
                    other.path,
                    root.path,
                    data_dir.display()
                ))
                .help("Unset TF_DATA_DIR, or give it a path inside each root, such as `.data`.")
                .into());
        }
        if let Some(other) = names.insert(&root.name, root) {
            errors.push(
                Diagnostic::error("Two roots have the same name").detail(format!(
                    "{:?} stands for a root in {:?} and for one in {:?}.",
                    root.name, other.path, root.path
                )),
            );
        }
        if let Some(state) = &root.state
            && let Some(other) = states.insert(state, root)
        {
            errors.push(
                Diagnostic::error("Two roots keep the same state")
                    .detail(format!(
                        "Both {:?} and {:?} use {state}, so each would destroy what the other makes.",
                        other.name, root.name
                    ))
                    .help("Give each a state of its own, or list one under `exclude` in the [estate] section of planwalk.toml."),
            );
        }
    }
    errors.into_result(())
}
