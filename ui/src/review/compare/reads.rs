//! What two plans started from: the stored objects, and the answers that their reads got.

use std::collections::{BTreeMap, BTreeSet};

use super::records::{object, prior_values};
use super::values::are_equal;
use crate::document::{Action, Json, Mode, Plan};
use crate::review::data::Data;

/// The answers of the file's reads, by instance, for a plan that is to repeat them. It is empty
/// if all of our own reads gave the same.
///
/// An object is left out if it is stored differently, or if only one of the plans found it: that
/// is what another workspace or account looks like, so it must count.
pub fn other_answers(file: &Plan, own: &Plan) -> BTreeMap<String, Json> {
    let stored_differently = stored_differently(file, own);
    let mut own_answers = prior_objects(own, Mode::Managed);
    let mut answers = prior_objects(file, Mode::Managed);
    answers.retain(|address, _| {
        own_answers.contains_key(address) && !stored_differently.contains(address)
    });
    own_answers.extend(prior_objects(own, Mode::Data));
    answers.extend(prior_objects(file, Mode::Data));
    let differs = |(address, answer): (&String, &Json)| {
        (own_answers.get(address)).is_none_or(|own| !are_equal(answer, own))
    };
    if !answers.iter().any(differs) {
        answers.clear();
    }
    answers
}

/// The managed objects that the two plans did not find the same in the state.
pub(super) fn stored_differently(file: &Plan, own: &Plan) -> BTreeSet<String> {
    // A destroy reports no drift, so only the ids tell what was stored.
    let is_destroy = own.extension.as_ref().is_some_and(|own| own.destroy);
    let id = |object: &Json| {
        let object = Data::from_json(object.text());
        object.field("id").public_scalar().map(str::to_owned)
    };
    let (file, own) = (stored(file), stored(own));
    let mut addresses = BTreeSet::new();
    for address in file.keys().chain(own.keys()) {
        match (file.get(address), own.get(address)) {
            (Some(file), Some(own)) if are_equal(file, own) => {}
            (Some(file), Some(own)) if is_destroy && id(file).is_some() && id(file) == id(own) => {}
            _ => _ = addresses.insert(address.clone()),
        }
    }
    addresses
}

/// The stored objects that one plan's refresh found and the other's did not.
pub(super) fn found_by_one(file: &Plan, own: &Plan) -> BTreeSet<String> {
    let mut addresses = BTreeSet::new();
    for (one, other) in [(file, own), (own, file)] {
        let found = prior_objects(other, Mode::Managed);
        for drift in &one.resource_drift {
            let address = object(&drift.address, &drift.deposed);
            if drift.change.action == Action::Delete && found.contains_key(&address) {
                addresses.insert(address);
            }
        }
    }
    addresses
}

/// The prior state, with the drift and the imports taken back.
fn stored(plan: &Plan) -> BTreeMap<String, Json> {
    let mut objects = prior_objects(plan, Mode::Managed);
    for drift in &plan.resource_drift {
        let address = object(&drift.address, &drift.deposed);
        objects.insert(address, drift.change.before.clone());
    }
    for resource in &plan.resource_changes {
        if resource.change.importing.is_some() {
            objects.remove(&resource.address);
        }
    }
    objects
}

pub(super) fn prior_objects(plan: &Plan, mode: Mode) -> BTreeMap<String, Json> {
    let mut objects = BTreeMap::new();
    let resources = prior_values(plan).map(|values| values.root_module.all_resources());
    for resource in resources.unwrap_or_default() {
        if resource.mode == mode {
            let address = object(&resource.address, &resource.deposed_key);
            objects.insert(address, resource.values.clone());
        }
    }
    objects
}
