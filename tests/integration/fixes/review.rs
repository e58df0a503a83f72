//! The menu, the dialog and undoing, on the full screen.

use super::command::{PROTECTED, tainted};
use crate::operations::terminal::Terminal;
use crate::support::state_server::with_remote_state;
use crate::support::{Fake, Sandbox};

const ONE: &str = "resource \"terraform_data\" \"a\" {\n  input = 1\n}\n";

/// Picks a fix of the row under the cursor, which is `down` entries from the top of the menu.
fn pick(terminal: &mut Terminal, down: usize) -> &mut Terminal {
    terminal.types("m").sees("preview");
    terminal.types(&"j".repeat(down)).types("\r")
}

fn changed() -> Sandbox {
    let sandbox = Sandbox::with_config(&ONE.replace('1', "0"));
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", ONE);
    sandbox
}

fn review(sandbox: &Sandbox, arguments: &str) -> Terminal {
    let mut terminal = Terminal::run(sandbox, arguments);
    terminal.sees("REVIEW").sees("─ terraform_data.a");
    terminal
}

#[test]
fn fixes_are_undone_as_a_stack() {
    let sandbox = tainted();
    sandbox.write("main.tf", ONE);
    let mut terminal = review(&sandbox, "plan");
    pick(&mut terminal, 0).sees("1 replacement leaves the plan.");
    terminal.types("\r").sees("backup: terraform.tfstate.");
    terminal
        .sees("no changes")
        .types("/a\r")
        .sees("─ terraform_data.a");
    pick(&mut terminal, 1).sees("prevent_destroy = true");
    terminal.types("\r").sees("Wrote main.tf. No change comes");
    assert!(sandbox.read("main.tf").contains("prevent_destroy"));

    terminal.types("uu").sees("The plan gains 1 replacement.");
    assert_eq!(sandbox.read("main.tf"), ONE);
    assert!(sandbox.read("terraform.tfstate").contains("tainted"));
    terminal.types("u").sees("There is no fix to undo.");
    terminal.types("q").exits(0).sees("Undid the last fix.");
}

#[test]
fn a_preview_is_not_written_once_a_file_or_the_state_has_changed() {
    let mut sandbox = changed();
    sandbox.env("PLANWALK_WATCH_FAILURE", "switched off");
    let mut terminal = review(&sandbox, "plan");
    pick(&mut terminal, 1).sees("prevent_destroy = true");
    sandbox.write("other.tf", "locals {}\n");
    terminal.types("\r").sees("Nothing was written");
    terminal.sees("Planned again: ").types("\r");

    pick(&mut terminal, 1).sees("prevent_destroy = true");
    sandbox.ok("taint terraform_data.a");
    terminal
        .types("\r")
        .sees("The state changed since that plan");
    assert_eq!(sandbox.read("main.tf"), ONE);
}

#[test]
fn what_has_changed_since_a_fix_is_not_undone() {
    let sandbox = changed();
    let mut terminal = review(&sandbox, "plan");
    pick(&mut terminal, 1).sees("prevent_destroy = true");
    terminal.types("\r").sees("undo fix");
    let edited = sandbox.read("main.tf") + "# mine\n";
    sandbox.write("main.tf", &edited);
    terminal.sees("main.tf changed: ").types("u");
    terminal.sees("main.tf is no longer as it was");
    assert_eq!(sandbox.read("main.tf"), edited);

    let sandbox = tainted();
    let mut terminal = review(&sandbox, "plan");
    pick(&mut terminal, 0).sees("leaves the plan");
    terminal.types("\r").sees("undo fix");
    sandbox.ok("state rm terraform_data.a");
    terminal.types("u").sees("is no longer as the fix left it");
    assert_eq!(sandbox.ok("state list").stdout, "");
}

