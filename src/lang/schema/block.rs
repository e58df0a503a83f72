//! The shape of a block, and the type of its value.

use std::collections::BTreeMap;

use crate::value::{Name, Step, Type, Value, by_name};

/// Attributes and nested blocks. Also describes the objects of a nested attribute type.
///
/// Build one with [`Block::new`], which works out the type, and do not change its members afterwards.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub attributes: BTreeMap<Name, Attribute>,
    pub blocks: BTreeMap<Name, NestedBlock>,
    pub description: Description,
    pub deprecated: bool,
    pub deprecation_message: String,
    implied_type: Type,
    empty_value: Value,
    contains: Contains,
}

/// What occurs at any depth, so that most walks can stop at once.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Contains {
    computed: bool,
    sensitive: bool,
    write_only: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    pub text: String,
    pub markdown: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// The type of its value, also when `nested` is set.
    pub ty: Type,
    pub nested: Option<NestedType>,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: bool,
    pub deprecation_message: String,
    pub description: Description,
}

/// An attribute made of objects whose own attributes have flags.
#[derive(Clone, Debug, PartialEq)]
pub struct NestedType {
    pub nesting: Nesting,
    /// Has attributes only.
    pub block: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NestedBlock {
    pub nesting: Nesting,
    pub block: Block,
    pub min_items: usize,
    /// Zero for no limit.
    pub max_items: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// One object, null if absent.
    Single,
    /// One object, which is the empty value if absent.
    Group,
    List,
    Set,
    /// By the block's one label.
    Map,
}

impl Block {
    pub fn new<K: Into<Name>>(
        attributes: impl IntoIterator<Item = (K, Attribute)>,
        blocks: impl IntoIterator<Item = (K, NestedBlock)>,
    ) -> Self {
        Self::from_maps(by_name(attributes), by_name(blocks))
    }

    fn from_maps(
        attributes: BTreeMap<Name, Attribute>,
        blocks: BTreeMap<Name, NestedBlock>,
    ) -> Self {
        let types = attributes
            .iter()
            .map(|(name, a)| (name.clone(), a.ty.clone()));
        let implied_type = Type::object(
            types.chain(
                blocks
                    .iter()
                    .map(|(name, b)| (name.clone(), b.implied_type())),
            ),
        );
        let nulls = attributes
            .iter()
            .map(|(name, a)| (name.clone(), Value::null(a.ty.clone())));
        let empty_value = Value::object(
            nulls.chain(
                blocks
                    .iter()
                    .map(|(name, b)| (name.clone(), b.empty_value())),
            ),
        );
        let mut block = Self {
            attributes,
            blocks,
            description: Description::default(),
            deprecated: false,
            deprecation_message: String::new(),
            implied_type,
            empty_value,
            contains: Contains::default(),
        };
        let contains = |own: fn(&Attribute) -> bool, inner: fn(&Block) -> bool| {
            block.attributes.values().any(own) || block.children().any(|(_, _, child)| inner(child))
        };
        block.contains = Contains {
            computed: contains(|a| a.computed, Block::has_computed),
            sensitive: contains(|a| a.sensitive, Block::has_sensitive),
            write_only: contains(|a| a.write_only, Block::has_write_only),
        };
        block
    }

    pub fn of_attributes<K: Into<Name>>(
        attributes: impl IntoIterator<Item = (K, Attribute)>,
    ) -> Self {
        Self::new(attributes, [])
    }

    /// The object type of the block's values.
    pub fn implied_type(&self) -> &Type {
        &self.implied_type
    }

    /// The value of a block with nothing written in it.
    pub fn empty_value(&self) -> Value {
        self.empty_value.clone()
    }

    pub fn null_value(&self) -> Value {
        Value::null(self.implied_type.clone())
    }

    pub fn has_computed(&self) -> bool {
        self.contains.computed
    }

    pub fn has_sensitive(&self) -> bool {
        self.contains.sensitive
    }

    pub fn has_write_only(&self) -> bool {
        self.contains.write_only
    }

    /// The nested attribute types and the nested blocks.
    pub(crate) fn children(&self) -> impl Iterator<Item = (&Name, Nesting, &Block)> {
        let types = self
            .attributes
            .iter()
            .filter_map(|(name, a)| a.nested.as_ref().map(|n| (name, n.nesting, &n.block)));
        types.chain(
            self.blocks
                .iter()
                .map(|(name, b)| (name, b.nesting, &b.block)),
        )
    }

    /// The nested attribute type or nested block of that name.
    pub fn child(&self, name: &str) -> Option<(Nesting, &Block)> {
        match self.attributes.get(name) {
            Some(attribute) => attribute
                .nested
                .as_ref()
                .map(|nested| (nested.nesting, &nested.block)),
            None => self
                .blocks
                .get(name)
                .map(|nested| (nested.nesting, &nested.block)),
        }
    }

