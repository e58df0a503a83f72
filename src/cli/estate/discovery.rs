//! Which directories are root modules. `docs/estates.md` has the rule.
//!
//! Applying a shared module by accident and missing a root are both harmful, so a directory that
//! could be either is left out with a warning.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use planwalk_lang::addr::Provider;
use planwalk_lang::config::module_source::ModuleSource;
use planwalk_lang::config::{Module, SharedModules, files};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::files::{failed, real_path};
use planwalk_lang::system::{Environment, parallel};
use planwalk_lang::{eval, state};

use super::project_files::ProjectFiles;

/// What is in a folder of such a name is not meant to be deployed.
const SAMPLE_FOLDERS: [&str; 6] = [
    "example", "examples", "fixture", "fixtures", "testdata", "tests",
];
/// What other tools download, which is not even searched.
const DOWNLOAD_FOLDERS: [&str; 2] = ["node_modules", "cdktf.out"];

const LOCAL_STATE: &str = "terraform.tfstate";

const MOST_FOLDERS_TO_GLANCE_AT: usize = 5000;

/// A directory that has configuration files.
pub(super) struct Directory {
    /// From the estate's directory, for which it is empty.
    pub path: PathBuf,
    pub dir: PathBuf,
    /// As far as it can be read. Its providers' hosts mean nothing.
    pub module: Arc<Module>,
    pub has_errors: bool,
    /// It has a backend block, or a local state.
    pub keeps_state: bool,
}

#[derive(Default)]
pub(super) struct Found {
    pub roots: Vec<Directory>,
    /// Every directory with configuration files, roots and others.
    pub configured: BTreeSet<PathBuf>,
    pub warnings: Diagnostics,
}

enum Verdict {
    Root,
    NoRoot,
    /// With the reason to leave it out.
    Doubtful(String),
}

impl Directory {
    pub(super) fn read(environment: &Environment, path: &Path, modules: &SharedModules) -> Self {
        let dir: PathBuf = environment.path(path).components().collect();
        let mut diagnostics = Diagnostics::new();
        let module = modules.load_module(
            &environment.in_dir(&dir).with_new_read_log(),
            Path::new("."),
            &|_, _| Provider::TERRAFORM_HOST,
            &mut diagnostics,
        );
        let local_states = [LOCAL_STATE, "terraform.tfstate.d"];
        Self {
            keeps_state: module.backend.is_some()
                || module.cloud.is_some()
                || local_states.iter().any(|name| dir.join(name).exists()),
            path: path.to_owned(),
            dir,
            module,
            has_errors: diagnostics.has_errors(),
        }
    }

    /// The path as users see and type it.
    pub(super) fn name(&self) -> String {
        shown(&self.path)
    }

    /// The local modules that it calls by a plain path.
    fn callees(&self) -> Vec<PathBuf> {
        let mut callees = Vec::new();
        for call in self.module.calls.values() {
            if let Ok(source) = eval::constant(&call.source)
                && let Some(Ok(ModuleSource::Local(path))) =
                    source.as_str().map(ModuleSource::parse)
            {
                callees.push(real_path(&self.dir.join(path)));
            }
        }
        callees
    }

    fn folder(&self, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
        self.path
            .iter()
            .filter_map(|name| name.to_str())
            .find(|name| is_wanted(name))
    }

    fn sample_folder(&self) -> Option<&str> {
        self.folder(|name| SAMPLE_FOLDERS.contains(&name))
    }

    fn has_remote_backend(&self) -> bool {
        (self.module.backend.as_ref()).is_some_and(|backend| &*backend.kind != "local")
    }
}

fn shown(path: &Path) -> String {
    match path.to_string_lossy() {
        text if text.is_empty() => ".".to_owned(),
        text => text.into_owned(),
    }
}

/// Adds the project files that it passes to `project_files`.
pub(super) fn find(
    environment: &Environment,
    project_files: &mut ProjectFiles,
    modules: &SharedModules,
) -> Result<Found, Diagnostics> {
    let mut found = Found::default();
    let paths = search(environment.dir(), project_files, &mut found.warnings)?;
    let directories =
        parallel::map_on_cores(&paths, |path| Directory::read(environment, path, modules));
    let neighbours = Neighbours::new(environment.dir(), &directories);
    for directory in directories {
        found.configured.insert(directory.dir.clone());
        let verdict = if project_files.includes(&directory.dir) {
            Verdict::Root
        } else {
            neighbours.judge(&directory)
        };
        match verdict {
            Verdict::Root => found.roots.push(directory),
            Verdict::NoRoot => {}
            Verdict::Doubtful(reason) => found.warnings.push(left_out(&directory.path, &reason)),
        }
    }
    Ok(found)
}

fn left_out(path: &Path, reason: &str) -> Diagnostic {
    Diagnostic::warning(format!("The directory {:?} is left out", shown(path)))
        .detail(format!("It may be a root module, but {reason}."))
        .help("Say which it is: list it under `include` or `exclude` in the [estate] section of planwalk.toml.")
}

fn holds_objects(file: &Path) -> bool {
    let decoded = fs::read(file).ok().and_then(|it| state::decode(&it).ok());
    decoded.is_some_and(|state| !state.resources.is_empty())
}

fn abandoned(path: &Path) -> Diagnostic {
    Diagnostic::warning(format!("The directory {:?} has a state and no configuration", shown(path)))
        .detail("Nothing is planned for the objects in that state.")
        .help("Run `planwalk destroy` there, or list it under `exclude` in the [estate] section of planwalk.toml.")
}

