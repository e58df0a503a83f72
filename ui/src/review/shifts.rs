//! Noticing that an element left or joined the middle of a list that `count` runs over, so that
//! each later instance is rebuilt as its neighbour.

use rustc_hash::FxHashMap;

use super::data::Data;
use super::{EntryId, Review};
use crate::address;
use crate::effect::Effect;

/// How many elements may have left or joined.
const MAX_DISTANCE: i64 = 8;

pub(super) fn mark(review: &mut Review) {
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
    for (id, from) in shifts {
        review.entries[id].shifted_from = Some(from);
    }
}

fn among(review: &Review, siblings: &[EntryId]) -> Vec<(EntryId, EntryId)> {
    let count = |effect| {
        siblings
            .iter()
            .filter(|id| review.entries[**id].effect == effect)
            .count()
    };
    let distance = count(Effect::Destroy) as i64 - count(Effect::Create) as i64;
    if distance == 0 {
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
            .find(|other| takes_over(review, id, **other))
            .map(|other| (id, *other))
    };
    siblings.iter().filter_map(|id| shift(*id)).collect()
}

/// Whether every known value that `id` is given is what `other` has now.
fn takes_over(review: &Review, id: EntryId, other: EntryId) -> bool {
    let entry = &review.entries[id];
    let [after, theirs] = [
        &review.resource(id).change.after,
        &review.resource(other).change.before,
    ]
    .map(|value| Data::from_json(value.text()));
    if entry.effect == Effect::Create {
        let mut set = after
            .fields()
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .peekable();
        return set.peek().is_some()
            && set.all(|(key, value)| theirs.field(key).hash == value.hash);
    }
    let mut known = entry
        .notable()
        .filter(|attribute| !attribute.unknown)
        .peekable();
    known.peek().is_some()
        && !theirs.is_null()
        && known.all(|attribute| {
            after.field(&attribute.name).hash == theirs.field(&attribute.name).hash
        })
}
