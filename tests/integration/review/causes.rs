//! Chains of causes, and the secrets that they must not give away.

use super::headings;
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
    assert_eq!(
        headings(&sandbox.ok("show tfplan")),
        ["main.tf:4  local.image edited"]
    );
    sandbox.ok("why tfplan terraform_data.a.input").stdout_has(
        r#"Why
           local.image edited  main.tf:4
             is now "release-2"
           └ local.name = "${var.prefix}-${local.image}"  main.tf:5
             └ input = local.name  main.tf:7"#,
    );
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
    let plan = sandbox.ok("plan -var prefix=shop").never_says("also");
    assert_eq!(
        headings(&plan),
        ["main.tf:3  terraform_data.a: input edited"]
    );
}

#[test]
fn a_function_that_differs_on_every_run_is_a_cause() {
    let config = r#"resource "terraform_data" "a" { input = timestamp() }"#;
    let sandbox = edited(config, "input", "input");
    assert_eq!(
        headings(&sandbox.ok("show tfplan")),
        ["timestamp() differs on every run"]
    );
}

#[test]
fn a_key_that_leaves_a_module_call_is_traced_to_its_variable() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "services" { default = { api = 80, web = 81 } }
        module "service" {
          source   = "./service"
          for_each = var.services
          port     = each.value
        }"#,
    );
    let module = "variable \"port\" {}\nresource \"terraform_data\" \"a\" { input = var.port }";
    sandbox
        .write("service/main.tf", module)
        .ok("apply -auto-approve");
    sandbox.write("terraform.tfvars", "services = {\n  api = 90\n}");
    assert_eq!(
        headings(&sandbox.ok("plan -out=tfplan").never_says("also")),
        [
            "terraform.tfvars:1  services.web: removed (was the default)",
            "terraform.tfvars:2  services.api: 80 → 90 (was the default)",
        ]
    );
    (sandbox.ok(r#"why tfplan 'module.service["api"].terraform_data.a'"#))
        .stdout_has("module.service: port = each.value  main.tf:6");
}

#[test]
fn a_variable_that_changes_without_effect_is_no_cause() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "size" { default = 2 }
        variable "name" { default = "a" }
        resource "terraform_data" "a" { input = "${var.size > 1 ? "many" : "one"}-${var.name}" }"#,
    );
    sandbox.ok("apply -auto-approve");
    let plan = sandbox
        .ok("plan -var size=3 -var name=b")
        .never_says("size");
    assert_eq!(headings(&plan), ["-var name: a → b (was the default)"]);
}

