//! Conversion of a value to a type constraint.

use super::unify::unify;
use super::{
    Entries, Kind, Name, Number, NumberError, ObjectType, Refinements, Step, Type, Value,
    ValueError,
};
use crate::system::with_stack;

/// Converts a value to a type constraint by the language's rules, keeping its marks.
pub fn convert(value: &Value, target: &Type) -> Result<Value, ValueError> {
    if already_fits(value, target) {
        return Ok(value.clone());
    }
    match with_stack(|| convert_unmarked(value, target)) {
        Ok(converted) => Ok(converted.with_marks(value.marks)),
        // The keys of a secret are part of it.
        Err(error) if value.is_marked() => Err(ValueError::new(error.message)),
        Err(error) => Err(error),
    }
}

/// Whether some value of type `from` converts to `to`.
pub(crate) fn can_convert(from: &Type, to: &Type) -> bool {
    with_stack(|| match (from, to) {
        (_, Type::Dynamic) | (Type::Dynamic, _) => true,
        (Type::Bool | Type::Number, Type::String) | (Type::String, Type::Bool | Type::Number) => {
            true
        }
        _ if from == to => true,
        (Type::List(from) | Type::Set(from), Type::List(to) | Type::Set(to))
        | (Type::Map(from), Type::Map(to)) => can_convert(from, to),
        (Type::Tuple(from), Type::Tuple(to)) => {
            from.len() == to.len()
                && from
                    .iter()
                    .zip(to.iter())
                    .all(|(from, to)| can_convert(from, to))
        }
        (Type::Tuple(_), Type::List(_) | Type::Set(_)) | (Type::Object(_), Type::Map(_)) => {
            element_target(from, to)
                .is_some_and(|element| parts(from).all(|part| can_convert(part, &element)))
        }
        (Type::Object(from), Type::Object(to)) => to.attributes.iter().all(|(name, ty)| {
            from.attributes
                .get(name)
                .map_or(to.optional.contains(name), |from| can_convert(from, ty))
        }),
        (Type::Map(from), Type::Object(to)) => to
            .attributes
            .iter()
            .all(|(name, ty)| to.optional.contains(name) || can_convert(from, ty)),
        _ => false,
    })
}

/// The types of the things directly inside a value of this type.
pub(super) fn parts(ty: &Type) -> impl Iterator<Item = &Type> {
    let elements = if let Type::Tuple(elements) = ty {
        &elements[..]
    } else {
        &[]
    };
    let attributes = ty
        .attributes()
        .into_iter()
        .flat_map(|attributes| attributes.values());
    ty.element().into_iter().chain(elements).chain(attributes)
}

/// The type to which the parts of `from` convert, to become elements of the collection `to`.
fn element_target(from: &Type, to: &Type) -> Option<Type> {
    let element = to.element()?;
    if !element.is_dynamic() || parts(from).all(Type::is_dynamic) {
        return Some(element.clone());
    }
    unify(parts(from)).filter(|common| !common.is_dynamic() || from.is_mapping())
}

fn already_fits(value: &Value, target: &Type) -> bool {
    match (value.kind(), target) {
        (_, Type::Dynamic) => true,
        // These spare working out the type of a tuple or object.
        (Kind::Tuple(_), Type::List(_) | Type::Set(_)) | (Kind::Object(_), Type::Map(_)) => false,
        (Kind::List(_), Type::List(element))
        | (Kind::Set(_), Type::Set(element))
        | (Kind::Map(_), Type::Map(element))
            if element.is_dynamic() =>
        {
            true
        }
        _ => value.ty() == target,
    }
}

