use super::*;
use planwalk_lang::schema::{Attribute, Block, NestedBlock, Nesting};
use planwalk_lang::value::{Path, Refinements, Type, Value, ValueError, json};

fn leaf() -> Block {
    Block::of_attributes([
        ("port", Attribute::optional(Type::Number)),
        (
            "zone",
            Attribute {
                computed: true,
                ..Attribute::optional(Type::String)
            },
        ),
        ("id", Attribute::computed(Type::String)),
        (
            "key",
            Attribute {
                sensitive: true,
                ..Attribute::optional(Type::String)
            },
        ),
    ])
}

fn schema() -> Block {
    let nested = |nesting| Attribute {
        optional: true,
        ..Attribute::nested(nesting, leaf())
    };
    Block::new(
        [
            ("id", Attribute::computed(Type::String)),
            ("name", Attribute::optional(Type::String)),
            (
                "zone",
                Attribute {
                    computed: true,
                    ..Attribute::optional(Type::String)
                },
            ),
            ("tags", Attribute::optional(Type::map(Type::String))),
            (
                "token",
                Attribute {
                    write_only: true,
                    ..Attribute::optional(Type::String)
                },
            ),
            ("by_name", nested(Nesting::Map)),
            (
                "defaulted",
                Attribute {
                    computed: true,
                    ..nested(Nesting::Single)
                },
            ),
        ],
        [
            ("rule", NestedBlock::new(Nesting::Set, leaf())),
            ("step", NestedBlock::new(Nesting::List, leaf())),
        ],
    )
}

/// An object of the schema, from JSON in which `"?"` is unknown.
fn value(text: &str) -> Value {
    let known = schema()
        .coerce(&json::decode_implied(&text.replace('\'', "\"")).unwrap())
        .unwrap();
    known.transform(&mut |_, part| {
        if part.as_str() == Some("?") {
            Value::unknown(Type::String)
        } else {
            part
        }
    })
}

fn places(problems: Vec<ValueError>) -> Vec<String> {
    problems
        .iter()
        .map(|problem| problem.path.to_string())
        .collect()
}

#[track_caller]
fn check_proposal(prior: &str, config: &str, expected: &str) {
    assert_eq!(
        proposed_new(&schema(), &value(prior), &value(config)),
        value(expected)
    );
}

#[test]
fn a_proposal_keeps_what_the_provider_computed() {
    check_proposal("null", "{'name':'a'}", "{'name':'a'}");
    check_proposal(
        "{'id':'1','name':'a','zone':'z'}",
        "{}",
        "{'id':'1','zone':'z'}",
    );
    check_proposal("{'zone':'z'}", "{'zone':'?'}", "{'zone':'?'}");
    check_proposal(
        "{'step':[{'port':1,'id':'x'}]}",
        "{'step':[{'port':2},{'port':3}]}",
        "{'step':[{'port':2,'id':'x'},{'port':3}]}",
    );
    check_proposal(
        "{'by_name':{'a':{'id':'x'},'b':{'id':'y'}}}",
        "{'by_name':{'b':{},'c':{}}}",
        "{'by_name':{'b':{'id':'y'},'c':{}}}",
    );
}

#[test]
fn a_computed_nested_value_is_dropped_only_if_it_was_configured() {
    check_proposal("{'defaulted':{'id':'x'}}", "{}", "{'defaulted':{'id':'x'}}");
    check_proposal("{'defaulted':{'id':'x','port':1}}", "{}", "{}");
}

#[test]
fn set_elements_pair_by_their_configured_parts() {
    check_proposal(
        "{'rule':[{'port':1,'id':'x','zone':'a'},{'port':2,'id':'y','zone':'b'},{'port':3,'id':'z','zone':'c'}]}",
        "{'rule':[{'port':1},{'port':2,'zone':'b'},{'port':3,'zone':'other'},{'port':4}]}",
        "{'rule':[{'port':1,'id':'x','zone':'a'},{'port':2,'id':'y','zone':'b'},{'port':3,'zone':'other'},{'port':4}]}",
    );
}