/// The paths of the directories that have configuration files, sorted.
fn search(
    top: &Path,
    project_files: &mut ProjectFiles,
    warnings: &mut Diagnostics,
) -> Result<Vec<PathBuf>, Diagnostics> {
    let real_top = real_path(top);
    let mut configured = Vec::new();
    let mut pending = vec![PathBuf::new()];
    while let Some(path) = pending.pop() {
        let dir = top.join(&path);
        if project_files.excludes(&dir) {
            continue;
        }
        let listing = Listing::of(&dir).map_err(|error| {
            failed("Cannot search a directory for roots", Path::new(&shown(&path)))(error)
                .help("To leave it out, list it under `exclude` in the [estate] section of planwalk.toml.")
        })?;
        project_files.enter(&path)?;
        if project_files.excludes(&dir) {
            continue;
        }
        pending.extend(listing.folders.iter().map(|name| path.join(name)));
        for name in &listing.links {
            let link = dir.join(name);
            // What a link leads to inside the estate is found under its own name.
            if !real_path(&link).starts_with(&real_top)
                && !project_files.excludes(&link)
                && Listing::of(&link).is_ok_and(|listing| listing.has_configuration)
            {
                if project_files.includes(&link) {
                    configured.push(path.join(name));
                } else {
                    warnings.push(left_out(
                        &path.join(name),
                        "it is a symbolic link that leads out of the estate",
                    ));
                }
            }
        }
        if listing.has_configuration {
            configured.push(path);
        } else if listing.has_state && holds_objects(&dir.join(LOCAL_STATE)) {
            warnings.push(abandoned(&path));
        }
    }
    configured.sort();
    Ok(configured)
}

/// Whether the directory has no configuration of its own, and a folder near it has. It is a quick
/// look, because it is asked of any directory at all, a home directory too.
pub(crate) fn is_above_roots(environment: &Environment) -> bool {
    let mut pending = VecDeque::from([environment.dir().to_owned()]);
    for looked in 0..MOST_FOLDERS_TO_GLANCE_AT {
        let Some(dir) = pending.pop_front() else {
            break;
        };
        let listing = Listing::of(&dir).unwrap_or_default();
        if listing.has_configuration {
            return looked > 0;
        }
        pending.extend(listing.folders.iter().map(|name| dir.join(name)));
    }
    false
}

#[derive(Default)]
struct Listing {
    has_configuration: bool,
    has_state: bool,
    folders: Vec<PathBuf>,
    /// The symbolic links to directories.
    links: Vec<PathBuf>,
}

impl Listing {
    fn of(dir: &Path) -> std::io::Result<Self> {
        let mut listing = Self::default();
        for entry in fs::read_dir(dir)? {
            let entry = entry?;
            let name = entry.file_name();
            let text = name.to_string_lossy();
            if text.starts_with('.') || DOWNLOAD_FOLDERS.contains(&&*text) {
                continue;
            }
            let kind = entry.file_type()?;
            if kind.is_dir() {
                listing.folders.push(name.into());
            } else if kind.is_symlink() && entry.path().is_dir() {
                listing.links.push(name.into());
            } else if files::is_configuration(&text) {
                listing.has_configuration = true;
            } else if text == LOCAL_STATE {
                listing.has_state = true;
            }
        }
        listing.links.sort();
        Ok(listing)
    }
}

/// What the other directories say about one.
#[derive(Default)]
struct Neighbours {
    called: BTreeSet<PathBuf>,
    /// An example or a test may call a root, which stays one.
    called_in_earnest: BTreeSet<PathBuf>,
    /// The folders that hold a called module, but for the estate's own directory.
    module_folders: BTreeSet<PathBuf>,
    uses_remote_backends: bool,
    is_in_modules_folder: bool,
}

impl Neighbours {
    fn new(top: &Path, directories: &[Directory]) -> Self {
        let mut neighbours = Self {
            is_in_modules_folder: top.ends_with("modules"),
            ..Self::default()
        };
        let top = real_path(top);
        for directory in directories {
            let is_sample = directory.sample_folder().is_some();
            neighbours.uses_remote_backends |= !is_sample && directory.has_remote_backend();
            for callee in directory.callees() {
                if !is_sample {
                    let folder = callee.parent().filter(|folder| *folder != top);
                    neighbours.module_folders.extend(folder.map(Path::to_owned));
                    neighbours.called_in_earnest.insert(callee.clone());
                }
                neighbours.called.insert(callee);
            }
        }
        neighbours
    }

    fn judge(&self, directory: &Directory) -> Verdict {
        let dir = real_path(&directory.dir);
        let modules_folder = directory.folder(|name| name == "module" || name.ends_with("modules"));
        let folder = (directory.sample_folder())
            .or(modules_folder)
            .or(self.is_in_modules_folder.then_some("modules"));
        let doubtful = |reason: &str| Verdict::Doubtful(reason.to_owned());
        if directory.keeps_state {
            return match folder {
                Some(name) => doubtful(&format!("it is in a folder named {name:?}")),
                None if self.called_in_earnest.contains(&dir) => {
                    doubtful("another directory calls it as a module")
                }
                None => Verdict::Root,
            };
        }
        if folder.is_some() || self.called.contains(&dir) {
            Verdict::NoRoot
        } else if directory.folder(|name| name == "test").is_some() {
            // That is as often the name of an environment as of a folder of tests.
            doubtful("it has no backend block, and is in a folder named \"test\"")
        } else if directory.has_errors {
            // The error may hide a backend block, and must be seen.
            Verdict::Root
        } else if self.uses_remote_backends {
            doubtful("it has no backend block, where other roots keep their states remotely")
        } else if dir
            .parent()
            .is_some_and(|folder| self.module_folders.contains(folder))
            && directory
                .module
                .variables
                .values()
                .any(|it| it.default.is_none())
        {
            doubtful(
                "it has no backend block, needs variables, and lies beside a module that is called",
            )
        } else {
            Verdict::Root
        }
    }
}
