//! The value that a provider is asked to plan from: the configuration, with what the provider
//! computed earlier in the places that the configuration leaves to it.

use super::pairing::{Shape, buckets};
use planwalk_lang::schema::{Attribute, Block, Nesting};
use planwalk_lang::value::Value;

/// `prior` is null for a create. A null `config` proposes a delete.
pub(crate) fn proposed_new(schema: &Block, prior: &Value, config: &Value) -> Value {
    object(schema, Prior::of(Some(prior)), config)
}

/// What a data source or ephemeral resource is planned to be while it cannot be read yet.
pub(crate) fn proposed_data(schema: &Block, config: &Value) -> Value {
    object(schema, Prior::Unknown, config)
}

#[derive(Clone, Copy)]
enum Prior<'a> {
    Absent,
    Unknown,
    Known(&'a Value),
}

impl<'a> Prior<'a> {
    fn of(value: Option<&'a Value>) -> Self {
        match value {
            Some(value) if value.is_unknown() => Self::Unknown,
            Some(value) if !value.is_null() => Self::Known(value),
            _ => Self::Absent,
        }
    }

    fn part(self, select: impl FnOnce(&'a Value) -> Option<&'a Value>) -> Self {
        match self {
            Self::Known(value) => Self::of(select(value)),
            other => other,
        }
    }
}

fn object(schema: &Block, prior: Prior, config: &Value) -> Value {
    if !schema.has_computed() || matches!(prior, Prior::Absent) {
        return config.clone();
    }
    let Some(entries) = config.entries() else {
        return config.clone();
    };
    let mut entries = entries.clone();
    for (name, value) in &mut entries {
        let left_to_provider = schema
            .attributes
            .get(name)
            .filter(|a| a.computed && value.is_null());
        if let Some(attribute) = left_to_provider {
            match prior {
                Prior::Known(prior) => {
                    if let Some(kept) = prior
                        .get(name)
                        .filter(|kept| !was_configured(attribute, kept))
                    {
                        *value = kept.clone();
                    }
                }
                _ => *value = Value::unknown(attribute.ty.clone()),
            }
        } else if let Some((nesting, child)) = schema.child(name) {
            *value = nested(nesting, child, prior.part(|prior| prior.get(name)), value);
        }
    }
    Value::from_entries(entries)
}

/// Whether an optional nested value holds something that only a configuration can have put
/// there. Its absence from the configuration then means that it was removed.
fn was_configured(attribute: &Attribute, value: &Value) -> bool {
    attribute.optional && holds_configured(attribute, value)
}

fn holds_configured(attribute: &Attribute, value: &Value) -> bool {
    let Some(nested) = &attribute.nested else {
        return false;
    };
    let in_object = |object: &Value| {
        nested.block.attributes.iter().any(|(name, inner)| {
            object.get(name).is_some_and(|value| {
                !value.is_null() && (!inner.computed || holds_configured(inner, value))
            })
        })
    };
    if nested.nesting.is_collection() {
        value.children().any(in_object)
    } else {
        in_object(value)
    }
}

fn nested(nesting: Nesting, schema: &Block, prior: Prior, config: &Value) -> Value {
    if !schema.has_computed() || matches!(prior, Prior::Absent) {
        return config.clone();
    }
    let proposed = match (nesting, config.elements(), config.entries()) {
        (Nesting::Single | Nesting::Group, ..) => return object(schema, prior, config),
        (Nesting::List, Some(items), _) => {
            config.with_elements(items.iter().enumerate().map(|(index, item)| {
                object(schema, prior.part(|p| p.elements()?.get(index)), item)
            }))
        }
        (Nesting::Map, _, Some(items)) => config.with_entries(
            items
                .iter()
                .map(|(key, item)| {
                    (
                        key.clone(),
                        object(schema, prior.part(|p| p.get(key)), item),
                    )
                })
                .collect(),
        ),
        (Nesting::Set, Some(items), _) => {
            let Prior::Known(prior) = prior else {
                return config.clone();
            };
            let partners = partners(schema, items, prior.elements().unwrap_or_default());
            config.with_elements(
                items
                    .iter()
                    .zip(partners)
                    .map(|(item, prior)| object(schema, Prior::of(prior), item)),
            )
        }
        _ => return config.clone(),
    };
    // A computed attribute of dynamic type can give the elements of a collection different types.
    let is_uniform = |ty| proposed.children().all(|element| element.ty() == ty);
    if !schema.implied_type().has_dynamic() || proposed.ty().element().is_none_or(is_uniform) {
        proposed
    } else {
        config.clone()
    }
}

/// For each configured set element, the prior one that differs from it only in computed parts.
fn partners<'a>(
    schema: &Block,
    configured: &[Value],
    prior: &'a [Value],
) -> Vec<Option<&'a Value>> {
    let shapes: Vec<_> = configured
        .iter()
        .map(|element| configured_shape(schema, element))
        .collect();
    let mut unclaimed: Vec<_> = prior.iter().map(Some).collect();
    let mut partners = vec![None; configured.len()];
    for bucket in buckets(configured, &shapes, prior) {
        for &pattern in &bucket.patterns {
            let fits =
                |candidate: &mut &Value| shapes[pattern].agree(&configured[pattern], candidate);
            partners[pattern] = bucket
                .candidates
                .iter()
                .find_map(|&candidate| unclaimed[candidate].take_if(fits));
        }
    }
    partners
}

fn configured_shape(schema: &Block, object: &Value) -> Shape {
    if !schema.has_computed() {
        return Shape::Whole;
    }
    let entries = object.entries().into_iter().flatten();
    Shape::of_parts(entries.map(|(name, value)| {
        let left_to_provider =
            value.is_null() && schema.attributes.get(name).is_some_and(|a| a.computed);
        match schema.child(name) {
            // As in Terraform, a set inside a set element counts only if it is equal.
            _ if matches!(value.ty(), planwalk_lang::value::Type::Set(_)) => Shape::Whole,
            _ if left_to_provider => Shape::Hole,
            Some((nesting, child)) if nesting.is_collection() => Shape::of_parts(
                value
                    .children()
                    .map(|element| configured_shape(child, element)),
            ),
            Some((_, child)) => configured_shape(child, value),
            None => Shape::Whole,
        }
    }))
}
