//! What the real binary leaves behind when it is killed, signalled or refused.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{listed, start_quietly, state_of};
use crate::support::{Fake, Running, Sandbox, wait_until};

pub(crate) const APPLY: &str = "apply -auto-approve";

/// Three objects, then a gate that the provider holds up, then one more.
pub(crate) const GATED: &str = r#"
resource "fake_object" "before" {
  count = 3
  name  = "before${count.index}"
}
resource "fake_object" "gate" {
  name       = "gate"
  depends_on = [fake_object.before]
}
resource "fake_object" "after" {
  name       = "after"
  depends_on = [fake_object.gate]
}"#;

pub(crate) const BEFORE_THE_GATE: [&str; 3] = [
    "fake_object.before[0]",
    "fake_object.before[1]",
    "fake_object.before[2]",
];

pub(crate) fn gated(extra: &str) -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(&format!("{GATED}\n{extra}"));
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    fake.set_faults(&["create gate wait"]);
    (sandbox, fake)
}

pub(crate) fn reach_gate(fake: &Fake) {
    wait_until("the gate is reached", || {
        fake.calls().contains(&"create gate".to_owned())
    });
}

pub(crate) fn held_at_gate(sandbox: &Sandbox, fake: &Fake) -> Running {
    let running = start_quietly(&mut sandbox.command(APPLY));
    reach_gate(fake);
    running
}

#[track_caller]
fn assert_nothing_lost(sandbox: &Sandbox, fake: &Fake) {
    // Read directly, as another tool would: the journal does not count.
    let stored = sandbox.read("terraform.tfstate");
    assert!(fake.objects().len() >= 3);
    for id in fake.objects().keys() {
        assert!(stored.contains(&format!("\"{id}\"")), "{id} is lost");
    }
    sandbox.ok("plan -refresh=false");
}

#[test]
fn after_a_kill_every_finished_object_is_known_and_the_unfinished_one_is_named() {
    let (sandbox, fake) = gated("");
    held_at_gate(&sandbox, &fake).kill();
    assert_eq!(listed(&sandbox), BEFORE_THE_GATE);
    sandbox
        .ok("plan")
        .stdout_has("The creation of fake_object.gate is in doubt")
        .stdout_has("planwalk import fake_object.gate ID")
        .stdout_has("2 to add");
    assert_nothing_lost(&sandbox, &fake);
    fake.set_faults(&[]);
    sandbox.ok(APPLY).stdout_has("in doubt");
    sandbox
        .ok("plan")
        .never_says("in doubt")
        .stdout_has("No changes.");
    assert!(!sandbox.path(".terraform.tfstate.journal").exists());
}

#[test]
fn a_signal_saves_and_unlocks() {
    for number in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let (sandbox, fake) = gated("");
        fake.set_faults(&["create gate delay=1500"]);
        let mut running = held_at_gate(&sandbox, &fake);
        running.signal(number);
        assert!(
            running.exit_code().is_some(),
            "signal {number} was not handled"
        );
        assert_nothing_lost(&sandbox, &fake);
    }
}

#[test]
fn a_second_interrupt_gives_up_on_a_stuck_call_and_still_saves() {
    let (sandbox, fake) = gated("");
    // A call that merely waits would answer the first interrupt, and leave nothing in doubt.
    fake.set_faults(&["create gate freeze"]);
    let mut running = held_at_gate(&sandbox, &fake);
    wait_until("the apply ends", || {
        running.signal(libc::SIGINT);
        running.try_wait().unwrap().is_some()
    });
    assert_ne!(running.exit_code(), Some(0));
    assert_nothing_lost(&sandbox, &fake);
    sandbox
        .ok("state list")
        .stderr_has("The creation of fake_object.gate is in doubt");
}

#[test]
fn a_closed_output_pipe_loses_nothing() {
    let (sandbox, fake) = gated("");
    let mut running = Running::start(
        sandbox
            .command(APPLY)
            .stdout(Stdio::piped())
            .stderr(Stdio::null()),
    );
    reach_gate(&fake);
    drop(running.stdout.take());
    fake.set_faults(&[]);
    assert!(running.exit_code().is_some());
    assert_nothing_lost(&sandbox, &fake);
}

#[test]
fn a_provider_that_dies_leaves_its_call_in_doubt_and_one_that_refuses_does_not() {
    let (sandbox, fake) = gated("");
    fake.set_faults(&["create gate fail"]);
    sandbox.fails(APPLY);
    sandbox.ok("state list").never_says("in doubt");
    fake.set_faults(&["create gate crash"]);
    sandbox.fails(APPLY);
    assert_nothing_lost(&sandbox, &fake);
    sandbox
        .ok("state list")
        .stderr_has("The creation of fake_object.gate is in doubt");
}

