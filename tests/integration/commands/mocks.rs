//! `test` with providers of its own, mocks and overrides.

use super::test_runs::assert;
use crate::support::{Fake, Sandbox};

fn sandbox(config: &str) -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(config);
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    (sandbox, fake)
}

const OBJECTS: &str = r#"
variable "value" { default = "one" }
data "fake_lookup" "found" { name = "x" }
resource "fake_object" "a" {
  count    = 2
  name     = "a"
  value    = var.value
  token_wo = "secret"
  settings = { size = 1 }
  rule { port = 80 }
}
output "id" { value = fake_object.a[0].id }
"#;

#[test]
fn a_mock_fills_in_what_the_provider_would_compute() {
    let (sandbox, fake) = sandbox(OBJECTS);
    sandbox.write(
        "mocks/shared.tfmock.hcl",
        "mock_data \"fake_lookup\" {\ndefaults = { ids = [upper(\"x\")] }\n}",
    );
    let test = format!(
        r#"
        mock_provider "fake" {{
          source = "./mocks"
          mock_resource "fake_object" {{
            defaults = {{ output = 5, name = "ignored", rule = {{ id = "rule" }} }}
          }}
        }}
        run "create" {{
          {}
          {}
        }}
        run "update" {{
          variables {{ value = "two" }}
          {}
        }}
        "#,
        assert(
            r#"fake_object.a[0].output == "5" && fake_object.a[0].name == "a" && one(fake_object.a[0].rule).id == "rule""#
        ),
        assert(
            r#"length(output.id) == 8 && output.id != fake_object.a[1].id && one(data.fake_lookup.found.ids) == "X""#
        ),
        assert(r#"output.id == run.create.id && fake_object.a[0].value == "two""#),
    );
    sandbox.write("a.tftest.hcl", test);
    sandbox.ok("test").stdout_has("2 passed");
    assert_eq!(fake.take_changes(), [""; 0]);
    assert!(!fake.calls().iter().any(|call| call.contains("configure")));
}

#[test]
fn mocked_values_are_known_in_a_plan_only_on_request() {
    let (sandbox, _fake) = sandbox(OBJECTS);
    let planned = format!(
        "run \"p\" {{\ncommand = plan\n{}\n}}\nrun \"a\" {{}}",
        assert("length(output.id) == 8")
    );
    sandbox.write(
        "a.tftest.hcl",
        format!("mock_provider \"fake\" {{}}\n{planned}"),
    );
    sandbox.fails("test").stderr_has("Unknown condition value");
    sandbox.write(
        "a.tftest.hcl",
        format!("mock_provider \"fake\" {{ override_during = plan }}\n{planned}"),
    );
    sandbox.ok("test").stdout_has("2 passed");
}

#[test]
fn the_most_particular_override_wins() {
    let (sandbox, fake) = sandbox(OBJECTS);
    let with_id = |target: &str, id: &str| {
        format!("override_resource {{\ntarget = {target}\nvalues = {{ id = {id} }}\n}}\n")
    };
    let test = [
        with_id("fake_object.a", "\"file\""),
        with_id("fake_object.a[1]", "\"instance\""),
        with_id("fake_object.absent", "1"),
        format!(
            "run \"a\" {{\n{}{}\n}}",
            with_id("fake_object.a", "\"run\""),
            assert(r#"fake_object.a[*].id == ["run", "instance"]"#)
        ),
    ];
    sandbox.write("a.tftest.hcl", test.concat());
    sandbox
        .ok("test")
        .stderr_has("does not declare fake_object.absent");
    assert_eq!(fake.take_changes(), [""; 0]);
    sandbox.write(
        "a.tftest.hcl",
        with_id("fake_object.a", "[]") + "run \"a\" {}",
    );
    sandbox
        .fails("test")
        .stderr_has("A mocked value does not fit")
        .never_says("left objects behind");
}

#[test]
fn a_test_file_configures_the_aliases_that_a_module_expects() {
    let (sandbox, fake) = sandbox(
        r#"
        terraform {
          required_providers {
            fake = { configuration_aliases = [fake.far] }
          }
        }
        resource "fake_object" "a" {
          provider = fake.far
          name     = "a"
        }
        "#,
    );
    sandbox
        .fails("plan")
        .stderr_has("Provider configuration not present");
    sandbox.write(
        "a.tftest.hcl",
        r#"
        variables { where = "north" }
        provider "fake" { region = "${var.where}-1" }
        run "a" { providers = { fake.far = fake } }
        "#,
    );
    sandbox.ok("test");
    assert!(
        fake.calls()
            .iter()
            .any(|call| call.contains("configure north-1"))
    );
    assert_eq!(fake.take_changes(), ["create a", "delete a"]);
}
