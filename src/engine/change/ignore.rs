//! `ignore_changes`: the configuration is edited to agree with the prior object.

use planwalk_lang::schema::Block;
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{Kind, Path, Step, Type, Value};

/// `config` with the prior value at each path. Also for the answer of a legacy provider, which
/// may have put the ignored changes back. Nothing is ignored when `prior` is null.
pub(crate) fn ignore_changes(prior: &Value, config: &Value, paths: &[Path]) -> Value {
    if prior.is_null() {
        return config.clone();
    }
    paths.iter().fold(config.clone(), |config, path| {
        restore(prior, &config, path.steps()).unwrap_or(config)
    })
}

/// The configuration for `ignore_changes = all`: the prior object, less what only the provider
/// may set. A legacy provider's answer is replaced by `prior` itself.
pub(crate) fn ignore_all_changes(schema: &Block, prior: &Value, config: &Value) -> Value {
    if prior.is_null() {
        config.clone()
    } else {
        settable(schema, prior)
    }
}

fn settable(schema: &Block, object: &Value) -> Value {
    if !schema.has_computed() {
        return object.clone();
    }
    let Some(entries) = object.entries() else {
        return object.clone();
    };
    let mut entries = entries.clone();
    for (name, value) in &mut entries {
        if schema
            .attributes
            .get(name)
            .is_some_and(|attribute| attribute.is_read_only())
        {
            *value = Value::null(value.ty().clone());
        } else if let Some((nesting, child)) = schema.child(name) {
            *value = nesting.map_objects(value, |element| settable(child, element));
        }
    }
    Value::from_entries(entries)
}

/// `None` where the path leads nowhere, which leaves the configuration as it is.
///
/// Steps are read as Terraform reads them: `.name` finds nothing in a map, and a final `["key"]`
/// on anything but a map stands for the whole of that value.
fn restore(prior: &Value, config: &Value, steps: &[Step]) -> Option<Value> {
    let Some((step, rest)) = steps.split_first() else {
        return Some(prior.clone());
    };
    let is_key = matches!(step, Step::Index(key) if key.as_str().is_some());
    if is_key && rest.is_empty() {
        return match config.ty() {
            Type::Map(element) => restore_key(prior, config, element, step.name()?),
            _ => Some(prior.clone()),
        };
    }
    if is_key != matches!(config.kind(), Kind::Map(_)) {
        return None;
    }
    let current = config.get_step(step)?;
    let restored = with_stack(|| restore(prior.get_step(step)?, current, rest))?;
    if config.ty().is_collection() && restored.ty() != current.ty() {
        return None;
    }
    if config.entries().is_some() {
        return Some(config.with_entry(step.name()?, restored));
    }
    if matches!(config.ty(), Type::Set(_)) {
        return None;
    }
    let mut items = config.elements()?.to_vec();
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
