//! Index shifts: an element has left or joined the middle of a list that `count` runs over, so that
//! each later instance is rebuilt as its neighbour.
//!
//! The engine plans the moves that would undo one. Where it has not, as for another tool's plan,
//! the review says which values pass from one instance to the next, and gives no advice.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::data::Data;
use super::notices::and_more;
use super::{EntryId, Notice, NoticeKind, Review};
use crate::address;
use crate::document::StateMove;
use crate::effect::Effect;

/// How many elements may have left or joined.
const MAX_DISTANCE: i64 = 8;

pub(super) fn mark(review: &mut Review) {
    let shifts = match &review.extension.index_shift_moves {
        Some(_) => planned(review),
        None => apparent(review),
    };
    for (id, from) in shifts {
        review.entries[id].shifted_from = Some(from);
    }
}

/// The changes that the engine's moves avoid, each with the instance that would take its place.
fn planned(review: &Review) -> Vec<(EntryId, EntryId)> {
    let moves = review
        .extension
        .index_shift_moves
        .as_deref()
        .unwrap_or_default();
    if moves.is_empty() {
        return Vec::new();
    }
    let current = review.ids().filter(|id| review.deposed(*id).is_none());
    let ids: FxHashMap<_, _> = current.map(|id| (review.address(id), id)).collect();
    let mut shifts = Vec::new();
    for step in moves {
        if let (Some(&to), Some(&from)) = (ids.get(&*step.to), ids.get(&*step.from))
            && review.entries[to].effect.is_planned()
        {
            shifts.push((to, from));
        }
    }
    shifts
}

fn apparent(review: &Review) -> Vec<(EntryId, EntryId)> {
    let ids: Vec<EntryId> = review.planned().collect();
    let resource = |id: &EntryId| address::split_key(review.address(*id)).0;
    let mut shifts = Vec::new();
    let resized = review.counts.of(Effect::Destroy) + review.counts.of(Effect::Create) > 0;
    let rewritten = review.counts.of(Effect::Replace) + review.counts.of(Effect::Update) > 0;
    if resized && rewritten {
        for siblings in ids.chunk_by(|a, b| resource(a) == resource(b)) {
            shifts.extend(among(review, siblings));
        }
    }
    shifts
}

fn among(review: &Review, siblings: &[EntryId]) -> Vec<(EntryId, EntryId)> {
    let count = |effect| {
        siblings
            .iter()
            .filter(|id| review.entries[**id].effect == effect)
            .count()
    };
    let distance = count(Effect::Destroy) as i64 - count(Effect::Create) as i64;
    if distance == 0 || count(Effect::Replace) + count(Effect::Update) == 0 {
        return Vec::new();
    }
    let index = |id: EntryId| review.resource(id).index.text().parse::<i64>().ok();
    let by_index: FxHashMap<_, _> = siblings
        .iter()
        .filter_map(|id| Some((index(*id)?, *id)))
        .collect();
    let shift = |id: EntryId| {
        let steps = (1..=distance.abs().min(MAX_DISTANCE)).map(|step| step * distance.signum());
        let own = index(id)?;
        let mut neighbours = steps.filter_map(|step| by_index.get(&own.checked_add(step)?));
        neighbours
            .find(|other| !taken_over(review, id, **other).is_empty())
            .map(|other| (id, *other))
    };
    siblings.iter().filter_map(|id| shift(*id)).collect()
}

/// The attributes in which `id` is given what `other` has now. They are those that are rewritten at
/// whichever of the two addresses the plan keeps, and must be all that force its replacement.
fn taken_over(review: &Review, id: EntryId, other: EntryId) -> Vec<&str> {
    let rewritten = match review.entries[id].effect {
        Effect::Create => &review.entries[other],
        _ => &review.entries[id],
    };
    let [after, theirs] = [
        &review.resource(id).change.after,
        &review.resource(other).change.before,
    ]
    .map(|value| Data::from_json(value.text()));
    let mut names = Vec::new();
    for attribute in rewritten.notable() {
        let value = after.field(&attribute.name);
        let decides = attribute.forces_replacement || rewritten.effect != Effect::Replace;
        if attribute.unknown || value.is_null() || !decides {
            continue;
        }
        if value.hash == theirs.field(&attribute.name).hash {
            names.push(attribute.name.as_str());
        } else if attribute.forces_replacement {
            return Vec::new();
        }
    }
    names
}

