//! Choosing the registry of a source without a host, and the notice about Terraform's.

use super::mirrors::add_packed;
use super::registry_server::{Registry, Signer};
use super::{LOCK, configure, offline, requiring};
use crate::support::Sandbox;

const VARIABLE: &str = "PLANWALK_DEFAULT_REGISTRY";
const NOTICE: &str = "terms of use";

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_variable_wins_over_the_setting_which_wins_over_the_directory() {
    let config = requiring(&[("acme/widget", "")]) + "module \"m\" { source = \"acme/net/any\" }";
    let mut sandbox = offline(&config);
    let mut registry = Registry::start(&mut sandbox);
    registry.signer = Some(Signer::generate());
    registry.add_dummy("widget", "1.0.0");
    registry.add_module("net", "1.0.0", &[("main.tf", "")]);
    let setting = "default_registry = \"registry.terraform.io\"\n";
    configure(&mut sandbox, &(registry.host_block() + setting));
    let first = sandbox
        .ok("init")
        .stdout_has("registry.terraform.io/acme/widget 1.0.0")
        .stdout_has("fetched registry.terraform.io/acme/net/any");
    assert_eq!(first.stdout.matches(NOTICE).count(), 1);
    sandbox.ok("init -upgrade").never_says(NOTICE);

    registry.add_dummy("widget", "2.0.0");
    sandbox.env(VARIABLE, "registry.opentofu.org");
    sandbox.fails("validate").stderr_has("planwalk init");
    sandbox
        .ok("init")
        .stdout_has("registry.opentofu.org/acme/widget 1.0.0");
    assert!(!sandbox.read(LOCK).contains("registry.terraform.io/"));
    sandbox
        .ok("get -update")
        .stdout_has("fetched registry.opentofu.org/acme/net/any");

    sandbox
        .env(VARIABLE, "example.test")
        .fails("init")
        .stderr_has(VARIABLE);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_programs_name_picks_the_registry_of_a_new_directory() {
    let config = requiring(&[("acme/widget", "")]) + "module \"m\" { source = \"acme/net/any\" }";
    for (name, other, host) in [
        ("terraform", "tofu", "registry.terraform.io"),
        ("tofu", "terraform", "registry.opentofu.org"),
    ] {
        let mut sandbox = offline(&config);
        let mut registry = Registry::start(&mut sandbox);
        registry.signer = Some(Signer::generate());
        registry.add_dummy("widget", "1.0.0");
        registry.add_module("net", "1.0.0", &[("main.tf", "")]);
        for name in [name, other] {
            Sandbox::finish(&mut sandbox.command_named(name, "init")).exits(0);
            assert!(sandbox.read(LOCK).contains(&format!("{host}/acme/widget")));
            let modules = sandbox.read(".terraform/modules/modules.json");
            assert!(modules.contains(&format!("{host}/acme/net/any")));
        }
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn only_a_download_from_terraforms_registry_brings_the_notice() {
    for (host, is_mirrored, is_shown) in [
        ("registry.terraform.io", false, true),
        ("registry.terraform.io", true, false),
        ("registry.opentofu.org", false, false),
    ] {
        let mut sandbox = offline(&requiring(&[(&format!("{host}/acme/widget"), "")]));
        let mut registry = Registry::start(&mut sandbox);
        registry.signer = Some(Signer::generate());
        registry.add_dummy("widget", "1.0.0");
        if is_mirrored {
            add_packed(&sandbox, "terraform.d/plugins", host, "widget", "1.0.0");
        }
        assert_eq!(sandbox.ok("init").stdout.contains(NOTICE), is_shown);
    }
}
