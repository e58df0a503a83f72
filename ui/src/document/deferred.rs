//! What a plan leaves for a later round.

use serde::{Deserialize, Serialize};

use super::ResourceChange;

/// An element of Terraform's `deferred_changes`. A key that is not known yet is `[*]`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DeferredChange {
    /// `instance_count_unknown`, `resource_config_unknown`, `provider_config_unknown`,
    /// `absent_prereq`, `deferred_prereq` or `unknown`.
    pub reason: String,
    pub resource_change: ResourceChange,
}

/// Why something waits. Ephemeral resources, module calls and outputs have one too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Deferral {
    pub address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deposed: Option<String>,
    /// As in [`DeferredChange::reason`].
    pub reason: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waits_for: Vec<String>,
    /// How many objects the state has for a block whose keys are not known.
    #[serde(skip_serializing_if = "is_zero")]
    pub stored_instances: usize,
    /// The whole matter, as a clause for people.
    pub message: String,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