#[test]
fn a_second_writer_is_refused_or_waits() {
    let (sandbox, fake) = gated("");
    let mut first = held_at_gate(&sandbox, &fake);
    sandbox
        .fails(APPLY)
        .stderr_has("Error acquiring the state lock")
        .stderr_has("Operation: OperationTypeApply");
    sandbox
        .fails("state rm fake_object.before -lock-timeout=200ms")
        .stderr_has("Waiting for the state lock");
    let mut patient =
        start_quietly(&mut sandbox.command("plan -detailed-exitcode -lock-timeout=5m"));
    fake.set_faults(&[]);
    assert_eq!((first.exit_code(), patient.exit_code()), (Some(0), Some(0)));
}

#[test]
fn snapshots_reach_the_state_file_while_an_apply_runs() {
    let (mut sandbox, fake) = gated("");
    sandbox.env("TF_STATE_PERSIST_INTERVAL", "0");
    let mut running = held_at_gate(&sandbox, &fake);
    let is_stored = || {
        serde_json::from_str::<serde_json::Value>(&sandbox.read("terraform.tfstate"))
            .is_ok_and(|state| state["resources"][0]["instances"][2].is_object())
    };
    wait_until("a snapshot has the finished objects", is_stored);
    running.kill();
    sandbox
        .ok("plan")
        .stdout_has("The creation of fake_object.gate is in doubt")
        .never_says("does not belong");
}

/// A write past `bytes` kills the process at that very byte, or else fails as on a full disk.
fn limit_file_size(command: &mut Command, bytes: u64, kills: bool) -> &mut Command {
    // SAFETY: these calls are safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(
                libc::SIGXFSZ,
                if kills { libc::SIG_DFL } else { libc::SIG_IGN },
            );
            libc::setrlimit(
                libc::RLIMIT_CORE,
                &libc::rlimit {
                    rlim_cur: 0,
                    rlim_max: 0,
                },
            );
            libc::setrlimit(
                libc::RLIMIT_FSIZE,
                &libc::rlimit {
                    rlim_cur: bytes,
                    rlim_max: bytes,
                },
            );
            Ok(())
        })
    }
}

const DATA: &str = r#"
variable "v" { default = "old" }
resource "terraform_data" "d" {
  count = 5
  input = var.v
}"#;

#[test]
fn a_full_disk_or_a_death_at_any_byte_leaves_a_whole_state() {
    let mut random = StdRng::seed_from_u64(7);
    let sandbox = Sandbox::with_config(DATA);
    for round in 0..12 {
        sandbox.ok(APPLY);
        let mut command = sandbox.command(&format!("{APPLY} -var=v={}", "x".repeat(1000)));
        let limit = random.random_range(0..10_000);
        let code = start_quietly(limit_file_size(&mut command, limit, round % 2 == 0)).exit_code();
        assert_ne!(code, Some(0), "limit {limit}");
        assert_eq!(listed(&sandbox).len(), 5, "limit {limit}");
    }
}

#[test]
fn an_unreadable_state_is_left_untouched() {
    let sandbox = Sandbox::with_config(DATA);
    let whole = state_of(1, &["a"]).to_string();
    for text in [
        &whole[..whole.len() / 2],
        &whole.replace(r#""version":4"#, r#""version":99"#),
    ] {
        sandbox.write("terraform.tfstate", text);
        sandbox
            .fails(APPLY)
            .stderr_has("terraform.tfstate is left untouched");
        assert_eq!(sandbox.read("terraform.tfstate"), text);
    }
}

#[test]
fn a_cut_plan_applies_nothing() {
    let sandbox = Sandbox::with_config(DATA);
    sandbox.ok("plan -out=saved");
    let whole = std::fs::read(sandbox.path("saved")).unwrap();
    for length in [0, whole.len() / 2, whole.len() - 1] {
        sandbox.write("cut", &whole[..length]).fails("apply cut");
        assert!(sandbox.state().is_null());
    }
}

#[test]
fn every_file_with_secrets_is_for_its_owner_only() {
    let (sandbox, fake) = gated("");
    sandbox.write("terraform.tfstate", state_of(1, &["old"]).to_string());
    sandbox.ok("taint terraform_data.old");
    sandbox.ok("plan -out=saved");
    held_at_gate(&sandbox, &fake).kill();
    for name in [
        "terraform.tfstate",
        "terraform.tfstate.backup",
        ".terraform.tfstate.journal",
        "saved",
    ] {
        assert_eq!(
            sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777,
            0o600,
            "{name}"
        );
    }
}
