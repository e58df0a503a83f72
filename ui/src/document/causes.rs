//! The causes of a plan's changes, as the `planwalk` key has them. They never hold a secret.

use serde::{Deserialize, Serialize};

use super::{Location, is_false};

/// One difference between what objects were made from and what there is now.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cause {
    pub kind: CauseKind,
    /// What differs, such as `azs` or `provider aws`. It is empty if `difference` says it all.
    pub subject: String,
    /// How it differs, such as `removed "b"` or `6.45 → 6.46`.
    pub difference: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// For an edit, the source on one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_text: Option<String>,
    /// There is no record, and it differs from the last commit.
    #[serde(skip_serializing_if = "is_false")]
    pub uncommitted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    Edit,
    Variable,
    File,
    /// An output of another state.
    Output,
    Data,
    Provider,
    Module,
    Function,
    Drift,
    Unfinished,
    /// Nothing differs.
    Unchanged,
    /// There is no record, so all that is known is that the change reads it.
    Read,
    /// A kind from a later release.
    #[default]
    #[serde(other)]
    Other,
}

/// All the causes of a change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    /// Whether the apply record says what the object was made from.
    pub recorded: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<CauseOf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub follows: Vec<Follows>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CauseOf {
    /// It is empty for the change as a whole.
    pub attribute: String,
    /// An index into the causes.
    pub cause: usize,
    /// The hops between the cause and the attribute, nearest to the cause first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<usize>,
}

/// An attribute reads what another change of the plan changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Follows {
    pub attribute: String,
    pub address: String,
    /// The attribute of that change that is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<usize>,
}
