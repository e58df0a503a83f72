//! The outcome of conditions, validations and `check` blocks, as of the last run.

use serde::{Deserialize, Serialize};

/// The results for one declaration that has conditions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub object_kind: CheckKind,
    /// The declaration, such as `module.a.terraform_data.b`, `var.v` or `check.c`.
    pub config_addr: String,
    pub status: CheckStatus,
    /// `None` while the declaration's instances are not known.
    pub objects: Option<Vec<CheckedObject>>,
}

/// The result for one instance of a declaration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckedObject {
    pub object_addr: String,
    pub status: CheckStatus,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failure_messages: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckKind {
    Resource,
    Output,
    Check,
    Var,
    /// A kind that a later tool wrote.
    #[serde(untagged)]
    Other(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Pass,
    Fail,
    Error,
    #[serde(other)]
    Unknown,
}
