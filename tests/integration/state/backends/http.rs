//! The `http` backend, against a server that checks the login, the digest and the lock's ID.

use std::process::Stdio;
use std::sync::mpsc::{Receiver, Sender};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::{Digest, Md5};
use serde_json::Value;

use super::server::{Reply, Request, Server, reply};
use super::{backend_block, configure, kills, live_through, take_turns};
use crate::state::faults::{APPLY, BEFORE_THE_GATE, gated, held_at_gate};
use crate::state::{listed, start_quietly, state_of};
use crate::support::{Fake, Sandbox, wait_until};

#[derive(Default)]
pub(super) struct Stored {
    pub state: Option<String>,
    pub lock: Option<Value>,
    /// The statuses with which the next writes are refused.
    pub refusals: Vec<u16>,
    /// The next write says that it has arrived, and waits until the other channel closes.
    pub hangs: Option<(Sender<()>, Receiver<()>)>,
    written_bytes: usize,
    /// Whether the next lock is taken but answered with an error.
    loses_answer: bool,
}

fn handle(stored: &mut Stored, request: &Request) -> Reply {
    if request.header("authorization") != format!("Basic {}", BASE64_STANDARD.encode("ann:hunter2"))
    {
        return reply(401, "");
    }
    if request.method != "GET"
        && request.header("content-md5") != BASE64_STANDARD.encode(Md5::digest(&request.body))
    {
        return reply(400, "");
    }
    if request.method == "POST" {
        stored.written_bytes += request.body.len();
        if let Some((arrive, held)) = stored.hangs.take() {
            arrive.send(()).unwrap();
            _ = held.recv();
        }
    }
    let holder = stored.lock.as_ref().and_then(|lock| lock["ID"].as_str());
    let record = serde_json::from_str::<Value>(&request.body).unwrap_or_default();
    match (request.method.as_str(), request.path.as_str()) {
        ("GET", "/state") => {
            return stored
                .state
                .as_ref()
                .map_or(reply(404, ""), |state| reply(200, state));
        }
        ("POST", _) if !stored.refusals.is_empty() => {
            return reply(stored.refusals.remove(0), "/state");
        }
        ("POST", "/state") if request.query.get("ID").map(String::as_str) == holder => {
            stored.state = Some(request.body.clone())
        }
        ("LOCK", "/lock") if holder.is_some() => return reply(423, stored.lock.as_ref().unwrap()),
        ("LOCK", "/lock") => {
            stored.lock = Some(record);
            if std::mem::take(&mut stored.loses_answer) {
                return reply(502, "");
            }
        }
        ("UNLOCK", "/lock") if record["ID"].as_str() == holder => stored.lock = None,
        _ => return reply(409, ""),
    }
    reply(200, "")
}

pub(super) fn start() -> (Server<Stored>, String) {
    let server = Server::start(Stored::default(), handle);
    let url = &server.url;
    let arguments = format!(
        "address = \"{url}/state\"\nlock_address = \"{url}/lock\"\nunlock_address = \"{url}/lock\"\n\
         username = \"ann\"\npassword = \"hunter2\"\nretry_wait_min = 0"
    );
    (server, arguments)
}

fn initialised() -> (Server<Stored>, Sandbox) {
    let ((server, arguments), sandbox) = (start(), Sandbox::new());
    configure(&sandbox, "http", &arguments);
    sandbox.ok("init");
    (server, sandbox)
}

