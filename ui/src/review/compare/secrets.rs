//! What must be hidden when two plans' values are shown side by side.

use rustc_hash::FxHashSet;

use super::records::{Field, Records};
use crate::document::{Change, Plan};
use crate::review::data::Data;

/// The values of one address that have a sensitive part, in any part of either plan.
pub(super) fn of_address(plans: [&Records; 2], address: &str) -> Vec<Data> {
    let mut found = Vec::new();
    for parts in plans.iter().filter_map(|records| records.0.get(address)) {
        let fields = parts.values().flatten().flatten();
        found.extend(fields.filter(|field| field.has_secret()).map(Field::data));
    }
    found
}

/// Every value of either plan that has a sensitive part.
pub(super) fn of_plans(plans: [&Records; 2]) -> Vec<Data> {
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    for address in plans.iter().flat_map(|records| records.0.keys()) {
        if seen.insert(address) {
            found.extend(of_address(plans, address));
        }
    }
    found
}

/// The secret ids that either plan imports by. Only our own plan says which those are.
pub(super) fn of_imports(file: &Plan, own: &Plan) -> Vec<Data> {
    let secret: FxHashSet<_> = (own.resource_changes.iter())
        .filter(|resource| resource.change.importing_sensitive)
        .map(|resource| &resource.address)
        .collect();
    let mut found = Vec::new();
    for resource in file.resource_changes.iter().chain(&own.resource_changes) {
        if secret.contains(&resource.address) {
            found.push(Data::import_secret(&Change {
                importing: resource.change.importing.clone(),
                importing_sensitive: true,
                ..Change::default()
            }));
        }
    }
    found
}
