//! The Markdown file has this run's news, however the run ends.

use std::process::Stdio;

use super::{applied_site, site, wait_for_call};
use crate::support::{Running, Sandbox, wait_until};

/// Runs a command that fails over an earlier run's file, and checks what takes that file's place.
#[track_caller]
fn check_failure(sandbox: &Sandbox, command: &str, heading: &str, parts: &[&str]) -> String {
    sandbox.write("out.md", "stale");
    sandbox.fails(&format!("{command} -markdown=out.md"));
    let text = sandbox.read("out.md");
    let is_apply = ["apply", "destroy", "refresh"]
        .iter()
        .any(|name| command.starts_with(name));
    let kind = if is_apply { "apply" } else { "plan" };
    let opening = format!("<!-- planwalk:{kind}:work:default -->\n### {heading}");
    assert!(text.starts_with(&opening), "{text}");
    for part in parts {
        assert!(text.contains(part), "{part} is not in:\n{text}");
    }
    text
}

#[test]
fn a_failure_before_any_plan_is_written_with_its_whole_error() {
    let sandbox = Sandbox::with_config("output \"o\" {\n  value = var.missing\n}");
    let error = ["Error: ", "main.tf:2", "value = var.missing"];
    check_failure(&sandbox, "plan", "Plan failed", &error);
    check_failure(&sandbox, "plan -json", "Plan failed", &error);
    for command in ["apply", "destroy", "refresh"] {
        check_failure(&sandbox, command, "Apply failed", &error);
    }
    check_failure(&sandbox, "plan -bogus", "Plan failed", &["-bogus"]);
    check_failure(
        &sandbox,
        "plan -parallelism=x",
        "Plan failed",
        &["parallelism"],
    );
    check_failure(&sandbox, "apply absent", "Apply failed", &["absent"]);
    for command in ["show absent", "review absent"] {
        check_failure(
            &sandbox,
            command,
            "The plan could not be shown",
            &["absent"],
        );
    }
    sandbox.write("main.tf", "variable \"needed\" {}");
    check_failure(&sandbox, "plan -input=false", "Plan failed", &["needed"]);
    sandbox.write("main.tf", "module \"m\" { source = \"example/m/x\" }");
    check_failure(&sandbox, "plan", "Plan failed", &["init"]);
    sandbox.write("planwalk.toml", "version = 2");
    check_failure(
        &sandbox,
        "plan",
        "Plan failed",
        &["planwalk.toml:1", "version = 2"],
    );
}

#[test]
fn a_failed_condition_is_not_headed_by_a_count_and_tells_no_secret() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "key" { sensitive = true }
        resource "terraform_data" "fine" {}
        resource "terraform_data" "checked" {
          count = 3
          lifecycle {
            precondition {
              condition     = var.key == ""
              error_message = "Wrong key.\n```\n@team"
            }
          }
        }
        "#,
    );
    let parts = [
        "\n````text\n",
        "Wrong key.",
        "terraform_data.checked[2]",
        "`terraform_data.fine`",
    ];
    let text = check_failure(
        &sandbox,
        "plan -var key=hunter2 -out=p",
        "Plan failed",
        &parts,
    );
    assert!(
        !text.contains("hunter2") && !text.contains("to add"),
        "{text}"
    );
    sandbox.ok("show -markdown=shown.md p");
    assert!(sandbox.read("shown.md").contains("### Plan failed"));
}

#[test]
fn a_plan_that_is_not_applied_says_why_before_its_changes() {
    let (sandbox, fake) = applied_site();
    let unapproved = "Not applied: the plan was not approved";
    check_failure(&sandbox, "apply -var v=two", unapproved, &["1 to destroy"]);
    check_failure(
        &sandbox,
        "destroy -input=false",
        unapproved,
        &["-auto-approve"],
    );
    let text = check_failure(
        &sandbox,
        "plan -var v=two -deny-destroy",
        "Plan denied",
        &[],
    );
    assert_eq!(text.matches("would be replaced").count(), 1, "{text}");
    assert!(
        text.find("would be replaced") < text.find("#### Replace"),
        "{text}"
    );

    sandbox.ok("plan -var v=two -out=p");
    fake.set_faults(&["create web fail"]);
    let parts = ["main.tf:4", "injected", "HALF REPLACED", "state saved"];
    check_failure(&sandbox, "apply p", "Apply failed after", &parts);
    check_failure(&sandbox, "apply p", "Apply failed\n", &["stale"]);
}

#[test]
fn a_run_that_is_stopped_or_killed_leaves_no_earlier_news() {
    for (fault, signals, heading) in [
        ("hang", &[libc::SIGTERM][..], "Apply was stopped"),
        ("freeze", &[libc::SIGINT, libc::SIGINT], "Apply was stopped"),
        ("hang", &[libc::SIGKILL], "Apply has not finished"),
    ] {
        let (sandbox, fake) = site();
        fake.set_faults(&[&format!("create web {fault}")]);
        sandbox.write("result.md", "### Apply complete!");
        let log = std::fs::File::create(sandbox.path("log")).unwrap();
        let mut command = sandbox.command("apply -auto-approve -markdown=result.md");
        let mut child = Running::start(command.stdout(log).stderr(Stdio::null()));
        wait_for_call(&fake, "create web");
        wait_until("the plan is written", || {
            sandbox.read("result.md").contains("to add")
        });
        check_failure(&sandbox, "plan", "Plan failed", &["lock"]);
        for (sent, signal) in signals.iter().enumerate() {
            wait_until("it is stopping", || {
                sent == 0 || sandbox.read("log").contains("Interrupted")
            });
            child.signal(*signal);
        }
        child.exit_code();
        let text = sandbox.read("result.md");
        assert!(text.contains(&format!("### {heading}")), "{text}");
    }
}

