//! One remote object, as a provider last described it.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::Hash;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashSet;

use crate::addr::ConfigResource;
use crate::system::with_stack;
use crate::value::{Path, Type, Value, ValueError, flatmap, json};

/// JSON text with no white space between tokens. It may hold secrets, so `Debug` hides it.
#[derive(Clone)]
pub struct Json(Box<str>);

impl Json {
    /// Wraps text that is already compact, valid JSON, as `value::json::encode` gives.
    pub fn new(text: impl Into<Box<str>>) -> Self {
        Json(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Equal documents are equal however their keys are ordered and their strings escaped.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        let parse = |json: &Json| serde_json::from_str::<serde_json::Value>(&json.0).ok();
        self.0 == other.0
            || with_stack(|| parse(self).is_some_and(|ours| Some(ours) == parse(other)))
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} bytes of JSON>", self.0.len())
    }
}

/// Fields that another tool wrote and we do not know, kept in order to be written back.
pub(crate) type UnknownFields = Vec<(String, Json)>;

/// An object's attributes. Only its provider can interpret them, by upgrading them.
#[derive(Clone, PartialEq)]
pub enum Attributes {
    Json(Json),
    /// The form used before Terraform 0.12, which stays until a provider upgrades it.
    Flat(BTreeMap<String, String>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Ready,
    /// Created incompletely, or marked by `taint`: the next plan replaces it.
    Tainted,
}

#[derive(Clone)]
pub struct Object {
    pub attributes: Attributes,
    pub schema_version: u64,
    pub status: Status,
    /// Opaque bytes that belong to the provider.
    pub private: Vec<u8>,
    pub identity: Option<Json>,
    pub identity_schema_version: u64,
    pub sensitive_paths: Vec<Path>,
    /// Transitive. Share one list among the instances of a declaration.
    pub dependencies: Arc<[ConfigResource]>,
    pub create_before_destroy: bool,
    /// Carry these over from the prior object when an object is refreshed or updated.
    pub unknown: UnknownFields,
}

impl Object {
    /// A ready object with nothing but its attributes, to be completed with `..Object::new(json)`.
    pub fn new(attributes: Json) -> Self {
        static NO_DEPENDENCIES: LazyLock<Arc<[ConfigResource]>> = LazyLock::new(|| Arc::new([]));
        Object {
            attributes: Attributes::Json(attributes),
            schema_version: 0,
            status: Status::Ready,
            private: Vec::new(),
            identity: None,
            identity_schema_version: 0,
            sensitive_paths: Vec::new(),
            dependencies: NO_DEPENDENCIES.clone(),
            create_before_destroy: false,
            unknown: Vec::new(),
        }
    }

    pub fn is_tainted(&self) -> bool {
        self.status == Status::Tainted
    }

    /// The attributes as they are stored, without an upgrade and without marks.
    pub fn decode(&self, ty: &Type) -> Result<Value, ValueError> {
        match &self.attributes {
            Attributes::Json(text) => json::decode(text.as_str(), ty),
            Attributes::Flat(flat) => flatmap::decode(flat, ty),
        }
    }

    /// The conventional `id` attribute, where there is one.
    pub fn id(&self) -> Option<String> {
        #[derive(serde::Deserialize)]
        struct Identified {
            id: Option<String>,
        }
        match &self.attributes {
            Attributes::Json(json) => serde_json::from_str::<Identified>(json.as_str()).ok()?.id,
            Attributes::Flat(flat) => flat.get("id").cloned(),
        }
    }

    /// Like [`Self::id`], unless it holds the text of one of the object's sensitive values.
    pub fn public_id(&self) -> Option<String> {
        let id = self.id()?;
        let attributes = self.untyped_attributes();
        let is_secret = self.sensitive_paths.iter().any(|path| {
            // A path into a set cannot be followed without the schema, so its whole attribute counts.
            let secret = attributes.get_path(path);
            let secret = secret.or_else(|| attributes.get_step(path.steps().first()?));
            secret.is_some_and(|it| it.has_string(|text| !text.is_empty() && id.contains(text)))
        });
        (!is_secret).then_some(id)
    }

    /// The attributes, read without a schema and so without marks. It is null if they are damaged.
    pub fn untyped_attributes(&self) -> Value {
        match &self.attributes {
            Attributes::Json(text) => crate::value::json::decode_implied(text.as_str())
                .unwrap_or_else(|_| Value::null(Type::Dynamic)),
            Attributes::Flat(flat) => Value::object(
                (flat.iter()).map(|(name, text)| (name.as_str(), Value::string(text.as_str()))),
            ),
        }
    }
}

/// The order of dependencies and of sensitive paths means nothing, and differs between tools.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.attributes == other.attributes
                && self.schema_version == other.schema_version
                && self.status == other.status
                && self.private == other.private
                && self.identity == other.identity
                && self.identity_schema_version == other.identity_schema_version
                && self.create_before_destroy == other.create_before_destroy
                && self.unknown == other.unknown
                && same_members(&self.sensitive_paths, &other.sensitive_paths)
                && same_members(&self.dependencies, &other.dependencies))
    }
}

fn same_members<T: Eq + Hash>(a: &[T], b: &[T]) -> bool {
    std::ptr::eq(a, b) || a == b || FxHashSet::from_iter(a) == FxHashSet::from_iter(b)
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Object")
            .field("status", &self.status)
            .field("schema_version", &self.schema_version)
            .finish_non_exhaustive()
    }
}
