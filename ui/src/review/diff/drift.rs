//! Telling what was changed outside from what a refresh merely writes in another way.
//!
//! The engine decides this again for its fixes, in `src/engine/fix/drift/sameness.rs`. Both are
//! tested against `ui/tests/samples/drift-cases.json`, where a new rule needs a case.

use rustc_hash::FxHashSet;

use super::decode;
use crate::document::{Action, Change};
use crate::review::copies;
use crate::review::data::{Data, Kind};

/// In a longer list, an element is compared only with the one in its own position.
const MAX_SEARCHED: usize = 64;

/// Whether the object itself is gone or different.
pub(crate) fn is_real(drift: &Change) -> bool {
    let [applied, found] = Data::sides(drift);
    drift.action == Action::Delete
        || (applied.differs(&found) && as_refreshed(&applied, &found).differs(&found))
}

/// An object as last applied and as found, which differ only where it has changed.
pub(crate) fn sides(drift: &Change, planned: &Change) -> [Data; 2] {
    let [applied, found] = Data::drift_sides(drift, planned);
    [as_refreshed(&applied, &found), found]
}

/// `applied`, written as the refresh would have written it if nothing had changed.
pub(crate) fn as_refreshed(applied: &Data, found: &Data) -> Data {
    let kind = match (&applied.kind, &found.kind) {
        _ if applied.hash == found.hash => return applied.clone(),
        _ if !applied.differs(found) => found.kind.clone(),
        (Kind::Text(old), Kind::Text(new)) if is_same_document(old, new) => found.kind.clone(),
        (Kind::Object(_), Kind::Object(_)) => Kind::Object(fields_as_refreshed(applied, found)),
        (Kind::List(old), Kind::List(new)) => Kind::List(items_as_refreshed(old, new)),
        _ => return applied.clone(),
    };
    let mut value = Data {
        secret: found.secret,
        marked: applied.marked,
        ..Data::new(kind)
    };
    copies::hide_like(&mut value, applied);
    value
}

fn fields_as_refreshed(applied: &Data, found: &Data) -> Vec<(String, Data)> {
    let mut fields = Vec::new();
    for key in keys(applied, found) {
        let regrouped = regrouped(key, applied, found);
        let old = regrouped.as_ref().unwrap_or(applied.field(key));
        let value = as_refreshed(old, found.field(key));
        if applied.get(key).is_some() || !value.is_null() {
            fields.push((key.to_owned(), value));
        }
    }
    fields
}

fn items_as_refreshed(applied: &[Data], found: &[Data]) -> Vec<Data> {
    let searched = if found.len() <= MAX_SEARCHED {
        found
    } else {
        &[]
    };
    let mut items = Vec::new();
    for (at, item) in applied.iter().enumerate() {
        let unchanged = found.get(at).into_iter().chain(searched).find_map(|other| {
            let refreshed = as_refreshed(item, other);
            (!refreshed.differs(other)).then_some(refreshed)
        });
        items.push(match (unchanged, found.get(at)) {
            (Some(refreshed), _) => refreshed,
            (None, Some(other)) if applied.len() == found.len() => as_refreshed(item, other),
            (None, _) => item.clone(),
        });
    }
    items
}

