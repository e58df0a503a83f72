//! The layout of version 2. The names of the fields and variants here are the format.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::notes::Notes;
use super::shapes::Shapes;
use crate::plan;
use crate::saved_plan::causes::Causes;
use crate::saved_plan::stored_enum::stored_enum;
use planwalk_lang::addr;

type Name = Arc<str>;
/// An index into [`Tables::modules`]. Where a module is meant and not an instance, it has no keys.
pub(crate) type ModuleId = usize;
/// An index into [`Tables::resources`].
pub(crate) type ResourceId = usize;
pub(crate) type Path = Vec<PathStep>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    /// The features that a reader must know in order to use this plan at all.
    pub requires: Vec<String>,
}

/// A reader that ignored `import_is_sensitive` would print the secret.
pub(crate) const SENSITIVE_IMPORTS: &str = "sensitive-imports";

/// A reader that ignored `deferred` would take one round for the whole plan.
pub(crate) const DEFERRED_CHANGES: &str = "deferred-changes";

#[derive(Serialize, Deserialize)]
pub(crate) struct Body {
    pub id: String,
    pub timestamp: String,
    pub mode: Mode,
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Target>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub keeps_only: bool,
    pub replace: Vec<Instance>,
    pub errored: bool,
    pub changes: Vec<Change>,
    pub drift: Vec<Change>,
    pub outputs: BTreeMap<Name, Output>,
    /// Without these, the apply evaluates the outputs of called modules again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub module_outputs: Vec<ModuleOutputs>,
    /// JSON, as in a state.
    pub checks: String,
    pub left_out: Vec<LeftOut>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deferred: Vec<Deferred>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub deferred_outputs: BTreeSet<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replace_later: Vec<Instance>,
    /// Indices into [`Tables::providers`]. The apply of an estate plans its roots again with them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub awaited_providers: Vec<usize>,
    /// Each from an address and to another. Without these, a review gives no advice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index_shift_moves: Option<Vec<(Instance, Instance)>>,
    /// State format 4.
    pub prior_state: Bytes,
    pub lineage: String,
    pub serial: u64,
    pub modules: Vec<ModuleId>,
    pub variables: BTreeMap<Name, Value>,
    pub ephemeral_variables: BTreeSet<Name>,
    pub function_results: BTreeMap<String, String>,
    pub sources: Sources,
    pub origin: Origin,
    pub causes: Causes,
    /// JSON, as in a state. Without it, the apply leaves no record.
    #[serde(default)]
    pub record: Option<String>,
    #[serde(default)]
    pub commit: Option<String>,
    /// Without these, the text of the plan infers them from the values.
    #[serde(default)]
    pub shapes: Shapes,
    #[serde(default, skip_serializing_if = "Notes::is_empty")]
    pub notes: Notes,
    pub order: Order,
    pub tables: Tables,
}

/// What many entries share is stored once, and referred to by its index.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tables {
    /// Each in the JSON form that providers use.
    pub types: Vec<String>,
    pub modules: Vec<Vec<ModuleStep>>,
    pub resources: Vec<Resource>,
    pub providers: Vec<ProviderConfig>,
    pub dependency_lists: Vec<Vec<ResourceId>>,
}

stored_enum!(Mode for plan::Mode { Normal, Destroy, RefreshOnly });

stored_enum!(Action for plan::Action {
    NoOp, Create, Read, Update, DeleteThenCreate, CreateThenDelete, Delete, Forget,
});

stored_enum!(Reason for plan::Reason {
    Tainted, CannotUpdate, Requested, Triggered, NoResourceConfig, NoModule, WrongRepetition,
    CountIndex, EachKey, NoMoveTarget, ConfigUnknown, DependencyPending, CheckNested,
});

stored_enum!(DeferredReason for plan::DeferredReason {
    UnknownInstances, UnknownImport, UnknownProviderConfig, UnknownArguments, AbsentPrerequisite,
    Unexplained, OtherRoot, Dependency, StillNeeded,
});

stored_enum!(ResourceMode for addr::Mode { Data, Ephemeral, Managed });

