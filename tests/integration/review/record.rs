//! The apply record: what it keeps, and that it stays right.

use serde_json::Value;

use super::headings;
use crate::support::{Fake, Sandbox};

const APPLY: &str = "apply -auto-approve";

const TWO: &str = r#"
    variable "a" { default = "one" }
    variable "b" { default = "one" }
    resource "fake_object" "a" {
      name  = "a"
      value = "${var.a} ${var.b}"
    }
    resource "fake_object" "b" {
      name  = "b"
      value = "${var.a} ${var.b}"
    }"#;

fn applied(config: &str) -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(config);
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    sandbox.ok(APPLY);
    (sandbox, fake)
}

/// The subjects of the differences that a plan gives for one object.
#[track_caller]
fn subjects(sandbox: &Sandbox, flags: &str, address: &str) -> Vec<String> {
    let own = &sandbox.plan_json(flags)["planwalk"];
    let explanation = &own["explanations"][own["explained"][address].as_u64().unwrap() as usize];
    let uses = explanation["causes"].as_array().into_iter().flatten();
    let subject = |used: &Value| {
        let cause = &own["causes"][used["cause"].as_u64().unwrap() as usize];
        format!(
            "{} {}",
            cause["kind"].as_str().unwrap(),
            cause["subject"].as_str().unwrap()
        )
    };
    uses.map(subject).collect()
}

