//! The shared backends, each against a server on loopback.

mod aws_credentials;
mod azurerm;
mod gcs;
mod google_credentials;
mod http;
mod inmem;
mod kills;
mod outages;
mod pg;
mod s3;

use std::process::Command;

use planwalk_lang::system::Environment;
use planwalk_remote::backend::{self, LockState, Settings};

use super::{listed, start_quietly, state_of};
use crate::support::{Output, Running, Sandbox, backend_block, server, tools, wait_until};

/// Its apply waits, with the lock held, for as long as the file `hold` exists.
const CONFIG: &str = r#"
variable "v" {}
resource "terraform_data" "a" {
  triggers_replace = var.v
  provisioner "local-exec" { command = "touch started; while test -e hold; do sleep 0.05; done" }
}
output "v" { value = "${terraform.workspace} ${var.v}" }
"#;

fn configure(sandbox: &Sandbox, kind: &str, arguments: &str) {
    sandbox.write("main.tf", CONFIG);
    sandbox.write("backend.tf", backend_block(kind, arguments));
}

/// The ID that a refused command names for `force-unlock`.
fn lock_id(refusal: &Output) -> Option<String> {
    let (_, rest) = refusal.stderr.split_once("force-unlock")?;
    Some(rest.split('`').next()?.trim().to_owned())
}

/// Runs a command that locks, after releasing any lock that a dead run has left.
fn free_lock(sandbox: &Sandbox, arguments: &str) -> Output {
    let first = sandbox.run(arguments);
    if first.code == Some(0) {
        return first;
    }
    if let Some(id) = lock_id(&first) {
        sandbox.ok(&format!("force-unlock -force {id}"));
    }
    sandbox.ok(&format!("{arguments} -lock-timeout=1m"))
}

#[derive(Clone, Copy)]
enum Tool {
    Planwalk,
    Terraform,
}

impl Tool {
    fn command(self, sandbox: &Sandbox, arguments: &str) -> Command {
        match self {
            Tool::Planwalk => sandbox.command(arguments),
            Tool::Terraform => {
                let mut command = sandbox.program(tools::require("terraform"));
                command
                    .args(arguments.split(' '))
                    .env("TF_CLI_ARGS", "-no-color");
                command
            }
        }
    }

    fn run(self, sandbox: &Sandbox, arguments: &str) -> Output {
        Sandbox::finish(&mut self.command(sandbox, arguments))
    }

    fn hold_lock(self, sandbox: &Sandbox, value: &str) -> Running {
        let _ = std::fs::remove_file(sandbox.write("hold", "").path("started"));
        let mut running = start_quietly(
            &mut self.command(sandbox, &format!("apply -auto-approve -var=v={value}")),
        );
        wait_until("the apply holds the lock", || {
            assert!(
                running.try_wait().unwrap().is_none(),
                "the apply ended early"
            );
            sandbox.path("started").exists()
        });
        running
    }
}

fn release(sandbox: &Sandbox) {
    std::fs::remove_file(sandbox.path("hold")).unwrap();
}

/// What a look at the lock finds, as the home screen takes it. The http backend cannot tell.
fn looks_locked(sandbox: &Sandbox) -> Option<bool> {
    let record: serde_json::Value =
        serde_json::from_str(&sandbox.read(".terraform/terraform.tfstate")).unwrap();
    let kind = record["backend"]["type"].as_str().unwrap();
    let mut settings = Settings::new(backend::kind(kind).unwrap());
    for (name, value) in record["backend"]["config"].as_object().unwrap() {
        settings.set(name, value.clone()).unwrap();
    }
    let environment = Environment::new(sandbox.dir(), sandbox.environment().clone());
    let workspace = sandbox.ok("workspace show").stdout;
    let store = settings
        .open(&environment)
        .unwrap()
        .store(workspace.trim())
        .unwrap();
    match store.lock_state().unwrap() {
        LockState::Held(_) => Some(true),
        LockState::Free => Some(false),
        LockState::Unknown if kind == "http" => None,
        LockState::Unknown | LockState::Absent => {
            panic!("the {kind} backend has a lock to look at")
        }
    }
}