#[derive(Serialize, Deserialize)]
pub(crate) struct Change {
    pub address: Object,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_address: Option<Instance>,
    /// An index into [`Tables::providers`].
    pub provider: usize,
    pub action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    pub before: Value,
    /// Absent where it equals `before`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_identity: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_identity: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replace_paths: Vec<Path>,
    /// Without these, a sensitive map is hidden whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub public_keys: Vec<Path>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_read: Option<Value>,
    #[serde(default, skip_serializing_if = "Bytes::is_empty")]
    pub private: Bytes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub import: Option<Import>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub import_is_sensitive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated_config: Option<String>,
    /// An index into [`Tables::dependency_lists`].
    pub dependencies: usize,
    #[serde(default, skip_serializing_if = "is_false")]
    pub create_before_destroy: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub stays_deposed: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Import {
    Id(String),
    Identity(Value),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Deferred {
    pub address: String,
    pub module: String,
    pub reason: DeferredReason,
    pub waits_for: Vec<String>,
    pub change: Option<Change>,
    pub stored_instances: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Output {
    pub action: Action,
    pub before: Value,
    pub after: Value,
    pub before_sensitive: bool,
    pub after_sensitive: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ModuleOutputs {
    pub module: ModuleId,
    pub values: BTreeMap<Name, Value>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Value {
    /// An index into [`Tables::types`].
    #[serde(rename = "type")]
    pub ty: usize,
    /// The value is nested as bytes, so its depth adds nothing to that of the plan.
    pub msgpack: Bytes,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sensitive: Vec<Path>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PathStep {
    Attribute(Name),
    /// The key as MessagePack, with its type.
    Index(Bytes),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LeftOut {
    pub what: LeftOutSubject,
    pub reason: LeftOutReason,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LeftOutSubject {
    Object(Object),
    Resource(ResourceId),
    ModuleCall(ModuleId),
    Block(ResourceId),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LeftOutReason {
    NotTargeted,
    Excluded,
    DependsOnExcluded(Instance),
    NeededBy(Object),
    Deferred,
    Overridden,
    Failed,
    DependencyFailed,
    Interrupted,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub declarations: Vec<Declaration>,
    pub steps: Vec<Step>,
    /// The index of a step that goes first, and that of one that waits for it.
    pub edges: Vec<(u32, u32)>,
    /// The indices of the evaluations that wait for a later round.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deferred: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Declaration {
    pub module: ModuleId,
    pub name: DeclarationName,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DeclarationName {
    Variable(Name),
    Local(Name),
    Output(Name),
    Check(Name),
    Resource(LocalResource),
    ModuleCall(Name),
    Provider {
        provider: Provider,
        alias: Option<Name>,
    },
}

/// An index into [`Order::declarations`], and a module instance: zero for the root, or else one
/// more than an index into [`Body::modules`].
pub(crate) type DeclarationInstance = (u32, u32);

/// A `change` is an index into [`Body::changes`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    Gate,
    Evaluate(DeclarationInstance),
    Publish(DeclarationInstance),
    Apply {
        at: DeclarationInstance,
        change: usize,
        #[serde(default, skip_serializing_if = "is_false")]
        create_before_destroy: bool,
    },
    Destroy {
        change: usize,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Sources {
    pub dirs: BTreeMap<String, BTreeMap<String, Bytes>>,
    pub modules: Vec<SourceModule>,
    pub hosts: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SourceModule {
    pub module: ModuleId,
    pub dir: String,
    pub source: String,
    pub constraint: Option<String>,
    pub version: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Origin {
    pub workspace: String,
    pub location: String,
    pub packages: Vec<Package>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Package {
    pub provider: Provider,
    pub hash: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Key {
    Int(i64),
    String(Name),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ModuleStep {
    pub name: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LocalResource {
    pub mode: ResourceMode,
    #[serde(rename = "type")]
    pub type_name: Name,
    pub name: Name,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Resource {
    pub module: ModuleId,
    pub local: LocalResource,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Instance {
    pub resource: ResourceId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Object {
    pub resource: ResourceId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deposed: Option<Name>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    Module(ModuleId),
    Resource(ResourceId),
    Instance(Instance),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Provider {
    pub host: Name,
    pub namespace: Name,
    #[serde(rename = "type")]
    pub type_name: Name,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ProviderConfig {
    pub module: ModuleId,
    pub provider: Provider,
    pub alias: Option<Name>,
}

fn is_false(value: &bool) -> bool {
    !value
}
