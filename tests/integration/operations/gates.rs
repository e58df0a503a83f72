//! The gates of `planwalk.toml`, in pipelines and on the full screen.

use super::terminal::Terminal;
use super::{applied_site, site, stored};
use crate::support::Sandbox;

fn set_gates(sandbox: &Sandbox, gates: &[&str]) {
    let mut text = "version = 1\n".to_owned();
    for gate in gates {
        text += &format!("[[gate]]\n{gate}\n");
    }
    sandbox.write("planwalk.toml", text);
}

const KEEP_WEB: &str = "deny = ['destroy']\naddresses = ['fake_object.web']\nmessage = 'Ask ops.'";

#[test]
fn a_denied_plan_is_printed_and_neither_saved_nor_applied() {
    let (sandbox, fake) = applied_site();
    sandbox.ok("plan -var v=two -out=earlier");
    set_gates(&sandbox, &[KEEP_WEB]);
    let refusal = "Ask ops. planwalk.toml:3 forbids the following, so nothing was changed. fake_object.web would be";
    for command in [
        "plan -var v=two -out=denied -detailed-exitcode",
        "plan -var v=two -layout=terraform",
        "apply -var v=two -auto-approve",
        "apply earlier",
        "destroy -auto-approve",
    ] {
        let output = sandbox.fails(command).stdout_has("to destroy.");
        output.stderr_has(refusal).stderr_has("deny = ['destroy']");
    }
    for command in ["plan -json -var v=two", "apply -json earlier"] {
        let messages = sandbox.fails(command).json_lines();
        let range = &messages.last().unwrap()["diagnostic"]["range"];
        assert_eq!(range["filename"], "planwalk.toml");
        assert_eq!(range["start"]["line"], 3);
    }
    assert!(!sandbox.path("denied").exists());
    assert_eq!(fake.take_changes(), [""; 0]);
    sandbox.ok("show earlier");
    sandbox.ok("apply -var v=two -auto-approve -exclude=fake_object.web");
}

#[test]
fn the_last_gate_that_covers_an_action_decides_but_cannot_weaken_the_flag() {
    let (sandbox, _fake) = applied_site();
    let deny = "deny = ['destroy']";
    let allow = "allow = ['replace']\ntypes = ['fake_*']";
    set_gates(&sandbox, &[allow, deny]);
    sandbox.fails("plan -var v=two");
    set_gates(&sandbox, &[deny, allow]);
    sandbox.ok("plan -var v=two");
    sandbox.fails("plan -destroy");
    sandbox
        .fails("plan -var v=two -deny-destroy")
        .stderr_has("-deny-destroy forbids");
}

#[test]
fn each_action_is_caught_by_its_own_name() {
    let sandbox = Sandbox::with_config(
        r#"
        resource "terraform_data" "update" { input = 1 }
        resource "terraform_data" "replace" { triggers_replace = 1 }
        resource "terraform_data" "destroy" {}
        resource "terraform_data" "forget" {}
        resource "terraform_data" "move" {}
        "#,
    );
    sandbox.ok("apply -auto-approve");
    let config = r#"
        resource "terraform_data" "create" {}
        resource "terraform_data" "update" { input = 2 }
        resource "terraform_data" "replace" { triggers_replace = 2 }
        resource "terraform_data" "import" {}
        resource "terraform_data" "other" {}
        data "terraform_remote_state" "read" {
          backend    = "local"
          depends_on = [terraform_data.create]
        }
        import {
          to = terraform_data.import
          id = "x"
        }
        moved {
          from = terraform_data.move
          to   = terraform_data.other
        }
        removed {
          from = terraform_data.forget
          lifecycle { destroy = false }
        }
    "#;
    sandbox.write("main.tf", config);
    for action in "create update replace destroy forget import move read".split(' ') {
        set_gates(&sandbox, &[&format!("deny = ['{action}']")]);
        let output = sandbox.fails("plan");
        let expected = if action == "destroy" { 2 } else { 1 };
        let violations = output.stderr.matches(" would be ").count();
        assert_eq!(violations, expected, "{output}");
        output.stderr_has(&format!(".{action} would be"));
    }
}