#[test]
fn thousands_of_set_elements_pair_up() {
    let rules = |more: &str| {
        let rules: Vec<_> = (0..3000)
            .map(|n| format!("{{'zone':'z{n}'{}}}", more.replace('N', &n.to_string())))
            .collect();
        value(&format!("{{'rule':[{}]}}", rules.join(",")))
    };
    let existing = rules(",'id':'N'");
    assert!(proposed_new(&schema(), &existing, &rules("")) == existing);
    assert_eq!(
        assert_compatible(&schema(), &rules(",'id':'?'"), &existing),
        []
    );
}

#[test]
fn a_deferred_read_leaves_computed_attributes_unknown() {
    let planned = proposed_data(
        &schema(),
        &value("{'zone':'z','step':[{'port':1}],'defaulted':{'zone':'z'}}"),
    );
    assert_eq!(
        planned,
        value(
            "{'id':'?','zone':'z','step':[{'port':1,'id':'?','zone':'?'}],'defaulted':{'zone':'z','id':'?'}}"
        )
    );
}

fn paths(texts: &[&str]) -> Vec<Path> {
    let step = |path: Path, part: &str| match (part.parse::<usize>(), part.strip_prefix('#')) {
        (Ok(position), _) => path.index(position),
        (_, Some(key)) => path.index(key),
        _ => path.attr(part),
    };
    texts
        .iter()
        .map(|text| text.split('.').fold(Path::new(), step))
        .collect()
}

#[test]
fn ignored_changes_take_their_prior_values() {
    for (prior, config, ignored, expected) in [
        (
            "{'name':'a'}",
            "{'name':'?','zone':'z'}",
            "name",
            "{'name':'a','zone':'z'}",
        ),
        ("null", "{'name':'b'}", "name", "{'name':'b'}"),
        (
            "{'tags':{'a':'1','b':'1'}}",
            "{'tags':{'a':'2','b':'2'}}",
            "tags.#a",
            "{'tags':{'a':'1','b':'2'}}",
        ),
        ("{'tags':{'a':'1'}}", "{}", "tags.#a", "{'tags':{'a':'1'}}"),
        (
            "{}",
            "{'tags':{'a':'2','b':'2'}}",
            "tags.#a",
            "{'tags':{'b':'2'}}",
        ),
        ("{'tags':{'b':'1'}}", "{}", "tags.#a", "{}"),
        (
            "{'step':[{'port':1}]}",
            "{'step':[{'port':2},{'port':3}]}",
            "step.0.port",
            "{'step':[{'port':1},{'port':3}]}",
        ),
        ("{'step':[{'port':1}]}", "{}", "step.0.port", "{}"),
    ] {
        assert_eq!(
            ignore_changes(&value(prior), &value(config), &paths(&[ignored])),
            value(expected),
            "{ignored} in {config}"
        );
    }
    let all = ignore_all_changes(
        &schema(),
        &value("{'id':'1','zone':'z','step':[{'id':'x','port':1}]}"),
        &value("{'name':'b'}"),
    );
    assert_eq!(all, value("{'zone':'z','step':[{'port':1}]}"));
}

#[test]
fn a_plan_must_respect_the_configuration() {
    for (prior, config, planned, expected) in [
        (
            "null",
            "{'name':'a'}",
            "{'name':'a','id':'?','zone':'z'}",
            &[][..],
        ),
        ("{'name':'A'}", "{'name':'a'}", "{'name':'A'}", &[]),
        (
            "null",
            "{'name':'a','zone':'y'}",
            "{'name':'b','zone':'?'}",
            &["name", "zone"],
        ),
        ("{'name':'a'}", "{}", "{'name':'a'}", &["name"]),
        ("null", "{'name':'?'}", "{'name':'a'}", &["name"]),
        (
            "null",
            "{'step':[{'port':1}]}",
            "{'step':[{'port':2}]}",
            &["step[0].port"],
        ),
        ("null", "{'step':[{}],'rule':[{}]}", "{}", &["rule", "step"]),
        (
            "null",
            "{'by_name':{'a':{}}}",
            "{'by_name':{'b':{}}}",
            &["by_name[\"a\"]"],
        ),
        ("null", "{'token':'t'}", "{}", &[]),
        ("null", "{}", "null", &[""]),
    ] {
        assert_eq!(
            places(assert_plan_valid(
                &schema(),
                &value(prior),
                &value(config),
                &value(planned)
            )),
            expected,
            "{planned}"
        );
    }
    let refined = value("{}").with_entry("name", Value::unknown_not_null(Type::String));
    assert_eq!(
        assert_plan_valid(&schema(), &value("null"), &refined, &value("{'name':'?'}")),
        []
    );
}

