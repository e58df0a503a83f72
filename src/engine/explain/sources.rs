//! Where in the configuration a reference leads.

use planwalk_lang::addr::{InstanceKey, ModuleInstance, Name};
use planwalk_lang::eval::Ref;
use planwalk_lang::syntax::{Block, Body, StaticStep};
use planwalk_lang::value::Value;

/// The attributes and block types that a body sets.
pub fn argument_names(body: &Body) -> impl Iterator<Item = &str> {
    let attributes = body.attributes.iter().flat_map(|attribute| {
        // In JSON syntax, dynamic blocks are the keys of a property called `dynamic`.
        let dynamic = attribute
            .value
            .as_object()
            .filter(|_| attribute.from_json && &*attribute.name == "dynamic");
        let dynamic = dynamic
            .into_iter()
            .flatten()
            .filter_map(|item| item.key.as_literal_string());
        dynamic.chain([&*attribute.name])
    });
    attributes.chain(body.blocks.iter().map(block_type))
}

pub(super) fn block_type(block: &Block) -> &str {
    match block.labels.first() {
        Some(label) if &*block.name == "dynamic" => &label.text,
        _ => &block.name,
    }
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

/// The attribute or output that a reference picks, even behind a splat or a computed index, where
/// its static steps end.
pub(super) fn picked_name(reference: &Ref) -> Option<Name> {
    if let [StaticStep::Attribute(name, _), ..] = literal_key(reference).1 {
        return Some(name.clone());
    }
    let source = reference.span.file.source();
    let mut rest = source.text.get(reference.span.range().end..)?;
    if rest.starts_with('[') {
        let mut depth = 0;
        let end = rest.find(|c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth == 0
        })?;
        rest = &rest[end + 1..];
    }
    let rest = rest.strip_prefix(".*").unwrap_or(rest).strip_prefix('.')?;
    let name = rest
        .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
        .next()?;
    name.starts_with(|c: char| !c.is_ascii_digit())
        .then(|| name.into())
}

/// Whether `[count.index]` or `[each.key]` follows a reference.
pub(super) fn is_indexed_by_own_key(reference: &Ref) -> bool {
    let source = reference.span.file.source();
    let rest = source
        .text
        .get(reference.span.range().end..)
        .unwrap_or_default();
    rest.starts_with("[count.index]") || rest.starts_with("[each.key]")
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
