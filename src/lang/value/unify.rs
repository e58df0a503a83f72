//! Finding the one type to which several types convert.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::Type;
use super::convert::{can_convert, parts};
use crate::system::with_stack;

/// The type to which all of `types` convert, if there is one. It is `Dynamic` when that cannot be
/// told yet.
pub(crate) fn unify<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    let mut types: Vec<&Type> = types.into_iter().collect();
    types.dedup();
    if types.len() > 2 {
        let mut seen = FxHashSet::default();
        types.retain(|ty| seen.insert(*ty));
    }
    with_stack(|| of_distinct(&types))
}

fn of_distinct(types: &[&Type]) -> Option<Type> {
    let typed: Vec<&Type> = types
        .iter()
        .copied()
        .filter(|ty| !ty.is_dynamic())
        .collect();
    let [first, rest @ ..] = &typed[..] else {
        return types.first().map(|ty| (*ty).clone());
    };
    if types.len() == 1 {
        return Some((*first).clone());
    }
    let kind = std::mem::discriminant(*first);
    if !first.is_primitive() && rest.iter().all(|ty| std::mem::discriminant(*ty) == kind) {
        return if typed.len() < types.len() {
            Some(Type::Dynamic)
        } else {
            same_kind(types)
        };
    }
    let any = |test: fn(&Type) -> bool| typed.iter().any(|ty| test(ty));
    let merged = if typed.iter().all(|ty| ty.is_mapping()) {
        with_structures_as(Type::map, types)
    } else if typed
        .iter()
        .all(|ty| matches!(ty, Type::List(_) | Type::Tuple(_)))
    {
        with_structures_as(Type::list, types)
    } else if any(|ty| matches!(ty, Type::Object(_))) && any(|ty| matches!(ty, Type::Tuple(_))) {
        return None;
    } else {
        None
    };
    merged.or_else(|| one_of_them(types))
}

fn same_kind(types: &[&Type]) -> Option<Type> {
    let (collection, alike): (fn(Type) -> Type, _) = match types[0] {
        Type::Tuple(first) => (
            Type::list,
            types
                .iter()
                .all(|ty| matches!(ty, Type::Tuple(other) if other.len() == first.len())),
        ),
        Type::Object(first) => {
            let has_same_names = |ty: &&Type| {
                ty.attributes()
                    .is_some_and(|other| other.keys().eq(first.attributes.keys()))
            };
            (Type::map, types.iter().all(has_same_names))
        }
        Type::List(_) => (Type::list, false),
        Type::Set(_) => (Type::set, false),
        _ => (Type::map, false),
    };
    if alike {
        let merged = part_by_part(types)?;
        if all_convert(types, &merged) {
            return Some(merged);
        }
    }
    as_collection(collection, types)
}

/// Unifies tuples of one length, or objects with the same attributes.
fn part_by_part(types: &[&Type]) -> Option<Type> {
    let mut columns: Vec<_> = types.iter().map(|ty| parts(ty)).collect();
    let merged = parts(types[0]).map(|_| unify(columns.iter_mut().filter_map(Iterator::next)));
    let merged: Vec<Type> = merged.collect::<Option<_>>()?;
    Some(match types[0].attributes() {
        Some(attributes) => Type::object(attributes.keys().cloned().zip(merged)),
        None => Type::tuple(merged),
    })
}

fn as_collection(collection: fn(Type) -> Type, types: &[&Type]) -> Option<Type> {
    let merged = collection(unify(types.iter().flat_map(|ty| parts(ty)))?);
    if all_convert(types, &merged) {
        Some(merged)
    } else {
        None
    }
}

/// Unifies the tuples or objects as one collection, and then that with the other types.
fn with_structures_as(collection: fn(Type) -> Type, types: &[&Type]) -> Option<Type> {
    let (structures, mut others): (Vec<&Type>, Vec<&Type>) = types
        .iter()
        .partition(|ty| matches!(ty, Type::Tuple(_) | Type::Object(_)));
    let merged = as_collection(collection, &structures)?;
    others.push(&merged);
    unify(others).filter(Type::is_collection)
}

/// The most general of the types to which all of the others convert.
fn one_of_them(types: &[&Type]) -> Option<Type> {
    let fitting = types
        .iter()
        .filter(|candidate| all_convert(types, candidate));
    fitting
        .copied()
        .reduce(|best, next| {
            if preference(next, best).is_lt() {
                next
            } else {
                best
            }
        })
        .cloned()
}

fn all_convert(types: &[&Type], target: &Type) -> bool {
    types.iter().all(|ty| can_convert(ty, target))
}

/// `Less` if `a` is the better common type. Most pairs are not ordered.
fn preference(a: &Type, b: &Type) -> Ordering {
    let rank = |ty: &Type| match ty {
        Type::String | Type::List(_) | Type::Map(_) => 0,
        Type::Bool | Type::Number | Type::Tuple(_) | Type::Object(_) => 1,
        Type::Set(_) => 2,
        Type::Dynamic => 3,
    };
    if std::mem::discriminant(a) != std::mem::discriminant(b) {
        return rank(a).cmp(&rank(b));
    }
    let inner: Vec<Ordering> = parts(a)
        .zip(parts(b))
        .map(|(a, b)| with_stack(|| preference(a, b)))
        .collect();
    inner
        .contains(&Ordering::Greater)
        .cmp(&inner.contains(&Ordering::Less))
}