#[test]
fn a_result_may_differ_from_its_plan_only_where_that_was_unknown() {
    for (planned, actual, expected) in [
        ("{'id':'?','name':'?'}", "{'id':'1'}", &[][..]),
        (
            "{'id':'1','name':'a'}",
            "{'id':'?','zone':'z'}",
            &["id", "name", "zone"],
        ),
        ("{'tags':{'a':'?'}}", "{'tags':{'b':'1'}}", &["tags[\"a\"]"]),
        ("{'step':[{}]}", "{'step':[{},{}]}", &["step"]),
        (
            "{'rule':[{'port':1,'id':'?'},{'port':2,'id':'?'}]}",
            "{'rule':[{'port':1,'id':'y'},{'port':2,'id':'x'}]}",
            &[],
        ),
        (
            "{'rule':[{'id':'?','zone':'z'},{'id':'x','zone':'?'}]}",
            "{'rule':[{'id':'x','zone':'z'}]}",
            &[],
        ),
        (
            "{'rule':[{'port':1,'id':'?'}]}",
            "{'rule':[{'port':2,'id':'x'}]}",
            &["rule"],
        ),
        (
            "{'rule':[{'id':'?'}]}",
            "{'rule':[{'id':'x'},{'id':'y'}]}",
            &["rule"],
        ),
        ("{}", "null", &[""]),
    ] {
        assert_eq!(
            places(assert_compatible(
                &schema(),
                &value(planned),
                &value(actual)
            )),
            expected,
            "{actual}"
        );
    }
    let promised = value("{}").with_entry(
        "name",
        Value::refined(Type::String, Refinements::not_null().with_prefix("web-")),
    );
    assert_eq!(
        assert_compatible(&schema(), &promised, &value("{'name':'web-1'}")),
        []
    );
    assert_eq!(
        places(assert_compatible(
            &schema(),
            &promised,
            &value("{'name':'db-1'}")
        )),
        ["name"]
    );
}

#[test]
fn a_named_path_forces_a_replacement_only_if_it_changes() {
    let (prior, planned) = (
        value("{'name':'a','zone':'z','id':'1'}"),
        value("{'name':'a','zone':'y','id':'?','step':[{'port':1}]}"),
    );
    let named = paths(&[
        "name",
        "zone",
        "zone",
        "id",
        "step.0.port",
        "step.0.zone",
        "token",
    ]);
    assert_eq!(
        replace_paths(&schema(), &prior, &planned, &named),
        Ok(paths(&["zone", "id", "step.0.port", "token"]))
    );
    assert_eq!(
        replace_paths(&schema(), &value("null"), &planned, &named),
        Ok(Vec::new())
    );
    assert_eq!(
        places(replace_paths(&schema(), &prior, &planned, &paths(&["nowhere"])).unwrap_err()),
        ["nowhere"]
    );
}

#[test]
fn write_only_and_sensitive_places_follow_the_schema() {
    let object = value("{'token':'t','rule':[{}],'step':[{}]}");
    assert_eq!(
        places(assert_write_only_null(&schema(), &object)),
        ["token"]
    );
    assert_eq!(
        null_write_only(&schema(), &object),
        value("{'rule':[{}],'step':[{}]}")
    );
    assert_eq!(
        schema().sensitive_paths(&object),
        paths(&["rule", "step.0.key"])
    );
}

#[test]
fn a_legacy_null_for_no_blocks_becomes_empty() {
    let legacy = value("{}").with_entry(
        "step",
        Value::null(Type::list(leaf().implied_type().clone())),
    );
    assert_eq!(schema().normalize(&legacy), value("{}"));
}
