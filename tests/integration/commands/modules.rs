//! Module sources, as commands meet them.

use crate::support::Sandbox;

#[test]
fn a_source_can_use_const_variables_even_in_a_saved_plan() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "flavour" { const = true }
        module "outer" {
          source = "./outer"
          name   = lower(var.flavour)
        }
        output "from" { value = module.outer.from }
        "#,
    );
    sandbox.write(
        "outer/main.tf",
        r#"
        variable "name" { const = true }
        locals { source = "../${var.name}" }
        module "inner" { source = local.source }
        output "from" { value = module.inner.from }
        "#,
    );
    sandbox.write("mint/main.tf", "output \"from\" { value = path.module }");
    sandbox
        .fails("validate")
        .stderr_has("No value for required variable");
    sandbox.ok("plan -var flavour=MINT -out=tfplan");
    sandbox.ok("apply tfplan");
    assert_eq!(sandbox.ok("output -raw from").stdout, "mint");
}

#[test]
fn endless_trees_are_refused() {
    let sandbox = Sandbox::with_config(r#"module "again" { source = "./" }"#);
    sandbox
        .fails("validate")
        .stderr_has("A module calls itself");
    std::os::unix::fs::symlink(".", sandbox.path("link")).unwrap();
    sandbox.write("main.tf", r#"module "again" { source = "./link" }"#);
    sandbox
        .fails("validate")
        .stderr_has("A module calls itself");
    sandbox.write(
        "main.tf",
        "locals { a = local.a }\nmodule \"m\" { source = local.a }",
    );
    sandbox
        .fails("validate")
        .stderr_has("local.a depends on itself");
}

#[test]
fn an_installed_module_must_match_its_call() {
    let call = |source: &str, version: &str| {
        format!("module \"m\" {{\nsource = \"{source}\"\nversion = \"{version}\"\n}}")
    };
    let sandbox = Sandbox::with_config(&call("example.test/acme/net/aws", "~> 1.0"));
    sandbox
        .fails("validate")
        .stderr_has("Module not installed")
        .stderr_has("planwalk init");
    sandbox.write(".terraform/modules/m/main.tf", "");
    let record = r#"{"Key":"m","Source":"example.test/acme/net/aws","Version":"1.2.0","Dir":".terraform/modules/m"}"#;
    sandbox.write(
        ".terraform/modules/modules.json",
        format!(r#"{{"Modules":[{record}]}}"#),
    );
    sandbox.ok("validate");
    sandbox.write("main.tf", call("example.test/acme/net/aws", "2.0.0"));
    sandbox.fails("validate").stderr_has("installed at 1.2.0");
    sandbox.write("main.tf", call("example.test/acme/dns/aws", "1.2.0"));
    sandbox
        .fails("validate")
        .stderr_has("Module source has changed");
}
