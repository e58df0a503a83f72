//! Maps and objects.

use std::collections::BTreeMap;

use super::collections::ordered;
use super::function::{
    Arguments, CallError, CallResult, Function, any, list, parameter, string, withheld_marks,
};
use crate::value::{Entries, Kind, Marks, Name, Type, Value, convert};

pub(super) fn functions() -> Vec<Function> {
    let string_lists = Type::map(Type::list(Type::String));
    vec![
        Function::new(
            "keys",
            [any("inputMap").unknown().marked()],
            Type::Dynamic,
            keys,
        )
        .about("The keys of a map, in order."),
        Function::new("values", [any("mapping").marked()], Type::Dynamic, values)
            .typed_by(values_type)
            .about("The values of a map, in the order of their keys."),
        Function::new(
            "lookup",
            [any("inputMap").marked(), string("key").marked()],
            Type::Dynamic,
            lookup,
        )
        .and_any_number_of(any("default").raw())
        .typed_by(lookup_type)
        .maybe_null()
        .about("The value of a key in a map, or a default if the key is absent."),
        Function::new("merge", [], Type::Dynamic, merge)
            .and_any_number_of(any("maps").raw())
            .about("Combines maps or objects. Where keys repeat, the last wins."),
        Function::new(
            "transpose",
            [parameter("values", string_lists.clone())],
            string_lists,
            transpose,
        )
        .about("Swaps the keys and values of a map of lists of strings."),
        Function::new(
            "zipmap",
            [list("keys", Type::String).marked(), any("values").marked()],
            Type::Dynamic,
            zip,
        )
        .typed_by(zip_type)
        .about("Pairs a list of keys with a list of values."),
    ]
}

const MAPPING: &str = "a map or an object";

fn keys(args: &Arguments) -> CallResult {
    let key = |name: &Name| Value::string(name.clone());
    let keys = match args[0].kind() {
        Kind::Map(entries) => Value::list(Type::String, entries.keys().map(key)),
        Kind::Object(entries) => Value::tuple(entries.keys().map(key)),
        _ => match args[0].ty() {
            Type::Dynamic => Value::dynamic(),
            Type::Map(_) => Value::unknown(Type::list(Type::String)),
            Type::Object(object) => Value::tuple(object.attributes.keys().map(key)),
            _ => return Err(args.wrong_type(0, MAPPING)),
        },
    };
    Ok(keys.with_marks(args[0].marks()))
}

fn values_type(args: &Arguments) -> CallResult<Type> {
    match args[0].ty() {
        Type::Map(element) => Ok(Type::List(element.clone())),
        Type::Object(object) => Ok(Type::tuple(object.attributes.values().cloned())),
        _ => Err(args.wrong_type(0, MAPPING)),
    }
}

fn values(args: &Arguments) -> CallResult {
    let items = args[0].children().cloned();
    let values = match args[0].kind() {
        Kind::Object(_) => Value::tuple(items),
        Kind::Map(_) => Value::list(
            args[0].ty().element().cloned().unwrap_or(Type::Dynamic),
            items,
        ),
        _ => return Err(args.wrong_type(0, MAPPING)),
    };
    Ok(values.with_marks(args[0].marks()))
}

/// The default, which for a map must suit its elements even if it is not needed.
fn lookup_default(args: &Arguments) -> CallResult<Option<Value>> {
    if args.len() > 3 {
        return Err(CallError::at(3, "too many arguments: it takes 2 or 3"));
    }
    if matches!(args[0].kind(), Kind::Object(_)) {
        return Ok(args.get(2).cloned());
    }
    match args[0].ty() {
        Type::Object(_) => Ok(args.get(2).cloned()),
        Type::Map(element) => args
            .get(2)
            .map(|default| convert(default, element))
            .transpose()
            .map_err(|error| {
                CallError::at(
                    2,
                    format!("it must have the type of the map's elements: {error}"),
                )
            }),
        _ => Err(args.wrong_type(0, MAPPING)),
    }
}

fn no_such_key(args: &Arguments) -> CallError {
    args.invalid(1, "there is no default, and no such key", &args[1])
}

fn lookup_type(args: &Arguments) -> CallResult<Type> {
    let default = lookup_default(args)?;
    match (args[0].ty(), args[1].as_str()) {
        (Type::Map(element), _) => Ok((**element).clone()),
        (_, None) => Ok(Type::Dynamic),
        (object, Some(key)) => {
            let ty = object.attribute(key).or(default.as_ref().map(Value::ty));
            ty.cloned().ok_or_else(|| no_such_key(args))
        }
    }
}

