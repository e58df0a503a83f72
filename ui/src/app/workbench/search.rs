//! Searching by address and by value. It sees only what [`StoredState`] shows, so no secret.

use super::outline::Outline;
use crate::app::tree::Words;
use crate::parallel::in_parallel;
use crate::review::{Item, Leaf, StoredState};

#[derive(Clone, Copy, PartialEq)]
enum Match {
    /// A word is its whole id or ARN.
    Owner,
    /// A word is the start of that.
    PossibleOwner,
    Address,
    Mention,
}

pub(super) fn results(state: &StoredState, words: &Words) -> Outline {
    let matches = in_parallel(state.items.len(), |at| judge(&state.items[at], words));
    let those = |wanted: &[Match]| {
        let is_wanted = |at: &usize| matches[*at].is_some_and(|it| wanted.contains(&it));
        (0..matches.len()).filter(is_wanted).collect::<Vec<_>>()
    };
    // A rule's id may start with the whole id of its group, and the rule does not own that.
    let (owners, mentions) = match those(&[Match::Owner]) {
        owners if owners.is_empty() => (those(&[Match::PossibleOwner]), those(&[Match::Mention])),
        owners => (owners, those(&[Match::PossibleOwner, Match::Mention])),
    };
    let mut outline = Outline::default();
    outline.add_heading("has it as its id or ARN", state, &owners);
    outline.add_heading("has it in its address", state, &those(&[Match::Address]));
    outline.add_heading("mentions it", state, &mentions);
    outline
}

fn judge(item: &Item, words: &Words) -> Option<Match> {
    let summary = &item.summary;
    let in_address = |word: &String| summary.lowercase_address.contains(word);
    let is_found = |word: &String| in_address(word) || summary.lowercase_values.contains(word);
    if words.forbidden.iter().any(in_address) || !words.required.iter().all(is_found) {
        return None;
    }
    // A data source has the id of something that it only reads.
    let mut owned = Vec::new();
    if item.is_managed() {
        let last_part = summary.arn.rsplit(['/', ':']).next().unwrap_or_default();
        owned.extend([&summary.id, &summary.arn, last_part].map(str::to_lowercase));
    }
    let begins_owned = |word: &String| owned.iter().any(|it| it.starts_with(word));
    Some(if words.required.iter().any(|word| owned.contains(word)) {
        Match::Owner
    } else if words.required.iter().all(in_address) {
        Match::Address
    } else if (words.required.iter()).any(|word| !in_address(word) && begins_owned(word)) {
        Match::PossibleOwner
    } else {
        Match::Mention
    })
}

/// The values of an item that hold a word, the most telling first.
pub(super) fn matching_leaves(state: &StoredState, at: usize, words: &Words) -> Vec<Leaf> {
    let address = &state.items[at].summary.lowercase_address;
    let holds = |leaf: &Leaf, word: &String| leaf.text.to_lowercase().contains(word);
    let mut leaves = state.leaves(at);
    leaves.retain(|leaf| !leaf.is_secret && words.required.iter().any(|word| holds(leaf, word)));
    leaves.sort_by_cached_key(|leaf| {
        let mut words = words.required.iter();
        let adds_to_address = words.any(|word| !address.contains(word) && holds(leaf, word));
        (!adds_to_address, leaf.path != "id", leaf.text.len())
    });
    leaves
}

/// A value from just before the first word in it, which may lie deep in a long document.
pub(super) fn excerpt(text: &str, words: &Words, cells: usize) -> String {
    const BEFORE: usize = 6;
    let lowercase = text.to_lowercase();
    let found = words.required.iter().filter_map(|word| {
        let start = lowercase[..lowercase.find(word)?].chars().count();
        Some((start, start + word.chars().count()))
    });
    let skipped = match found.min() {
        Some((start, end)) if end >= cells => start.saturating_sub(BEFORE),
        _ => 0,
    };
    let kept: String = text.chars().skip(skipped).take(cells + 1).collect();
    let lead = if skipped > 0 { "…" } else { "" };
    let escaped = format!("{lead}{}", crate::text::escape(&kept));
    crate::text::shorten(&escaped, cells).into_owned()
}

/// The value that an item's row shows, unless its address is all that was found.
pub(super) fn reason(state: &StoredState, at: usize, words: &Words) -> Option<Leaf> {
    if judge(&state.items[at], words)? == Match::Address {
        return None;
    }
    matching_leaves(state, at, words).into_iter().next()
}
