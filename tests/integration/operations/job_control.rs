//! Background jobs, Ctrl-Z, and signals that end the process while it has the terminal.

use super::terminal::Terminal;
use super::{site, stored, wait_for_call};
use crate::support::{Sandbox, wait_until};

const CTRL_Z: &str = "\x1a";
const SECRET: &str = "variable \"secret\" { sensitive = true }\noutput \"size\" { value = nonsensitive(length(var.secret)) }";

#[test]
fn a_background_job_uses_plain_lines() {
    let (sandbox, _fake) = site();
    Terminal::typed_in_bash(&sandbox, "$PLANWALK apply -auto-approve &")
        .sees("fake_object.dns: Creation complete")
        .sees("Apply complete!");
}

#[test]
fn the_review_is_left_for_a_stop_and_takes_keys_after_it() {
    let (sandbox, _fake) = site();
    for signal in [
        None,
        Some(libc::SIGTSTP),
        Some(libc::SIGTTIN),
        Some(libc::SIGSTOP),
    ] {
        let mut terminal = Terminal::typed_in_bash(&sandbox, "$PLANWALK plan");
        terminal.sees("REVIEW");
        match signal {
            Some(signal) => terminal.signal_job(signal),
            None => terminal.types(CTRL_Z),
        };
        terminal.sees("Stopped");
        assert_eq!(terminal.is_on_full_screen(), signal == Some(libc::SIGSTOP));
        terminal.types("fg\r");
        wait_until("the screen is back", || {
            !terminal.has_usual_modes() && !terminal.text().contains("Stopped")
        });
        terminal.sees("REVIEW").types("q").sees("Plan: 3 to add");
    }
}

#[test]
fn the_result_is_left_for_a_stop_and_takes_keys_after_it() {
    let (sandbox, _fake) = site();
    let mut terminal = Terminal::typed_in_bash(&sandbox, "$PLANWALK apply");
    terminal.approves("yes").sees("3 changes completed");
    terminal.types(CTRL_Z).sees("Stopped");
    assert!(!terminal.is_on_full_screen());
    terminal.types("fg\r").sees("3 changes completed");
    terminal.types("q").sees("Plan: 3 to add");
}

#[test]
fn an_apply_that_is_sent_to_the_background_goes_on() {
    let (sandbox, fake) = site();
    fake.set_faults(&["create web wait"]);
    let mut terminal = Terminal::typed_in_bash(&sandbox, "$PLANWALK apply -auto-approve");
    wait_for_call(&fake, "create web");
    terminal.sees("APPLYING").types(CTRL_Z).sees("Stopped");
    terminal.types("bg\recho $((6 * 7))th\r").sees("42th");
    fake.set_faults(&[]);
    terminal.sees("Apply complete!");
    assert_eq!(stored(&sandbox).len(), 3);
}

#[test]
fn a_secret_stays_hidden_after_a_stop() {
    let sandbox = Sandbox::with_config(SECRET);
    let mut terminal = Terminal::typed_in_bash(&sandbox, "$PLANWALK plan -no-tui");
    terminal.sees("not shown").types(CTRL_Z).sees("Stopped");
    terminal.types("fg\r");
    wait_until("the echo is off", || !terminal.has_usual_modes());
    terminal.types("hunter2\r").sees("size  7");
    assert!(!terminal.text().contains("hunter2"));
}

#[test]
fn every_screen_gives_the_terminal_back_whatever_signal_ends_it() {
    let sandbox =
        Sandbox::with_config(&format!("{SECRET}\nresource \"terraform_data\" \"a\" {{}}"));
    sandbox.ok("apply -auto-approve -var secret=a");
    for (command, shown) in [
        ("plan -var secret=ab", "REVIEW"),
        ("state", "terraform_data.a"),
        ("plan", "not shown"),
        ("console", ">"),
    ] {
        for signal in [
            libc::SIGTERM,
            libc::SIGHUP,
            libc::SIGQUIT,
            libc::SIGUSR1,
            libc::SIGSEGV,
        ] {
            let script = format!("ulimit -c 0; exec \"$PLANWALK\" {command}");
            let mut terminal = Terminal::shell(&sandbox, &script);
            terminal.sees(shown);
            assert!(!terminal.has_usual_modes());
            terminal.signal(signal).ends();
        }
    }
}
