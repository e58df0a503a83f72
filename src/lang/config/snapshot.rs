//! The sources of a configuration, as a saved plan holds them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::addr::ModulePath;

/// Loading from a snapshot reads nothing from the disk and needs no variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The configuration files of each directory, by name.
    pub dirs: BTreeMap<String, BTreeMap<String, bytes::Bytes>>,
    /// Where each module was found, the root too.
    pub modules: Vec<SnapshotModule>,
    /// The host that was chosen for each `namespace/type` written without one.
    pub hosts: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SnapshotModule {
    pub path: ModulePath,
    pub dir: String,
    /// The call's evaluated `source` and `version`.
    pub source: String,
    pub constraint: Option<String>,
    /// The installed version of a registry module.
    pub version: Option<String>,
}
