//! Bodies decoded against a schema.

use crate::diag::Diagnostics;
use crate::eval;
use crate::schema::{Attribute, Block, NestedBlock, Nesting};
use crate::syntax::{self, Body};
use crate::value::{Path, Type, Value};

use crate::test_support::TestScope;

fn schema() -> Block {
    let port = || Block::of_attributes([("port", Attribute::required(Type::Number))]);
    let route = Type::list(Type::object([("to", Type::String), ("via", Type::String)]));
    Block::new(
        [
            ("name", Attribute::optional(Type::String)),
            ("route", Attribute::optional(route)),
        ],
        [
            (
                "rule",
                NestedBlock {
                    max_items: 3,
                    ..NestedBlock::new(Nesting::List, port())
                },
            ),
            ("admin", NestedBlock::new(Nesting::Single, port())),
            ("named", NestedBlock::new(Nesting::Map, port())),
        ],
    )
}

fn parse(source: &str) -> Body {
    let name = if source.starts_with('{') {
        "test.tf.json"
    } else {
        "test.tf"
    };
    syntax::parse_file(name, source.as_bytes()).unwrap()
}

fn decode(source: &str) -> Result<Value, Diagnostics> {
    let mut diagnostics = Diagnostics::new();
    let value = eval::decode(
        &parse(source),
        &schema(),
        &TestScope::new(),
        &mut diagnostics,
    );
    let value = value.map_err(|_| diagnostics)?;
    assert_eq!(value.ty(), schema().implied_type());
    Ok(value)
}

#[track_caller]
fn member(source: &str, name: &str) -> String {
    decode(source).unwrap().get(name).unwrap().to_string()
}

fn dynamic(name: &str, collection: &str, content: &str) -> String {
    format!("dynamic \"{name}\" {{\n for_each = {collection}\n content {{ {content} }}\n}}\n")
}

#[test]
fn what_is_absent_is_null_or_empty() {
    let expected = r#"{ admin = null, name = "1", named = {}, route = null, rule = [] }"#;
    assert_eq!(decode("name = 1").unwrap().to_string(), expected);
}

#[test]
fn dynamic_and_static_blocks_keep_their_order() {
    let source = format!(
        "{}rule {{ port = 9 }}",
        dynamic("rule", "[5, 7]", "port = rule.value + rule.key")
    );
    assert_eq!(
        member(&source, "rule"),
        "[{ port = 5 }, { port = 8 }, { port = 9 }]"
    );
}

#[test]
fn a_label_under_a_sensitive_collection_is_refused_only_if_it_reads_an_element() {
    let source = |label: &str| {
        format!(
            "dynamic \"named\" {{\n for_each = sensitive([\"a\"])\n labels = [{label}]\n content {{ port = 1 }}\n}}"
        )
    };
    let named = decode(&source("\"fixed\"")).unwrap().unmark_deep().0;
    assert_eq!(
        named.get("named").unwrap().to_string(),
        "{ fixed = { port = 1 } }"
    );
    let errors = decode(&source("upper(named.value)")).unwrap_err();
    assert_eq!(errors[0].summary, "Invalid label");
}

#[test]
fn json_bodies_have_dynamic_blocks_and_their_iterators_are_not_references() {
    let source = r#"{"dynamic": {"named": {"for_each": "${{ a = 1 }}", "iterator": "it", "labels": ["${it.key}"],
        "content": {"port": "${it.value + length(var.secret)}"}}}}"#;
    assert_eq!(
        member(source, "named"),
        "{ a = { port = (sensitive value) } }"
    );
    let found: Vec<String> = eval::body_references(&parse(source))
        .iter()
        .map(|found| found.subject.to_string())
        .collect();
    assert_eq!(found, ["var.secret"]);
}

#[test]
fn an_unknown_collection_leaves_the_blocks_unknown_but_checks_their_names() {
    assert_eq!(
        member(&dynamic("rule", "var.list", "port = rule.value"), "rule"),
        "(known after apply)"
    );
    assert!(decode(&dynamic("rule", "var.list", "prot = 1")).is_err());
}

#[test]
fn a_sensitive_collection_makes_sensitive_arguments() {
    assert_eq!(
        member(
            &dynamic("rule", "sensitive([1])", "port = rule.value"),
            "rule"
        ),
        "[{ port = (sensitive value) }]"
    );
}

#[test]
fn a_list_of_objects_can_be_written_as_blocks() {
    assert_eq!(
        member("route { to = 1 }", "route"),
        r#"[{ to = "1", via = null }]"#
    );
    assert_eq!(member(&dynamic("route", "[]", ""), "route"), "null");
    assert!(decode("route = []\nroute { to = 1 }").is_err());
}

#[test]
fn every_fault_in_a_body_is_reported() {
    let source = "nmae = 1\nadmin {}\nadmin { port = \"x\" }\nrules {}\nnamed { port = 1 }\n";
    let errors = decode(&format!(
        "{source}{}",
        dynamic("rule", "range(4)", "port = 1")
    ))
    .unwrap_err()
    .sorted();
    let found: Vec<_> = errors
        .iter()
        .map(|error| (error.span.unwrap().start_position().line, &*error.summary))
        .collect();
    let expected = [
        (1, "Unsupported argument"),
        (2, "Missing argument"),
        (3, "Too many blocks"),
        (3, "Wrong type"),
        (4, "Unsupported block"),
        (5, "Wrong number of labels"),
        (6, "Too many blocks"),
    ];
    assert_eq!(found, expected);
    assert_eq!(errors[0].help.as_deref(), Some(r#"Did you mean "name"?"#));
}

#[test]
fn a_path_leads_back_to_its_source() {
    let body = parse(&format!(
        "route = [{{ to = 1 }}]\nrule {{ port = 2 }}\n{}",
        dynamic("rule", "[]", "port = 3")
    ));
    let text = |path: Path| eval::locate(&body, &path).map(|span| span.text());
    assert_eq!(
        text(Path::new().attr("route").index(0).attr("to")).unwrap(),
        "1"
    );
    assert_eq!(
        text(Path::new().attr("rule").index(0).attr("port")).unwrap(),
        "2"
    );
    assert_eq!(
        text(Path::new().attr("rule").index(4).attr("port")).unwrap(),
        "3"
    );
    assert_eq!(text(Path::new().attr("name")), None);
}
