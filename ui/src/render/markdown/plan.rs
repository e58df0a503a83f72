//! A review for a pull request, within a budget of bytes. Facts are placed first, the dangerous
//! ones ahead of the rest, and diffs fill what room is left.

use std::collections::{BTreeMap, BTreeSet};

use super::estate;
use super::quoting::{code, escape, fence};
use crate::address;
use crate::effect::Effect;
use crate::render::blocks::{self, Block};
use crate::render::left_out::{self, LEFT_OUT_LINES};
use crate::render::page::each_line;
use crate::render::plan::{MAX_SHIFT_COMMANDS, shift_advice};
use crate::review::diff::{self, Detail, Row};
use crate::review::{Counts, EntryId, FailingCheck, NoticeKind, Review};
use crate::text::{self, plural};

/// Bytes reserved for the line that says what was left out.
const OMISSIONS_ROOM: usize = 260;

/// After this many diffs in a row have not fitted, no more are worked out.
const MAX_MISSES: usize = 16;

/// It follows the heading of the destroys, or the replacements, that lose data.
const HOLDS_DATA: &str = ": holds data";

/// A list item, and the block whose diff belongs under it.
struct Item<'a> {
    effect: Effect,
    heading: String,
    objects: usize,
    fact: String,
    block: Option<&'a Block>,
}

/// The notices and changes in `bytes`, which is what is left of the document's `limit`.
pub(super) fn body(review: &Review, bytes: usize, limit: usize) -> String {
    let mut document = notices(review);
    document += &estate::roots(review, bytes / 5);
    let sections = blocks::sections(review, false);
    let mut blocks: Vec<_> = sections
        .iter()
        .flat_map(|section| &section.blocks)
        .collect();
    let folded;
    if review.is_estate() {
        folded = fold_across_roots(review, &blocks, bytes / 2);
        blocks = folded.iter().collect();
    }
    blocks.sort_by_cached_key(|block| (rank(review, block.first()), block.members.len() > 1));

    let headings: BTreeSet<_> = blocks
        .iter()
        .map(|it| heading(review, it.first()))
        .collect();
    let headings: usize = headings.iter().map(String::len).sum();
    let mut room = bytes.saturating_sub(document.len() + headings + OMISSIONS_ROOM);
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

    let checks = failing_checks("Failing checks", &review.failing_checks());
    let has_room_for_checks = take(&mut room, checks.len());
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
        if last.replace(&item.heading) != Some(&item.heading) {
            document += &item.heading;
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
            Some(_) => (undiffed, misses) = (undiffed + item.objects, misses + 1),
            None => undiffed += item.objects,
        }
    }
    let outputs = review.output_diff(None, options);
    let section = format!("\n#### Outputs\n\n{}", fenced(&outputs, ""));
    let mut dropped = Vec::new();
    if !outputs.is_empty() && take(&mut room, section.len()) {
        document += &section;
    } else if !outputs.is_empty() {
        dropped.push(plural(outputs.len(), "changed output"));
    }
    let reads = review.root_reads_line(review.root_reads());
    let reads = reads.map(|line| format!("\n_{}_\n", escape(&line)));
    document.extend(reads.filter(|line| take(&mut room, line.len())));
    let (deferred, is_cut) = deferred(review, options, &mut room);
    document += &deferred;
    if is_cut {
        dropped.push("some of what is deferred".to_owned());
    }
    if has_room_for_checks {
        document += &checks;
    } else {
        dropped.push("the messages of the failing checks".to_owned());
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
    if document.len() > bytes {
        return "\n_The rest does not fit._\n".to_owned();
    }
    document
}

/// An item for each distinct diff if those fit in `room`, and otherwise for each name of a resource.
fn fold_across_roots(review: &Review, blocks: &[&Block], room: usize) -> Vec<Block> {
    let identical = estate::fold_identical(review, blocks);
    let all: Vec<_> = identical.iter().collect();
    if detailed_items(review, &all, room).is_some() {
        return identical;
    }
    estate::fold_alike(review, &all)
}

