//! The module tree: sources, providers and snapshots.

use crate::addr::ConfigResource;
use crate::config::{self, Config, VersionConstraints};
use crate::diag::Diagnostics;
use crate::test_support::Project;

fn load(project: &Project) -> Config {
    let mut diagnostics = Diagnostics::new();
    project
        .load(&mut diagnostics)
        .unwrap_or_else(|_| panic!("{diagnostics}"))
}

fn provider_of(config: &Config, address: &str) -> String {
    let address: ConfigResource = address.parse().unwrap();
    let node = config.module(&address.module).unwrap();
    node.provider_config(config.resource(&address).unwrap())
        .to_string()
}

#[test]
fn providers_are_inherited_passed_and_kept_in_a_snapshot() {
    let project = Project::with_config(
        r#"
        provider "aws" { alias = "east" }
        module "plain" { source = "./middle" }
        module "east" {
          source    = "./middle"
          providers = { aws = aws.east }
        }
        "#,
    );
    project.write("middle/main.tf", r#"module "leaf" { source = "../leaf" }"#);
    project.write(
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
    let loaded = load(&project);
    std::fs::remove_dir_all(project.path("leaf")).unwrap();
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
