//! What a provider's schema says about a value and its JSON does not: block or attribute, set or
//! list, map or object.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Mode;

/// An index into [`Shapes::table`].
pub type ShapeId = usize;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shapes {
    /// Parts that repeat are listed once, which keeps the largest schemas small.
    pub table: Vec<Shape>,
    /// By provider address, then by type name.
    pub resources: BTreeMap<String, BTreeMap<Arc<str>, ShapeId>>,
    pub data_sources: BTreeMap<String, BTreeMap<Arc<str>, ShapeId>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    pub kind: ShapeKind,
    /// The one element of a collection, or each element of a tuple.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub elements: Vec<ShapeId>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub members: BTreeMap<Arc<str>, ShapeId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShapeKind {
    Primitive,
    Dynamic,
    WriteOnly,
    SensitiveWriteOnly,
    List,
    Set,
    Map,
    Tuple,
    Object,
    /// An object of a nested attribute type.
    Nested,
    Block,
    /// A block that is there even where the configuration leaves it out.
    Group,
    /// No schema is at hand, or the kind is from a later release. The value has to tell.
    #[default]
    #[serde(other)]
    Inferred,
}

impl Shapes {
    pub fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    pub(crate) fn find(&self, provider: &str, mode: Mode, type_name: &str) -> Option<ShapeId> {
        let providers = match mode {
            Mode::Data => &self.data_sources,
            Mode::Managed | Mode::Ephemeral => &self.resources,
        };
        providers.get(provider)?.get(type_name).copied()
    }
}