/// Each tool applies while the other is refused, and then finds nothing to change in the other's
/// state. They share one directory, so each also works from the other's `init`.
fn take_turns(sandbox: &Sandbox, init: &str, with_workspaces: bool) {
    let round = |name: &str, first: Tool, second: Tool| {
        for (turn, (holder, other)) in [(first, second), (second, first)].into_iter().enumerate() {
            let mut running = holder.hold_lock(sandbox, &format!("{name}{turn}"));
            other
                .run(sandbox, "plan -var=v=x")
                .exits(1)
                .stderr_has("Error acquiring the state lock")
                .stderr_has("Lock Info:\n  ID:");
            assert_ne!(looks_locked(sandbox), Some(false));
            release(sandbox);
            assert_eq!(running.exit_code(), Some(0));
            assert_ne!(looks_locked(sandbox), Some(true));
            other
                .run(
                    sandbox,
                    &format!("plan -detailed-exitcode -var=v={name}{turn}"),
                )
                .exits(0);
        }
    };
    Tool::Terraform.run(sandbox, init).exits(0);
    round("a", Tool::Planwalk, Tool::Terraform);
    std::fs::remove_dir_all(sandbox.path(".terraform")).unwrap();
    sandbox.ok(init);
    if with_workspaces {
        sandbox.ok("workspace new ours");
        round("b", Tool::Terraform, Tool::Planwalk);
        Tool::Terraform
            .run(sandbox, "workspace new theirs")
            .exits(0);
        for tool in [Tool::Planwalk, Tool::Terraform] {
            tool.run(sandbox, "workspace list")
                .stdout_has("default ours * theirs");
        }
        sandbox.ok("workspace delete -force ours");
        sandbox.ok("workspace select default");
    }
    Tool::Terraform
        .run(sandbox, "plan -detailed-exitcode -var=v=a1")
        .exits(0);
}

/// A life cycle with planwalk alone: migrating in, workspaces, a dead run's lock, reading from
/// another configuration, migrating out. `arguments` is the inside of the backend block.
fn live_through(sandbox: &Sandbox, kind: &str, arguments: &str) {
    configure(sandbox, kind, arguments);
    sandbox.write("terraform.tfstate", state_of(4, &["migrated"]).to_string());
    sandbox.ok("init -force-copy");
    assert_eq!(listed(sandbox), ["terraform_data.migrated"]);

    let workspace = if kind == "http" { "default" } else { "second" };
    sandbox.ok(&format!("workspace select -or-create {workspace}"));
    sandbox.ok("apply -auto-approve -var=v=one");

    assert_ne!(looks_locked(sandbox), Some(true));
    let mut holder = Tool::Planwalk.hold_lock(sandbox, "killed");
    assert_ne!(looks_locked(sandbox), Some(false));
    holder.kill();
    release(sandbox);
    if kind != "pg" {
        let id = lock_id(&sandbox.fails("plan -var=v=x")).unwrap();
        sandbox.fails("force-unlock -force 12345");
        sandbox.ok(&format!("force-unlock -force {id}"));
    }
    sandbox.ok("apply -auto-approve -lock-timeout=1m -var=v=two");

    let data = format!(
        "data \"terraform_remote_state\" \"s\" {{\nbackend = {kind:?}\nworkspace = {workspace:?}\nconfig = {{\n{arguments}\n}}\n}}"
    );
    sandbox.write(
        "reader/main.tf",
        data + "\noutput \"v\" { value = data.terraform_remote_state.s.outputs.v }",
    );
    sandbox
        .ok("-chdir=reader apply -auto-approve")
        .stdout_has(&format!("{workspace} two"));

    if workspace != "default" {
        sandbox.ok("workspace new doomed");
        sandbox.ok(&format!("workspace select {workspace}"));
        sandbox.ok("workspace delete doomed");
        assert_eq!(
            sandbox.ok("workspace list").stdout,
            "  default\n* second\n\n"
        );
        let in_third = |arguments| {
            Sandbox::finish(sandbox.command(arguments).env("TF_WORKSPACE", "third")).exits(0)
        };
        in_third("init").stderr_has("The workspace \"third\" is new");
        in_third("workspace list").stdout_has("* third");
        sandbox.ok("workspace delete third");
    }
    sandbox.write("backend.tf", "").ok("init -force-copy");
    sandbox.ok("plan -detailed-exitcode -var=v=two");
}
