//! Rounds that would never end.

use super::{ROUNDS, project};
use crate::support::Sandbox;

#[test]
fn rounds_that_only_repeat_a_change_end() {
    let (sandbox, _fake) = project(
        r#"resource "terraform_data" "always" { input = timestamp() }
        resource "terraform_data" "never" { count = length(terraform_data.always.output) }"#,
    );
    (sandbox.fails(ROUNDS).stdout_has("This is round 2"))
        .never_says("round 3")
        .stderr_has("terraform_data.never[*]: its instances are not known");
}

#[test]
fn rounds_end_although_each_has_new_keys() {
    // Each apply adds a character to the file, and so gives the next plan another key.
    let growing = r#"resource "terraform_data" "a" {
          for_each = toset([file("n")])
          provisioner "local-exec" { command = "printf x >> n" }
        }
        resource "terraform_data" "never" { count = length(timestamp()) }"#;
    let dependent = r#"
        resource "terraform_data" "b" {
          for_each   = toset([file("n")])
          depends_on = [terraform_data.never]
        }"#;
    for config in [growing.to_owned(), format!("{growing}{dependent}")] {
        let sandbox = Sandbox::with_config(&config);
        sandbox.write("n", "x");
        (sandbox.fails(ROUNDS).never_says("round 5")).stderr_has("The rounds make no progress");
    }
}