/// What loses data comes first. Destroys come before replacements, and the rest keep their usual order.
fn rank(review: &Review, id: EntryId) -> (bool, bool, Effect, String) {
    let entry = &review.entries[id];
    let effect = entry.effect;
    (
        !entry.loses_data,
        effect != Effect::Destroy,
        effect,
        heading(review, id),
    )
}

fn heading(review: &Review, id: EntryId) -> String {
    let verb = review.verb(id);
    let (initial, rest) = verb.split_at(1);
    let mark = if review.entries[id].loses_data {
        HOLDS_DATA
    } else {
        ""
    };
    format!("\n#### {}{rest}{mark}\n\n", initial.to_uppercase())
}

/// Takes `bytes` from `room` if they fit, and says whether they did.
fn take(room: &mut usize, bytes: usize) -> bool {
    let fits = bytes <= *room;
    if fits {
        *room -= bytes;
    }
    fits
}

/// The paragraph that counts what is destroyed. Only a plan that awaits its apply speaks of the future.
pub(super) fn destruction(review: &Review, is_pending: bool) -> String {
    let replaced = review.counts.of(Effect::Replace);
    let gone = review.counts.of(Effect::Destroy);
    if replaced + gone == 0 {
        return String::new();
    }
    let objects = plural(replaced + gone, "object");
    let verb = if is_pending {
        "will be destroyed"
    } else {
        "to destroy"
    };
    format!(
        "\n**{objects} {verb}{}.**\n",
        review.counts.replaced_clause()
    )
}

/// The paragraph that says where the plan applies, besides the directory and the workspace.
pub(super) fn destination(review: &Review) -> String {
    const MOST_LISTED: usize = 4;
    let Some(destination) = review.destination() else {
        return String::new();
    };
    let mut text = format!("\nState {}", code(&destination.state()));
    let mut files = destination.files();
    // The last files are the ones to keep, because their values win.
    if files.len() > MOST_LISTED {
        files.reverse();
    }
    for (label, items) in [
        ("variables", files),
        ("providers", destination.brief_providers()),
    ] {
        let listed: Vec<_> = items.iter().take(MOST_LISTED).map(|it| code(it)).collect();
        if !listed.is_empty() {
            text += &format!("; {label} {}", listed.join(", "));
        }
        if listed.len() < items.len() {
            text += &format!(" and {} more", items.len() - listed.len());
        }
    }
    text + "\n"
}

fn notices(review: &Review) -> String {
    let mut text = String::new();
    for notice in &review.notices {
        match notice.kind {
            // A denial is among the errors, in full.
            NoticeKind::Denied => {}
            NoticeKind::UsedUntilLater => text += &format!("\n> {}\n", escape(&notice.text)),
            _ => text += &format!("\n> **!** {}\n", escape(&notice.text)),
        }
    }
    for offer in review.offers() {
        let (summary, command) = (escape(&offer.summary), code(&offer.command));
        text += &format!("\n> **A fix is on offer.** {summary}: {command}\n");
    }
    let commands = review.shift_commands();
    if (1..=MAX_SHIFT_COMMANDS).contains(&commands.len()) {
        let lines: String = (commands.iter())
            .map(|it| format!("{}\n", text::escape(it)))
            .collect();
        text += &format!("\n{}\n\n{}", shift_advice(review), fence("sh", &lines, ""));
    }
    text
}

pub(super) fn failing_checks(heading: &str, checks: &[FailingCheck]) -> String {
    let mut items = String::new();
    for check in checks {
        for message in &check.messages {
            let words: Vec<_> = message.split_whitespace().collect();
            items += &format!("- {}: {}\n", code(&check.address), escape(&words.join(" ")));
        }
    }
    if items.is_empty() {
        return items;
    }
    format!("\n#### {heading}\n\n{items}")
}

