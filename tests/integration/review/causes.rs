//! Chains of causes, and the secrets that they must not give away.

use crate::support::Sandbox;

/// Applies `config`, then saves a plan of it with one piece of its text replaced.
fn edited(config: &str, from: &str, to: &str) -> Sandbox {
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", config.replace(from, to));
    sandbox.ok("plan -out=tfplan");
    sandbox
}

#[test]
fn an_edited_local_is_found_among_the_variables_that_are_read() {
    let config = r#"
        variable "prefix" { default = "shop" }
        locals {
          image = "release-1"
          name  = "${var.prefix}-${local.image}"
        }
        resource "terraform_data" "a" { input = local.name }
    "#;
    let sandbox = edited(config, "release-1", "release-2");
    sandbox
        .ok("show tfplan")
        .stdout_has("local.image (inferred)");
    sandbox
        .ok("why tfplan terraform_data.a.input")
        .stdout_has("local.image = \"release-2\"  main.tf:4")
        .stdout_has("probably edited here");
}

#[test]
fn an_edited_literal_blames_no_variable() {
    let config = r#"
        variable "prefix" {}
        resource "terraform_data" "a" { input = "${var.prefix}-old" }
    "#;
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("apply -auto-approve -var prefix=shop");
    sandbox.write("main.tf", config.replace("-old", "-new"));
    sandbox
        .ok("plan -var prefix=shop")
        .stdout_has("Configuration edited (inferred)");
}

#[test]
fn a_triggered_replacement_hangs_under_its_trigger() {
    let config = r#"
        resource "terraform_data" "version" { input = "one" }
        resource "terraform_data" "server" {
          lifecycle { replace_triggered_by = [terraform_data.version] }
        }
    "#;
    let sandbox = edited(config, "one", "two");
    sandbox
        .ok("show tfplan")
        .stdout_has("Because terraform_data.version is updated");
    sandbox
        .ok("why tfplan terraform_data.version")
        .stdout_has("Affects")
        .stdout_has("-/+ terraform_data.server");
}

#[test]
fn no_view_of_a_plan_or_state_holds_a_secret() {
    let config = r#"
        variable "key" {
          default   = "hunter2-first"
          sensitive = true
        }
        locals {
          plain  = "opensesame-first"
          marked = sensitive(local.plain)
        }
        resource "terraform_data" "a" { input = { key = var.key, size = 1 } }
        resource "terraform_data" "b" { triggers_replace = local.marked }
        resource "terraform_data" "c" { input = sensitive("swordfish-first") }
        resource "terraform_data" "d" { input = terraform_data.b.id }
        output "key" {
          value     = var.key
          sensitive = true
        }
    "#;
    let sandbox = edited(config, "first", "second");
    let whys = ["a", "b", "c", "d"].map(|name| format!("why tfplan terraform_data.{name}"));
    let views = [
        "show",
        "show -verbose -markdown=plan.md tfplan",
        "review tfplan",
        "state show terraform_data.a",
    ];
    let mut seen: String = views
        .into_iter()
        .chain(whys.iter().map(String::as_str))
        .map(|view| sandbox.ok(view).stdout)
        .collect();
    seen += &sandbox.read("plan.md");
    assert!(seen.contains("(sensitive) → (sensitive)"), "{seen}");
    for secret in ["hunter2", "opensesame", "swordfish"] {
        assert!(!seen.contains(secret), "{secret} is in:\n{seen}");
    }
}

#[test]
fn why_names_what_it_cannot_find() {
    let sandbox = edited(
        r#"resource "terraform_data" "server" { input = 1 }"#,
        "1",
        "2",
    );
    sandbox
        .fails("why tfplan terraform_data.sever")
        .stderr_has("Did you mean terraform_data.server?");
    sandbox
        .fails("why tfplan terraform_data.server.triggers_replace")
        .stderr_has("Nothing to explain");
}
