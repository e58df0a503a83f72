//! Terragrunt, which reads the version, exit codes, outputs and saved plans.

use serde_json::Value;

use super::PLANWALK;
use crate::support::{Output, Sandbox, tools};

const NETWORK: &str = r#"
resource "terraform_data" "network" { input = "net-1" }
output "id" { value = terraform_data.network.output }
"#;

const APP: &str = r#"
variable "network" { type = string }
resource "terraform_data" "app" { input = var.network }
output "network" { value = terraform_data.app.output }
"#;

const APP_UNIT: &str = r#"
terraform_version_constraint = "~> 1.15.0"
dependency "network" {
  config_path                             = "../network"
  mock_outputs                            = { id = "mock" }
  mock_outputs_allowed_terraform_commands = ["init", "plan", "show"]
}
inputs = { network = dependency.network.outputs.id }
"#;

fn two_units(name: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.put_on_path(name, PLANWALK);
    let temporary = sandbox.outside("home");
    sandbox
        .env("TG_TF_PATH", name)
        .env("TG_NON_INTERACTIVE", "true")
        .env("TG_NO_COLOR", "true")
        .env("TMPDIR", temporary)
        .write("network/main.tf", NETWORK)
        .write("network/terragrunt.hcl", "")
        .write("app/main.tf", APP)
        .write("app/terragrunt.hcl", APP_UNIT);
    sandbox
}

fn terragrunt(sandbox: &Sandbox, arguments: &str) -> Output {
    let mut command = sandbox.program(tools::require("terragrunt"));
    Sandbox::finish(command.args(arguments.split(' ')))
}

fn a_stack_lives_through(name: &str) {
    let sandbox = two_units(name);
    let run = |arguments: &str| terragrunt(&sandbox, &format!("run {arguments}"));
    let network_of_app = || run("--working-dir app -- output -raw network").exits(0);

    run("--all --out-dir plans --json-out-dir plans -- plan -detailed-exitcode").exits(2);
    let plan: Value = serde_json::from_str(&sandbox.read("plans/app/tfplan.json")).unwrap();
    assert_eq!(
        plan["resource_changes"][0]["change"]["after"]["input"],
        "mock"
    );

    run("--all -- apply").exits(0);
    assert_eq!(network_of_app().stdout, "net-1");
    run("--all -- plan -detailed-exitcode").exits(0);

    // The saved plan is what is applied, whatever the files say by then.
    let app_with =
        |suffix: &str| APP.replace("= var.network", &format!("= \"${{var.network}}{suffix}\""));
    sandbox.write("app/main.tf", app_with("-planned"));
    run("--all --out-dir plans -- plan -detailed-exitcode").exits(2);
    sandbox.write("app/main.tf", app_with("-later"));
    run("--all --out-dir plans -- apply").exits(0);
    assert_eq!(network_of_app().stdout, "net-1-planned");

    run("--all -- destroy")
        .exits(0)
        .stdout_has("Destroy complete! Resources: 1 destroyed.");
    let left = run("--working-dir network -- state list").exits(0);
    assert_eq!(left.stdout, "");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_stack_lives_through_planwalk() {
    a_stack_lives_through("planwalk");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_stack_lives_through_a_link_named_terraform() {
    a_stack_lives_through("terraform");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_version_that_it_finds_is_that_of_the_language() {
    for name in ["planwalk", "terraform"] {
        let sandbox = two_units(name);
        let constraint = r#"terraform_version_constraint = "< 1.0""#;
        sandbox.write("network/terragrunt.hcl", constraint);
        terragrunt(&sandbox, "run --working-dir network -- plan")
            .exits(1)
            .stderr_has("(1.15.5) is not compatible");
    }
}