/// What is known of one shifted instance, to follow its name.
fn predicate(review: &Review, id: EntryId, from: EntryId) -> String {
    let key = address::split_key(review.address(from)).1;
    if review.extension.index_shift_moves.is_some() {
        return format!("matches the old {key}");
    }
    let names = taken_over(review, id, from).join(", ");
    format!("is given the {names} that {key} has now")
}

pub(super) fn notice(review: &Review) -> Option<Notice> {
    let shifted = |id: EntryId| Some((id, review.entries[id].shifted_from?));
    let shifts: Vec<_> = review.ids().filter_map(shifted).collect();
    let &(first, from) = shifts.iter().min_by_key(|(id, _)| {
        let entry = &review.entries[*id];
        let followers = review.followers(*id).len();
        (
            entry.effect,
            entry.cause.parent.is_some(),
            Reverse(followers),
        )
    })?;
    let mut text = format!(
        "Index shift: {}{} {}{}.",
        address::split_root(review.address(first)).0,
        address::split_modules(review.address(first)).1,
        predicate(review, first, from),
        and_more(shifts.len() - 1),
    );
    if review.extension.index_shift_moves.is_some() {
        let is_replaced = |id: &EntryId| review.entries[*id].effect == Effect::Replace;
        let saved = if shifts
            .iter()
            .any(|(to, from)| is_replaced(to) || is_replaced(from))
        {
            "replacement"
        } else {
            "update"
        };
        text += &format!(" A trial plan shows that a move in the state avoids the {saved}.");
    }
    let mut notice = Notice::new(NoticeKind::IndexShift, &text, Some(first));
    for (id, from) in shifts {
        let text = format!(
            "Index shift: {} {}.",
            review.address(id),
            predicate(review, id, from)
        );
        (notice.cases).push(Notice::new(NoticeKind::IndexShift, &text, Some(id)));
    }
    Some(notice)
}

impl Review {
    /// For the detail of a change, if it is part of an index shift.
    pub(crate) fn shift_sentence(&self, id: EntryId) -> Option<String> {
        let from = self.entries[id].shifted_from?;
        let mut text = format!("Index shift: it {}.", predicate(self, id, from));
        if self.extension.index_shift_moves.is_some() && self.offers().is_empty() {
            text += " Quitting prints the commands that move it in the state.";
        }
        Some(text)
    }

    /// The commands that were found to undo an index shift, in the order in which to run them.
    pub(crate) fn shift_commands(&self) -> Vec<String> {
        let quoted = |address: &str| format!("'{}'", address.replace('\'', r"'\''"));
        let moves = self.extension.index_shift_moves.iter().flatten();
        let command = |step: &StateMove| {
            let (mut start, destination) = match self.estate_root_at(&step.from) {
                Some(root) => (
                    format!("planwalk -chdir={} state mv", quoted(&root.name.path)),
                    root.destination.as_ref(),
                ),
                None => ("planwalk state mv".to_owned(), self.destination()),
            };
            // The shell that they are pasted into may select another state than this run did.
            if let Some(to) = destination {
                if to.backend == "local" && to.location != "terraform.tfstate" {
                    start += &format!(" -state={}", quoted(&to.location));
                } else if to.workspace != "default" {
                    start = format!("TF_WORKSPACE={} {start}", quoted(&to.workspace));
                }
            }
            let [from, to] = [&step.from, &step.to].map(|it| quoted(address::local(it)));
            format!("{start} {from} {to}")
        };
        moves.map(command).collect()
    }
}
