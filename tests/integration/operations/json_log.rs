use serde_json::Value;

use crate::support::{Output, Sandbox};

const FIRST: &str = r#"
variable "v" { default = "a" }
resource "terraform_data" "replaced" {
  for_each         = toset(["x.y", "$${z}"])
  triggers_replace = var.v
}
resource "terraform_data" "provisioned" {
  triggers_replace = var.v
  provisioner "local-exec" { command = "true" }
}
output "plain" { value = [var.v, 1.5] }
output "secret" {
  value     = "hunter2"
  sensitive = true
}
"#;

const BEFORE: &str = r#"
resource "terraform_data" "old_name" {}
resource "terraform_data" "forgotten" {}
resource "terraform_data" "gone" { count = 1 }
resource "terraform_data" "updated" { input = 1 }
"#;

const AFTER: &str = r#"
resource "terraform_data" "new_name" {}
moved {
  from = terraform_data.old_name
  to   = terraform_data.new_name
}
removed {
  from = terraform_data.forgotten
  lifecycle { destroy = false }
}
resource "terraform_data" "imported" {}
import {
  to = terraform_data.imported
  id = "abc"
}
resource "terraform_data" "gone" { count = 0 }
resource "terraform_data" "updated" { input = 2 }
"#;

/// The messages of a run in a fixed order, without wording, times and random ids.
fn facts(output: Output) -> Vec<String> {
    let mut messages = output.json_lines();
    assert_eq!(messages[0]["type"], "version");
    messages
        .retain(|message| !["version", "diagnostic"].contains(&message["type"].as_str().unwrap()));
    let mut facts = Vec::new();
    for mut message in messages {
        for varying in [
            "/@message",
            "/@timestamp",
            "/hook/id_value",
            "/hook/elapsed_seconds",
            "/hook/output",
        ] {
            if let Some(value) = message.pointer_mut(varying) {
                *value = Value::Null;
            }
        }
        facts.push(message.to_string());
    }
    facts.sort();
    facts
}

fn play(run: impl Fn(&Sandbox, &str) -> Output) -> Vec<Vec<String>> {
    let sandbox = Sandbox::with_config(FIRST);
    sandbox.write("more.tf", BEFORE);
    let mut runs = vec![run(&sandbox, "apply -json -auto-approve")];
    sandbox.write("more.tf", AFTER);
    let commands = [
        "plan -json -var v=b -replace=terraform_data.provisioned -out=tfplan",
        "apply -json tfplan",
        "refresh -json -var v=b",
        "destroy -json -auto-approve",
    ];
    runs.extend(commands.map(|command| run(&sandbox, command)));
    runs.into_iter()
        .map(|output| facts(output.exits(0).never_says("hunter2")))
        .collect()
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_log_has_the_messages_and_fields_of_terraforms() {
    for (ours, theirs) in play(Sandbox::run).into_iter().zip(play(Sandbox::terraform)) {
        let only = |these: &[String], those: &[String]| {
            these
                .iter()
                .filter(|it| !those.contains(it))
                .cloned()
                .collect::<Vec<_>>()
                .join("\n")
        };
        assert!(
            ours == theirs,
            "only ours:\n{}\nonly theirs:\n{}",
            only(&ours, &theirs),
            only(&theirs, &ours)
        );
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn terraforms_log_can_be_watched() {
    let sandbox = Sandbox::with_config(FIRST);
    sandbox.write(
        "log.json",
        sandbox
            .terraform("apply -json -auto-approve")
            .exits(0)
            .stdout,
    );
    sandbox
        .ok("watch log.json")
        .stdout_has("Apply complete! Resources: 3 added")
        .stdout_has("plain = ");
}

#[test]
fn every_line_is_a_message_even_when_the_run_fails_early() {
    for (config, command) in [
        ("oops {", "plan -json"),
        ("", "apply -json missing"),
        ("", "apply -json"),
    ] {
        let output = Sandbox::with_config(config).fails(command);
        let kinds: Vec<_> = output
            .json_lines()
            .iter()
            .map(|message| message["type"].clone())
            .collect();
        assert_eq!(
            (kinds, output.stderr.as_str()),
            (vec!["version".into(), "diagnostic".into()], "")
        );
    }
}

#[test]
fn keys_are_given_as_their_values() {
    let messages = Sandbox::with_config(FIRST).ok("plan -json").json_lines();
    let keys: Vec<_> = messages
        .iter()
        .filter_map(|it| it["change"]["resource"]["resource_key"].as_str())
        .collect();
    assert_eq!(keys, ["${z}", "x.y"]);
}
