//! `local-exec`'s output, secrecy and cancellation. The conformance scenarios cover its arguments.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use planwalk_lang::system::Environment;
use planwalk_lang::value::{Marks, Type, Value};

use crate::provisioner;
use crate::test_support::{TestProject, wait_until};

fn environment() -> Environment {
    Environment::new("/", [("PATH", "/usr/bin:/bin")])
}

/// The lines of output, and the error if there is one.
fn provision(kind: &str, config: Value, connection: Value) -> (Vec<String>, Option<String>) {
    let lines = Mutex::new(Vec::new());
    let output = |line: &str| lines.lock().unwrap().push(line.to_owned());
    let result = provisioner::run(
        kind,
        &config,
        &connection,
        &environment(),
        &output,
        &AtomicBool::new(false),
    );
    (
        lines.into_inner().unwrap(),
        result.err().map(|error| error.to_string()),
    )
}

fn local(arguments: Vec<(&str, Value)>) -> (Vec<String>, Option<String>) {
    provision(
        "local-exec",
        Value::object(arguments),
        Value::null(Type::Dynamic),
    )
}

#[test]
fn both_streams_arrive_in_order_and_the_error_repeats_the_last_lines() {
    let command = r"echo one; echo two >&2; printf '10%%\r100%%\r\n\377'; exit 3";
    let (lines, error) = local(vec![("command", Value::string(command))]);
    assert_eq!(lines[1..], ["one", "two", "100%", "\u{fffd}"]);
    assert!(
        error
            .unwrap()
            .contains("status 3.\n\nIts last output:\n  one\n  two")
    );
}

#[test]
fn a_secret_argument_hides_the_command_and_its_output() {
    for mark in [Marks::SENSITIVE, Marks::EPHEMERAL] {
        let environment = Value::map(
            Type::String,
            [("SECRET", Value::string("s3cret").with_marks(mark))],
        );
        let shown = local(vec![
            ("command", Value::string("echo $SECRET; false")),
            ("environment", environment),
        ]);
        assert!(
            shown.1.is_some() && !format!("{shown:?}").contains("s3cret"),
            "{shown:?}"
        );
    }
    let directory = Value::string("/s3cret").with_marks(Marks::SENSITIVE);
    let shown = local(vec![
        ("command", Value::string("true")),
        ("working_dir", directory),
    ]);
    assert!(
        shown.1.is_some() && !format!("{shown:?}").contains("s3cret"),
        "{shown:?}"
    );
}

#[test]
fn quiet_hides_only_the_command() {
    let (lines, _) = local(vec![
        ("command", Value::string("echo shown # unseen")),
        ("quiet", Value::bool(true)),
    ]);
    assert!(
        !lines[0].contains("unseen") && lines[1] == "shown",
        "{lines:?}"
    );
}

#[test]
fn cancelling_ends_everything_that_the_command_started() {
    let (cancelled, grandchild) = (AtomicBool::new(false), Mutex::new(String::new()));
    let output = |line: &str| {
        if line.parse::<u32>().is_ok() {
            *grandchild.lock().unwrap() = line.to_owned();
            cancelled.store(true, Ordering::SeqCst);
        }
    };
    let config = Value::object([(
        "command",
        Value::string("trap '' TERM; sleep 600 & echo $!; wait"),
    )]);
    let result = provisioner::run(
        "local-exec",
        &config,
        &Value::null(Type::Dynamic),
        &environment(),
        &output,
        &cancelled,
    );
    assert!(result.unwrap_err().detail.contains("interrupted"));
    let id = grandchild.into_inner().unwrap();
    wait_until("the sleep has ended", || {
        let state = std::process::Command::new("ps")
            .args(["-o", "stat=", "-p", &id])
            .output()
            .unwrap()
            .stdout;
        matches!(state.trim_ascii().first(), None | Some(b'Z'))
    });
}

#[test]
fn a_command_gets_the_projects_directory_and_only_its_variables() {
    let project = TestProject::new();
    project.write("inner/name", "inner");
    let config = Value::object([
        (
            "command",
            Value::string("echo $(cat name) $COLOUR ${CARGO_PKG_NAME:-unset} > ../seen"),
        ),
        ("working_dir", Value::string("inner")),
    ]);
    let environment = project.environment(&[("COLOUR", "red")]);
    provisioner::run(
        "local-exec",
        &config,
        &Value::null(Type::Dynamic),
        &environment,
        &|_| {},
        &AtomicBool::new(false),
    )
    .unwrap();
    assert_eq!(
        std::fs::read_to_string(project.path("seen")).unwrap(),
        "inner red unset\n"
    );
}
