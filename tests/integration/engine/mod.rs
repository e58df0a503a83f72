//! Planning and applying, where the recorded cases cannot judge: what Terraform lacks or does less safely.

mod deferral;
mod diagnostics;
mod ordering;
mod random_rounds;
mod saved_plans;
mod selection;
#[cfg(target_os = "linux")]
mod short_of_memory;

use std::collections::BTreeMap;

use serde_json::Value;

/// Each object that a plan document changes, with its actions.
fn actions(plan: &Value) -> BTreeMap<String, String> {
    let changes = plan["resource_changes"].as_array().into_iter().flatten();
    let entry = |change: &Value| {
        let verbs = change["change"]["actions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|verb| verb.as_str().unwrap());
        (
            change["address"]
                .as_str()
                .unwrap()
                .replace("terraform_data.", ""),
            verbs.collect::<Vec<_>>().join(","),
        )
    };
    changes
        .map(entry)
        .filter(|(_, verbs)| verbs != "no-op")
        .collect()
}

#[track_caller]
fn assert_actions(plan: &Value, expected: &[(&str, &str)]) {
    let expected = expected
        .iter()
        .map(|(address, verbs)| (address.to_string(), verbs.to_string()));
    assert_eq!(actions(plan), expected.collect());
}
