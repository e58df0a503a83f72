//! When the full screen holds the state's lock, and what it offers when another run does.

use std::process::Stdio;

use serde_json::{Value, json};

use super::terminal::Terminal;
use super::{applied_site, site, stored, wait_for_call};
use crate::support::state_server::with_remote_state;
use crate::support::{Running, Sandbox};

const ONE: &str = "resource \"terraform_data\" \"a\" {}";

fn lock_of(who: &str) -> Option<Value> {
    Some(json!({
        "ID": format!("id-of-{who}"),
        "Operation": "OperationTypeApply",
        "Who": format!("{who}@laptop"),
        "Created": "2024-05-06T07:08:09Z",
    }))
}

#[test]
fn a_lock_that_was_forced_during_the_review_is_neither_used_nor_released() {
    let (sandbox, server) = with_remote_state(ONE);
    for is_approved in [true, false] {
        server.state().lock = None;
        let mut terminal = Terminal::run(&sandbox, "apply");
        terminal.sees("REVIEW");
        server.state().lock = lock_of("ann");
        if is_approved {
            terminal.approves("yes").sees("LOCKED").sees("ann@laptop");
            terminal.sees("and not again until you wait");
        }
        terminal.types("q").exits(1);
        assert_eq!(server.state().lock, lock_of("ann"));
        assert_eq!(server.state().state, "");
    }
}

#[test]
fn a_lock_that_was_forced_and_freed_again_does_not_hide_that_the_state_has_moved() {
    let (sandbox, server) = with_remote_state(ONE);
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("REVIEW");
    server.state().lock = None;
    sandbox.ok("apply -auto-approve");
    terminal.approves("yes").sees("Nothing was applied");
    terminal.sees("The state changed since that plan was made");
}

#[test]
fn without_a_lock_an_approval_still_sees_that_the_state_has_moved() {
    let (sandbox, _fake) = site();
    let mut terminal = Terminal::run(&sandbox, "apply -lock=false");
    terminal.sees("REVIEW");
    sandbox.ok("apply -auto-approve -target=fake_object.slow");
    terminal.approves("yes").sees("Nothing was applied");
    terminal.sees("The state changed since that plan was made");
}

