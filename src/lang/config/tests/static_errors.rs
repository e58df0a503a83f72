//! The loader accepts what Terraform accepts, and points where it points.

use std::collections::BTreeSet;

use crate::diag::{Diagnostic, Diagnostics};

use crate::test_support::Project;

/// `E:main.tf:2 W:c/main.tf:1`, or `valid`.
fn places(case: &str) -> String {
    let project = Project::with_config("");
    for file in format!("main.tf --\n{case}").split("-- ") {
        let (name, content) = file.split_once(" --\n").unwrap();
        project.write(name, content);
    }
    let mut diagnostics = Diagnostics::new();
    if let Ok(config) = project.load(&mut diagnostics) {
        config.check_as_root(&mut diagnostics);
    }
    let place = |diagnostic: &Diagnostic| {
        let place = diagnostic.span.unwrap().to_string();
        format!("{}:{place}", if diagnostic.is_error() { 'E' } else { 'W' })
    };
    let places: BTreeSet<_> = diagnostics.iter().map(place).collect();
    places
        .into_iter()
        .reduce(|all, next| all + " " + &next)
        .unwrap_or("valid".into())
}

#[test]
fn recorded_places() {
    let cases: Vec<_> = include_str!("static_errors.txt")
        .split("\n== ")
        .skip(1)
        .collect();
    assert!(cases.len() > 100);
    let mut mismatches = String::new();
    for case in cases {
        let (expected, case) = case.split_once('\n').unwrap();
        let found = places(case);
        if found != expected {
            mismatches += &format!("expected {expected}, found {found}:\n{case}\n");
        }
    }
    assert!(mismatches.is_empty(), "{mismatches}");
}
