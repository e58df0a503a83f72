use std::fs::File;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use super::{site, stored, wait_for_call};
use crate::support::{Fake, Running, Sandbox, wait_until};

/// An apply whose first create has reached the provider and has this fault.
fn apply_held_at_web(fault: &str, stdout: Option<Stdio>) -> (Sandbox, Fake, Running) {
    let (sandbox, fake) = site();
    fake.set_faults(&[&format!("create web {fault}")]);
    let log = File::create(sandbox.path("log")).unwrap();
    let mut command = sandbox.command("apply -auto-approve -target fake_object.dns");
    let child = Running::start(
        command
            .stderr(log.try_clone().unwrap())
            .stdout(stdout.unwrap_or(log.into())),
    );
    wait_for_call(&fake, "create web");
    (sandbox, fake, child)
}

fn wait_for_log(sandbox: &Sandbox, text: &str) {
    wait_until(text, || sandbox.read("log").contains(text));
}

#[test]
fn a_hang_up_lets_the_call_in_flight_end_and_starts_no_more() {
    let (sandbox, fake, mut child) = apply_held_at_web("wait", None);
    child.signal(libc::SIGHUP);
    wait_for_log(&sandbox, "Stopping");
    fake.set_faults(&[]);
    assert_eq!(child.exit_code(), Some(1));
    assert_eq!(stored(&sandbox), ["fake_object.web"]);
    assert!(sandbox.read("log").contains("skipped: + fake_object.dns"));
}

#[test]
fn an_interrupt_asks_the_provider_to_stop() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let (sandbox, _fake, mut child) = apply_held_at_web("hang", None);
        child.signal(signal);
        assert_eq!(child.exit_code(), Some(1));
        assert!(sandbox.read("log").contains("Apply was stopped"));
    }
}

#[test]
fn a_second_interrupt_gives_up_and_the_next_run_names_the_doubt() {
    let (sandbox, _fake, mut child) = apply_held_at_web("freeze", None);
    child.signal(libc::SIGINT);
    wait_for_log(&sandbox, "Interrupted");
    child.signal(libc::SIGINT);
    assert_eq!(child.exit_code(), Some(1));
    assert!(
        sandbox.read("log").contains("IN DOUBT: + fake_object.web"),
        "{}",
        sandbox.read("log")
    );
    sandbox.ok("plan").stdout_has("in doubt");
}

#[test]
fn a_second_interrupt_exits_though_nobody_reads_the_log() {
    let (mut sandbox, fake) = site();
    fake.set_faults(&["create web freeze"]);
    sandbox.env("TF_LOG", "trace");
    let (mut reader, mut writer) = UnixStream::pair().unwrap();
    let mut child = Running::start(
        sandbox
            .command("apply -auto-approve -target fake_object.dns")
            .stdout(File::create(sandbox.path("log")).unwrap())
            .stderr(OwnedFd::from(writer.try_clone().unwrap())),
    );
    reader.set_nonblocking(true).unwrap();
    wait_until("the create has started", || {
        _ = std::io::copy(&mut reader, &mut std::io::sink());
        fake.calls().iter().any(|call| call == "create web")
    });
    // Filling the buffer makes every later log line block.
    writer.set_nonblocking(true).unwrap();
    while writer.write(b".").is_ok() {}
    writer.set_nonblocking(false).unwrap();

    child.signal(libc::SIGINT);
    wait_for_log(&sandbox, "Interrupted");
    child.signal(libc::SIGINT);
    assert_eq!(child.exit_code(), Some(1));
    sandbox.ok("plan").stdout_has("in doubt");
}

#[test]
fn a_closed_pipe_does_not_stop_an_approved_apply() {
    let (sandbox, fake, mut child) = apply_held_at_web("wait", Some(Stdio::piped()));
    drop(child.stdout.take());
    fake.set_faults(&[]);
    assert_eq!(child.exit_code(), Some(0));
    assert_eq!(stored(&sandbox), ["fake_object.dns", "fake_object.web"]);
}

#[test]
fn a_reader_that_takes_nothing_does_not_hold_up_the_walk() {
    let sandbox = Sandbox::with_config("resource \"terraform_data\" \"a\" {\n  count = 600\n}");
    let mut child = Running::start(
        sandbox
            .command("apply -auto-approve -json")
            .stdout(Stdio::piped()),
    );
    wait_until("all is stored", || stored(&sandbox).len() == 600);
    std::io::copy(&mut child.stdout.take().unwrap(), &mut std::io::sink()).unwrap();
    assert_eq!(child.exit_code(), Some(0));
}

#[test]
fn an_interrupt_at_the_question_changes_nothing() {
    let (sandbox, fake) = site();
    let log = File::create(sandbox.path("log")).unwrap();
    let mut child = Running::start(sandbox.command("apply").stdin(Stdio::piped()).stdout(log));
    let _open = child.stdin.take();
    wait_for_log(&sandbox, "Enter a value");
    child.signal(libc::SIGINT);
    assert_eq!(child.exit_code(), Some(1));
    assert_eq!(fake.take_changes(), [""; 0]);
}
