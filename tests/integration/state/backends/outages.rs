//! A backend that fails, hangs, or passes to somebody else in the middle of an apply.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;
use std::sync::mpsc;

use serde_json::{Value, json};

use super::backend_block;
use super::http::{Stored, start};
use super::server::Server;
use crate::state::faults::{APPLY, gated, held_at_gate, reach_gate};
use crate::state::{doubts, start_quietly, state_of};
use crate::support::{Fake, Running, Sandbox, wait_until};

fn gated_over_http() -> (Server<Stored>, Sandbox, Fake) {
    let (server, arguments) = start();
    let (mut sandbox, fake) = gated(&backend_block("http", &arguments));
    sandbox.env("TF_STATE_PERSIST_INTERVAL", "3600");
    (server, sandbox, fake)
}

/// Starts an apply whose output goes to the file `log`.
pub(super) fn start_logged(sandbox: &Sandbox) -> Running {
    let log = File::create(sandbox.path("log")).unwrap();
    let mut command = sandbox.command(APPLY);
    Running::start(command.stdout(log.try_clone().unwrap()).stderr(log))
}

fn has_all_objects(server: &Server<Stored>, fake: &Fake) -> bool {
    let state = server.state().state.clone().unwrap_or_default();
    fake.objects().keys().all(|id| state.contains(id))
}

#[test]
fn a_failed_snapshot_warns_and_is_tried_again() {
    let (server, sandbox, fake) = gated_over_http();
    server.state().refusals = vec![503; 3];
    let mut running = start_logged(&sandbox);
    reach_gate(&fake);
    wait_until("the store has caught up", || {
        has_all_objects(&server, &fake)
    });
    wait_until("it has warned", || {
        sandbox.read("log").contains("could not be stored")
    });
    fake.set_faults(&[]);
    assert_eq!(running.exit_code(), Some(0));
    let log = sandbox.read("log");
    assert_eq!(log.matches("could not be stored").count(), 1, "{log}");
}

#[test]
fn the_closing_account_claims_only_what_the_store_confirmed() {
    let (server, sandbox, fake) = gated_over_http();
    fake.set_faults(&["create gate fail"]);
    sandbox.fails(APPLY).stdout_has("Now: state saved ·");
    fake.set_faults(&[]);
    server.state().refusals = vec![403; 100];
    sandbox
        .fails(&format!("{APPLY} -markdown=result.md"))
        .stdout_has("Now: state NOT saved · lock released.")
        .never_says("state saved");
    assert!(!sandbox.read("result.md").contains("state saved"));

    server.state().refusals.clear();
    fake.set_faults(&["create gate crash"]);
    sandbox
        .fails(&format!("{APPLY} -lock=false -replace=fake_object.gate"))
        .never_says("lock released");
}

#[test]
fn errored_tfstate_can_be_pushed_from_another_machine() {
    let (server, sandbox, fake) = gated_over_http();
    let mut running = held_at_gate(&sandbox, &fake);
    server.state().refusals = vec![403; 100];
    fake.set_faults(&[]);
    assert_eq!(running.exit_code(), Some(1));
    server.state().refusals.clear();
    std::fs::remove_dir_all(sandbox.path(".terraform")).unwrap();
    sandbox.ok("init");
    sandbox.ok("state push errored.tfstate");
    sandbox.ok("plan -detailed-exitcode").never_says("doubt");
}

#[test]
fn the_first_signal_stores_a_snapshot_even_with_the_journal_turned_off() {
    for signal in [libc::SIGTERM, libc::SIGHUP] {
        let (server, mut sandbox, fake) = gated_over_http();
        sandbox.env("PLANWALK_STORE_JOURNAL", "false");
        fake.set_faults(&["create gate freeze"]);
        let mut running = held_at_gate(&sandbox, &fake);
        assert!(server.state().state.is_none());
        running.signal(signal);
        wait_until("a snapshot is stored", || has_all_objects(&server, &fake));
        running.kill();
        std::fs::remove_dir_all(sandbox.path(".terraform/planwalk/states")).unwrap();
        assert_eq!(doubts(&sandbox), ["create fake_object.gate"]);
    }
}

#[test]
fn a_hung_write_can_be_interrupted_and_leaves_the_state_in_a_file() {
    let (server, sandbox, fake) = gated_over_http();
    let mut running = start_logged(&sandbox);
    reach_gate(&fake);
    let ((arrive, arrived), (_holder, held)) = (mpsc::channel(), mpsc::channel());
    server.state().hangs = Some((arrive, held));
    fake.set_faults(&[]);
    arrived.recv().unwrap();
    wait_until("the apply ends", || {
        running.signal(libc::SIGTERM);
        running.try_wait().unwrap().is_some()
    });
    assert_eq!(running.exit_code(), Some(1));
    let errored = sandbox.read("errored.tfstate");
    assert_eq!(
        fake.objects().len(),
        4,
        "a call began that no store knew of"
    );
    assert!(fake.objects().keys().all(|id| errored.contains(id)));
    let log = sandbox.read("log");
    assert!(
        !log.contains("state saved") && !log.contains("lock released"),
        "{log}"
    );
}

