//! JSON to values.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};

use serde_json::value::RawValue;

use super::{decode_type, malformed, parse};
use crate::system::with_stack;
use crate::value::codec::{build_mapping, build_sequence, part_types, wrong_shape};
use crate::value::{
    Entries, Name, Number, Step, Type, Value, ValueError, convert, limits, normalize,
};

/// The inverse of [`encode`](super::encode). An absent attribute is null, and an unexpected one is an error.
pub fn decode(text: &str, ty: &Type) -> Result<Value, ValueError> {
    read_typed(parse(text)?, &ty.without_optional(), 0)
}

/// Reads any JSON as objects, tuples and primitives, as `jsondecode` does.
pub fn decode_implied(text: &str) -> Result<Value, ValueError> {
    read_implied(parse(text)?, 0)
}

fn read_implied(raw: &RawValue, depth: usize) -> Result<Value, ValueError> {
    with_stack(|| {
        let text = raw.get();
        Ok(match text.as_bytes().first() {
            Some(b'[') => {
                let items = elements(raw, depth)?
                    .into_iter()
                    .map(|item| read_implied(item, depth + 1));
                Value::tuple(items.collect::<Result<Vec<_>, _>>()?)
            }
            Some(b'{') => {
                let mut entries = Entries::new();
                for (name, item) in members(raw, depth)? {
                    let item = read_implied(item, depth + 1)?;
                    if entries
                        .insert(name, item.clone())
                        .is_some_and(|earlier| earlier.ty() != item.ty())
                    {
                        return Err(ValueError::new(
                            "an object has the same key twice, with values of different types",
                        ));
                    }
                }
                Value::from_entries(entries)
            }
            Some(b'"') => Value::string(string(raw)?),
            Some(b't') => true.into(),
            Some(b'f') => false.into(),
            Some(b'n') => Value::null(Type::Dynamic),
            _ => Number::parse(text)
                .map_err(|error| ValueError::new(error.to_string()))?
                .into(),
        })
    })
}

fn read_typed(raw: &RawValue, ty: &Type, depth: usize) -> Result<Value, ValueError> {
    with_stack(|| {
        let text = raw.get();
        match text.as_bytes().first() {
            Some(b'n') => Ok(Value::null(ty.clone())),
            Some(b'{') if ty.is_dynamic() => {
                let wrapper = members(raw, 0)?;
                let find = |key| {
                    wrapper
                        .iter()
                        .find(|(name, _)| &**name == key)
                        .map(|(_, raw)| *raw)
                };
                let (Some(value), Some(ty), 2) = (find("value"), find("type"), wrapper.len())
                else {
                    return Err(ValueError::new(
                        "a value of any type must be an object of \"value\" and \"type\"",
                    ));
                };
                let ty = decode_type(ty.get())?.without_optional();
                let depth = depth + usize::from(ty.is_dynamic());
                limits::check_nesting(depth)?;
                read_typed(value, &ty, depth)
            }
            Some(b'{') if ty.is_mapping() => {
                let entry = |(name, item): (Name, &RawValue)| {
                    let item_type = ty.element().or_else(|| ty.attribute(&name));
                    let item_type = item_type.ok_or_else(|| {
                        ValueError::new(format!("attribute {name:?} is not expected"))
                    })?;
                    match read_typed(item, item_type, depth + 1) {
                        Ok(item) => Ok((name, item)),
                        Err(error) => Err(error.within(Step::Attr(name))),
                    }
                };
                build_mapping(
                    ty,
                    members(raw, depth)?
                        .into_iter()
                        .map(entry)
                        .collect::<Result<_, _>>()?,
                )
            }
            Some(b'[') if ty.is_sequence() => {
                let items = elements(raw, depth)?;
                let count = items.len();
                let items = items.into_iter().zip(part_types(ty)).enumerate().map(
                    |(position, (item, ty))| {
                        read_typed(item, ty, depth + 1)
                            .map_err(|error| error.within(Step::index(position)))
                    },
                );
                build_sequence(ty, count, items.collect::<Result<_, _>>()?)
            }
            Some(b'-' | b'0'..=b'9') if *ty == Type::String => Ok(text.into()),
            _ if ty.is_primitive() => convert(&read_implied(raw, depth)?, ty),
            _ => Err(wrong_shape(ty)),
        }
    })
}

fn elements(raw: &RawValue, depth: usize) -> Result<Vec<&RawValue>, ValueError> {
    limits::check_nesting(depth + 1)?;
    let items: Vec<&RawValue> = parse(raw.get())?;
    limits::check_collection(items.len())?;
    Ok(items)
}

/// An object's members in order, repeats included.
fn members(raw: &RawValue, depth: usize) -> Result<Vec<(Name, &RawValue)>, ValueError> {
    limits::check_nesting(depth + 1)?;
    let mut reader = serde_json::Deserializer::from_str(raw.get());
    let items = reader.deserialize_map(Members).map_err(malformed)?;
    limits::check_collection(items.len())?;
    items
        .into_iter()
        .map(|(name, item)| Ok((string(name)?, item)))
        .collect()
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn string(raw: &RawValue) -> Result<Name, ValueError> {
    let literal = raw.get();
    Ok(if literal.contains('\\') {
        normalize(&parse::<String>(&replace_lone_surrogates(literal))?).into()
    } else {
        normalize(literal.trim_matches('"')).into()
    })
}

/// Terraform reads half of a surrogate pair as U+FFFD, where the JSON library refuses it.
fn replace_lone_surrogates(literal: &str) -> String {
    let unit_at =
        |at: usize| u16::from_str_radix(literal.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut repaired = literal.to_owned();
    let mut at = 0;
    while let Some(offset) = literal.get(at..).and_then(|rest| rest.find('\\')) {
        at += offset;
        match (unit_at(at), unit_at(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at += 6,
            (Some(0xd800..=0xdfff), _) => repaired.replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
        at += 2;
    }
    repaired
}