fn keys<'a>(a: &'a Data, b: &'a Data) -> Vec<&'a str> {
    let fields = a.fields().iter().chain(b.fields());
    let mut keys: Vec<_> = fields.map(|(key, _)| key.as_str()).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Some providers keep all of an object's tags or labels in one attribute, such as `tags_all` or
/// `effective_labels`, and work out the configured part by taking their own defaults away. When the
/// defaults change, entries then enter or leave that part, while the whole stays as it was.
///
/// Gives the attribute `name` as applied, with such entries put where the refresh has them.
fn regrouped(name: &str, applied: &Data, found: &Data) -> Option<Data> {
    let (old, new) = (applied.field(name), found.field(name));
    if old.hash == new.hash || (old.children().next().is_none() && new.children().next().is_none())
    {
        return None;
    }
    let (old_entries, new_entries) = (entries(old), entries(new));
    let steady = found.fields().iter().find_map(|(other, whole)| {
        if other == name || !other.contains(name) || whole.is_empty() {
            return None;
        }
        let (before, now) = (entries(applied.field(other)), entries(whole));
        let is_whole = before.is_superset(&old_entries) && now.is_superset(&new_entries);
        is_whole.then(|| &before & &now)
    })?;
    let mut changed = old_entries.symmetric_difference(&new_entries);
    let kind = if changed.all(|entry| steady.contains(entry)) {
        new.kind.clone()
    } else if old.items().is_empty() && new.items().is_empty() {
        let is_steady =
            |(key, value): &&(String, Data)| steady.contains(&(key.as_str(), value.hash));
        let moved = new.fields().iter().filter(is_steady);
        let changed = old.fields().iter().filter(|field| !is_steady(field));
        let mut fields: Vec<_> = moved.chain(changed).cloned().collect();
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        Kind::Object(fields)
    } else {
        return None;
    };
    let mut value = Data::new(kind);
    value.secret = new.secret;
    copies::hide_like(&mut value, old);
    Some(value)
}

/// The keys and values of a map, or the elements of a list.
fn entries(collection: &Data) -> FxHashSet<(&str, u64)> {
    let fields = (collection.fields().iter()).map(|(key, value)| (key.as_str(), value.hash));
    let items = collection.items().iter().map(|item| ("", item.hash));
    fields.chain(items).collect()
}

fn is_same_document(old: &str, new: &str) -> bool {
    match (decode::json(old), decode::json(new)) {
        (Some(old), Some(new)) => says_the_same(&old, &new),
        _ => false,
    }
}

/// Services that store a policy may write a list of one as that one alone.
fn says_the_same(a: &Data, b: &Data) -> bool {
    match (&a.kind, &b.kind) {
        _ if a.hash == b.hash => true,
        (Kind::List(a), Kind::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| says_the_same(a, b))
        }
        (Kind::Object(a), Kind::Object(b)) => {
            let mut pairs = a.iter().zip(b);
            a.len() == b.len() && pairs.all(|(a, b)| a.0 == b.0 && says_the_same(&a.1, &b.1))
        }
        (Kind::List(one), _) if one.len() == 1 => says_the_same(&one[0], b),
        (_, Kind::List(one)) if one.len() == 1 => says_the_same(a, &one[0]),
        _ => false,
    }
}

/// Whether the plan changes a part that was changed outside, and not only a part beside it.
/// `applied` must come from [`as_refreshed`].
pub(crate) fn is_overwritten(applied: &Data, found: &Data, planned: &Data) -> bool {
    if !applied.differs(found) || !found.differs(planned) {
        return false;
    }
    let all = [applied, found, planned];
    if all
        .iter()
        .all(|it| matches!(it.kind, Kind::Object(_) | Kind::Null))
    {
        return keys(applied, found)
            .into_iter()
            .any(|key| is_overwritten(applied.field(key), found.field(key), planned.field(key)));
    }
    if !all
        .iter()
        .all(|it| matches!(it.kind, Kind::List(_) | Kind::Null))
    {
        return true;
    }
    let [old, now, new] = all.map(Data::items);
    if old.len() == now.len() && now.len() == new.len() {
        return (0..old.len()).any(|at| is_overwritten(&old[at], &now[at], &new[at]));
    }
    let [old, now, new] = all.map(entries);
    let removes_an_addition = now.difference(&old).any(|item| !new.contains(item));
    let may_restore = !old.is_subset(&now) && !new.is_subset(&now);
    removes_an_addition || may_restore || old == now
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drift_is_what_a_fix_is_offered_for() {
        let cases = Data::from_json(include_str!("../../../tests/samples/drift-cases.json"));
        assert!(!cases.items().is_empty());
        for case in cases.items() {
            let [stored, real, planned] = ["stored", "real", "planned"].map(|it| case.field(it));
            let is_drift = is_overwritten(&as_refreshed(stored, real), real, planned);
            let [name, expected] = ["case", "drift"].map(|it| case.field(it).inline());
            assert_eq!(is_drift.to_string(), expected, "{name}");
        }
    }
}