#[test]
fn another_writers_state_is_not_overwritten_and_nothing_more_starts() {
    let (server, sandbox, fake) = gated_over_http();
    let mut running = start_logged(&sandbox);
    reach_gate(&fake);
    let mut theirs: Value = serde_json::from_str(server.state().state.as_ref().unwrap()).unwrap();
    theirs["serial"] = json!(99);
    theirs["outputs"]["theirs"] = json!({"value": 1, "type": "number"});
    server.state().state = Some(theirs.to_string());
    fake.set_faults(&[]);
    assert_eq!(running.exit_code(), Some(1));
    assert_eq!(server.state().state, Some(theirs.to_string()));
    assert!(!fake.calls().contains(&"create after".to_owned()));
    assert!(
        sandbox
            .read("log")
            .contains("Something else has written the state")
    );
    assert!(sandbox.read("errored.tfstate").contains("gate-"));
    assert_eq!(doubts(&sandbox), ["create fake_object.gate"]);
}

#[test]
fn a_write_that_is_refused_for_its_lock_stops_the_apply() {
    let (server, sandbox, fake) = gated_over_http();
    let mut running = start_logged(&sandbox);
    reach_gate(&fake);
    server.state().lock = Some(json!({"ID": "another run's"}));
    fake.set_faults(&[]);
    assert_eq!(running.exit_code(), Some(1));
    assert!(!sandbox.read("log").contains("releas"));
    assert!(!fake.calls().contains(&"create after".to_owned()));
    assert!(server.state().lock.is_some());
}

#[test]
fn a_server_that_rewrites_the_json_is_no_other_writer() {
    let (server, sandbox, fake) = gated_over_http();
    let mut running = held_at_gate(&sandbox, &fake);
    let mut state: Value = serde_json::from_str(server.state().state.as_ref().unwrap()).unwrap();
    state.as_object_mut().unwrap().remove("planwalk_doubts");
    server.state().state = Some(state.to_string());
    fake.set_faults(&[]);
    assert_eq!(running.exit_code(), Some(0));
}

#[test]
fn without_a_lock_a_plan_leaves_a_running_apply_alone_and_goes_stale() {
    let (server, sandbox, fake) = gated_over_http();
    let mut running = start_quietly(&mut sandbox.command(APPLY));
    reach_gate(&fake);
    let before = server.state().state.clone();
    sandbox.write("other/main.tf", sandbox.read("main.tf"));
    sandbox.ok("-chdir=other init");
    sandbox
        .ok("-chdir=other plan -lock=false -out=early")
        .stdout_has("An apply has not finished");
    assert_eq!(server.state().state, before);
    fake.set_faults(&[]);
    assert_eq!(running.exit_code(), Some(0));
    sandbox
        .fails("-chdir=other apply early")
        .stderr_has("stale");
    sandbox
        .ok("-chdir=other plan -detailed-exitcode")
        .never_says("Warning");
}

#[test]
fn nothing_starts_if_the_state_was_replaced_during_the_review() {
    let (server, arguments) = start();
    let config = r#"
resource "terraform_data" "a" {
  provisioner "local-exec" {
    when    = destroy
    command = "touch ran"
  }
}
"#;
    let sandbox = Sandbox::with_config(&(config.to_owned() + &backend_block("http", &arguments)));
    sandbox.ok("init");
    sandbox.ok(APPLY);
    let log = File::create(sandbox.path("log")).unwrap();
    let mut command = sandbox.command("destroy");
    let command = command
        .stdin(Stdio::piped())
        .stdout(log.try_clone().unwrap())
        .stderr(log);
    let mut running = Running::start(command);
    wait_until("it asks", || sandbox.read("log").contains("1 to destroy"));
    server.state().state = Some(state_of(9, &["theirs"]).to_string());
    running.stdin.take().unwrap().write_all(b"yes\n").unwrap();
    assert_eq!(running.exit_code(), Some(1));
    let log = sandbox.read("log");
    assert!(
        log.contains("Something else has written the state"),
        "{log}"
    );
    assert!(
        !log.contains("state unchanged") && !sandbox.path("ran").exists(),
        "{log}"
    );
}

#[test]
fn an_object_that_was_made_after_another_run_took_over_is_put_in_doubt() {
    let (server, sandbox, fake) = gated_over_http();
    let mut running = held_at_gate(&sandbox, &fake);
    server.state().lock = None;
    sandbox.write("other/main.tf", sandbox.read("main.tf"));
    sandbox.ok("-chdir=other init");
    sandbox.ok("-chdir=other state dismiss -all");
    fake.set_faults(&[]);
    assert_eq!(running.exit_code(), Some(1));
    sandbox.ok("plan").stdout_has("An apply made the object");
    assert_eq!(doubts(&sandbox), ["create fake_object.gate"]);
}

#[test]
fn after_one_signal_a_file_has_the_state_for_as_long_as_the_backend_hangs() {
    let (server, sandbox, fake) = gated_over_http();
    let mut running = start_logged(&sandbox);
    reach_gate(&fake);
    let ((arrive, arrived), (holder, held)) = (mpsc::channel(), mpsc::channel());
    server.state().hangs = Some((arrive, held));
    fake.set_faults(&[]);
    arrived.recv().unwrap();
    running.signal(libc::SIGTERM);
    wait_until("it says why it waits", || {
        sandbox.read("log").contains("Waiting for the backend")
    });
    assert!(sandbox.read("errored.tfstate").contains("gate-"));
    drop(holder);
    assert_eq!(running.exit_code(), Some(1));
    assert!(has_all_objects(&server, &fake) && !sandbox.path("errored.tfstate").exists());
}
