//! The layout of version 1. It is frozen: postcard names no fields, so the order of the fields and
//! variants here is the format. For the same reason, nothing here uses another module's types.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;
use serde::Deserialize;

type Name = Arc<str>;
pub(crate) type ModulePath = Vec<Name>;
pub(crate) type ModuleInstance = Vec<ModuleStep>;
pub(crate) type Path = Vec<PathStep>;

#[derive(Deserialize)]
pub(crate) struct Body {
    pub id: String,
    pub timestamp: String,
    pub mode: Mode,
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
    pub replace: Vec<ResourceInstance>,
    pub errored: bool,
    pub changes: Vec<Change>,
    pub drift: Vec<Change>,
    pub outputs: Vec<Output>,
    /// JSON, as in a state.
    pub checks: String,
    pub held_back: Vec<HeldBack>,
    /// State format 4.
    pub prior_state: Bytes,
    pub lineage: String,
    pub serial: u64,
    pub modules: Vec<ModuleInstance>,
    pub variables: Vec<(Name, Value)>,
    pub ephemeral_variables: BTreeSet<Name>,
    pub function_results: BTreeMap<String, String>,
    pub sources: Sources,
    pub origin: Origin,
    /// JSON.
    pub causes: Option<String>,
    pub types: Vec<String>,
    pub providers: Vec<ProviderConfig>,
    pub dependency_lists: Vec<Vec<ConfigResource>>,
}

#[derive(Deserialize)]
pub(crate) enum Mode {
    Normal,
    Destroy,
    RefreshOnly,
}

#[derive(Deserialize)]
pub(crate) struct Change {
    pub address: Object,
    pub previous_address: Option<ResourceInstance>,
    /// An index into the body's table, as is `dependencies`.
    pub provider: usize,
    pub action: Action,
    pub reason: Option<Reason>,
    pub before: Value,
    /// Absent where it equals `before`.
    pub after: Option<Value>,
    pub before_identity: Option<Value>,
    pub after_identity: Option<Value>,
    pub replace_paths: Vec<Path>,
    pub trigger: Option<String>,
    pub last_read: Option<Value>,
    pub private: Bytes,
    pub import: Option<Import>,
    pub generated_config: Option<String>,
    pub dependencies: usize,
    pub create_before_destroy: bool,
}

#[derive(Deserialize)]
pub(crate) enum Action {
    NoOp,
    Create,
    Read,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    Delete,
    Forget,
}

#[derive(Deserialize)]
pub(crate) enum Reason {
    Tainted,
    CannotUpdate,
    Requested,
    Triggered,
    NoResourceConfig,
    NoModule,
    WrongRepetition,
    CountIndex,
    EachKey,
    NoMoveTarget,
    ConfigUnknown,
    DependencyPending,
    CheckNested,
}

#[derive(Deserialize)]
pub(crate) enum Import {
    Id(String),
    Identity(Value),
}

#[derive(Deserialize)]
pub(crate) struct Output {
    pub name: Name,
    pub action: Action,
    pub before: Value,
    pub after: Value,
    pub before_sensitive: bool,
    pub after_sensitive: bool,
}

#[derive(Deserialize)]
pub(crate) struct HeldBack {
    pub object: Object,
    pub needed_by: Object,
}

#[derive(Deserialize)]
pub(crate) struct Value {
    /// An index into the body's types.
    pub ty: usize,
    pub msgpack: Bytes,
    pub sensitive: Vec<Path>,
}

#[derive(Deserialize)]
pub(crate) enum PathStep {
    Attribute(String),
    /// The key as MessagePack, with its type.
    Index(Bytes),
}

#[derive(Deserialize)]
pub(crate) struct Sources {
    pub dirs: BTreeMap<String, BTreeMap<String, Bytes>>,
    pub modules: Vec<SourceModule>,
    pub hosts: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub(crate) struct SourceModule {
    pub path: ModulePath,
    pub dir: String,
    pub source: String,
    pub constraint: Option<String>,
    pub version: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Origin {
    pub workspace: String,
    pub location: String,
    pub providers: Vec<(Provider, String)>,
}

#[derive(Deserialize)]
pub(crate) enum InstanceKey {
    None,
    Int(i64),
    Str(Name),
}

#[derive(Deserialize)]
pub(crate) struct ModuleStep {
    pub name: Name,
    pub key: InstanceKey,
}

#[derive(Deserialize)]
pub(crate) enum ResourceMode {
    Data,
    Ephemeral,
    Managed,
}

#[derive(Deserialize)]
pub(crate) struct LocalResource {
    pub mode: ResourceMode,
    pub type_name: Name,
    pub name: Name,
}

#[derive(Deserialize)]
pub(crate) struct ConfigResource {
    pub module: ModulePath,
    pub local: LocalResource,
}

#[derive(Deserialize)]
pub(crate) struct Resource {
    pub module: ModuleInstance,
    pub local: LocalResource,
}

#[derive(Deserialize)]
pub(crate) struct ResourceInstance {
    pub resource: Resource,
    pub key: InstanceKey,
}

#[derive(Deserialize)]
pub(crate) struct Object {
    pub instance: ResourceInstance,
    pub deposed: Option<Name>,
}

#[derive(Deserialize)]
pub(crate) enum Target {
    Module(ModuleInstance),
    Resource(Resource),
    Instance(ResourceInstance),
}

#[derive(Deserialize)]
pub(crate) struct Provider {
    pub host: Name,
    pub namespace: Name,
    pub type_name: Name,
}

#[derive(Deserialize)]
pub(crate) struct ProviderConfig {
    pub module: ModulePath,
    pub provider: Provider,
    pub alias: Option<Name>,
}
