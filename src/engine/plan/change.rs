//! What is to happen to one object or output.

use std::sync::Arc;

use bytes::Bytes;

use planwalk_lang::addr::{self, ConfigResource, ProviderConfig, ResourceInstance};
use planwalk_lang::value::{Path, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    NoOp,
    Create,
    /// A data source is read during the apply.
    Read,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    Delete,
    /// The object leaves the state and is not destroyed.
    Forget,
}

impl Action {
    pub fn is_replace(self) -> bool {
        matches!(self, Self::DeleteThenCreate | Self::CreateThenDelete)
    }

    pub fn destroys(self) -> bool {
        self == Self::Delete || self.is_replace()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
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

impl Reason {
    /// As the `action_reason` of the public plan document.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tainted => "replace_because_tainted",
            Self::CannotUpdate => "replace_because_cannot_update",
            Self::Requested => "replace_by_request",
            Self::Triggered => "replace_by_triggers",
            Self::NoResourceConfig => "delete_because_no_resource_config",
            Self::NoModule => "delete_because_no_module",
            Self::WrongRepetition => "delete_because_wrong_repetition",
            Self::CountIndex => "delete_because_count_index",
            Self::EachKey => "delete_because_each_key",
            Self::NoMoveTarget => "delete_because_no_move_target",
            Self::ConfigUnknown => "read_because_config_unknown",
            Self::DependencyPending => "read_because_dependency_pending",
            Self::CheckNested => "read_because_check_nested",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Import {
    Id(String),
    Identity(Value),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub address: addr::Object,
    /// Set where the object has moved.
    pub previous_address: Option<ResourceInstance>,
    pub provider: ProviderConfig,
    pub action: Action,
    pub reason: Option<Reason>,
    /// Like `after`, it carries every sensitive mark, the schema's included. Null for no object.
    pub before: Value,
    pub after: Value,
    pub before_identity: Option<Value>,
    pub after_identity: Option<Value>,
    /// The changed attributes that force a replacement.
    pub replace_paths: Vec<Path>,
    /// The sensitive maps whose keys are no secret.
    pub public_keys: Vec<Path>,
    /// The `replace_triggered_by` reference that forces it, as in `aws_ami.web.id`.
    pub trigger: Option<String>,
    /// For a deferred read, what the last read returned.
    pub last_read: Option<Value>,
    /// What the provider wants back at apply.
    pub private: Bytes,
    pub import: Option<Import>,
    /// Whether the import's id or identity comes from a secret, and so must not be shown.
    pub import_is_sensitive: bool,
    /// The block that `-generate-config-out` is to write for it.
    pub generated_config: Option<String>,
    /// The resources that its block depends on, transitively. The stored ones are in the prior state.
    pub dependencies: Arc<[ConfigResource]>,
    /// Whether the old object is destroyed only after its dependents have been updated or replaced.
    pub create_before_destroy: bool,
    /// Whether a replacement leaves the old object deposed, for a later round to destroy.
    pub stays_deposed: bool,
}

impl Change {
    /// A change with nothing but the essentials, to be completed with `..Change::new(…)`.
    pub(crate) fn new(
        address: addr::Object,
        provider: ProviderConfig,
        action: Action,
        before: Value,
        after: Value,
    ) -> Self {
        Self {
            address,
            previous_address: None,
            provider,
            action,
            reason: None,
            before,
            after,
            before_identity: None,
            after_identity: None,
            replace_paths: Vec::new(),
            public_keys: Vec::new(),
            trigger: None,
            last_read: None,
            private: Bytes::new(),
            import: None,
            import_is_sensitive: false,
            generated_config: None,
            dependencies: Arc::default(),
            create_before_destroy: false,
            stays_deposed: false,
        }
    }

    /// Where the stored state has the instance, which is before any block moves it.
    pub(crate) fn stored_address(&self) -> &ResourceInstance {
        (self.previous_address.as_ref()).unwrap_or(&self.address.instance)
    }

    /// Whether anything happens to the object, be it only a move or an import.
    pub fn is_visible(&self) -> bool {
        self.action != Action::NoOp || self.previous_address.is_some() || self.import.is_some()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct OutputChange {
    pub action: Action,
    /// Unmarked, like `after`.
    pub before: Value,
    pub after: Value,
    pub before_sensitive: bool,
    pub after_sensitive: bool,
}
