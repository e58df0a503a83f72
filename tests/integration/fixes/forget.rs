//! `fix forget`.

use super::adopt::APPLY;
use crate::support::Sandbox;

const TWO: &str = "resource \"terraform_data\" \"a\" { count = 2 }\n";

/// A directory in which `before` has been applied, and whose `main.tf` is now `after`.
fn edited(before: &str, after: &str) -> Sandbox {
    let sandbox = Sandbox::with_config(before);
    sandbox.write(
        "m/main.tf",
        format!("{TWO}resource \"terraform_data\" \"b\" {{}}"),
    );
    sandbox.ok("init");
    sandbox.ok(APPLY);
    sandbox.write("main.tf", after);
    sandbox
}

fn call(name: &str, arguments: &str) -> String {
    format!("module \"{name}\" {{\nsource = \"./m\"\n{arguments}\n}}\n")
}

/// Each change that is not a no-op, as `ACTION STORED-ADDRESS`.
fn changes(sandbox: &Sandbox) -> Vec<String> {
    let plan = sandbox.plan_json("");
    let mut lines = Vec::new();
    for change in plan["resource_changes"].as_array().unwrap() {
        let address = change.get("previous_address").unwrap_or(&change["address"]);
        let action = change["change"]["actions"][0].as_str().unwrap();
        if action != "no-op" {
            lines.push(format!("{action} {}", address.as_str().unwrap()));
        }
    }
    lines.sort();
    lines
}

#[test]
fn a_resource_is_forgotten_with_all_its_instances_in_the_module_that_had_it() {
    let sandbox = edited(&call("m", ""), &call("m", ""));
    sandbox.write("m/main.tf", "");
    let written = sandbox.ok("fix forget -write module.m.terraform_data.a[0]");
    written.stdout_has("also forgets module.m.terraform_data.a[1].");
    assert_eq!(
        sandbox.read("m/removed.tf"),
        "removed {\n  from = terraform_data.a\n\n  lifecycle {\n    destroy = false\n  }\n}\n"
    );
    assert_eq!(changes(&sandbox)[0], "delete module.m.terraform_data.b");
    let again = sandbox.ok("fix forget module.m.terraform_data.a");
    again.stdout_has("already");
}

#[test]
fn a_module_that_is_called_twice_is_not_edited_for_one_call() {
    let calls = call("x", "") + &call("y", "");
    let sandbox = edited(&calls, &calls);
    sandbox.write("m/main.tf", TWO);
    sandbox.ok("fix forget -write module.x.terraform_data.b");
    let expected = [
        "delete module.y.terraform_data.b",
        "forget module.x.terraform_data.b",
    ];
    assert_eq!(changes(&sandbox), expected);
}

#[test]
fn a_whole_call_or_one_of_its_instances_is_forgotten() {
    for (after, address) in [
        (String::new(), "module.m"),
        (call("m", "count = 1"), "module.m[1]"),
    ] {
        let sandbox = edited(&call("m", "count = 2"), &after);
        sandbox.ok(&format!("fix forget -write {address}"));
        assert_eq!(sandbox.read("removed.tf").matches("removed {").count(), 1);
        let changes = changes(&sandbox);
        assert_eq!(changes.len(), if after.is_empty() { 6 } else { 3 });
        assert!(
            changes
                .iter()
                .all(|it| it.starts_with(&format!("forget {address}")))
        );
    }
}

#[test]
fn one_instance_of_a_declared_block_is_moved_away_and_forgotten() {
    let single = "resource \"terraform_data\" \"a\" {}\n";
    let keyed = "resource \"terraform_data\" \"a\" { for_each = {} }\n";
    for (before, after, address) in [
        (TWO, &*TWO.replace('2', "1"), "terraform_data.a[1]"),
        // The other instance has a move that is only implied.
        (TWO, single, "terraform_data.a[1]"),
        (single, keyed, "terraform_data.a"),
    ] {
        let sandbox = edited(before, after);
        sandbox.ok(&format!("fix forget -write {address}"));
        assert_eq!(changes(&sandbox), [format!("forget {address}")]);
        sandbox.ok(APPLY);
        sandbox.ok("plan -detailed-exitcode");
    }
}

#[test]
fn a_removed_block_that_destroys_is_changed() {
    let kept =
        "removed {\n  from = terraform_data.a\n\n  lifecycle {\n    destroy = false\n  }\n}\n";
    for block in [
        "removed { from = terraform_data.a }\n",
        &kept.replace("false", "true"),
        &kept.replace("{\n    destroy = false\n  }", "{}"),
    ] {
        let sandbox = edited(TWO, block);
        sandbox.ok("fix forget -write terraform_data.a");
        assert_eq!(sandbox.read("main.tf"), kept);
    }
}

#[test]
fn what_is_kept_or_replaced_cannot_be_forgotten() {
    let sandbox = edited(TWO, TWO);
    sandbox.ok("taint terraform_data.a[1]");
    for (address, error) in [
        ("terraform_data.a[0]", "does not destroy"),
        ("terraform_data.a[1]", "is replaced"),
        ("module.none", "not in the plan"),
    ] {
        sandbox
            .fails(&format!("fix forget {address}"))
            .stderr_has(error);
    }
}
