//! What two plans started from: the stored objects, and the answers that their reads got.

use std::collections::{BTreeMap, BTreeSet};

use super::records::{object, prior_values};
use super::values::are_equal;
use crate::document::{Json, Mode, Plan};

/// The answers of the file's reads, by instance, for a plan that is to repeat them. An object that
/// was found gone has null. It is empty if all of our own reads gave the same.
///
/// An object that is stored differently is left out: its difference is not one of reading.
pub fn other_answers(file: &Plan, own: &Plan) -> BTreeMap<String, Json> {
    let stored_differently = stored_differently(file, own);
    let own_answers = answers(own);
    let mut answers = answers(file);
    answers.retain(|address, _| !stored_differently.contains(address));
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
    // A destroy reports no drift, so its document does not tell what was stored.
    if own.extension.as_ref().is_some_and(|own| own.destroy) {
        return BTreeSet::new();
    }
    let (file, own) = (stored(file), stored(own));
    let mut addresses = BTreeSet::new();
    for address in file.keys().chain(own.keys()) {
        match (file.get(address), own.get(address)) {
            (Some(file), Some(own)) if are_equal(file, own) => {}
            _ => _ = addresses.insert(address.clone()),
        }
    }
    addresses
}

fn answers(plan: &Plan) -> BTreeMap<String, Json> {
    let mut answers = BTreeMap::new();
    for drift in &plan.resource_drift {
        answers.insert(object(&drift.address, &drift.deposed), Json::default());
    }
    answers.extend(prior_objects(plan, Mode::Managed));
    answers.extend(prior_objects(plan, Mode::Data));
    answers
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
