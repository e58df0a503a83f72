//! The stored form of shapes. The names of the fields and variants here are the format.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::plan;
use crate::saved_plan::stored_enum::stored_enum;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Shapes {
    table: Vec<Shape>,
    resources: BTreeMap<String, BTreeMap<Arc<str>, usize>>,
    data_sources: BTreeMap<String, BTreeMap<Arc<str>, usize>>,
}

#[derive(Serialize, Deserialize)]
struct Shape {
    kind: ShapeKind,
    elements: Vec<usize>,
    members: BTreeMap<Arc<str>, usize>,
}

stored_enum!(ShapeKind for plan::ShapeKind {
    Primitive, Dynamic, WriteOnly, SensitiveWriteOnly, List, Set, Map, Tuple, Object, Nested, Block,
    Group,
});

impl Shapes {
    pub(super) fn new(shapes: plan::Shapes) -> Self {
        let table = shapes.table.into_iter().map(|shape| Shape {
            kind: shape.kind.into(),
            elements: shape.elements,
            members: shape.members,
        });
        Self {
            table: table.collect(),
            resources: shapes.resources,
            data_sources: shapes.data_sources,
        }
    }

    pub(super) fn read(self) -> plan::Shapes {
        let table = self.table.into_iter().map(|shape| plan::Shape {
            kind: shape.kind.into(),
            elements: shape.elements,
            members: shape.members,
        });
        plan::Shapes {
            table: table.collect(),
            resources: self.resources,
            data_sources: self.data_sources,
        }
    }
}
