//! The lock file, and the checks of installed packages against it.

use planwalk_remote::install::providers::host_platform;

use super::mirrors::add_packed;
use super::{LOCK, offline, requiring};
use crate::support::Sandbox;

fn with_mirror(constraint: &str) -> Sandbox {
    let mut sandbox = offline(&requiring(&[("acme/widget", constraint)]));
    add_packed(&sandbox, "m", "registry.terraform.io", "widget", "3.3.0");
    sandbox.add_mirror(sandbox.path("m"));
    sandbox
}

#[test]
fn constraints_from_all_modules_are_recorded_as_terraform_spells_them() {
    let sandbox = with_mirror(">= 3.1, != 3.2.0, < 4, ~> 3, ~>3.1, 3.3.0");
    sandbox.write(
        "child/main.tf",
        requiring(&[("acme/widget", "<= 5.0.0, > 1, >=3.1.0, ~> 3.3.0, =3.3")]),
    );
    sandbox.write("call.tf", "module \"child\" { source = \"./child\" }");
    sandbox.ok("init");
    let recorded =
        "> 1.0.0, ~> 3.0, >= 3.1.0, ~> 3.1, != 3.2.0, 3.3.0, ~> 3.3.0, < 4.0.0, <= 5.0.0";
    assert!(
        sandbox
            .read(LOCK)
            .contains(&format!("constraints = \"{recorded}\""))
    );
    sandbox.ok("providers").stdout_has(
        "└── module.child\n    └── provider[registry.terraform.io/acme/widget] > 1.0.0,",
    );
}

#[test]
fn readonly_never_writes() {
    let sandbox = with_mirror("");
    sandbox
        .fails("init -lockfile=readonly")
        .stderr_has("out of date");
    assert!(!sandbox.path(LOCK).exists());
    sandbox.ok("init");
    let lock = sandbox.read(LOCK);
    sandbox.write("main.tf", requiring(&[("acme/widget", "~> 3.0")]));
    sandbox
        .ok("init -lockfile=readonly")
        .stderr_has("was not updated");
    sandbox.fails("init -lockfile=readonly -upgrade");
    sandbox.write("main.tf", "");
    sandbox
        .fails("init -lockfile=readonly")
        .stderr_has("no longer needed");
    assert_eq!(sandbox.read(LOCK), lock);
    sandbox.ok("init");
    assert!(!sandbox.read(LOCK).contains("widget"));
}

#[test]
fn a_file_saved_on_windows_is_read_and_left_alone() {
    let sandbox = with_mirror("");
    sandbox.ok("init");
    let saved = format!(
        "\u{feff}{}",
        sandbox.read(LOCK).trim_end().replace('\n', "\r\n")
    );
    sandbox
        .write(LOCK, &saved)
        .ok("init")
        .stdout_has("already installed");
    assert_eq!(sandbox.read(LOCK), saved);
}

#[test]
fn a_damaged_file_is_an_error_that_shows_the_place() {
    let sandbox = with_mirror("");
    for text in [
        "<<<<<<< HEAD\n",
        "provider \"widget\" {}\n",
        "provider \"a.b/c/d\" { version = \"new\" }\n",
    ] {
        sandbox
            .write(LOCK, text)
            .fails("init")
            .stderr_has(".terraform.lock.hcl");
        assert_eq!(sandbox.read(LOCK), text);
    }
}

#[test]
fn an_altered_package_is_refused_and_init_restores_it() {
    let sandbox = with_mirror("");
    sandbox.ok("init");
    let package = format!(
        ".terraform/providers/registry.terraform.io/acme/widget/3.3.0/{}",
        host_platform()
    );
    sandbox
        .write(format!("{package}/extra"), "")
        .fails("plan")
        .stderr_has("cannot be trusted");
    sandbox.ok("init");
    assert!(!sandbox.path(format!("{package}/extra")).exists());
}
