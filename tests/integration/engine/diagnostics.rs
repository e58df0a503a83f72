use crate::support::Sandbox;

#[test]
fn a_cycle_gives_the_reason_for_each_edge() {
    Sandbox::with_config(
        r#"resource "terraform_data" "a" { input = local.b }
        locals { b = terraform_data.b.id }
        resource "terraform_data" "b" { depends_on = [terraform_data.a] }"#,
    )
    .fails("plan")
    .stderr_has("terraform_data.a refers to local.b (main.tf:1)")
    .stderr_has("local.b refers to terraform_data.b (main.tf:2)")
    .stderr_has("terraform_data.b has depends_on for terraform_data.a (main.tf:3)");
}

#[test]
fn every_misspelt_name_is_reported_and_the_first_ones_get_suggestions() {
    let reads = ["var.regoin"; 30].join(", ");
    let config = format!("variable \"region\" {{}}\nlocals {{ a = [{reads}] }}");
    let sandbox = Sandbox::with_config(&config);
    let said = sandbox.fails("validate").stderr;
    assert_eq!(said.matches("Undeclared variable").count(), 30);
    assert_eq!(said.matches("Did you mean").count(), 20);
}

#[test]
fn misspelt_names_get_suggestions() {
    Sandbox::with_config(
        r#"variable "region" { default = 1 }
        locals { size = var.regoin }
        output "o" { value = var.size }"#,
    )
    .fails("plan")
    .stderr_has(r#"Did you mean "var.region"?"#)
    .stderr_has(r#"Did you mean "local.size"?"#);
}

#[test]
fn a_failed_validation_shows_no_secret() {
    Sandbox::with_config(
        r#"variable "token" {
          sensitive = true
          validation {
            condition     = length(var.token) > 20
            error_message = "${var.token} is too short."
          }
        }"#,
    )
    .fails("plan -var token=hunter2")
    .stderr_has("Invalid value for variable")
    .never_says("hunter2");
}

#[test]
fn too_many_instances_are_refused_by_name() {
    Sandbox::with_config(r#"resource "terraform_data" "a" { count = 1e30 }"#)
        .fails("plan")
        .stderr_has("limit of 1000000 instances");
}

#[test]
fn a_dangling_reference_warns_until_its_code_runs() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "copies" { default = 0 }
        resource "terraform_data" "a" {
          count = var.copies
          lifecycle { replace_triggered_by = [terraform_data.dropped] }
        }
        "#,
    );
    sandbox
        .ok("plan")
        .stdout_has("Warning: Undeclared resource");
    sandbox
        .fails("plan -var copies=1")
        .stderr_has("Error: Undeclared resource");
}

#[test]
fn a_mistaken_trigger_fails_once_it_is_read() {
    let config = |steps: &str| {
        format!(
            r#"variable "v" {{ default = 1 }}
            resource "terraform_data" "a" {{ input = var.v }}
            resource "terraform_data" "b" {{
              lifecycle {{ replace_triggered_by = [terraform_data.a{steps}] }}
            }}"#
        )
    };
    let sandbox = Sandbox::with_config(&config(""));
    sandbox.ok("apply -auto-approve");
    for steps in [".inptu", ".id.part"] {
        sandbox.write("main.tf", config(steps)).ok("plan");
        sandbox
            .fails("plan -var v=2")
            .stderr_has("Error: Unsupported attribute");
    }
    sandbox.write("main.tf", config("[0]"));
    sandbox.fails("plan").stderr_has("has no such instance");
}