fn lookup(args: &Arguments) -> CallResult {
    let default = lookup_default(args)?;
    let found = args[0].get(args.text(1)).cloned().or(default);
    Ok(found
        .ok_or_else(|| no_such_key(args))?
        .with_marks(args[0].marks() | args[1].marks()))
}

fn merge(args: &Arguments) -> CallResult {
    let is_unknown = args.iter().any(Value::is_unknown);
    let mut entries = Entries::new();
    let mut marks = Marks::NONE;
    for (position, arg) in args.iter().enumerate() {
        marks |= if arg.entries().is_some() && !is_unknown {
            arg.marks()
        } else {
            withheld_marks(arg)
        };
        match arg.entries() {
            Some(more) if entries.is_empty() => entries = more.clone(),
            Some(more) => {
                entries.extend(more.iter().map(|(key, value)| (key.clone(), value.clone())))
            }
            None if arg.is_untyped() || arg.ty().is_mapping() => {}
            None => return Err(args.wrong_type(position, MAPPING)),
        }
    }
    let result = match common_map_type(args) {
        Some(ty) if is_unknown => Value::unknown(ty.clone()),
        Some(Type::Map(element)) => Value::map((**element).clone(), entries),
        _ if is_unknown => Value::unknown(merged_object_type(args)),
        _ => Value::from_entries(entries),
    };
    Ok(result.with_marks(marks))
}

fn common_map_type<'a>(args: &'a Arguments) -> Option<&'a Type> {
    if args.iter().any(|arg| matches!(arg.kind(), Kind::Object(_))) {
        return None;
    }
    let first = args.first()?.ty();
    if matches!(first, Type::Map(_)) && args.iter().all(|arg| arg.ty() == first) {
        Some(first)
    } else {
        None
    }
}

fn merged_object_type(args: &Arguments) -> Type {
    let mut attributes = Vec::new();
    for arg in args.iter().filter(|arg| !arg.is_null() || arg.is_untyped()) {
        match (arg.entries(), arg.ty().attributes()) {
            (Some(entries), _) => {
                attributes.extend(entries.iter().map(|(k, v)| (k.clone(), v.ty().clone())))
            }
            (None, Some(types)) => attributes.extend(types.clone()),
            (None, None) => return Type::Dynamic,
        }
    }
    Type::object(attributes)
}

fn transpose(args: &Arguments) -> CallResult {
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(args[0].ty().clone()));
    }
    let holds_null = || CallError::at(0, "it must not hold a null");
    let mut transposed: BTreeMap<Name, Vec<Value>> = BTreeMap::new();
    for (key, list) in args[0].pairs() {
        for item in list.elements().ok_or_else(holds_null)? {
            let name = item.as_name().ok_or_else(holds_null)?;
            transposed
                .entry(name.clone())
                .or_default()
                .push(key.clone());
        }
    }
    let lists = transposed
        .into_iter()
        .map(|(name, keys)| (name, Value::list(Type::String, keys)));
    Ok(Value::map(Type::list(Type::String), lists))
}

fn zip_keys(args: &Arguments, value_count: usize) -> CallResult<Vec<Name>> {
    let keys = args.elements(0);
    if keys.len() != value_count {
        return Err(CallError::new("there must be as many keys as values"));
    }
    let names: Option<_> = keys.iter().map(|key| key.as_name().cloned()).collect();
    names.ok_or_else(|| CallError::at(0, "a key must not be null"))
}

fn zip_type(args: &Arguments) -> CallResult<Type> {
    match args[1].ty() {
        Type::List(element) => Ok(Type::Map(element.clone())),
        Type::Tuple(_) if !args[0].is_wholly_known() => Ok(Type::Dynamic),
        Type::Tuple(types) => Ok(Type::object(
            zip_keys(args, types.len())?
                .into_iter()
                .zip(types.iter().cloned()),
        )),
        _ => Err(args.wrong_type(1, "a list")),
    }
}

fn zip(args: &Arguments) -> CallResult {
    let values = ordered(args, 1)?;
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(zip_type(args)?).with_marks(args[0].marks() | args[1].marks()));
    }
    let entries = zip_keys(args, values.len())?
        .into_iter()
        .zip(values.iter().cloned());
    let result = match args[1].ty().element() {
        Some(element) => Value::map(element.clone(), entries),
        None => Value::object(entries),
    };
    Ok(result.with_marks(args[0].marks_deep() | args[1].marks()))
}