    /// The innermost attribute that the steps lead to or into.
    pub fn attribute_at(&self, steps: &[Step]) -> Option<&Attribute> {
        let (first, rest) = steps.split_first()?;
        let name = first.name()?;
        let inner = self.child(name).and_then(|(nesting, child)| {
            child.attribute_at(if nesting.is_collection() {
                rest.get(1..)?
            } else {
                rest
            })
        });
        inner.or_else(|| self.attributes.get(name))
    }
}

impl Default for Block {
    fn default() -> Self {
        Self::of_attributes::<Name>([])
    }
}

impl Attribute {
    /// With no flag set.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            nested: None,
            required: false,
            optional: false,
            computed: false,
            sensitive: false,
            write_only: false,
            deprecated: false,
            deprecation_message: String::new(),
            description: Description::default(),
        }
    }

    pub fn required(ty: Type) -> Self {
        Self {
            required: true,
            ..Self::new(ty)
        }
    }

    pub fn optional(ty: Type) -> Self {
        Self {
            optional: true,
            ..Self::new(ty)
        }
    }

    pub fn computed(ty: Type) -> Self {
        Self {
            computed: true,
            ..Self::new(ty)
        }
    }

    /// An attribute of a nested type, with no flag set.
    pub fn nested(nesting: Nesting, block: Block) -> Self {
        let ty = nesting.wrap(block.implied_type().clone());
        Self {
            nested: Some(NestedType { nesting, block }),
            ..Self::new(ty)
        }
    }

    /// Whether only the provider may set it.
    pub fn is_read_only(&self) -> bool {
        self.computed && !self.optional && !self.required
    }

    /// What a configured value is converted to: in a nested type, only required attributes must be given.
    pub(crate) fn constraint(&self) -> Type {
        let Some(NestedType { nesting, block }) = &self.nested else {
            return self.ty.clone();
        };
        let types = block
            .attributes
            .iter()
            .map(|(name, a)| (name.clone(), a.constraint()));
        let optional = block
            .attributes
            .iter()
            .filter(|(_, a)| !a.required)
            .map(|(name, _)| name.clone())
            .collect();
        nesting.wrap(Type::object_with_optional(types, optional))
    }
}

impl NestedBlock {
    pub fn new(nesting: Nesting, block: Block) -> Self {
        Self {
            nesting,
            block,
            min_items: 0,
            max_items: 0,
        }
    }

    /// Whether the blocks may differ in type, so that a list of them is a tuple and a map an object.
    pub(crate) fn is_heterogeneous(&self) -> bool {
        matches!(self.nesting, Nesting::List | Nesting::Map)
            && self.block.implied_type().has_dynamic()
    }

    pub(crate) fn implied_type(&self) -> Type {
        if self.is_heterogeneous() {
            Type::Dynamic
        } else {
            self.nesting.wrap(self.block.implied_type().clone())
        }
    }

    /// The value when no such block is written.
    pub(crate) fn empty_value(&self) -> Value {
        match self.nesting {
            Nesting::Single => self.block.null_value(),
            Nesting::Group => self.block.empty_value(),
            Nesting::List | Nesting::Set => self.sequence(Vec::new()),
            Nesting::Map => self.mapping(Vec::new()),
        }
    }

    /// The value of a list or set of these blocks.
    pub(crate) fn sequence(&self, items: Vec<Value>) -> Value {
        let element = self.block.implied_type().clone();
        match self.nesting {
            Nesting::Set => Value::set(element, items),
            _ if self.is_heterogeneous() => Value::tuple(items),
            _ => Value::list(element, items),
        }
    }

    /// The value of a map of these blocks.
    pub(crate) fn mapping(&self, items: Vec<(Name, Value)>) -> Value {
        if self.is_heterogeneous() {
            Value::object(items)
        } else {
            Value::map(self.block.implied_type().clone(), items)
        }
    }
}

impl Nesting {
    pub fn is_collection(self) -> bool {
        !matches!(self, Self::Single | Self::Group)
    }

    fn wrap(self, object: Type) -> Type {
        match self {
            Self::Single | Self::Group => object,
            Self::List => Type::list(object),
            Self::Set => Type::set(object),
            Self::Map => Type::map(object),
        }
    }

    /// The objects in a value of this nesting.
    pub fn objects(self, value: &Value) -> Vec<&Value> {
        if self.is_collection() {
            return value.children().collect();
        }
        Vec::from_iter(value.entries().map(|_| value))
    }

    /// Replaces each object in a value of this nesting. `change` may be given a null or an unknown.
    pub fn map_objects(self, value: &Value, mut change: impl FnMut(&Value) -> Value) -> Value {
        if self.is_collection() {
            value.map_children(change)
        } else {
            change(value)
        }
    }
}