#[test]
fn a_new_object_is_not_blamed_on_what_it_reads() {
    let config = r#"resource "terraform_data" "a" { triggers_replace = 1 }"#;
    let added = "2 }\nresource \"terraform_data\" \"b\" { input = terraform_data.a.id }";
    let sandbox = edited(config, "1 }", added);
    assert_eq!(
        headings(&sandbox.ok("show tfplan")),
        [
            "main.tf:1  terraform_data.a: triggers_replace edited",
            "New in the configuration"
        ]
    );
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

/// Applies `config` with one variables file, and gives the headings of a plan with another.
#[track_caller]
fn headings_after(config: &str, before: &str, after: &str) -> Vec<String> {
    let sandbox = Sandbox::with_config(config);
    let module = "variable \"names\" { type = set(string) }\nresource \"terraform_data\" \"a\" { for_each = var.names }";
    sandbox
        .write("m/main.tf", module)
        .write("terraform.tfvars", before);
    sandbox.ok("apply -auto-approve");
    let plan = sandbox.write("terraform.tfvars", after).ok("plan");
    headings(&plan).into_iter().map(str::to_owned).collect()
}

#[test]
fn a_position_a_key_and_an_element_of_a_set_lead_back_to_their_collection() {
    let each = |variable: &str, value: &str| {
        format!(
            "variable \"v\" {{ {variable} }}\nresource \"terraform_data\" \"a\" {{\n for_each = {value}\n triggers_replace = each.value\n}}"
        )
    };
    let by_position = each("", "{ for i, zone in var.v : zone => i }");
    assert_eq!(
        headings_after(&by_position, r#"v = ["a", "b", "c"]"#, r#"v = ["a", "c"]"#),
        [r#"terraform.tfvars:1  v: removed "b""#]
    );
    let of_set = each(
        "type = set(map(string))",
        "{ for it in var.v : it.name => it.role }",
    );
    let user = |role| format!("v = [{{ name = \"ann\", role = \"{role}\" }}]");
    let found = headings_after(&of_set, &user("reader"), &user("admin"));
    assert!(
        found.len() == 1 && found[0].starts_with("terraform.tfvars:1  v: "),
        "{found:?}"
    );
    let inverted = each("", "{ for key, value in var.v : value => key }");
    assert_eq!(
        headings_after(&inverted, "v = { a = \"x\" }", "v = { b = \"x\" }"),
        [r#"terraform.tfvars:1  v.b: added, as "x""#]
    );
    let passed = "variable \"v\" {}\nmodule \"m\" {\n source = \"./m\"\n names = [\"a\", var.v]\n}";
    assert_eq!(
        headings_after(passed, "v = \"b\"", "v = \"c\""),
        ["terraform.tfvars:1  v: b → c"]
    );
}

#[test]
fn loops_within_loops_are_searched_once_each() {
    let mut value = "var.v".to_owned();
    for _ in 0..8 {
        value = format!("[for it in {value} : it if it != \"\"]");
    }
    let config =
        format!("variable \"v\" {{}}\nresource \"terraform_data\" \"a\" {{ input = {value} }}");
    let names = |last| format!("v = [{} \"{last}\"]", "\"same\", ".repeat(40));
    assert_eq!(
        headings_after(&config, &names("old"), &names("new")),
        ["terraform.tfvars:1  v[40]: old → new"]
    );
}

#[test]
fn what_is_no_edit_of_an_argument_is_named_too() {
    let call = "module \"m\" {\n source = \"./m\"\n size = {}\n name = null\n}";
    let module = r#"
        variable "size" { type = object({ cpu = optional(string) }) }
        variable "name" {
          default  = "old"
          nullable = false
        }
        resource "terraform_data" "size" { input = var.size.cpu }
        resource "terraform_data" "name" { input = var.name }
        resource "terraform_data" "file" { input = try(file("note.txt"), "none") }"#;
    let sandbox = Sandbox::with_config(call);
    sandbox.write("m/main.tf", module).ok("apply -auto-approve");
    let module = module.replace("optional(string)", "optional(string, \"big\")");
    sandbox
        .write("m/main.tf", module.replace("old", "new"))
        .write("note.txt", "text");
    (sandbox.ok("plan"))
        .stdout_has("m/main.tf:2  var.size has another value with its type's defaults")
        .stdout_has("m/main.tf:3  var.name has another default")
        .stdout_has("note.txt changed");

    let config = "variable \"v\" {\n default = 1\n sensitive = false\n}\nresource \"terraform_data\" \"a\" { input = var.v }";
    let sandbox = edited(config, "false", "true");
    assert_eq!(
        headings(&sandbox.ok("show tfplan")),
        ["Only what is sensitive changes"]
    );

    let config =
        "resource \"terraform_data\" \"a\" {\n for_each = toset([\"x\"])\n input = each.key\n}";
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("apply -auto-approve");
    let moved = "\nmoved {\n from = terraform_data.a[\"x\"]\n to = terraform_data.a[\"y\"]\n}";
    sandbox.write("main.tf", config.replace("\"x\"", "\"y\"") + moved);
    sandbox
        .ok("plan")
        .stdout_has(r#"has other arguments than terraform_data.a["x"] had"#);
}

#[test]
fn a_value_that_no_diff_shows_is_in_no_cause() {
    let config = r#"
        variable "token" { default = "" }
        variable "seed" { default = "a" }
        variable "user" { default = "ann" }
        locals { login = { user = var.user, password = "hunter2-local" } }
        resource "terraform_data" "flag" { count = var.token != "" ? 1 : 0 }
        resource "terraform_data" "id" { input = uuidv5("dns", var.seed) }
        resource "terraform_data" "user" {
          input = local.login.user
          provisioner "local-exec" {
            command     = "true"
            environment = { PASSWORD = local.login.password }
          }
        }"#;
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("apply -auto-approve");
    let flags = "-var token=hunter2-token -var seed=hunter2-seed -var user=bob";
    (sandbox
        .ok(&format!("plan -out=tfplan {flags}"))
        .never_says("hunter2"))
    .stdout_has("-var token: changed")
    .stdout_has("-var seed: changed")
    .stdout_has("-var user: ann → bob");
    sandbox
        .ok("why tfplan terraform_data.user")
        .never_says("hunter2");
    let own = sandbox.ok("show -json tfplan").json()["planwalk"].clone();
    assert!(!own["causes"].to_string().contains("hunter2"), "{own}");
    assert!(!own["hops"].to_string().contains("hunter2-local"), "{own}");
}
