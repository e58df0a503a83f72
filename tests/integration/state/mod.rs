//! The state: its format, its journal, its commands and its backends.

mod backends;
mod commands;
mod faults;
mod format;
mod init;
mod journal;

use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::Sandbox;

/// A command in the background, which does not outlive a failed test.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Self {
        Running(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    fn kill(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }

    fn signal(&self, signal: i32) {
        // SAFETY: the process is our own child, and has not been waited for.
        unsafe { libc::kill(self.0.id() as i32, signal) };
    }

    fn exit_code(&mut self) -> Option<i32> {
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn listed(sandbox: &Sandbox) -> Vec<String> {
    sandbox
        .ok("state list")
        .stdout
        .lines()
        .map(String::from)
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
