//! Types, which double as type constraints when they hold `Dynamic` or optional attributes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Name, by_name};
use crate::system::with_stack;

/// Clones in constant time. `Display` writes constraint syntax, such as `list(string)`.
#[derive(Clone, Eq)]
pub enum Type {
    /// Not decided yet: `any` in a constraint, and the type of a bare `null`.
    Dynamic,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<ObjectType>),
}

#[derive(PartialEq, Eq, Hash)]
pub struct ObjectType {
    pub attributes: BTreeMap<Name, Type>,
    /// Attributes that a conversion fills with null when they are absent. No value's type has any.
    pub optional: BTreeSet<Name>,
    has_dynamic: bool,
    has_optional: bool,
}

impl ObjectType {
    /// Whether every value that conforms has exactly this type.
    pub(super) fn is_concrete(&self) -> bool {
        !self.has_dynamic && !self.has_optional
    }
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    pub(crate) fn set(element: Type) -> Type {
        Type::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Arc::new(element))
    }

    pub(crate) fn tuple(elements: impl IntoIterator<Item = Type>) -> Type {
        Type::Tuple(elements.into_iter().collect())
    }

    pub fn object<K: Into<Name>>(attributes: impl IntoIterator<Item = (K, Type)>) -> Type {
        Type::object_with_optional(attributes, BTreeSet::new())
    }

    pub(crate) fn object_with_optional<K: Into<Name>>(
        attributes: impl IntoIterator<Item = (K, Type)>,
        optional: BTreeSet<Name>,
    ) -> Type {
        let attributes = by_name(attributes);
        Type::Object(Arc::new(ObjectType {
            has_dynamic: attributes.values().any(Type::has_dynamic),
            has_optional: !optional.is_empty() || attributes.values().any(Type::has_optional),
            attributes,
            optional,
        }))
    }

    pub fn empty_object() -> Type {
        Type::object(BTreeMap::<Name, Type>::new())
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self, Type::Dynamic)
    }

    pub(crate) fn is_primitive(&self) -> bool {
        matches!(self, Type::Bool | Type::Number | Type::String)
    }

    /// Whether it is a list, set or map type.
    pub fn is_collection(&self) -> bool {
        self.element().is_some()
    }

    /// Whether it is a list, set or tuple type.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Type::List(_) | Type::Set(_) | Type::Tuple(_))
    }

    /// Whether it is a map or object type.
    pub fn is_mapping(&self) -> bool {
        matches!(self, Type::Map(_) | Type::Object(_))
    }

    /// The element type of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The attribute types of an object.
    pub fn attributes(&self) -> Option<&BTreeMap<Name, Type>> {
        match self {
            Type::Object(object) => Some(&object.attributes),
            _ => None,
        }
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&Type> {
        self.attributes()?.get(name)
    }

    /// Whether `Dynamic` occurs in it, at any depth.
    pub fn has_dynamic(&self) -> bool {
        match self {
            Type::Dynamic => true,
            Type::Bool | Type::Number | Type::String => false,
            Type::List(element) | Type::Set(element) | Type::Map(element) => element.has_dynamic(),
            Type::Tuple(elements) => with_stack(|| elements.iter().any(Type::has_dynamic)),
            Type::Object(object) => object.has_dynamic,
        }
    }

    fn has_optional(&self) -> bool {
        match self {
            Type::Dynamic | Type::Bool | Type::Number | Type::String => false,
            Type::List(element) | Type::Set(element) | Type::Map(element) => element.has_optional(),
            Type::Tuple(elements) => with_stack(|| elements.iter().any(Type::has_optional)),
            Type::Object(object) => object.has_optional,
        }
    }

    /// The same type with every attribute required, at any depth.
    pub fn without_optional(&self) -> Type {
        with_stack(|| match self {
            _ if !self.has_optional() => self.clone(),
            Type::Tuple(elements) => Type::tuple(elements.iter().map(Type::without_optional)),
            Type::Object(object) => Type::object(
                object
                    .attributes
                    .iter()
                    .map(|(name, ty)| (name.clone(), ty.without_optional())),
            ),
            _ => self.map_element(Type::without_optional),
        })
    }

    /// The same kind of collection with another element type. Other types stay as they are.
    pub(crate) fn map_element(&self, change: impl FnOnce(&Type) -> Type) -> Type {
        match self {
            Type::List(element) => Type::list(change(element)),
            Type::Set(element) => Type::set(change(element)),
            Type::Map(element) => Type::map(change(element)),
            _ => self.clone(),
        }
    }

    /// Whether it equals `constraint`, apart from the places where that says `Dynamic`.
    pub fn conforms_to(&self, constraint: &Type) -> bool {
        match (self, constraint) {
            (_, Type::Dynamic) => true,
            (Type::List(a), Type::List(b))
            | (Type::Set(a), Type::Set(b))
            | (Type::Map(a), Type::Map(b)) => a.conforms_to(b),
            (Type::Tuple(a), Type::Tuple(b)) => {
                a.len() == b.len()
                    && a.iter()
                        .zip(b.iter())
                        .all(|(a, b)| with_stack(|| a.conforms_to(b)))
            }
            (Type::Object(a), Type::Object(b)) => {
                Arc::ptr_eq(a, b)
                    || (a.attributes.len() == b.attributes.len()
                        && (a.attributes.iter().zip(&b.attributes))
                            .all(|(a, b)| a.0 == b.0 && with_stack(|| a.1.conforms_to(b.1))))
            }
            _ => self == constraint,
        }
    }

    /// A short name for messages, such as `list of string` or `object`.
    pub fn friendly_name(&self) -> String {
        match self {
            Type::Dynamic => "any type".into(),
            Type::Bool | Type::Number | Type::String => self.to_string(),
            Type::List(element) => format!("list of {}", element.friendly_name()),
            Type::Set(element) => format!("set of {}", element.friendly_name()),
            Type::Map(element) => format!("map of {}", element.friendly_name()),
            Type::Tuple(_) => "tuple".into(),
            Type::Object(_) => "object".into(),
        }
    }

    /// [`Type::friendly_name`] with its article, such as `an object`.
    pub fn with_article(&self) -> String {
        match self {
            Type::Dynamic => "a value of any type".into(),
            Type::Object(_) => "an object".into(),
            _ => format!("a {}", self.friendly_name()),
        }
    }
}

