//! Real providers in the loopback registry, installed by planwalk, Terraform and OpenTofu in turn.

use planwalk_remote::install::providers::host_platform;

use super::registry_server::{Registry, Signer};
use super::{LOCK, offline, requiring, zip};
use crate::support::{Sandbox, tools};

fn publish_real(registry: &mut Registry, name: &str) {
    let only_entry = |directory: std::path::PathBuf| {
        directory
            .read_dir()
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
    };
    let release = only_entry(
        tools::provider_mirror()
            .join("registry.terraform.io/hashicorp")
            .join(name),
    );
    let program = only_entry(release.join(host_platform()));
    let package = zip(&[
        (
            program.file_name().unwrap().to_str().unwrap(),
            &std::fs::read(&program).unwrap(),
        ),
        (
            "docs/NOTICE",
            b"A second file, so that the order of the listing matters.",
        ),
    ]);
    registry.add_provider(
        name,
        release.file_name().unwrap().to_str().unwrap(),
        package,
    );
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_registry_module_and_two_providers_install_and_apply_and_the_peers_agree() {
    let mut sandbox = offline("");
    let mut registry = Registry::start(&mut sandbox);
    registry.signer = Some(Signer::generate());
    publish_real(&mut registry, "null");
    publish_real(&mut registry, "random");
    let host = registry.server.host.clone();
    let module = requiring(&[(&format!("{host}/acme/random"), ">= 3, != 3.0.1")])
        + "resource \"random_pet\" \"this\" {}\noutput \"name\" { value = random_pet.this.id }\n";
    registry.add_module("names", "1.4.0", &[("main.tf", &module)]);
    sandbox.write(
        "providers.tf",
        requiring(&[
            (&format!("{host}/acme/null"), "~> 3.0"),
            (&format!("{host}/acme/random"), "~> 3"),
        ]),
    );
    sandbox.write(
        "main.tf",
        format!(
            "module \"names\" {{\n  source = \"{host}/acme/names/any\"\n  version = \"~> 1.0\"\n}}\n\
             resource \"null_resource\" \"a\" {{ triggers = {{ name = module.names.name }} }}\n"
        ),
    );
    let forget_installed = || std::fs::remove_dir_all(sandbox.path(".terraform")).unwrap();
    let entries = || sandbox.read(LOCK).split_once("\n\n").unwrap().1.to_owned();

    sandbox.ok("init").stdout_has("signed by key");
    sandbox
        .ok("apply -auto-approve")
        .stdout_has("Apply complete!");
    let (our_entries, our_modules) = (entries(), sandbox.read(".terraform/modules/modules.json"));

    // Terraform works in our directory as it is, and installs afresh against our lock file.
    sandbox.terraform("plan -detailed-exitcode").exits(0);
    forget_installed();
    sandbox
        .terraform("init -lockfile=readonly")
        .exits(0)
        .never_says("Warning");

    // Left to itself it writes the same files, and we work in its directory as it is.
    forget_installed();
    std::fs::remove_file(sandbox.path(LOCK)).unwrap();
    sandbox.terraform("init").exits(0).stdout_has("self-signed");
    assert_eq!(entries(), our_entries);
    assert_eq!(sandbox.read(".terraform/modules/modules.json"), our_modules);
    sandbox.ok("plan -detailed-exitcode");

    forget_installed();
    Sandbox::finish(
        sandbox
            .program(tools::require("tofu"))
            .args(["init", "-lockfile=readonly"]),
    )
    .exits(0);
    sandbox
        .ok("destroy -auto-approve")
        .stdout_has("2 destroyed");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn providers_schema_is_what_terraform_prints() {
    let mut sandbox = offline(&requiring(&[("hashicorp/time", ""), ("hashicorp/tls", "")]));
    sandbox.use_real_providers().ok("init");
    assert_eq!(
        sandbox.ok("providers schema -json").json(),
        sandbox.terraform("providers schema -json").json()
    );
}
