//! The resource attributes that a plan's changes read, directly or through other values.

use std::collections::BTreeMap;

use planwalk_ui::document::{AttributeReference, Json};

use crate::config::Config;
use crate::engine::explain;
use crate::plan::Plan;
use crate::report::state::values;

pub(super) fn attributes(plan: &Plan, config: &Config) -> Vec<AttributeReference> {
    let mut found = BTreeMap::new();
    for (instance, path) in explain::relevant_attributes(plan, config) {
        let attribute = Json::of(&values::path(&path));
        found.insert(
            (instance.to_string(), attribute.text().to_owned()),
            attribute,
        );
    }
    let found = found.into_iter();
    found
        .map(|((resource, _), attribute)| AttributeReference {
            resource,
            attribute,
        })
        .collect()
}
