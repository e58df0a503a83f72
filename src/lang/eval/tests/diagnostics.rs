//! What errors say, and what they keep to themselves.

use crate::test_support::TestScope;

fn scope() -> TestScope {
    TestScope::new()
        .with("local.server", r#"{ name = "web", ports = [80] }"#)
        .with(
            "local.vault",
            r#"sensitive({ hunter2 = "hunter2", again = "hunter2" })"#,
        )
}

#[test]
fn independent_errors_come_together_and_none_follows_from_another() {
    let errors =
        scope().errors("[upper(local.server.nmae), local.server.ports[3] + 1, lenght([])]");
    let places: Vec<String> = errors
        .iter()
        .map(|error| error.span.unwrap().text())
        .collect();
    assert_eq!(places, [".nmae", "[3]", "lenght"]);
    assert_eq!(errors[0].help.as_deref(), Some(r#"Did you mean "name"?"#));
    assert_eq!(errors[2].help.as_deref(), Some(r#"Did you mean "length"?"#));
}

#[test]
fn an_error_shows_the_values_that_took_part() {
    let errors = scope().errors("[for n in [0, 5, 6] : local.server.ports[n]]");
    assert_eq!(errors.len(), 1, "later turns repeat nothing");
    let notes: Vec<String> = errors[0]
        .values
        .iter()
        .map(|note| format!("{} {}", note.traversal, note.statement))
        .collect();
    assert_eq!(
        notes,
        ["local.server.ports is a tuple with 1 element", "n is 5"]
    );
}

#[test]
fn a_failed_try_gives_every_reason() {
    let errors = scope().errors("try(local.server.a, local.server.ports[1])");
    assert!(
        errors[0].detail.contains(r#"no attribute "a""#)
            && errors[0].detail.contains("no element 1")
    );
}

#[test]
fn try_does_not_hide_a_reference_to_nothing() {
    assert_eq!(
        scope().errors("try(local.absent, 1)")[0].summary,
        "Undeclared local.absent"
    );
}

#[test]
fn differing_branches_name_the_attribute() {
    let errors = scope().errors("true ? { a = 1, b = { c = [] } } : { a = 2, b = { c = true } }");
    assert!(
        errors[0]
            .detail
            .contains(r#"in the attribute "b", in the attribute "c""#),
        "{errors}"
    );
}

#[test]
fn no_error_gives_a_secret_away() {
    for source in [
        "var.secret + 1",
        "local.server[var.secret]",
        "local.server.ports[var.secret]",
        "local.vault.hunter",
        "convert(local.vault, map(number))",
        "true ? local.vault : { again = [] }",
        "[for k, v in local.vault : tonumber(v)]",
        "[for k, v in local.vault : local.server[v]]",
        "[for k, v in local.vault : { (v) = 1 }.hunter]",
        "{ for k, v in local.vault : v => k }",
        r#"[for t in ["$${{}[again]}"] : templatestring(t, local.vault)]"#,
        "try(tonumber(var.secret), local.server[var.secret])",
    ] {
        let shown = format!("{:?}", scope().errors(source));
        assert!(!shown.contains("hunter2"), "{source}: {shown}");
    }
}
