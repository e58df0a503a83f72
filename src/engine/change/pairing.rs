//! Finds which elements of two sets may stand for each other, without comparing every pair.
//!
//! Each element of one set is a *pattern* with holes, such as its unknowns. Patterns are grouped
//! by where their holes are, and the other set is hashed once per group with those places left
//! out. Real sets have few such groups, so the cost grows linearly with the elements.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use planwalk_lang::system::with_stack;
use planwalk_lang::value::Value;

/// The parts of a pattern that a match must share.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Whole,
    Hole,
    /// One for each child of a container.
    Parts(Vec<Shape>),
}

impl Shape {
    pub(crate) fn of_parts(parts: impl Iterator<Item = Shape>) -> Self {
        let parts: Vec<_> = parts.collect();
        if parts.iter().all(|part| *part == Self::Whole) {
            Self::Whole
        } else {
            Self::Parts(parts)
        }
    }

    /// Whether the two are equal outside the holes.
    pub(crate) fn agree(&self, a: &Value, b: &Value) -> bool {
        match self {
            Self::Whole => a == b,
            Self::Hole => true,
            Self::Parts(parts) => {
                a.count() == b.count()
                    && a.entries()
                        .zip(b.entries())
                        .is_none_or(|(a, b)| a.keys().eq(b.keys()))
                    && parts
                        .iter()
                        .zip(a.children().zip(b.children()))
                        .all(|(part, (a, b))| with_stack(|| part.agree(a, b)))
            }
        }
    }

    fn feed(&self, value: &Value, hasher: &mut FxHasher) {
        match self {
            Self::Whole => value.hash(hasher),
            Self::Hole => {}
            Self::Parts(parts) => {
                for (part, child) in parts.iter().zip(value.children()) {
                    with_stack(|| part.feed(child, hasher));
                }
            }
        }
    }

    fn digest(&self, value: &Value) -> u64 {
        let mut hasher = FxHasher::default();
        self.feed(value, &mut hasher);
        hasher.finish()
    }
}

/// Positions of patterns, and of the only candidates that can match them, both in set order.
#[derive(Default)]
pub(super) struct Bucket {
    pub patterns: Vec<usize>,
    pub candidates: Vec<usize>,
}

/// Every pattern is in exactly one bucket. The buckets are in the order of their first patterns.
pub(super) fn buckets(patterns: &[Value], shapes: &[Shape], candidates: &[Value]) -> Vec<Bucket> {
    let mut buckets: Vec<Bucket> = Vec::new();
    let mut index: FxHashMap<&Shape, FxHashMap<u64, usize>> = FxHashMap::default();
    for (position, (pattern, shape)) in patterns.iter().zip(shapes).enumerate() {
        let bucket = *index
            .entry(shape)
            .or_default()
            .entry(shape.digest(pattern))
            .or_insert_with(|| {
                buckets.push(Bucket::default());
                buckets.len() - 1
            });
        buckets[bucket].patterns.push(position);
    }
    for (shape, by_digest) in &index {
        for (position, candidate) in candidates.iter().enumerate() {
            if let Some(&bucket) = by_digest.get(&shape.digest(candidate)) {
                buckets[bucket].candidates.push(position);
            }
        }
    }
    buckets
}
