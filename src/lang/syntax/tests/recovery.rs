//! A file reports one error for each broken top-level item, and none that only follows from another.

use crate::diag::Code;
use crate::syntax;

fn error_lines(file: &str) -> Vec<usize> {
    let errors = syntax::parse_file("main.tf", file.as_bytes()).unwrap_err();
    assert!(errors.iter().all(|error| error.code == Code::Syntax));
    errors
        .iter()
        .map(|error| error.span.unwrap().start_position().line)
        .collect()
}

const GOOD: &str =
    "resource \"a\" \"b\" {\n  x = <<EOT\n}\nserver {\n  it's\nEOT\n  inner {\n    y = 1\n  }\n}\n";

/// A broken item, and the line of its error.
const BROKEN: [(&str, usize); 12] = [
    ("output \"a\" {\n  value = 1 +\n}\n", 2),
    ("output \"a\" {\n  value = 1\n", 1),
    ("output \"a\" {\n  value = 1\n}\n}\n", 4),
    ("output \"a\" {\n  value = 1\n  }\n  other = 2\n}\n", 5),
    ("output \"a\" {\n  value = [1,\n  other = 2\n}\n", 4),
    (
        "output \"a\" {\n  value = \"open\n  inner {\n    y = 1\n  }\n}\n",
        2,
    ),
    (
        "output \"a\" {\n  value = 'x'\n  text = <<END\n}\nserver {\nit's\nEND\n}\n",
        2,
    ),
    ("output \"a\" {\n  value = <<NEVER\nit's\n}\n", 2),
    ("output \"a\"\n{\n  value = 1\n}\n", 1),
    ("output \"a\" {\n  value = 1\n  value = 2\n}\n", 3),
    ("output \"a {\n  value = 1\n}\n", 1),
    ("output \"a\" {\n  value = f(1 2)\n  other = ]\n}\n", 3),
];

#[test]
fn any_two_broken_blocks_give_two_errors() {
    for (first, first_line) in BROKEN {
        for (second, second_line) in BROKEN {
            // One block's extra brace closes a block before it that lacks one, which is valid syntax.
            let open_braces =
                |text: &str| text.matches('{').count().cmp(&text.matches('}').count());
            if open_braces(first).is_gt() && open_braces(second).is_lt() && !second.contains("<<") {
                continue;
            }
            let before_second = format!("{GOOD}{first}\n# it's a comment\n{GOOD}");
            let file = format!("{before_second}{second}{GOOD}");
            let first_line = GOOD.lines().count() + first_line;
            let second_line = before_second.lines().count() + second_line;
            assert_eq!(error_lines(&file), [first_line, second_line], "{file}");
        }
    }
}

#[test]
fn each_broken_attribute_of_a_variables_file_is_reported() {
    assert_eq!(
        error_lines("a = \"x\nb = 1\nc = [1 2]\nd = [\n  1,\ne = 2\nb = 3\n"),
        [1, 3, 4, 7]
    );
}

#[test]
fn the_rest_of_a_broken_item_gives_no_errors() {
    assert_eq!(error_lines("a = 1 +\n  b +\n  2\n"), [1]);
    assert_eq!(
        error_lines("a {\nx = \"open\ninner {\nx = 1\n}\nx = 2\nx = 3\n}\n"),
        [2]
    );
    assert_eq!(error_lines("a {\n}\n/* open\nit's\nb {\n"), [3]);
}

#[test]
fn a_file_of_nothing_but_errors_is_cut_short() {
    assert_eq!(error_lines(&"block {\n  a = 1\n".repeat(5000)).len(), 200);
}
