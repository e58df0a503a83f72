//! The directory and the variables that one project works with.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::ReadLog;
use super::open_files::keep_original_limit;

/// Stands in for the process's own directory and variables, so that one process can hold several
/// projects. Paths stay relative wherever they are shown or stored, and go through
/// [`Environment::path`] only to be opened.
#[derive(Clone)]
pub struct Environment {
    dir: Arc<Path>,
    variables: Arc<BTreeMap<OsString, OsString>>,
    reads: Arc<ReadLog>,
}

impl Environment {
    /// `dir` should be absolute, or its meaning depends on the process's directory.
    pub fn new<N: Into<OsString>, V: Into<OsString>>(
        dir: impl Into<PathBuf>,
        variables: impl IntoIterator<Item = (N, V)>,
    ) -> Self {
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()));
        Self {
            dir: dir.into().into(),
            variables: Arc::new(variables.collect()),
            reads: Arc::default(),
        }
    }

    /// An environment without variables.
    pub fn empty(dir: impl Into<PathBuf>) -> Self {
        Self::new(dir, BTreeMap::<OsString, OsString>::new())
    }

    /// The same variables in another directory, which may be relative to this one.
    pub fn in_dir(&self, dir: impl AsRef<Path>) -> Self {
        Self {
            dir: self.path(dir).into(),
            ..self.clone()
        }
    }

    /// The same environment, with these variables set as well.
    pub fn with_variables<N: Into<OsString>, V: Into<OsString>>(
        &self,
        added: impl IntoIterator<Item = (N, V)>,
    ) -> Self {
        let mut variables = BTreeMap::clone(&self.variables);
        for (name, value) in added {
            variables.insert(name.into(), value.into());
        }
        Self {
            variables: Arc::new(variables),
            ..self.clone()
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Where a path that a user gave is to be opened. An absolute path stays as it is.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.dir.join(path)
    }

    /// Every file that a plan is made from is read through this, or noted in it.
    pub fn reads(&self) -> &ReadLog {
        &self.reads
    }

    /// The same environment, with a log of its own that is already started.
    pub fn with_new_read_log(&self) -> Self {
        let reads = Arc::new(self.reads.with_same_pipes());
        reads.start();
        Self {
            reads,
            ..self.clone()
        }
    }

    /// A path as it is shown and stored: from this directory, unless it is absolute and outside.
    pub fn relative(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        let relative = path.strip_prefix(&self.dir).unwrap_or(&path).components();
        let parts = relative.filter(|part| *part != Component::CurDir);
        match parts.collect::<PathBuf>().to_string_lossy() {
            text if text.is_empty() => ".".to_owned(),
            text => text.into_owned(),
        }
    }

    /// A variable's value, even if it is empty. A value that is not UTF-8 counts as unset.
    pub fn raw(&self, name: &str) -> Option<&str> {
        self.variables.get(OsStr::new(name))?.to_str()
    }

    /// A variable's value. An empty value counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.raw(name).filter(|value| !value.is_empty())
    }

    /// What `~` stands for.
    pub fn home(&self) -> Option<PathBuf> {
        self.get("HOME").map(PathBuf::from)
    }

    /// The variables that are UTF-8, in the order of their names.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables
            .iter()
            .filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)))
    }

    /// Every variable as a child process gets it, in the order of their names.
    pub fn variables_os(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.variables.iter()
    }

    /// The variables whose names start with `prefix`, without it.
    pub fn with_prefix<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.variables()
            .filter_map(move |(name, value)| Some((name.strip_prefix(prefix)?, value)))
    }

    /// A child process that starts in this directory with exactly these variables.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .env_clear()
            .envs(self.variables.iter());
        keep_original_limit(&mut command);
        command
    }
}

/// Leaves out the variables, which hold credentials.
impl std::fmt::Debug for Environment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Environment({:?})", self.dir)
    }
}
