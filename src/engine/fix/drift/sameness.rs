//! Telling a change from another way to write the same thing.
//!
//! The review decides this again, from the JSON of any tool's plan, in `ui/src/review/diff/drift.rs`.
//! Both are tested against `ui/tests/samples/drift-cases.json`, where a new rule needs a case.

use rustc_hash::FxHashSet;

use crate::generate::json_document;
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{Kind, Path, Step, Value};

/// Whether two parts mean the same. `None` is a key that is not there.
pub(super) fn is_same(old: Option<&Value>, new: Option<&Value>) -> bool {
    match (old, new) {
        (Some(old), Some(new)) if old.is_unknown() || new.is_unknown() => {
            old.is_unknown() && new.is_unknown()
        }
        (Some(old), Some(new)) => is_alike(old, new),
        (Some(only), None) | (None, Some(only)) => only.is_null(),
        (None, None) => true,
    }
}

/// The older provider SDK stores what is not set as empty, zero or false, and providers lay out a
/// JSON document as they like.
fn is_alike(old: &Value, new: &Value) -> bool {
    let alike = |old: &Value, new: &Value| with_stack(|| is_alike(old, new));
    match (old.kind(), new.kind()) {
        _ if old == new => true,
        (Kind::Null, _) => is_zero(new),
        (_, Kind::Null) => is_zero(old),
        // An element of a set that is put back has yet to be given its computed attributes.
        (Kind::Set(old), Kind::Set(new)) => {
            let equal: FxHashSet<_> = old.iter().collect();
            let has_match =
                |new: &Value| equal.contains(new) || old.iter().any(|old| may_become(old, new));
            old.len() == new.len() && new.iter().all(has_match)
        }
        (Kind::List(old) | Kind::Tuple(old), Kind::List(new) | Kind::Tuple(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| alike(old, new))
        }
        (Kind::Map(_) | Kind::Object(_), Kind::Map(_) | Kind::Object(_)) => {
            old.steps().chain(new.steps()).all(|(step, _)| {
                with_stack(|| is_same(old.get_step(&step), new.get_step(&step)))
                    || is_regrouped(old, new, &step, None)
            })
        }
        (Kind::String(old), Kind::String(new)) => old == new || is_same_document(old, new),
        _ => old.unmark_deep().0 == new.unmark_deep().0,
    }
}

/// Whether a planned element is a real one, but for what is not known yet.
pub(super) fn may_become(old: &Value, new: &Value) -> bool {
    let Some(entries) = new.entries().filter(|_| !new.is_wholly_known()) else {
        return is_alike(old, new);
    };
    let mut known = entries.iter().filter(|(_, it)| it.is_wholly_known());
    known.all(|(name, new)| is_same(old.get(name), Some(new)))
}

pub(super) fn is_zero(value: &Value) -> bool {
    value.is_null()
        || value.count() == Some(0)
        || value.as_str() == Some("")
        || value.as_bool() == Some(false)
        || value.as_i64() == Some(0)
}

fn is_same_document(old: &str, new: &str) -> bool {
    json_document(old)
        .and_then(|old| Some(written_like(&json_document(new)?, &old) == old))
        .unwrap_or(false)
}

/// Services that store a policy may write a list of one as that one alone. This gives a document
/// with a list of one wherever `model` has a list, and with none elsewhere.
pub(super) fn written_like(document: &Value, model: &Value) -> Value {
    let like = |part: &Value, model: Option<&Value>| match model {
        Some(model) => with_stack(|| written_like(part, model)),
        None => part.clone(),
    };
    match (document.elements(), model.elements()) {
        (Some([only]), None) => like(only, Some(model)),
        (None, Some([_, ..])) => Value::tuple(vec![like(document, model.children().next())]),
        (Some(items), Some(models)) => {
            let items = items.iter().enumerate();
            Value::tuple(
                items
                    .map(|(at, it)| like(it, models.get(at)))
                    .collect::<Vec<_>>(),
            )
        }
        _ => match document.entries() {
            Some(entries) => {
                let entries = entries.iter();
                Value::object(entries.map(|(key, it)| (key.clone(), like(it, model.get(key)))))
            }
            None => document.clone(),
        },
    }
}

/// Whether the part at `path` is, or is inside, something that a refresh has only regrouped.
pub(super) fn is_regrouped_at(stored: &Value, real: &Value, path: &Path) -> bool {
    let (mut stored, mut real) = (stored, real);
    let mut steps = path.steps().iter().peekable();
    while let Some(step) = steps.next() {
        if is_regrouped(stored, real, step, steps.peek().and_then(|it| it.name())) {
            return true;
        }
        match (stored.get_step(step), real.get_step(step)) {
            (Some(old), Some(new)) => (stored, real) = (old, new),
            _ => break,
        }
    }
    false
}

/// Whether entries have only entered or left an attribute such as `tags`, while one beside it such
/// as `tags_all` keeps them. A refresh does that when the provider's defaults have changed. With a
/// `key`, only that entry is asked about.
fn is_regrouped(old: &Value, new: &Value, attribute: &Step, key: Option<&str>) -> bool {
    let Some(name) = attribute.name() else {
        return false;
    };
    let mut others = new.entries().into_iter().flat_map(|it| it.keys());
    others.any(|other| {
        if **other == *name || !other.contains(name) {
            return false;
        }
        let [was, is] = [old, new].map(|it| entries(it.get(name)));
        let [all_were, all_are] = [old, new].map(|it| entries(it.get(other)));
        let mut moved = (was.symmetric_difference(&is)).filter(|it| key.is_none() || it.0 == key);
        !(was.is_empty() && is.is_empty())
            && all_were.is_superset(&was)
            && all_are.is_superset(&is)
            && moved.all(|it| all_were.contains(it) && all_are.contains(it))
    })
}

/// The keys and values of a map, or the elements of a list, without their marks.
fn entries(collection: Option<&Value>) -> FxHashSet<(Option<&str>, Value)> {
    let plain = |value: &Value| value.unmark_deep().0;
    match collection.and_then(Value::entries) {
        Some(entries) => (entries.iter().map(|(key, it)| (Some(&**key), plain(it)))).collect(),
        None => {
            let items = collection.into_iter().flat_map(Value::children);
            items.map(|it| (None, plain(it))).collect()
        }
    }
}
