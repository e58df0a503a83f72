//! Planning, applying and destroying many roots in one run.

use std::process::Stdio;

use super::chain::{NETWORK, applied_chain, chain, follower, reads};
use crate::support::{Running, Sandbox, wait_until};

#[test]
fn a_change_upstream_is_planned_downstream_with_its_cause() {
    let (sandbox, fake) = applied_chain();
    sandbox.ok("plan -all -detailed-exitcode");
    sandbox
        .run("plan -all -detailed-exitcode -var generation=2")
        .exits(2)
        .stdout_has("Plan: 3 to add, 0 to change, 3 to destroy.")
        .stdout_has(
            "Because [database] fake_object.database is replaced. Cause: -var generation: 1 →",
        )
        .stdout_has("(from [network] fake_object.vpc.id)");
    assert_eq!(fake.take_changes(), [""; 0]);
}

#[test]
fn a_failed_root_blocks_only_what_is_downstream_and_another_run_finishes() {
    let (sandbox, fake) = chain();
    fake.set_faults(&["create database fail"]);
    sandbox
        .fails("apply -all -auto-approve")
        .never_says("Apply complete");
    let ids = || Vec::from_iter(fake.objects().into_keys());
    assert_eq!(ids(), ["other-1", "vpc-1"]);
    fake.set_faults(&[]);
    sandbox.ok("apply -all -auto-approve").stdout_has("2 added");
    assert_eq!(ids(), ["app-1", "database-1", "other-1", "vpc-1"]);
}

#[test]
fn a_root_that_cannot_be_planned_blocks_only_what_is_downstream() {
    let (sandbox, fake) = chain();
    sandbox.write("database/broken.tf", "output \"a\" { value = var.none }");
    sandbox.fails("plan -all -detailed-exitcode");
    sandbox.fails("apply -all -auto-approve");
    assert_eq!(
        Vec::from_iter(fake.objects().into_keys()),
        ["other-1", "vpc-1"]
    );
}

#[test]
fn a_locked_root_blocks_only_what_is_downstream() {
    let (sandbox, fake) = applied_chain();
    fake.set_faults(&["read database wait"]);
    let mut command = sandbox.command("-chdir=database plan");
    let mut holder = Running::start(command.stdout(Stdio::null()));
    wait_until("it is locked", || {
        fake.calls().contains(&"read database".into())
    });
    sandbox
        .fails("apply -all -auto-approve -var generation=2")
        .stdout_has("locked");
    assert_eq!(fake.take_changes(), ["delete vpc", "create vpc"]);
    fake.set_faults(&[]);
    assert_eq!(holder.exit_code(), Some(0));
}

#[test]
fn a_destroy_goes_in_reverse_and_keeps_what_a_failed_root_needs() {
    let (sandbox, fake) = applied_chain();
    fake.set_faults(&["delete database fail"]);
    sandbox.fails("destroy -all -auto-approve");
    assert_eq!(
        Vec::from_iter(fake.objects().into_keys()),
        ["database-1", "vpc-1"]
    );
    fake.set_faults(&[]);
    fake.take_changes();
    sandbox.ok("destroy -all -auto-approve");
    assert_eq!(fake.take_changes(), ["delete database", "delete vpc"]);
    sandbox.ok("destroy -all -auto-approve");
}

#[test]
fn nothing_is_destroyed_while_a_root_cannot_say_what_it_reads() {
    let (sandbox, fake) = applied_chain();
    sandbox.write("app/main.tf", "resource {");
    sandbox
        .fails("destroy -all -auto-approve")
        .stderr_has("The order of the destroy is not known");
    assert_eq!(fake.take_changes(), [""; 0]);
}

#[test]
fn a_destroy_warns_of_users_that_are_left_behind() {
    let (sandbox, _fake) = applied_chain();
    sandbox
        .ok("plan -destroy -root=network")
        .stdout_has("fake_object.database");
    sandbox.ok("plan -destroy -all").never_says("still");
}

