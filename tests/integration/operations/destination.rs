//! Where a plan applies: naming it, the variables files of the last apply, protected workspaces
//! and objects that hold data.

use super::terminal::Terminal;
use super::{site, stored};
use crate::support::Sandbox;

const PROJECT_FILE: &str = include_str!("samples/planwalk-v1-all-sections.toml");
const OTHER_FILES: &str = "ther variables files";

const SHOP: &str = r#"
variable "env" {}
resource "terraform_data" "cache" { triggers_replace = var.env }
resource "terraform_data" "db" { triggers_replace = terraform_data.cache.id }
"#;

/// It has been applied with `prod.tfvars`, in the default workspace.
fn applied_shop() -> Sandbox {
    let sandbox = Sandbox::with_config(SHOP);
    sandbox
        .write("prod.tfvars", "env = \"prod\"")
        .write("dev.tfvars", "env = \"dev\"")
        .write("planwalk.toml", PROJECT_FILE)
        .ok("apply -auto-approve -var-file=prod.tfvars");
    sandbox
}

/// Nothing has been applied in its protected workspace yet.
fn protected_shop() -> Sandbox {
    let sandbox = Sandbox::with_config(SHOP);
    sandbox
        .write("terraform.tfvars", "env = \"prod\"")
        .write("planwalk.toml", PROJECT_FILE)
        .ok("workspace new prod");
    sandbox
}

#[test]
fn every_view_but_terraforms_names_the_destination_without_secrets() {
    let (sandbox, _fake) = site();
    let providers = r#"
        variable "region" {}
        variable "secret" { sensitive = true }
        variable "passing" { ephemeral = true }
        provider "fake" { region = var.region }
        provider "fake" {
          alias  = "secret"
          region = var.secret
        }
        provider "fake" {
          alias  = "passing"
          region = var.passing
        }
        resource "fake_object" "a" {
          provider = fake.secret
          name     = "a"
        }
        resource "fake_object" "b" {
          provider = fake.passing
          name     = "b"
        }"#;
    sandbox
        .write("providers.tf", providers)
        .write("a.auto.tfvars", "secret = \"hush-1\"\npassing = \"hush-2\"")
        .write("eu.tfvars", "region = \"north\"");
    let named = "local terraform.tfstate · a.auto.tfvars, eu.tfvars · fake north\n";
    for command in [
        "plan -var-file=./eu.tfvars -out=tfplan -markdown=plan.md",
        "show tfplan -markdown=plan.md",
    ] {
        let output = sandbox.ok(command).never_says("hush");
        output.stdout_has(&format!("Workspace default · {named}"));
        let markdown = sandbox.read("plan.md");
        let line = "State `local terraform.tfstate`; variables `a.auto.tfvars`, `eu.tfvars`; providers `fake north`\n";
        assert!(markdown.contains(line), "{markdown}");
    }
    sandbox.ok("show -no-color tfplan").never_says("eu.tfvars");

    let mut terminal = Terminal::run(&sandbox, "apply -var-file=eu.tfvars");
    terminal.sees("REVIEW").sees(named.trim_end()).types("a");
    terminal.sees("region north");
    assert!(!terminal.text().contains("hush"));
    terminal.signal(libc::SIGTERM).ends();
}

#[test]
fn the_provider_that_the_plan_changes_things_with_is_named_first() {
    let (sandbox, _fake) = site();
    let providers = r#"
        provider "fake" { region = "north" }
        provider "fake" {
          alias  = "other"
          region = "south"
        }
        resource "fake_object" "a" {
          provider = fake.other
          name     = "a"
        }"#;
    sandbox.write("providers.tf", providers);
    sandbox.ok("apply -auto-approve");
    sandbox
        .ok("plan -replace=fake_object.a")
        .stdout_has("fake south, fake north");
}

