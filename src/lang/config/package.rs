//! An installed provider, which the installer finds and the engine starts.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderPackage {
    pub executable: PathBuf,
    pub version: Option<String>,
    /// The verified hash of the package. Without one, its schema is not cached.
    pub hash: Option<String>,
}