#[test]
fn a_replacement_that_proves_needless_is_not_made() {
    let (sandbox, fake) = applied_chain();
    sandbox.write("database/main.tf", follower("database", "network", "range"));
    sandbox.ok("apply -all -auto-approve");
    fake.take_changes();
    sandbox
        .ok("apply -all -auto-approve -var generation=2")
        .stdout_has("Plan: 3 to add, 0 to change, 3 to destroy.")
        .stdout_has("1 added, 0 changed, 1 destroyed");
    assert_eq!(fake.take_changes(), ["delete vpc", "create vpc"]);
    sandbox.ok("plan -all -detailed-exitcode -var generation=2");
}

/// `other` looks the network up by its name, and only the project file links the two.
fn with_lookup() -> (Sandbox, crate::support::Fake) {
    let (sandbox, fake) = chain();
    let other = r#"
data "fake_lookup" "vpc" { name = "vpc" }
resource "fake_object" "other" {
  name  = "other"
  value = one(data.fake_lookup.vpc.ids)
}"#;
    let link = "version = 1\n[[link]]\nupstream = \"network\"\ndownstream = \"other\"\n";
    sandbox
        .write("other/main.tf", other)
        .write("planwalk.toml", link);
    sandbox.ok("apply -all -auto-approve");
    assert_eq!(fake.objects()["other-1"]["value"], "vpc-1");
    (sandbox, fake)
}

#[test]
fn a_change_that_the_review_did_not_show_waits_for_a_review_of_its_own() {
    let (sandbox, fake) = with_lookup();
    let output = sandbox.run_with_input("apply -all -var generation=2", "yes\nno\n");
    output.exits(1).stdout_has("Plan: 0 to add, 1 to change");
    assert_eq!(fake.objects()["other-1"]["value"], "vpc-1");
    sandbox.ok("apply -all -auto-approve -var generation=3");
    assert_eq!(fake.objects()["other-1"]["value"], "vpc-3");
}

#[test]
fn a_saved_plan_that_leaves_a_root_unapplied_fails() {
    let (sandbox, fake) = with_lookup();
    sandbox.ok("plan -all -out=tfplan -var generation=2");
    sandbox
        .fails("apply tfplan")
        .never_says("Apply complete")
        .stdout_has("the plan for fake_object.other is not");
    assert_eq!(fake.objects()["other-1"]["value"], "vpc-1");
}

#[test]
fn a_gate_that_denies_one_root_denies_the_whole_plan() {
    let (sandbox, fake) = applied_chain();
    let gate = "version = 1\n[[gate]]\ndeny = [\"replace\"]\n";
    sandbox.write("app/planwalk.toml", gate);
    sandbox
        .fails("apply -all -auto-approve -var generation=2")
        .stderr_has("A gate denies the plan");
    sandbox.fails("plan -all -out=tfplan -var generation=2");
    assert!(!sandbox.path("tfplan").exists());
    assert_eq!(fake.take_changes(), [""; 0]);
}

#[test]
fn each_protected_workspace_that_changes_must_be_named() {
    let (mut sandbox, fake) = applied_chain();
    let protect = "version = 1\n[[protect]]\ndirectories = [\"app\", \"database\", \"other\"]\n";
    sandbox.write("planwalk.toml", protect);
    let apply = "apply -all -auto-approve -var generation=2";
    sandbox.env("PLANWALK_CONFIRM", "app");
    sandbox
        .fails(apply)
        .stderr_has("PLANWALK_CONFIRM=app,database");
    assert_eq!(fake.take_changes(), [""; 0]);
    sandbox.env("PLANWALK_CONFIRM", "database,app").ok(apply);
}

#[test]
fn flags_for_one_root_are_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("a/main.tf", "");
    for flag in ["-target=a.b", "-exclude=a.b", "-replace=a.b", "-state=s"] {
        let name = flag.split('=').next().unwrap();
        let output = sandbox.fails(&format!("plan -all {flag}"));
        output.stderr_has(&format!("{name} is for one root"));
    }
}

