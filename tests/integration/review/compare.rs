//! `compare`. Where a test needs no other tool, the JSON of our own plan stands in for theirs.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::state::faults::{gated, held_at_gate};
use crate::support::{Fake, Output, Running, Sandbox, tools, wait_until};

fn compare(sandbox: &Sandbox, options: &str, plan: &Value) -> Output {
    sandbox.run_with_input(&format!("compare {options} -"), &plan.to_string())
}

fn with_fake(config: &str) -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(config);
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    (sandbox, fake)
}

/// Every file and folder of the directory and of the home directory.
fn files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    let mut pending = vec![sandbox.dir(), sandbox.outside("home")];
    while let Some(path) = pending.pop() {
        let entries = fs::read_dir(&path).into_iter().flatten();
        pending.extend(entries.map(|entry| entry.unwrap().path()));
        found.insert(path.clone(), fs::read(path).unwrap_or_default());
    }
    found
}

/// The JSON pointer of each string, number, boolean and null.
fn leaves(value: &Value, pointer: &str, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                leaves(field, &format!("{pointer}/{key}"), found);
            }
        }
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                leaves(item, &format!("{pointer}/{at}"), found);
            }
        }
        _ => found.push(pointer.to_owned()),
    }
}

const SITE: &str = r#"
    variable "v" { default = "one" }
    resource "fake_object" "web" {
      name   = "web"
      value  = var.v
      secret = "hunter2-${var.v}"
    }
    output "o" { value = [var.v, fake_object.web.output, timestamp()] }
"#;

#[test]
fn any_one_altered_action_or_value_is_a_difference() {
    let (sandbox, fake) = with_fake(SITE);
    sandbox.ok("apply -auto-approve");
    let (id, mut object) = fake.objects().pop_first().unwrap();
    object["value"] = "drifted".into();
    fake.set_object(&id, &object);
    let plan = sandbox.plan_json("-var=v=two");
    compare(&sandbox, "-var=v=two", &plan)
        .exits(0)
        .stdout_has("The plans are equal.");

    let mut pointers = Vec::new();
    for part in [
        "/variables",
        "/resource_changes",
        "/output_changes/o/actions",
        "/output_changes/o/before",
        "/output_changes/o/after",
        "/output_changes/o/after_unknown",
        "/resource_drift/0/change/before/value",
        "/resource_drift/0/change/after/value",
        "/planned_values/root_module/resources/0/values/value",
        "/planned_values/root_module/resources/0/sensitive_values/secret",
        "/prior_state/values/root_module/resources/0/values/value",
    ] {
        leaves(plan.pointer(part).unwrap(), part, &mut pointers);
    }
    for pointer in pointers {
        let mut altered = plan.clone();
        let leaf = altered.pointer_mut(&pointer).unwrap();
        *leaf = match &*leaf {
            Value::Bool(flag) => json!(!flag),
            _ if pointer.contains("/actions/") => json!("delete"),
            _ if pointer.ends_with("/mode") => json!("data"),
            Value::String(text) => json!(format!("{text}x")),
            _ => json!(7),
        };
        let output = compare(&sandbox, "-var=v=two", &altered).never_says("hunter2");
        assert_eq!(output.code, Some(2), "{pointer}\n{output}");
    }
}

