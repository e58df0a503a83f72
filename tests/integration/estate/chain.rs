//! A small estate for the tests of runs: `network`, then `database`, then `app`, and `other` apart.

use crate::support::{Fake, Sandbox};

pub(super) const NETWORK: &str = r#"
variable "generation" { default = 1 }
resource "fake_object" "vpc" {
  name    = "vpc"
  value   = "range"
  trigger = var.generation
}
output "id" { value = fake_object.vpc.id }
output "range" { value = fake_object.vpc.output }
"#;

pub(super) fn reads(root: &str) -> String {
    format!(
        r#"
data "terraform_remote_state" "{root}" {{
  backend = "local"
  config  = {{ path = "../{root}/terraform.tfstate" }}
}}
"#
    )
}

/// A root with one object, which is replaced when `upstream` has another `output`.
pub(super) fn follower(name: &str, upstream: &str, output: &str) -> String {
    let own = format!(
        r#"
resource "fake_object" "{name}" {{
  name    = "{name}"
  trigger = data.terraform_remote_state.{upstream}.outputs.{output}
}}
output "id" {{ value = fake_object.{name}.id }}
"#
    );
    reads(upstream) + &own
}

pub(super) fn chain() -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::new();
    let fake = Fake::install(&mut sandbox, 5);
    sandbox
        .write("network/main.tf", NETWORK)
        .write("database/main.tf", follower("database", "network", "id"))
        .write("app/main.tf", follower("app", "database", "id"))
        .write(
            "other/main.tf",
            r#"resource "fake_object" "other" { name = "other" }"#,
        );
    for root in ["network", "database", "app", "other"] {
        sandbox.ok(&format!("-chdir={root} init"));
    }
    (sandbox, fake)
}

pub(super) fn applied_chain() -> (Sandbox, Fake) {
    let (sandbox, fake) = chain();
    sandbox.ok("apply -all -auto-approve");
    fake.take_changes();
    (sandbox, fake)
}
