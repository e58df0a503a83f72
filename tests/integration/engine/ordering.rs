use super::assert_actions;
use crate::support::Sandbox;

#[test]
fn what_a_removed_late_object_stood_on_is_replaced_late_too() {
    let sandbox = Sandbox::with_config(
        r#"resource "terraform_data" "a" { triggers_replace = 1 }
        resource "terraform_data" "b" {
          input = terraform_data.a.id
          lifecycle { create_before_destroy = true }
        }"#,
    );
    sandbox.ok("apply -auto-approve");
    sandbox.write(
        "main.tf",
        r#"resource "terraform_data" "a" { triggers_replace = 2 }"#,
    );
    assert_actions(
        &sandbox.plan_json(""),
        &[("a", "create,delete"), ("b", "delete")],
    );
    sandbox.ok("apply tfplan");
    sandbox.ok("plan -detailed-exitcode");
}

#[test]
fn old_objects_follow_the_old_direction_of_a_reference() {
    let config = |a: &str, b: &str| {
        let block = |name: &str, trigger: &str| {
            format!(
                r#"resource "terraform_data" "{name}" {{
                  triggers_replace = {trigger}
                  provisioner "local-exec" {{
                    when    = destroy
                    command = "echo {name} >> log"
                  }}
                }}
                "#
            )
        };
        block("a", a) + &block("b", b)
    };
    let sandbox = Sandbox::with_config(&config("1", "terraform_data.a.id"));
    sandbox.ok("apply -auto-approve");
    sandbox
        .write("main.tf", config("terraform_data.b.id", "2"))
        .ok("apply -auto-approve");
    assert_eq!(sandbox.read("log"), "b\na\n");
}

#[test]
fn a_failure_in_one_module_instance_spares_its_siblings() {
    let sandbox = Sandbox::with_config(
        r#"module "m" {
          source   = "./m"
          for_each = { good = "true", bad = "false" }
          command  = each.value
        }"#,
    );
    sandbox.write(
        "m/main.tf",
        r#"variable "command" {}
        resource "terraform_data" "first" {
          provisioner "local-exec" { command = var.command }
        }
        resource "terraform_data" "second" { input = terraform_data.first.id }"#,
    );
    sandbox.fails("apply -auto-approve");
    assert_actions(
        &sandbox.plan_json(""),
        &[
            (r#"module.m["bad"].first"#, "delete,create"),
            (r#"module.m["bad"].second"#, "create"),
        ],
    );
}