#[test]
fn differences_are_named_with_their_likely_reason() {
    let (mut sandbox, _fake) = with_fake(SITE);
    sandbox.ok("apply -auto-approve");
    let plan = sandbox.plan_json("-var=v=two");
    compare(&sandbox, "-var=v=three", &plan)
        .exits(2)
        .stdout_has(r#"fake_object.web: after.value file: "two" planwalk: "three""#)
        .stdout_has("fake_object.web: after.secret file: (sensitive) planwalk: (sensitive)")
        .stdout_has("The variables differ.");
    let result = compare(&sandbox, "-json -no-color -out=unused -var=v=three", &plan)
        .exits(2)
        .json();
    assert_eq!(result["equal"], false);
    assert_eq!(result["differences"][0]["path"], "after.secret");

    for option in [
        "-destroy",
        "-refresh-only",
        "-target=fake_object.web",
        "-replace=fake_object.web",
    ] {
        let other = sandbox.plan_json(option);
        compare(&sandbox, option, &other).exits(0);
        let name = option.split('=').next().unwrap();
        compare(&sandbox, "", &other)
            .exits(2)
            .stdout_has(&format!("made with {name}."));
    }

    sandbox.env("TF_CLI_ARGS_plan", "-var=v=two");
    compare(&sandbox, "", &plan).exits(0);
    sandbox.ok("apply -auto-approve -var=v=two");
    compare(&sandbox, "", &plan)
        .exits(2)
        .stdout_has("different states: they differ in fake_object.web.");
}

#[test]
fn what_comes_from_the_time_of_the_plan_is_listed_and_still_checked() {
    let sandbox = Sandbox::with_config(
        r#"resource "terraform_data" "a" {
          input = { at = sha1(plantimestamp()), later = [timestamp(), uuid(), bcrypt("x")] }
        }"#,
    );
    let mut plan = sandbox.plan_json("");
    compare(&sandbox, "", &plan)
        .exits(0)
        .stdout_has("plantimestamp()")
        .stdout_has("terraform_data.a: after.input.at")
        .stdout_has("The plans are equal (1 not counted).");
    plan["timestamp"] = "2001-02-03T04:05:06Z".into();
    compare(&sandbox, "", &plan).exits(2);
}

