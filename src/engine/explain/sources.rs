//! Where in the configuration a reference leads.

use std::sync::Arc;

use crate::record::block_type;
use planwalk_lang::addr::{InstanceKey, ModuleInstance, Name};
use planwalk_lang::config::{Module, Output};
use planwalk_lang::eval::Ref;
use planwalk_lang::syntax::{Body, StaticStep, Step, StepKind};
use planwalk_lang::value::Value;

/// The attributes and block types that a body sets.
pub fn argument_names(body: &Body) -> impl Iterator<Item = &str> {
    let attributes = body.attributes.iter().flat_map(|attribute| {
        // In JSON syntax, dynamic blocks are the keys of a property called `dynamic`.
        let mut dynamic = None;
        if attribute.from_json && &*attribute.name == "dynamic" {
            dynamic = attribute.value.as_object();
        }
        let dynamic = dynamic
            .into_iter()
            .flatten()
            .filter_map(|item| item.key.as_literal_string());
        dynamic.chain([&*attribute.name])
    });
    attributes.chain(body.blocks.iter().map(block_type))
}

/// The instance key that a reference spells out, and the steps after it.
pub(super) fn literal_key(reference: &Ref) -> (InstanceKey, &[StaticStep]) {
    let key = |key: &Value| match key.as_name() {
        Some(name) => Some(InstanceKey::Str(name.clone())),
        None => key.as_i64().map(InstanceKey::Int),
    };
    match &reference.rest[..] {
        [StaticStep::Index(index, _), rest @ ..] => (key(index).unwrap_or(InstanceKey::None), rest),
        rest => (InstanceKey::None, rest),
    }
}

/// The outputs that a reference to a module call reads: the one that it picks, or else all.
pub(super) fn outputs_read<'a>(module: &'a Module, picked: Option<&Name>) -> Vec<&'a Arc<Output>> {
    match picked {
        Some(name) => module.outputs.get(name).into_iter().collect(),
        None => module.outputs.values().collect(),
    }
}

/// Whether `[count.index]` or `[each.key]` picks the instance that a reference means.
pub(super) fn is_indexed_by_own_key(reference: &Ref) -> bool {
    let (
        [],
        [
            Step {
                kind: StepKind::Index(key),
                ..
            },
            ..,
        ],
    ) = (&reference.rest[..], &reference.computed[..])
    else {
        return false;
    };
    key.as_traversal().is_some_and(|key| match &key.steps[..] {
        [StaticStep::Attribute(name, _)] => {
            matches!((&*key.root, &**name), ("count", "index") | ("each", "key"))
        }
        _ => false,
    })
}

/// The instances of a module call that a reference may mean.
pub(super) fn called(
    module: &ModuleInstance,
    call: &Name,
    reference: &Ref,
    keys: impl FnOnce() -> Vec<InstanceKey>,
) -> Vec<ModuleInstance> {
    let keys = match literal_key(reference).0 {
        InstanceKey::None => keys(),
        key => vec![key],
    };
    keys.into_iter()
        .map(|key| module.child(call.clone(), key))
        .collect()
}

#[cfg(test)]
mod tests {
    use planwalk_lang::{eval, syntax};

    use super::is_indexed_by_own_key;

    #[test]
    fn the_attribute_is_found_however_the_steps_are_spelt() {
        for (text, name, by_own_key) in [
            ("a.b.output", Some("output"), false),
            (r#"a.b[0]["output"]"#, Some("output"), false),
            (r#"a.b[count.index]["output"]"#, Some("output"), true),
            ("a.b[ each.key ] .output", Some("output"), true),
            (r#"a.b[lookup(var.m, "]")].output"#, Some("output"), false),
            ("a.b[*].output", Some("output"), false),
            ("a.b.*.output", Some("output"), false),
            ("a.b.tags[each.key]", Some("tags"), false),
            ("a.b[count.index]", None, true),
            ("a.b[0][var.name].inner", None, false),
        ] {
            let expr = syntax::parse_expression("main.tf", text).unwrap();
            let reference = &eval::references(&expr)[0];
            assert_eq!(reference.picked_name().as_deref(), name, "{text}");
            assert_eq!(is_indexed_by_own_key(reference), by_own_key, "{text}");
        }
    }
}
