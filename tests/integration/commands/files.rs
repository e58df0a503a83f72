//! Which files are read, and how overrides merge.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn editors_leavings_are_skipped_and_tofu_files_win() {
    let sandbox = Sandbox::with_config("output \"from\" { value = \"tf\" }");
    for name in [".hidden.tf", "main.tf~", "#main.tf#", "folder.tf/inner.tf"] {
        sandbox.write(name, "not a configuration");
    }
    sandbox.write(
        "main.tofu",
        "\u{feff}output \"from\" {\r\n\tvalue = \"tofu\"\r\n}",
    );
    sandbox.ok("apply -auto-approve");
    assert_eq!(sandbox.ok("output -raw from").stdout, "tofu");
}

#[test]
fn bare_carriage_returns_do_not_turn_a_file_into_a_comment() {
    for name in ["other.tf", "terraform.tfvars"] {
        let sandbox = Sandbox::with_config("variable \"a\" { default = 1 }");
        sandbox.write(name, "# A comment.\ra = 2\r");
        sandbox
            .fails("plan")
            .stderr_has(name)
            .stderr_has("carriage return");
    }
}

#[test]
fn bare_carriage_returns_hide_no_settings() {
    for name in ["backend.hcl", ".terraform.lock.hcl", "cli.tfrc"] {
        let mut sandbox = Sandbox::with_config("terraform {\n backend \"local\" {}\n}");
        sandbox.write("backend.hcl", "").write("cli.tfrc", "");
        sandbox.env("TF_CLI_CONFIG_FILE", "cli.tfrc");
        sandbox.write(name, "# A comment.\rpath = \"a\"\r");
        sandbox
            .fails("init -backend-config=backend.hcl")
            .stderr_has(name)
            .stderr_has("carriage return");
    }
}

#[test]
fn overrides_merge_across_syntaxes() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "size" { default = "1" }
        resource "terraform_data" "a" {
          input            = "base"
          triggers_replace = var.size
          lifecycle { prevent_destroy = true }
          provisioner "local-exec" { command = "exit 1" }
        }
        output "a" { value = [terraform_data.a.output, var.size] }
        "#,
    );
    let overriding = json!({
        "variable": {"size": {"type": "number"}},
        "resource": {"terraform_data": {"a": {
            "input": "json",
            "lifecycle": {"ignore_changes": ["triggers_replace"]},
            "provisioner": [{"local-exec": {"command": "true"}}],
        }}},
    });
    sandbox.write("a_override.tf.json", overriding.to_string());
    sandbox.ok("apply -auto-approve");
    assert_eq!(sandbox.ok("output -json a").json(), json!(["json", 1]));
    sandbox
        .ok("plan -var size=2")
        .stdout_has("Only outputs change.");
    sandbox.fails("plan -destroy").stderr_has("prevent_destroy");
}

#[test]
fn an_override_has_no_effect_where_terraform_passes_over_it() {
    let block = |body: &str| format!("resource \"terraform_data\" \"a\" {{\n{body}\n}}\n");
    let others =
        "variable \"v\" { default = 1 }\nresource \"terraform_data\" \"t\" { input = var.v }\n";
    #[rustfmt::skip]
    let table = [
        ("input = var.v\nlifecycle { ignore_changes = [input] }", "lifecycle { ignore_changes = [] }", "0 to add, 1 to change"),
        ("input = var.v\nlifecycle { ignore_changes = all }", "lifecycle { ignore_changes = [triggers_replace] }", "0 to add, 1 to change"),
        ("", "lifecycle { replace_triggered_by = [terraform_data.t] }", "0 to add, 1 to change"),
        ("lifecycle { replace_triggered_by = [terraform_data.t] }", "lifecycle { replace_triggered_by = [] }", "1 to add, 1 to change"),
        ("depends_on = [terraform_data.t]", "depends_on = []", "0 to add, 1 to change"),
        ("count = var.v", "for_each = {}", "1 to add, 1 to change"),
    ];
    for (base, overriding, counts) in table {
        let sandbox = Sandbox::with_config(&(block(base) + others));
        sandbox.write("override.tf", block(overriding));
        sandbox.ok("apply -auto-approve");
        let plan = sandbox.ok("plan -no-color -var v=2");
        plan.stdout_has(counts).stdout_has("overrides nothing");
    }
    let sandbox = Sandbox::with_config(&block("for_each = {}"));
    sandbox.write("override.tf", block("count = 2"));
    sandbox.ok("plan -no-color").stdout_has("2 to add");
}

#[test]
fn features_that_planwalk_lacks_are_refused_by_name() {
    let resource = |inner: &str| {
        format!("resource \"terraform_data\" \"a\" {{\nlifecycle {{\n{inner}\n}}\n}}")
    };
    for (config, feature) in [
        ("action \"a_b\" \"c\" {}", "actions"),
        ("list \"a_b\" \"c\" {}", "list blocks"),
        ("terraform {\nstate_store \"a_b\" {}\n}", "state stores"),
        ("terraform {\nencryption {}\n}", "state encryption"),
        ("terraform {\nexperiments = [a]\n}", "language experiments"),
        (
            "provider \"a\" {\nfor_each = {}\n}",
            "`for_each` on a provider",
        ),
        (&resource("action_trigger {}"), "actions"),
        (&resource("enabled = false"), "`enabled`"),
    ] {
        Sandbox::with_config(config)
            .fails("validate")
            .stderr_has("planwalk does not support")
            .stderr_has(feature);
    }
}

#[test]
fn one_run_reports_every_independent_fault() {
    let sandbox =
        Sandbox::with_config("resorce \"a_b\" \"c\" {}\noutput \"a\" {\n  valeu = 1\n}\n");
    sandbox.write("broken.tf", "locals {");
    sandbox
        .fails("validate")
        .stderr_has("broken.tf:1")
        .stderr_has("Did you mean \"resource\"?")
        .stderr_has("Did you mean \"value\"?");
}

#[test]
fn long_chains_go_through_every_command() {
    let choices: String = (0..70)
        .map(|n| format!("var.n == {n} ? \"is {n}\" : "))
        .collect();
    let sum = "var.n + ".repeat(1000);
    let sandbox = Sandbox::with_config(&format!(
        "variable \"n\" {{ default = 69 }}\n\
         resource \"terraform_data\" \"a\" {{ input = {sum}1 }}\n\
         output \"choice\" {{ value = {choices}\"other\" }}\n"
    ));
    sandbox.ok("validate");
    sandbox.ok("fmt -check");
    let planned = &sandbox.plan_json("")["planned_values"];
    assert_eq!(planned["outputs"]["choice"]["value"], "is 69");
    assert_eq!(
        planned["root_module"]["resources"][0]["values"]["input"],
        69_001
    );
    sandbox.ok("apply -auto-approve");
}

#[test]
fn only_a_tofu_file_may_pin_the_version_of_opentofu() {
    let pin = |version: &str| format!("terraform {{\n  required_version = {version:?}\n}}\n");
    for (file, version, status) in [
        ("versions.tofu", "~> 1.11.0", 0),
        ("versions.tofu", "~> 1.15.0", 0),
        ("versions.tofu", "~> 1.6.0", 1),
        ("versions.tf", "~> 1.11.0", 1),
    ] {
        Sandbox::new()
            .write(file, pin(version))
            .run("validate")
            .exits(status);
    }
}
