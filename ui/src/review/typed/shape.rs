//! A place in a table of shapes. The table may come from a file, so no index in it is trusted.

use super::pair::Pair;
use crate::document::{Shape, ShapeId, ShapeKind};
use crate::review::data::{Data, Kind};

#[derive(Clone, Copy)]
pub(super) struct Type<'a> {
    pub kind: ShapeKind,
    shape: Option<&'a Shape>,
    table: &'a [Shape],
}

impl<'a> Type<'a> {
    pub(super) const DYNAMIC: Self = Self::bare(ShapeKind::Dynamic);
    const INFERRED: Self = Self::bare(ShapeKind::Inferred);

    const fn bare(kind: ShapeKind) -> Self {
        Self {
            kind,
            shape: None,
            table: &[],
        }
    }

    pub(super) fn at(table: &'a [Shape], id: Option<ShapeId>) -> Self {
        let Some(shape) = id.and_then(|id| table.get(id)) else {
            return Self::INFERRED;
        };
        Self {
            kind: shape.kind,
            shape: Some(shape),
            table,
        }
    }

    pub(super) fn element(self, index: usize) -> Self {
        if self.kind == ShapeKind::Dynamic {
            return self;
        }
        let index = if self.kind == ShapeKind::Tuple {
            index
        } else {
            0
        };
        let id = self.shape.and_then(|shape| shape.elements.get(index));
        Self::at(self.table, id.copied())
    }

    pub(super) fn member(self, name: &str) -> Self {
        if self.kind == ShapeKind::Dynamic {
            return self;
        }
        let id = self.shape.and_then(|shape| shape.members.get(name));
        Self::at(self.table, id.copied())
    }

    pub(super) fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        let members = self.shape.into_iter().flat_map(|shape| &shape.members);
        members.map(move |(name, id)| (&**name, Self::at(self.table, Some(*id))))
    }

    pub(super) fn is_collection(self) -> bool {
        matches!(self.kind, ShapeKind::List | ShapeKind::Set | ShapeKind::Map)
    }

    /// The type itself or, for a collection, that of its elements.
    pub(super) fn unwrapped(self) -> Self {
        if self.is_collection() {
            self.element(0)
        } else {
            self
        }
    }

    pub(super) fn holds_blocks(self) -> bool {
        matches!(self.unwrapped().kind, ShapeKind::Block | ShapeKind::Group)
    }

    /// Whether a block has a member that the older plugin SDK cannot declare. That SDK does not tell
    /// an empty string from null, so the two are shown apart only where it is ruled out.
    pub(super) fn rules_out_legacy_sdk(self) -> bool {
        use ShapeKind::{Block, Dynamic, Group, Map, Nested, Object, Tuple};
        self.members().any(|(_, member)| {
            let element = member.unwrapped();
            match (member.kind, element.kind) {
                (Object | Tuple | Group, _) | (_, Dynamic | Nested) | (Map, Block) => true,
                _ if element.is_collection() => {
                    matches!(element.element(0).kind, Object | Tuple | Dynamic)
                }
                _ => false,
            }
        })
    }

    /// This type if both values are of it. They may not be, as under an older schema.
    pub(super) fn checked(self, pair: &Pair) -> Self {
        use ShapeKind::{Block, Group, List, Map, Nested, Object, Primitive, Set, Tuple};
        let fits = |data: &Data| match (&data.kind, self.kind) {
            (Kind::Null | Kind::Unknown, _) | (_, ShapeKind::Dynamic) => true,
            (Kind::Literal(_) | Kind::Text(_), kind) => kind == Primitive,
            (Kind::List(_), kind) => matches!(kind, List | Set | Tuple),
            (Kind::Object(_), kind) => matches!(kind, Map | Object | Nested | Block | Group),
        };
        let has_bodies =
            self.is_collection() && (self.holds_blocks() || self.element(0).kind == Nested);
        if fits(pair.old.data) && fits(pair.new.data) && (!has_bodies || holds_only_objects(pair)) {
            self
        } else {
            Self::INFERRED
        }
    }
}

/// Without a schema, a list of objects in a block is most likely a list of blocks.
pub(super) fn looks_like_blocks(pair: &Pair) -> bool {
    let sides = [pair.old.data, pair.new.data];
    let is_list = |side: &&Data| matches!(side.kind, Kind::List(_) | Kind::Null | Kind::Unknown);
    sides.iter().all(is_list)
        && sides.iter().any(|side| !side.items().is_empty())
        && holds_only_objects(pair)
}

fn holds_only_objects(pair: &Pair) -> bool {
    let mut items = pair.old.data.children().chain(pair.new.data.children());
    items.all(|item| matches!(item.kind, Kind::Object(_) | Kind::Null | Kind::Unknown))
}

/// Without a schema, an object of strings is most likely a map.
pub(super) fn looks_like_map(pair: &Pair) -> bool {
    let mut values = pair.old.data.children().chain(pair.new.data.children());
    values.all(|value| matches!(value.kind, Kind::Text(_) | Kind::Unknown))
}
