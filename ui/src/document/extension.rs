//! What only the engine knows about a plan: causes, order and source lines.
//!
//! It is the `planwalk` key of a plan document.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Cause, Change, Deferral, Destination, Explanation, Json, Shapes, is_false};

pub const EXTENSION_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanExtension {
    pub version: u32,
    /// The plan's id, which an approval must name.
    pub id: String,
    /// The lineage of the state that was planned against, if one was stored.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub lineage: String,
    /// The plan was asked to destroy everything.
    #[serde(skip_serializing_if = "is_false")]
    pub destroy: bool,
    /// The plan only records what changed outside.
    #[serde(skip_serializing_if = "is_false")]
    pub refresh_only: bool,
    /// Resource blocks, by address without any keys.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub declarations: BTreeMap<String, Declaration>,
    /// For each of `resource_changes`, the longest chain of other changes that it waits for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hops: Vec<Hop>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traces: Vec<Trace>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Cause>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub explanations: Vec<Explanation>,
    /// By instance, an index into `explanations`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub explained: BTreeMap<String, usize>,
    /// In an estate, by `terraform_remote_state` instance, the name of the root that it reads.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub remote_states: BTreeMap<String, String>,
    /// By resource, the arguments that are written but null, which leaves them to the provider.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unset: BTreeMap<String, Vec<String>>,
    /// For each data source that the apply reads and that was read before, that read as `before`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub last_reads: BTreeMap<String, Change>,
    /// What exclusions keep out of the plan, and what is held back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// What targets, or the changes that were kept, merely do not cover.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_planned: Vec<LeftOut>,
    /// Whether targets or exclusions narrow the plan. Only a plan that defers something says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial: Option<bool>,
    /// All that waits for a later round, which is more than `deferred_changes` has a place for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deferred: Vec<Deferral>,
    /// By `output.NAME`, the changes that wait too, and so are not in `output_changes`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub deferred_outputs: BTreeMap<String, Change>,
    /// The moves that were planned and found to undo an index shift, in the order in which to make
    /// them. It is absent if that was not tried, or if trying failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index_shift_moves: Option<Vec<StateMove>>,
    /// By instance, the paths of the sensitive maps whose keys are no secret.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub public_keys: BTreeMap<String, Json>,
    /// By instance, which of the wildcards that the refresh found are managed by other resources.
    /// A review works this out from `prior_state`, so only a document that is kept without one has it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub managed_wildcards: BTreeMap<String, Vec<usize>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
    /// For the types of the objects that change or have drifted.
    #[serde(skip_serializing_if = "Shapes::is_empty")]
    pub shapes: Shapes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<Destination>,
    /// The instances that the plan destroys and that hold data according to the project file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holding_data: Vec<String>,
    /// The fixes that are on offer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<FixOffer>,
}

/// A fix that was planned, and found to mend some of the plan.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FixOffer {
    /// As `planwalk fix` takes it: `moves`, `state-moves` or `drift`.
    pub kind: String,
    /// A sentence without its full stop.
    pub summary: String,
    /// What prints the fix.
    pub command: String,
    /// The instances whose changes it mends.
    pub addresses: Vec<String>,
}

/// A provider call of an earlier apply whose outcome the state does not hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Doubt {
    pub address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deposed: Option<String>,
    /// `create`, `update` or `delete`.
    pub operation: String,
    /// `announced`, `unanswered` or `answered`.
    pub evidence: String,
    /// The whole matter, for people.
    pub message: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LeftOut {
    /// An instance or, where its instances were never worked out, a resource or a module call.
    pub address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deposed: Option<String>,
    pub reason: LeftOutReason,
    /// The address that the reason speaks of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// How many objects it is known to stand for. Older documents do not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objects: Option<u32>,
    /// It is excluded by a skip in the review, and not by `-exclude`.
    #[serde(skip_serializing_if = "is_false")]
    pub skipped: bool,
}

/// The two addresses of one `state mv`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StateMove {
    pub from: String,
    pub to: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LeftOutReason {
    /// It would be destroyed or replaced, and the cause, which is left out, depends on it.
    HeldBack,
    /// `-exclude` names it, or it was skipped.
    Excluded,
    /// It depends on the cause, which is left out.
    Dependent,
    /// No target covers it.
    NotTargeted,
    /// Only other changes were kept in the review.
    NotKept,
    /// A reason from a later release.
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Declaration {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The nearest resource blocks that it refers to, through any locals, variables and outputs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<String>,
    /// The arguments and block types that it sets. The provider decides the other attributes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Where the chain of causes for one argument starts. A resource's instances share it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    /// A resource in one module instance, without a key of its own.
    pub address: String,
    /// A top-level attribute or block type, or `count`, `for_each`, `depends_on` or
    /// `replace_triggered_by`.
    pub attribute: String,
    /// An index into [`PlanExtension::hops`].
    pub hop: usize,
}

/// One step back from a changed value toward its cause. It never holds a secret.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Hop {
    pub kind: HopKind,
    /// `local.zones`, `var.cidr`; for [`HopKind::Resource`], the address of one instance or of
    /// them all.
    pub subject: String,
    /// For [`HopKind::Resource`], the attribute that was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attribute: Option<String>,
    /// The source text that defines the subject, on one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The value is wholly known, so it cannot be why another is not.
    #[serde(skip_serializing_if = "is_false")]
    pub known: bool,
    /// The hops that feed this one. Each has a lower index, so a chain cannot loop.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HopKind {
    /// A variable of the root module that was given a value.
    Input,
    /// Any other variable: passed by a module call, or left at its default.
    Variable,
    Local,
    Output,
    /// Another resource. The chain goes on in its own traces.
    Resource,
    /// A data source that was read while planning.
    Data,
    /// An argument of a provider block, such as default tags.
    Provider,
    /// An argument of the resource itself.
    #[default]
    #[serde(other)]
    Argument,
}
