//! Plugin processes: how many start, how they end, and what is said when they do.

use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};

use planwalk_engine::provider::{Options, Providers, Subject};
use planwalk_lang::addr;
use planwalk_lang::config::ProviderPackage;
use planwalk_lang::diag::Diagnostics;

use super::{APPLY, instances, object, project};
use crate::support::{Fake, Running, Sandbox, wait_until};

/// A process that has died but has not been collected counts as gone.
fn is_running(process: i32) -> bool {
    let listed = Command::new("ps")
        .args(["-o", "stat=", "-p", &process.to_string()])
        .output()
        .unwrap();
    listed.status.success() && !listed.stdout.trim_ascii().starts_with(b"Z")
}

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
        .stderr_has("Provider stopped unexpectedly")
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

#[test]
fn attaching_to_a_running_provider_is_refused_by_name() {
    let (mut sandbox, _fake) = project(6, &object(""));
    sandbox
        .env("TF_REATTACH_PROVIDERS", r#"{"hashicorp/fake": {}}"#)
        .fails("plan")
        .stderr_has("TF_REATTACH_PROVIDERS");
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
