//! `ignore_changes`: the configuration is edited to agree with the prior object.

use crate::schema::Block;
use crate::value::{Path, Step, Type, Value};

/// `config` with the prior value at each path. Also for the answer of a legacy provider, which
/// may have put the ignored changes back. Nothing is ignored when `prior` is null.
pub fn ignore_changes(prior: &Value, config: &Value, paths: &[Path]) -> Value {
    if prior.is_null() {
        return config.clone();
    }
    paths.iter().fold(config.clone(), |config, path| {
        restore(prior, &config, path.steps()).unwrap_or(config)
    })
}

/// The configuration for `ignore_changes = all`: the prior object, less what the provider
/// computes. A legacy provider's answer is replaced by `prior` itself.
pub fn ignore_all_changes(schema: &Block, prior: &Value, config: &Value) -> Value {
    if prior.is_null() {
        config.clone()
    } else {
        without_computed(schema, prior)
    }
}

fn without_computed(schema: &Block, object: &Value) -> Value {
    let Some(entries) = object.entries().filter(|_| schema.has_computed()) else {
        return object.clone();
    };
    let mut entries = entries.clone();
    for (name, value) in &mut entries {
        if schema
            .attributes
            .get(name)
            .is_some_and(|attribute| attribute.computed)
        {
            *value = Value::null(value.ty().clone());
        } else if let Some((nesting, child)) = schema.child(name) {
            *value = nesting.map_objects(value, |element| without_computed(child, element));
        }
    }
    Value::from_entries(entries)
}

/// `None` where the path leads nowhere, which leaves the configuration as it is.
fn restore(prior: &Value, config: &Value, steps: &[Step]) -> Option<Value> {
    let Some((step, rest)) = steps.split_first() else {
        return Some(prior.clone());
    };
    if let (Type::Map(element), Some(key), []) = (config.ty(), step.name(), rest) {
        return restore_key(prior, config, element, key);
    }
    let current = config.get_step(step)?;
    let restored = restore(prior.get_step(step)?, current, rest)?;
    if config.ty().is_collection() && restored.ty() != current.ty() {
        return None;
    }
    if config.entries().is_some() {
        return Some(config.with_entry(step.name()?, restored));
    }
    let mut items = config
        .elements()
        .filter(|_| !matches!(config.ty(), Type::Set(_)))?
        .to_vec();
    items[step.position()?] = restored;
    Some(config.with_elements(items))
}

/// A map's key is ignored also by its presence: it is added or removed to match the prior map.
fn restore_key(prior: &Value, config: &Value, element: &Type, key: &str) -> Option<Value> {
    if config.is_unknown() {
        return None;
    }
    let mut entries = config.entries().cloned().unwrap_or_default();
    match prior.get(key) {
        Some(kept) if kept.ty().conforms_to(element) => entries.insert(key.into(), kept.clone()),
        Some(_) => return None,
        None => Some(entries.remove(key)?),
    };
    Some(Value::map(element.clone(), entries))
}
