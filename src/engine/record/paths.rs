//! Where two versions of a value differ.

use planwalk_lang::addr::Name;
use planwalk_lang::value::{Kind, Value};

/// A part that differs, with the keys and positions that lead to it.
pub(crate) struct ChangedPart {
    pub path: Vec<Name>,
    pub before: Value,
    pub after: Value,
}

/// A value that is not yet known differs from any.
pub(crate) fn is_different(before: &Value, after: &Value) -> bool {
    if before.is_null() && after.is_null() {
        return false;
    }
    !after.is_wholly_known() || before.unmark_deep().0 != after.unmark_deep().0
}

/// The smallest parts that differ. A secret, a set and a list of another length count as one each.
pub(crate) fn changed_parts(before: &Value, after: &Value) -> Vec<ChangedPart> {
    let null = Value::null(after.ty().clone());
    let mut parts = Vec::new();
    let mut pending = vec![(Vec::new(), before, after)];
    while let Some((path, before, after)) = pending.pop() {
        if !is_different(before, after) {
            continue;
        }
        let is_object = |value: &Value| value.entries().is_some() || value.is_null();
        let mut inner = Vec::new();
        match (before.kind(), after.kind()) {
            _ if before.is_marked() || after.is_marked() || after.is_unknown() => {}
            (Kind::List(old) | Kind::Tuple(old), Kind::List(new) | Kind::Tuple(new))
                if old.len() == new.len() =>
            {
                for (position, (old, new)) in old.iter().zip(new).enumerate() {
                    inner.push((Name::from(position.to_string()), old, new));
                }
            }
            _ if is_object(before) && is_object(after) => {
                for (name, new) in after.entries().into_iter().flatten() {
                    inner.push((name.clone(), before.get(name).unwrap_or(&null), new));
                }
                for (name, old) in before.entries().into_iter().flatten() {
                    if after.get(name).is_none() {
                        inner.push((name.clone(), old, &null));
                    }
                }
            }
            _ => {}
        }
        if inner.is_empty() {
            let (before, after) = (before.clone(), after.clone());
            parts.push(ChangedPart {
                path,
                before,
                after,
            });
            continue;
        }
        for (name, old, new) in inner.into_iter().rev() {
            pending.push(([&path[..], &[name]].concat(), old, new));
        }
    }
    parts
}