#[test]
fn the_marker_names_the_directory_in_its_repository_however_it_is_entered() {
    let sandbox = Sandbox::new();
    let dir = "envs/a --> b";
    sandbox
        .write(".git", "")
        .write(format!("{dir}/main.tf"), "");
    sandbox.ok(&format!("'-chdir={dir}' workspace new blue"));
    let opening = "<!-- planwalk:plan:envs/a%20-%2D%3E%20b:blue -->\n### No changes.";
    sandbox.ok(&format!("'-chdir={dir}' plan -markdown=plan.md"));
    let text = sandbox.read(format!("{dir}/plan.md"));
    assert!(text.starts_with(opening), "{text}");
    assert!(
        text.contains("Directory `envs/a --> b`, workspace `blue`"),
        "{text}"
    );

    let mut command = sandbox.command("plan -markdown=/dev/stdout");
    let output = Sandbox::finish(command.current_dir(sandbox.path(dir))).exits(0);
    assert!(output.stdout.ends_with(&text), "{output}");
    assert_eq!(output.stdout.matches("<!--").count(), 1, "{output}");
}

#[test]
fn errors_take_the_room_before_diffs_and_the_limit_holds() {
    let sandbox = Sandbox::with_config(
        r#"
        resource "terraform_data" "a" {
          count = 30
          input = "value ${count.index}"
          provisioner "local-exec" { command = "exit ${count.index + 1}" }
        }
        "#,
    );
    let command = "apply -auto-approve -markdown-limit=3000";
    let text = check_failure(
        &sandbox,
        command,
        "Apply failed",
        &["local-exec", "Left out to fit"],
    );
    assert!(text.len() <= 3000 && !text.contains("```diff"), "{text}");
}

#[test]
fn an_input_that_is_named_by_mistake_is_left_alone() {
    let (sandbox, _fake) = applied_site();
    let document = sandbox.plan_json("");
    sandbox.write("document", document.to_string());
    std::os::unix::fs::symlink("main.tf", sandbox.path("link.md")).unwrap();
    sandbox.write("marked", format!("\u{feff}\n{document}"));
    for name in [
        "terraform.tfstate",
        "tfplan",
        "document",
        "marked",
        "main.tf",
        "link.md",
    ] {
        let read = || std::fs::read(sandbox.path(name)).unwrap();
        let before = read();
        sandbox
            .fails(&format!("show -markdown {name}"))
            .stderr_has("would be lost");
        assert_eq!(read(), before);
    }
    for (options, name) in [("-out=new", "new"), ("", "new.tfstate")] {
        sandbox
            .fails(&format!("plan {options} -markdown=./{name}"))
            .stderr_has("would be lost");
        assert!(!sandbox.path(name).exists());
    }
}

#[test]
fn the_next_option_is_not_taken_for_the_file() {
    let (sandbox, _fake) = applied_site();
    let before = sandbox.read("terraform.tfstate");
    sandbox
        .fails("destroy -auto-approve -markdown -deny-destroy")
        .stderr_has("-deny-destroy looks like an option");
    assert_eq!(sandbox.read("terraform.tfstate"), before);
}

#[test]
fn a_failing_check_gives_its_message_as_text_and_without_secrets() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "password" {
          default   = "hunter2"
          sensitive = true
        }
        resource "terraform_data" "a" {}
        check "quota" {
          assert {
            condition     = var.password == ""
            error_message = "Too *many*\nof them."
          }
          assert {
            condition     = var.password == ""
            error_message = "It is ${var.password}."
          }
        }
        "#,
    );
    sandbox.ok("plan -markdown=out.md");
    let text = sandbox.read("out.md");
    assert!(
        text.contains("- `check.quota`: Too \\*many\\* of them.\n"),
        "{text}"
    );
    assert!(!text.contains("hunter2"), "{text}");
}

#[test]
fn a_stream_is_added_to_whatever_it_begins_with() {
    let sandbox = Sandbox::with_config("");
    sandbox.write("log", "{}\n");
    let log = std::fs::File::options()
        .append(true)
        .open(sandbox.path("log"));
    let mut command = sandbox.command("plan -markdown=/dev/stdout");
    assert!(command.stdout(log.unwrap()).status().unwrap().success());
    let text = sandbox.read("log");
    assert!(
        text.starts_with("{}\n") && text.contains("<!-- planwalk:plan:"),
        "{text}"
    );
}

#[test]
fn an_apply_tells_of_a_check_that_first_fails_during_it() {
    let sandbox = Sandbox::with_config(
        r#"
resource "terraform_data" "a" { input = "down" }
check "health" {
  assert {
    condition     = terraform_data.a.output == "up"
    error_message = "The site is down."
  }
}"#,
    );
    sandbox.ok("apply -auto-approve -markdown=result.md");
    let text = sandbox.read("result.md");
    let section = "#### Checks that fail after the apply\n\n- `check.health`: The site is down.";
    assert!(text.contains(section), "{text}");
}
