//! The options of Terraform and OpenTofu.

use std::path::Path;

use regex::Regex;
use serde_json::json;

use crate::support::{Fake, Sandbox, tools};

/// What planwalk lacks, and must refuse by name.
const REFUSED: [&str; 7] = [
    "-cloud-run",
    "-enable-pluggable-state-storage-experiment",
    "-query",
    "login",
    "logout",
    "query",
    "stacks",
];

/// Tries each option and subcommand in a command's help, and gives how many there were.
fn try_help(sandbox: &Sandbox, tool: &Path, command: &str) -> usize {
    let mut asking = sandbox.program(tool);
    let help = Sandbox::finish(asking.args(command.split_whitespace()).arg("-help"));
    let help = help.stdout + &help.stderr;
    let option = Regex::new(r"^ {2,4}(-[a-z][-a-z]*)").unwrap();
    let subcommand = Regex::new(r"^ {2,4}([a-z][-a-z]*) {2,}[A-Z]").unwrap();
    let mut count = 0;
    for line in help.lines() {
        let Some(found) = option.captures(line).or(subcommand.captures(line)) else {
            continue;
        };
        let word = &found[1];
        count += 1;
        if REFUSED.contains(&word) {
            sandbox
                .fails(&format!("{command} {word} -help"))
                .stderr_has("planwalk does not support");
        } else if word == "-version" {
            sandbox.ok(word);
        } else if word.starts_with('-') {
            // Switches and options with a value can both be written so.
            sandbox.ok(&format!("{command} {word}=true -help"));
        } else {
            sandbox.ok(&format!("{command} {word} -help"));
            count += try_help(sandbox, tool, &format!("{command} {word}"));
        }
    }
    count
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn every_option_in_their_help_is_accepted_or_refused_by_name() {
    for tool in ["terraform", "tofu"] {
        let count = try_help(&Sandbox::new(), &tools::require(tool), "");
        assert!(count > 200, "only {count} were found in the help of {tool}");
    }
}

#[test]
fn what_has_no_effect_in_terraform_has_none_here() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "a" {}"#);
    sandbox.ok("apply -auto-approve");
    sandbox.ok("refresh -destroy -replace terraform_data.a");
    assert_eq!(sandbox.ok("state list").stdout, "terraform_data.a\n");
    sandbox.ok("test a.tftest.hcl").stderr_has("-filter=FILE");
    sandbox
        .fails("init -create-default-workspace=false")
        .stderr_has("does not support");
    assert_eq!(
        sandbox.ok("plan -version").stdout,
        sandbox.ok("version").stdout
    );
}

#[test]
fn a_file_of_addresses_is_checked_line_by_line() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "a" {}"#);
    sandbox.write("list", "# comment\nterraform_data.a\ntwo words\n");
    sandbox
        .fails("plan -target-file=list")
        .stderr_has("line 3 of list");
    sandbox
        .fails("plan -exclude-file=absent")
        .stderr_has("absent");
}

#[test]
fn an_empty_file_of_targets_does_not_mean_everything() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "a" {}"#);
    sandbox.write("none", "# Nothing.\n");
    sandbox
        .fails("apply -auto-approve -target-file=none")
        .stderr_has("No address to target");
    sandbox.ok("plan -target-file=none -target=terraform_data.a");
}

#[test]
fn deprecations_can_be_kept_to_local_modules() {
    let module = |name: &str| {
        format!(
            "variable \"v\" {{ deprecated = \"{name} variable\" }}\n\
             output \"o\" {{\n value = 1\n deprecated = \"{name} output\"\n}}\n"
        )
    };
    let call = |name: &str, source: &str| {
        format!(
            "module {name:?} {{\n source = {source:?}\n v = 1\n}}\n\
             output {name:?} {{ value = module.{name}.o }}\n"
        )
    };
    let sandbox = Sandbox::new();
    // A module at an absolute path is installed as a package, like one from elsewhere.
    let package = sandbox.outside("package");
    sandbox
        .write("near/main.tf", module("near"))
        .write(package.join("inner/main.tf"), module("inner"))
        .write(
            package.join("main.tf"),
            module("far") + &call("inner", "./inner"),
        )
        .write(
            "main.tf",
            call("near", "./near") + &call("far", package.to_str().unwrap()),
        );
    let messages = sandbox.ok("get -json").json_lines();
    assert_eq!(messages[0]["type"], "version");
    assert_eq!(messages.len(), 4);
    for (modules, expected) in [
        ("all", &["near", "far", "inner"][..]),
        ("local", &["near"]),
        ("none", &[]),
    ] {
        let said = sandbox.ok(&format!(
            "apply -auto-approve -deprecation=module:{modules}"
        ));
        for name in ["near", "far", "inner"] {
            for kind in ["variable", "output"] {
                let is_said = said.stdout.contains(&format!("{name} {kind}"));
                assert_eq!(is_said, expected.contains(&name), "{name} {kind}\n{said}");
            }
        }
    }
}

