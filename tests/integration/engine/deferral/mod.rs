//! What `-allow-deferral` leaves for a later round, and what each round may do meanwhile.

mod instances;
mod progress;
mod providers;
mod what_stays;

use serde_json::Value;

use crate::support::{Fake, Sandbox};

const ROUNDS: &str = "apply -allow-deferral -auto-approve";

/// Its `output` is unknown whenever `v` changes, and has one character more than that.
const BASE: &str = r#"
    variable "v" { default = "x" }
    resource "fake_object" "base" {
      name  = "base"
      value = var.v
    }
    locals { n = length(fake_object.base.output) }
"#;

fn project(config: &str) -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(config);
    sandbox.write("base.tf", BASE);
    sandbox.write(
        "m/main.tf",
        r#"variable "name" {}
        variable "secret" { default = null }
        resource "fake_object" "inner" {
          name   = var.name
          value  = "fixed"
          secret = var.secret
        }
        output "id" { value = fake_object.inner.id }"#,
    );
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    (sandbox, fake)
}

/// Each deferred change as `ADDRESS ACTIONS REASON`.
fn deferred(plan: &Value) -> Vec<String> {
    let changes = plan["deferred_changes"].as_array().into_iter().flatten();
    let describe = |it: &Value| {
        let change = &it["resource_change"];
        let text = format!(
            "{} {} {}",
            change["address"], change["change"]["actions"], it["reason"]
        );
        text.replace('"', "")
    };
    changes.map(describe).collect()
}

fn names(fake: &Fake) -> Vec<String> {
    fake.objects().into_keys().collect()
}

fn in_region(region: &str) -> String {
    format!(
        r#"provider "fake" {{
          alias  = "inner"
          region = {region}
        }}
        resource "terraform_data" "always" {{ input = timestamp() }}
        resource "fake_object" "app" {{
          provider = fake.inner
          name     = "app"
        }}"#
    )
}

/// `app` is behind a provider that waits whenever `v` changes.
const BEHIND_PROVIDER: &str = r#"
    provider "fake" {
      alias  = "inner"
      region = fake_object.base.output
    }
    resource "fake_object" "app" {
      provider = fake.inner
      name     = "app"
      value    = var.v
    }
"#;
