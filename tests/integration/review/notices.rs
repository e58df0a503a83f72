//! Notices that depend on what the engine and the providers do.

use crate::support::{Fake, Moto, Sandbox};

fn with_fake(config: &str) -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(config);
    sandbox.env("FAKE_SECRET_MAP", "1");
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    sandbox.ok("apply -auto-approve");
    (sandbox, fake)
}

fn fail_on(sandbox: &Sandbox, notice: &str) {
    sandbox.write(
        "planwalk.toml",
        format!("version = 1\n[[gate]]\nfail_on = ['{notice}']"),
    );
}

const HOSTS: &str = r#"
    variable "names" { default = "a,b,c,d" }
    locals { names = split(",", var.names) }
    data "fake_lookup" "known" { name = "a" }
    data "fake_lookup" "after" { name = fake_object.host[1].id }
    resource "fake_object" "host" {
      count = length(local.names)
      name  = local.names[count.index]
    }
"#;

#[test]
fn an_index_shift_is_checked_without_reading_again_and_its_commands_work() {
    let (sandbox, fake) = with_fake(HOSTS);
    let earlier = fake.calls().len();
    sandbox.ok("plan -var names=a,c,d -out=tfplan");
    let calls = fake.calls().split_off(earlier);
    let count = |start: &str| calls.iter().filter(|call| call.starts_with(start)).count();
    assert_eq!(
        [count("read "), count("lookup "), count("configure")],
        [4, 1, 1]
    );

    fail_on(&sandbox, "index-shift");
    sandbox
        .fails("apply tfplan")
        .stderr_has("fake_object.host[1] matches the old [2]")
        .stderr_has("fake_object.host[2] matches the old [3]");

    let text = sandbox.ok("show tfplan").stdout;
    let commands = text
        .lines()
        .filter_map(|line| line.trim().strip_prefix("planwalk state mv "));
    for command in commands {
        sandbox.ok(&format!("state mv {command}"));
    }
    fake.take_changes();
    sandbox.ok("apply -auto-approve -var names=a,c,d");
    assert_eq!(fake.take_changes(), ["delete b"]);
}

#[test]
fn a_move_that_would_not_help_is_neither_advised_nor_denied() {
    let (sandbox, _fake) = with_fake(&HOSTS.replace("name  =", "trigger = count.index\nname ="));
    fail_on(&sandbox, "index-shift");
    sandbox.ok("plan -var names=a,c,d").never_says("ndex shift");
}

#[test]
fn a_wildcard_added_by_hand_has_a_gate_of_its_own() {
    let (sandbox, fake) = with_fake(
        r#"resource "fake_object" "wall" {
          name = "wall"
          lifecycle { ignore_changes = [value] }
        }"#,
    );
    let (id, mut wall) = fake.objects().pop_first().unwrap();
    wall["value"] = "0.0.0.0/0".into();
    fake.set_object(&id, &wall);
    fail_on(&sandbox, "wildcard");
    sandbox
        .ok("plan -markdown=plan.md")
        .stdout_has("Wildcard added outside");
    assert!(sandbox.read("plan.md").contains("+ value  \"0.0.0.0/0\""));
    fail_on(&sandbox, "wildcard-drift");
    for command in ["plan", "plan -refresh-only"] {
        sandbox
            .fails(command)
            .stderr_has("fake_object.wall.value has gained");
    }
}

#[test]
fn a_secret_map_names_its_changed_keys_unless_they_are_secret_too() {
    let config = |secrets: &str| {
        format!("resource \"fake_object\" \"a\" {{\n name = \"a\"\n secrets = {secrets}\n}}")
    };
    let (sandbox, _fake) = with_fake(&config(
        r#"{ kept = "hunter-1", changed = "hunter-2", removed = "hunter-3" }"#,
    ));
    let shown = |secrets: &str| {
        sandbox.write("main.tf", config(secrets));
        sandbox.ok("plan -out=tfplan");
        sandbox.ok("show tfplan").never_says("hunter")
    };
    let new = r#"{ kept = "hunter-1", changed = sensitive("hunter-4"), added = "hunter-5" }"#;
    shown(new)
        .stdout_has("+ added  (sensitive)")
        .stdout_has("~ changed  (sensitive) → (sensitive)")
        .stdout_has("- removed  (sensitive)")
        .never_says("kept");
    for secrets in [
        &format!("sensitive({new})"),
        r#"{ (sensitive("added")) = "x" }"#,
        r#"{ "hunter-1" = "x", added = "y" }"#,
    ] {
        shown(secrets)
            .stdout_has("~ secrets  (sensitive) → (sensitive)")
            .never_says("added");
    }
}

#[test]
fn an_import_or_a_move_shows_beside_the_change_that_follows_it() {
    let (sandbox, fake) = with_fake(
        r#"resource "fake_object" "a" { name = "a" }
        resource "fake_object" "b" { name = "b" }
        resource "fake_object" "old" { name = "c" }"#,
    );
    let ids: Vec<_> = fake.objects().into_keys().collect();
    sandbox.ok("state rm fake_object.a fake_object.b");
    let mut config = "moved {\n from = fake_object.old\n to = fake_object.c\n}\n".to_owned();
    for (label, name) in [("a", "a"), ("b", "other"), ("c", "c")] {
        config += &format!(
            "resource \"fake_object\" \"{label}\" {{\n name = \"{name}\"\n value = \"new\"\n}}\n"
        );
    }
    for (label, id) in ["a", "b"].iter().zip(&ids) {
        config += &format!("import {{\n to = fake_object.{label}\n id = \"{id}\"\n}}\n");
    }
    sandbox.write("main.tf", config);
    sandbox
        .ok("plan -markdown=plan.md")
        .stdout_has("<- ~ fake_object.a  IMPORT AND UPDATE")
        .stdout_has("<- -/+ fake_object.b  IMPORT AND REPLACE")
        .stdout_has("-> ~ fake_object.c  MOVE AND UPDATE");
    let markdown = sandbox.read("plan.md");
    for heading in ["Import and update", "Import and replace", "Move and update"] {
        assert!(
            markdown.contains(&format!("#### {heading}\n")),
            "{markdown}"
        );
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn neither_an_apply_nor_a_new_default_tag_passes_for_drift_on_aws() {
    let mut sandbox = Sandbox::with_config(
        r#"variable "team" { default = "a" }
        provider "aws" {
          region = "eu-west-1"
          default_tags { tags = { Team = var.team } }
        }
        resource "aws_security_group" "web" { name = "web" }
        resource "aws_security_group_rule" "https" {
          security_group_id = aws_security_group.web.id
          type              = "ingress"
          protocol          = "tcp"
          from_port         = 443
          to_port           = 443
          cidr_blocks       = ["0.0.0.0/0"]
        }"#,
    );
    let _moto = Moto::start(sandbox.use_real_providers());
    sandbox.ok("init");
    sandbox.ok("apply -auto-approve");
    fail_on(&sandbox, "drift', 'wildcard-drift");
    sandbox.ok("plan -var team=b").never_says("outside");

    // A rule that has left the state is like one that was added by hand.
    sandbox.ok("state rm aws_security_group_rule.https");
    sandbox
        .fails("plan")
        .stderr_has(r#"has gained "0.0.0.0/0" on port 443"#);
}
