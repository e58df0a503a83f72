//! Types as JSON, such as `["list","string"]`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use serde_json::value::RawValue;

use super::{parse, write_string};
use crate::system::with_stack;
use crate::value::{Name, Type, ValueError, limits};

/// A type as compact JSON.
pub fn encode_type(ty: &Type) -> String {
    let mut out = String::new();
    write_type(ty, &mut out);
    out
}

pub(super) fn write_type(ty: &Type, out: &mut String) {
    with_stack(|| {
        if ty.is_primitive() || ty.is_dynamic() {
            return write_string(keyword(ty), out);
        }
        out.extend(["[\"", keyword(ty), "\","]);
        match ty {
            Type::Tuple(elements) => {
                super::write::joined(('[', ']'), elements.iter(), out, write_type)
            }
            Type::Object(object) => {
                super::write::joined(('{', '}'), &object.attributes, out, |(name, ty), out| {
                    write_string(name, out);
                    out.push(':');
                    write_type(ty, out);
                });
                if !object.optional.is_empty() {
                    out.push(',');
                    super::write::joined(('[', ']'), &object.optional, out, |name, out| {
                        write_string(name, out)
                    });
                }
            }
            _ => {
                if let Some(element) = ty.element() {
                    write_type(element, out);
                }
            }
        }
        out.push(']');
    })
}

fn keyword(ty: &Type) -> &'static str {
    match ty {
        Type::Dynamic => "dynamic",
        Type::Bool => "bool",
        Type::Number => "number",
        Type::String => "string",
        Type::List(_) => "list",
        Type::Set(_) => "set",
        Type::Map(_) => "map",
        Type::Tuple(_) => "tuple",
        Type::Object(_) => "object",
    }
}

/// A type as a JSON tree.
pub fn type_to_json(ty: &Type) -> serde_json::Value {
    with_stack(|| {
        let inner = match ty {
            Type::List(element) | Type::Set(element) | Type::Map(element) => type_to_json(element),
            Type::Tuple(elements) => elements.iter().map(type_to_json).collect(),
            Type::Object(object) => {
                let attributes = object
                    .attributes
                    .iter()
                    .map(|(name, ty)| (name.to_string(), type_to_json(ty)));
                let attributes: serde_json::Value = attributes.collect();
                if !object.optional.is_empty() {
                    return json!(["object", attributes, object.optional]);
                }
                attributes
            }
            _ => return keyword(ty).into(),
        };
        vec![keyword(ty).into(), inner].into()
    })
}

pub fn decode_type(text: &str) -> Result<Type, ValueError> {
    read_type(text.trim_ascii(), 0)
}

fn read_type(text: &str, depth: usize) -> Result<Type, ValueError> {
    let invalid = || ValueError::new("the JSON does not describe a type");
    match text {
        "\"string\"" => return Ok(Type::String),
        "\"number\"" => return Ok(Type::Number),
        "\"bool\"" => return Ok(Type::Bool),
        "\"dynamic\"" => return Ok(Type::Dynamic),
        _ => limits::check_nesting(depth + 1)?,
    }
    let inner = |raw: &RawValue| with_stack(|| read_type(raw.get(), depth + 1));
    let parts: Vec<&RawValue> = parse(text).map_err(|_| invalid())?;
    let [kind, argument, rest @ ..] = &parts[..] else {
        return Err(invalid());
    };
    match (kind.get(), rest) {
        ("\"list\"", []) => Ok(Type::list(inner(argument)?)),
        ("\"set\"", []) => Ok(Type::set(inner(argument)?)),
        ("\"map\"", []) => Ok(Type::map(inner(argument)?)),
        ("\"tuple\"", []) => {
            let elements: Option<Vec<&RawValue>> = parse(argument.get())?;
            Ok(Type::Tuple(
                elements
                    .into_iter()
                    .flatten()
                    .map(inner)
                    .collect::<Result<_, _>>()?,
            ))
        }
        ("\"object\"", [] | [_]) => {
            let raw: Option<BTreeMap<Name, &RawValue>> = parse(argument.get())?;
            let attributes = raw
                .into_iter()
                .flatten()
                .map(|(name, ty)| Ok((name, inner(ty)?)));
            let attributes: Vec<_> = attributes.collect::<Result<_, ValueError>>()?;
            let optional: Option<BTreeSet<Name>> =
                rest.first().map(|names| parse(names.get())).transpose()?;
            Ok(Type::object_with_optional(
                attributes,
                optional.unwrap_or_default(),
            ))
        }
        _ => Err(invalid()),
    }
}
