//! `modules/modules.json` in the data directory: which module was installed where.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::addr::ModulePath;
use crate::diag::Diagnostic;
use crate::system::Environment;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(rename = "Modules", default)]
    pub modules: Vec<ManifestRecord>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ManifestRecord {
    /// The names of the calls joined by dots; empty for the root.
    pub key: String,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub dir: String,
}

impl Manifest {
    pub fn key(path: &ModulePath) -> String {
        path.names().join(".")
    }

    pub fn path(data_dir: &Path) -> PathBuf {
        data_dir.join("modules/modules.json")
    }

    /// Empty where nothing was installed yet.
    pub fn read(environment: &Environment, data_dir: &Path) -> Result<Self, Diagnostic> {
        let path = Self::path(data_dir);
        let read = match environment.reads().read(&environment.path(&path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        read.map_err(|error| {
            Diagnostic::error("Cannot read the list of installed modules")
                .detail(format!("{}: {error}", path.display()))
                .help("Delete the file and run `planwalk init`.")
        })
    }
}
