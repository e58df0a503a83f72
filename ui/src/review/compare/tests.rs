use serde_json::{Value, json};

use super::{differences, other_answers};
use crate::document::Plan;

fn plan(document: &Value) -> Plan {
    let text = document.to_string();
    let mut plan: Plan = serde_json::from_str(&text).unwrap();
    plan.read_planned_values(&text).unwrap();
    plan
}

fn of_change(change: Value) -> Value {
    json!({"resource_changes": [{"address": "a.b", "change": change}]})
}

fn lines(file: &Value, own: &Value) -> Vec<String> {
    let found = differences(&plan(file), &plan(own)).into_iter();
    found
        .map(|it| format!("{} {}: {} | {}", it.address, it.path, it.file, it.planwalk))
        .collect()
}

#[test]
fn each_difference_has_its_path() {
    let file = of_change(json!({
        "actions": ["delete", "create"],
        "after": {"tags": {"a b": "1", "same": 1}, "list": [1, 2], "empty": null, "key": "k"},
        "after_unknown": {"id": true},
    }));
    let own = of_change(json!({
        "actions": ["create", "delete"],
        "after": {"tags": {"a b": 1, "same": 1}, "list": [1], "empty": [], "key": "k", "id": null},
        "after_sensitive": {"key": true},
        "replace_paths": [["list"]],
    }));
    assert_eq!(
        lines(&file, &own),
        [
            r#"a.b actions: ["delete", "create"] | ["create", "delete"]"#,
            "a.b after.empty: null | []",
            "a.b after.id: (known after apply) | null",
            "a.b after.key (sensitivity): not sensitive | sensitive",
            "a.b after.list[1]: 2 | (absent)",
            r#"a.b after.tags["a b"]: "1" | 1"#,
            r#"a.b replace_paths: [] | [["list"]]"#,
        ]
    );
}

#[test]
fn missing_extra_and_repeated_entries_differ() {
    let entry = |address: &str| json!({"address": address, "change": {"actions": ["delete"]}});
    let mut deposed = entry("a.b");
    deposed["deposed"] = "00000001".into();
    let file = json!({"resource_changes": [entry("a.b"), entry("a.b"), entry("a.c")]});
    let own = json!({"resource_changes": [entry("a.b"), deposed]});
    assert_eq!(
        lines(&file, &own),
        [
            r#"a.b resource_changes: (listed 2 times) | ["delete"]"#,
            r#"a.b (deposed object 00000001) resource_changes: (absent) | ["delete"]"#,
            r#"a.c resource_changes: ["delete"] | (absent)"#,
        ]
    );
}

#[test]
fn spelling_is_no_difference() {
    let document = |host: &str, after: &str, paths: Value| {
        let after: Value = serde_json::from_str(after).unwrap();
        let mut document = of_change(json!({"after": after, "replace_paths": paths}));
        document["resource_changes"][0]["provider_name"] = format!("{host}/x/a").into();
        document
    };
    let own = document(
        "registry.opentofu.org",
        "[1000, 0.00001, 0, -1.5]",
        json!([["a"], ["b"]]),
    );
    let file = |host, after| document(host, after, json!([["b"], ["a"]]));
    let same = "[1e3, 1e-05, -0.0, -15.0E-1]";
    assert_eq!(lines(&file("registry.terraform.io", same), &own), [""; 0]);
    assert_eq!(lines(&file("example.com", same), &own).len(), 1);
    let other = "[1000.0000000000000000001, 1e-06, false, 1.5]";
    assert_eq!(lines(&file("registry.terraform.io", other), &own).len(), 4);
}

#[test]
fn no_secret_is_shown_nor_a_copy_or_a_key_of_one() {
    let document = |suffix: &str, mask: Value| {
        let secret = format!("hunter-{suffix}");
        let mut document = of_change(json!({
            "before": {"map": format!("hunter-old-{suffix}")},
            "after": {"map": {&secret: &secret}, "url": format!("db://{secret}@host")},
            "after_sensitive": mask,
            "importing": {"id": format!("hunter-id-{suffix}")},
        }));
        document["output_changes"] = json!({"copy": {"after": [secret]}});
        document["variables"] = json!({"part": {"value": format!("hunt{suffix}")}});
        document
    };
    let marked = document("first", json!({"map": true}));
    let unmarked = document("second", json!({}));
    for (file, own) in [(&marked, &unmarked), (&unmarked, &marked)] {
        let lines = lines(file, own);
        assert_eq!(lines.len(), 7, "{lines:#?}");
        assert!(!lines.concat().contains("hunt"), "{lines:#?}");
    }
}

#[test]
fn long_values_are_shown_where_they_differ_and_control_characters_are_escaped() {
    let document = |end: &str| {
        let text = format!("{}{end}{}", "x".repeat(500), "y".repeat(500));
        json!({"output_changes": {"o\u{1b}": {"after": {"\u{202e}": text}}}})
    };
    let line = lines(&document("A\u{9b}"), &document("B")).concat();
    assert!(line.starts_with(r#"output.o\u001b after["\u202e"]: …xxx"#));
    assert!(line.contains(r"xA\u009by") && line.contains("xBy") && line.len() < 300);
}

#[test]
fn only_an_object_that_is_stored_alike_can_have_been_read_differently() {
    let document = |read: u8, drift: Value| {
        let resources = json!([{"address": "a.b", "values": {"n": read}}]);
        plan(&json!({
            "prior_state": {"values": {"root_module": {"resources": resources}}},
            "resource_drift": drift,
        }))
    };
    let own = document(1, json!([]));
    let drift = json!([{"address": "a.b", "change": {"before": {"n": 1}}}]);
    let answers = other_answers(&document(2, drift), &own);
    assert_eq!(answers["a.b"].text(), r#"{"n":2}"#);
    assert!(other_answers(&document(2, json!([])), &own).is_empty());
}

#[test]
fn in_a_destroy_only_an_id_shows_that_an_object_is_stored_alike() {
    let document = |id: &Value, read: u8| {
        let resources = json!([{"address": "a.b", "values": {"id": id, "n": read}}]);
        plan(&json!({
            "prior_state": {"values": {"root_module": {"resources": resources}}},
            "planwalk": {"destroy": true},
        }))
    };
    for (id, answers) in [(json!("same"), 1), (Value::Null, 0)] {
        let found = other_answers(&document(&id, 2), &document(&id, 1));
        assert_eq!(found.len(), answers);
    }
}
