//! Each limit is refused by name.

use crate::test_support::TestScope;

/// A scope in which `local.last` is `step` applied to `first` again and again, for as long as that is allowed.
fn grow(first: &str, step: &str) -> String {
    let mut scope = TestScope::new().with("local.last", first);
    for _ in 0..1000 {
        match scope.evaluate(step) {
            Ok(value) => scope.set("local.last", value),
            Err(errors) => return errors.to_string(),
        }
    }
    panic!("{step} met no limit");
}

#[test]
fn values_cannot_grow_without_end() {
    for (first, step, limit) in [
        ("1", "[local.last]", "nesting limit"),
        (
            "1",
            "{ a = local.last, b = local.last }",
            "value size limit",
        ),
        (
            "\"x\"",
            r#""${local.last}${local.last}""#,
            "string size limit",
        ),
        ("10", "local.last * local.last", "number magnitude limit"),
        ("0.1", "local.last * local.last", "number magnitude limit"),
    ] {
        let message = grow(first, step);
        assert!(message.contains(limit), "{step}: {message}");
    }
}

#[test]
fn oversized_text_is_refused_when_read() {
    let brackets = format!(r#"jsondecode("{}{}")"#, "[".repeat(300), "]".repeat(300));
    for (source, limit) in [
        (r#""1e999999999" + 1"#, "number magnitude limit"),
        (&brackets, "nesting limit"),
    ] {
        assert!(
            TestScope::new().errors(source).to_string().contains(limit),
            "{limit}"
        );
    }
}

#[test]
fn runaway_loops_are_refused_before_they_run_even_inside_try() {
    let source = "try([for a in range(1000) : [for b in range(1000) : [for c in range(1000) : a + b + c]]], 0)";
    let errors = TestScope::new().errors(source);
    assert_eq!(errors.len(), 1);
    assert!(errors[0].detail.contains("iteration limit"));
}