#[test]
fn show_takes_one_subject() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "a" {}"#);
    sandbox.ok("plan -out=tfplan");
    assert_eq!(
        sandbox.ok("show -plan=tfplan").stdout,
        sandbox.ok("show tfplan").stdout
    );
    sandbox.ok("apply tfplan");
    assert_eq!(sandbox.ok("show -state").stdout, sandbox.ok("show").stdout);
    sandbox
        .fails("show -plan=terraform.tfstate")
        .stderr_has("Not a plan");
    sandbox.fails("show -state tfplan");
    sandbox
        .fails("show -json -config -markdown=plan.md")
        .stderr_has("-markdown");
    sandbox.fails("show -config").stderr_has("-json");
    sandbox
        .fails("show -json -module=absent")
        .stderr_has("absent");
    sandbox.write("empty/README", "");
    assert_eq!(
        sandbox.ok("show -json -module=empty").json(),
        json!({"root_module": {}})
    );
}

const LAYOUTS: [&str; 2] = ["-layout=review", "-layout=terraform"];

#[test]
fn secrets_are_shown_only_in_the_text_that_was_asked_for() {
    const SECRET: &str = "open-sesame";
    for layout in LAYOUTS {
        let mut sandbox = Sandbox::with_config(
            r#"
variable "s" { sensitive = true }
resource "terraform_data" "a" { input = var.s }
output "o" {
  value     = var.s
  sensitive = true
}"#,
        );
        sandbox.env("TF_VAR_s", SECRET).env("TF_CLI_ARGS", layout);
        let shown = |command: &str, subject: &str| {
            let hidden = sandbox
                .ok(&format!("{command} {subject}"))
                .never_says(SECRET);
            let shown = sandbox.ok(&format!("{command} -show-sensitive {subject}"));
            let digest = |text: &str| {
                text.lines()
                    .find(|line| line.starts_with("Digest"))
                    .map(String::from)
            };
            assert_eq!(digest(&hidden.stdout), digest(&shown.stdout));
            shown.stdout_has(SECRET).never_says("sensitive");
        };
        shown("plan", "-out=tfplan -markdown=plan.md -json-into=plan.log");
        shown("show", "-markdown=show.md tfplan");
        sandbox
            .ok("apply -show-sensitive -markdown=apply.md -json-into=apply.log tfplan")
            .stdout_has(&format!("o = {SECRET:?}"));
        shown("show", "");
        shown("output", "");
        shown("state show", "terraform_data.a");
        for file in ["plan.md", "plan.log", "show.md", "apply.md", "apply.log"] {
            assert!(!sandbox.read(file).contains(SECRET), "{file}");
        }
    }
}

#[test]
fn concise_leaves_out_progress_and_keeps_the_result() {
    for layout in LAYOUTS {
        let sandbox = Sandbox::with_config(
            r#"
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "true" }
}"#,
        );
        for (command, result) in [("apply", "1 added"), ("destroy", "1 destroyed")] {
            sandbox
                .ok(&format!("{command} -auto-approve -concise {layout}"))
                .stdout_has("Plan:")
                .stdout_has(result)
                .never_says("terraform_data.a: ")
                .never_says("(local-exec)");
        }
    }
}

#[test]
fn similar_diagnostics_are_folded_on_request() {
    let count = |sandbox: &Sandbox, arguments: &str, text: &str| {
        sandbox.run(arguments).to_string().matches(text).count()
    };
    let errors = Sandbox::with_config(
        r#"
output "a" { value = var.a }
output "b" { value = var.b }
output "c" { value = var.c }"#,
    );
    let mut warnings = Sandbox::with_config(
        r#"
resource "fake_object" "a" {
  count = 2
  name  = "a"
}"#,
    );
    let fake = Fake::install(&mut warnings, 6);
    warnings.ok("init");
    fake.set_faults(&["plan a warn"]);
    for layout in LAYOUTS {
        for command in ["validate", "plan"] {
            let line = format!("{command} {layout}");
            assert_eq!(count(&errors, &line, "Error:"), 3);
            let line = format!("{line} -consolidate-errors");
            assert_eq!(count(&errors, &line, "Error:"), 1);
            errors
                .fails(&line)
                .stderr_has("(and 2 more similar errors elsewhere)");
        }
        let line = format!("plan {layout}");
        assert_eq!(count(&warnings, &line, "Warning:"), 1);
        let line = format!("{line} -consolidate-warnings=false");
        assert_eq!(count(&warnings, &line, "Warning:"), 2);
    }
}
