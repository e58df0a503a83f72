//! Rounds in which one root waits for the outputs of another.

use super::chain::reads;
use crate::support::Sandbox;

/// A new `tag` makes both outputs unknown, and they keep their values.
const UPSTREAM: &str = r#"
variable "tag" { default = "old" }
resource "terraform_data" "settings" { input = { size = 1, name = "same", tag = var.tag } }
output "size" { value = terraform_data.settings.output.size }
output "name" { value = terraform_data.settings.output.name }
"#;

fn applied(downstream: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let locals = "locals { a = data.terraform_remote_state.a.outputs }\n";
    sandbox
        .write("a/main.tf", UPSTREAM)
        .write("b/main.tf", reads("a") + locals + downstream);
    sandbox.ok("apply -all -auto-approve");
    sandbox
}

#[test]
fn an_output_that_is_deferred_is_read_in_a_later_round() {
    let sandbox = applied(
        r#"resource "terraform_data" "each" { count = local.a.size }
           output "ids" { value = terraform_data.each[*].id }"#,
    );
    let reader = r#"output "count" { value = length(data.terraform_remote_state.b.outputs.ids) }"#;
    sandbox.ok("destroy -all -auto-approve");
    sandbox.write("c/main.tf", reads("b") + reader);
    sandbox.ok("apply -all -auto-approve");
    assert_eq!(sandbox.ok("-chdir=c output -raw count").stdout, "1");
}

const TRIGGERED: &str = r#"
resource "terraform_data" "database" {
  count = local.a.size
  lifecycle { replace_triggered_by = [terraform_data.trigger] }
}
"#;

#[test]
fn a_trigger_that_proves_needless_replaces_nothing_in_the_next_round() {
    let trigger = r#"resource "terraform_data" "trigger" { input = local.a.name }"#;
    applied(&format!("{trigger}{TRIGGERED}"))
        .ok("apply -all -auto-approve -var tag=new")
        .stdout_has("0 added, 1 changed, 0 destroyed")
        .never_says("Destruction complete");
}

#[test]
fn a_root_that_fails_names_the_replacement_that_it_still_owes() {
    let trigger = r#"
variable "tag" { default = "old" }
resource "terraform_data" "trigger" { input = var.tag }
resource "terraform_data" "flaky" {
  triggers_replace = terraform_data.trigger.output
  provisioner "local-exec" { command = "test ${var.tag} = old" }
}"#;
    applied(&format!("{trigger}{TRIGGERED}"))
        .fails("apply -all -auto-approve -var tag=new")
        .stdout_has("-replace='terraform_data.database[0]'");
}

#[test]
fn a_protected_object_that_is_deferred_makes_its_root_wait() {
    let protected = r#"
variable "tag" { default = "old" }
resource "terraform_data" "password" { triggers_replace = var.tag }
resource "terraform_data" "size" {
  input      = local.a.size
  depends_on = [terraform_data.password]
}
resource "terraform_data" "database" {
  count = terraform_data.size.input
  input = terraform_data.password.id
  lifecycle { prevent_destroy = true }
}"#;
    applied(protected)
        .ok("apply -all -auto-approve -var tag=new")
        .stdout_has("The root waits for the next round")
        .stdout_has("1 added, 2 changed, 1 destroyed");
}
