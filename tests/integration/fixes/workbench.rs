//! The workbench on a terminal: `planwalk state`.

use std::fs;

use serde_json::{Value, json};

use crate::operations::terminal::Terminal;
use crate::support::server::Server;
use crate::support::state_server::{Remote, with_remote_state};
use crate::support::{Fake, Sandbox, wait_until};

const SITE: &str = r#"
variable "v" { default = "one" }
resource "fake_object" "web" {
  name   = "web"
  value  = var.v
  secret = "hush-hush-secret"
}
resource "fake_object" "dns" {
  name  = "dns"
  value = fake_object.web.id
}
"#;

const ESC: &str = "\x1b";
const CLEAR: &str = "\x15";

fn site() -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(SITE);
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    sandbox.ok("apply -auto-approve");
    fake.take_changes();
    (sandbox, fake)
}

fn open(sandbox: &Sandbox, flags: &str) -> Terminal {
    let mut terminal = Terminal::run(sandbox, &format!("state {flags}"));
    terminal.sees("Objects by module");
    terminal
}

/// Removes the object under the cursor, as far as the question.
fn preview_removal(terminal: &mut Terminal) -> &mut Terminal {
    terminal.types("mj\r").sees("Forgets").sees("to store it")
}

fn resources(sandbox: &Sandbox) -> Value {
    sandbox.state()["resources"].clone()
}

#[test]
fn edits_are_previewed_stored_as_the_commands_store_them_and_undone() {
    let (sandbox, fake) = site();
    let (original, bytes) = (resources(&sandbox), sandbox.read("terraform.tfstate"));
    sandbox.write("copy.tfstate", &bytes);
    sandbox.ok("state mv -state=copy.tfstate fake_object.web fake_object.www");
    sandbox.ok("taint -state=copy.tfstate fake_object.www");
    let by_commands: Value = serde_json::from_str(&sandbox.read("copy.tfstate")).unwrap();

    let mut terminal = open(&sandbox, "");
    terminal
        .types("jm\r")
        .types(CLEAR)
        .types("fake_object.dns\r");
    terminal.sees("already has something at that address");
    terminal.types("\r").types(CLEAR).types("fake_object.www\r");
    terminal.sees("fake_object.web → fake_object.www");
    terminal.sees("dependencies of 1 dependent are dropped");
    terminal.sees("does not declare fake_object.www");
    terminal
        .sees("destroy fake_object.www")
        .sees("create  fake_object.web");
    terminal.types("y\r").sees("Type yes to store it.");
    assert_eq!(sandbox.read("terraform.tfstate"), bytes);
    terminal.types("yes\r").sees("Stored");
    let text = terminal.text();
    let backup = text
        .split_whitespace()
        .find(|word| word.ends_with(".backup."));
    assert_eq!(sandbox.read(backup.unwrap().trim_end_matches('.')), bytes);

    terminal.types("\rmjj\r").sees("Marks 1 object as tainted");
    terminal.types("yes\r").sees("Tainted fake_object.www");
    assert_eq!(resources(&sandbox), by_commands["resources"]);

    terminal
        .types("\ru")
        .sees("Puts the state back")
        .types("yes\r");
    terminal.sees("Undid \"Tainted");
    terminal
        .types("\ru")
        .sees("Puts the state back")
        .types("yes\r");
    terminal.sees("Undid \"Moved");
    assert_eq!(resources(&sandbox), original);
    terminal
        .types("\ru")
        .sees("no edit of workspace default to undo");
    terminal
        .types("\rq")
        .exits(0)
        .sees("The state before that is in");
    assert_eq!(fake.take_changes(), [""; 0]);
    fake.wait_for_processes_to_end();
}

#[test]
fn what_another_run_has_written_is_neither_overwritten_nor_undone() {
    let (sandbox, _fake) = site();
    let mut terminal = open(&sandbox, "");
    preview_removal(&mut terminal).sees("create  fake_object.dns");
    // No lock is held while the preview is read.
    sandbox.ok("taint fake_object.web");
    terminal.types("yes\r").sees("The state has changed");
    sandbox.ok("state list").stdout_has("fake_object.dns");

    terminal.types("\r").sees("tainted");
    preview_removal(&mut terminal)
        .types("yes\r")
        .sees("Removed fake_object.dns");
    sandbox.ok("untaint fake_object.web");
    let bytes = sandbox.read("terraform.tfstate");
    terminal
        .types("\ru")
        .sees("Puts the state back")
        .types("yes\r");
    terminal.sees("is no longer as it was shown");
    terminal.types("\ru").sees("has changed since that edit");
    assert_eq!(sandbox.read("terraform.tfstate"), bytes);
}

