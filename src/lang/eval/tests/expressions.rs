//! Corners of the language. Each expected result is what Terraform 1.15.5 gave.

use crate::eval::{self, Memo};
use crate::syntax;
use crate::value::{Marks, Path, Value};

use crate::test_support::TestScope;

/// Each expression has exactly the value, type and marks of the one beside it.
#[track_caller]
fn same(cases: &[(&str, &str)]) {
    let scope = TestScope::new();
    for (source, expected) in cases {
        assert_eq!(scope.value(source), scope.value(expected), "{source}");
    }
}

#[track_caller]
fn unknown(sources: &[&str]) {
    for source in sources {
        assert!(TestScope::new().value(source).is_unknown(), "{source}");
    }
}

#[track_caller]
fn refused(sources: &[&str]) {
    for source in sources {
        assert!(
            TestScope::new()
                .errors(source)
                .iter()
                .all(|error| error.span.is_some()),
            "{source}"
        );
    }
}

#[test]
fn branches_are_unified_even_when_the_untaken_one_fails() {
    same(&[
        (r#"true ? 1 : "a""#, r#""1""#),
        (r#"true ? 1 : "x${{}.no}""#, r#""1""#),
        ("true ? 1 : upper([])", "1"),
        ("true ? [1] : []", "tolist([1])"),
        (r#"true ? { a = 1 } : { b = "x" }"#, r#"tomap({ a = "1" })"#),
        (r#"true ? [1] : toset(["a"])"#, r#"toset(["1"])"#),
        ("true ? null : 1", "tonumber(null)"),
    ]);
    refused(&[
        r#"true ? "a" : []"#,
        "true ? [] : {}",
        "null ? 1 : 2",
        "true ? 1 : true",
    ]);
}

#[test]
fn a_decisive_operand_hides_the_error_of_the_other() {
    same(&[
        ("false && {}.no", "false"),
        ("{}.no || true", "true"),
        ("var.bool && false", "false"),
        ("true && null", "false"),
    ]);
    unknown(&["var.bool && {}.no"]);
    refused(&[
        "true && {}.no",
        "{}.no && var.bool",
        "false || null",
        "false && 1",
    ]);
}

#[test]
fn refinements_settle_what_they_can() {
    same(&[
        ("var.bool ? 3 : 3", "3"),
        ("(var.bool ? 1 : 5) == 9", "false"),
        ("(var.bool ? 1 : 5) < (var.bool ? 6 : 7)", "true"),
        (r#""a-${var.string}" == "b""#, "false"),
        (r#"length(toset([var.string, "a"])) > 0"#, "true"),
        ("[1, var.string] == [2, \"a\"]", "false"),
    ]);
    unknown(&[
        "(var.bool ? 1 : 5) <= 5",
        r#""a${var.string}" == """#,
        "var.string[*]",
        "try([var.string], [])",
    ]);
}

#[test]
fn elements_find_a_common_type() {
    same(&[
        (
            "convert([{ a = [1] }, {}], list(object({ a = optional(list(any)) })))",
            "tolist([{ a = tolist([1]) }, { a = true ? null : tolist([1]) }])",
        ),
        (
            r#"convert([{}, { a = "x" }], list(object({ a = optional(any, 1) })))"#,
            r#"tolist([{ a = "1" }, { a = "x" }])"#,
        ),
        (
            "convert({}, object({ a = optional(object({ b = optional(number, 2) }), {}) }))",
            "{ a = { b = 2 } }",
        ),
        (
            r#"convert({ a = var.string }, object({ a = optional(string, "d") })).a == null"#,
            "false",
        ),
    ]);
    refused(&[
        "convert([1, true], list(any))",
        "convert([], list)",
        "convert([[true], [null]], set(set(any)))",
        "convert({ x = {}, y = { a = { k = 1 } } }, map(object({ a = optional(any, {}) })))",
        r#"convert("a", "string")"#,
    ]);
}

#[test]
fn sets_are_in_terraforms_order() {
    same(&[
        (
            "[for x in toset([10, null, 9]) : x]",
            "[9, 10, tonumber(null)]",
        ),
        (
            "toset([{ a = 9 }, { a = 10 }, { a = -1 }])[*].a",
            "tolist([-1, 10, 9])",
        ),
        (
            r#"toset([{ a = "a" }, { a = "a b" }])[*].a"#,
            r#"tolist(["a b", "a"])"#,
        ),
        ("length(toset([0.1, pow(0.1, 1)]))", "1"),
    ]);
}

#[test]
fn marks_follow_values() {
    same(&[
        (r#"true ? "a" : var.secret"#, r#"sensitive("a")"#),
        (
            r#""%{ if false }${var.secret}%{ endif }""#,
            r#"sensitive("")"#,
        ),
        ("[for x in sensitive([1]) : x]", "sensitive([1])"),
        ("toset([var.secret])", r#"sensitive(toset(["hunter2"]))"#),
        ("{ (var.secret) = 1 }", "sensitive({ hunter2 = 1 })"),
        ("[var.secret, 1][1]", "1"),
    ]);
}

#[test]
fn marks_come_off_and_go_back_by_path() {
    let value = TestScope::new()
        .value("{ a = tomap({ k = var.secret }), b = [1, sensitive([var.secret])] }");
    let (plain, paths) = value.unmark_deep_with_paths();
    let shown: Vec<String> = paths.iter().map(|(path, _)| path.to_string()).collect();
    assert_eq!(shown, [r#"a["k"]"#, "b[1]", "b[1][0]"]);
    assert!(!plain.has_marks_deep());
    assert_eq!(plain.mark_paths(&paths), value);
    assert_eq!(
        plain.mark_each([&Path::new().attr("absent")], Marks::SENSITIVE),
        plain
    );
}

#[test]
fn loops_over_unknowns_wait_but_hopeless_conditions_do_not() {
    unknown(&[
        "[for x in var.list : {}.no]",
        "{ for x in [var.string, null] : x => 1 }",
    ]);
    refused(&[
        "[for x in var.list : x if null]",
        "[for x in [] : x if {}.no]",
        "[for x in var.string : x]",
    ]);
}

#[test]
fn templates_from_strings_cannot_nest_or_read_files() {
    let render =
        |template: &str| format!(r#"[for t in ["{template}"] : templatestring(t, {{ a = "x" }})]"#);
    same(&[(&render("$${upper(a)}"), r#"["X"]"#)]);
    refused(&[
        &render("$${templatestring(a, {})}"),
        &render("$${fileexists(a)}"),
        &render("$${try(b, 1)}"),
    ]);
}

#[test]
fn json_may_repeat_a_key_only_with_one_type() {
    same(&[
        (r#"jsondecode("{\"a\":1,\"a\":2}")"#, "{ a = 2 }"),
        (r#"jsondecode("\"\\ud800\"")"#, r#""\ufffd""#),
    ]);
    refused(&[r#"jsondecode("{\"a\":null,\"a\":1}")"#]);
}

#[test]
fn references_leave_out_loop_variables_and_types() {
    let source =
        "[for x in var.a : convert(x.y[local.b], string) if data.t.n[0].id == module.m.out]";
    let found = eval::references(&syntax::parse_expression("test.tf", source).unwrap());
    let found: Vec<_> = found
        .iter()
        .map(|found| (found.subject.to_string(), found.narrow_len()))
        .collect();
    let expected = [
        ("var.a", 0),
        ("local.b", 0),
        ("data.t.n", 1),
        ("module.m", 1),
    ];
    assert_eq!(
        found,
        expected.map(|(subject, narrow)| (subject.to_owned(), narrow))
    );
}

#[test]
fn the_memo_keeps_what_instances_share_and_nothing_else() {
    let mut scope = TestScope::new().with("x.y", "[{ id = 10 }, { id = 11 }, { id = 12 }]");
    scope.memo = Some(Memo::default());
    let expr = syntax::parse_expression(
        "test.tf",
        "[for n in [100] : element(x.y[*].id, count.index) + n][0]",
    )
    .unwrap();
    for index in 0..3 {
        scope.set("count.index", index.into());
        assert_eq!(
            eval::evaluate(&expr, &scope, &mut Default::default()).unwrap(),
            Value::number(110 + index)
        );
    }
    assert_eq!(
        scope.reads.get(),
        1 + 3,
        "the resource is read once, and the index each time"
    );
}

#[test]
fn impure_calls_are_made_on_every_turn() {
    let mut scope = TestScope::new();
    scope.environment.phase = eval::functions::Phase::Apply;
    assert_eq!(
        scope.value("length(toset([for n in [1, 2, 3] : upper(uuid())]))"),
        Value::number(3)
    );
}
