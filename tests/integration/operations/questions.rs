//! A program under a provider asks a question on the terminal.

use super::terminal::Terminal;
use super::{site, stored, wait_for_call};
use crate::support::{Sandbox, wait_until};

const NOTICE: &str = "is asking below";

#[test]
fn a_question_is_answered_among_plain_lines_and_ours_follows_it() {
    let (sandbox, fake) = site();
    fake.set_faults(&["plan dns ask"]);
    let mut terminal = Terminal::run(&sandbox, "apply -no-tui");
    terminal.sees("code:");
    fake.set_faults(&[]);
    terminal.types("4815\r").sees("Enter a value");
    terminal.types("yes\r").exits(0);
    wait_for_call(&fake, "answer 4815");
}

#[test]
fn providers_take_turns_to_ask_on_the_full_screen() {
    let (sandbox, fake) = site();
    let other = r#"
        provider "fake" { alias = "other" }
        resource "fake_object" "other" {
          provider = fake.other
          name     = "other"
        }"#;
    sandbox.write("other.tf", other);
    fake.set_faults(&["plan slow ask", "plan other ask"]);
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees(NOTICE).sees("code:").types("first");
    // Until the echo is seen, the first question could be taken for the second.
    terminal.sees("first").types("\r");
    wait_for_call(&fake, "answer first");
    wait_until("the second question is up", || {
        let text = terminal.text();
        text.contains("code:") && !text.contains("first")
    });
    terminal.types("second\r");
    wait_for_call(&fake, "answer second");
    terminal.sees("REVIEW").types("q").exits(0);
}

#[test]
fn a_password_is_not_typed_in_the_modes_of_the_full_screen() {
    let (sandbox, fake) = site();
    fake.set_faults(&["plan dns ask-quietly"]);
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("code:");
    wait_until("lines can be edited", || terminal.reads_whole_lines());
    terminal.types("48x\x7f15\r");
    wait_for_call(&fake, "answer 4815");
    terminal.sees("REVIEW").types("q").exits(0);
}

#[test]
fn the_full_screen_is_left_for_the_credential_process_of_a_backend() {
    let sandbox = Sandbox::with_config(
        r#"data "terraform_remote_state" "other" {
          backend = "s3"
          config = {
            bucket              = "b"
            key                 = "k"
            profile             = "helper"
            shared_config_files = ["aws"]
          }
        }"#,
    );
    sandbox
        .write("aws", "[profile helper]\ncredential_process = sh ask.sh\n")
        .write(
            "ask.sh",
            "printf 'code: ' >&2; read -r code; echo \"$code\" >> answers; exit 1",
        );
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("code:");
    assert!(!terminal.is_on_full_screen());
    terminal.types("4815\r").sees("FAILED").types("q").exits(1);
    assert_eq!(sandbox.read("answers"), "4815\n");
}

#[test]
fn enter_brings_the_screen_back_while_the_call_goes_on() {
    let (sandbox, fake) = site();
    fake.set_faults(&["create web ask", "create web wait"]);
    let mut terminal = Terminal::run(&sandbox, "apply -auto-approve");
    terminal.sees(NOTICE).sees("code:").types("4815\r");
    wait_for_call(&fake, "answer 4815");
    terminal.types("\r").sees("APPLYING");
    fake.set_faults(&[]);
    terminal.exits(0);
}

#[test]
fn ctrl_c_at_a_question_interrupts_the_run() {
    let (sandbox, fake) = site();
    fake.set_faults(&["create web ask", "create web hang"]);
    let mut terminal = Terminal::run(&sandbox, "apply -auto-approve -target fake_object.dns");
    terminal.sees(NOTICE).sees("code:").types("\x03");
    terminal.exits(1).sees("Apply was stopped");
}

#[test]
fn a_question_outlasts_a_stop() {
    let (sandbox, fake) = site();
    fake.set_faults(&["plan dns ask"]);
    let mut terminal = Terminal::typed_in_bash(&sandbox, "$PLANWALK plan");
    terminal.sees(NOTICE).types("\x1a").sees("Stopped");
    terminal.types("fg\r").sees(NOTICE).types("4815\r");
    wait_for_call(&fake, "answer 4815");
    terminal.sees("REVIEW").types("q").sees("Plan: 3 to add");
}

#[test]
fn a_background_job_waits_with_its_question_and_can_be_ended() {
    let (sandbox, fake) = site();
    fake.set_faults(&["create web ask", "create web wait"]);
    let command = "$PLANWALK apply -auto-approve -target fake_object.dns &";
    Terminal::typed_in_bash(&sandbox, command)
        .sees("Bring this job to the foreground")
        .types("kill %1; wait; echo $((6 * 7))th\r")
        .sees("Apply was stopped")
        .sees("42th");

    fake.set_faults(&["create web ask"]);
    Terminal::typed_in_bash(&sandbox, command)
        .sees("Bring this job to the foreground")
        .types("fg\r4815\r")
        .sees("Apply complete!");
    wait_for_call(&fake, "answer 4815");
    assert_eq!(stored(&sandbox).len(), 2);
}

#[test]
fn a_hang_up_at_a_question_lets_the_call_end() {
    let (sandbox, fake) = site();
    fake.set_faults(&["create web ask"]);
    let command = "$PLANWALK apply -auto-approve -target fake_object.dns";
    let mut terminal = Terminal::typed_in_bash(&sandbox, command);
    // When the shell dies, the system sends SIGHUP to whoever has the terminal.
    terminal.sees(NOTICE).signal(libc::SIGHUP);
    terminal.types("4815\r");
    wait_until("the object is stored", || {
        stored(&sandbox).contains(&"fake_object.web".into())
    });
}