#[test]
fn a_read_in_between_excuses_what_follows_from_it_and_nothing_else() {
    let config = r#"
        resource "fake_object" "kept" { name = "kept" }
        resource "fake_object" "lost" { name = "lost" }
        data "fake_lookup" "others" { name = "other" }
        resource "terraform_data" "each" {
          for_each = toset(data.fake_lookup.others.ids)
          input    = "same"
        }
        output "ids" { value = data.fake_lookup.others.ids }
    "#;
    let (sandbox, fake) = with_fake(config);
    sandbox.ok("apply -auto-approve");
    let plan = sandbox.plan_json("");
    let mut objects = fake.objects();
    let (lost, _) = objects.pop_last().unwrap();
    let (id, mut object) = objects.pop_last().unwrap();
    object["value"] = "drifted".into();
    fake.set_object(&id, &object);
    object["name"] = "other".into();
    object["id"] = "other-9".into();
    fake.set_object("other-9", &object);

    fake.take_changes();
    compare(&sandbox, "", &plan)
        .exits(0)
        .stdout_has("a read gave another answer")
        .stdout_has("others: prior_state.values.ids[0] file: (absent) planwalk: (not shown)")
        .stdout_has("fake_object.kept: before.value")
        .stdout_has(r#"terraform_data.each["other-9"]: resource_changes"#);
    let calls = fake.calls();
    assert_eq!(calls.iter().filter(|it| *it == "lookup other").count(), 1);

    let mut altered = plan.clone();
    altered["output_changes"]["ids"]["after"] = json!(["x"]);
    compare(&sandbox, "", &altered)
        .exits(2)
        .stdout_has("The plans differ in 1 place");

    // An answer to another question is no excuse.
    sandbox.write("main.tf", config.replace(r#""other" }"#, r#""kept" }"#));
    compare(&sandbox, "", &plan)
        .exits(2)
        .stdout_has("Differences: data.fake_lookup.others: prior_state.values.ids[0]");

    // To a run in the wrong account, objects look gone.
    sandbox.write("main.tf", config);
    fake.set_object(&lost, &Value::Null);
    compare(&sandbox, "", &plan)
        .exits(2)
        .stdout_has("Only one of the plans found fake_object.lost to exist.");
}

#[test]
fn destroys_of_other_objects_at_the_same_addresses_differ() {
    let (sandbox, _fake) = with_fake(r#"resource "fake_object" "db" { name = "db" }"#);
    sandbox.ok("apply -auto-approve");
    let plan = sandbox.plan_json("-destroy");
    compare(&sandbox, "-destroy", &plan).exits(0);
    sandbox.ok("workspace new prod");
    sandbox.ok("apply -auto-approve");
    compare(&sandbox, "-destroy", &plan)
        .exits(2)
        .stdout_has("different states: they differ in fake_object.db.");
}

#[test]
fn nothing_is_written_or_locked_beside_a_running_apply_or_after_a_crash() {
    let (mut sandbox, fake) = gated("");
    let plan = sandbox.plan_json("");
    sandbox.env("FAKE_LARGE_SCHEMA", "1");
    let options = "-out=a -markdown=b -json-into=c -generate-config-out=d.tf -lock=true";
    let before = files(&sandbox);
    compare(&sandbox, options, &plan)
        .exits(0)
        .stderr_has("it ignores -out, -markdown, -json-into.");
    assert!(files(&sandbox) == before);

    let mut apply = held_at_gate(&sandbox, &fake);
    compare(&sandbox, "", &plan).exits(2);
    apply.kill();
    let before = files(&sandbox);
    compare(&sandbox, "", &plan)
        .exits(2)
        .stdout_has("different states");
    assert!(files(&sandbox) == before);
}

#[test]
fn the_configuration_that_the_other_plan_generated_is_not_read() {
    let sandbox = Sandbox::with_config("import {\nto = terraform_data.a\nid = \"x\"\n}");
    let plan = sandbox.plan_json("-generate-config-out=made.tf");
    sandbox.write("made.tf", "half edited {");
    compare(&sandbox, "-generate-config-out=./made.tf", &plan).exits(0);
    assert_eq!(sandbox.read("made.tf"), "half edited {");
}

#[test]
fn a_failure_never_passes_for_equal_plans() {
    let (sandbox, fake) = with_fake(SITE);
    let mut plan = sandbox.plan_json("");
    sandbox.write("plan.json", plan.to_string());
    sandbox.ok("compare plan.json");
    for (arguments, reason) in [
        ("", "Invalid command line"),
        ("-nonsense plan.json", "no option -nonsense"),
        ("absent.json", "Cannot read the file"),
        ("tfplan", "a plan that planwalk saved"),
        ("-var=nobody=1 plan.json", "nobody"),
    ] {
        let output = sandbox.fails(&format!("compare {arguments}"));
        output.stderr_has(reason);
    }
    compare(&sandbox, "", &sandbox.ok("show -json").json())
        .exits(1)
        .stderr_has("holds a state");

    fake.set_faults(&["plan web fail"]);
    sandbox.fails("compare plan.json").never_says("equal");

    fake.set_faults(&["plan web hang"]);
    fake.take_changes();
    let mut command = sandbox.command("compare plan.json");
    let mut running = Running::start(command.stdout(Stdio::null()).stderr(Stdio::null()));
    wait_until("it plans", || fake.calls().contains(&"plan web".to_owned()));
    running.signal(libc::SIGINT);
    assert_eq!(running.exit_code(), Some(1));

    fake.set_faults(&[]);
    plan["errored"] = true.into();
    compare(&sandbox, "", &plan)
        .exits(2)
        .stdout_has("a plan that failed");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn both_tools_plans_are_equal_in_the_directory_that_they_initialised() {
    for tool in ["terraform", "tofu"] {
        let mut sandbox = Sandbox::with_config(
            r#"
            variable "token" { ephemeral = true }
            ephemeral "random_password" "once" { length = 8 }
            data "local_file" "note" { filename = "note.txt" }
            resource "random_password" "imported" { length = 12 }
            import {
              to = random_password.imported
              id = "hunter2hunte"
            }
            resource "terraform_data" "a" {
              input = [data.local_file.note.content, plantimestamp(), timestamp()]
            }"#,
        );
        sandbox.use_real_providers().write("note.txt", "first");
        let theirs = |arguments: &[&str]| {
            Sandbox::finish(sandbox.program(tools::require(tool)).args(arguments)).exits(0)
        };
        theirs(&["init"]);
        theirs(&["plan", "-out=theirs", "-var=token=1"]);
        let plan = theirs(&["show", "-json", "theirs"]).json();
        sandbox.write("note.txt", "second");
        let before = files(&sandbox);
        compare(&sandbox, "-var=token=2", &plan)
            .exits(0)
            .stdout_has("terraform_data.a: after.input[0]")
            .stdout_has("random_password.imported: before.bcrypt_hash")
            .never_says("hunter2");
        assert!(files(&sandbox) == before);
        sandbox
            .fails("compare theirs")
            .stderr_has("show -json FILE | planwalk compare -");
    }
}