fn convert_unmarked(value: &Value, target: &Type) -> Result<Value, ValueError> {
    match (value.kind(), target) {
        (Kind::Null | Kind::Unknown(_), _) => convert_absent(value, target),
        (Kind::Bool(flag), Type::String) => Ok(flag.to_string().into()),
        (Kind::Number(number), Type::String) => Ok(number.to_string().into()),
        (Kind::String(text), Type::Number) => {
            Number::parse(text)
                .map(Value::number)
                .map_err(|error| match error {
                    NumberError::Magnitude => ValueError::new(error.to_string()),
                    _ => ValueError::new("a number is required, and this string does not hold one"),
                })
        }
        (Kind::String("true" | "1"), Type::Bool) => Ok(true.into()),
        (Kind::String("false" | "0"), Type::Bool) => Ok(false.into()),
        (Kind::String(_), Type::Bool) => Err(ValueError::new(
            "a bool is required, and this string is neither \"true\" nor \"false\"",
        )),
        (Kind::Set(items), Type::List(_)) if items.len() > 1 && !value.is_wholly_known() => {
            check_types(value.ty(), target)?;
            Ok(Value::unknown(fill_dynamic(
                value.ty(),
                &target.without_optional(),
            )))
        }
        (
            Kind::List(_) | Kind::Set(_) | Kind::Tuple(_),
            Type::List(element) | Type::Set(element),
        )
        | (Kind::Map(_) | Kind::Object(_), Type::Map(element)) => {
            to_collection(value, target, element)
        }
        (Kind::Tuple(items), Type::Tuple(types)) if items.len() == types.len() => {
            let convert_item = |(position, (item, ty)): (usize, (&Value, &Type))| {
                convert(item, ty).map_err(|error| error.within(Step::Index(Value::from(position))))
            };
            let items: Result<Vec<_>, _> = items
                .iter()
                .zip(types.iter())
                .enumerate()
                .map(convert_item)
                .collect();
            Ok(Value::tuple(items?))
        }
        (Kind::Map(entries) | Kind::Object(entries), Type::Object(object)) => Ok(
            Value::from_entries(to_attributes(entries, object, value.is_marked())?),
        ),
        _ => Err(mismatch(value.ty(), target)),
    }
}

/// Converts a null or an unknown, for which only the types can be judged.
fn convert_absent(value: &Value, target: &Type) -> Result<Value, ValueError> {
    let from = value.ty();
    check_types(from, target)?;
    let ty = fill_dynamic(from, &target.without_optional());
    let Some(known) = value.refinements() else {
        return Ok(Value::null(ty));
    };
    if ty == *from {
        return Ok(value.clone());
    }
    let (least, most) = match from {
        Type::Tuple(_) | Type::Object(_) => (parts(from).count(), Some(parts(from).count())),
        _ => (known.min_length, known.max_length),
    };
    let least = if matches!(ty, Type::Set(_)) {
        least.min(1)
    } else {
        least
    };
    let refinements = Refinements {
        not_null: known.not_null,
        ..Refinements::default()
    };
    Ok(Value::refined(ty, refinements.with_length(least, most)))
}

/// `target`, with each `Dynamic` replaced by what `from` has in that place.
fn fill_dynamic(from: &Type, target: &Type) -> Type {
    with_stack(|| match (from, target) {
        (_, Type::Dynamic) => from.clone(),
        _ if from.is_dynamic() || !target.has_dynamic() => target.clone(),
        (Type::Tuple(from), Type::Tuple(to)) => Type::tuple(
            from.iter()
                .zip(to.iter())
                .map(|(from, to)| fill_dynamic(from, to)),
        ),
        (_, Type::Object(object)) => Type::object(object.attributes.iter().map(|(name, ty)| {
            let source = from.element().or_else(|| from.attribute(name));
            (
                name.clone(),
                source.map_or_else(|| ty.clone(), |source| fill_dynamic(source, ty)),
            )
        })),
        _ => match unify(parts(from)) {
            Some(common) => target.map_element(|element| fill_dynamic(&common, element)),
            None => target.clone(),
        },
    })
}

