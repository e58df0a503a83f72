//! What a person at a terminal is offered and shown.

use std::io::{Read, Write};

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use super::offline;
use super::registry_server::Registry;
use crate::support::Sandbox;

/// Runs planwalk on a terminal with `typed` waiting. Gives whether it succeeded, and all it wrote.
fn on_terminal(sandbox: &Sandbox, arguments: &str, typed: &str) -> (bool, String) {
    let terminal = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_planwalk"));
    command.args(arguments.split(' '));
    command.cwd(sandbox.dir());
    command.env_clear();
    command.env("TERM", "xterm");
    for (name, value) in sandbox.environment() {
        command.env(name, value);
    }
    let mut child = terminal.slave.spawn_command(command).unwrap();
    drop(terminal.slave);
    let mut keyboard = terminal.master.take_writer().unwrap();
    keyboard.write_all(typed.as_bytes()).unwrap();
    let mut written = Vec::new();
    // Linux reports the end of a terminal's output as an error.
    let _ = terminal
        .master
        .try_clone_reader()
        .unwrap()
        .read_to_end(&mut written);
    (
        child.wait().unwrap().success(),
        String::from_utf8_lossy(&written).into_owned(),
    )
}

#[test]
fn a_missing_init_is_offered_and_its_downloads_show_progress() {
    let mut sandbox = offline("module \"a\" { source = \"acme/net/any\" }");
    let mut registry = Registry::start(&mut sandbox);
    registry.add_module("net", "1.0.0", &[("main.tf", "output \"a\" { value = 1 }")]);

    for unattended in ["plan -input=false", "plan -json"] {
        let (succeeded, written) = on_terminal(&sandbox, unattended, "y\n");
        assert!(!succeeded && !written.contains("[Y/n]"), "{written}");
    }
    let (succeeded, written) = on_terminal(&sandbox, "plan -no-tui", "n\n");
    assert!(!succeeded && written.contains("[Y/n]"), "{written}");
    assert!(registry.server.take_requests().is_empty());

    let (succeeded, written) = on_terminal(&sandbox, "plan -no-tui", "\n");
    assert!(
        succeeded && written.contains(" B of ") && written.contains("No changes."),
        "{written}"
    );
}