#[test]
fn a_deposed_object_is_covered_by_its_address() {
    let (sandbox, fake) = site();
    let config = "resource \"fake_object\" \"web\" {\n name = \"web\"\n lifecycle { create_before_destroy = true }\n}";
    sandbox.write("main.tf", config).ok("apply -auto-approve");
    fake.set_faults(&["delete web fail"]);
    sandbox.fails("apply -auto-approve -replace=fake_object.web");
    set_gates(&sandbox, &[KEEP_WEB]);
    sandbox.fails("plan").stderr_has("(deposed object");
}

#[test]
fn a_move_cannot_take_an_object_out_from_under_a_gate() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "db" {}"#);
    sandbox.ok("apply -auto-approve");
    let keep = "deny = ['destroy']\naddresses = ['terraform_data.db']";
    set_gates(&sandbox, &[keep]);
    let moved = "moved {\n from = terraform_data.db\n to = terraform_data.tmp\n}\n";
    let at_once = "terraform_data.tmp would be destroyed, after a move from terraform_data.db";
    sandbox.write("main.tf", moved);
    sandbox.fails("plan").stderr_has(at_once);

    let config = format!("{moved}resource \"terraform_data\" \"tmp\" {{}}");
    sandbox.write("main.tf", config);
    sandbox.fails("destroy -auto-approve").stderr_has(at_once);
    for command in ["apply -auto-approve", "refresh"] {
        sandbox
            .fails(command)
            .stderr_has("moved to terraform_data.tmp, where it could be destroyed");
    }
    assert_eq!(stored(&sandbox), ["terraform_data.db"]);

    set_gates(&sandbox, &[&keep.replace(".db", ".*")]);
    sandbox.ok("plan");
    set_gates(
        &sandbox,
        &[
            keep,
            &keep.replace("deny = ['destroy']", "allow = ['move']"),
        ],
    );
    sandbox.ok("plan");
}

