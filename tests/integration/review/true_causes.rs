//! Everyday changes whose cause a guess would get wrong. Each is applied in one directory, and then
//! planned in a fresh copy elsewhere that has the state and no Git history.

use std::fs;

use serde_json::{Value, json};

use super::headings;
use crate::support::{Fake, Kubernetes, Moto, Output, Sandbox};

const APPLY: &str = "apply -auto-approve";

/// Copies what a clone would have, with the state, and plans there.
#[track_caller]
fn plan_in_clone(sandbox: &Sandbox, flags: &str) -> Output {
    let clone = sandbox.outside("clone");
    _ = fs::remove_dir_all(&clone);
    let files = walkdir::WalkDir::new(sandbox.dir()).into_iter();
    for file in files.filter_entry(|it| it.file_name() != ".terraform") {
        let file = file.unwrap();
        let copy = clone.join(file.path().strip_prefix(sandbox.dir()).unwrap());
        if file.file_type().is_dir() {
            fs::create_dir(copy).unwrap();
        } else {
            fs::copy(file.path(), copy).unwrap();
        }
    }
    sandbox.ok("-chdir=../clone init");
    sandbox.ok(&format!("-chdir=../clone plan -out=tfplan {flags}"))
}

fn why(sandbox: &Sandbox, address: &str) -> Output {
    sandbox.ok(&format!("-chdir=../clone why tfplan '{address}'"))
}

fn applied(config: &str) -> Sandbox {
    let sandbox = Sandbox::with_config(config);
    sandbox.ok(APPLY);
    sandbox
}

