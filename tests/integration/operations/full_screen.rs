use super::terminal::Terminal;
use super::{applied_site, site, stored, wait_for_call};
use crate::support::{Fake, Sandbox, wait_until};

#[test]
fn a_bare_command_goes_from_plan_to_result() {
    let sandbox = Sandbox::new();
    sandbox
        .copy_from("examples/demo")
        .write("quick.auto.tfvars", "pause = 0");
    let mut terminal = Terminal::run(&sandbox, "");
    terminal.sees("REVIEW");
    assert_eq!(stored(&sandbox), [""; 0]);
    terminal.approves("yes").sees("DONE").sees("lock released");
    terminal.types("q").exits(0).sees("Apply complete!");
    sandbox.ok("plan -detailed-exitcode");
}

#[test]
fn a_failure_shows_while_a_neighbour_runs_and_a_new_plan_converges() {
    let (sandbox, fake) = applied_site();
    fake.set_faults(&["create web fail", "update slow wait"]);
    let mut terminal = Terminal::run(&sandbox, "apply -var v=two");
    terminal
        .approves("destroy 1")
        .sees("HALF REPLACED")
        .sees("1 running")
        .sees("APPLYING");
    terminal
        .sees("The old object was destroyed")
        .sees("blocked");
    assert!(
        terminal
            .text()
            .lines()
            .any(|row| row.contains("fake_object.dns") && row.contains("blocked"))
    );

    fake.set_faults(&[]);
    terminal
        .sees("FAILED")
        .sees("1 done, 1 half replaced, 1 blocked")
        .sees("r re-plan");
    terminal
        .types("r")
        .sees("exactly what was left: 2 changes")
        .approves("yes")
        .sees("DONE");
    terminal
        .types("q")
        .exits(0)
        .sees("Apply complete! Resources: 1 added, 1 changed, 0 destroyed.");
    sandbox.ok("plan -detailed-exitcode -var v=two");
}

#[test]
fn the_result_shows_the_diff_that_was_reviewed() {
    let config = |password: &str| {
        format!(
            "resource \"fake_object\" \"a\" {{\n name = \"a\"\n secrets = {{ password = {password:?} }}\n}}"
        )
    };
    let mut sandbox = Sandbox::with_config(&config("hunter-1"));
    sandbox.env("FAKE_SECRET_MAP", "1");
    let _fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", config("hunter-2"));
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.approves("yes").sees("Changes made, as planned");
    terminal.sees("password  (sensitive) → (sensitive)");
    assert!(!terminal.text().contains("hunter"));
}

#[test]
fn keys_typed_ahead_of_the_dialog_approve_nothing() {
    let (sandbox, fake) = site();
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("REVIEW").types("ayes\r").sees("to apply:");
    terminal
        .types("\x03")
        .exits(1)
        .sees("Plan: 3 to add")
        .sees("nothing was changed");
    assert_eq!(fake.take_changes(), [""; 0]);
}

#[test]
fn x_lets_running_steps_end_and_starts_no_more() {
    let (sandbox, fake) = site();
    fake.set_faults(&["create web wait", "create slow wait"]);
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal
        .approves("yes")
        .sees("2 running")
        .types("q")
        .sees("Still applying")
        .types("x")
        .sees("STOPPING");
    fake.set_faults(&[]);
    terminal
        .sees("2 done, 1 skipped")
        .types("q")
        .exits(1)
        .sees("skipped: + fake_object.dns");
    assert_eq!(stored(&sandbox), ["fake_object.slow", "fake_object.web"]);
}

#[test]
fn a_second_ctrl_c_saves_and_gives_the_terminal_back() {
    let (sandbox, fake) = site();
    fake.set_faults(&["create dns freeze"]);
    let mut terminal = Terminal::run(&sandbox, "apply -auto-approve -target fake_object.dns");
    wait_for_call(&fake, "create dns");
    terminal
        .sees("APPLYING")
        .types("\x03")
        .sees("INTERRUPTED")
        .types("\x03");
    terminal.exits(1).sees("IN DOUBT: + fake_object.dns");
    assert_eq!(stored(&sandbox), ["fake_object.web"]);
    fake.set_faults(&[]);
    Terminal::run(&sandbox, "apply")
        .sees("Left by an earlier run")
        .sees("in doubt")
        .sees("1 warning")
        .types("q")
        .exits(1);
}

