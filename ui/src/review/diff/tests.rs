use base64::Engine;
use serde_json::{Value, json};

use super::{Detail, Options, Row, of_change};

fn rows(mut change: Value, reveal: Option<usize>) -> Vec<Row> {
    change["actions"] = json!(["update"]);
    let change = serde_json::from_str(&change.to_string()).unwrap();
    of_change(
        &change,
        Options {
            detail: Detail::Normal,
            reveal,
        },
    )
}

/// The rows that are not folded, one a line.
fn outline(rows: &[Row], depth: usize) -> Vec<String> {
    let open = rows.iter().filter(|row| row.fold.is_none());
    let lines = open.flat_map(|row| {
        let line = format!(
            "{}{} {}  {}",
            "  ".repeat(depth),
            row.mark.symbol(),
            row.lines(usize::MAX, 0)[0],
            row.remarks()
        );
        [line.trim_end().to_owned()]
            .into_iter()
            .chain(outline(&row.children, depth + 1))
    });
    lines.collect()
}

#[track_caller]
fn check(before: Value, after: Value, expected: &[&str]) {
    let rows = rows(
        json!({ "before": { "x": before }, "after": { "x": after } }),
        None,
    );
    assert_eq!(outline(&rows, 0), expected);
}

#[test]
fn set_elements_are_paired_by_similarity_and_alike_changes_merge() {
    let rule = |port: u16, from: &[&str]| json!({ "port": port, "protocol": "tcp", "from": from });
    check(
        json!([
            rule(22, &["z"]),
            rule(443, &["a", "b"]),
            rule(80, &["a", "b"])
        ]),
        json!([rule(80, &["a"]), rule(443, &["a"])]),
        &[
            "~ x",
            "  - port = 22",
            "    - from  [\"z\"]",
            "    - port  22",
            "    - protocol  \"tcp\"",
            "  ~ 2 × port = 80, 443",
            "    ~ from",
            "      - \"b\"",
        ],
    );
}

#[test]
fn a_change_of_order_alone_is_shown() {
    check(
        json!(["a", "b"]),
        json!(["b", "a"]),
        &[
            "~ x",
            "  ~ in another order  [\"a\", \"b\"] → [\"b\", \"a\"]",
        ],
    );
}

#[test]
fn json_and_yaml_are_compared_by_key() {
    check(
        json!(r#"{"b":{"c":1},"a":2}"#),
        json!(r#"{"a":2, "b":{"c":3}}"#),
        &["~ x  JSON", "  ~ b.c  1 → 3"],
    );
    check(
        json!("a: 1\nb:\n  c: on\n"),
        json!("b:\n  c: off\na: 1\n"),
        &["~ x  YAML", "  ~ b.c  on → off"],
    );
}

#[test]
fn decoding_never_hides_a_difference() {
    check(
        json!("#cloud-config\na: 1\n"),
        json!("#!/bin/sh\na: 2\n"),
        &[
            "~ x",
            "  - #cloud-config",
            "  - a: 1",
            "  + #!/bin/sh",
            "  + a: 2",
        ],
    );
    let repeated = rows(
        json!({ "before": { "x": r#"{"a":1}"# }, "after": { "x": r#"{"a":2,"a":1}"# } }),
        None,
    );
    assert!(repeated[0].children.is_empty() && repeated[0].value.to_string().contains('2'));
    check(
        json!("[1]"),
        json!("[ 1 ]"),
        &["~ x  \"[1]\" → \"[ 1 ]\"  the same JSON, written differently"],
    );
}

#[test]
fn base64_text_is_decoded_and_compared_by_line() {
    let encode = |text: &str| json!(base64::engine::general_purpose::STANDARD.encode(text));
    check(
        encode("set -e\nrun --port 80\n"),
        encode("set -e\nrun --port 81\n"),
        &[
            "~ x  base64",
            "    set -e",
            "  - run --port 80",
            "  + run --port 81",
        ],
    );
}

#[test]
fn what_forces_replacement_comes_first_and_is_never_folded() {
    let change = json!({
        "before": { "a": 1, "z": { "size": "", "same": 1 } },
        "after": { "a": 2, "z": { "size": null, "same": 1 } },
        "replace_paths": [["z", "size"]],
    });
    assert_eq!(
        outline(&rows(change, None), 0),
        ["- z.size  \"\"  forces replacement", "~ a  1 → 2"]
    );
}

#[test]
fn a_secret_is_hidden_on_both_sides_and_in_its_copies_until_it_is_asked_for() {
    let change = json!({
        "before": { "key": "hunter2-old", "pin": "1111", "url": "db://hunter2-old@host" },
        "after": { "key": "hunter2-new", "pin": "1111", "url": "db://hunter2-new@host" },
        "after_sensitive": { "key": true, "pin": true },
        "before_sensitive": { "key": true },
    });
    let hidden = rows(change.clone(), None);
    let expected = [
        "~ key  (sensitive) → (sensitive)",
        "~ pin  (sensitive)  same value, now sensitive",
        "~ url  (sensitive) → (sensitive)",
    ];
    assert_eq!(outline(&hidden, 0), expected);
    assert!(
        !format!("{hidden:?}").contains("hunter2") && !format!("{hidden:?}").contains("\"1111")
    );
    let shown = outline(&rows(change, hidden[0].secret), 0);
    assert_eq!(shown[0], "~ key  \"hunter2-old\" → \"hunter2-new\"");
    assert_eq!(shown[1..], expected[1..]);
}

#[test]
fn a_mask_that_does_not_fit_hides_the_whole_value() {
    let change = json!({ "before": { "x": "a" }, "after": { "x": "b" }, "after_sensitive": { "x": [true] } });
    assert_eq!(
        outline(&rows(change, None), 0),
        ["~ x  (sensitive) → (sensitive)"]
    );
}
