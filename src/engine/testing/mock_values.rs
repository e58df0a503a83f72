//! Values for the attributes that a real provider would have computed.

use sha2::{Digest, Sha256};

use planwalk_lang::schema::Block;
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{self, Step, Type, Value, ValueError};

/// Makes unknown each computed attribute that `config` leaves unset, at any depth.
pub(crate) fn unknowns(schema: &Block, config: &Value) -> Value {
    let Some(entries) = config.entries() else {
        return config.clone();
    };
    let mut entries = entries.clone();
    for (name, value) in &mut entries {
        *value = match (schema.attributes.get(name), schema.child(name)) {
            (Some(attribute), _) if attribute.computed && value.is_null() => {
                Value::unknown(attribute.ty.clone())
            }
            (_, Some((nesting, inner))) => {
                nesting.map_objects(value, |object| unknowns(inner, object))
            }
            _ => continue,
        };
    }
    config.with_entries(entries)
}

/// Replaces each unknown computed attribute with what `given` holds or else with made-up values.
/// What the configuration sets is kept, known or not. Equal seeds give equal values, so that the
/// plan made at apply time agrees with the first.
pub(crate) fn fill(
    schema: &Block,
    object: &Value,
    config: Option<&Value>,
    given: Option<&Value>,
    seed: &str,
) -> Result<Value, ValueError> {
    let Some(entries) = object.entries() else {
        return Ok(object.clone());
    };
    let mut filled = entries.clone();
    for (name, value) in filled
        .iter_mut()
        .filter(|(_, value)| !value.is_wholly_known())
    {
        let given = given.and_then(|given| given.get(name));
        let configured = config
            .and_then(|config| config.get(name))
            .filter(|value| !value.is_null());
        let seed = format!("{seed}.{name}");
        let result = match (schema.child(name), schema.attributes.get(name)) {
            (Some((nesting, inner)), _) if value.is_known() && nesting.is_collection() => {
                fill_each(inner, value, given, &seed)
            }
            (Some((_, inner)), _) if value.is_known() => {
                fill(inner, value, configured, given, &seed)
            }
            (_, Some(attribute)) if attribute.computed && configured.is_none() => {
                complete(&attribute.ty, given, &seed)
            }
            _ => continue,
        };
        *value = result.map_err(|error| error.within(Step::attr(name.clone())))?;
    }
    Ok(object.with_entries(filled))
}

/// One given object serves every element; a list of them is matched by position.
fn fill_each(
    schema: &Block,
    collection: &Value,
    given: Option<&Value>,
    seed: &str,
) -> Result<Value, ValueError> {
    let mut position = 0;
    let mut failure = None;
    let filled = collection.map_children(|element| {
        let given = given.and_then(|given| {
            given
                .elements()
                .map_or(Some(given), |items| items.get(position))
        });
        position += 1;
        fill(schema, element, None, given, &format!("{seed}[{position}]")).unwrap_or_else(|error| {
            failure = Some(error);
            element.clone()
        })
    });
    failure.map_or(Ok(filled), Err)
}

/// A value of type `ty` that has whatever `given` has.
fn complete(ty: &Type, given: Option<&Value>, seed: &str) -> Result<Value, ValueError> {
    let inner = |step: Step, ty: &Type, given: Option<&Value>| {
        with_stack(|| complete(ty, given, &format!("{seed}{step}")))
            .map_err(|error| error.within(step))
    };
    let completed = match (given, ty.attributes(), ty.element()) {
        (_, Some(attributes), _) if given.is_none_or(|given| given.entries().is_some()) => {
            let entries = attributes.iter().map(|(name, ty)| {
                Ok((
                    name.clone(),
                    inner(
                        Step::attr(name.clone()),
                        ty,
                        given.and_then(|given| given.get(name)),
                    )?,
                ))
            });
            Value::from_entries(entries.collect::<Result<_, ValueError>>()?)
        }
        (Some(given), _, Some(element)) if ty.is_sequence() && given.elements().is_some() => {
            let items = given
                .steps()
                .map(|(step, item)| inner(step, element, Some(item)));
            Value::tuple(items.collect::<Result<Vec<_>, _>>()?)
        }
        (Some(given), ..) => given.clone(),
        (None, ..) => match ty {
            Type::String => Value::string(word(seed)),
            Type::Number => Value::number(0_i64),
            Type::Bool => Value::bool(false),
            Type::List(_) | Type::Set(_) => Value::empty_tuple(),
            Type::Map(_) => Value::empty_object(),
            _ => Value::null(ty.clone()),
        },
    };
    value::convert(&completed, ty)
}

/// Eight letters and digits.
fn word(seed: &str) -> String {
    let digest = Sha256::digest(seed);
    digest[..8]
        .iter()
        .filter_map(|byte| char::from_digit(u32::from(byte % 36), 36))
        .collect()
}
