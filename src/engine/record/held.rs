//! A variable's value is kept only as far as the state's objects hold it anyway.

use std::borrow::Cow;
use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use serde_json::Value as JsonValue;

use planwalk_lang::addr::InstanceKey;
use planwalk_lang::config::Module;
use planwalk_lang::state::record::Baseline;
use planwalk_lang::state::{Attributes, Json, State};
use planwalk_lang::value::Type;

/// The digest of a number this short gives it away at once, as does that of a bool.
pub(crate) const SHORT_NUMBER: usize = 3;

/// Replaces with null, or leaves out, each part of a value that no object of `state` holds.
pub(super) fn keep_only_held(baselines: &mut [Baseline], root: &Module, state: &State) {
    let mut wanted = BTreeSet::new();
    each_value(baselines, root, &mut |value, ty| {
        prune(&mut value.clone(), ty, &mut |text| {
            wanted.insert(text.to_owned());
            true
        });
    });
    let held = held_by(state, wanted);
    each_value(baselines, root, &mut |value, ty| {
        prune(value, ty, &mut |text| held.contains(text));
    });
}

fn each_value(
    baselines: &mut [Baseline],
    root: &Module,
    edit: &mut dyn FnMut(&mut JsonValue, &Type),
) {
    for baseline in baselines {
        for (name, variable) in &mut baseline.variables {
            let declared = root.variables.get(name.as_str());
            let text = variable.value.take();
            // A variable that has since become a secret loses its value too.
            let (Some(declared), Some(text)) = (declared.filter(|it| !it.sensitive), text) else {
                continue;
            };
            let Ok(mut value) = serde_json::from_str(text.as_str()) else {
                continue;
            };
            let ty = declared.constraint.as_ref().map(|it| &it.ty);
            edit(&mut value, ty.unwrap_or(&Type::Dynamic));
            variable.value = (!value.is_null()).then(|| Json::new(value.to_string()));
        }
        let variables = &mut baseline.variables;
        variables.retain(|_, it| it.value.is_some() || !it.source.is_empty());
    }
}

/// `is_held` is given each text as JSON spells it, without the quotes.
fn prune(value: &mut JsonValue, ty: &Type, is_held: &mut dyn FnMut(&str) -> bool) {
    let element = ty.element().unwrap_or(&Type::Dynamic);
    let is_kept = match value {
        JsonValue::Null | JsonValue::Bool(_) => true,
        JsonValue::Number(number) => {
            let text = number.to_string();
            text.len() <= SHORT_NUMBER || is_held(&text)
        }
        JsonValue::String(text) => text.is_empty() || is_held(&escaped(text)),
        JsonValue::Array(items) => {
            for item in items {
                prune(item, element, is_held);
            }
            true
        }
        JsonValue::Object(entries) => {
            entries.retain(|name, entry| {
                // The name of a declared attribute is configuration, and not a value.
                let declared = ty.attributes().and_then(|all| all.get(name.as_str()));
                prune(entry, declared.unwrap_or(element), is_held);
                declared.is_some() || is_held(&escaped(name))
            });
            true
        }
    };
    if !is_kept {
        *value = JsonValue::Null;
    }
}

fn escaped(text: &str) -> String {
    let quoted = JsonValue::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Those of the texts that stand as whole words in some object's attributes or key.
fn held_by(state: &State, wanted: BTreeSet<String>) -> BTreeSet<String> {
    let mut texts = Vec::new();
    for (resource, stored) in &state.resources {
        let module_keys = resource.module.steps().iter().map(|step| &step.key);
        for key in module_keys.chain(stored.instances.keys()) {
            if let InstanceKey::Str(key) = key {
                texts.push(Cow::Owned(escaped(key)));
            }
        }
        for object in stored.instances.values().flat_map(|it| &it.current) {
            if let Attributes::Json(json) = &object.attributes {
                texts.push(Cow::Borrowed(json.as_str()));
            }
        }
    }
    found_in(wanted, texts.iter(), is_whole_word)
}

/// Whether what stands between these texts is no part of a longer word. They may be escaped for JSON.
pub(crate) fn is_whole_word(before: &str, after: &str) -> bool {
    let follows_word = before.ends_with(char::is_alphanumeric) && !before.ends_with("\\n");
    !follows_word && !after.starts_with(char::is_alphanumeric)
}

/// Those of `wanted` that occur in some text, at a place where `fits` takes what is before and after.
pub(crate) fn found_in(
    wanted: BTreeSet<String>,
    texts: impl Iterator<Item = impl AsRef<str>>,
    fits: impl Fn(&str, &str) -> bool,
) -> BTreeSet<String> {
    let wanted: Vec<_> = wanted.into_iter().filter(|it| !it.is_empty()).collect();
    let mut found = BTreeSet::new();
    let Ok(finder) = AhoCorasick::new(&wanted) else {
        return BTreeSet::new();
    };
    for text in texts {
        if found.len() == wanted.len() {
            break;
        }
        let text = text.as_ref();
        for place in finder.find_overlapping_iter(text) {
            if fits(&text[..place.start()], &text[place.end()..]) {
                found.insert(place.pattern().as_usize());
            }
        }
    }
    found.into_iter().map(|at| wanted[at].clone()).collect()
}
