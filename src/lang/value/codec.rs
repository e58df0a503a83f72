//! What the JSON and msgpack codecs share.

use super::convert::{have_one_type, parts};
use super::{Entries, Kind, Type, Value, ValueError, convert};
use crate::system::with_stack;

/// The value, converted if its type is not already one that `ty` allows.
pub(super) fn conform(value: &Value, ty: &Type) -> Result<Value, ValueError> {
    if fits(value, ty) {
        Ok(value.clone())
    } else {
        convert(value, ty)
    }
}

/// [`Type::conforms_to`], without working out the type of each fresh object.
fn fits(value: &Value, ty: &Type) -> bool {
    with_stack(|| match (value.kind(), ty) {
        (_, Type::Dynamic) => true,
        (Kind::Object(entries), Type::Object(object)) => {
            entries.len() == object.attributes.len()
                && (entries.iter().zip(&object.attributes))
                    .all(|(a, b)| a.0 == b.0 && fits(a.1, b.1))
        }
        _ => value.ty().conforms_to(ty),
    })
}

/// The type of each child of a container in turn. For a collection it never ends.
pub(super) fn part_types(ty: &Type) -> impl Iterator<Item = &Type> {
    ty.element().into_iter().cycle().chain(parts(ty))
}

/// A list, set or tuple from the `count` items of a document, of which `items` are those that had a type.
pub(super) fn build_sequence(
    ty: &Type,
    count: usize,
    items: Vec<Value>,
) -> Result<Value, ValueError> {
    match ty {
        Type::Tuple(types) if types.len() == count => Ok(Value::tuple(items)),
        Type::Tuple(types) => Err(ValueError::new(format!(
            "a tuple of length {} is required",
            types.len()
        ))),
        _ if ty.has_dynamic() && !have_one_type(&items) => Err(mixed_types()),
        Type::List(element) => Ok(Value::list((**element).clone(), items)),
        Type::Set(element) => Ok(Value::set((**element).clone(), items)),
        _ => Err(wrong_shape(ty)),
    }
}

/// A map, or an object with nulls for its absent attributes.
pub(super) fn build_mapping(ty: &Type, mut entries: Entries) -> Result<Value, ValueError> {
    match ty {
        Type::Object(object) => {
            if entries.len() < object.attributes.len() {
                for (name, ty) in &object.attributes {
                    entries
                        .entry(name.clone())
                        .or_insert_with(|| Value::null(ty.clone()));
                }
            }
            Ok(Value::typed_object(ty, entries))
        }
        _ if ty.has_dynamic() && !have_one_type(entries.values()) => Err(mixed_types()),
        Type::Map(element) => Ok(Value::map((**element).clone(), entries)),
        _ => Err(wrong_shape(ty)),
    }
}

pub(super) fn wrong_shape(ty: &Type) -> ValueError {
    match ty {
        Type::Dynamic => ValueError::new("a value of any type must come with its type"),
        _ => ValueError::new(format!("{} is required", ty.with_article())),
    }
}

fn mixed_types() -> ValueError {
    ValueError::new("the elements of a collection differ in type")
}