#[test]
fn a_whole_life_cycle() {
    let (_server, arguments) = start();
    live_through(&Sandbox::new(), "http", &arguments);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn terraform_and_planwalk_take_turns() {
    let ((_server, arguments), sandbox) = (start(), Sandbox::new());
    configure(&sandbox, "http", &arguments);
    take_turns(&sandbox, "init -backend-config=retry_max=1", false);
}

#[test]
fn compare_neither_takes_the_lock_nor_writes() {
    let (server, sandbox) = initialised();
    sandbox.ok("apply -auto-approve -var=v=1");
    sandbox.write("plan.json", sandbox.plan_json("-var=v=2").to_string());
    server.state().lock = Some(serde_json::json!({"ID": "other"}));
    let stored = || {
        let stored = server.state();
        (
            stored.state.clone(),
            stored.lock.clone(),
            stored.written_bytes,
        )
    };
    let before = stored();
    sandbox.ok("compare -var=v=2 -backup=copy plan.json");
    assert_eq!(stored(), before);
    assert!(!sandbox.path("copy").exists());
}

#[test]
fn passing_errors_are_retried_and_a_lock_taken_unheard_is_ours() {
    let (server, sandbox) = initialised();
    server.state().refusals = vec![503, 429];
    server.state().loses_answer = true;
    sandbox.ok("apply -auto-approve -var=v=one");
    assert!(server.state().state.is_some());
    assert!(server.state().lock.is_none());
}

#[test]
fn a_refused_write_is_kept_locally_and_can_be_pushed() {
    // A 302 is not followed, because a client would repeat the write as a read.
    for status in [503, 403, 302] {
        let (server, mut sandbox) = initialised();
        sandbox.env("TF_STATE_PERSIST_INTERVAL", "3600");
        sandbox.env("PLANWALK_STORE_JOURNAL", "false");
        server.state().refusals = vec![status; 100];
        sandbox
            .fails("apply -auto-approve -var=v=one")
            .stderr_has("planwalk state push errored.tfstate")
            .never_says("hunter2");
        assert_eq!(
            server.state().refusals.len(),
            if status == 503 { 97 } else { 99 }
        );
        assert!(server.state().lock.is_none());
        assert!(sandbox.read("errored.tfstate").contains("default one"));
        server.state().refusals.clear();
        sandbox.ok("state push errored.tfstate");
        sandbox.ok("plan -detailed-exitcode -var=v=one");
    }
}

#[test]
fn a_signal_during_a_migration_releases_the_lock() {
    let (old, sandbox) = initialised();
    sandbox.ok("apply -auto-approve -var=v=one");
    let (new, arguments) = start();
    new.state().lock = Some(serde_json::json!({"ID": "another run's"}));
    configure(&sandbox, "http", &arguments);
    let mut init =
        start_quietly(&mut sandbox.command("init -migrate-state -force-copy -lock-timeout=1h"));
    wait_until("the old state is locked", || old.state().lock.is_some());
    init.signal(libc::SIGTERM);
    assert_eq!(init.exit_code(), Some(1));
    assert!(old.state().lock.is_none());
    assert!(new.state().lock.is_some() && new.state().state.is_none());
}

#[test]
fn a_killed_apply_is_recovered_into_the_backend() {
    let (server, arguments) = start();
    let (sandbox, fake) = gated(&format!(
        "terraform {{\nbackend \"http\" {{\n{arguments}\n}}\n}}"
    ));
    held_at_gate(&sandbox, &fake).kill();
    assert_eq!(listed(&sandbox), BEFORE_THE_GATE);
    sandbox.fails(APPLY).stderr_has("planwalk force-unlock");
    server.state().lock = None;
    sandbox
        .ok("plan")
        .stdout_has("The creation of fake_object.gate is in doubt");
    let stored = server.state().state.clone().unwrap();
    assert!(fake.objects().keys().all(|id| stored.contains(id)));
}

#[test]
fn an_interrupt_at_a_prompt_releases_the_lock() {
    let (server, sandbox) = initialised();
    server.state().state = Some(state_of(1, &["a"]).to_string());
    let mut command =
        sandbox.command("state replace-provider terraform.io/builtin/terraform acme/x");
    let mut running = start_quietly(command.stdin(Stdio::piped()));
    let _unanswered = running.stdin.take();
    wait_until("the lock is taken", || server.state().lock.is_some());
    running.signal(libc::SIGINT);
    assert_eq!(running.exit_code(), Some(1));
    assert!(server.state().lock.is_none());
}

#[test]
fn what_the_backend_cannot_do_is_refused() {
    let (_server, sandbox) = initialised();
    sandbox
        .fails("workspace new other")
        .stderr_has("has no workspaces");
    sandbox
        .fails("plan -var=v=x -state=other")
        .stderr_has("need the local backend");
    sandbox
        .fails("init -reconfigure -backend-config=password=wrong")
        .stderr_has("401");
}

#[test]
fn a_fresh_clone_knows_what_a_vanished_runner_did() {
    let (_server, arguments) = start();
    kills::a_fresh_clone_knows_what_a_vanished_runner_did(&mut Sandbox::new(), "http", &arguments);
}

#[test]
fn random_kills_lose_nothing() {
    let (_server, arguments) = start();
    kills::random_kills_lose_nothing(&mut Sandbox::new(), "http", &arguments, 0);
}

#[test]
fn random_kills_lose_nothing_from_a_state_too_large_to_store_for_each_call() {
    let (_server, arguments) = start();
    kills::random_kills_lose_nothing(&mut Sandbox::new(), "http", &arguments, 900_000);
}

#[test]
fn a_large_state_is_not_written_for_each_call() {
    let (server, arguments) = start();
    let config = r#"
resource "terraform_data" "padding" { triggers_replace = format("%900000s", "x") }
resource "fake_object" "many" {
  count      = 200
  name       = "many${count.index}"
  depends_on = [terraform_data.padding]
}
"#;
    let mut sandbox =
        Sandbox::with_config(&(config.to_owned() + &backend_block("http", &arguments)));
    let _fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    let started = std::time::Instant::now();
    sandbox.ok(&format!("{APPLY} -parallelism=1"));
    // The budget grows with time, so a slow machine may write more.
    let allowed = 20 + 2 * started.elapsed().as_secs() as usize;
    let stored = server.state();
    let snapshots = stored.written_bytes / stored.state.as_ref().unwrap().len();
    assert!(snapshots <= allowed, "{snapshots} snapshots");
}
