//! The parts of an object that were changed outside, and that a plan would change again.

use rustc_hash::FxHashSet;

use crate::generate::json_document;
use crate::plan::{Action, Change, Plan};
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{Kind, Path, Step, Value};

/// An argument, or a key, an element or an attribute in one.
pub(super) struct Part {
    pub path: Path,
    /// What the real object has. It is absent for a key that was removed.
    pub real: Option<Value>,
    pub is_secret: bool,
    /// The plan does not put back what was stored, so the configuration has changed too.
    pub is_edited: bool,
}

pub(super) fn drifted(plan: &Plan, change: &Change) -> Vec<Part> {
    let is_changed = change.action == Action::Update || change.action.is_replace();
    let Some(drift) = plan.drift_of(&change.address).filter(|_| is_changed) else {
        return Vec::new();
    };
    let mut parts = Vec::new();
    for path in differences(&change.before, &change.after) {
        let versions = [&drift.before, &change.before, &change.after];
        let [stored, real, planned] = versions.map(|it| it.get_path(&path));
        if is_same(stored, real)
            || planned.is_some_and(Value::is_unknown)
            || is_regrouped(drift, &path)
        {
            continue;
        }
        parts.push(Part {
            real: real.cloned(),
            is_secret: [stored, real, planned]
                .iter()
                .flatten()
                .any(|it| it.has_marks_deep()),
            is_edited: !is_same(stored, planned),
            path,
        });
    }
    parts
}

/// Whether an entry has only entered or left a map such as `tags`, while one beside it such as
/// `tags_all` keeps it. A refresh does that when the provider's defaults have changed.
fn is_regrouped(drift: &Change, path: &Path) -> bool {
    let [around @ .., map, key] = path.steps() else {
        return false;
    };
    let versions = [&drift.before, &drift.after];
    let entry = match versions.map(|it| it.get_path(path)) {
        [Some(entry), None] | [None, Some(entry)] => entry,
        _ => return false,
    };
    let around = Path::from(around.to_vec());
    let ([Some(stored), Some(real)], Some(name)) =
        (versions.map(|it| it.get_path(&around)), map.name())
    else {
        return false;
    };
    let mut others = real.entries().into_iter().flatten().map(|(other, _)| other);
    others.any(|other| {
        let keeps_it =
            |object: &Value| object.get(other).and_then(|it| it.get_step(key)) == Some(entry);
        **other != *name && other.contains(name) && keeps_it(stored) && keeps_it(real)
    })
}

/// The smallest parts that differ. A secret, a set and a list of another length count as one each.
pub(super) fn differences(old: &Value, new: &Value) -> Vec<Path> {
    let mut found = Vec::new();
    let mut pending = vec![(Path::new(), Some(old), Some(new))];
    while let Some((path, old, new)) = pending.pop() {
        if is_same(old, new) {
            continue;
        }
        let steps = match (old, new) {
            (Some(old), Some(new)) => steps_into(old, new),
            _ => Vec::new(),
        };
        for step in steps.iter().rev() {
            let [old, new] = [old, new].map(|it| it.and_then(|it| it.get_step(step)));
            let mut path = path.clone();
            path.push(step.clone());
            pending.push((path, old, new));
        }
        if steps.is_empty() {
            found.push(path);
        }
    }
    found
}

/// The steps by which two values can be compared part by part.
fn steps_into(old: &Value, new: &Value) -> Vec<Step> {
    let has_same_parts = match (old.kind(), new.kind()) {
        (Kind::List(old) | Kind::Tuple(old), Kind::List(new) | Kind::Tuple(new)) => {
            old.len() == new.len()
        }
        (Kind::Map(_) | Kind::Object(_), Kind::Map(_) | Kind::Object(_)) => true,
        (Kind::Map(_), Kind::Null) | (Kind::Null, Kind::Map(_)) => true,
        _ => false,
    };
    if !has_same_parts || old.is_marked() || new.is_marked() {
        return Vec::new();
    }
    let added = new.steps().filter(|(step, _)| old.get_step(step).is_none());
    old.steps().chain(added).map(|(step, _)| step).collect()
}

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
            let mut steps = old.steps().chain(new.steps());
            steps.all(|(step, _)| with_stack(|| is_same(old.get_step(&step), new.get_step(&step))))
        }
        (Kind::String(old), Kind::String(new)) => {
            old == new || json_document(old).is_some_and(|old| Some(old) == json_document(new))
        }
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
