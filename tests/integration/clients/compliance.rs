//! terraform-compliance, which reads one line of JSON.

use super::PLANWALK;
use crate::support::{Output, Sandbox, tools};

const CONFIG: &str = r#"
variable "input" {}
resource "terraform_data" "bucket" { input = var.input }
"#;

const FEATURE: &str = "\
Feature: Buckets
  Scenario: Buckets are private
    Given I have terraform_data defined
    Then it must contain input
    And its value must be private
";

fn check(input: &str) -> Output {
    let mut sandbox = Sandbox::with_config(CONFIG);
    let terraform = sandbox.put_on_path("terraform", PLANWALK);
    let temporary = sandbox.outside("home");
    sandbox.env("TMPDIR", temporary);
    sandbox.write("features/buckets.feature", FEATURE);
    sandbox.ok(&format!("plan -out=tfplan -var input={input}"));
    let shown = Sandbox::finish(sandbox.program(terraform).args(["show", "-json", "tfplan"]));
    sandbox.write("plan.json", shown.exits(0).stdout);
    Sandbox::finish(
        sandbox
            .program(tools::require("terraform-compliance"))
            .args(["--no-ansi", "-f", "features", "-p", "plan.json"]),
    )
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_plan_that_complies_passes() {
    check("private")
        .exits(0)
        .stdout_has("1 scenarios (1 passed)");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_plan_that_does_not_comply_fails_and_the_resource_is_named() {
    check("public")
        .exits(1)
        .stdout_has("1 scenarios (0 passed, 1 failed)")
        .stdout_has("terraform_data.bucket");
}