/// A shared type equals itself in constant time, even as the tuple of 100,000 instances.
impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::List(a), Type::List(b))
            | (Type::Set(a), Type::Set(b))
            | (Type::Map(a), Type::Map(b)) => a == b,
            (Type::Tuple(a), Type::Tuple(b)) => Arc::ptr_eq(a, b) || with_stack(|| a == b),
            (Type::Object(a), Type::Object(b)) => Arc::ptr_eq(a, b) || with_stack(|| a == b),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Type::Tuple(elements) => with_stack(|| elements.hash(state)),
            Type::Object(object) => with_stack(|| object.hash(state)),
            _ => self.element().hash(state),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        with_stack(|| match self {
            Type::Dynamic => f.write_str("any"),
            Type::Bool => f.write_str("bool"),
            Type::Number => f.write_str("number"),
            Type::String => f.write_str("string"),
            Type::List(element) => write!(f, "list({element})"),
            Type::Set(element) => write!(f, "set({element})"),
            Type::Map(element) => write!(f, "map({element})"),
            Type::Tuple(elements) => {
                let elements: Vec<String> = elements.iter().map(Type::to_string).collect();
                write!(f, "tuple([{}])", elements.join(", "))
            }
            Type::Object(object) => {
                let attribute = |(name, ty): (&Name, &Type)| {
                    if object.optional.contains(name) {
                        format!("{name} = optional({ty})")
                    } else {
                        format!("{name} = {ty}")
                    }
                };
                let attributes: Vec<String> = object.attributes.iter().map(attribute).collect();
                write!(f, "object({{{}}})", attributes.join(", "))
            }
        })
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