#[test]
fn a_sensitive_output_is_hidden_wherever_it_goes() {
    let (sandbox, fake) = chain();
    let secret = r#"
variable "password" { sensitive = true }
output "password" {
  value     = "${var.password}-${fake_object.vpc.name}"
  sensitive = true
}"#;
    let database = r#"
locals { url = "db://${data.terraform_remote_state.network.outputs.password}@host" }
resource "fake_object" "database" {
  name  = "database"
  value = local.url
  provisioner "local-exec" { command = "echo ${local.url}" }
}
resource "terraform_data" "keyed" { input = { (local.url) = 1 } }
output "id" { value = fake_object.database.output }
"#;
    sandbox
        .write("network/main.tf", NETWORK.to_owned() + secret)
        .write("database/main.tf", reads("network") + database);
    for password in ["hushfirst", "hushsecond"] {
        let flags = format!("-all -var password={password} -verbose");
        let plan = format!("plan {flags} -out=tfplan -markdown=plan.md -json-into=log.json");
        sandbox.ok(&plan).never_says("hush");
        sandbox.ok("show tfplan").never_says("hush");
        sandbox.ok("apply tfplan").never_says("hush");
        assert!(!(sandbox.read("plan.md") + &sandbox.read("log.json")).contains("hush"));
        let url = format!("db://{password}-vpc@host");
        assert_eq!(fake.objects()["database-1"]["value"], url);
    }
    // The state is as Terraform writes it, so that it sees no change.
    sandbox.ok("-chdir=database plan -detailed-exitcode");
    // The root downstream has yet to learn of a secret that was changed without it.
    sandbox.ok("-chdir=network apply -auto-approve -var password=hushthird");
    sandbox.ok("plan -root=database").never_says("hush");
}

#[test]
fn the_markdown_says_that_a_directory_was_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write("a/main.tf", "").write("test/main.tf", "");
    sandbox.write("gone/main.tf", r#"resource "terraform_data" "a" {}"#);
    sandbox.ok("-chdir=gone apply -auto-approve");
    std::fs::remove_file(sandbox.path("gone/main.tf")).unwrap();
    sandbox.ok("plan -all -markdown=plan.md");
    assert!(
        sandbox
            .read("plan.md")
            .contains("has a state and no configuration")
    );
    assert!(sandbox.read("plan.md").contains("is left out"));
}

#[test]
fn rounds_that_get_no_further_end_with_an_error() {
    let sandbox = Sandbox::new();
    let endless = r#"
resource "terraform_data" "a" { count = length(timestamp()) }
output "count" { value = length(terraform_data.a) }"#;
    sandbox
        .write("a/main.tf", endless)
        .write("b/main.tf", reads("a"))
        .write("c/main.tf", r#"resource "terraform_data" "c" {}"#);
    sandbox
        .fails("apply -all -auto-approve")
        .stderr_has("The rounds make no progress")
        .stderr_has("a: terraform_data.a");
    sandbox.ok("-chdir=c plan -detailed-exitcode");
}

#[test]
fn an_interrupt_stops_every_root_and_releases_every_lock() {
    let (sandbox, fake) = chain();
    fake.set_faults(&["create database hang"]);
    let mut command = sandbox.command("apply -all -auto-approve");
    let mut run = Running::start(command.stdout(Stdio::null()).stderr(Stdio::null()));
    wait_until("it hangs", || {
        fake.calls().contains(&"create database".into())
    });
    run.signal(libc::SIGINT);
    assert_eq!(run.exit_code(), Some(1));
    assert!(!fake.calls().contains(&"create app".into()));
    fake.set_faults(&[]);
    sandbox.ok("apply -all -auto-approve");
    assert_eq!(fake.objects().len(), 4);
}

#[test]
fn a_root_whose_provisioner_is_interrupted_is_stopped_and_has_not_failed() {
    let (sandbox, _) = chain();
    let slow = r#"resource "terraform_data" "slow" {
      provisioner "local-exec" { command = "touch started; sleep 600" }
    }"#;
    sandbox.write("network/slow.tf", slow);
    let mut command = sandbox.command("apply -all -auto-approve -markdown=apply.md");
    let mut run = Running::start(command.stdout(Stdio::null()).stderr(Stdio::null()));
    wait_until("it runs", || sandbox.path("network/started").exists());
    run.signal(libc::SIGINT);
    assert_eq!(run.exit_code(), Some(1));
    let markdown = sandbox.read("apply.md");
    assert!(markdown.contains("| `network` | stopped"), "{markdown}");
    assert!(!markdown.contains("mend"), "{markdown}");
}
