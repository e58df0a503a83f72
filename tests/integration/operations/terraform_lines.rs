//! What surrounds a plan in the Terraform layout: streams, prompts, secrets and terminals.

use super::terminal::Terminal;
use super::{applied_site, site};
use crate::support::Sandbox;

#[test]
fn warnings_go_to_standard_output_unless_that_is_data() {
    let (sandbox, _fake) = applied_site();
    let partial = "Warning: The plan is partial";
    let plan = sandbox.ok("plan -no-color -target=fake_object.web");
    assert_eq!(plan.stdout_has(partial).stderr, "");
    let plan = sandbox.ok("plan -target=fake_object.web");
    assert_eq!(plan.stdout_has(partial).stderr, "");
    let output = sandbox.ok("output -no-color");
    assert_eq!(output.stderr_has("Warning: No outputs found").stdout, "");
    sandbox
        .ok("taint -no-color -allow-missing fake_object.none")
        .stdout_has("Warning: No such resource instance");
}

#[test]
fn a_failed_apply_ends_with_its_errors_and_what_was_saved() {
    let (sandbox, fake) = applied_site();
    fake.set_faults(&["create web fail"]);
    let output = sandbox
        .fails("apply -no-color -auto-approve -var v=two")
        .stderr_has(
            "with fake_object.web,\n  on main.tf line 4, in resource \"fake_object\" \"web\":",
        )
        .stdout_has("HALF REPLACED: -/+ fake_object.web")
        .stdout_has("Now: state saved")
        .never_says("web: Creation complete")
        .never_says("Apply complete");
    assert!(!output.stdout.contains("Error:"), "{output}");
}

#[test]
fn an_error_that_instances_share_is_told_in_full_once() {
    let sandbox = Sandbox::with_config(
        r#"resource "terraform_data" "a" {
             count = 3
             lifecycle {
               precondition {
                 condition     = count.index < 0
                 error_message = "Not today."
               }
             }
           }"#,
    );
    for (options, in_full) in [("", 1), ("-verbose", 3)] {
        let errors = sandbox.fails(&format!("plan -no-color {options}")).stderr;
        assert_eq!(errors.matches("Error: ").count(), 3, "{errors}");
        assert_eq!(errors.matches("Not today.").count(), in_full, "{errors}");
    }
}

#[test]
fn an_id_that_repeats_a_secret_is_not_shown() {
    let config = r#"resource "fake_object" "a" { name = sensitive("correct-horse") }"#;
    let (sandbox, _fake) = site();
    sandbox.write("main.tf", config);
    for (command, line) in [
        ("apply", "fake_object.a: Creation complete"),
        ("destroy", "fake_object.a: Refreshing state..."),
    ] {
        sandbox
            .ok(&format!("{command} -no-color -auto-approve"))
            .stdout_has(line)
            .never_says("correct-horse");
    }
}

#[test]
fn an_apply_and_its_log_end_with_the_outputs_as_output_prints_them() {
    let sandbox = Sandbox::with_config(
        r#"
        output "set" { value = toset([1.5, 12345678901234567890123]) }
        output "nested" { value = { text = "a\nb", none = tostring(null) } }
        output "secret" {
          value     = "hunter2"
          sensitive = true
        }"#,
    );
    let first = sandbox.ok("apply -auto-approve -json-into=log");
    let expected = format!("\nOutputs:\n\n{}", sandbox.ok("output").stdout);
    for output in [
        first,
        sandbox.ok("apply -no-color"),
        sandbox.ok("watch log"),
    ] {
        assert!(output.stdout.ends_with(&expected), "{output}");
        output.never_says("hunter2");
    }
}

#[test]
fn on_a_terminal_a_plan_ends_and_an_apply_asks_as_terraform_does() {
    let (sandbox, _fake) = site();
    Terminal::run(&sandbox, "plan -layout=terraform")
        .exits(0)
        .sees("Note: You didn't use the -out option");
    Terminal::run(&sandbox, "apply -no-color")
        .sees("Do you want to perform these actions?")
        .sees("Enter a value:")
        .types("yes\r")
        .exits(0)
        .sees("Apply complete!");
}

#[test]
fn the_detailed_exit_code_waits_for_nobody_on_a_terminal() {
    for (config, status, words) in [
        (r#"resource "terraform_data" "a" {}"#, 2, "Plan: 1 to add"),
        (r#"output "a" { value = tonumber("x") }"#, 1, "Error:"),
        (r#"variable "v" {}"#, 1, "No value for required variable"),
        (r#"resource "null_resource" "a" {}"#, 1, "planwalk init"),
    ] {
        let sandbox = Sandbox::with_config(config);
        Terminal::run(&sandbox, "plan -detailed-exitcode")
            .exits(status)
            .sees(words);
    }
    Sandbox::with_config(r#"variable "v" {}"#)
        .run_with_input("plan -detailed-exitcode", "piped\n")
        .exits(0);
}

#[test]
fn an_error_that_instances_share_keeps_the_value_of_each() {
    let sandbox = Sandbox::with_config(
        r#"
        resource "terraform_data" "a" {
          for_each = { a = "x", b = "y", c = "z" }
          lifecycle {
            precondition {
              condition     = each.value == ""
              error_message = "No."
            }
          }
        }
        "#,
    );
    for command in ["plan", "plan -no-color"] {
        sandbox
            .fails(command)
            .stderr_has("as above")
            .stderr_has(r#"each.value is "x""#)
            .stderr_has(r#"each.value is "y""#)
            .stderr_has(r#"each.value is "z""#);
    }
}

#[test]
fn warnings_come_in_the_order_of_their_places_in_both_layouts() {
    let check = |at| {
        format!(
            "check \"c{at}\" {{\n assert {{\n condition = var.v\n error_message = \"No. {at}\"\n }}\n}}\n"
        )
    };
    let checks: String = (0..8).rev().map(check).collect();
    let sandbox = Sandbox::with_config(&format!("variable \"v\" {{ default = false }}\n{checks}"));
    for command in ["plan -verbose", "plan -verbose -no-color"] {
        let text = sandbox.ok(command).stdout;
        let places = (0..8)
            .rev()
            .map(|at| text.find(&format!("No. {at}")).unwrap());
        assert!(places.is_sorted(), "{text}");
    }
}