#[test]
fn the_header_names_the_destination_of_a_saved_plan() {
    let (sandbox, fake) = site();
    sandbox
        .write("providers.tf", r#"provider "fake" { region = "north" }"#)
        .write("eu.tfvars", "")
        .ok("plan -var-file=eu.tfvars -out=tfplan");
    fake.set_faults(&["create slow wait"]);
    let mut terminal = Terminal::run(&sandbox, "apply tfplan");
    terminal
        .sees("APPLYING")
        .sees("local terraform.tfstate · eu.tfvars · fake north");
    fake.set_faults(&[]);
    terminal.exits(0);
    // The files are those of the plan, although the apply was given none.
    sandbox
        .ok("plan -var-file=eu.tfvars")
        .never_says(OTHER_FILES);
}

#[test]
fn other_variables_files_than_the_last_applys_are_warned_of() {
    let sandbox = applied_shop();
    let warning =
        "the last apply used prod.tfvars in workspace default, and this plan uses dev.tfvars.";
    let wrong = "plan -var-file=dev.tfvars";
    sandbox
        .ok(&format!("{wrong} -out=tfplan"))
        .stdout_has(warning);
    sandbox
        .ok(&format!("{wrong} -json"))
        .stdout_has(OTHER_FILES);
    sandbox
        .ok(&format!("{wrong} -no-color"))
        .stdout_has("Warning: Other variables files");
    sandbox
        .ok("plan -var env=prod")
        .stdout_has("this plan uses no -var-file");
    sandbox
        .ok("plan -var-file=../work/prod.tfvars")
        .never_says(OTHER_FILES);
    sandbox.ok("apply tfplan").stdout_has(OTHER_FILES);

    sandbox.ok("workspace new frozen");
    sandbox
        .ok("apply -auto-approve -var-file=prod.tfvars")
        .never_says(OTHER_FILES);
    sandbox.fails(wrong).stderr_has("A gate denies the plan");
}

#[test]
fn a_file_that_a_pipeline_names_anew_on_each_run_is_no_reason_to_warn() {
    let mut sandbox = applied_shop();
    let temporary = sandbox.outside("runner");
    sandbox.env("RUNNER_TEMP", &temporary);
    let temporary = |name: &str| temporary.join(name).display().to_string();
    let named = |name: &str| name.to_owned();
    for (first, second, is_kept, warns) in [
        (temporary("tmp.Xq"), temporary("tmp.aB"), true, false),
        (
            named("run-1041.tfvars"),
            named("run-1042.tfvars"),
            false,
            false,
        ),
        (
            named("a/111222.tfvars"),
            named("a/333444.tfvars"),
            true,
            true,
        ),
        (
            named("eu-west-1.tfvars"),
            named("eu-west-2.tfvars"),
            false,
            true,
        ),
        (named("live.tfvars"), temporary("tmp.cD"), false, true),
    ] {
        sandbox.write(&first, "env = 1").write(&second, "env = 2");
        sandbox.ok(&format!("apply -auto-approve -var-file={first}"));
        if !is_kept {
            std::fs::remove_file(sandbox.path(&first)).unwrap();
        }
        let output = sandbox.ok(&format!("plan -var-file={second}"));
        assert_eq!(output.stdout.contains(OTHER_FILES), warns, "{output}");
    }
}

#[test]
fn the_last_applys_files_are_offered_for_missing_values() {
    let sandbox = applied_shop();
    let advice = "used -var-file=prod.tfvars";
    sandbox.fails("plan -input=false").stderr_has(advice);
    // A program that answers through a pipe gets none but Terraform's question.
    let answered = sandbox.run_with_input("plan -detailed-exitcode", "prod\n");
    answered.exits(0).never_says("again?");

    let mut terminal = Terminal::run(&sandbox, "plan -no-tui");
    terminal.sees(advice).sees("again? [Y/n]").types("n\r");
    terminal.sees("Enter a value:").types("dev\r").exits(0);
    terminal.sees("2 to destroy");

    // Planning again on the screen keeps the files.
    sandbox.write("prod.tfvars", "env = \"next\"");
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("again? [Y/n]").types("\r").sees("REVIEW");
    terminal.sees("· prod.tfvars").types("r");
    terminal
        .sees("Planned on the refresh")
        .approves("destroy 2");
    terminal.sees("DONE").types("q").exits(0);
    sandbox
        .ok("plan -detailed-exitcode -var-file=prod.tfvars")
        .never_says(OTHER_FILES);

    // A file that would not help, or is gone, is not offered.
    sandbox.write("prod.tfvars", "");
    sandbox.fails("plan -input=false").never_says(advice);
    std::fs::remove_file(sandbox.path("prod.tfvars")).unwrap();
    sandbox.fails("plan -input=false").never_says(advice);
}

#[test]
fn a_protected_workspace_takes_its_name_in_place_of_yes() {
    let mut sandbox = protected_shop();
    // The variable is for pipelines, and must not disarm a question.
    sandbox.env("PLANWALK_CONFIRM", "prod");
    let refused = sandbox.run_with_input("apply", "yes\n").exits(1);
    refused.stdout_has("Only 'prod' will be accepted");
    assert_eq!(stored(&sandbox), [""; 0]);
    sandbox.run_with_input("apply", "prod\n").exits(0);

    let mut terminal = Terminal::run(&sandbox, "destroy");
    terminal.sees("PROTECTED").approves("destroy 2");
    terminal.sees("Nothing was applied");
    terminal.types("destroy 2 in prod\r").sees("DONE");
    terminal.types("q").exits(0);
    assert_eq!(stored(&sandbox), [""; 0]);
}

#[test]
fn a_run_without_approval_needs_the_protected_name_too() {
    let mut sandbox = protected_shop();
    sandbox.ok("plan -out=tfplan");
    for command in ["apply -auto-approve", "apply -json tfplan"] {
        let output = sandbox.run_with_input(command, "prod\n").exits(1);
        assert!(output.to_string().contains("protects"), "{output}");
    }
    sandbox.env("PLANWALK_CONFIRM", "dev");
    sandbox.fails("apply tfplan").stderr_has("names \"dev\"");
    let mut terminal = Terminal::run(&sandbox, "apply -auto-approve");
    terminal.sees("REVIEW").sees("terraform_data.db");
    // It is a review like any other, which follows edits.
    sandbox.write("more.tf", r#"resource "terraform_data" "more" {}"#);
    terminal.sees("3 create").types("q").exits(1);
    let mut terminal = Terminal::run(&sandbox, "apply tfplan");
    terminal.sees("Enter a value:").types("yes\r").exits(1);
    assert_eq!(stored(&sandbox), [""; 0]);

    let mut terminal = Terminal::run(&sandbox, "apply -no-tui tfplan");
    terminal.sees("2 to add").sees("Enter a value:");
    terminal.types("prod\r").exits(0);
    std::fs::remove_file(sandbox.path("more.tf")).unwrap();
    sandbox.ok("apply -auto-approve").stdout_has("No changes");

    sandbox.ok("workspace select default");
    let delete = "workspace delete -force prod";
    sandbox.fails(delete).stderr_has("PLANWALK_CONFIRM=prod");
    sandbox.env("PLANWALK_CONFIRM", "prod");
    sandbox.ok("workspace select prod");
    sandbox.ok("destroy -auto-approve");
    sandbox.ok("workspace select default");
    sandbox.ok(delete);
}

#[test]
fn a_protected_directory_stands_for_its_default_workspace() {
    let mut sandbox = Sandbox::new();
    let config = r#"resource "terraform_data" "a" {}"#;
    sandbox
        .write("planwalk.toml", PROJECT_FILE)
        .write("envs/live/main.tf", config)
        .write("envs/test/main.tf", config)
        .ok("-chdir=envs/test apply -auto-approve");
    let live = "-chdir=envs/live apply -auto-approve";
    sandbox.env("PLANWALK_CONFIRM", "default").fails(live);
    sandbox.env("PLANWALK_CONFIRM", "envs/live").ok(live);
}

#[test]
fn the_project_file_adds_objects_that_hold_data_and_a_saved_plan_keeps_them() {
    let sandbox = applied_shop();
    let listed = "The plan destroys objects that hold data:\n  -/+ terraform_data.db\n\n";
    sandbox
        .ok("plan -var-file=dev.tfvars -out=tfplan")
        .stdout_has(listed);
    sandbox.ok("show -show-sensitive tfplan").stdout_has(listed);

    sandbox.ok("workspace new frozen");
    sandbox.ok("apply -auto-approve -var env=a");
    let denied = sandbox.fails("plan -var env=b");
    denied.stderr_has("the plan replaces terraform_data.db");
}

#[test]
fn a_saved_plan_is_judged_by_what_holds_data_when_it_is_applied() {
    let sandbox = Sandbox::with_config("resource \"terraform_data\" \"a\" {}");
    sandbox.ok("apply -auto-approve");
    sandbox.ok("plan -destroy -out=tfplan");
    let file = "version = 1\n[[holds_data]]\ntypes = [\"terraform_data\"]\n[[gate]]\nfail_on = [\"data-loss\"]";
    sandbox
        .write("planwalk.toml", file)
        .fails("apply tfplan")
        .stderr_has("A gate denies the plan");
}
