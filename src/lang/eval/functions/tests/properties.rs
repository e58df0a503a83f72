//! Seeded random tests.

use crate::eval::functions::{self, FunctionContext, Phase};
use crate::syntax::{self, write};
use crate::value::{Value, quote};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::test_support::function_context;
use crate::test_support::{Functions, value};

struct Random(StdRng);

impl Random {
    fn new() -> Random {
        Random(StdRng::seed_from_u64(1))
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices.choose(&mut self.0).unwrap()
    }

    fn text(&mut self, pieces: &[&str], most: usize) -> String {
        (0..self.0.random_range(0..=most))
            .map(|_| self.pick(pieces))
            .collect()
    }

    /// In a shape, `@` is an expression, `_` is optional space and `¶` may also break the line.
    fn expression(&mut self, depth: usize) -> String {
        const LEAVES: &[&str] = &[
            "1",
            "-_2.5",
            "true",
            "\"é $${x}\"",
            "[_]",
            "{_}",
            "(<<-E\n  a\n   b\n  E\n)",
        ];
        const SHAPES: &[&str] = &[
            "[¶@¶,¶@¶]",
            "{¶a_=_@_\n_\"b c\"_:_@_,¶long_=_@¶}",
            "(¶@¶==¶@¶)",
            "\"${¶@¶}\"",
            "\"a ${~¶jsonencode(@)¶} %{_if true_}b%{_endif_~} \"",
            "[¶for k_,_v in_[@]_:¶v¶]",
            "{¶for v in_[@]_:¶1_=>_v_...¶}",
            "[@]_[_0_]",
            "core_::_length_(¶[@]¶)_-_-_1",
            "(¶!_false¶?¶@¶:¶null¶)",
        ];
        let shape = self.pick(if depth == 0 { LEAVES } else { SHAPES });
        let pieces = shape.chars().map(|c| match c {
            '@' => {
                let depth = self.0.random_range(0..depth);
                self.expression(depth)
            }
            '_' => self.pick(&["", "", " ", "\t  ", " /* c */ "]).into(),
            '¶' => self.pick(&["", "", " ", "\n", "\r\n\t", " # c\n"]).into(),
            _ => c.into(),
        });
        pieces.collect()
    }
}

#[test]
fn formatting_is_idempotent_and_keeps_the_meaning() {
    let mut random = Random::new();
    let meaning = |file: &[u8]| {
        let body = syntax::parse_file("main.tf", file)
            .unwrap_or_else(|e| panic!("{e}{}", file.escape_ascii()));
        let values = body.blocks[0]
            .body
            .attributes
            .iter()
            .map(|a| Functions::default().value_of(&a.value).unwrap());
        values.collect::<Vec<_>>()
    };
    for _ in 0..400 {
        // As in Terraform, each run unwraps one layer of "${ }", so there is at most one.
        let mut expression = || {
            std::iter::repeat_with(|| random.expression(3))
                .find(|e| e.matches("\"${").count() < 2)
                .unwrap()
        };
        let file = format!(
            "b x{{\na={}\nlonger ={} # note\n}}\n",
            expression(),
            expression()
        );
        let formatted =
            syntax::format("main.tf", file.as_bytes()).unwrap_or_else(|e| panic!("{e}{file}"));
        assert_eq!(meaning(&formatted), meaning(file.as_bytes()), "{file}");
        assert_eq!(
            syntax::format("main.tf", &formatted)
                .unwrap()
                .escape_ascii()
                .to_string(),
            formatted.escape_ascii().to_string()
        );
    }
}

