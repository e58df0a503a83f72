//! A path that is shown as the user wrote it, and opened in the project's directory.

use std::ffi::OsStr;
use std::ops::Deref;
use std::path::{Display, Path, PathBuf};

use planwalk_lang::system::Environment;

/// Dereferences to the resolved path, so that passing it to a file operation never depends on the
/// process's directory. Messages and stored records use [`ProjectPath::shown`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ProjectPath {
    shown: PathBuf,
    resolved: PathBuf,
}

impl ProjectPath {
    pub(crate) fn new(environment: &Environment, path: impl Into<PathBuf>) -> Self {
        let shown = path.into();
        ProjectPath {
            resolved: environment.path(&shown),
            shown,
        }
    }

    /// Like [`ProjectPath::new`], where a leading `~/` stands for the home directory.
    pub(crate) fn expanding_home(environment: &Environment, path: &str) -> Self {
        match (path.strip_prefix("~/"), environment.home()) {
            (Some(rest), Some(home)) => Self::new(environment, home.join(rest)),
            _ => Self::new(environment, path),
        }
    }

    /// A path that is already resolved, such as that of a temporary directory.
    pub(crate) fn resolved(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        ProjectPath {
            shown: path.clone(),
            resolved: path,
        }
    }

    pub(crate) fn shown(&self) -> &Path {
        &self.shown
    }

    pub(crate) fn display(&self) -> Display<'_> {
        self.shown.display()
    }

    /// Derives a related path, such as a sibling's.
    pub(crate) fn map(&self, derive: impl Fn(&Path) -> PathBuf) -> Self {
        ProjectPath {
            shown: derive(&self.shown),
            resolved: derive(&self.resolved),
        }
    }

    pub(crate) fn join(&self, name: impl AsRef<Path>) -> Self {
        self.map(|path| path.join(&name))
    }

    pub(crate) fn with_extension(&self, extension: impl AsRef<OsStr>) -> Self {
        self.map(|path| path.with_extension(&extension))
    }

    /// The directory that holds this path.
    pub(crate) fn directory(&self) -> Self {
        self.map(|path| planwalk_lang::system::files::directory_of(path).to_owned())
    }
}

impl Deref for ProjectPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.resolved
    }
}

impl AsRef<Path> for ProjectPath {
    fn as_ref(&self) -> &Path {
        &self.resolved
    }
}
