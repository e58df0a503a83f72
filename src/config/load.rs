//! Loading the module tree.

use std::path::{Path, PathBuf};

use super::{Config, Module, Origin, RawInputs, Snapshot};
use crate::addr::ModulePath;
use crate::diag::Diagnostics;

/// Chooses the host of a provider source that has none, given its namespace and type.
pub type HostRule<'a> = &'a dyn Fn(&str, &str) -> &'static str;

/// A module call whose directory is wanted.
pub struct ModuleRequest<'a> {
    pub path: &'a ModulePath,
    pub origin: &'a Origin,
    /// The directory of the calling module, against which a local source is resolved.
    pub parent_dir: &'a Path,
}

pub struct Located {
    pub dir: PathBuf,
    pub version: Option<String>,
}

/// Finds modules. It is given all the calls of one depth at once, so that it can fetch in parallel,
/// and answers each in order; `None` goes with an error in the diagnostics.
pub trait Locator {
    fn locate(
        &mut self,
        requests: &[ModuleRequest<'_>],
        diagnostics: &mut Diagnostics,
    ) -> Vec<Option<Located>>;
}

pub struct LoadOptions<'a> {
    pub dir: &'a Path,
    pub host: HostRule<'a>,
    /// For the constant variables that module sources use.
    pub inputs: &'a RawInputs,
}

/// Loads a whole tree. `None` if there is any error.
pub fn load(
    _options: &LoadOptions<'_>,
    _locator: &mut dyn Locator,
    _diagnostics: &mut Diagnostics,
) -> Option<Config> {
    todo!()
}

/// Loads the tree that [`Config::snapshot`] was taken of.
pub fn load_snapshot(_snapshot: &Snapshot) -> Result<Config, Diagnostics> {
    todo!()
}

/// Loads one directory as far as it can, without following its calls.
pub fn load_module(_dir: &Path, _host: HostRule<'_>, _diagnostics: &mut Diagnostics) -> Module {
    todo!()
}
