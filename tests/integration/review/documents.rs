//! The JSON documents, and the files that `show` and `review` are given.

use serde_json::Value;

use crate::support::Sandbox;

const CONFIG: &str = r#"
    variable "secret" {
      default   = "pw"
      sensitive = true
      validation {
        condition     = var.secret != ""
        error_message = "Empty."
      }
    }
    resource "terraform_data" "a" {
      for_each         = toset(["x"])
      input            = { k = var.secret, l = [1.5, timestamp()], m = {}, n = null }
      triggers_replace = [1, 2]
      provisioner "local-exec" { command = "true ${self.id}" }
      lifecycle {
        postcondition {
          condition     = self.id != ""
          error_message = "No id."
        }
      }
    }
    module "m" {
      source     = "./m"
      count      = 1
      v          = terraform_data.a["x"].id
      depends_on = [terraform_data.a]
    }
    output "o" {
      value     = { a = var.secret, b = module.m[0].o }
      sensitive = true
    }
    output "l" { value = tolist(["a"]) }
"#;

fn project() -> Sandbox {
    let sandbox = Sandbox::with_config(CONFIG);
    let module =
        "variable \"v\" {}\nresource \"terraform_data\" \"t\" {}\noutput \"o\" { value = var.v }";
    sandbox.write("m/main.tf", module);
    sandbox
}

fn comparable(mut plan: Value) -> Value {
    for key in ["timestamp", "terraform_version", "planwalk", "prior_state"] {
        plan.as_object_mut().unwrap().remove(key);
    }
    plan
}

#[test]
fn the_plan_document_keeps_its_shape() {
    let sandbox = project();
    sandbox.ok("init");
    insta::assert_snapshot!(
        serde_json::to_string_pretty(&comparable(sandbox.plan_json(""))).unwrap()
    );
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn plan_and_state_documents_equal_terraforms() {
    let sandbox = project();
    sandbox.terraform("init").exits(0);
    sandbox.terraform("plan -out=theirs").exits(0);
    let theirs = sandbox.terraform("show -json theirs");
    assert_eq!(comparable(sandbox.plan_json("")), comparable(theirs.json()));
    sandbox
        .run_with_input("review -", &theirs.stdout)
        .exits(0)
        .stdout_has("Plan: 2 to add");
    sandbox
        .fails("review theirs")
        .stderr_has("terraform show -json FILE | planwalk review -");

    sandbox.terraform("apply theirs").exits(0);
    let (ours, theirs) = (
        sandbox.ok("show -json").json(),
        sandbox.terraform("show -json").json(),
    );
    assert_eq!(
        (&ours["values"], &ours["checks"]),
        (&theirs["values"], &theirs["checks"])
    );
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_corners_of_the_plan_document_equal_terraforms() {
    let mut sandbox = Sandbox::with_config(
        r#"
        terraform {
          required_providers {
            chance = { source = "hashicorp/random", version = "< 99, >=3.0" }
          }
        }
        variable "length" { default = 8 }
        variable "passing" {
          default   = "x"
          ephemeral = true
        }
        ephemeral "random_password" "once" {
          provider = chance
          length   = 4
        }
        resource "random_password" "replaced" {
          provider = chance
          length   = var.length
          lifecycle {
            precondition {
              condition     = var.length > 0
              error_message = "Empty."
            }
          }
        }
        module "outer" { source = "./outer" }
        output "unknown" { value = timestamp() }"#,
    );
    let data = r#"resource "terraform_data" "a" {}"#;
    let json = r#"{"output": {"o": {"value": "${var.length}"}}}"#;
    sandbox
        .use_real_providers()
        .write("more.tf.json", json)
        .write("forgotten.tf", data)
        .write("outer/main.tf", r#"module "inner" { source = "./inner" }"#)
        .write("outer/inner/main.tf", data);
    sandbox.terraform("init").exits(0);
    sandbox.terraform("apply -auto-approve").exits(0);
    let removed = "removed {\nfrom = terraform_data.a\nlifecycle { destroy = false }\n}";
    sandbox.write("forgotten.tf", removed);
    sandbox.terraform("plan -var=length=9 -out=theirs").exits(0);
    let theirs = sandbox.terraform("show -json theirs").json();
    let ours = sandbox.plan_json("-var=length=9");
    assert_eq!(ours["prior_state"], theirs["prior_state"]);
    assert_eq!(comparable(ours), comparable(theirs));
}

#[test]
fn the_json_log_warns_of_forgotten_objects() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "a" {}"#);
    sandbox.ok("apply -auto-approve");
    let removed = "removed {\nfrom = terraform_data.a\nlifecycle { destroy = false }\n}";
    sandbox.write("main.tf", removed);
    sandbox
        .ok("plan -json")
        .stdout_has("Warning: Some objects will no longer be managed by Terraform")
        .stdout_has(r"\n - terraform_data.a");
}

#[test]
fn the_json_log_has_both_sides_of_a_failed_assertion_without_their_secrets() {
    let sandbox = Sandbox::with_config(r#"variable "n" { default = 1 }"#);
    sandbox.write(
        "a.tftest.hcl",
        r#"run "a" {
          assert {
            condition     = [var.n, sensitive("x")] == "b"
            error_message = "No."
          }
        }"#,
    );
    let messages = sandbox.fails("test -json").json_lines();
    let operands = messages
        .iter()
        .find_map(|message| message.pointer("/diagnostic/snippet/test_assertion_expr"));
    let expected = serde_json::json!({
        "lhs": "[\n  1,\n  \"(sensitive value)\"\n]",
        "rhs": "\"b\"",
        "warning": "LHS and RHS values are of different types",
        "show_verbose": false,
    });
    assert_eq!(operands, Some(&expected));
}

#[test]
fn plan_json_reads_the_same_however_it_was_saved() {
    let sandbox = project();
    sandbox.ok("init");
    let json = serde_json::to_string_pretty(&sandbox.plan_json("")).unwrap();
    let expected = sandbox
        .run_with_input("review -", &json)
        .exits(0)
        .stdout_has("Plan: 2 to add")
        .stdout;
    let windows = format!("\u{feff}{}", json.replace('\n', "\r\n"));
    sandbox.write("utf8.json", &windows);
    sandbox.write(
        "utf16.json",
        windows
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    assert_eq!(sandbox.ok("review utf8.json").stdout, expected);
    assert_eq!(sandbox.ok("review utf16.json").stdout, expected);
}

#[test]
fn a_file_that_is_no_plan_is_refused_with_the_reason() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "a" {}"#);
    let log = sandbox.ok("apply -auto-approve -json").stdout;
    let cases = [
        (log.as_str(), "it is a JSON log"),
        ("", "it is empty"),
        (
            r#"{"format_version":"1.2","resource_changes":[{"#,
            "EOF while parsing",
        ),
        (
            r#"{"format_version":"2.0","resource_changes":[]}"#,
            "its format_version is 2.0",
        ),
        (
            r#"{"format_version":"1.2","resource_changes":[{"change":{"actions":["melt"]}}]}"#,
            "melt",
        ),
    ];
    for (text, reason) in cases {
        sandbox
            .run_with_input("review -", text)
            .exits(1)
            .stderr_has(reason);
    }
    sandbox
        .fails("review terraform.tfstate")
        .stderr_has("holds a state");
    sandbox
        .ok("show terraform.tfstate")
        .stdout_has("# terraform_data.a:");
}