fn to_collection(value: &Value, target: &Type, declared: &Type) -> Result<Value, ValueError> {
    let is_structure = matches!(value.kind(), Kind::Tuple(_) | Kind::Object(_));
    let element = match declared {
        Type::Dynamic => element_target(value.ty(), target).ok_or_else(no_common_type)?,
        _ => declared.clone(),
    };
    if value.count() == Some(0) && !is_structure {
        check_types(value.ty(), target)?;
    }
    let mut items = Vec::with_capacity(value.count().unwrap_or(0));
    for (position, item) in value.children().enumerate() {
        items.push(convert(item, &element).map_err(|error| error.within_child(value, position))?);
    }
    if element.has_dynamic() && !have_one_type(&items) {
        if matches!(target, Type::Set(_)) || element.is_dynamic() {
            return Err(no_common_type());
        }
        let common = unify(items.iter().map(Value::ty)).ok_or_else(no_common_type)?;
        items = items
            .iter()
            .map(|item| convert(item, &common))
            .collect::<Result<_, _>>()?;
        if !have_one_type(&items) {
            return Err(no_common_type());
        }
    }
    let element = element.without_optional();
    Ok(match (target, value.entries()) {
        (_, Some(entries)) => Value::map(element, entries.keys().cloned().zip(items)),
        (Type::Set(_), _) => Value::set(element, items),
        _ => Value::list(element, items),
    })
}

/// Whether the items can share a collection. Untyped ones take the type of the others.
pub(super) fn have_one_type<'a>(items: impl IntoIterator<Item = &'a Value>) -> bool {
    let mut types = items
        .into_iter()
        .map(Value::ty)
        .filter(|ty| !ty.is_dynamic());
    types.next().is_none_or(|first| types.all(|ty| ty == first))
}

fn to_attributes(
    entries: &Entries,
    object: &ObjectType,
    is_secret: bool,
) -> Result<Entries, ValueError> {
    // The keys of a secret are part of it, so none may be suggested as a misspelling.
    let given = if is_secret {
        Default::default()
    } else {
        entries.keys()
    };
    check_required(object, |name| entries.contains_key(name), given)?;
    let attribute = |(name, ty): (&Name, &Type)| match entries.get(name) {
        Some(item) => match convert(item, ty) {
            Ok(item) => Ok((name.clone(), item)),
            Err(error) => Err(error.within(Step::Attr(name.clone()))),
        },
        None => Ok((name.clone(), Value::null(ty.without_optional()))),
    };
    object.attributes.iter().map(attribute).collect()
}

fn check_required<'a>(
    object: &ObjectType,
    is_given: impl Fn(&Name) -> bool,
    given: impl Iterator<Item = &'a Name>,
) -> Result<(), ValueError> {
    let missing = object
        .attributes
        .keys()
        .filter(|name| !is_given(name) && !object.optional.contains(*name));
    let missing: Vec<&Name> = missing.collect();
    let quoted: Vec<String> = missing.iter().map(|name| format!("{name:?}")).collect();
    let mut message = match &quoted[..] {
        [] => return Ok(()),
        [only] => format!("attribute {only} is required"),
        [first @ .., last] => format!("attributes {} and {last} are required", first.join(", ")),
    };
    let unexpected = given.filter(|name| !object.attributes.contains_key(*name));
    if let Some(slip) = crate::diag::suggest(missing[0], unexpected) {
        message += &format!(" (is {slip:?} a misspelling?)");
    }
    Err(ValueError::new(message))
}

fn check_types(from: &Type, to: &Type) -> Result<(), ValueError> {
    if can_convert(from, to) {
        Ok(())
    } else {
        Err(mismatch(from, to))
    }
}

/// Says why no value of type `from` converts to `to`.
fn mismatch(from: &Type, to: &Type) -> ValueError {
    match (from, to) {
        (Type::Tuple(from), Type::Tuple(to)) if from.len() != to.len() => ValueError::new(format!(
            "a tuple of length {} is required, but this one has length {}",
            to.len(),
            from.len()
        )),
        (Type::Object(from), Type::Object(to)) => {
            let missing = check_required(
                to,
                |name| from.attributes.contains_key(name),
                std::iter::empty(),
            );
            let wrong = to.attributes.iter().find_map(|(name, ty)| {
                let error = with_stack(|| check_types(from.attributes.get(name)?, ty).err())?;
                Some(error.within(Step::Attr(name.clone())))
            });
            missing.err().or(wrong).unwrap_or_else(no_common_type)
        }
        _ => ValueError::new(format!(
            "{} is required, not {}",
            to.with_article(),
            from.with_article()
        )),
    }
}

fn no_common_type() -> ValueError {
    ValueError::new("all elements must have the same type, and these have none in common")
}
