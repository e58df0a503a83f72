//! Reduces a tool's output to the facts that are compared. Wording is only ever a `note`.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::support::Output;

/// The members that are not null or empty.
pub(crate) fn present(facts: Value) -> Value {
    let is_present = |value: &Value| {
        !value.is_null() && *value != json!("") && *value != json!([]) && *value != json!({})
    };
    members(&facts)
        .filter(|(_, value)| is_present(value))
        .map(|(name, value)| (name, value.clone()))
        .collect()
}

pub(crate) fn merged(mut facts: Value, more: Value) -> Value {
    for (name, value) in members(&more) {
        facts[name] = value.clone();
    }
    facts
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn sorted(list: &Value) -> Vec<&Value> {
    let mut list: Vec<_> = items(list).collect();
    list.sort_by_key(|item| ascii_json(item));
    list
}

/// JSON as the recordings spell it in names and sort it.
fn ascii_json(value: &Value) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    value.to_string().encode_utf16().map(escape).collect()
}

/// As JSON where it is JSON.
pub(crate) fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// The exit status of a `-json` run, and where its diagnostics point.
pub(crate) fn outcome(output: &Output) -> Value {
    let diagnostics: Vec<_> = output
        .stdout
        .lines()
        .filter_map(|line| parse(line).get("diagnostic").cloned())
        .collect();
    let places = |severity: &str| -> BTreeSet<_> {
        let ranges = diagnostics
            .iter()
            .filter(|d| d["severity"] == severity)
            .map(|d| &d["range"])
            .filter(|r| r.is_object());
        ranges
            .map(|range| format!("{}:{}", text(&range["filename"]), range["start"]["line"]))
            .collect()
    };
    let note: String = diagnostics
        .iter()
        .map(|d| format!("{}: {}; ", text(&d["summary"]), text(&d["detail"])))
        .collect();
    present(json!({
        "exit": output.code,
        "errors_at": places("error"),
        "warnings_at": places("warning"),
        "note": note + &output.stderr,
    }))
}

/// The paths that a mask such as `after_unknown` sets to true.
pub(crate) fn marked(mask: &Value) -> Vec<String> {
    fn collect(mask: &Value, path: String) -> Vec<String> {
        if *mask == true {
            return vec![path];
        }
        let named =
            members(mask).flat_map(|(name, inner)| collect(inner, format!("{path}.{name}")));
        named
            .chain(
                items(mask)
                    .enumerate()
                    .flat_map(|(index, inner)| collect(inner, format!("{path}[{index}]"))),
            )
            .collect()
    }
    collect(mask, "$".into())
}

fn actions(change: &Value) -> String {
    items(&change["actions"])
        .map(text)
        .collect::<Vec<_>>()
        .join(",")
}

fn change(change: &Value) -> Value {
    let optional = present(json!({
        "after_unknown": marked(&change["after_unknown"]),
        "before_sensitive": marked(&change["before_sensitive"]),
        "after_sensitive": marked(&change["after_sensitive"]),
        "importing": change["importing"],
        "replace_paths": sorted(&change["replace_paths"]),
    }));
    merged(
        json!({"actions": actions(change), "before": change["before"], "after": change["after"]}),
        optional,
    )
}

fn insert_object(objects: &mut Map<String, Value>, address: &str, deposed: &Value, facts: Value) {
    let mut name = format!(
        "{address}{}",
        if text(deposed).is_empty() {
            ""
        } else {
            " (deposed)"
        }
    );
    while objects.contains_key(&name) {
        name.push('\'');
    }
    objects.insert(name, facts);
}

pub(crate) fn plan(plan: &Value) -> Value {
    let mut changes = Map::new();
    for entry in items(&plan["resource_changes"]) {
        let why = present(
            json!({"reason": entry["action_reason"], "moved_from": entry["previous_address"]}),
        );
        insert_object(
            &mut changes,
            text(&entry["address"]),
            &entry["deposed"],
            merged(change(&entry["change"]), why),
        );
    }
    let drift: Value = items(&plan["resource_drift"])
        .map(|e| (text(&e["address"]), actions(&e["change"])))
        .collect();
    let outputs: Value = members(&plan["output_changes"])
        .map(|(name, output)| (name, change(output)))
        .collect();
    let checks: Value = items(&plan["checks"])
        .map(|c| (text(&c["address"]["to_display"]), c["status"].clone()))
        .collect();
    present(json!({"changes": changes, "drift": drift, "outputs": outputs, "checks": checks}))
}

pub(crate) fn state(state: &Value) -> Value {
    let mut objects = Map::new();
    for resource in items(&state["resources"]) {
        let mode = if resource["mode"] == "data" {
            "data"
        } else {
            ""
        };
        let parts = [
            text(&resource["module"]),
            mode,
            text(&resource["type"]),
            text(&resource["name"]),
        ];
        let base = parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(".");
        for instance in items(&resource["instances"]) {
            let key = instance
                .get("index_key")
                .map_or(String::new(), |key| format!("[{}]", ascii_json(key)));
            let facts = present(json!({
                "provider": resource.get("provider").or(instance.get("provider")),
                "status": instance["status"],
                "schema_version": instance["schema_version"].as_u64().filter(|version| *version > 0),
                "attributes": instance["attributes"],
                "sensitive": sorted(&instance["sensitive_attributes"]),
                "dependencies": items(&instance["dependencies"]).map(text).collect::<BTreeSet<_>>(),
                "create_before_destroy": instance["create_before_destroy"].as_bool().filter(|set| *set),
            }));
            insert_object(
                &mut objects,
                &format!("{base}{key}"),
                &instance["deposed"],
                facts,
            );
        }
    }
    present(json!({"objects": objects, "outputs": state["outputs"]}))
}
