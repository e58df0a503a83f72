//! As much of the providers' schemas as it takes to lay out a value, so that a saved plan can be
//! shown without its providers.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Plan;
use crate::provider::Providers;
use planwalk_lang::addr::{self, LocalResource, Mode, Name};
use planwalk_lang::schema::{Attribute, Block, Nesting};
use planwalk_lang::value::{Step, Type};

/// An index into [`Shapes::table`].
pub type ShapeId = usize;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shapes {
    /// Parts that repeat are listed once, which keeps the largest schemas small.
    pub table: IndexSet<Shape, FxBuildHasher>,
    /// By provider address, then by type name.
    pub resources: BTreeMap<String, BTreeMap<Name, ShapeId>>,
    pub data_sources: BTreeMap<String, BTreeMap<Name, ShapeId>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub kind: ShapeKind,
    /// The one element of a collection, or each element of a tuple.
    pub elements: Vec<ShapeId>,
    pub members: BTreeMap<Name, ShapeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    Group,
}

impl Shapes {
    pub(crate) fn of_changes(plan: &Plan, providers: &Providers) -> Self {
        let visible = plan.changes.iter().filter(|change| change.is_visible());
        let deferred = plan.deferred.iter().flat_map(|it| &it.change);
        let resources = visible.chain(&plan.drift).chain(deferred).map(|change| {
            let resource = &change.address.instance.resource;
            (&change.provider.provider, &resource.local)
        });
        Self::of(resources, providers)
    }

    /// The shapes of these resources' types. One whose schema cannot be had is left out.
    pub fn of<'a>(
        resources: impl Iterator<Item = (&'a addr::Provider, &'a LocalResource)>,
        providers: &Providers,
    ) -> Self {
        let mut types = IndexSet::<_, FxBuildHasher>::default();
        types.extend(resources.map(|(provider, local)| (provider, local.mode, &local.type_name)));
        let mut shapes = Self::default();
        for (provider, mode, type_name) in types {
            let Ok(schemas) = providers.schema(provider) else {
                continue;
            };
            let Ok(Some(schema)) = schemas.resource(mode, type_name) else {
                continue;
            };
            let id = shapes.add_block(ShapeKind::Block, &schema.block);
            let by_provider = match mode {
                Mode::Data => &mut shapes.data_sources,
                Mode::Managed | Mode::Ephemeral => &mut shapes.resources,
            };
            let by_type = by_provider.entry(provider.to_string()).or_default();
            by_type.insert(type_name.clone(), id);
        }
        shapes
    }

    /// How many of the steps into a resource's value lead to parts that its schema declares.
    pub(crate) fn declared_steps(&self, resource: &LocalResource, steps: &[Step]) -> usize {
        let by_provider = match resource.mode {
            Mode::Data => &self.data_sources,
            Mode::Managed | Mode::Ephemeral => &self.resources,
        };
        let mut types = by_provider.values();
        let mut place = types.find_map(|types| types.get(&resource.type_name));
        for (count, step) in steps.iter().enumerate() {
            let shape = place.and_then(|id| self.table.get_index(*id));
            place = shape.and_then(|shape| match shape.kind {
                ShapeKind::List | ShapeKind::Map => shape.elements.first(),
                ShapeKind::Tuple => {
                    let index = usize::try_from(step.key().as_i64()?).ok()?;
                    shape.elements.get(index)
                }
                _ => shape.members.get(step.name()?),
            });
            if place.is_none() {
                return count;
            }
        }
        steps.len()
    }

    pub fn add_type(&mut self, ty: &Type) -> ShapeId {
        let (kind, elements) = match ty {
            Type::Bool | Type::Number | Type::String => (ShapeKind::Primitive, Vec::new()),
            Type::Dynamic => (ShapeKind::Dynamic, Vec::new()),
            Type::List(element) => (ShapeKind::List, vec![self.add_type(element)]),
            Type::Set(element) => (ShapeKind::Set, vec![self.add_type(element)]),
            Type::Map(element) => (ShapeKind::Map, vec![self.add_type(element)]),
            Type::Tuple(elements) => {
                let elements = elements.iter().map(|element| self.add_type(element));
                (ShapeKind::Tuple, elements.collect())
            }
            Type::Object(object) => {
                let mut members = BTreeMap::new();
                for (name, ty) in &object.attributes {
                    members.insert(name.clone(), self.add_type(ty));
                }
                return self.add(ShapeKind::Object, Vec::new(), members);
            }
        };
        self.add(kind, elements, BTreeMap::new())
    }

    fn add_block(&mut self, kind: ShapeKind, block: &Block) -> ShapeId {
        let mut members = BTreeMap::new();
        for (name, attribute) in &block.attributes {
            members.insert(name.clone(), self.add_attribute(attribute));
        }
        for (name, nested) in &block.blocks {
            let kind = match nested.nesting {
                Nesting::Group => ShapeKind::Group,
                _ => ShapeKind::Block,
            };
            let id = self.add_nested(nested.nesting, kind, &nested.block);
            members.insert(name.clone(), id);
        }
        self.add(kind, Vec::new(), members)
    }

    fn add_attribute(&mut self, attribute: &Attribute) -> ShapeId {
        if attribute.write_only {
            let kind = if attribute.sensitive {
                ShapeKind::SensitiveWriteOnly
            } else {
                ShapeKind::WriteOnly
            };
            return self.add(kind, Vec::new(), BTreeMap::new());
        }
        match &attribute.nested {
            Some(nested) => self.add_nested(nested.nesting, ShapeKind::Nested, &nested.block),
            None => self.add_type(&attribute.ty),
        }
    }

    fn add_nested(&mut self, nesting: Nesting, kind: ShapeKind, block: &Block) -> ShapeId {
        let element = self.add_block(kind, block);
        let collection = match nesting {
            Nesting::Single | Nesting::Group => return element,
            Nesting::List => ShapeKind::List,
            Nesting::Set => ShapeKind::Set,
            Nesting::Map => ShapeKind::Map,
        };
        self.add(collection, vec![element], BTreeMap::new())
    }

    fn add(
        &mut self,
        kind: ShapeKind,
        elements: Vec<ShapeId>,
        members: BTreeMap<Name, ShapeId>,
    ) -> ShapeId {
        let shape = Shape {
            kind,
            elements,
            members,
        };
        self.table.insert_full(shape).0
    }
}
