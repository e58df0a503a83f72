//! `fix adopt`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::operations::terminal::Terminal;
use crate::support::{Fake, Running, Sandbox, wait_until};

pub(super) const APPLY: &str = "apply -auto-approve";

pub(super) fn project(config: &str) -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(config);
    let fake = Fake::install(&mut sandbox, 5);
    sandbox.ok("init");
    (sandbox, fake)
}

/// `fake_object.NAME`, with more arguments.
pub(super) fn object(name: &str, arguments: &str) -> String {
    format!("resource \"fake_object\" \"{name}\" {{\nname = \"{name}\"\n{arguments}\n}}\n")
}

pub(super) fn make_by_hand(fake: &Fake, id: &str, mut attributes: Value) {
    attributes["id"] = id.into();
    if attributes["zone"].is_null() {
        attributes["zone"] = "a".into();
    }
    fake.set_object(id, &attributes);
}

#[test]
fn an_object_is_adopted_in_a_module_whatever_its_key_and_id_hold() {
    let (sandbox, fake) = project("");
    sandbox.write("m/main.tf", object("a", r#"for_each = toset(["$${k}"])"#));
    sandbox.write("main.tf", "module \"m\" {\nsource = \"./m\"\ncount = 1\n}");
    sandbox.ok("init");
    make_by_hand(&fake, "${id}\"", json!({"name": "a"}));
    let adopt = |flags: &[&str]| {
        let mut command = sandbox.command("fix adopt");
        let arguments = [r#"module.m[0].fake_object.a["$${k}"]"#, "${id}\""];
        Sandbox::finish(command.args(flags).args(arguments))
    };
    adopt(&[]).exits(2).stdout_has("matches the configuration");
    adopt(&["-write"]).exits(0);
    assert_eq!(
        sandbox.read("imports.tf"),
        "import {\n  to = module.m[0].fake_object.a[\"$${k}\"]\n  id = \"$${id}\\\"\"\n}\n"
    );
    sandbox.ok(APPLY);
    assert!(fake.take_changes().is_empty());
}

#[test]
fn an_object_that_differs_is_said_to_be_updated_or_destroyed() {
    let (sandbox, fake) = project(&object("a", "value = \"new\""));
    make_by_hand(&fake, "x", json!({"name": "a", "value": "old"}));
    make_by_hand(&fake, "y", json!({"name": "other"}));
    let updated = sandbox.run("fix adopt fake_object.a x").exits(2);
    updated.stdout_has("configuration in value.");
    let replaced = sandbox.run("fix adopt fake_object.a y").exits(2);
    replaced.stdout_has("would DESTROY the real object");
}

#[test]
fn an_id_that_is_wrong_taken_or_secret_is_refused() {
    let (sandbox, fake) = project(&object("a", ""));
    sandbox.ok(APPLY);
    make_by_hand(&fake, "hunter2", json!({"name": "b", "secret": "hunter2"}));
    sandbox.write("main.tf", object("a", "") + &object("b", ""));
    let refused = |arguments: &str| sandbox.fails(&format!("fix adopt -write {arguments}"));
    refused("fake_object.b none").stderr_has("finds no object");
    refused("fake_object.b a-1").stderr_has("It is fake_object.a.");
    refused("fake_object.a a-1").stderr_has("has an object at that address");
    refused("fake_object.b hunter2")
        .stderr_has("secret")
        .never_says("hunter2");
    sandbox.write("main.tf", object("b", ""));
    refused("fake_object.b a-1").stderr_has("write a moved block");
    assert!(!sandbox.path("imports.tf").exists());

    sandbox.ok("fix forget -write fake_object.a");
    sandbox.run("fix adopt fake_object.b a-1").exits(2);
}

#[test]
fn an_object_that_was_deleted_and_made_again_takes_the_old_ones_place() {
    let (sandbox, fake) = project(&object("a", ""));
    for (id, deleted) in [("first", None), ("second", Some("first"))] {
        deleted.inspect(|id| fake.set_object(id, &Value::Null));
        make_by_hand(&fake, id, json!({"name": "a"}));
        sandbox.ok(&format!("fix adopt -write fake_object.a {id}"));
        sandbox.ok(APPLY);
        sandbox.ok("state show fake_object.a").stdout_has(id);
    }
    assert_eq!(sandbox.read("imports.tf").matches("import {").count(), 1);
    assert!(fake.take_changes().is_empty());
}

#[test]
fn without_an_id_only_an_object_of_the_planned_name_is_offered() {
    let (sandbox, fake) = project(&object("a", ""));
    make_by_hand(&fake, "queues.a", json!({"name": "a"}));
    sandbox.ok("fix adopt -write fake_object.a queues.a");
    sandbox.ok(APPLY);
    sandbox.write("b.tf", object("b", ""));
    make_by_hand(&fake, "b", json!({"name": "other"}));
    let missing = sandbox.fails("fix adopt fake_object.b");
    missing.stderr_has(
        "queues.b: Cannot import non-existent remote object\n    b: it has another name",
    );
    make_by_hand(&fake, "queues.b", json!({"name": "b"}));
    let found = sandbox.run("fix adopt fake_object.b").exits(2);
    found.stdout_has(r#"id = "queues.b""#);
}

#[test]
fn adopting_settles_a_doubt_with_the_id_that_it_knows() {
    let (sandbox, fake) = project(&object("a", ""));
    // A state that another tool writes under a crashed apply leaves its journal foreign.
    sandbox.ok(APPLY);
    let mut state = sandbox.state();
    let needs_b = "needs = [fake_object.b.id]";
    sandbox.write("b.tf", object("b", "") + &object("c", needs_b));
    fake.set_faults(&["create c wait"]);
    let mut apply = Running::start(sandbox.command(APPLY).stdout(Stdio::null()));
    wait_until("c is being created", || {
        fake.calls().contains(&"create c".to_owned())
    });
    apply.kill();
    fake.wait_for_processes_to_end();
    fake.set_faults(&[]);
    state["serial"] = 50.into();
    sandbox.write("terraform.tfstate", state.to_string());
    sandbox.write("b.tf", object("b", ""));

    let adopted = sandbox.ok("fix adopt -write fake_object.b");
    adopted
        .stdout_has("settles the doubt")
        .stdout_has("\"b-1\"");
    fake.take_changes();
    sandbox.ok(APPLY);
    assert!(fake.take_changes().is_empty());
    sandbox.ok("state doubts").never_says("fake_object.b");
}

#[test]
fn a_create_that_failed_leads_from_the_result_to_adopting() {
    let (sandbox, fake) = project(&object("a", ""));
    make_by_hand(&fake, "x", json!({"name": "a"}));
    fake.set_faults(&["create a fail"]);
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal
        .sees("REVIEW")
        .types("a")
        .sees("yes")
        .types("yes\r");
    terminal.sees("m adopts").types("m").sees("Id:");
    terminal.types("x\r").sees("1 create becomes 1 import");
    terminal.types("\r").sees("Wrote imports.tf");
    assert!(sandbox.read("imports.tf").contains("id = \"x\""));
}

#[test]
fn a_name_that_copies_a_secret_is_not_looked_for_or_shown() {
    let config = r#"locals { key = sensitive("swordfish") }
        resource "fake_object" "a" { name = "x-${nonsensitive(local.key)}" }"#;
    let (sandbox, _fake) = project(config);
    sandbox
        .fails("fix adopt fake_object.a")
        .stderr_has("holds a secret")
        .never_says("swordfish");
}
