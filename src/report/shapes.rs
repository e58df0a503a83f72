//! Shapes as the documents spell them.

use planwalk_engine::plan::{Shape, ShapeKind, Shapes};
use planwalk_ui::document;

pub(super) fn document(shapes: &Shapes) -> document::Shapes {
    document::Shapes {
        table: shapes.table.iter().map(shape).collect(),
        resources: shapes.resources.clone(),
        data_sources: shapes.data_sources.clone(),
    }
}

fn shape(shape: &Shape) -> document::Shape {
    let kind = match shape.kind {
        ShapeKind::Primitive => document::ShapeKind::Primitive,
        ShapeKind::Dynamic => document::ShapeKind::Dynamic,
        ShapeKind::WriteOnly => document::ShapeKind::WriteOnly,
        ShapeKind::SensitiveWriteOnly => document::ShapeKind::SensitiveWriteOnly,
        ShapeKind::List => document::ShapeKind::List,
        ShapeKind::Set => document::ShapeKind::Set,
        ShapeKind::Map => document::ShapeKind::Map,
        ShapeKind::Tuple => document::ShapeKind::Tuple,
        ShapeKind::Object => document::ShapeKind::Object,
        ShapeKind::Nested => document::ShapeKind::Nested,
        ShapeKind::Block => document::ShapeKind::Block,
        ShapeKind::Group => document::ShapeKind::Group,
    };
    document::Shape {
        kind,
        elements: shape.elements.clone(),
        members: shape.members.clone(),
    }
}
