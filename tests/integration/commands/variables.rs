//! Where the root module's variables get their values.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn files_and_assignments_win_in_the_order_given() {
    let mut sandbox = Sandbox::with_config("variable \"a\" {}");
    let mut expect = |file: &str, content: &str, arguments: &str, value: &str| {
        sandbox.env("TF_VAR_a", "environment").write(file, content);
        assert_eq!(
            sandbox.plan_json(arguments)["variables"]["a"]["value"],
            json!(value)
        );
    };
    expect("named.tfvars", "a = \"named\"", "", "environment");
    expect("terraform.tfvars", "a = \"plain\"", "", "plain");
    expect(
        "terraform.tfvars.json",
        r#"{"a": "${json}"}"#,
        "",
        "${json}",
    );
    expect("a.auto.tfvars", "\u{feff}a = \"auto\"\r\n", "", "auto");
    expect(
        "other.txt",
        "",
        "-var a=flag -var-file=named.tfvars",
        "named",
    );
    expect(
        "other.txt",
        "",
        "-var-file=named.tfvars -var a=flag",
        "flag",
    );
}

#[test]
fn faulty_sources_stop_the_command() {
    let sandbox = Sandbox::with_config("variable \"size\" { default = 1 }");
    sandbox
        .fails("plan -var-file=absent.tfvars")
        .stderr_has("absent.tfvars");
    sandbox
        .fails("plan -var hunter2")
        .stderr_has("no equals sign")
        .never_says("hunter2");
    sandbox
        .fails("plan -var sise=2")
        .stderr_has("Did you mean \"size\"?");
    sandbox.write("terraform.tfvars", "sise = \"hunter2\"");
    sandbox
        .ok("plan")
        .stdout_has("Warning: Value for undeclared variable")
        .never_says("hunter2");
    sandbox.write("terraform.tfvars", "variable \"size\" {}");
    sandbox
        .fails("plan")
        .stderr_has("Declare the variable in a .tf file");
}

#[test]
fn missing_values_are_asked_for_before_the_approval() {
    let mut sandbox = Sandbox::with_config(
        r#"
        variable "name" { description = "Who to greet." }
        variable "ports" { type = list(number) }
        output "all" { value = [var.name, var.ports] }
        "#,
    );
    sandbox
        .run_with_input("apply", "Ada\r\n[1, 2]\nyes\n")
        .exits(0)
        .stdout_has("Who to greet.");
    assert_eq!(
        sandbox.ok("output -json all").json(),
        json!(["Ada", [1, 2]])
    );
    sandbox
        .fails("plan")
        .stderr_has("No value for required variable");
    sandbox
        .run_with_input("plan -input=false", "Ada\n[]\n")
        .exits(1)
        .never_says("Enter a value");
    sandbox.env("TF_INPUT", "0");
    sandbox
        .run_with_input("plan", "Ada\n[]\n")
        .exits(1)
        .never_says("Enter a value");
}

#[test]
fn a_malformed_secret_is_not_shown() {
    let sandbox =
        Sandbox::with_config("variable \"keys\" {\n type = list(string)\n sensitive = true\n}");
    sandbox
        .fails("plan -var 'keys=[\"hunter2\"'")
        .stderr_has("keys")
        .never_says("hunter2");
    for file in ["keys = [hunter2]", "keys = \"hunter2\""] {
        sandbox.write("terraform.tfvars", file);
        sandbox
            .fails("plan")
            .stderr_has("keys")
            .never_says("hunter2");
    }
}

#[test]
fn no_diagnostic_quotes_a_variables_file() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "password" { sensitive = true }
        variable "size" {
          type = number
          validation {
            condition     = var.size < 5
            error_message = "Too large."
          }
        }"#,
    );
    for (name, text) in [
        ("a.json", r#"{"password":"hunter2","size":"large"}"#),
        ("a.json", r#"{"password":"hunter2","size":9}"#),
        ("a.json", r#"{"password":"hunter2","size":1,}"#),
        ("a.json", r#"{"password":"hunter2","password":"hunter2"}"#),
        (
            "a.tfvars",
            "\u{feff}size = \"large\" # hunter2\npassword = 1",
        ),
        ("a.tfvars", "password = hunter2\nsize = 1"),
        ("a.txt", "password = \"hunter2"),
        ("a.txt", "password = my hunter2"),
        ("a.txt", "password = <<hunter2\n"),
        ("a.txt", "password \"hunter2\" {}"),
    ] {
        sandbox.write(name, text);
        let plan = format!("plan -input=false -var-file={name}");
        sandbox
            .fails(&plan)
            .stderr_has(&format!("{name}:1"))
            .never_says("hunter2");
        sandbox
            .fails(&format!("{plan} -json"))
            .stdout_has(&format!(r#""filename":"{name}""#))
            .never_says("hunter2");
    }
    sandbox.write("a.tfvars", "password = 1\nsize = 9");
    sandbox
        .fails("plan -var-file=a.tfvars")
        .stderr_has("var.size is 9");
}

#[test]
fn a_very_long_line_is_not_quoted() {
    let sandbox = Sandbox::with_config(&format!(
        "locals {{ a = [\"{}\", local.b] }}",
        "filler".repeat(2000)
    ));
    sandbox
        .fails("validate")
        .stderr_has("main.tf:1:12019")
        .never_says("filler");
}

#[test]
fn no_diagnostic_quotes_other_texts_that_give_values() {
    let mut sandbox = Sandbox::with_config("variable \"keys\" { type = list(string) }");
    sandbox
        .fails("plan -var 'keys=[\"hunter2\" 1]'")
        .never_says("hunter2");
    sandbox.env("TF_VAR_keys", "[\"hunter2\", other]");
    sandbox.fails("plan").never_says("hunter2");

    let broken = "path = \"hunter2\" 1";
    sandbox.write("a.tfvars", broken);
    let formatted = sandbox.run("fmt").exits(2);
    formatted.stderr_has("a.tfvars:1").never_says("hunter2");
    sandbox
        .run_with_input("fmt -", broken)
        .never_says("hunter2");

    sandbox.write("main.tf", "terraform {\n backend \"local\" {}\n}");
    for text in [broken, "token = \"hunter2\"", "path = [\"hunter2\"]"] {
        sandbox
            .write("backend.hcl", text)
            .fails("init -backend-config=backend.hcl")
            .stderr_has("backend.hcl:1")
            .never_says("hunter2");
    }
}
