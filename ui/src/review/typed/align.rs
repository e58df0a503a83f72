//! Which elements of two sequences belong together.

use std::collections::VecDeque;
use std::hash::Hash;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp};

use crate::review::data::{Data, Kind, NULL, hash_of};

/// An index into the old sequence and one into the new. A side without one lacks the element.
pub(super) type Match = (Option<usize>, Option<usize>);

/// The most pairs of elements that are all compared. Longer sequences get a quicker search.
const MOST_PAIRS: usize = 1 << 22;

/// Lines up two lists. Between the elements that both have, `can_pair` says whether an old one may
/// be shown as changing into a new one.
pub(super) fn lists<T: Copy + Ord + Hash>(
    old: &[T],
    new: &[T],
    can_pair: impl Fn(usize, usize) -> bool,
) -> Vec<Match> {
    if old.len() == new.len() {
        let kept: FxHashSet<_> = new.iter().collect();
        if !old.iter().all(|item| kept.contains(item)) {
            return (0..old.len()).map(|at| (Some(at), Some(at))).collect();
        }
    }
    let mut matches = Vec::new();
    let (mut from, mut to) = (0, 0);
    for anchor in common(old, new).into_iter().map(Some).chain([None]) {
        let is_before = |items: &[T], at: usize| at < items.len() && Some(items[at]) != anchor;
        while is_before(old, from) {
            let is_paired = is_before(new, to) && can_pair(from, to);
            matches.push((Some(from), is_paired.then_some(to)));
            from += 1;
            to += usize::from(is_paired);
        }
        while is_before(new, to) {
            matches.push((None, Some(to)));
            to += 1;
        }
        if anchor.is_some() {
            matches.push((Some(from), Some(to)));
            from += 1;
            to += 1;
        }
    }
    matches
}

/// A longest subsequence of both.
fn common<T: Copy + Ord + Hash>(old: &[T], new: &[T]) -> Vec<T> {
    let is_equal = |(a, b): &(&T, &T)| a == b;
    let start = old.iter().zip(new).take_while(is_equal).count();
    let (head, old, new) = (&old[..start], &old[start..], &new[start..]);
    let backward = old.iter().rev().zip(new.iter().rev());
    let end = backward.take_while(is_equal).count();
    let (old, tail) = old.split_at(old.len() - end);
    let new = &new[..new.len() - end];
    let middle = if old.len().saturating_mul(new.len()) <= MOST_PAIRS {
        common_by_table(old, new)
    } else {
        common_by_search(old, new)
    };
    [head, &middle, tail].concat()
}

/// Of several that are equally long, this gives the one that lies latest in `old`.
fn common_by_table<T: Copy + Eq>(old: &[T], new: &[T]) -> Vec<T> {
    let width = new.len() + 1;
    let mut lengths = vec![0_u16; (old.len() + 1) * width];
    for (from, a) in old.iter().enumerate() {
        for (to, b) in new.iter().enumerate() {
            let corner = from * width + to;
            lengths[corner + width + 1] = if a == b {
                lengths[corner] + 1
            } else {
                lengths[corner + 1].max(lengths[corner + width])
            };
        }
    }
    let mut found = Vec::new();
    let (mut from, mut to) = (old.len(), new.len());
    while from > 0 && to > 0 {
        if old[from - 1] == new[to - 1] {
            found.push(old[from - 1]);
            from -= 1;
            to -= 1;
        } else if lengths[(from - 1) * width + to] > lengths[from * width + to - 1] {
            from -= 1;
        } else {
            to -= 1;
        }
    }
    found.reverse();
    found
}

/// A search that runs out of time finds fewer equal elements, which gives a longer diff.
fn common_by_search<T: Copy + Ord + Hash>(old: &[T], new: &[T]) -> Vec<T> {
    let deadline = Instant::now() + Duration::from_secs(1);
    let mut found = Vec::new();
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline)) {
        if let DiffOp::Equal { old_index, len, .. } = step {
            found.extend(&old[old_index..old_index + len]);
        }
    }
    found
}

/// A hash of what is known of a value, in which an unknown counts as null.
pub(super) fn known_hash(data: &Data) -> u64 {
    match &data.kind {
        Kind::Unknown => NULL.hash,
        Kind::List(items) => hash_of(("list", items.iter().map(known_hash).collect::<Vec<_>>())),
        Kind::Object(fields) => {
            let known = fields.iter().filter(|(_, value)| !value.is_unknown());
            let hashes: Vec<_> = known.map(|(key, value)| (key, known_hash(value))).collect();
            hash_of(("object", hashes))
        }
        _ => data.hash,
    }
}

/// Each old element with its equal, if it has one, and then the new elements that are left.
pub(super) fn sets(old: &[Data], new: &[Data]) -> Vec<Match> {
    let mut places: FxHashMap<u64, VecDeque<usize>> = FxHashMap::default();
    for (at, item) in new.iter().enumerate() {
        places.entry(item.hash).or_default().push_back(at);
    }
    let mut is_taken = vec![false; new.len()];
    let mut matches = Vec::new();
    for (from, item) in old.iter().enumerate() {
        let to = places.get_mut(&item.hash).and_then(VecDeque::pop_front);
        if let Some(to) = to {
            is_taken[to] = true;
        }
        matches.push((Some(from), to));
    }
    let added = (0..new.len()).filter(|to| !is_taken[*to]);
    matches.extend(added.map(|to| (None, Some(to))));
    matches
}
