//! The longest and deepest text that is accepted, on a small stack.

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::eval;
use crate::syntax::{self, ParseCache};
use crate::test_support::random::seeded;
use crate::test_support::{Functions, attribute, on_small_stack, refusal, value};

fn wrapped(open: &str, inside: &str, close: &str, times: usize) -> String {
    format!("{}{inside}{}", open.repeat(times), close.repeat(times))
}

/// Parses, moves, formats, searches, evaluates and drops the expression.
#[track_caller]
fn gives(text: &str, expected: &str) {
    let file = format!("a = {text}\n");
    let mut cache = ParseCache::default();
    cache
        .parse_file("main.tf", file.as_bytes())
        .unwrap_or_else(|errors| panic!("{errors}"));
    let body = cache.parse_file("moved.tf", file.as_bytes()).unwrap();
    let expr = &body.attributes[0].value;
    assert_eq!(expr.span.text(), text);
    assert!(eval::references(expr).is_empty());
    assert_eq!(
        Functions::default().value_of(expr).unwrap(),
        value(expected)
    );
    syntax::format("main.tf", file.as_bytes()).unwrap();
}

#[test]
fn long_chains_are_read() {
    on_small_stack(|| {
        gives(&wrapped("1 + ", "1", "", 10_000), "10001");
        gives(&wrapped("true && ", "false", "", 10_000), "false");
        gives(&wrapped("false ? 1 : ", "2", "", 10_000), "2");
        gives(&wrapped("true ? ", "1", " : 2", 10_000), "1");
        gives(&wrapped("!", "true", "", 9_999), "false");
    });
}

#[test]
fn deep_brackets_are_read() {
    on_small_stack(|| {
        for (open, close) in [
            ("(", ")"),
            ("abs(", ")"),
            ("[", "][0]"),
            ("{ a = ", " }.a"),
            ("\"${", "}\""),
            ("(false ? 0 : ", ")"),
            ("[for x in [", "] : x][0]"),
        ] {
            let levels = if open.contains("for") { 128 } else { 256 };
            gives(&wrapped(open, "1", close, levels), "1");
        }
        gives(
            &format!("\"{}\"", wrapped("%{if true}", "x", "%{endif}", 62)),
            "\"x\"",
        );
        gives(&format!("length(1{})", "[*]".repeat(64)), "1");
        let deep = format!("a = {}\n", wrapped("[", "1", "]", 200));
        syntax::parse_file("main.tf", wrapped("b {\n", &deep, "}\n", 48).as_bytes()).unwrap();
        syntax::parse_file("main.tf", wrapped("b {\n", "a = 1\n", "}\n", 64).as_bytes()).unwrap();
        let json = format!("{{\"a\": {}}}", wrapped("[", "1", "]", 255));
        assert_eq!(attribute("main.tf.json", json).depth(), 255);
    });
}

#[test]
fn a_long_chain_can_stand_wherever_an_expression_can() {
    let sum = wrapped("1 + ", "0", "", 200);
    for (text, expected) in [
        ("[for x in [SUM] : x + SUM if -x < SUM]", "[400]"),
        (
            "{ for k, v in { (SUM) = SUM } : k => SUM... }",
            "{ 200 = [200] }",
        ),
        (
            "{\n  a = SUM # comment\n  b : true ? SUM : 0\n}",
            "{ a = 200, b = 200 }",
        ),
        ("\"${~ SUM ~}%{ if (SUM) > 0 }y%{ endif }\"", "\"200y\""),
        ("<<E\n${SUM}\nE", "\"200\\n\""),
        ("core::max(\n  SUM /* c */\n  + 1,\n  [SUM]...\n)", "201"),
        ("[{ a = [5] }].*.a.0[SUM - 200] + SUM", "205"),
    ] {
        gives(&text.replace("SUM", &sum), expected);
    }
    assert_eq!(value(&format!(" {sum} ")), 200.into());
    syntax::parse_template("file", &format!("a ${{{sum}}} b")).unwrap();
}

fn any_chain(random: &mut StdRng) -> String {
    let mut text = String::new();
    for _ in 0..random.random_range(12..30) {
        text += ["a", "-b.c", "!f(1)", "(x || 2)", "- -y[0]", "\"s\"", "-1"]
            .choose(random)
            .unwrap();
        text += [
            " + ",
            " - ",
            " * ",
            " / ",
            " % ",
            " < ",
            " >= ",
            " == ",
            " != ",
            " && ",
            " || ",
            " ? p + q : ",
        ]
        .choose(random)
        .unwrap();
    }
    text + "z"
}

#[test]
fn a_lifted_chain_has_the_tree_that_the_parser_gives_it() {
    let identity = regex::Regex::new(r"ExprId\(\d+\)").unwrap();
    let first_item = |text: &str| {
        let tuple = syntax::parse_expression("main.tf", text).unwrap();
        identity
            .replace_all(&format!("{:?}", tuple.as_list().unwrap()[0]), "")
            .into_owned()
    };
    let too_long = wrapped("1 + ", "0", "", 200);
    let mut random = seeded(1);
    for _ in 0..100 {
        let chain = any_chain(&mut random);
        assert_eq!(
            first_item(&format!("[{chain}]")),
            first_item(&format!("[{chain}, {too_long}]")),
            "{chain}"
        );
    }
}

#[test]
fn more_than_that_is_refused_by_name() {
    on_small_stack(|| {
        let long = wrapped("1 + ", "1", "", 6_000);
        for (text, limit) in [
            ("[".repeat(100_000), "256 levels"),
            (wrapped("x ? 1 : ", "1", "", 10_001), "10000 operators"),
            (wrapped("1 + ", "1", "", 100_000), "10000 operators"),
            (wrapped("!", "x", "", 100_000), "10000 operators"),
            (format!("({long}) + {long}"), "10000 operators"),
            (wrapped("", "x", "[*]", 100_000), "64 levels"),
            (
                format!("\"{}\"", wrapped("%{if x}", "", "%{endif}", 65)),
                "64 levels",
            ),
            (format!("{long} +"), "Expected an expression"),
            (format!("{long} + f(1 2)"), "Expected a comma or `)`"),
        ] {
            let message = refusal("main.tf", format!("a = {text}\n"));
            assert!(message.contains(limit), "{limit}: {message}");
        }
        assert!(refusal("main.tf", wrapped("b {\n", "", "}\n", 65)).contains("64 levels"));
        let crowded = wrapped("b {\n", "a = [[[1]]]\n", "}\n", 63);
        assert!(refusal("main.tf", crowded).contains("63 of the 64 levels"));
    });
}
