//! Raw equality, hashing, and the language's `==`.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Kind, Repr, Type, Value};
use crate::system::with_stack;

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        if self.marks != other.marks {
            return false;
        }
        match (&self.repr, &other.repr) {
            (Repr::Null(a), Repr::Null(b)) => a == b,
            (Repr::Unknown(a), Repr::Unknown(b)) => a == b,
            (Repr::Bool(a), Repr::Bool(b)) => a == b,
            (Repr::Number(a), Repr::Number(b)) => a == b,
            (Repr::String(a), Repr::String(b)) => a == b,
            (Repr::Tuple(a), Repr::Tuple(b)) => {
                Arc::ptr_eq(a, b) || with_stack(|| a.items == b.items)
            }
            (Repr::Object(a), Repr::Object(b)) => {
                Arc::ptr_eq(a, b) || with_stack(|| a.items == b.items)
            }
            (Repr::List(a), Repr::List(b)) | (Repr::Set(a), Repr::Set(b)) => {
                Arc::ptr_eq(a, b) || (with_stack(|| a.items == b.items) && a.ty == b.ty)
            }
            (Repr::Map(a), Repr::Map(b)) => {
                Arc::ptr_eq(a, b) || (with_stack(|| a.items == b.items) && a.ty == b.ty)
            }
            _ => false,
        }
    }
}

impl Eq for Value {}

/// Ignores marks.
impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(&self.repr).hash(state);
        match self.kind() {
            Kind::Null | Kind::Unknown(_) => {}
            Kind::Bool(value) => value.hash(state),
            Kind::Number(value) => value.hash(state),
            Kind::String(value) => value.hash(state),
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
                with_stack(|| items.hash(state))
            }
            Kind::Map(entries) | Kind::Object(entries) => with_stack(|| entries.hash(state)),
        }
    }
}

impl Value {
    /// The language's `==`: a bool, perhaps unknown, with the marks of everything compared.
    pub(crate) fn equals(&self, other: &Value) -> Value {
        let result = match self.known_equality(other) {
            Some(result) => Value::bool(result),
            None => Value::unknown_not_null(Type::Bool),
        };
        result.with_marks(self.marks_deep() | other.marks_deep())
    }

    /// The language's `==` without marks, or `None` if unknowns leave it open.
    /// Nulls are equal whatever their types.
    pub fn known_equality(&self, other: &Value) -> Option<bool> {
        match (self.kind(), other.kind()) {
            (Kind::Unknown(_), Kind::Unknown(_)) => None,
            (Kind::Unknown(refinements), _) => {
                let may_be_equal = !refinements.excludes(other)
                    && (other.is_null() || self.ty().has_dynamic() || may_match(self.ty(), other));
                if !may_be_equal { Some(false) } else { None }
            }
            (_, Kind::Unknown(_)) => other.known_equality(self),
            (Kind::Null, _) | (_, Kind::Null) => Some(self.is_null() && other.is_null()),
            (Kind::Bool(a), Kind::Bool(b)) => Some(a == b),
            (Kind::Number(a), Kind::Number(b)) => Some(a == b),
            (Kind::String(a), Kind::String(b)) => Some(a == b),
            _ if !self.has_known_type() || !other.has_known_type() => {
                let a = self.ty();
                let b = other.ty();
                if !a.conforms_to(b) && !b.conforms_to(a) {
                    Some(false)
                } else {
                    None
                }
            }
            _ if self.ty() != other.ty() => Some(false),
            (Kind::Set(a), Kind::Set(b)) => {
                if a.iter().chain(b).any(Value::is_unknown) {
                    return None;
                }
                let is_settled = self.is_wholly_known() && other.is_wholly_known();
                if is_settled { Some(a == b) } else { None }
            }
            (Kind::Map(a), Kind::Map(b)) if !a.keys().eq(b.keys()) => Some(false),
            _ if self.count() != other.count() => Some(false),
            _ => {
                for (a, b) in self.children().zip(other.children()) {
                    if !with_stack(|| a.known_equality(b))? {
                        return Some(false);
                    }
                }
                Some(true)
            }
        }
    }

    /// Whether no unknown in it leaves a type open.
    fn has_known_type(&self) -> bool {
        if self.is_unknown() {
            return !self.ty().has_dynamic();
        }
        self.is_wholly_known() || with_stack(|| self.children().all(Value::has_known_type))
    }
}

fn may_match(ty: &Type, value: &Value) -> bool {
    if value.has_known_type() {
        ty == value.ty()
    } else {
        ty.conforms_to(value.ty())
    }
}
