//! Where a plan applies, which is part of the `planwalk` key. Nothing here is a secret.

use serde::{Deserialize, Serialize};

use super::is_false;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Destination {
    /// The backend's type, such as `s3`.
    pub backend: String,
    /// Where the backend keeps this workspace's state.
    pub location: String,
    pub workspace: String,
    /// The variables files that were read without being named.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub automatic_files: Vec<String>,
    /// The `-var-file`s, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variable_files: Vec<String>,
    /// The `-var-file`s of the last apply, if they are known to be other ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_variable_files: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub providers: Vec<ProviderScope>,
}

/// The region, account or cluster that a provider configuration names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ProviderScope {
    pub name: String,
    /// Names and values, the most telling first.
    pub arguments: Vec<(String, String)>,
    /// Whether the plan changes any object with it.
    #[serde(skip_serializing_if = "is_false")]
    pub has_changes: bool,
}
