//! Each place where hcl-rs alone would misread or refuse a file.

use crate::syntax::{self, address};

use crate::test_support::{attribute, refusal, value};

#[track_caller]
fn reads(source: &str, expected: &str) {
    assert_eq!(
        attribute("main.tf", format!("a = {source}\n")),
        value(expected),
        "{source}"
    );
}

#[track_caller]
fn refuses(file: impl AsRef<[u8]>, expected: &str) {
    let message = refusal("main.tf", file);
    assert!(message.contains(expected), "{message}");
}

#[test]
fn escapes_apply_inside_directives() {
    reads(
        r#""%{if true}a\nb%{endif}%{for x in [1]}\"\u00e9%{endfor}""#,
        r#""a\nb\"é""#,
    );
}

#[test]
fn indented_heredocs_dedent_directive_bodies() {
    reads(
        "<<-E\n  a\n  %{if true}\n    b\n  %{endif}\n  E",
        r#""a\n\n  b\n\n""#,
    );
}

#[test]
fn blank_heredoc_lines_neither_set_nor_lose_indentation() {
    reads("<<-E\n    a\n  \n    b\n    E", r#""a\n  \nb\n""#);
}

#[test]
fn heredocs_keep_carriage_returns() {
    reads("<<-E\r\n  a\r\n  b\r\n  E\r", r#""a\r\nb\r\n""#);
}

#[test]
fn a_line_that_only_starts_with_the_marker_is_text() {
    reads("<<E\nE x\nE.x\nE=1\nE", r#""E x\nE.x\nE=1\n""#);
}

#[test]
fn a_strip_marker_trims_one_line_of_a_heredoc() {
    reads("<<E\na\n\n${~1~}\n\nb\nE", r#""a\n1\nb\n""#);
    reads(
        "<<-E\n  %{if true~}\n    b\n  %{endif}\n  E",
        r#""    b\n\n""#,
    );
}

#[test]
fn numbers_keep_every_digit() {
    for digits in [
        "18446744073709551616",
        "0.12345678901234567890123",
        "-0",
        &format!("1{}", "0".repeat(310)),
    ] {
        assert_eq!(value(&format!("tostring({digits})")), digits.into());
    }
    reads(
        "[1e-400 > 0, 1e400 > 1e399, - 0.10, 1.e2]",
        "[true, true, 0 - 0.1, 100]",
    );
}

#[test]
fn a_minus_sign_binds_looser_than_a_splat() {
    assert!(crate::test_support::error("-1[*]").contains("number"));
}

#[test]
fn keywords_are_names_as_keys() {
    reads("{ null = 1, true = 2 }", r#"{ "null" = 1, "true" = 2 }"#);
}

#[test]
fn the_last_of_a_repeated_key_wins() {
    reads("{a=1, a=2}", "{a=2}");
}

#[test]
fn splats_take_the_right_steps() {
    let s = "[{a=[1,2]},{a=[3,4]}]";
    reads(
        &format!("[{s}.*.a[0], {s}[*].a[0], {s}.*.a.0]"),
        "[[1,2],[1,3],[1,3]]",
    );
}

#[test]
fn line_breaks_are_ignored_inside_brackets() {
    reads("{for k, v in {x=true} : k => v ? # why\n 1 :\n 2}", "{x=1}");
    reads("[for\r\nx in true ?\n [1] :\n [2] : x]", "[1]");
    reads("\"%{if true &&\n true}y%{endif}\"", r#""y""#);
    reads("(!\ntrue)", "false");
}

#[test]
fn line_breaks_end_object_items_and_attributes() {
    reads("{a=[1]\n-1=2}", r#"{a=[1], "-1"=2}"#);
    refuses("a = [1]\n+ 1\n", "main.tf:2: Invalid syntax");
    refuses(
        "b {\na = [1]\n+ 1\n}",
        "main.tf:2: Line break in an expression",
    );
    refuses("a = {\n  b =\n  1\n}\n", "main.tf:2: Invalid object");
}

#[test]
fn rare_spellings_are_read() {
    reads("[4, 5].01 # lone \r return", "5");
    reads("{ true ? \"x\" : \"y\" : 1 }", "{x=1}");
}

#[test]
fn what_only_hcl_rs_would_accept_is_refused() {
    refuses("a = \"x\ny\"\n", "main.tf:1: Unclosed string");
    refuses("a = x.0.1\n", "Invalid index");
    refuses("a = [for x inlist : x]\n", "space after the keyword");
}

#[test]
fn files_read_as_people_save_them() {
    for file in [
        &b"\xef\xbb\xbfa = \"x\""[..],
        b"# caf\xe9\r\n\ta\t=\t\"x\"\r\n",
        b"a = trimspace(<<E\nx\nE\n)",
    ] {
        assert_eq!(attribute("main.tf", file), "x".into());
    }
    assert_eq!(attribute("main.tf", "a = <<E\nx\nE"), "x\n".into());
}

#[test]
fn other_encodings_are_refused_by_name() {
    refuses(
        b"\na = \"caf\xe9\"\n",
        "main.tf:2: Invalid character encoding",
    );
    refuses(b"\xff\xfea\0", "UTF-16");
    refuses(b"a\0=\x001\0", "UTF-16");
}

#[test]
fn errors_name_the_place_and_the_cause() {
    refuses("b {\n  a = 1\n", "main.tf:1: Unclosed bracket");
    refuses("a = [\n  f(1]\n", "The `(` on line 2 must be closed");
    refuses("a = 1\na = 2\n", "main.tf:2: Duplicate argument");
    refuses(
        "a =\n",
        "Expected an expression, but found the end of the line",
    );
    refuses("a = [1 2]\n", "Expected a comma or `]`, but found a number");
    refuses("a = { b = 1 c = 2 }\n", "between items");
    refuses("a = 'x'\n", "double quotes");
    refuses("a = \"\\d\"\n", "Invalid escape sequence");
    refuses("a = \"%{if x}y\"\n", "endif");
    refuses("a = <<E\nx\n", "No line that holds only `E`");
}

#[test]
fn errors_say_what_was_expected() {
    for (file, expected) in [
        (
            "a = x.\n",
            "an attribute name, but found the end of the line",
        ),
        ("a = f(1 2)\n", "a comma or `)`, but found a number"),
        ("a = { b = 1 2 }\n", "a comma, a line break or `}`"),
        ("a = x ? 1\n", "`:` and a second result"),
        ("a = 1 2\n", "the end of the line, but found a number"),
        ("a = \"${1 2}\"\n", "`}`, but found a number"),
        ("a = [for x list : x]\n", "the form `[for NAME in"),
        ("a\n", "`=` for an argument"),
        ("b { x = 1, y = 2 }\n", "`}`, as a block on one line"),
        ("b {\n  1\n}\n", "an argument or a block"),
        ("b {} c {}\n", "the end of the line, but found `c`"),
    ] {
        refuses(file, &format!("Expected {expected}"));
    }
    refuses(
        "b {\n  a = x !y\n}\n",
        "main.tf:2: Invalid syntax: The value of `a`",
    );
    refuses(
        "b {\n  a = 1\n  a = 2\n}\n",
        "main.tf:3: Duplicate argument",
    );
}

#[test]
fn large_objects_are_read_whole() {
    let items: String = (0..20_000).map(|n| format!("k{n} = {n}\n")).collect();
    assert_eq!(
        attribute("main.tf", format!("a = {{\n{items}}}")).count(),
        Some(20_000)
    );
}

#[test]
fn spans_point_into_the_source() {
    let body = syntax::parse_file(
        "main.tf",
        "é \"x\" y {\n  a = { b = <<E\nq\nE\n  }\n}\n".as_bytes(),
    )
    .unwrap();
    let block = &body.blocks[0];
    assert_eq!(block.header_span.text(), "é \"x\" y");
    let item = &block.body.attributes[0].value.as_object().unwrap()[0];
    assert_eq!(
        (item.key.span.text(), item.value.span.text()),
        ("b".into(), "<<E\nq\nE".into())
    );
}

#[test]
fn addresses_read_back_as_written() {
    for text in [
        "module.a",
        "module.a[0].module.b[\"x\"].data.t.n[1]",
        "t.n",
        "null.n",
        "ephemeral.t.n",
    ] {
        assert_eq!(address::parse_target(text).unwrap().to_string(), text);
    }
    for text in ["t", "module", "t.n.id", "t.n[1.5]", "t.n[x]", "t.n[*]", ""] {
        assert!(address::parse_target(text).is_err(), "{text}");
    }
    assert!(address::parse_resource_instance("module.a").is_err());
}

#[test]
fn open_text_is_unfinished_but_broken_text_is_not() {
    assert!(
        ["[1,\n", "<<E\nx\n", "1 /* c\n", "\"${\n"]
            .into_iter()
            .all(syntax::is_unfinished)
    );
    assert!(
        !["[1]\n", "[1)\n", "\"x\n"]
            .into_iter()
            .any(syntax::is_unfinished)
    );
}