#[test]
fn a_state_that_was_written_is_not_said_to_be_unchanged() {
    let sandbox = tainted();
    let mut terminal = review(&sandbox, "apply");
    pick(&mut terminal, 0).sees("leaves the plan");
    sandbox.write(".terraform.tfstate.journal/in-the-way", "");
    terminal.types("\r").sees("Edited the state. Cannot");
    assert!(!sandbox.read("terraform.tfstate").contains("tainted"));
}

#[test]
fn a_state_that_could_not_be_stored_fails_the_command() {
    let (sandbox, server) = with_remote_state(ONE);
    sandbox.ok("apply -auto-approve");
    sandbox.ok("taint terraform_data.a");
    server.state().write_status = Some(403);
    let mut terminal = review(&sandbox, "plan");
    pick(&mut terminal, 0).sees("leaves the plan");
    terminal.types("\r").sees("errored.tfstate").sees("REVIEW");
    terminal.types("\rq").exits(1);
    terminal.sees("The fix was not made");
}

#[test]
fn a_denied_plan_is_fixed_and_a_protected_state_needs_its_name() {
    let sandbox = tainted();
    sandbox.write("planwalk.toml", PROTECTED);
    let mut terminal = review(&sandbox, "apply -deny-destroy");
    pick(terminal.sees("DENIED"), 0).sees("no longer denied");
    terminal.types("\r").sees("PROTECTED workspace");
    terminal.types("yes\r").sees("That is not its name.");
    assert!(sandbox.read("terraform.tfstate").contains("tainted"));
    terminal.types("default\r").sees("undo fix");
    terminal.types("u").sees("Undo the last fix");
    assert!(!sandbox.read("terraform.tfstate").contains("tainted"));
    terminal.types("default\r").sees("DENIED");
}

#[test]
fn a_replacement_joins_the_command_and_ends_with_its_apply() {
    let sandbox = changed();
    let mut terminal = review(&sandbox, "apply");
    pick(&mut terminal, 0)
        .sees("1 update becomes 1 replacement.")
        .sees("DESTROYS terraform_data.a");
    terminal.types("\r").sees("undo fix");
    terminal.approves("destroy 1").sees("DONE");
    terminal.types("r").sees("no changes").types("q").exits(0);
    terminal.sees("planwalk apply -replace=terraform_data.a");
}

#[test]
fn a_wrong_id_can_be_corrected() {
    let config = "resource \"fake_object\" \"web\" {\n  name = \"web\"\n  value = \"old\"\n}\n";
    let mut sandbox = Sandbox::with_config(config);
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    sandbox.ok("apply -auto-approve");
    sandbox.ok("state rm fake_object.web");
    sandbox.write("main.tf", config.replace("old", "new"));
    let id = fake.objects().into_keys().next().unwrap();

    let mut terminal = Terminal::run(&sandbox, "apply");
    pick(terminal.sees("REVIEW"), 0).sees("Id:");
    terminal.types("nothing\r").sees("Cannot import");
    terminal.sees("Id:  nothing").types(&format!("\x15{id}\r"));
    terminal
        .sees("1 create becomes 1 update and 1 import.")
        .sees("The real object")
        .types("\r")
        .sees("Wrote imports.tf.");
    terminal.types("u").sees("Removed imports.tf.");
    terminal.sees("become 1 create.");
    pick(&mut terminal, 0).sees("Id:").types(&format!("{id}\r"));
    terminal.sees("The real object").types("\r");
    terminal.sees("Wrote imports.tf.");
    terminal.approves("yes").sees("DONE").sees("<- ~");
    assert_eq!(fake.objects().len(), 1);
}

#[test]
fn a_saved_plan_cannot_be_fixed() {
    let sandbox = tainted();
    sandbox.ok("plan -out=tfplan");
    let mut terminal = review(&sandbox, "review tfplan");
    terminal.types("m").sees("open for reading only");
}