#[test]
fn an_output_of_another_state() {
    let network = |subnets: &str| {
        format!(
            "output \"subnet_ids\" {{ value = {subnets} }}\noutput \"name\" {{ value = \"n\" }}"
        )
    };
    let sandbox = Sandbox::with_config(
        r#"
        data "terraform_remote_state" "network" {
          backend = "local"
          config  = { path = "network/terraform.tfstate" }
        }
        locals { subnets = toset(data.terraform_remote_state.network.outputs.subnet_ids) }
        resource "terraform_data" "service" { for_each = local.subnets }"#,
    );
    let apply_network = |subnets| {
        sandbox.write("network/main.tf", network(subnets));
        sandbox.ok("-chdir=network apply -auto-approve");
    };
    apply_network(r#"["a", "b"]"#);
    sandbox.ok(APPLY);
    apply_network(r#"["a", "c"]"#);
    assert_eq!(
        headings(&plan_in_clone(&sandbox, "")),
        ["network: output subnet_ids changed"]
    );
}

#[test]
fn an_object_deleted_by_hand() {
    let mut sandbox = Sandbox::with_config(
        r#"
        variable "teams" { default = ["a", "b"] }
        resource "fake_object" "logs" {
          for_each = toset(var.teams)
          name     = each.key
        }"#,
    );
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    sandbox.ok(APPLY);
    fake.set_object(fake.objects().keys().next().unwrap(), &Value::Null);
    assert_eq!(headings(&plan_in_clone(&sandbox, "")), ["Deleted outside"]);
    why(&sandbox, r#"fake_object.logs["a"]"#)
        .stdout_has("Deleted outside")
        .never_says("teams");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_widened_policy_document_and_an_imported_object_without_tags() {
    let config = r#"
        provider "aws" {
          default_tags { tags = { team = "shop" } }
        }
        data "aws_iam_policy_document" "read" {
          statement {
            actions   = ["s3:GetObject"]
            resources = ["arn:aws:s3:::shop/*"]
          }
        }
        resource "aws_iam_policy" "read" {
          name   = "read"
          policy = data.aws_iam_policy_document.read.json
        }"#;
    let mut sandbox = Sandbox::with_config(config);
    sandbox.use_real_providers();
    let moto = Moto::start(&mut sandbox);
    sandbox.ok("init");
    sandbox.ok(APPLY);
    let request = reqwest::blocking::Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .post(&moto.url)
        .header("X-Amz-Target", "Logs_20140328.CreateLogGroup")
        .header("Content-Type", "application/x-amz-json-1.1")
        .header(
            "Authorization",
            "AWS4-HMAC-SHA256 Credential=test/20260101/eu-west-1/logs/aws4_request",
        )
        .body(json!({"logGroupName": "old"}).to_string());
    assert!(request.send().unwrap().status().is_success());

    let import = r#"
        resource "aws_cloudwatch_log_group" "old" { name = "old" }
        import {
          to = aws_cloudwatch_log_group.old
          id = "old"
        }"#;
    sandbox.write(
        "main.tf",
        config.replace("s3:GetObject", "s3:Get*") + import,
    );
    assert_eq!(
        headings(&plan_in_clone(&sandbox, "")),
        [
            "main.tf:7  data.aws_iam_policy_document.read: statement.actions[0] edited",
            "Imported, and not as the configuration has it",
        ]
    );
    why(&sandbox, "aws_cloudwatch_log_group.old").never_says("edited");
}

#[test]
fn count_turned_into_for_each() {
    let config = r#"
        variable "teams" { default = ["a", "b"] }
        resource "terraform_data" "queue" { count = length(var.teams) }"#;
    let sandbox = applied(config);
    sandbox.write(
        "main.tf",
        config.replace("count = length", "for_each = toset"),
    );
    assert_eq!(
        headings(&plan_in_clone(&sandbox, "")),
        ["main.tf:3  terraform_data.queue went from count to for_each"]
    );
}

#[test]
fn a_branch_of_a_conditional() {
    let config = r#"
        variable "ha" { default = false }
        resource "terraform_data" "node" { count = var.ha ? 3 : 1 }"#;
    let sandbox = applied(config);
    sandbox.write("main.tf", config.replace("3 : 1", "3 : 2"));
    let plan = plan_in_clone(&sandbox, "")
        .stdout_has("is now 2")
        .never_says("var.ha");
    assert_eq!(
        headings(&plan),
        ["main.tf:3  terraform_data.node: count edited"]
    );
}

#[test]
fn a_file_that_is_read() {
    let sandbox = Sandbox::with_config(
        r#"
        resource "terraform_data" "app" { input = file("${path.module}/app.yaml") }
        resource "terraform_data" "chart" { input = templatefile("values.tftpl", {}) }"#,
    );
    sandbox.write("values.tftpl", "${file(\"values.yaml\")}");
    sandbox
        .write("app.yaml", "port: 80")
        .write("values.yaml", "replicas: 1");
    sandbox.ok(APPLY);
    sandbox
        .write("app.yaml", "port: 81")
        .write("values.yaml", "replicas: 2");
    assert_eq!(
        headings(&plan_in_clone(&sandbox, "")),
        ["app.yaml changed", "values.yaml changed"]
    );
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_kubernetes_manifest() {
    let config = r#"
        resource "kubernetes_manifest" "quota" {
          manifest = {
            apiVersion = "v1"
            kind       = "ResourceQuota"
            metadata   = { name = "pods", namespace = "default" }
            spec       = { hard = { pods = "10" } }
          }
        }
        terraform {
          required_providers { kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" } }
        }"#;
    let mut sandbox = Sandbox::with_config(config);
    let kubernetes = Kubernetes::start(&mut sandbox);
    sandbox
        .write("provider.tf", &kubernetes.provider)
        .ok("init");
    sandbox.ok(APPLY);
    sandbox.write("main.tf", config.replace("10", "20"));
    assert_eq!(
        headings(&plan_in_clone(&sandbox, "").never_says("also")),
        ["main.tf:7  kubernetes_manifest.quota: manifest.spec.hard.pods edited"]
    );
    why(&sandbox, "kubernetes_manifest.quota")
        .never_says("not set")
        .never_says("object edited");
}

#[test]
fn an_attribute_that_the_provider_works_out_from_an_argument() {
    let config = "resource \"fake_object\" \"manifest\" {\n name = \"a\"\n value = \"one\"\n}";
    let mut sandbox = Sandbox::with_config(config);
    let _fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    sandbox.ok(APPLY);
    sandbox.write("main.tf", config.replace("one", "two"));
    let plan = plan_in_clone(&sandbox, "").never_says("also");
    assert_eq!(
        headings(&plan),
        ["main.tf:3  fake_object.manifest: value edited"]
    );
    why(&sandbox, "fake_object.manifest")
        .never_says("not set")
        .never_says("output edited");
}

#[test]
fn a_variable_from_the_environment_or_a_flag() {
    let mut sandbox = applied(
        r#"
        variable "env" { default = "prod" }
        resource "terraform_data" "app" { input = "shop-${var.env}" }"#,
    );
    assert_eq!(
        headings(&plan_in_clone(&sandbox, "-var env=stage")),
        ["-var env: prod → stage (was the default)"]
    );
    sandbox.env("TF_VAR_env", "stage");
    assert_eq!(
        headings(&plan_in_clone(&sandbox, "")),
        ["TF_VAR_env: prod → stage (was the default)"]
    );
}

#[test]
fn the_variables_file_of_another_workspace() {
    let mut sandbox = Sandbox::with_config(
        r#"
        variable "cidr" {}
        resource "terraform_data" "vpc" { triggers_replace = var.cidr }"#,
    );
    sandbox
        .write("prod.tfvars", "\ncidr = \"10.0.0.0/16\"")
        .write("dev.tfvars", "\ncidr = \"10.9.0.0/16\"");
    sandbox.ok("workspace new prod");
    sandbox
        .env("TF_WORKSPACE", "prod")
        .ok("apply -auto-approve -var-file=prod.tfvars");
    assert_eq!(
        headings(&plan_in_clone(&sandbox, "-var-file=dev.tfvars").never_says("edited")),
        ["dev.tfvars:2  cidr: 10.0.0.0/16 → 10.9.0.0/16 (was set by prod.tfvars)"]
    );
}

#[test]
fn two_variables_behind_one_argument() {
    let sandbox = applied(
        r#"
        variable "banner" { default = "Welcome" }
        variable "services" { default = { api = 80, reports = 81 } }
        resource "terraform_data" "front_page" {
          input = join("\n", concat([var.banner], keys(var.services)))
        }"#,
    );
    sandbox.write(
        "terraform.tfvars",
        "banner = \"Sale\"\nservices = { api = 80 }",
    );
    plan_in_clone(&sandbox, "")
        .stdout_has("terraform.tfvars:1  banner: Welcome → Sale")
        .stdout_has("terraform.tfvars:2  services.reports: removed");
    why(&sandbox, "terraform_data.front_page")
        .stdout_has("banner: Welcome → Sale")
        .stdout_has("services.reports: removed");
}

#[test]
fn another_state_that_is_read_is_not_said_to_have_changed() {
    let sandbox = Sandbox::with_config(
        r#"variable "env" { default = "prod" }
        data "terraform_remote_state" "network" {
          backend = "local"
          config  = { path = "${var.env}/terraform.tfstate" }
        }
        resource "terraform_data" "app" { input = data.terraform_remote_state.network.outputs.id }"#,
    );
    for env in ["prod", "dev"] {
        sandbox.write(
            format!("{env}/main.tf"),
            format!("output \"id\" {{ value = {env:?} }}"),
        );
        sandbox.ok(&format!("-chdir={env} apply -auto-approve"));
    }
    sandbox.ok(APPLY);
    plan_in_clone(&sandbox, "-var env=dev")
        .stdout_has("-var env: prod → dev")
        .stdout_has("network: read with other arguments, and differs in output id")
        .never_says("output id changed");
}

#[test]
fn crossed_moves_are_not_called_edits() {
    let block = |name: &str, value: &str| {
        format!("resource \"terraform_data\" {name:?} {{ triggers_replace = {value:?} }}\n")
    };
    let moved = |from: &str, to: &str| {
        format!("moved {{\n from = terraform_data.{from}\n to = terraform_data.{to}\n}}\n")
    };
    let sandbox = Sandbox::with_config(&(block("a", "a") + &block("b", "b")));
    sandbox.ok(APPLY);
    let crossed = [
        block("x", "a"),
        block("y", "b"),
        moved("a", "y"),
        moved("b", "x"),
    ];
    sandbox.write("main.tf", crossed.concat());
    plan_in_clone(&sandbox, "")
        .stdout_has("terraform_data.x: triggers_replace is not as in terraform_data.b")
        .never_says("edited");
}
