//! An estate for a pull request: its table of roots, and changes that several roots share.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::quoting::{code, escape};
use crate::address;
use crate::effect::Effect;
use crate::estate::Standing;
use crate::render::blocks::{self, Block};
use crate::review::{Counts, EntryId, Review};
use crate::text::plural;

/// How many roots are named side by side, unless each has something destroyed.
const MOST_NAMED: usize = 8;
/// Room for the row that counts those that are left out.
const OMISSION_ROOM: usize = 50;

/// The roots and what each plan comes to, in at most `room` bytes.
pub(super) fn roots(review: &Review, room: usize) -> String {
    let roots = review.estate_roots();
    let mut order: Vec<_> = (0..roots.len()).collect();
    order.sort_by_key(|at| {
        let standing = &roots[*at].standing;
        (
            !standing.is_own_trouble(),
            *standing == Standing::Planned,
            review.root_counts(*at).destroyed() == 0,
            review.root_is_idle(*at),
        )
    });
    let row = |at: usize| {
        let summary = escape(&review.root_summary(at, Counts::in_words).to_string());
        let summary = match roots[at].standing {
            Standing::Planned => summary,
            _ => format!("**{summary}**"),
        };
        (roots[at].name.full.as_str(), summary)
    };
    table("Plan", order.into_iter().map(row), room)
}

/// Roots of which the same is said share a row. The last rows are left out if they do not fit.
pub(super) fn table<'a>(
    heading: &str,
    roots: impl Iterator<Item = (&'a str, String)>,
    room: usize,
) -> String {
    let rows = group(roots.map(|(name, summary)| (summary, name)));
    let start = format!("\n| Root | {heading} |\n|---|---|\n");
    if rows.is_empty() || start.len() + OMISSION_ROOM > room {
        return String::new();
    }
    let row = |(summary, names): &(String, Vec<&str>), most: usize| {
        // In a table, a pipe ends the cell even inside a code span.
        let listed = list(names, most).replace('|', "\\|");
        match names.len() {
            1 => format!("| {listed} | {summary} |\n"),
            count => format!("| **{count} ×** {listed} | {summary} |\n"),
        }
    };
    let whole: String = rows.iter().map(|it| row(it, usize::MAX)).collect();
    if start.len() + whole.len() <= room {
        return start + &whole;
    }
    let mut text = start;
    for (at, own) in rows.iter().enumerate() {
        let line = row(own, MOST_NAMED);
        if text.len() + line.len() + OMISSION_ROOM > room {
            let rest = rows[at..].iter().map(|(_, names)| names.len()).sum();
            return text + &format!("| {} | left out to fit |\n", plural(rest, "more root"));
        }
        text += &line;
    }
    text
}

/// The values that have each key, in the order in which the keys first come.
fn group<K: Clone + Eq + Hash, V>(pairs: impl Iterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    let mut known = FxHashMap::default();
    for (key, value) in pairs {
        let at = *known.entry(key.clone()).or_insert(groups.len());
        if at == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[at].1.push(value);
    }
    groups
}

fn list(names: &[&str], most: usize) -> String {
    let listed: Vec<_> = names.iter().take(most).map(|name| code(name)).collect();
    match names.len() - listed.len() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}

/// Joins the blocks that have one diff, or that destroy the same objects for one reason.
pub(super) fn fold_identical(review: &Review, blocks: &[&Block]) -> Vec<Block> {
    join(blocks, |block| {
        let entry = &review.entries[block.first()];
        let (fingerprint, likeness) = match entry.effect {
            Effect::Destroy => (None, Some(likeness(review, block))),
            _ => (Some(entry.fingerprint), None),
        };
        (entry.loses_data, fingerprint, likeness)
    })
}

/// Joins the blocks that do the same to resources of one name, whatever their diffs.
pub(super) fn fold_alike(review: &Review, blocks: &[&Block]) -> Vec<Block> {
    join(blocks, |block| {
        let loses_data = review.entries[block.first()].loses_data;
        (loses_data, likeness(review, block))
    })
}

/// The resource as its own root names it, and what happens to it.
fn likeness(review: &Review, block: &Block) -> (String, String) {
    let declared = address::declaration(address::local(review.address(block.first())));
    (declared, block.description(review).to_string())
}

fn join<K: Clone + Eq + Hash>(blocks: &[&Block], key: impl Fn(&Block) -> K) -> Vec<Block> {
    let mut joined = Vec::new();
    for (_, parts) in group(blocks.iter().map(|block| (key(block), &block.members))) {
        let mut members: Vec<_> = parts.into_iter().flatten().copied().collect();
        members.sort_unstable();
        joined.push(Block {
            members,
            like: None,
        });
    }
    joined
}

/// `` `a.b[0-2]` in `x`, `y` ``, once for each set of addresses that some roots have.
pub(super) fn names(review: &Review, members: &[EntryId]) -> String {
    let of_root = |ids: &[EntryId]| {
        let names = blocks::names(review, ids);
        let names: Vec<_> = names.iter().map(|it| code(address::local(it))).collect();
        let root = review.estate_root_at(review.address(ids[0]));
        (names.join(", "), root.map_or("", |it| &it.name.full))
    };
    let same_root =
        |a: &EntryId, b: &EntryId| review.estate_root_of(*a) == review.estate_root_of(*b);
    let destroys = review.entries[members[0]].effect.destroys();
    let most = if destroys { usize::MAX } else { MOST_NAMED };
    let mut parts = Vec::new();
    for (names, roots) in group(members.chunk_by(same_root).map(of_root)) {
        parts.push(format!("{names} in {}", list(&roots, most)));
    }
    parts.join("; ")
}

/// Whether the members have the same causes, which a block that spans roots need not.
pub(super) fn shares_causes(review: &Review, members: &[EntryId]) -> bool {
    let causes = |id: &EntryId| {
        let cause = &review.entries[*id].cause;
        (cause.root, &cause.others)
    };
    members.iter().all(|id| causes(id) == causes(&members[0]))
}