#[test]
fn each_object_is_compared_with_the_apply_that_last_reached_it() {
    for how in ["targeted", "failed"] {
        let (sandbox, fake) = applied(TWO);
        if how == "targeted" {
            sandbox.ok("apply -auto-approve -var a=two -target=fake_object.a");
        } else {
            fake.set_faults(&["update b fail"]);
            sandbox.fails("apply -auto-approve -var a=two");
        }
        let flags = "-var a=two -var b=two";
        assert_eq!(
            subjects(&sandbox, flags, "fake_object.a"),
            ["variable -var b"]
        );
        assert_eq!(
            subjects(&sandbox, flags, "fake_object.b"),
            ["variable -var a", "variable -var b"]
        );
        assert_eq!(
            sandbox.state()["planwalk_record"]["baselines"]
                .as_array()
                .unwrap()
                .len(),
            2
        );

        fake.set_faults(&[]);
        sandbox.ok("apply -auto-approve -var a=two");
        assert_eq!(
            sandbox.state()["planwalk_record"]["baselines"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
    }
}

#[test]
fn an_instance_that_an_apply_did_not_create_keeps_its_cause() {
    let config = "variable \"n\" {\n type = number\n default = 1\n}\nresource \"fake_object\" \"a\" {\n count = var.n\n name = \"a${count.index}\"\n}";
    let (sandbox, fake) = applied(config);
    sandbox.ok("apply -auto-approve -var n=3 '-target=fake_object.a[1]'");
    assert_eq!(
        headings(&sandbox.ok("plan -var n=3")),
        ["-var n: 1 → 3 (was the default)"]
    );

    fake.set_faults(&["create b fail"]);
    sandbox.write("b.tf", "resource \"fake_object\" \"b\" { name = \"b\" }");
    sandbox.fails("apply -auto-approve -var n=3");
    assert_eq!(
        headings(&sandbox.ok("plan -var n=3")),
        ["Not created by an apply that failed"]
    );
}

#[test]
fn an_object_that_was_removed_from_the_state_is_not_called_new() {
    let (sandbox, _fake) = applied(TWO);
    sandbox.ok("state rm fake_object.a");
    assert_eq!(headings(&sandbox.ok("plan")), ["Missing from the state"]);
}

#[test]
fn a_reader_that_was_left_out_says_what_it_missed() {
    let (sandbox, _fake) = applied(
        r#"
        variable "v" { default = "one" }
        resource "fake_object" "a" {
          name    = "a"
          trigger = var.v
        }
        resource "terraform_data" "id" { input = fake_object.a.id }
        resource "terraform_data" "trigger" { input = fake_object.a.trigger }"#,
    );
    sandbox.ok("apply -auto-approve -var v=two -target=fake_object.a");
    assert_eq!(
        subjects(&sandbox, "-var v=two", "terraform_data.id"),
        ["unfinished fake_object.a.id"]
    );
    assert_eq!(
        subjects(&sandbox, "-var v=two", "terraform_data.trigger"),
        ["variable -var v"]
    );
}

#[test]
fn the_record_follows_a_refresh_a_move_and_a_saved_plan() {
    let (sandbox, fake) = applied(TWO);
    let (id, mut object) = fake.objects().pop_first().unwrap();
    object["zone"] = "elsewhere".into();
    fake.set_object(&id, &object);
    sandbox.ok("apply -auto-approve -refresh-only");
    let moved = "\nmoved {\n from = fake_object.a\n to = fake_object.c\n}";
    sandbox.write(
        "main.tf",
        TWO.replace(r#""fake_object" "a""#, r#""fake_object" "c""#) + moved,
    );
    assert_eq!(
        subjects(&sandbox, "-var a=two", "fake_object.c"),
        ["variable -var a"]
    );
    sandbox.ok("apply tfplan");
    assert_eq!(
        headings(&sandbox.ok("plan -var a=three")),
        ["-var a: two → three"]
    );
}

#[test]
fn an_object_that_something_else_has_changed_is_not_explained() {
    let (sandbox, fake) = applied(TWO);
    // An earlier release keeps the keys that it does not know.
    let mut state = sandbox.state();
    let attributes = &mut state["resources"][0]["instances"][0]["attributes"];
    attributes["value"] = "two one".into();
    let id = attributes["id"].as_str().unwrap();
    let mut object = fake.objects()[id].clone();
    object["value"] = "two one".into();
    fake.set_object(id, &object);
    sandbox.write("terraform.tfstate", state.to_string());
    assert_eq!(
        subjects(&sandbox, "", "fake_object.a"),
        ["read var.a", "read var.b"]
    );
    assert_eq!(
        headings(&sandbox.ok("plan")),
        ["Cause not recorded; reads var.a, var.b"]
    );
}

#[test]
fn an_apply_with_nothing_to_do_leaves_the_state_alone() {
    let (sandbox, _fake) = applied(TWO);
    let before = sandbox.read("terraform.tfstate");
    sandbox.write("main.tf", format!("# A comment.\n{TWO}"));
    sandbox.ok("apply -auto-approve -var a=one");
    assert_eq!(sandbox.read("terraform.tfstate"), before);
}

#[test]
fn the_record_holds_no_value_that_the_objects_do_not() {
    let mut sandbox = Sandbox::with_config(
        r#"
        variable "marked" { sensitive = true }
        variable "fleeting" { ephemeral = true }
        variable "for_provider" {}
        variable "for_secret" {}
        variable "write_only" {}
        variable "hashed" {}
        variable "untaken" {}
        variable "mixed" {}
        provider "fake" { label = "${var.for_provider}${var.fleeting}" }
        resource "fake_object" "a" {
          name     = var.mixed.name
          trigger  = "${sha256(var.hashed)}${true ? "" : var.untaken}"
          value    = var.marked
          secret   = var.for_secret
          token_wo = "${var.write_only}${var.fleeting}"
        }"#,
    );
    let _fake = Fake::install(&mut sandbox, 6);
    let write = |version: &str| {
        let names = [
            "marked",
            "fleeting",
            "for_provider",
            "for_secret",
            "write_only",
            "hashed",
            "untaken",
        ];
        let lines = names.map(|name| format!("{name} = \"hunter2-{name}-{version}\"\n"));
        let mixed =
            format!("mixed = {{ name = \"web-{version}\", hunter2-key = \"hunter2-{version}\" }}");
        sandbox.write("terraform.tfvars", lines.concat() + &mixed);
    };
    write("a");
    sandbox.ok("init");
    sandbox.ok(APPLY);
    let record = sandbox.state()["planwalk_record"].to_string();
    assert!(
        record.contains("web-a") && !record.contains("hunter2") && !record.contains("fleeting"),
        "{record}"
    );

    write("b");
    sandbox
        .ok("plan -verbose -out=tfplan")
        .stdout_has("mixed.name: web-a → web-b")
        .never_says("hunter2");
    (sandbox.ok("why tfplan fake_object.a").never_says("hunter2"))
        .stdout_has("marked: changed")
        .stdout_has("hashed: changed")
        .stdout_has("for_secret: changed");
    let causes = sandbox.ok("show -json tfplan").json()["planwalk"]["causes"].to_string();
    assert!(!causes.contains("hunter2"), "{causes}");

    sandbox.ok("destroy -auto-approve");
    assert!(!sandbox.read("terraform.tfstate").contains("web-a"));
}

#[test]
fn a_refresh_with_other_variables_files_does_not_make_them_the_usual_ones() {
    let (sandbox, _fake) = applied(TWO);
    sandbox
        .write("prod.tfvars", "a = \"prod\"")
        .write("dev.tfvars", "a = \"dev\"");
    sandbox.ok("apply -auto-approve -var-file=prod.tfvars");
    sandbox.ok("refresh -var-file=dev.tfvars");
    sandbox
        .ok("plan -var-file=dev.tfvars")
        .stdout_has("the last apply used prod.tfvars");
}

#[test]
fn a_change_made_outside_stays_the_cause_after_a_refresh_has_stored_it() {
    for run in ["apply -auto-approve -refresh-only", APPLY] {
        let (sandbox, fake) = applied(TWO);
        let (id, mut object) = fake.objects().pop_first().unwrap();
        object["value"] = "by hand".into();
        fake.set_object(&id, &object);
        fake.set_faults(&["update a fail"]);
        sandbox.run(run);
        let earlier = "Changed outside, as an earlier refresh found";
        assert_eq!(headings(&sandbox.ok("plan")), [earlier]);
        assert_eq!(
            subjects(&sandbox, "-var a=two", "fake_object.a"),
            ["variable -var a", "drift "]
        );

        fake.set_faults(&[]);
        sandbox.ok(APPLY);
        assert_eq!(
            subjects(&sandbox, "-var a=two", "fake_object.a"),
            ["variable -var a"]
        );
    }
}

#[test]
fn a_change_that_was_undone_outside_is_no_cause() {
    let (sandbox, fake) = applied(TWO);
    let (id, mut object) = fake.objects().pop_first().unwrap();
    for value in ["by hand", "again by hand", "one one"] {
        object["value"] = value.into();
        fake.set_object(&id, &object);
        sandbox.ok("apply -auto-approve -refresh-only");
    }
    assert_eq!(
        subjects(&sandbox, "-var a=two", "fake_object.a"),
        ["variable -var a"]
    );
}

#[test]
fn a_refresh_of_a_state_without_a_record_says_nothing_of_variables_files() {
    let (sandbox, fake) = applied(TWO);
    let mut state = sandbox.state();
    state.as_object_mut().unwrap().remove("planwalk_record");
    sandbox.write("terraform.tfstate", state.to_string());
    let (id, mut object) = fake.objects().pop_first().unwrap();
    object["value"] = "by hand".into();
    fake.set_object(&id, &object);
    sandbox.write("prod.tfvars", "").write("dev.tfvars", "");
    sandbox.ok("apply -auto-approve -refresh-only -var-file=dev.tfvars");
    assert!(sandbox.state()["planwalk_record"].is_object());
    sandbox
        .ok("plan -var-file=prod.tfvars")
        .never_says("the last apply used");
}

#[test]
fn source_that_feeds_a_name_based_uuid_is_not_quoted() {
    let config = r#"locals { seed = "hush-1" }
        resource "fake_object" "a" {
          name  = "a"
          value = uuidv5("dns", local.seed)
        }"#;
    let (sandbox, _fake) = applied(config);
    sandbox.write("main.tf", config.replace("hush-1", "hush-2"));
    sandbox
        .ok("plan")
        .stdout_has("local.seed edited")
        .never_says("hush");
}

#[test]
fn the_record_adds_little_to_the_demos_state() {
    let sandbox = Sandbox::new();
    sandbox.copy_from("examples/demo").ok(APPLY);
    let state = sandbox.read("terraform.tfstate");
    let (rest, record) = state.split_once("\"planwalk_record\"").unwrap();
    assert!(record.len() * 100 <= rest.len() * 15, "{record}");
}

#[test]
fn the_project_file_turns_the_record_off() {
    let (sandbox, _fake) = applied(TWO);
    sandbox.write("planwalk.toml", "version = 1\n[record]\nenabled = false\n");
    sandbox.ok(APPLY);
    assert!(
        !sandbox
            .read("terraform.tfstate")
            .contains("planwalk_record")
    );
}

#[test]
fn a_record_that_cannot_be_read_costs_only_the_causes() {
    let (sandbox, _fake) = applied(TWO);
    let mut state = sandbox.state();
    for record in [r#"{"version": 2}"#, r#"{"version": 1, "salt": "?"}"#, "[]"] {
        state["planwalk_record"] = serde_json::from_str(record).unwrap();
        sandbox.write("terraform.tfstate", state.to_string());
        assert_eq!(
            headings(&sandbox.ok("plan -var a=two")),
            ["Cause not recorded; reads -var a, var.b"]
        );
    }
}

#[test]
fn a_record_of_version_1_still_explains_a_plan() {
    let sandbox = Sandbox::new();
    sandbox.copy_from("tests/integration/review/samples/record-1");
    sandbox.write("terraform.tfstate", sandbox.read("state.json"));
    sandbox.ok("plan -detailed-exitcode");
    // Every kind of expression is in the sample, so a change to their digests would name one.
    assert_eq!(
        headings(&sandbox.ok("plan -var zone=b")),
        ["-var zone: a → b (was the default)"]
    );
    sandbox.ok("plan -var zone=b").never_says("also");
}

#[test]
fn a_new_version_of_a_provider_or_a_module_is_a_cause() {
    let (sandbox, fake) =
        applied("resource \"fake_object\" \"a\" {\n name = \"a\"\n value = \"one\"\n}");
    // The provider now plans another value for the same arguments.
    fake.set_faults(&["plan a lie", "plan a legacy"]);
    assert_eq!(
        headings(&sandbox.ok("plan")),
        ["No cause found in the apply record"]
    );
    let state = sandbox.read("terraform.tfstate");
    sandbox.write("terraform.tfstate", state.replace("\"1.0.0\"", "\"0.9.0\""));
    assert_eq!(
        headings(&sandbox.ok("plan")),
        ["provider fake 0.9.0 → 1.0.0"]
    );

    let sandbox = Sandbox::new();
    let module = sandbox.outside("module");
    git(&sandbox, &format!("init -q {}", module.display()));
    for version in ["v1", "v2"] {
        let text = format!(
            "resource \"terraform_data\" \"a\" {{ input = \"{version}\" }}\nresource \"terraform_data\" \"{version}\" {{}}"
        );
        std::fs::write(module.join("main.tf"), text).unwrap();
        for command in ["add .", "commit -qm new", &format!("tag {version}")] {
            git(&sandbox, &format!("-C ../module {command}"));
        }
        let source = format!("git::file://{}?ref={version}", module.display());
        sandbox.write(
            "main.tf",
            format!("module \"net\" {{ source = {source:?} }}"),
        );
        sandbox.ok("init");
        if version == "v1" {
            sandbox.ok(APPLY);
        }
    }
    assert_eq!(headings(&sandbox.ok("plan")), ["module net v1 → v2"]);
}

#[track_caller]
fn git(sandbox: &Sandbox, arguments: &str) {
    let mut command = sandbox.program("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    Sandbox::finish(command.args(arguments.split(' '))).exits(0);
}

const SIZED: &str = r#"
    variable "zone" {}
    locals { size = "small" }
    resource "terraform_data" "a" { input = [local.size, var.zone, file("note.txt")] }"#;

fn committed() -> Sandbox {
    let sandbox = Sandbox::with_config(SIZED);
    sandbox
        .write("terraform.tfvars", "zone = \"a\"")
        .write("note.txt", "one");
    for command in ["init -q", "add .", "commit -qm first"] {
        git(&sandbox, command);
    }
    sandbox
}

#[test]
fn git_gives_the_old_text_only_if_that_is_what_was_applied() {
    let sandbox = committed();
    sandbox.ok(APPLY);
    sandbox.write("main.tf", SIZED.replace("small", "large"));
    assert_eq!(
        headings(&sandbox.ok("plan")),
        [r#"main.tf:3  local.size: "small" → "large""#]
    );
    sandbox.ok(APPLY);
    sandbox.write("main.tf", SIZED.replace("small", "huge"));
    assert_eq!(
        headings(&sandbox.ok("plan").never_says("small")),
        ["main.tf:3  local.size edited"]
    );
}

#[test]
fn a_password_that_leaves_the_code_is_not_quoted_from_git() {
    let config = r#"
        locals { db = { host = "one", password = "hunter2" } }
        resource "terraform_data" "host" { input = local.db.host }
        resource "terraform_data" "login" { input = sensitive(local.db.password) }"#;
    let sandbox = Sandbox::with_config(config);
    for command in ["init -q", "add .", "commit -qm first"] {
        git(&sandbox, command);
    }
    sandbox.ok(APPLY);
    sandbox.write(
        "main.tf",
        r#"
        variable "db" { default = { host = "two" } }
        locals { db = var.db }
        resource "terraform_data" "host" { input = local.db.host }"#,
    );
    sandbox
        .ok("plan")
        .stdout_has("local.db edited")
        .never_says("hunter2");
}

#[test]
fn without_a_record_git_names_what_is_not_committed() {
    let sandbox = committed();
    sandbox.write("planwalk.toml", "version = 1\n[record]\nenabled = false\n");
    sandbox.ok(APPLY);
    sandbox.write("main.tf", SIZED.replace("small", "large"));
    sandbox
        .write("terraform.tfvars", "zone = \"b\"")
        .write("note.txt", "two");
    (sandbox.ok("plan"))
        .stdout_has(r#"main.tf:3  local.size: "small" → "large" (since the last commit)"#)
        .stdout_has("terraform.tfvars:1  zone: a → b (since the last commit)")
        .stdout_has("note.txt changed (since the last commit)");
    git(&sandbox, "commit -qam second");
    assert_eq!(
        headings(&sandbox.ok("plan")),
        ["Cause not recorded; reads note.txt, var.zone"]
    );
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn terraform_reads_a_state_with_a_record_and_drops_the_record() {
    let config =
        "variable \"v\" { default = 1 }\nresource \"terraform_data\" \"a\" { input = var.v }";
    let sandbox = Sandbox::with_config(config);
    sandbox.ok(APPLY);
    sandbox.terraform("plan -detailed-exitcode").exits(0);
    sandbox.terraform("apply -auto-approve -var v=2").exits(0);
    assert_eq!(
        headings(&sandbox.ok("plan")),
        ["Cause not recorded; reads var.v"]
    );
}
