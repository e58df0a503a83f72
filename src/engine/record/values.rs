//! A value as a tree of digests, so that a difference can be placed within it.

use rustc_hash::FxHashMap;

use super::Comparison;
use super::parts::joined_keys;
use planwalk_lang::state::record::{Digest, Digests, Key, Shape};
use planwalk_lang::value::{Kind, Value, json};

/// `None` unless it is wholly known. An ephemeral value is never digested.
pub(crate) fn digest_value(key: Key, value: &Value) -> Option<Digest> {
    if !value.is_wholly_known() || value.marks_deep().is_ephemeral() {
        return None;
    }
    let text = json::encode_plain(&value.unmark_deep().0).ok()?;
    Some(key.digest(text.as_bytes()))
}

/// The shape and digest of a value that has parts. A set has none, since its elements have no names.
fn outside(key: Key, value: &Value) -> Option<(Shape, Digest)> {
    let (shape, content) = match value.kind() {
        Kind::Map(entries) | Kind::Object(entries) => {
            (Shape::Keys, joined_keys(entries.keys().map(|name| &**name)))
        }
        Kind::List(items) | Kind::Tuple(items) => (Shape::Length, items.len().to_string()),
        _ => return None,
    };
    Some((shape, key.digest(content.as_bytes())))
}

/// Records as many levels as fit in `budget` entries, and at least `min_depth` below this one.
pub(crate) fn record_value(
    digests: &mut Digests,
    key: Key,
    value: &Value,
    budget: usize,
    min_depth: usize,
) {
    let mut level = vec![(key, value)];
    let mut count = 1;
    let mut depth = 0;
    while !level.is_empty() {
        count += level.iter().filter_map(|(_, it)| it.count()).sum::<usize>();
        let is_last = depth >= min_depth && count > budget;
        let mut below = Vec::new();
        for (key, value) in level {
            // The parts of a secret could be guessed one by one.
            match outside(key, value).filter(|_| !is_last && !value.is_marked()) {
                Some((shape, digest)) => {
                    digests.insert(key, shape, digest);
                    let children = ValueDigests::children(value);
                    below.extend(children.map(|(name, child)| (key.child(&name), child)));
                }
                None => {
                    if let Some(digest) = digest_value(key, value) {
                        digests.insert(key, Shape::Whole, digest);
                    }
                }
            }
        }
        level = below;
        depth += 1;
    }
}

/// Compares today's values with recorded ones. Each key must always come with the same value.
#[derive(Default)]
pub(crate) struct ValueDigests(FxHashMap<Key, Comparison>);

impl ValueDigests {
    /// The parts of a list or an object, by position or key.
    pub(crate) fn children(value: &Value) -> impl Iterator<Item = (String, &Value)> {
        let items = match value.kind() {
            Kind::List(items) | Kind::Tuple(items) => items,
            _ => &[],
        };
        let items = items.iter().enumerate();
        let entries = value.entries().into_iter().flatten();
        (items.map(|(position, item)| (position.to_string(), item)))
            .chain(entries.map(|(name, entry)| (name.to_string(), entry)))
    }

    /// An unknown value counts as the same, since what makes it unknown is a cause by itself.
    pub(crate) fn compare(&mut self, key: Key, value: &Value, recorded: &Digests) -> Comparison {
        *self.0.entry(key).or_insert_with(|| {
            if !recorded.has(key) {
                return Comparison::Absent;
            }
            if let Some((shape, digest)) = outside(key, value)
                && recorded.has_shape(key, shape)
            {
                if recorded.holds(key, shape, digest) {
                    return Comparison::SameOutside;
                }
                return Comparison::Resized;
            }
            match digest_value(key, value) {
                Some(digest) if !recorded.holds(key, Shape::Whole, digest) => Comparison::Edited,
                _ => Comparison::Same,
            }
        })
    }

    /// Whether it is as it was recorded, parts and all.
    pub(crate) fn is_same(&mut self, key: Key, value: &Value, recorded: &Digests) -> bool {
        let mut pending = vec![(key, value)];
        while let Some((key, value)) = pending.pop() {
            match self.compare(key, value, recorded) {
                Comparison::Same => {}
                Comparison::SameOutside => {
                    let children = Self::children(value);
                    pending.extend(children.map(|(name, child)| (key.child(&name), child)));
                }
                _ => return false,
            }
        }
        true
    }

    /// For an object that was resized, whether some of its keys are gone.
    pub(crate) fn has_lost_keys(key: Key, value: &Value, recorded: &Digests) -> bool {
        let names = value
            .entries()
            .into_iter()
            .flatten()
            .map(|(name, _)| &**name);
        let kept = joined_keys(names.filter(|name| recorded.has(key.child(name))));
        !recorded.holds(key, Shape::Keys, key.digest(kept.as_bytes()))
    }
}
