//! A review for a pull request, within a budget of bytes. Facts are placed first, the dangerous
//! ones ahead of the rest, and diffs fill what room is left.

use std::collections::BTreeMap;

use super::blocks::{self, Block};
use super::page::each_line;
use crate::address;
use crate::effect::Effect;
use crate::review::diff::{self, Detail, Row};
use crate::review::{Counts, EntryId, Review};
use crate::text::{self, plural};

pub const DEFAULT_LIMIT: usize = 65_000;

/// Bytes reserved for the line that says what was left out.
const OMISSIONS_ROOM: usize = 220;

/// After this many diffs in a row have not fitted, no more are worked out.
const MAX_MISSES: usize = 16;

/// A list item, and the block whose diff belongs under it.
struct Item<'a> {
    effect: Effect,
    objects: usize,
    fact: String,
    block: Option<&'a Block>,
}

pub fn plan(review: &Review, limit: usize) -> String {
    let mut document = opening(review);
    let sections = blocks::sections(review, false);
    let mut blocks: Vec<_> = sections
        .iter()
        .flat_map(|section| &section.blocks)
        .collect();
    blocks.sort_by_key(|block| {
        (
            rank(review.entries[block.first()].effect),
            block.members.len() > 1,
        )
    });

    let headings = Effect::PLANNED.len() * 16;
    let mut room = limit.saturating_sub(document.len() + headings + OMISSIONS_ROOM);
    let mut items =
        detailed_items(review, &blocks, room).unwrap_or_else(|| terse_items(review, &blocks));
    let fitting = items
        .iter()
        .take_while(|item| take(&mut room, item.fact.len()))
        .count();
    let mut unlisted = Counts::default();
    for item in items.drain(fitting..) {
        for _ in 0..item.objects {
            unlisted.add(item.effect);
        }
    }

    let left_out = left_out(review);
    let has_room_for_left_out = take(&mut room, left_out.len());

    let options = diff::Options {
        detail: Detail::Printed,
        reveal: None,
    };
    let mut undiffed = 0;
    let mut misses = 0;
    let mut last = None;
    for item in &items {
        if last.replace(item.effect) != Some(item.effect) {
            let verb = item.effect.verb();
            document += &format!("\n#### {}{}\n\n", verb[..1].to_uppercase(), &verb[1..]);
        }
        document += &item.fact;
        if matches!(item.effect, Effect::Destroy | Effect::Forget | Effect::Move) {
            continue;
        }
        let block = if misses < MAX_MISSES {
            item.block
        } else {
            None
        };
        match block.map(|block| fenced(&review.diff(block.first(), options), "  ")) {
            Some(diff) if take(&mut room, diff.len()) => {
                document += &diff;
                misses = 0;
            }
            _ => (undiffed, misses) = (undiffed + item.objects, misses + 1),
        }
    }
    let outputs = review.output_diff(options);
    let section = format!("\n#### Outputs\n\n{}", fenced(&outputs, ""));
    let mut dropped = Vec::new();
    if !outputs.is_empty() && take(&mut room, section.len()) {
        document += &section;
    } else if !outputs.is_empty() {
        dropped.push(plural(outputs.len(), "changed output"));
    }
    if has_room_for_left_out {
        document += &left_out;
    } else {
        dropped.push("the list of what the plan leaves out".to_owned());
    }
    if undiffed > 0 {
        dropped.push(format!("the diffs of {}", plural(undiffed, "object")));
    }
    if unlisted.planned() > 0 {
        let counts: Vec<_> = unlisted
            .present()
            .map(|(effect, count)| format!("{count} to {}", effect.verb()))
            .collect();
        dropped.push(format!("the names of {}", counts.join(", ")));
    }
    if !dropped.is_empty() {
        document += &format!(
            "\n_Left out to fit {limit} bytes: {}._\n",
            dropped.join("; ")
        );
    }
    if document.len() > limit {
        document = format!(
            "**{}**\n\n_The rest does not fit._\n",
            super::plan::status(review)
        );
        document.truncate(document.floor_char_boundary(limit));
    }
    document
}

/// Destroys come before replacements, and the rest keep their usual order.
fn rank(effect: Effect) -> (bool, Effect) {
    (effect != Effect::Destroy, effect)
}

/// Takes `bytes` from `room` if they fit, and says whether they did.
fn take(room: &mut usize, bytes: usize) -> bool {
    let fits = bytes <= *room;
    if fits {
        *room -= bytes;
    }
    fits
}

fn opening(review: &Review) -> String {
    let mut text = format!("### {}\n", super::plan::status(review));
    let replaced = review.counts.of(Effect::Replace);
    let gone = review.counts.of(Effect::Destroy);
    if replaced + gone > 0 {
        let objects = plural(replaced + gone, "object");
        text += &format!(
            "\n**{objects} will be destroyed:** {gone} for good, {replaced} to be recreated.\n"
        );
    }
    for notice in &review.notices {
        text += &format!("\n> **!** {}\n", escape(&notice.text));
    }
    text
}