/// The names of what is deferred and then their diffs, as far as they fit, and whether any do not.
fn deferred(review: &Review, options: diff::Options, room: &mut usize) -> (String, bool) {
    let groups = review.deferred();
    let mut text = "\n#### Deferred to a later round\n\n".to_owned();
    if groups.is_empty() || !take(room, text.len()) {
        return (String::new(), !groups.is_empty());
    }
    let facts = groups.iter().map(|group| {
        let headline = format!("deferred{}: {}", group.expectation(), group.explanation);
        format!("- {}: {}\n", code(&group.name), escape(&headline))
    });
    let facts: Vec<_> = facts.take_while(|fact| take(room, fact.len())).collect();
    let mut is_cut = facts.len() < groups.len();
    for (fact, group) in facts.iter().zip(groups) {
        text += fact;
        if !is_cut {
            let mut diff = (group.caption()).map_or(String::new(), |it| format!("  {it}\n"));
            diff += &fenced(&crate::render::deferred::rows(review, group, options), "  ");
            is_cut = !take(room, diff.len());
            text += if is_cut { "" } else { &diff };
        }
    }
    (text, is_cut)
}

fn left_out(review: &Review) -> String {
    let groups = review.left_out();
    if groups.is_empty() {
        return String::new();
    }
    let mut text = "\n#### Left out\n\n".to_owned();
    let (listed, rest) = groups.split_at(LEFT_OUT_LINES.min(groups.len()));
    for group in listed {
        text += &format!(
            "- {}: {}\n",
            code(&group.name),
            escape(&group.explanation())
        );
    }
    if !rest.is_empty() {
        text += &format!("- and {}\n", left_out::others(rest));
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
        let names = names(review, &block.members);
        let mut fact = match block.members.len() {
            1 => format!("- {names}"),
            count => format!("- **{count} ×** {names}"),
        };
        let description = block.description(review).to_string();
        if let Some((_, circumstances)) = description.split_once(": ") {
            fact += &format!(": {}", escape(circumstances));
        }
        for line in blocks::distinctions(review, &block.members) {
            fact += &format!(". {}", escape(&line));
        }
        if (!review.is_estate() || estate::shares_causes(review, &block.members))
            && let Some(because) = block.because(review)
        {
            fact += &format!(". {}.", escape(&because.to_string()));
        }
        fact.push('\n');
        let effect = review.entries[id].effect;
        if !take(&mut room, fact.len()) {
            return None;
        }
        Some(Item {
            effect,
            heading: heading(review, id),
            objects: block.members.len(),
            fact,
            block: block.has_one_diff(review).then_some(*block),
        })
    };
    blocks.iter().map(item).collect()
}

fn names(review: &Review, members: &[EntryId]) -> String {
    if review.is_estate() {
        return estate::names(review, members);
    }
    let names = blocks::names(review, members);
    let names: Vec<_> = names.iter().map(|name| code(name)).collect();
    names.join(", ")
}

/// Bare addresses, as few lines as will name them all.
fn terse_items<'a>(review: &Review, blocks: &[&Block]) -> Vec<Item<'a>> {
    const OBJECTS_PER_ITEM: usize = 64;
    let mut by_effect: BTreeMap<_, Vec<EntryId>> = BTreeMap::new();
    for id in blocks.iter().flat_map(|block| &block.members) {
        by_effect.entry(rank(review, *id)).or_default().push(*id);
    }
    let resource = |id: &EntryId| address::split_key(review.address(*id)).0;
    let mut items = Vec::new();
    for ((_, _, effect, heading), mut ids) in by_effect {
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
                    heading: heading.clone(),
                    objects: ids.len(),
                    fact: format!("- {}\n", names.join(", ")),
                    block: None,
                }
            }));
        }
    }
    items
}

/// A diff in a fence. Marks go in the first column to be coloured.
fn fenced(rows: &[Row], indent: &str) -> String {
    let mut body = String::new();
    each_line(rows, 0, &mut |mark, depth, text| {
        let mark = mark.to_string().replace('~', "!");
        body += &format!("{indent}{mark} {}{text}\n", "  ".repeat(depth));
    });
    if body.is_empty() {
        return body;
    }
    fence("diff", &body, indent)
}
