//! Providers that are running already, as `TF_REATTACH_PROVIDERS` names them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::{APPLY, assert_settled, instances, object, project};
use crate::support::{Fake, Running, Sandbox, is_running, tools, wait_until};

const VARIABLE: &str = "TF_REATTACH_PROVIDERS";

/// Starts the fake as a debugger would, and names it as `key` to every later command.
fn attach(sandbox: &mut Sandbox, fake: &Fake, key: &str, transport: &str) -> Running {
    let mut server = Running::start(
        sandbox
            .program(fake.launcher())
            .env("TF_PLUGIN_MAGIC_COOKIE", "")
            .env("PLUGIN_UNIX_SOCKET_DIR", sandbox.outside("home"))
            .env("FAKE_TRANSPORT", transport)
            .env("FAKE_SHARED", "1")
            .env("FAKE_LARGE_SCHEMA", "1")
            .stdout(Stdio::piped()),
    );
    let mut handshake = String::new();
    BufReader::new(server.stdout.as_mut().unwrap())
        .read_line(&mut handshake)
        .unwrap();
    let fields: Vec<_> = handshake.split('|').collect();
    let entry = json!({
        "Protocol": "grpc", "ProtocolVersion": fields[1].parse::<u8>().unwrap(),
        "Pid": server.id(), "Test": true, "Addr": {"Network": fields[2], "String": fields[3]},
    });
    sandbox.env(VARIABLE, json!({key: entry}).to_string());
    server
}

#[test]
fn one_server_serves_every_configuration_with_nothing_installed() {
    let config = object("")
        + r#"
terraform {
  required_providers {
    fake = { version = "99.0.0" }
  }
}
provider "fake" { alias = "other" }
resource "fake_object" "b" {
  provider = fake.other
  name     = provider::fake::shout("b")
}"#;
    for (protocol, transport, key) in [
        (5, "", "registry.terraform.io/hashicorp/fake"),
        (6, "tcp", "registry.opentofu.org/HashiCorp/fake"),
        (6, "", "fake"),
    ] {
        let mut sandbox = Sandbox::with_config(&config);
        let fake = Fake::install(&mut sandbox, protocol);
        let server = attach(&mut sandbox, &fake, key, transport);
        sandbox.ok("plan -out=tfplan");
        sandbox.ok("init");
        sandbox.ok("apply tfplan");
        assert_settled(&sandbox);
        sandbox.ok("show").stdout_has("B-");
        assert_eq!(instances(&sandbox).len(), 2);
        assert_eq!(fake.processes(), [server.id() as i32]);
        assert!(is_running(server.id() as i32));
        assert!(!sandbox.path(".terraform.lock.hcl").exists());
        assert!(!sandbox.outside("home/.cache/planwalk/schemas-v2").exists());
    }
}

#[test]
fn it_stands_in_for_an_installed_provider_and_keeps_its_lock_entry() {
    let (mut sandbox, fake) = project(6, &object(""));
    let lock = sandbox.read(".terraform.lock.hcl");
    sandbox.ok("plan -out=tfplan");
    let _server = attach(&mut sandbox, &fake, "hashicorp/fake", "");
    let started = fake.processes();
    sandbox.ok("init -upgrade");
    sandbox.ok("apply tfplan");
    assert_eq!(sandbox.read(".terraform.lock.hcl"), lock);
    assert_eq!(fake.processes(), started);
    assert_eq!(fake.objects().len(), 1);
}

#[test]
fn a_server_that_dies_leaves_its_call_in_doubt() {
    let (mut sandbox, fake) = project(6, &object(""));
    let _server = attach(&mut sandbox, &fake, "fake", "");
    fake.set_faults(&["create a crash"]);
    sandbox.fails(APPLY).stderr_has("Plugin did not respond");
    sandbox.ok("state doubts").stdout_has("fake_object.a");
    sandbox
        .fails("plan")
        .stderr_has("Cannot attach to a provider")
        .stderr_has(VARIABLE);
}

#[test]
fn abandoning_a_run_leaves_the_server_running() {
    let (mut sandbox, fake) = project(6, &object(""));
    let server = attach(&mut sandbox, &fake, "fake", "");
    // It answers nothing, as at a breakpoint.
    fake.set_faults(&["create a freeze"]);
    let mut command = sandbox.command(APPLY);
    let mut apply = Running::start(command.stdout(Stdio::null()).stderr(Stdio::null()));
    wait_until("the create has begun", || {
        fake.calls().contains(&"create a".to_owned())
    });
    wait_until("the interrupts have ended the apply", || {
        apply.signal(libc::SIGINT);
        std::thread::sleep(std::time::Duration::from_millis(300));
        apply.try_wait().unwrap().is_some()
    });
    assert!(is_running(server.id() as i32));
    sandbox.ok("state doubts").stdout_has("fake_object.a");
}

#[test]
fn a_faulty_variable_is_an_error_that_says_why() {
    let mut sandbox = Sandbox::with_config(&object(""));
    for (text, reason) in [
        ("{", "not a JSON object"),
        (r#"{"a/b/c/d": {}}"#, "not a provider's source"),
        (r#"{"fake": {"Protocol": "netrpc"}}"#, "grpc"),
        (
            r#"{"fake": {"Protocol": "grpc", "ProtocolVersion": 4}}"#,
            "protocol 4",
        ),
        (
            r#"{"registry.terraform.io/-/fake": {"protocol": "grpc"}}"#,
            "needs an Addr",
        ),
    ] {
        for command in ["init", "plan"] {
            sandbox
                .env(VARIABLE, text)
                .fails(command)
                .stderr_has("Invalid TF_REATTACH_PROVIDERS")
                .stderr_has(reason);
        }
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_real_provider_in_debug_mode_serves_both_tools() {
    let mut sandbox = Sandbox::with_config(r#"resource "random_pet" "a" {}"#);
    let package = tools::provider_mirror().join("registry.terraform.io/hashicorp/random");
    let mut files = walkdir::WalkDir::new(package).into_iter().flatten();
    let program = files
        .find(|file| {
            file.file_name()
                .to_string_lossy()
                .starts_with("terraform-provider-")
        })
        .unwrap();
    let mut command = sandbox.program(program.path());
    command.arg("-debug").env("TMPDIR", sandbox.outside("home"));
    let mut server = Running::start(command.stdout(Stdio::piped()).stderr(Stdio::null()));
    let mut lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
    let line = lines.find(|line| line.as_ref().unwrap().contains("='{"));
    sandbox.env(VARIABLE, line.unwrap().unwrap().split('\'').nth(1).unwrap());
    sandbox.env("PLANWALK_DEFAULT_REGISTRY", "registry.terraform.io");
    sandbox.ok(APPLY);
    sandbox.terraform("plan -detailed-exitcode").exits(0);
    sandbox
        .terraform("apply -auto-approve -replace=random_pet.a")
        .exits(0);
    assert_settled(&sandbox);
}
