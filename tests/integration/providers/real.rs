//! Real providers against servers on loopback.

use serde_json::{Value, json};

use super::{APPLY, assert_in_no_file, assert_settled, instances, items};
use crate::support::server::{Reply, Request, Server, reply};
use crate::support::{Moto, Sandbox};

/// A REST collection with room for one object.
fn collection(object: &mut Option<Value>, request: &Request) -> Reply {
    let answer = match request.method.as_str() {
        "POST" | "PUT" => Some(
            object
                .insert(serde_json::from_str(&request.body).unwrap())
                .clone(),
        ),
        "DELETE" => object.take(),
        _ => object.clone(),
    };
    let status = if answer.is_some() { 200 } else { 404 };
    reply(status, answer.unwrap_or_default())
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_restapi_provider_creates_updates_and_destroys_over_protocol_6() {
    let server = Server::start(None, collection);
    let mut sandbox = Sandbox::with_config(
        r#"
        terraform {
          required_providers { restapi = { source = "hashicorp/restapi" } }
        }
        variable "url" {}
        variable "colour" {}
        provider "restapi" {
          uri                  = var.url
          write_returns_object = true
        }
        resource "restapi_object" "kite" {
          path = "/kites"
          data = jsonencode({ id = "1", colour = var.colour })
        }"#,
    );
    sandbox.use_real_providers().env("TF_VAR_url", &server.url);

    sandbox.ok("init");
    for (colour, summary) in [
        ("red", "Creation complete"),
        ("blue", "Modifications complete"),
    ] {
        sandbox
            .env("TF_VAR_colour", colour)
            .ok(APPLY)
            .stdout_has(summary);
        assert_eq!(*server.state(), Some(json!({"id": "1", "colour": colour})));
        assert_settled(&sandbox);
    }
    sandbox.ok("destroy -auto-approve");
    assert_eq!(*server.state(), None);
}

fn stored_parameter(moto: &Moto) -> Value {
    let request = reqwest::blocking::Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .post(&moto.url);
    let response = request
        .header("X-Amz-Target", "AmazonSSM.GetParameter")
        .header("Content-Type", "application/x-amz-json-1.1")
        .header(
            "Authorization",
            "AWS4-HMAC-SHA256 Credential=test/20260101/eu-west-1/ssm/aws4_request",
        )
        .body(json!({"Name": "password", "WithDecryption": true}).to_string());
    let answer = response.send().unwrap().bytes().unwrap();
    serde_json::from_slice::<Value>(&answer).unwrap()["Parameter"]["Value"].take()
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_write_only_aws_parameter_reaches_the_service_and_no_file() {
    let mut sandbox = Sandbox::with_config(
        r#"
        variable "password" { ephemeral = true }
        variable "revision" {}
        resource "aws_ssm_parameter" "password" {
          name             = "password"
          type             = "SecureString"
          value_wo         = var.password
          value_wo_version = var.revision
        }"#,
    );
    let moto = Moto::start(sandbox.use_real_providers());
    sandbox.ok("init");
    for (password, revision) in [("first-secret", "1"), ("second-secret", "2")] {
        sandbox
            .env("TF_VAR_password", password)
            .env("TF_VAR_revision", revision);
        assert!(!sandbox.plan_json("").to_string().contains(password));
        sandbox.ok("apply tfplan").never_says(password);
        assert_eq!(stored_parameter(&moto), password);
        assert_in_no_file(&sandbox, password);
    }
    assert_settled(sandbox.env("TF_VAR_password", "unsent-secret"));
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_aws_example_is_applied_changed_and_destroyed() {
    let mut sandbox = Sandbox::new();
    let _moto = Moto::start(sandbox.use_real_providers());
    sandbox.copy_from("examples/aws").ok("init");
    sandbox.ok(APPLY);
    assert_settled(&sandbox);

    let plan = sandbox.plan_json("-var-file=next.tfvars");
    assert!(
        items(&plan["resource_changes"])
            .any(|entry| entry["change"]["actions"] == json!(["update"]))
    );
    sandbox.ok("apply tfplan");
    sandbox.ok("plan -detailed-exitcode -var-file=next.tfvars");
    sandbox.ok("destroy -auto-approve -var-file=next.tfvars");
    assert!(instances(&sandbox).is_empty());
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_schema_document_equals_terraforms() {
    let required = ["cloudinit", "local", "random", "restapi", "time", "tls"]
        .map(|name| format!("{name} = {{ source = \"hashicorp/{name}\" }}\n"));
    let mut sandbox = Sandbox::with_config(&format!(
        "terraform {{\nrequired_providers {{\n{}}}\n}}",
        required.concat()
    ));
    sandbox.use_real_providers().ok("init");
    let mut expected = sandbox.terraform("providers schema -json").exits(0).json();
    // planwalk runs no actions, and so does not describe them.
    for provider in expected["provider_schemas"]
        .as_object_mut()
        .unwrap()
        .values_mut()
    {
        provider.as_object_mut().unwrap().remove("action_schemas");
    }
    assert_eq!(sandbox.ok("providers schema -json").json(), expected);
}
