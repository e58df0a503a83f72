//! `fix config`.

use serde_json::json;

use super::adopt::{APPLY, make_by_hand, object, project};
use crate::operations::terminal::Terminal;

fn import(name: &str, id: &str) -> String {
    format!("import {{\nto = fake_object.{name}\nid = \"{id}\"\n}}\n")
}

#[test]
fn configuration_is_minimal_and_refers_to_what_the_state_knows() {
    let (sandbox, fake) = project("");
    let output = "output \"ids\" { value = { one = [fake_object.inner.id] } }";
    sandbox.write("m/main.tf", object("inner", "") + output + "\n");
    let call = "module \"m\" { source = \"./m\" }\n";
    sandbox.write("main.tf", object("outer", "depends_on = [module.m]") + call);
    sandbox.ok("init");
    sandbox.ok(APPLY);
    let attributes = json!({
        "name": "x", "needs": ["inner-1", "outer-1", "stranger-3"], "value": "${text}",
        "secret": "hunter2", "rule": [{"port": 22, "id": "r"}],
    });
    make_by_hand(&fake, "x-9", attributes);
    sandbox.write("imports.tf", import("x", "x-9"));
    sandbox.fails("plan").stderr_has("planwalk fix config");
    let shown = sandbox.run("fix config").exits(2);
    shown
        .stdout_has("ignore_changes keeps")
        .never_says("hunter2");
    assert!(!sandbox.path("generated.tf").exists());

    sandbox.ok("fix config -write");
    assert_eq!(
        sandbox.read("generated.tf"),
        r#"resource "fake_object" "x" {
  name  = "x"
  needs = [module.m.ids.one[0], fake_object.outer.id, "stranger-3"]
  value = "$${text}"

  rule {
    port = 22
  }

  lifecycle {
    ignore_changes = [secret]
  }
}
"#
    );
    fake.take_changes();
    sandbox.ok(APPLY);
    assert!(fake.take_changes().is_empty());
    sandbox.ok("fix config");
}

#[test]
fn objects_that_name_each_other_make_no_cycle() {
    let (sandbox, fake) = project(&(import("a", "a-7") + &import("b", "b-8")));
    make_by_hand(
        &fake,
        "a-7",
        json!({"name": "a", "needs": ["b-8"], "zone": "far"}),
    );
    make_by_hand(&fake, "b-8", json!({"name": "b", "needs": ["a-7"]}));
    let written = sandbox.ok("fix config -write");
    written
        .stdout_has("needs = [fake_object.b.id]")
        .stdout_has(r#"zone  = "far""#)
        .stdout_has(r#"needs = ["a-7"]"#);
}

#[test]
fn nothing_is_generated_for_an_object_that_is_missing_or_managed() {
    let (sandbox, _fake) = project(&object("a", ""));
    sandbox.ok(APPLY);
    for (id, error) in [("none", "finds no object"), ("a-1", "managed already")] {
        sandbox.write("imports.tf", import("b", id));
        sandbox.fails("fix config -write").stderr_has(error);
    }
    assert!(!sandbox.path("generated.tf").exists());
}

#[test]
fn a_block_that_the_provider_refuses_is_named_and_not_quoted() {
    let (sandbox, fake) = project(&import("a", "x"));
    make_by_hand(&fake, "x", json!({"name": "a"}));
    fake.set_faults(&["validate a fail"]);
    sandbox
        .fails("fix config -write")
        .stderr_has("fake_object.a")
        .stderr_has("-generate-config-out")
        .never_says("generated.tf");
}

#[test]
fn the_other_blocks_are_written_and_do_not_refer_to_the_refused_one() {
    let (sandbox, fake) = project(&(import("a", "a-7") + &import("b", "b-8")));
    make_by_hand(&fake, "a-7", json!({"name": "a"}));
    make_by_hand(&fake, "b-8", json!({"name": "b", "needs": ["a-7"]}));
    fake.set_faults(&["validate a fail"]);
    sandbox
        .ok("fix config -write")
        .stdout_has("WARNING: fake_object.a gets no block")
        .stdout_has("The plan gains 1 import.");
    assert_eq!(
        sandbox.read("generated.tf"),
        "resource \"fake_object\" \"b\" {\n  name  = \"b\"\n  needs = [\"a-7\"]\n}\n"
    );
    fake.set_faults(&[]);
    sandbox.ok("fix config -write");
    sandbox.ok(APPLY);
}

#[test]
fn the_screen_of_the_failed_plan_previews_writes_and_undoes_it() {
    let (sandbox, fake) = project(&import("a", "x"));
    make_by_hand(&fake, "x", json!({"name": "a"}));
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("generate the missing resource blocks");
    terminal.types("m").sees("+   name = \"a\"");
    assert!(!sandbox.path("generated.tf").exists());
    terminal
        .types("\r")
        .sees("Wrote generated.tf")
        .sees("undo fix");
    assert!(sandbox.path("generated.tf").exists());
    terminal
        .types("u")
        .sees("generate the missing resource blocks");
    assert!(!sandbox.path("generated.tf").exists());
    terminal.types("q").exits(1);
}

#[test]
fn a_known_secret_becomes_a_variable_and_other_changes_are_not_counted() {
    let variable = "variable \"key\" {\nsensitive = true\ndefault = \"hunter2\"\n}\n";
    let (sandbox, fake) = project(&object("old", ""));
    sandbox.ok(APPLY);
    sandbox.write("main.tf", import("a", "x") + variable);
    make_by_hand(&fake, "x", json!({"name": "a", "value": "user:hunter2"}));
    let shown = sandbox.run("fix config").exits(2);
    shown
        .stdout_has("value = var.a_value")
        .stdout_has("The plan gains 1 update and 1 import.")
        .never_says("hunter2");
}