fn left_out(review: &Review) -> String {
    let groups = review.left_out();
    if groups.is_empty() {
        return String::new();
    }
    let mut text = "\n#### Left out\n\n".to_owned();
    let (listed, rest) = groups.split_at(super::plan::LEFT_OUT_LINES.min(groups.len()));
    for group in listed {
        text += &format!(
            "- {}: {}\n",
            code(&group.name),
            escape(&group.explanation())
        );
    }
    if !rest.is_empty() {
        let more = plural(rest.iter().map(|group| group.objects).sum(), "other");
        text += &format!("- and {more}\n");
    }
    text
}

/// An item for each block, if they all fit in `room`.
fn detailed_items<'a>(
    review: &Review,
    blocks: &[&'a Block],
    mut room: usize,
) -> Option<Vec<Item<'a>>> {
    let item = |block: &&'a Block| {
        let id = block.first();
        let names: Vec<_> = blocks::names(review, &block.members)
            .iter()
            .map(|name| code(name))
            .collect();
        let mut fact = match block.members.len() {
            1 => format!("- {}", names[0]),
            count => format!("- **{count} ×** {}", names.join(", ")),
        };
        let description = block.description(review).to_string();
        if let Some((_, circumstances)) = description.split_once(": ") {
            fact += &format!(": {}", escape(circumstances));
        }
        if let Some(because) = block.because(review) {
            fact += &format!(". {}.", escape(&because.to_string()));
        }
        fact.push('\n');
        let effect = review.entries[id].effect;
        if !take(&mut room, fact.len()) {
            return None;
        }
        Some(Item {
            effect,
            objects: block.members.len(),
            fact,
            block: Some(*block),
        })
    };
    blocks.iter().map(item).collect()
}

/// Bare addresses, as few lines as will name them all.
fn terse_items<'a>(review: &Review, blocks: &[&Block]) -> Vec<Item<'a>> {
    const OBJECTS_PER_ITEM: usize = 64;
    let mut by_effect: BTreeMap<_, Vec<EntryId>> = BTreeMap::new();
    for id in blocks.iter().flat_map(|block| &block.members) {
        by_effect
            .entry(rank(review.entries[*id].effect))
            .or_default()
            .push(*id);
    }
    let resource = |id: &EntryId| address::split_key(review.address(*id)).0;
    let mut items = Vec::new();
    for ((_, effect), mut ids) in by_effect {
        ids.sort_unstable();
        for siblings in ids.chunk_by(|a, b| resource(a) == resource(b)) {
            let name =
                |ids: &[EntryId]| address::compress(ids.iter().map(|id| review.address(*id)));
            let size = if name(siblings).len() == 1 {
                siblings.len()
            } else {
                OBJECTS_PER_ITEM
            };
            items.extend(siblings.chunks(size).map(|ids| {
                let names: Vec<_> = name(ids).iter().map(|name| code(name)).collect();
                Item {
                    effect,
                    objects: ids.len(),
                    fact: format!("- {}\n", names.join(", ")),
                    block: None,
                }
            }));
        }
    }
    items
}

/// A diff in a fence that none of its lines can close. Marks go in the first column to be coloured.
fn fenced(rows: &[Row], indent: &str) -> String {
    let mut body = String::new();
    each_line(rows, 0, &mut |mark, depth, text| {
        let mark = mark.to_string().replace('~', "!");
        body += &format!("{indent}{mark} {}{text}\n", "  ".repeat(depth));
    });
    if body.is_empty() {
        return body;
    }
    let fence = "`".repeat(longest_backticks(&body).max(2) + 1);
    format!("{indent}{fence}diff\n{body}{indent}{fence}\n")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A code span that holds exactly `text`. Not for use in a table, where a pipe would end it.
pub fn code(text: &str) -> String {
    let text = text::escape(text);
    let ticks = "`".repeat(longest_backticks(&text) + 1);
    let pad = if ticks.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// `text` as one line of prose that cannot format, link or mention anything.
pub fn escape(text: &str) -> String {
    const ZERO_WIDTH_SPACE: &str = "&#8203;";
    let text = text::escape(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if before.ends_with(char::is_alphanumeric)
                && after.starts_with(char::is_alphanumeric) =>
            {
                escaped.push(c)
            }
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        let starts_link =
            (c == ':' && after.starts_with("//")) || (c == '.' && before.ends_with("www"));
        if matches!(c, '@' | '#') || starts_link {
            escaped.push_str(ZERO_WIDTH_SPACE);
        }
    }
    escaped
}
