//! The canonical layout.

use crate::syntax;

fn format(text: &str) -> String {
    String::from_utf8(syntax::format("main.tf", text.as_bytes()).unwrap()).unwrap()
}

/// The second file is what `terraform fmt` 1.15.5 makes of the first.
#[test]
fn the_layout_is_terraforms() {
    assert_eq!(
        format(include_str!("layout/before.hcl")),
        include_str!("layout/after.hcl")
    );
}

#[test]
fn line_endings_stay_and_a_byte_order_mark_goes() {
    assert_eq!(
        format("\u{feff}a=1\r\nbb={\r\nx=1 # c\r\n}"),
        "a = 1\r\nbb = {\r\n  x = 1 # c\r\n}"
    );
}

/// Terraform drops such a label, and breaks such an expression.
#[test]
fn the_meaning_comes_before_terraforms_layout() {
    assert_eq!(format("b \"a$b\" {}\n"), "b \"a$b\" {}\n");
    assert_eq!(format("a = \"${(x)+\n(y)}\"\n"), "a = ((x) +\n(y))\n");
}