#[test]
fn damaged_text_gives_a_placed_error_or_formats() {
    const DAMAGE: &[&str] = &[
        "", "\"", "{", "}", "${", "%{", "<<E\n", "\nE\n", "\\", "é", "=", ",", ":", ".", "\n", "#",
        "~", "for ", "1", "-",
    ];
    let mut random = Random::new();
    for _ in 0..3000 {
        let mut file = format!("a = {}\n", random.expression(2));
        let at = file.floor_char_boundary(random.0.random_range(0..file.len()));
        let end = file.floor_char_boundary(at + random.0.random_range(0..3));
        file.replace_range(at..end, random.pick(DAMAGE));
        match syntax::format("main.tf", file.as_bytes()) {
            Ok(formatted) => assert!(syntax::parse_file("main.tf", &formatted).is_ok(), "{file}"),
            Err(errors) => assert!(
                file.get(errors[0].span.unwrap().range()).is_some(),
                "{file}"
            ),
        }
    }
}

#[test]
fn encodings_round_trip() {
    const PIECES: &[&str] = &[
        "a",
        "word word ",
        " ",
        "\n",
        "\t",
        "\"",
        "\\",
        "${",
        "$",
        "%{",
        "é",
        "😀",
        ": ",
        "#",
        "\r",
        "+",
    ];
    let mut random = Random::new();
    for _ in 0..200 {
        let [key, short, long] = [4, 6, 80].map(|most| quote(&random.text(PIECES, most)));
        let object = format!("{{ {key} = [{short}, {{ a = {long} }}], z = 1 }}");
        assert_eq!(
            value(&format!("yamldecode(yamlencode({object}))")),
            value(&object)
        );
        assert_eq!(value(&write::expression(&value(&object))), value(&object));
        assert_eq!(
            value(&format!(
                "urldecode(urlencode(base64gunzip(base64gzip({long}))))"
            )),
            value(&long)
        );
    }
}

/// Whether `known` is one of the values that `partial` could turn out to be.
fn fits(partial: &Value, known: &Value) -> bool {
    match partial.refinements() {
        Some(promised) => !promised.excludes(known),
        None if partial.is_wholly_known() => {
            partial
                .unmark_deep()
                .0
                .known_equality(&known.unmark_deep().0)
                == Some(true)
        }
        None if partial.length().is_unknown() => true,
        None => {
            partial.count() == known.count()
                && partial
                    .children()
                    .zip(known.children())
                    .all(|(p, k)| fits(p, k))
        }
    }
}

#[test]
fn an_unknown_argument_never_contradicts_the_known_result() {
    // `?` is the string "a", known or not.
    const ARGUMENTS: &[&str] = &[
        "?",
        "\"x-${?}\"",
        "length(?)",
        "? == \"a\"",
        "[?, \"a\"]",
        "[[?], []]",
        "split(\",\", ?)",
        "toset([?, \"a\"])",
        "{ a = ? }",
        "{ (?) = [?] }",
        "tomap({ b = ? })",
        "[length(?), 2]",
        "[? == \"a\"]",
        "\"a\"",
        "\"\"",
        "\"%s\"",
        "0",
        "1",
        "-1",
        "1e30",
        "1 / 0",
        "null",
        "[]",
        "[null]",
        "[\"a\"]",
        "{}",
        "\"10.0.0.0/8\"",
        "\"::/0\"",
        "\"é[(\\\\\"",
    ];
    let scope = Functions(FunctionContext {
        phase: Phase::Plan,
        ..function_context()
    });
    let mut random = Random::new();
    for function in functions::all().filter(|function| function.pure) {
        for _ in 0..100 {
            let extra = if function.variadic.is_some() {
                random.0.random_range(0..3)
            } else {
                0
            };
            let arguments: Vec<_> = (0..function.parameters.len() + extra)
                .map(|_| random.pick(ARGUMENTS))
                .collect();
            let call = format!("{}({})", function.name, arguments.join(", "));
            if let Ok(known) = scope.evaluate(&call.replace('?', "\"a\"")) {
                let partial = scope
                    .evaluate(&call.replace('?', "var.x"))
                    .unwrap_or_else(|e| panic!("{call}: {e}"));
                assert!(
                    fits(&partial, &known),
                    "{call}: {partial:?} became {known:?}"
                );
            }
        }
    }
}
