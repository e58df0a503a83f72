//! Plugin processes: how many start, how they end, and what is said when they do.

use std::process::Stdio;
use std::sync::{Arc, mpsc};

use planwalk_engine::provider::{Options, Providers, Subject};
use planwalk_lang::addr;
use planwalk_lang::config::ProviderPackage;
use planwalk_lang::diag::Diagnostics;

use super::{APPLY, instances, object, project};
use crate::support::{Fake, Running, Sandbox, is_running, send_signal, wait_until};

#[test]
fn a_plan_starts_one_process_and_leaves_nothing_behind() {
    let (mut sandbox, fake) = project(6, &object(""));
    let sockets = tempfile::tempdir().unwrap();
    sandbox.env("TMPDIR", sockets.path());
    let before = fake.processes().len();
    sandbox.ok("plan");
    assert_eq!(fake.processes().len() - before, 1);
    sandbox.ok(APPLY);
    assert!(!fake.processes().into_iter().any(is_running));
    assert_eq!(sockets.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_provider_dies_with_us_even_if_it_is_frozen() {
    for fault in ["create a hang", "create a freeze"] {
        let (sandbox, fake) = project(6, &object(""));
        fake.set_faults(&[fault]);
        let mut run = Running::start(sandbox.command(APPLY).stdout(Stdio::null()));
        wait_until("the create starts", || {
            fake.calls().contains(&"create a".into())
        });
        run.kill();
        wait_until("the provider is gone", || {
            !fake.processes().into_iter().any(is_running)
        });
    }
}

#[test]
fn an_interrupt_asks_the_provider_to_stop() {
    let (sandbox, fake) = project(5, &object(""));
    fake.set_faults(&["create a hang"]);
    let mut run = Running::start(
        sandbox
            .command(APPLY)
            .stdout(Stdio::null())
            .stderr(Stdio::null()),
    );
    wait_until("the create starts", || {
        fake.calls().contains(&"create a".into())
    });
    run.signal(libc::SIGINT);
    assert!(!run.wait().unwrap().success());
    assert!(fake.calls().contains(&"stop provider".into()));
}

#[test]
fn a_crash_is_reported_with_the_last_output_and_loses_nothing_finished() {
    let config = object("")
        + "resource \"fake_object\" \"b\" {\n name = \"b\"\n needs = [fake_object.a.id]\n}";
    let (sandbox, fake) = project(6, &config);
    fake.set_faults(&["create b log", "create b crash"]);
    sandbox
        .fails(APPLY)
        .stderr_has("Plugin did not respond")
        .stderr_has("panic: injected crash in create b")
        .never_says("chatter");
    assert_eq!(instances(&sandbox).len(), 1);
    fake.set_faults(&["start provider crash"]);
    sandbox
        .fails("plan")
        .stderr_has("Provider did not start")
        .stderr_has("panic: injected crash in start provider");
}

#[test]
fn provider_logs_appear_only_on_request() {
    let (mut sandbox, fake) = project(5, &object(""));
    fake.set_faults(&["plan a log"]);
    sandbox.ok("plan").never_says("chatter");
    sandbox
        .env("TF_LOG", "warn")
        .ok("plan")
        .stderr_has("working on a")
        .never_says("chatter");
}

#[test]
fn a_long_temporary_directory_does_not_break_the_socket() {
    let (mut sandbox, _fake) = project(6, &object(""));
    let long = sandbox.outside("t".repeat(120));
    std::fs::create_dir(&long).unwrap();
    sandbox.env("TMPDIR", long).ok("plan");
}

fn address() -> addr::Provider {
    addr::Provider::new(addr::Provider::TERRAFORM_HOST, "hashicorp", "fake")
}

fn registry(executable: std::path::PathBuf) -> Providers {
    Providers::new(
        [(
            address(),
            ProviderPackage {
                executable,
                version: None,
                hash: None,
            },
        )]
        .into(),
        Options::new(planwalk_lang::system::Environment::new(
            "/",
            std::env::vars_os(),
        )),
    )
}

#[test]
fn a_log_line_names_the_object_in_flight_and_a_kill_ends_a_stuck_call() {
    let mut sandbox = Sandbox::new();
    let fake = Fake::install(&mut sandbox, 6);
    fake.set_faults(&["validate a log", "validate a hang"]);
    let providers = registry(fake.launcher());
    let (sender, lines) = mpsc::channel();
    providers.set_log_sink(Arc::new(move |line| sender.send(line).unwrap()));
    let schema = providers.schema(&address()).unwrap();
    let config = schema
        .resources
        .get("fake_object")
        .unwrap()
        .unwrap()
        .block
        .empty_value()
        .with_entry("name", "a".into());
    let instance =
        planwalk_lang::syntax::address::parse_resource_instance("fake_object.a").unwrap();

    let mut diags = Diagnostics::new();
    let line = std::thread::scope(|scope| {
        let provider = providers.unconfigured(&address()).unwrap();
        let (subject, config, diags) =
            (Subject::new("fake_object", &instance), &config, &mut diags);
        scope.spawn(move || provider.validate_resource(subject, config, diags));
        let line = lines.recv().unwrap();
        providers.kill_all();
        line
    });
    assert_eq!(
        (line.text.as_str(), line.address),
        ("working on a", Some(instance))
    );
    assert!(
        diags[0].detail.contains("was killed") && diags[0].detail.contains("working on a"),
        "{diags}"
    );
}

#[test]
fn a_provider_may_listen_on_loopback_and_speak_tls() {
    let (mut sandbox, _fake) = project(6, &object(""));
    sandbox.env("FAKE_TRANSPORT", "tcp").ok("plan");
    sandbox.env("FAKE_TRANSPORT", "tls").ok(APPLY);
    sandbox
        .env("FAKE_TRANSPORT", "impostor")
        .fails("plan")
        .stderr_has("not the one that it announced");
}

#[test]
fn a_socket_made_in_the_shared_directory_is_moved_to_a_private_one() {
    let (mut sandbox, fake) = project(5, &object(""));
    let shared = tempfile::tempdir().unwrap();
    let entries = || shared.path().read_dir().unwrap().map(Result::unwrap);
    sandbox
        .env("TMPDIR", shared.path())
        .env("FAKE_TRANSPORT", "stray");
    fake.set_faults(&["plan a wait"]);
    let mut run = Running::start(sandbox.command("plan").stdout(Stdio::null()));
    wait_until("the plan starts", || {
        fake.calls().contains(&"plan a".into())
    });
    assert!(entries().all(|entry| entry.path().is_dir()));
    run.kill();
    wait_until("nothing is left", || entries().count() == 0);
}

#[test]
fn many_providers_fit_under_a_low_limit_on_open_files_which_children_keep() {
    let mut config = String::from(
        r#"resource "terraform_data" "limit" {
          provisioner "local-exec" { command = "ulimit -Sn > limit" }
        }"#,
    );
    for number in 0..20 {
        config += &format!(
            r#"
            provider "fake" {{ alias = "p{number}" }}
            resource "fake_object" "o{number}" {{
              provider = fake.p{number}
              name     = "o{number}"
            }}"#
        );
    }
    let (sandbox, _fake) = project(6, &config);
    let script = format!("ulimit -Sn 48 && exec \"$0\" {APPLY}");
    let words = ["-c", &script, env!("CARGO_BIN_EXE_planwalk")];
    Sandbox::finish(sandbox.program("sh").args(words)).exits(0);
    assert_eq!(sandbox.read("limit"), "48\n");

    // Each hard limit is reached at another step of a start.
    for limit in 40..44 {
        let script = format!("ulimit -n {limit} && exec \"$0\" plan");
        let words = ["-c", &script, env!("CARGO_BIN_EXE_planwalk")];
        let failed = Sandbox::finish(sandbox.program("sh").args(words)).exits(1);
        failed.stderr_has("ulimit -Hn").never_says("planwalk init");
    }
}

#[test]
fn a_local_command_dies_with_us_but_what_a_finished_one_left_does_not() {
    let sandbox = Sandbox::with_config(
        r#"resource "terraform_data" "a" {
          provisioner "local-exec" { command = "sleep 120 >/dev/null 2>&1 & echo $! > left" }
          provisioner "local-exec" { command = "sleep 600 & echo $! > id; mv id running; wait" }
        }"#,
    );
    let mut run = Running::start(sandbox.command(APPLY).stdout(Stdio::null()));
    wait_until("the command runs", || sandbox.path("running").exists());
    let [left, running] =
        ["left", "running"].map(|file| sandbox.read(file).trim().parse().unwrap());
    run.kill();
    wait_until("the command is gone", || !is_running(running));
    assert!(is_running(left));
    send_signal(left as u32, libc::SIGKILL);
}
