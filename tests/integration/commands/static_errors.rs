//! The loader accepts what Terraform accepts, and points where it points.

use std::collections::BTreeSet;
use std::path::Path;

use planwalk_lang::addr::Provider;
use planwalk_lang::config::{self, Installed, LoadOptions, RawInputs};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

use crate::support::Sandbox;

/// `E:main.tf:2 W:c/main.tf:1`, or `valid`.
fn places(case: &str) -> String {
    let sandbox = Sandbox::new();
    for file in format!("main.tf --\n{case}").split("-- ") {
        let (name, content) = file.split_once(" --\n").unwrap();
        sandbox.write(name, content);
    }
    let options = LoadOptions {
        dir: &sandbox.dir(),
        host: &|_, _| Provider::TERRAFORM_HOST,
        inputs: &RawInputs::default(),
    };
    let mut diagnostics = Diagnostics::new();
    if let Some(config) = config::load(
        &options,
        &mut Installed::new(Path::new("absent")),
        &mut diagnostics,
    ) {
        config.check_as_root(&mut diagnostics);
    }
    let place = |diagnostic: &Diagnostic| {
        let place = diagnostic.span.unwrap().to_string();
        let place = Path::new(&place)
            .strip_prefix(options.dir)
            .unwrap()
            .display();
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
    let mut faults = String::new();
    for case in cases {
        let (expected, case) = case.split_once('\n').unwrap();
        let found = places(case);
        if found != expected {
            faults += &format!("expected {expected}, found {found}:\n{case}\n");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}