#[test]
fn twins_are_asked_about_and_only_the_answers_are_written() {
    let config = |names: [&str; 2]| {
        let block =
            |name| format!("resource \"terraform_data\" \"{name}\" {{ input = \"same\" }}\n");
        names.map(block).concat()
    };
    let sandbox = Sandbox::with_config(&config(["a", "b"]));
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", config(["x", "y"]));
    let printed = sandbox.ok("fix moves").stdout_has("from = <old>");
    let last = "Not fixed: the plan still destroys 2 objects that may only have moved.\n";
    assert!(printed.stdout.ends_with(last));

    let mut terminal = Terminal::run(&sandbox, "plan");
    pick(terminal.sees("2 destroys may be moves"), 0).sees("Which object is terraform_data.x?");
    // Enter does nothing until an answer is selected.
    terminal.types("\rjj\r").sees("is terraform_data.y?");
    terminal
        .types("jj\r")
        .sees("1 destroy and 1 create become 1 move.");
    terminal.types("\r").sees("Wrote moved.tf.");
    let moved = "moved {\n  from = terraform_data.b\n  to   = terraform_data.x\n}\n";
    assert_eq!(sandbox.read("moved.tf"), moved);
    terminal.types("u").sees("Removed moved.tf.");
    assert!(!sandbox.path("moved.tf").exists());
}

/// Two objects that may not be destroyed, with their block as `change` makes it.
fn guarded(change: impl Fn(&str) -> String) -> Sandbox {
    let config = r#"resource "terraform_data" "db" {
      count            = 2
      triggers_replace = ["a", "b"][count.index]
      lifecycle { prevent_destroy = true }
    }"#;
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", change(config));
    sandbox
}

fn with_keys(config: &str, keys: &str) -> String {
    (config.replace("count            = 2", &format!("for_each = toset({keys})")))
        .replace(r#"["a", "b"][count.index]"#, "each.key")
}

#[test]
fn moves_are_offered_only_for_the_prevented_destroys_that_they_mend() {
    let sandbox = guarded(|config| with_keys(config, r#"["x", "y"]"#));
    sandbox.fails("plan").never_says("planwalk fix");

    let sandbox = guarded(|config| with_keys(config, r#"["a"]"#));
    let command = "planwalk fix moves -refresh=false";
    sandbox
        .fails("plan -refresh=false -markdown=plan.md")
        .stdout_has(command);
    assert!(sandbox.read("plan.md").contains(command));
    let text = Terminal::run(&sandbox, "plan -input=false").exits(1).text();
    assert!(text.find("as above").unwrap() < text.find("A fix is on offer").unwrap());

    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("FAILED").sees("Fix: 1 destroy and 1 create");
    terminal.types("m").sees("The plan still fails");
    terminal
        .types("\r")
        .sees("Wrote moved.tf.")
        .sees("undo fix");
    terminal.types("u").sees("Removed moved.tf.").sees("m fix");
    assert!(!terminal.text().contains("undo fix"));

    terminal.types("m").sees("write and re-plan");
    let config = sandbox.read("main.tf");
    sandbox.write("main.tf", config.replace(r#"["a"]"#, r#"["a", "b"]"#));
    terminal.sees("Nothing was written").types("\r");
    terminal.sees("Fix: 2 destroys").types("m");
    terminal.sees("become 2 moves.").types("\r");
    terminal.approves("yes").sees("DONE");
    sandbox.ok("state list").stdout_has(r#"db["b"]"#);
}

#[test]
fn on_an_error_screen_too_a_protected_state_needs_its_name() {
    let sandbox =
        guarded(|config| (config.replace("= 2", "= 1")).replace(r#"["a", "b"]"#, r#"["b"]"#));
    sandbox.write("planwalk.toml", PROTECTED);
    let resources = || sandbox.state()["resources"].clone();
    let before = resources();
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("undoes the index shift").types("m");
    terminal.sees("write and re-plan").types("\r");
    terminal.sees("PROTECTED workspace").types("default\r");
    terminal.sees("Edited the state").sees("undo fix");
    assert_ne!(resources(), before);
    terminal.types("u").sees("Undo the last fix");
    terminal.types("default\r").sees("Undid the last fix.");
    assert_eq!(resources(), before);
}
