use crate::diag::Diagnostics;
use crate::syntax::{self, Body};

use crate::test_support::{attribute, refusal, value};

fn with_resources(file: &str) -> (Body, Diagnostics) {
    let mut diagnostics = Diagnostics::new();
    let body = syntax::parse_file("main.tf.json", file.as_bytes()).unwrap();
    let body = body.with_blocks(|name| (name == "resource").then_some(2), &mut diagnostics);
    body.check_unique_attributes(&mut diagnostics);
    (body, diagnostics)
}

#[test]
fn blocks_come_from_objects_arrays_and_repeats() {
    let (body, diagnostics) = with_resources(
        r#"{"//": "note", "resource": {"t": {"a": {}, "b": [{"x": 1}, {}], "none": null}},
            "other": 1, "resource": [{"u": {"c": {"//": 0}}}]}"#,
    );
    assert!(diagnostics.is_empty(), "{diagnostics}");
    let blocks = body.blocks.iter().map(|block| {
        let line = block.header_span.start_position().line;
        format!(
            "{}.{} {} @{line}",
            block.labels[0].text,
            block.labels[1].text,
            block.body.attributes.len()
        )
    });
    assert_eq!(
        blocks.collect::<Vec<_>>(),
        ["t.a 0 @1", "t.b 1 @1", "t.b 0 @1", "u.c 0 @2"]
    );
    assert_eq!(body.attributes.len(), 1);
}

#[test]
fn every_misshapen_block_is_reported() {
    let (_, diagnostics) = with_resources(r#"{"resource": {"t": {}, "u": 1}, "x": 1, "x": 2}"#);
    let summaries: Vec<_> = diagnostics.iter().map(|error| &*error.summary).collect();
    assert_eq!(
        summaries,
        [
            "Missing block label",
            "Wrong kind of JSON value",
            "Duplicate argument"
        ]
    );
}

#[test]
fn strings_are_templates_and_numbers_are_exact() {
    let file = "\u{feff}{\r\n\"a\": [\"${[1]}\", \"x${\\\"y\\\"}\\n\", \"$${z}\", 12345678901234567890123]}";
    assert_eq!(
        attribute("main.tf.json", file),
        value(r#"[[1], "xy\n", "$${z}", 12345678901234567890123]"#)
    );
}

#[test]
fn strings_have_static_views() {
    let (body, _) = with_resources(r#"{"a": " x.y[0] ", "b": "list(string)", "c": "${"}"#);
    let [a, b, c] = [0, 1, 2].map(|index| &body.attributes[index].value);
    assert_eq!(a.as_traversal().unwrap().root_span.text(), "x");
    assert_eq!(&*b.as_call().unwrap().name, "list");
    assert_eq!((c.as_literal_string(), c.as_keyword()), (Some("${"), None));
}

#[test]
fn errors_are_placed() {
    for (file, expected) in [
        (
            &b"{\n\"a\": 1,\n}"[..],
            "main.tf.json:2: Invalid JSON: JSON allows no comma",
        ),
        (
            b"{\n\"a\": \"\xe9\"}",
            "main.tf.json:2: Invalid character encoding",
        ),
        (b"\n7", "main.tf.json:2: Wrong kind of JSON value"),
        (b"", "main.tf.json:1: Invalid JSON"),
        (
            ["[".repeat(1000), "]".repeat(1000)].concat().as_bytes(),
            "Nested too deeply",
        ),
    ] {
        let message = refusal("main.tf.json", file);
        assert!(message.contains(expected), "{message}");
    }
}