#[test]
fn a_refresh_reads_one_object_and_stores_nothing_else() {
    let (sandbox, fake) = site();
    let before = sandbox.state();
    let mut terminal = open(&sandbox, "");
    terminal.types("jR").sees("just as the state has it");
    let objects = fake.objects();
    for (id, mut object) in objects.clone() {
        object["value"] = json!("by hand");
        object["secret"] = json!("hush-another");
        fake.set_object(&id, &object);
    }
    fake.take_changes();
    terminal.types("\rR").sees(r#""one" → "by hand""#);
    assert!(!terminal.text().contains("hush"));
    let mut reads = fake.calls();
    reads.retain(|call| call.starts_with("read "));
    assert_eq!(reads, ["read web"]);
    assert_eq!(sandbox.state(), before);

    terminal.types("yes\r").sees("Refreshed fake_object.web");
    let after = resources(&sandbox);
    assert_eq!(after[0], before["resources"][0]);
    assert_eq!(after[1]["instances"][0]["attributes"]["value"], "by hand");
    terminal
        .types("\ru")
        .sees("Puts the state back")
        .types("yes\r");
    terminal.sees("Undid");
    assert_eq!(resources(&sandbox), before["resources"]);

    let dns = objects.keys().find(|id| id.starts_with("dns")).unwrap();
    fake.set_object(dns, &Value::Null);
    terminal
        .types("\rkR")
        .sees("no longer exists")
        .types("yes\r");
    terminal.sees("which is gone");
    assert_eq!(sandbox.ok("state list").stdout, "fake_object.web\n");
}

#[test]
fn a_refresh_reads_while_the_providers_credentials_are_open() {
    let (sandbox, fake) = site();
    sandbox.write(
        "more.tf",
        r#"provider "fake" { alias = "issuer" }
        ephemeral "fake_token" "login" {
          provider = fake.issuer
          name     = "login"
        }
        provider "fake" { region = ephemeral.fake_token.login.value }"#,
    );
    let mut terminal = open(&sandbox, "");
    fake.take_changes();
    terminal.types("R").sees("just as the state has it");
    let mut calls = fake.calls();
    calls.retain(|call| call.ends_with(" login") || call.starts_with("read "));
    calls.retain(|call| !call.starts_with("validate"));
    assert_eq!(calls, ["open login", "read dns", "close login"]);
}

#[test]
fn a_refresh_needs_the_variables_and_can_be_left_while_it_hangs() {
    let (sandbox, fake) = site();
    sandbox.write("more.tf", r#"variable "needed" {}"#);
    let mut terminal = open(&sandbox, "");
    terminal
        .types("R")
        .sees("The configuration cannot be loaded");
    terminal.sees("needed").types("\r");
    preview_removal(&mut terminal).sees("What the next plan does is not known");

    fake.set_faults(&["read dns hang"]);
    let mut terminal = open(&sandbox, "-var needed=1");
    terminal.types("R").sees("Reading fake_object.dns");
    wait_until("the read", || fake.calls().contains(&"read dns".to_owned()));
    terminal.types("q").sees("copy a value").types("q").exits(0);
    fake.wait_for_processes_to_end();
}

#[test]
fn without_its_provider_an_object_shows_only_its_id() {
    let (sandbox, _fake) = site();
    // Older versions of Terraform record no mark that the schema gives.
    let mut state = sandbox.state();
    state["resources"][1]["instances"][0]["sensitive_attributes"] = json!([]);
    sandbox.write("terraform.tfstate", state.to_string());
    fs::remove_dir_all(sandbox.path(".terraform")).unwrap();
    let mut terminal = Terminal::run(&sandbox, "state");
    terminal.sees("Run `planwalk init` now?").types("n\r");
    terminal
        .sees("1 warning")
        .types("j")
        .sees("only the id and ARN");
    assert!(!terminal.text().contains("hush"));
    terminal.types("/hush").sees("Nothing matches");
    terminal.types(CLEAR).types("web-").sees("has it as its id");
}

#[test]
fn another_workspace_is_edited_without_being_selected_and_keeps_its_protection() {
    let (sandbox, _fake) = site();
    sandbox.write(
        "planwalk.toml",
        "version = 1\n[[protect]]\nworkspaces = ['prod']",
    );
    sandbox.ok("workspace new prod");
    sandbox.write("copy.tfstate", sandbox.read("terraform.tfstate"));
    sandbox.ok("state push copy.tfstate");
    sandbox.ok("workspace select default");
    let default = sandbox.read("terraform.tfstate");

    let mut terminal = open(&sandbox, "");
    terminal
        .types("S")
        .sees("Only this screen switches")
        .types("j\r");
    terminal.sees("default stays selected").sees("PROTECTED");
    preview_removal(&mut terminal)
        .types("yes\r")
        .sees("Type prod to store it.");
    terminal.types("prod\r").sees("in workspace prod");
    assert!(
        !sandbox
            .read("terraform.tfstate.d/prod/terraform.tfstate")
            .contains("\"dns\"")
    );
    assert_eq!(sandbox.read("terraform.tfstate"), default);
    sandbox.ok("workspace show").stdout_has("default");
}

#[test]
fn a_state_that_a_killed_apply_left_in_doubt_can_be_edited() {
    let (sandbox, fake) = site();
    sandbox.write(
        "more.tf",
        r#"resource "fake_object" "new" { name = "new" }"#,
    );
    fake.set_faults(&["create new hang"]);
    let mut apply = Terminal::run(&sandbox, "apply -auto-approve");
    wait_until("the call", || {
        fake.calls().contains(&"create new".to_owned())
    });
    apply.signal(libc::SIGKILL);
    fake.wait_for_processes_to_end();
    fake.set_faults(&[]);

    let mut terminal = open(&sandbox, "");
    terminal
        .sees("not in the state")
        .sees("in doubt")
        .types("jj");
    preview_removal(&mut terminal)
        .types("yes\r")
        .sees("Removed fake_object.dns");
    terminal
        .types("\ru")
        .sees("Puts the state back")
        .types("yes\r");
    terminal.sees("Undid");
    sandbox.ok("state doubts").stdout_has("fake_object.new");
}

#[test]
fn the_mouse_selects_and_a_copy_goes_through_the_terminal() {
    let (sandbox, _fake) = site();
    let mut terminal = open(&sandbox, "");
    let text = terminal.sees("main.tf:8").text();
    let is_row = |line: &str| {
        line.chars()
            .take(30)
            .collect::<String>()
            .contains("fake_object.web")
    };
    let row = text.lines().position(is_row).unwrap() + 1;
    let click = format!("{ESC}[<0;12;{row}M{ESC}[<0;12;{row}m");
    terminal.types(&click).sees("main.tf:3");
    terminal.types("y").copies("fake_object.web");
    let wheel_up = format!("{ESC}[<64;12;{row}M");
    terminal.types(&wheel_up).sees("main.tf:8");
}

#[test]
fn the_editor_opens_at_the_block() {
    let (mut sandbox, _fake) = site();
    sandbox.env("EDITOR", r#"sh -c 'echo "$@" >edited; : >main.tf' editor"#);
    let mut terminal = open(&sandbox, "");
    terminal
        .sees("main.tf:8")
        .types("e")
        .sees("has no block for this address");
    assert_eq!(sandbox.read("edited"), "+8 ./main.tf\n");
}

fn remote_site() -> (Sandbox, Server<Remote>) {
    let (sandbox, server) = with_remote_state(r#"resource "terraform_data" "a" {}"#);
    sandbox.ok("apply -auto-approve");
    (sandbox, server)
}

#[test]
fn an_edit_can_wait_for_a_held_lock() {
    let (sandbox, server) = remote_site();
    let before = server.state().state.clone();
    server.state().lock = Some(json!({"ID": "1", "Who": "ann@laptop"}));
    let mut terminal = open(&sandbox, "-lock-timeout=5m");
    preview_removal(&mut terminal)
        .types("yes\r")
        .sees("Waiting for the state lock");
    terminal.types(ESC).sees("Not stored yet");
    terminal.types("\r").sees("Waiting for the state lock");
    terminal.types("\x03").exits(1).sees("Interrupted");
    assert_eq!(server.state().state, before);

    let mut terminal = open(&sandbox, "");
    preview_removal(&mut terminal)
        .types("yes\r")
        .sees("Not stored yet")
        .sees("ann@laptop");
    terminal.types("\r").sees("Waiting for the state lock");
    server.state().lock = None;
    terminal.sees("Stored").types("\rq").exits(0);
    let text = terminal.text();
    let backup = text
        .split_whitespace()
        .find(|word| word.ends_with(".backup."));
    assert!(
        sandbox
            .read(backup.unwrap().trim_end_matches('.'))
            .contains("terraform_data")
    );
    assert_eq!(sandbox.ok("state list").stdout, "");
    assert_eq!(server.state().lock, None);
}

fn after_a_refused_write(sandbox: &Sandbox, server: &Server<Remote>) -> Terminal {
    server.state().write_status = Some(403);
    let mut terminal = open(sandbox, "");
    preview_removal(&mut terminal)
        .types("yes\r")
        .sees("Not stored");
    terminal
}

#[test]
fn a_failed_write_is_not_to_be_pushed_over_a_later_edit() {
    let (sandbox, server) = remote_site();
    let mut terminal = after_a_refused_write(&sandbox, &server);
    server.state().write_status = None;
    preview_removal(terminal.types("\r"))
        .types("yes\r")
        .sees("Stored");
    terminal.types("\rq").exits(1).sees("A later edit");
    assert!(!terminal.text().contains("state push"));
}

#[test]
fn a_write_that_fails_or_is_interrupted_unlocks_and_fails_the_command() {
    let (sandbox, server) = remote_site();
    let mut terminal = after_a_refused_write(&sandbox, &server);
    assert_eq!(server.state().lock, None);
    terminal.types("\rq").exits(1).sees("errored.tfstate");

    // This status is tried again after a pause, in which the signal arrives.
    server.state().write_status = Some(503);
    server.state().refused_writes = 0;
    let mut terminal = open(&sandbox, "");
    preview_removal(&mut terminal).types("yes\r");
    wait_until("a write", || server.state().refused_writes > 0);
    terminal.signal(libc::SIGTERM);
    server.state().write_status = None;
    terminal.exits(1).sees("Interrupted");
    assert_eq!(server.state().lock, None);
}
