//! The resource attributes that a plan's changes read, directly or through other values.

use std::collections::BTreeMap;

use planwalk_ui::document::{AttributeReference, Json};

use crate::report::state::values;
use planwalk_engine::explain;
use planwalk_engine::plan::{Plan, Shapes};
use planwalk_lang::config::Config;

pub(super) fn attributes(plan: &Plan, config: &Config, shapes: &Shapes) -> Vec<AttributeReference> {
    let mut attributes = BTreeMap::new();
    for (instance, path) in explain::relevant_attributes(plan, config, shapes) {
        let attribute = Json::of(&values::path(&path));
        attributes.insert(
            (instance.to_string(), attribute.text().to_owned()),
            attribute,
        );
    }
    attributes
        .into_iter()
        .map(|((resource, _), attribute)| AttributeReference {
            resource,
            attribute,
        })
        .collect()
}
