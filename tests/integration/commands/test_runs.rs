//! `test`: verdicts, variables, reports and cleaning up.

use serde_json::json;

use crate::support::{Fake, Running, Sandbox, wait_until};

const SIZED: &str = r#"
variable "size" {
  default = 1
  validation {
    condition     = var.size > 0
    error_message = "Too small."
  }
}
resource "terraform_data" "a" {
  input = var.size
  lifecycle { prevent_destroy = true }
}
output "size" { value = terraform_data.a.output }
check "not_five" {
  assert {
    condition     = var.size != 5
    error_message = "Five."
  }
}
"#;

pub(crate) fn assert(condition: &str) -> String {
    format!("assert {{\ncondition = {condition}\nerror_message = \"Not <so>.\"\n}}")
}

fn run(name: &str, lines: &[&str]) -> String {
    format!("run \"{name}\" {{\n{}\n}}\n", lines.join("\n"))
}

fn statuses(sandbox: &Sandbox, runs: &[String]) -> Vec<serde_json::Value> {
    sandbox.write("tests/a.tftest.hcl", runs.concat());
    let messages = sandbox.run("test -json").json_lines();
    messages
        .iter()
        .map(|message| message["test_run"]["status"].clone())
        .filter(|status| !status.is_null())
        .collect()
}

#[test]
fn a_failure_goes_on_and_an_error_skips_the_rest() {
    let sandbox = Sandbox::with_config(SIZED);
    let runs = [
        run("fails", &[&assert("output.size == 2")]),
        run("passes", &[&assert("output.size == run.fails.size")]),
        run("errs", &["variables { size = 5 }"]),
        run("skipped", &[]),
    ];
    assert_eq!(statuses(&sandbox, &runs), ["fail", "pass", "error", "skip"]);
    sandbox
        .fails("test -junit-xml=report.xml")
        .stdout_has("Failure! 1 passed, 2 failed, 1 skipped.")
        .stderr_has("output.size is 1");
    let report = sandbox.read("report.xml");
    assert!(
        report.contains(r#"tests="4" skipped="1" failures="1" errors="1""#),
        "{report}"
    );
    let failure = r#"<failure message="1 of 1 assertions failed: Not &lt;so&gt;.">"#;
    assert!(report.contains(failure), "{report}");
    assert!(!sandbox.path("terraform.tfstate").exists());
}

#[test]
fn expected_failures_must_come_and_must_not_prevent_an_apply() {
    let sandbox = Sandbox::with_config(SIZED);
    let too_small = ["variables { size = 0 }", "expect_failures = [var.size]"];
    let runs = [
        run("variable", &["command = plan", too_small[0], too_small[1]]),
        run(
            "check",
            &[
                "variables { size = 5 }",
                "expect_failures = [check.not_five]",
                &assert("output.size == 5"),
            ],
        ),
        run("missing", &["expect_failures = [var.size]"]),
    ];
    assert_eq!(statuses(&sandbox, &runs), ["pass", "pass", "fail"]);
    sandbox.write("tests/a.tftest.hcl", run("early", &too_small));
    sandbox.fails("test").stderr_has("command = plan");
}

#[test]
fn variables_come_from_the_run_the_file_and_outside() {
    let sandbox = Sandbox::with_config(SIZED);
    sandbox.write("tests/terraform.tfvars", "extra = 3");
    let runs = [
        "variable \"step\" {\ntype = number\ndefault = 10\n}\nvariables { size = var.size * var.step }\n".to_owned(),
        run("file", &[&assert("output.size == 20 && var.extra == 3")]),
        run("own", &["variables { size = var.size + run.file.size }", &assert("output.size == 40")]),
    ];
    sandbox
        .write("tests/a.tftest.hcl", runs.concat())
        .write("b.tftest.hcl", run("b", &[&assert("var.size == 7")]));
    sandbox
        .ok("test -var size=2 -filter=./tests/a.tftest.hcl")
        .stdout_has("2 passed");
}

#[test]
fn verbose_prints_plans_and_states() {
    let sandbox = Sandbox::with_config(SIZED);
    sandbox.write(
        "a.tftest.json",
        json!({"run": [{"p": {"command": "plan"}}, {"a": {}}]}).to_string(),
    );
    sandbox
        .ok("test -verbose")
        .stdout_has("Plan: 1 to add")
        .stdout_has("terraform_data.a");
    let messages = sandbox.ok("test -verbose -json").json_lines();
    let content = |kind: &str| {
        &messages
            .iter()
            .find(|message| message["type"] == kind)
            .unwrap()[kind]
    };
    assert_eq!(
        content("test_plan")["resource_changes"][0]["address"],
        "terraform_data.a"
    );
    assert_eq!(content("test_state")["outputs"]["size"]["value"], 1);
}

fn with_setup_module() -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(
        "variable \"base\" {}\nresource \"fake_object\" \"top\" {\nname = \"top\"\nneeds = [var.base]\n}",
    );
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.write("tests/setup/main.tf", "resource \"fake_object\" \"base\" { name = \"base\" }\noutput \"id\" { value = fake_object.base.id }");
    let runs = [
        run("setup", &["module { source = \"./tests/setup\" }"]),
        run("main", &["variables { base = run.setup.id }"]),
        run("last", &["variables { base = run.setup.id }"]),
    ];
    sandbox.write("tests/a.tftest.hcl", runs.concat());
    sandbox.ok("init");
    (sandbox, fake)
}

#[test]
fn states_are_destroyed_in_reverse_order_even_after_a_failed_apply() {
    let (sandbox, fake) = with_setup_module();
    fake.set_faults(&["create top partial"]);
    sandbox
        .fails("test")
        .stdout_has("1 passed, 1 failed, 1 skipped");
    assert_eq!(
        fake.take_changes(),
        ["create base", "create top", "delete top", "delete base"]
    );
}

#[test]
fn what_cannot_be_destroyed_is_named_and_its_state_kept() {
    let (sandbox, fake) = with_setup_module();
    fake.set_faults(&["delete base fail"]);
    let output = sandbox
        .fails("test")
        .stderr_has("A test left objects behind")
        .stderr_has("fake_object.base");
    fake.set_faults(&[]);
    let advice = output
        .stderr
        .lines()
        .find_map(|line| line.split_once("To try again: planwalk "))
        .unwrap()
        .1;
    sandbox.ok(&format!("{advice} -auto-approve -var base=unused"));
    assert!(fake.objects().is_empty());
}

#[test]
fn an_interrupt_lets_the_step_end_and_cleans_up() {
    let (sandbox, fake) = with_setup_module();
    fake.set_faults(&["create top wait"]);
    let log = std::fs::File::create(sandbox.path("log")).unwrap();
    let mut child = Running::start(
        sandbox
            .command("test")
            .stdout(log.try_clone().unwrap())
            .stderr(log),
    );
    wait_until("the create starts", || {
        fake.calls().iter().any(|call| call.contains("create top"))
    });
    child.signal(libc::SIGINT);
    wait_until("the interrupt is noticed", || {
        sandbox.read("log").contains("Stopping")
    });
    fake.set_faults(&[]);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(sandbox.read("log").contains("run \"last\"... skip"));
    assert!(fake.objects().is_empty());
}
