//! `validate`, `output`, `graph`, `version` and `metadata`.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn validate_json_places_each_diagnostic() {
    let sandbox = Sandbox::with_config(
        "resource \"terraform_data\" \"é\" {\r\n  input = [\"é\", var.absent]\r\n}\r\n",
    );
    let verdict = sandbox.fails("validate -json").json();
    assert_eq!(
        (
            &verdict["valid"],
            &verdict["error_count"],
            &verdict["warning_count"]
        ),
        (&json!(false), &json!(1), &json!(0))
    );
    let diagnostic = &verdict["diagnostics"][0];
    assert_eq!(
        diagnostic["range"]["start"],
        json!({"line": 2, "column": 17, "byte": 51})
    );
    assert_eq!(
        diagnostic["snippet"]["code"],
        "  input = [\"é\", var.absent]"
    );
    assert_eq!(diagnostic["snippet"]["highlight_start_offset"], 17);
    assert_eq!(
        diagnostic["snippet"]["context"],
        "resource \"terraform_data\" \"é\""
    );
}

#[test]
fn validate_reads_test_files_unless_told_not_to() {
    let sandbox = Sandbox::with_config("variable \"unset\" {}");
    sandbox
        .ok("validate")
        .stdout_has("Success! The configuration is valid.");
    sandbox.write("tests/a.tftest.hcl", "run \"a\" { comand = plan }");
    sandbox
        .fails("validate")
        .stderr_has("Did you mean \"command\"?");
    sandbox.ok("validate -no-tests");
}

#[test]
fn output_shows_a_secret_only_when_asked_for_it() {
    let sandbox = Sandbox::with_config(
        r#"
        output "big" { value = 12345678901234567890.5 }
        output "zones" { value = toset(["a"]) }
        output "secret" {
          value     = "hunter2"
          sensitive = true
        }
        "#,
    );
    assert_eq!(
        sandbox
            .ok("output -raw big")
            .stderr_has("No outputs found")
            .stdout,
        ""
    );
    assert_eq!(sandbox.ok("output -json").json(), json!({}));
    sandbox.ok("apply -auto-approve");
    let listing =
        "big = 12345678901234567890.5\nsecret = <sensitive>\nzones = toset([\n  \"a\",\n])\n";
    assert_eq!(sandbox.ok("output").stdout, listing);
    assert_eq!(sandbox.ok("output secret").stdout, "\"hunter2\"\n");
    assert_eq!(sandbox.ok("output -raw secret").stdout, "hunter2");
    let zones = json!({"sensitive": false, "type": ["set", "string"], "value": ["a"]});
    assert_eq!(sandbox.ok("output -json").json()["zones"], zones);
    sandbox.fails("output -raw zones").stderr_has("Use -json");
    sandbox
        .fails("output zone")
        .stderr_has("Did you mean \"zones\"?");
}

#[test]
fn graph_draws_only_the_direct_dependencies() {
    let sandbox = Sandbox::with_config(
        r#"
        resource "terraform_data" "base" {}
        locals { id = terraform_data.base.id }
        module "child" {
          source = "./child"
          in     = local.id
        }
        resource "terraform_data" "top" { input = [module.child.out, local.id] }
        "#,
    );
    sandbox.write(
        "child/main.tf",
        r#"
        variable "in" {}
        resource "terraform_data" "inner" { input = var.in }
        output "out" { value = terraform_data.inner.id }
        "#,
    );
    let expected = r#"flowchart RL
  n1["terraform_data.base"]
  n2["terraform_data.top"]
  subgraph m1["module.child"]
    n0["terraform_data.inner"]
  end
  n0 --> n1
  n2 --> n0
"#;
    assert_eq!(sandbox.ok("graph -format=mermaid").stdout, expected);
    sandbox
        .ok("graph")
        .stdout_has(r#""terraform_data.top" -> "module.child.terraform_data.inner";"#);
    sandbox
        .ok("graph -type=plan")
        .stdout_has(r#""local.id" -> "terraform_data.base";"#);
    sandbox.ok("plan -out=tfplan");
    sandbox.ok("graph -plan=tfplan").stdout_has(
        r#""terraform_data.top (create)" -> "module.child.terraform_data.inner (create)";"#,
    );
}

#[test]
fn version_lists_the_selected_providers() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".terraform.lock.hcl",
        "provider \"example.test/acme/cloud\" {\n  version = \"1.2.3\"\n}\n",
    );
    sandbox
        .ok("-version")
        .stdout_has("implemented by planwalk v")
        .stdout_has("+ provider example.test/acme/cloud v1.2.3");
    sandbox.ok("plan -version").stdout_has("Terraform v1.15.5");
    sandbox.fails("plan -v -detailed-exitcode");
    let version = sandbox.ok("version -json").json();
    assert_eq!(version["terraform_version"], "1.15.5");
    assert_eq!(
        version["provider_selections"],
        json!({"example.test/acme/cloud": "1.2.3"})
    );
}

#[test]
fn metadata_gives_each_function_under_both_names() {
    let signatures = &Sandbox::new().ok("metadata functions -json").json()["function_signatures"];
    assert_eq!(
        signatures["join"]["variadic_parameter"]["type"],
        json!(["list", "string"])
    );
    assert_eq!(signatures["core::join"], signatures["join"]);
}
