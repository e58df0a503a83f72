//! The parts of an object that were changed outside, and that a plan would change again.

use rustc_hash::FxHashSet;

use super::sameness::{is_regrouped_at, is_same, is_zero};
use crate::plan::{Action, Change, Plan};
use planwalk_lang::value::{Kind, Path, Step, Value};

/// An argument, or a key, an element or an attribute in one.
pub(super) struct Part {
    pub path: Path,
    /// What the real object has. It is absent for a key that was removed.
    pub real: Option<Value>,
    pub is_secret: bool,
    /// The plan does not put back what was stored, so the configuration has changed too.
    pub is_edited: bool,
    /// Only an empty value has come or gone, as a tag without text may.
    is_empty: bool,
}

impl Part {
    /// Whether the review's notice tells of it too. That takes an empty value for none.
    pub(super) fn is_reverted_drift(&self) -> bool {
        !self.is_edited && !self.is_empty
    }
}

pub(super) fn drifted(plan: &Plan, change: &Change) -> Vec<Part> {
    let is_changed = change.action == Action::Update || change.action.is_replace();
    match plan.drift_of(&change.address).filter(|_| is_changed) {
        Some(drift) => parts_of([&drift.before, &change.before, &change.after]),
        None => Vec::new(),
    }
}

/// An object is given as it was stored, as it really is, and as it is planned.
fn parts_of(versions: [&Value; 3]) -> Vec<Part> {
    let mut parts = Vec::new();
    for path in differences(versions[1], versions[2]) {
        let [stored, real, planned] = versions.map(|it| it.get_path(&path));
        if is_same(stored, real)
            || planned.is_some_and(Value::is_unknown)
            || is_regrouped_at(versions[0], versions[1], &path)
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
            is_empty: [stored, real].into_iter().flatten().all(is_zero),
            path,
        });
    }
    parts
}

/// The smallest parts that differ. A secret, a set and a list whose elements have come, gone or moved
/// count as one each.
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
            old.len() == new.len() && !has_moved_element(old, new)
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

/// Whether a value has left one position for another. Nested blocks are compared where they stand.
fn has_moved_element(old: &[Value], new: &[Value]) -> bool {
    let changed = || old.iter().zip(new).filter(|(old, new)| old != new);
    let arrived: FxHashSet<_> = changed().map(|(_, new)| new).collect();
    changed().any(|(old, _)| old.entries().is_none() && arrived.contains(old))
}

#[cfg(test)]
mod tests {
    use super::*;
    use planwalk_lang::value::json;

    #[test]
    fn drift_is_what_the_notice_calls_drift() {
        let cases = include_str!("../../../../ui/tests/samples/drift-cases.json");
        for case in json::decode_implied(cases).unwrap().children() {
            let field = |name| case.get(name).unwrap();
            let parts = parts_of(["stored", "real", "planned"].map(field));
            let is_drift = parts.iter().any(Part::is_reverted_drift);
            assert_eq!(
                Some(is_drift),
                field("drift").as_bool(),
                "{}",
                field("case")
            );
        }
    }
}
