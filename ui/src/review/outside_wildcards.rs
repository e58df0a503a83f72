//! Wildcards that the refresh found, and that no apply put there.

use std::cell::LazyCell;

use super::data::{Data, hash_of};
use super::diff::drift;
use super::wildcards::{self, Wildcard};
use super::{EntryId, Review};
use crate::document::{Mode, Resource};
use crate::effect::Effect;

/// What applying the plan does to such a wildcard.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Stays,
    Unknown,
    Removed,
}

const DIRECTIONS: [[&str; 2]; 2] = [["ingress", "egress"], ["egress", "ingress"]];

/// The attributes by which one object names another.
const NAMES: [&str; 3] = ["id", "arn", "name"];

pub(super) fn mark(review: &mut Review) {
    let mut marked = Vec::new();
    let mut managed_wildcards = std::mem::take(&mut review.extension.managed_wildcards);
    let objects = LazyCell::new(|| managed_objects(review));
    for id in review.ids() {
        let Some(change) = review.drift(id) else {
            continue;
        };
        if !wildcards::may_be_in(change.after.text()) {
            continue;
        }
        let sides = drift::sides(change, &review.resource(id).change);
        let (kept, gained) = wildcards::kept_and_gained(&sides);
        if gained.is_empty() {
            continue;
        }
        let managed = managed_wildcards
            .entry(review.address(id).to_owned())
            .or_default();
        if review.plan.prior_state.is_some() {
            let parts =
                (objects.iter()).filter(|it| it.is_part_of(review.type_name(id), &sides[1]));
            *managed = find_managed(&gained, &kept, parts.collect());
        }
        for (at, wildcard) in gained.into_iter().enumerate() {
            if !managed.contains(&at) {
                marked.push((id, fate(review, id, &wildcard), wildcard));
            }
        }
    }
    review.extension.managed_wildcards = managed_wildcards;
    for (id, fate, wildcard) in marked {
        let identity = review.identity(id);
        let entry = &mut review.entries[id];
        // The planned diff may be like many others, and must not be folded with them.
        entry.fingerprint = hash_of((entry.fingerprint, identity));
        entry.outside_wildcards.push((wildcard, fate));
    }
}

fn fate(review: &Review, id: EntryId, wildcard: &Wildcard) -> Fate {
    match review.entries[id].effect {
        Effect::Destroy => return Fate::Removed,
        Effect::Update | Effect::Replace => {}
        _ => return Fate::Stays,
    }
    let [_, planned] = Data::sides(&review.resource(id).change);
    let value = planned.field(&wildcard.attribute);
    if wildcards::all(&planned)
        .iter()
        .any(|it| it.is_same(wildcard))
    {
        Fate::Stays
    } else if planned.secret || value.has_unknown() || value.has_secret() {
        Fate::Unknown
    } else {
        Fate::Removed
    }
}

/// An object in the state that holds wildcards. Its values are only compared, and never shown.
struct Managed<'a> {
    resource: &'a Resource,
    values: Data,
    wildcards: Vec<Wildcard>,
}

fn managed_objects(review: &Review) -> Vec<Managed<'_>> {
    let state = review.plan.prior_state.iter().flat_map(|it| &it.values);
    let mut objects = Vec::new();
    for resource in state.flat_map(|values| values.root_module.all_resources()) {
        if resource.mode == Mode::Managed && wildcards::may_be_in(resource.values.text()) {
            let values = Data::from_json(resource.values.text());
            objects.push(Managed {
                resource,
                wildcards: wildcards::all(&values),
                values,
            });
        }
    }
    objects
}

impl Managed<'_> {
    /// A rule, a route or an inline policy is often a resource of its own, which names the object
    /// that it belongs to. That object's next refresh then lists it too.
    fn is_part_of(&self, type_name: &str, object: &Data) -> bool {
        let names = NAMES.map(|key| object.field(key));
        *self.resource.type_name != *type_name
            && self.values.fields().iter().any(|(key, value)| {
                !NAMES.contains(&key.as_str())
                    && !value.is_empty()
                    && names.iter().any(|name| name.hash == value.hash)
            })
    }

    fn has_rule_of(&self, wildcard: &Wildcard) -> bool {
        let mut words: Vec<_> = self.resource.type_name.split('_').collect();
        self.values.public_scalars(&mut words);
        let is_opposite =
            |[own, other]: &[&str; 2]| wildcard.attribute == *own && words.contains(other);
        wildcard
            .rule
            .iter()
            .all(|value| words.contains(&value.as_str()))
            && !DIRECTIONS.iter().any(is_opposite)
    }
}

/// The indexes of those of `gained` that the parts account for. Each wildcard of a part accounts
/// for one of the object's, and first for one that it had already.
fn find_managed(gained: &[Wildcard], kept: &[Wildcard], parts: Vec<&Managed>) -> Vec<usize> {
    let mut unused = Vec::new();
    for part in parts {
        unused.extend(part.wildcards.iter().map(|own| (part, &own.text)));
    }
    let mut account_for = |wildcard: &Wildcard| {
        let fits = |(part, text): &(&Managed, &String)| {
            **text == wildcard.text && part.has_rule_of(wildcard)
        };
        let found = unused.iter().position(fits);
        found.map(|at| unused.swap_remove(at)).is_some()
    };
    for wildcard in kept {
        if gained.iter().any(|it| it.attribute == wildcard.attribute) {
            account_for(wildcard);
        }
    }
    (0..gained.len())
        .filter(|at| account_for(&gained[*at]))
        .collect()
}
