//! Copies of a plan document, each with one action or one value altered.

use serde_json::{Value, json};

/// Each copy with the place that was altered. They are one action and one value, chosen by `seed`,
/// or all of them if `ALTER_ALL` is set.
pub(crate) fn of(document: &Value, seed: usize) -> Vec<(String, Value)> {
    let (mut actions, mut values) = (Vec::new(), Vec::new());
    for change in changes(document) {
        actions.push(format!("{change}/actions"));
        for side in ["before", "after"] {
            find_scalars(document, format!("{change}/{side}"), &mut values);
        }
    }
    let mut places = Vec::new();
    for mut candidates in [actions, values] {
        if std::env::var_os("ALTER_ALL").is_some() {
            places.append(&mut candidates);
        } else if !candidates.is_empty() {
            places.push(candidates.swap_remove(seed % candidates.len()));
        }
    }
    let mut copies = Vec::new();
    for place in places {
        let mut copy = document.clone();
        alter(copy.pointer_mut(&place).unwrap());
        copies.push((place, copy));
    }
    copies
}

/// A JSON pointer to each change of an object or an output.
fn changes(document: &Value) -> Vec<String> {
    let mut pointers = Vec::new();
    let objects = document["resource_changes"].as_array().map_or(0, Vec::len);
    for at in 0..objects {
        pointers.push(format!("/resource_changes/{at}/change"));
    }
    if let Some(outputs) = document["output_changes"].as_object() {
        for name in outputs.keys() {
            pointers.push(format!("/output_changes/{name}"));
        }
    }
    pointers
}

fn find_scalars(document: &Value, pointer: String, found: &mut Vec<String>) {
    match document.pointer(&pointer) {
        None => {}
        Some(Value::Object(fields)) => {
            for name in fields.keys() {
                let name = name.replace('~', "~0").replace('/', "~1");
                find_scalars(document, format!("{pointer}/{name}"), found);
            }
        }
        Some(Value::Array(items)) => {
            for at in 0..items.len() {
                find_scalars(document, format!("{pointer}/{at}"), found);
            }
        }
        Some(_) => found.push(pointer),
    }
}

fn alter(value: &mut Value) {
    *value = match &*value {
        Value::Array(actions) if actions[..] == [json!("update")] => json!(["delete", "create"]),
        Value::Array(_) => json!(["update"]),
        Value::Bool(truth) => json!(!truth),
        Value::Number(number) if number.as_f64() == Some(7.0) => json!(8),
        Value::Number(_) => json!(7),
        Value::String(text) => json!(format!("{text}x")),
        _ => json!("x"),
    };
}
