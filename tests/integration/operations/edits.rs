//! Editing the files while the review or an error is on the full screen.

use std::fs;
use std::os::unix::fs::symlink;

use super::terminal::Terminal;
use super::{SITE, applied_site, site, stored, wait_for_call};
use crate::support::{Fake, Sandbox};

/// One object for each key that `keys` gives.
fn keyed(keys: &str) -> String {
    format!("resource \"terraform_data\" \"a\" {{ for_each = toset({keys}) }}\n")
}

/// Saves as many editors do, so that the name gets a new file. A file that is written in place is
/// empty for a moment, which on a busy machine is long enough to be planned.
fn save_by_rename(sandbox: &Sandbox, name: &str, text: impl AsRef<[u8]>) {
    let (draft, path) = (sandbox.outside("saving.tmp"), sandbox.path(name));
    fs::write(&draft, text).unwrap();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::rename(draft, path).unwrap();
}

fn count_calls(fake: &Fake, call: &str) -> usize {
    fake.calls().iter().filter(|it| *it == call).count()
}

#[test]
fn an_edit_is_planned_and_the_review_says_what_it_did() {
    let config = |keys: &str, input: u8| {
        keyed(keys) + &format!("resource \"terraform_data\" \"b\" {{ input = {input} }}")
    };
    let sandbox = Sandbox::with_config(&config(r#"["x", "y"]"#, 1));
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", config("[]", 1));
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("REVIEW");
    for (text, said) in [
        (config(r#"["x", "y"]"#, 2), "2 destroys gone, 1 new update."),
        (config(r#"["y", "x"]"#, 2), "the plan is the same."),
        (config(r#"["x", "y"]"#, 3), "1 update differs."),
    ] {
        save_by_rename(&sandbox, "main.tf", text);
        terminal.sees(&format!("main.tf changed: {said}"));
    }
    terminal.approves("yes").sees("DONE").types("q").exits(0);
    sandbox.ok("plan -detailed-exitcode");
}

#[test]
fn every_kind_of_file_that_the_plan_read_is_followed() {
    let root = r#"
        variable "auto" { default = "none" }
        variable "named" {}
        module "m" { source = "./m" }"#;
    let keys = r#"concat(
        [var.auto, var.named, file("linked.txt"), fileexists("later/flag") ? "flag" : "no flag"],
        tolist(fileset("pages", "**/*.html")))"#;
    let sandbox = Sandbox::with_config(&format!("{root}\n{}", keyed(keys)));
    sandbox
        .write("m/main.tf", "")
        .write("prod.tfvars", "named = \"one\"")
        .write("skipped.txt", "")
        .write(sandbox.outside("shared/real.txt"), "real");
    symlink(
        sandbox.outside("shared/real.txt"),
        sandbox.path("linked.txt"),
    )
    .unwrap();
    sandbox.ok("init");
    let arguments = "plan -var-file=prod.tfvars -exclude-file=skipped.txt";
    let mut terminal = Terminal::run(&sandbox, arguments);
    terminal.sees("REVIEW");

    let new = "resource \"terraform_data\" \"new\" {}";
    let swapped = "1 create gone, 1 new create";
    for (name, text, said) in [
        ("m/main.tf", new, "m/main.tf changed: 1 new create"),
        ("extra.tf", new, "extra.tf was added: 1 new create"),
        ("prod.tfvars", "named = \"two\"", "prod.tfvars changed"),
        ("x.auto.tfvars", "auto = \"x\"", "x.auto.tfvars was added"),
        (
            "later/flag",
            "",
            &format!("later/flag was added: {swapped}"),
        ),
        ("pages/a/b.html", "", "pages/a/b.html was added: 1 new"),
        ("pages/a/c.html", "", "pages/a/c.html was added: 1 new"),
        (
            "../shared/real.txt",
            "other",
            "linked.txt changed: 1 create",
        ),
        (
            "planwalk.toml",
            "version = 1",
            "planwalk.toml was added: the",
        ),
        (".terraform.lock.hcl", "# none", ".terraform.lock.hcl "),
        (
            "skipped.txt",
            "module.m",
            "skipped.txt changed: 1 create gone",
        ),
    ] {
        save_by_rename(&sandbox, name, text);
        terminal.sees(said).sees("REVIEW");
    }
    fs::remove_file(sandbox.path("extra.tf")).unwrap();
    terminal.sees("extra.tf was removed: 1 create gone");
}

#[test]
fn a_directory_that_is_replaced_as_by_a_checkout_is_still_followed() {
    let sandbox = Sandbox::with_config("module \"m\" { source = \"./modules/m\" }");
    sandbox.write("modules/m/main.tf", keyed(r#"["one"]"#));
    sandbox.ok("init");
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("REVIEW");
    fs::remove_dir_all(sandbox.path("modules")).unwrap();
    terminal.sees("FAILED");
    sandbox.write("modules/m/main.tf", keyed(r#"["two"]"#));
    terminal.sees(r#"["two"]"#);
    fs::remove_dir_all(sandbox.path("modules")).unwrap();
    for key in [r#"["three"]"#, r#"["four"]"#] {
        sandbox.write("modules/m/main.tf", keyed(key));
        terminal.sees(key);
    }
}

#[test]
fn a_broken_edit_shows_its_error_and_mending_it_brings_back_the_cursor_and_filter() {
    let config = keyed(r#"["one", "two", "three"]"#) + "resource \"terraform_data\" \"z\" {}";
    let sandbox = Sandbox::with_config(&config);
    let mut terminal = Terminal::run(&sandbox, "apply");
    let detail = r#"─ terraform_data.a["two"]"#;
    terminal.sees("REVIEW").types("/data.a\rG").sees(detail);
    save_by_rename(&sandbox, "main.tf", "resource {");
    terminal.sees("main.tf changed. The new plan failed.");
    save_by_rename(&sandbox, "main.tf", config.replace("one", "four"));
    terminal.sees("1 create gone, 1 new create").sees(detail);
    assert!(!terminal.text().contains("terraform_data.z"));
}

#[test]
fn a_newer_edit_replaces_the_plan_under_way_even_the_first() {
    let (sandbox, fake) = site();
    fake.set_faults(&["plan slow hang"]);
    let mut terminal = Terminal::run(&sandbox, "plan -out=tfplan");
    wait_for_call(&fake, "plan slow");
    save_by_rename(&sandbox, "main.tf", SITE.replace("slow", "second"));
    terminal.sees("REVIEW").sees("fake_object.second");

    fake.take_changes();
    save_by_rename(&sandbox, "main.tf", SITE);
    wait_for_call(&fake, "plan slow");
    terminal.sees("STALE").sees("fake_object.second");
    save_by_rename(&sandbox, "main.tf", SITE.replace("slow", "third"));
    terminal.sees("1 create gone, 1 new create");
    terminal.types("q").exits(0);
    sandbox.ok("show tfplan").stdout_has("fake_object.third");
}

#[test]
fn keys_work_while_planning_again_but_approve_nothing() {
    let (sandbox, fake) = site();
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("REVIEW").types("a").sees("to apply:");
    fake.set_faults(&["plan web wait"]);
    save_by_rename(&sandbox, "terraform.tfvars", "v = \"two\"");
    terminal.sees("STALE").sees("Nothing was applied");
    terminal.sees("enter close");
    assert!(!terminal.text().contains("to apply:"));
    terminal.types("yes\r").sees("Nothing was applied.");
    terminal.types("ayes\r").sees("enter close").types("\r");

    terminal.types("/slow\r").sees("─ fake_object.slow");
    terminal.types(" ").sees("keys that wait");
    fake.set_faults(&[]);
    terminal
        .sees("Skip fake_object.slow")
        .sees("Leaves the plan");
    terminal.types("qq").exits(1);
    assert_eq!(fake.take_changes(), [""; 0]);
}

#[test]
fn a_new_plan_reuses_the_refresh_unless_the_provider_is_configured_differently() {
    let (sandbox, fake) = applied_site();
    let lookup = "data \"fake_lookup\" \"it\" { name = \"web\" }";
    sandbox.write("lookup.tf", lookup);
    let mut terminal = Terminal::run(&sandbox, "plan -var v=two");
    terminal.sees("REVIEW");
    let counts = || ["read web", "lookup web"].map(|call| count_calls(&fake, call));
    assert_eq!(counts(), [1, 1]);
    save_by_rename(&sandbox, "note.tf", "# A comment.");
    terminal.sees("note.tf was added: ");
    assert_eq!(counts(), [1, 2]);
    save_by_rename(
        &sandbox,
        "fake.tf",
        "provider \"fake\" { region = \"far\" }",
    );
    terminal.sees("fake.tf was added: ");
    assert_eq!(counts(), [2, 3]);
}

#[test]
fn an_edited_backend_is_not_planned_against_the_old_state() {
    let (sandbox, fake) = applied_site();
    let mut terminal = Terminal::run(&sandbox, "apply -var v=two");
    terminal.sees("REVIEW");
    let backend = "terraform {\n backend \"local\" { path = \"other.tfstate\" }\n}";
    sandbox.write("backend.tf", backend);
    terminal.sees("Backend initialization required");
    sandbox.run_with_input("init", "no\n").exits(0);
    terminal.sees("the state changed").sees("+ 3 create");
    assert_eq!(fake.take_changes(), [""; 0]);
}

#[test]
fn what_the_run_writes_itself_is_no_edit() {
    let config = "resource \"fake_object\" \"web\" {\n name = \"web\"\n value = length(fileset(\".\", \"*\")) > 0\n}";
    let (sandbox, fake) = site();
    sandbox.write("main.tf", config);
    let mut terminal = Terminal::run(&sandbox, "plan -out=tfplan -markdown=plan.md");
    terminal.sees("REVIEW").types("W\t\x15notes.md\r");
    terminal.sees("Wrote notes.md");
    save_by_rename(&sandbox, "main.tf", format!("{config}\n"));
    terminal.sees("main.tf changed: ").types("q").exits(0);
    assert_eq!(count_calls(&fake, "plan web"), 2);
}

#[test]
fn a_file_that_each_plan_rewrites_ends_in_an_error_and_not_a_loop() {
    // The fake provider adds a line to this file at each call.
    let config = "resource \"fake_object\" \"web\" {\n name = \"web\"\n value = filemd5(\"../cloud/calls\")\n}";
    let (sandbox, fake) = site();
    fake.take_changes();
    sandbox.write("main.tf", config);
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("The files keep changing");
    sandbox.write("main.tf", keyed(r#"["calm"]"#));
    terminal.sees("REVIEW").sees(r#"["calm"]"#);
}

#[test]
fn a_secret_file_name_is_not_shown() {
    let sandbox = Sandbox::with_config(
        "resource \"terraform_data\" \"a\" { triggers_replace = file(sensitive(\"hunter2\")) }",
    );
    sandbox.write("hunter2", "one");
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("REVIEW");
    sandbox.write("hunter2", "two");
    terminal.sees("A file with a secret name changed: ");
}

#[test]
fn variables_from_a_pipe_last_through_a_new_plan() {
    let config = |keys| "variable \"v\" { default = \"lost\" }\n".to_owned() + &keyed(keys);
    let sandbox = Sandbox::with_config(&config("[var.v]"));
    let script = r#"exec bash -c 'exec "$PLANWALK" plan -var-file=<(echo v = \"piped\")'"#;
    let mut terminal = Terminal::shell(&sandbox, script);
    terminal.sees("REVIEW").sees(r#"["piped"]"#);
    save_by_rename(&sandbox, "main.tf", config(r#"[var.v, "more"]"#));
    terminal.sees("main.tf changed: 1 new create.");
}

#[cfg(debug_assertions)]
#[test]
fn without_events_a_stale_plan_is_still_neither_applied_nor_written() {
    let mut sandbox = Sandbox::with_config(&keyed(r#"["one"]"#));
    sandbox.write(
        "editor.sh",
        "sed s/three/four/ main.tf > new && mv new main.tf",
    );
    sandbox
        .env("PLANWALK_WATCH_FAILURE", "no watches are left")
        .env("EDITOR", "sh editor.sh");
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("Files are not watched").sees("no watches");

    sandbox.write("main.tf", keyed(r#"["two"]"#));
    terminal.approves("yes").sees("Nothing was applied");
    terminal.sees("Planned again: 1 create gone").types("\r");
    assert_eq!(stored(&sandbox), [""; 0]);

    sandbox.write("main.tf", keyed(r#"["three"]"#));
    terminal.types("W\r").sees("Nothing was written");
    terminal.sees(r#"["three"]"#).sees("REVIEW").types("\r");
    assert!(!sandbox.path("tfplan").exists());

    terminal.types("e").sees(r#"["four"]"#);
    terminal.approves("yes").sees("DONE").types("q").exits(0);
    assert_eq!(stored(&sandbox), [r#"terraform_data.a["four"]"#]);
}

#[test]
fn keys_after_quitting_do_nothing() {
    let mut sandbox = Sandbox::with_config(&keyed(r#"["one"]"#));
    sandbox.write("editor.sh", "touch edited");
    sandbox.env("EDITOR", "sh editor.sh");
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("REVIEW").types("qe").exits(0);
    assert!(!sandbox.path("edited").exists());
}

#[test]
fn a_plan_that_an_edit_has_overtaken_is_not_left_in_its_file() {
    let (sandbox, _fake) = site();
    let mut terminal = Terminal::run(&sandbox, "plan -out=tfplan");
    terminal.sees("REVIEW");
    assert!(sandbox.path("tfplan").exists());
    sandbox.write("main.tf", "resource {");
    terminal.sees("FAILED").types("q").exits(1);
    assert!(!sandbox.path("tfplan").exists());
}

#[test]
fn a_plan_that_a_denied_skip_has_replaced_is_not_left_in_its_file() {
    let (sandbox, _fake) = site();
    sandbox.write(
        "planwalk.toml",
        "version = 1\n[[gate]]\nfail_on = ['partial']",
    );
    let mut terminal = Terminal::run(&sandbox, "plan -out=tfplan");
    terminal.sees("REVIEW");
    assert!(sandbox.path("tfplan").exists());
    terminal.types("/slow\r").sees("─ fake_object.slow");
    terminal.types(" ").sees("Leaves the plan");
    terminal.types("\r").sees("DENIED").types("q").exits(1);
    assert!(!sandbox.path("tfplan").exists());
}
