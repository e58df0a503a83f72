//! What the loader asks of its caller: where modules are, and which host providers come from.

use std::path::{Path, PathBuf};

use super::Origin;
use crate::addr::ModulePath;
use crate::diag::{Diagnostics, Reported};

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
/// and answers each in order.
pub trait Locator {
    fn locate(
        &mut self,
        requests: &[ModuleRequest<'_>],
        diagnostics: &mut Diagnostics,
    ) -> Vec<Result<Located, Reported>>;
}