#[test]
fn a_gate_fails_on_the_notices_that_it_names() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "more" {
          type    = list(string)
          default = []
        }
        resource "terraform_data" "rules" {
          input = concat(["0.0.0.0/0"], length(var.more) > 0 ? [for n in range(40) : "n${n}"] : [], var.more)
        }
        check "never" {
          assert {
            condition     = length(var.more) < 0
            error_message = "No."
          }
        }
        "#,
    );
    sandbox.ok("apply -auto-approve");
    let wider = r#"'-var=more=["0.0.0.0/0"]'"#;
    sandbox.ok(&format!("plan -json -out=wider {wider}"));
    set_gates(&sandbox, &["fail_on = ['wildcard', 'partial']"]);
    sandbox.ok(r#"plan '-var=more=["10.0.0.0/8"]'"#);
    for command in [&format!("plan -json {wider}"), "apply -json wider"] {
        sandbox
            .fails(command)
            .stdout_has("Wildcard: terraform_data");
    }
    sandbox.write(
        "new.tf",
        r#"
        resource "terraform_data" "new" { input = "s3:*" }
        resource "terraform_data" "other" { input = "::/0" }
        "#,
    );
    sandbox
        .fails("plan")
        .stderr_has(r#"terraform_data.new.input is created with "s3:*""#)
        .stderr_has(r#"terraform_data.other.input is created with "::/0""#);
    sandbox
        .fails("refresh -target=terraform_data.rules")
        .stderr_has("This plan is PARTIAL");
    set_gates(&sandbox, &["fail_on = ['failing-check']"]);
    sandbox
        .fails("apply -auto-approve")
        .stderr_has("Failing checks");
}

#[test]
fn the_nearest_file_holds_and_the_sample_of_version_1_is_read() {
    let mut sandbox = Sandbox::new();
    let config = r#"resource "terraform_data" "scratch" { for_each = toset(["tmp-1", "kept"]) }"#;
    sandbox
        .write("envs/app/main.tf", config)
        .write("planwalk.toml", include_str!("samples/planwalk-v1.toml"));
    let apply = "-chdir=envs/app apply -auto-approve";
    let destroy = "-chdir=envs/app plan -destroy";
    sandbox.ok(apply);
    sandbox.ok(destroy);
    sandbox.ok("-chdir=envs/app workspace new prod-eu");
    sandbox.env("TF_WORKSPACE", "prod-eu").ok(apply);
    let output = sandbox.fails(destroy).stderr_has("../../planwalk.toml:4");
    assert!(!output.stderr.contains("tmp-1"), "{output}");

    sandbox.write("envs/planwalk.toml", "version = 1");
    sandbox.ok(destroy);
    let nearest = sandbox.path("envs/app/planwalk.toml");
    std::os::unix::fs::symlink("missing", nearest).unwrap();
    sandbox
        .fails(destroy)
        .stderr_has("Cannot read the project file");
}

#[test]
fn a_file_that_terragrunt_copied_with_a_module_does_not_count() {
    let sandbox = Sandbox::new();
    set_gates(&sandbox, &["deny = ['create']"]);
    let copy = "unit/.terragrunt-cache/x";
    sandbox.write(format!("{copy}/planwalk.toml"), "version = 1");
    sandbox.write(
        format!("{copy}/main.tf"),
        r#"resource "terraform_data" "a" {}"#,
    );
    sandbox
        .fails(&format!("-chdir={copy} plan"))
        .stderr_has("../../../planwalk.toml:3");
    std::fs::rename(
        sandbox.path("planwalk.toml"),
        sandbox.path(format!("{copy}/planwalk.toml")),
    )
    .unwrap();
    sandbox
        .fails(&format!("-chdir={copy} plan"))
        .stderr_has("planwalk.toml:3");
}

#[test]
fn validate_checks_the_project_file() {
    let sandbox = Sandbox::with_config("");
    set_gates(&sandbox, &["deny = ['destory']"]);
    sandbox.fails("validate").stderr_has("Invalid project file");
}

#[test]
fn the_screen_refuses_a_denied_plan_until_the_change_is_skipped() {
    let (sandbox, fake) = applied_site();
    set_gates(&sandbox, &[KEEP_WEB]);
    let mut terminal = Terminal::run(&sandbox, "apply -var v=two");
    terminal.sees("DENIED").sees("Denied: fake_object.web");
    terminal.types("a").sees("The plan is denied");
    terminal.types("W\r").sees("neither applied nor saved");
    terminal.types("W\t\r").sees("Wrote plan.md");
    assert!(sandbox.read("plan.md").contains("Ask ops."));
    assert!(!sandbox.path("tfplan").exists());
    terminal.types("!\r ").sees("Leaves the plan");
    terminal.types("\r").sees("Skipped");
    terminal.approves("yes").sees("DONE").types("q").exits(0);
    assert_eq!(fake.take_changes(), ["update slow"]);
}

#[test]
fn the_screen_reads_the_file_again_and_leaving_a_denied_plan_fails() {
    let (sandbox, _fake) = applied_site();
    let mut terminal = Terminal::run(&sandbox, "plan -var v=two -deny-destroy");
    terminal.sees("DENIED").types("q").exits(1);
    terminal.sees("fake_object.web would be replaced");

    set_gates(&sandbox, &[KEEP_WEB]);
    let mut terminal = Terminal::run(&sandbox, "apply -var v=two");
    terminal.sees("DENIED");
    set_gates(&sandbox, &["deny = ['destory']"]);
    terminal.sees("Invalid project file");
    set_gates(&sandbox, &[]);
    terminal.sees("planwalk.toml changed: no longer denied.");
    terminal
        .approves("destroy 1")
        .sees("DONE")
        .types("q")
        .exits(0);
}
