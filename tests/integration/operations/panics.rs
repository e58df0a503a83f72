//! Panics under the full screen. Only a debug build can be made to panic.

use super::terminal::Terminal;
use crate::support::Sandbox;

const LOCK_RECORD: &str = ".terraform.tfstate.lock.info";

#[test]
fn a_caught_panic_leaves_a_usable_screen() {
    let mut sandbox =
        Sandbox::with_config("data \"terraform_remote_state\" \"a\" {\n  backend = \"local\"\n}\n");
    sandbox.env("PLANWALK_PANIC_IN", "worker");
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("FAILED").sees("a test asked for a panic");
    assert!(
        !terminal.text().contains("panicked at"),
        "{}",
        terminal.text()
    );

    sandbox.write("main.tf", "resource \"terraform_data\" \"b\" {}");
    terminal.sees("REVIEW").sees("terraform_data.b");
    terminal.types("q").exits(1).sees("panicked at");
    assert!(!sandbox.path(LOCK_RECORD).exists());
}

#[test]
fn a_panic_that_is_not_caught_unlocks_and_gives_the_terminal_back() {
    for (thread, status) in [("main", 101), ("outputs", 1)] {
        let mut sandbox = Sandbox::with_config("resource \"terraform_data\" \"a\" {}");
        sandbox.env("PLANWALK_PANIC_IN", thread);
        let mut terminal = Terminal::run(&sandbox, "apply");
        terminal.sees("REVIEW");
        assert!(sandbox.path(LOCK_RECORD).exists());
        // Planning again would keep the command open, so only the panic can end it.
        terminal.types("r").exits(status);
        terminal.sees(&format!("a test asked for a panic in {thread}"));
        assert!(!sandbox.path(LOCK_RECORD).exists());
    }
}