#[test]
fn a_signal_during_review_unlocks_and_gives_the_terminal_back() {
    let (sandbox, _fake) = site();
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("lock held").sees("REVIEW");
    sandbox.fails("plan").stderr_has("lock");
    terminal.signal(libc::SIGTERM).exits(1);
    sandbox.ok("plan");
}

#[test]
fn a_new_plan_reads_data_sources_again() {
    let sandbox = Sandbox::with_config(
        r#"data "terraform_remote_state" "other" {
          backend = "local"
          config  = { path = "other.tfstate" }
        }
        resource "terraform_data" "a" { for_each = toset([data.terraform_remote_state.other.outputs.key]) }"#,
    );
    let write_other = |key: &str| {
        let outputs = serde_json::json!({ "key": { "value": key, "type": "string" } });
        let state = serde_json::json!({ "version": 4, "serial": 1, "lineage": "other", "outputs": outputs, "resources": [] });
        sandbox.write("other.tfstate", state.to_string());
    };
    write_other("before");
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("REVIEW").sees(r#"["before"]"#);
    write_other("edited");
    terminal
        .sees(r#"["edited"]"#)
        .sees("other.tfstate changed: ");
    terminal.approves("yes").sees("DONE").types("q").exits(0);
    sandbox
        .ok("state list")
        .stdout_has(r#"terraform_data.a["edited"]"#);
}

#[test]
fn a_failed_plan_is_edited_and_made_again_in_place() {
    let mut sandbox =
        Sandbox::with_config("resource \"terraform_data\" \"a\" {\n  input = 1 / \"x\"\n}\n");
    sandbox.write(
        "editor.sh",
        "echo \"$@\" > edited\necho 'resource \"terraform_data\" \"b\" {}' > \"$2\"",
    );
    sandbox.env("EDITOR", "sh editor.sh");
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("FAILED").sees("main.tf:2").types("e");
    wait_until("the file is edited", || {
        sandbox.read("main.tf").contains("\"b\"")
    });
    terminal
        .sees("REVIEW")
        .sees("terraform_data.b")
        .types("q")
        .exits(0);
    assert_eq!(sandbox.read("edited"), "+2 ./main.tf\n");
    assert!(!terminal.text().contains("Error"), "{}", terminal.text());
}

#[test]
fn a_run_that_needs_nobody_leaves_by_itself() {
    let (sandbox, _fake) = site();
    Terminal::run(&sandbox, "apply -auto-approve")
        .exits(0)
        .sees("Apply complete! Resources: 3 added");
    Terminal::run(&sandbox, "plan").exits(0).sees("No changes.");
}

#[test]
fn automation_gets_plain_lines_even_on_a_terminal() {
    let (sandbox, _fake) = site();
    for prefix in [
        "CI=1",
        "TF_IN_AUTOMATION=1",
        "TERM=dumb",
        "TF_CLI_ARGS_plan=-no-tui",
        "stty rows 10;",
    ] {
        Terminal::shell(&sandbox, &format!("{prefix} \"$PLANWALK\" plan"))
            .exits(0)
            .sees("Plan: 3 to add");
    }
}

#[test]
fn leaving_a_watched_run_does_not_end_it() {
    let (sandbox, fake) = site();
    fake.set_faults(&["create web wait"]);
    let script = r#""$PLANWALK" apply -json -auto-approve | "$PLANWALK" watch"#;
    let mut terminal = Terminal::shell(&sandbox, script);
    terminal.sees("APPLYING").sees("1/3 steps").types("q");
    wait_until("the screen is left", || {
        !terminal.text().contains("APPLYING")
    });
    fake.set_faults(&[]);
    terminal
        .exits(0)
        .sees("fake_object.dns: Creation complete")
        .sees("Apply complete!");
}

#[test]
fn the_state_can_be_browsed_without_showing_secrets() {
    let config = "resource \"terraform_data\" \"a\" {\n  triggers_replace = [\"visible\", sensitive(\"hunter2\")]\n}";
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("apply -auto-approve");
    let mut terminal = Terminal::run(&sandbox, "state");
    terminal.sees("terraform_data.a").sees("visible");
    assert!(!terminal.text().contains("hunter2"));
    terminal.types("q").exits(0);
}

#[test]
fn quitting_after_ctrl_c_is_no_second_interrupt() {
    let (sandbox, fake) = site();
    fake.set_faults(&["plan web delay=1500"]);
    let mut terminal = Terminal::run(&sandbox, "plan");
    wait_for_call(&fake, "plan web");
    terminal.types("\x03q").exits(1);
    assert!(!terminal.text().contains("twice"), "{}", terminal.text());
}