#[test]
fn the_review_of_a_plan_and_an_error_screen_block_nobody() {
    let (sandbox, _fake) = site();
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("REVIEW").sees("no lock");
    sandbox.ok("apply -auto-approve -target=fake_object.slow");
    terminal.types("r").sees("The state changed: 1 create gone");
    terminal.types("q").exits(0);

    let sandbox = Sandbox::with_config("output \"a\" { value = 1 / \"x\" }");
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("FAILED").sees("no lock");
    assert!(!sandbox.path(".terraform.tfstate.lock.info").exists());
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn terraform_can_lock_and_apply_while_a_review_is_open() {
    let sandbox = Sandbox::with_config(ONE);
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("REVIEW");
    sandbox.terraform("apply -auto-approve").exits(0);
    terminal.types("r").sees("The state changed: 1 create gone");
}

#[cfg(debug_assertions)]
#[test]
fn an_idle_review_lets_go_and_takes_the_lock_again_to_apply_in_its_own_workspace() {
    let (mut sandbox, _fake) = site();
    sandbox.env("PLANWALK_IDLE_MILLISECONDS", "200");
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("REVIEW").sees("no lock");
    sandbox.ok("plan");
    sandbox.ok("workspace new other");
    terminal.types("/slow\r").sees("─ fake_object.slow");
    terminal.types(" ").sees("Leaves the plan").types("\r");
    terminal
        .sees("PARTIAL")
        .sees("R refreshes everything")
        .approves("yes");
    terminal.sees("lock released").types("q").exits(0);
    assert_eq!(stored(&sandbox), [""; 0]);
    sandbox.ok("workspace select default");
    assert_eq!(stored(&sandbox), ["fake_object.dns", "fake_object.web"]);
    sandbox.ok("history").never_says("elsewhere");
}

#[cfg(debug_assertions)]
#[test]
fn an_approval_after_the_state_has_moved_refreshes_and_shows_what_differs() {
    let (mut sandbox, fake) = applied_site();
    sandbox.env("PLANWALK_IDLE_MILLISECONDS", "200");
    let mut terminal = Terminal::run(&sandbox, "apply -var v=two");
    terminal.sees("REVIEW").sees("no lock");
    sandbox.ok("apply -auto-approve -var v=two -target=fake_object.slow");
    fake.take_changes();
    terminal.approves("destroy 1").sees("Nothing was applied");
    terminal.sees("The state changed since that plan was made");
    terminal.sees("gone      ~ fake_object.slow");
    assert!(fake.calls().contains(&"read web".to_owned()));
    assert_eq!(fake.take_changes(), [""; 0]);
    terminal.types("\r").approves("destroy 1").sees("DONE");
}

#[test]
fn a_held_lock_is_shown_and_can_be_waited_for() {
    let (sandbox, fake) = site();
    fake.set_faults(&["create slow wait"]);
    let mut command = sandbox.command("apply -auto-approve -target=fake_object.slow");
    let mut holder = Running::start(command.stdout(Stdio::null()).stderr(Stdio::null()));
    wait_for_call(&fake, "create slow");
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("LOCKED").sees("For      apply");
    terminal.sees("cannot be removed from here");
    terminal.types("q").exits(1).sees("Lock Info:");

    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("LOCKED").types("\r").sees("WAITING");
    fake.set_faults(&[]);
    assert_eq!(holder.exit_code(), Some(0));
    terminal.sees("REVIEW").sees("+ 2 create");
}

#[test]
fn only_the_lock_that_was_shown_is_removed_and_only_on_purpose() {
    let (sandbox, server) = with_remote_state(ONE);
    server.state().lock = lock_of("ann");
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("ann@laptop").sees("2024-05-06 07:08:09 UTC");
    terminal.types("j\r").sees("to remove this lock");
    server.state().lock = lock_of("bob");
    terminal.types("unlock\r").sees("it was left in place");
    terminal.sees("bob@laptop");
    terminal.types("j\ryes\runlo").sees("lock:  unlo");
    assert_eq!(server.state().lock, lock_of("bob"));
    terminal.types("ck\r").sees("REVIEW");
    assert_eq!(server.state().lock, None);
}

#[cfg(debug_assertions)]
#[test]
fn an_approval_that_finds_the_lock_held_can_be_withdrawn_or_wait() {
    let (mut sandbox, server) = with_remote_state(ONE);
    sandbox.env("PLANWALK_IDLE_MILLISECONDS", "200");
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("REVIEW").sees("no lock");
    assert_eq!(server.state().lock, None);
    server.state().lock = lock_of("ann");
    terminal.approves("yes").sees("LOCKED").types("jj\r");
    terminal.sees("Nothing was applied").approves("yes");
    terminal.sees("LOCKED").types("\r").sees("WAITING");
    server.state().lock = None;
    terminal.sees("DONE").types("q").exits(0);
    assert_eq!(stored(&sandbox), ["terraform_data.a"]);
}

#[test]
fn a_run_that_needs_nobody_fails_at_a_held_lock() {
    let (sandbox, server) = with_remote_state(ONE);
    sandbox.ok("plan -out=tfplan");
    server.state().lock = lock_of("ann");
    for arguments in ["apply -auto-approve", "apply tfplan"] {
        let mut terminal = Terminal::run(&sandbox, arguments);
        terminal.exits(1).sees("Error acquiring the state lock");
    }
}

#[test]
fn a_lock_that_could_not_be_released_is_shown_as_held_and_fails_the_command() {
    let (sandbox, server) = with_remote_state(ONE);
    server.state().refuses_unlocking = true;
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("REVIEW").sees("lock held");
    terminal.sees("Error releasing the state lock");
    terminal.types("q").exits(1).sees("force-unlock");
}

#[test]
fn a_suspended_review_blocks_nobody() {
    let sandbox = Sandbox::with_config(ONE);
    let mut terminal = Terminal::typed_in_bash(&sandbox, "$PLANWALK apply");
    terminal.sees("REVIEW").types("\x1a").sees("Stopped");
    sandbox.ok("plan");
    terminal.types("fg\r").sees("no lock");
    terminal.approves("yes").sees("DONE").types("q");
    terminal.sees("Apply complete!");
}
