//! The module tree: sources, providers and snapshots.

use planwalk_lang::addr::{ConfigResource, Provider};
use planwalk_lang::config::{self, Config, Installed, LoadOptions, RawInputs, VersionConstraints};
use planwalk_lang::diag::Diagnostics;

use crate::support::Sandbox;

fn load(sandbox: &Sandbox) -> Config {
    let options = LoadOptions {
        dir: &sandbox.dir(),
        host: &|_, _| Provider::OPENTOFU_HOST,
        inputs: &RawInputs::default(),
    };
    let mut diagnostics = Diagnostics::new();
    let config = config::load(
        &options,
        &mut Installed::new(&sandbox.path(".terraform")),
        &mut diagnostics,
    );
    config.unwrap_or_else(|| panic!("{diagnostics}"))
}

fn provider_of(config: &Config, address: &str) -> String {
    let address: ConfigResource = address.parse().unwrap();
    let node = config.module(&address.module).unwrap();
    node.provider_config(config.resource(&address).unwrap())
        .to_string()
}

#[test]
fn providers_are_inherited_passed_and_kept_in_a_snapshot() {
    let sandbox = Sandbox::with_config(
        r#"
        provider "aws" { alias = "east" }
        module "plain" { source = "./middle" }
        module "east" {
          source    = "./middle"
          providers = { aws = aws.east }
        }
        "#,
    );
    sandbox.write("middle/main.tf", r#"module "leaf" { source = "../leaf" }"#);
    sandbox.write(
        "leaf/main.tf",
        r#"
        terraform {
          required_providers { cloud = { source = "hashicorp/aws" } }
        }
        provider "tls" { setting = 1 }
        resource "aws_vpc" "a" { provider = cloud }
        resource "tls_key" "a" {}
        "#,
    );
    let loaded = load(&sandbox);
    std::fs::remove_dir_all(sandbox.path("leaf")).unwrap();
    for config in [&loaded, &config::load_snapshot(&loaded.snapshot).unwrap()] {
        let aws = r#"provider["registry.opentofu.org/hashicorp/aws"]"#;
        assert_eq!(
            provider_of(config, "module.plain.module.leaf.aws_vpc.a"),
            aws
        );
        assert_eq!(
            provider_of(config, "module.east.module.leaf.aws_vpc.a"),
            format!("{aws}.east")
        );
        assert!(
            provider_of(config, "module.east.module.leaf.tls_key.a")
                .starts_with("module.east.module.leaf.provider[")
        );
    }
}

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
        .says("No value for required variable");
    sandbox.ok("plan -var flavour=MINT -out=tfplan");
    sandbox.ok("apply tfplan");
    assert_eq!(sandbox.ok("output -raw from").stdout, "mint");
}

#[test]
fn endless_trees_are_refused() {
    let sandbox = Sandbox::with_config(r#"module "again" { source = "./" }"#);
    sandbox.fails("validate").says("A module calls itself");
    std::os::unix::fs::symlink(".", sandbox.path("link")).unwrap();
    sandbox.write("main.tf", r#"module "again" { source = "./link" }"#);
    sandbox.fails("validate").says("A module calls itself");
    sandbox.write(
        "main.tf",
        "locals { a = local.a }\nmodule \"m\" { source = local.a }",
    );
    sandbox.fails("validate").says("local.a depends on itself");
}

#[test]
fn an_installed_module_must_match_its_call() {
    let call = |source: &str, version: &str| {
        format!("module \"m\" {{\nsource = \"{source}\"\nversion = \"{version}\"\n}}")
    };
    let sandbox = Sandbox::with_config(&call("example.test/acme/net/aws", "~> 1.0"));
    sandbox
        .fails("validate")
        .says("Module not installed")
        .says("planwalk init");
    sandbox.write(".terraform/modules/m/main.tf", "");
    let record = r#"{"Key":"m","Source":"example.test/acme/net/aws","Version":"1.2.0","Dir":".terraform/modules/m"}"#;
    sandbox.write(
        ".terraform/modules/modules.json",
        format!(r#"{{"Modules":[{record}]}}"#),
    );
    sandbox.ok("validate");
    sandbox.write("main.tf", call("example.test/acme/net/aws", "2.0.0"));
    sandbox.fails("validate").says("installed at 1.2.0");
    sandbox.write("main.tf", call("example.test/acme/dns/aws", "1.2.0"));
    sandbox.fails("validate").says("Module source has changed");
}

#[test]
fn version_constraints() {
    for (constraints, allowed, refused) in [
        ("1.2", "1.2.0", "1.2.1"),
        ("~> 1.2", "1.9.0", "2.0.0"),
        ("~>1.2.3", "1.2.9", "1.3.0"),
        (">= v1, != 1.5.0, < 2", "1.4.0", "1.5.0"),
        ("= 1.0.0-rc1", "1.0.0-rc1", "1.0.0"),
    ] {
        let parsed: VersionConstraints = constraints.parse().unwrap();
        assert!(parsed.allows(&allowed.parse().unwrap()), "{constraints}");
        assert!(!parsed.allows(&refused.parse().unwrap()), "{constraints}");
    }
    for invalid in ["", "latest", "=> 1", "1.x", "1,", "1.0-"] {
        assert!(invalid.parse::<VersionConstraints>().is_err(), "{invalid}");
    }
}
