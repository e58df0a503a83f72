//! The state: its format, its journal, its commands and its backends.

mod backends;
mod commands;
mod doubts;
pub(crate) mod faults;
mod init;
mod old_formats;

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Running, Sandbox};

/// Starts a command in the background, with its output thrown away.
fn start_quietly(command: &mut Command) -> Running {
    Running::start(command.stdout(Stdio::null()).stderr(Stdio::null()))
}

fn listed(sandbox: &Sandbox) -> Vec<String> {
    sandbox
        .ok("state list")
        .stdout
        .lines()
        .map(String::from)
        .collect()
}

/// Each is an operation and an address.
fn doubts(sandbox: &Sandbox) -> Vec<String> {
    let document = sandbox.ok("state doubts -json").json();
    let text = |doubt: &Value, field: &str| doubt[field].as_str().unwrap().to_owned();
    let doubts = document["doubts"].as_array().unwrap().iter();
    doubts
        .map(|doubt| format!("{} {}", text(doubt, "operation"), text(doubt, "address")))
        .collect()
}

/// A state of `terraform_data` resources, each with its name as its id.
fn state_of(serial: u64, names: &[&str]) -> Value {
    let resource = |name| {
        json!({
            "mode": "managed", "type": "terraform_data", "name": name,
            "provider": "provider[\"terraform.io/builtin/terraform\"]",
            "instances": [{"schema_version": 0, "attributes": {"id": name}}],
        })
    };
    json!({"version": 4, "serial": serial, "lineage": "one", "resources": names.iter().map(resource).collect::<Vec<_>>()})
}
