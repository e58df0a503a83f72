//! Loading opens files in the given directory, and shows them by their relative names.

use std::path::Path;

use crate::addr::Provider;
use crate::config::{self, InputArgument, Installed, LoadOptions, RawInputs};
use crate::diag::{Code, Diagnostics};
use crate::syntax::ParseCache;
use crate::system::Environment;
use crate::test_support::Project;

fn errors(project: &Project) -> Diagnostics {
    let mut diagnostics = Diagnostics::new();
    assert!(project.load(&mut diagnostics).is_err());
    diagnostics
}

#[test]
fn an_installed_module_is_found_and_named_relatively() {
    let project = Project::with_config(r#"module "m" { source = "example.test/a/b/c" }"#);
    assert!(errors(&project).has_code(Code::NeedsInit));
    project.write(".terraform/modules/m/main.tf", "");
    project.write(
        ".terraform/modules/modules.json",
        r#"{"Modules": [{"Key": "m", "Source": "example.test/a/b/c", "Dir": ".terraform/modules/m"}]}"#,
    );
    let config = project.load(&mut Diagnostics::new()).unwrap();
    assert_eq!(
        Vec::from_iter(config.snapshot.dirs.keys()),
        [".", ".terraform/modules/m"]
    );
}

#[test]
fn syntax_errors_bring_no_other_errors() {
    let project = Project::with_config("variable \"a\" {\n  default = \n}\nlocals {\n  b = (\n}\n");
    project.write("other.tf", "output \"a\" { value = var.a }");
    project.write("override.tf", "variable \"a\" { default = 1 }");
    let errors = errors(&project);
    let places = errors.iter().map(|error| error.span.unwrap().to_string());
    assert_eq!(Vec::from_iter(places), ["main.tf:2", "main.tf:6"]);
}

#[test]
fn inputs_come_from_the_environment() {
    let project =
        Project::with_config("variable a {}\nvariable b {}\nvariable c {}\nvariable d {}\n");
    project.write("terraform.tfvars", "b = 2");
    project.write("named.tfvars", "c = 3");
    let environment = Environment::new(project.path(""), [("TF_VAR_a", "1")]);
    let mut diagnostics = Diagnostics::new();
    let config = project.load(&mut diagnostics).unwrap();
    let inputs = RawInputs::collect(
        &environment,
        &[InputArgument::File("named.tfvars".into())],
        &mut diagnostics,
    );
    let values = inputs.declared_values(config.root(), &mut diagnostics);
    assert_eq!(values["a"].value, "1".into());
    assert_eq!(values["b"].span.unwrap().to_string(), "terraform.tfvars:1");
    assert_eq!(values["c"].span.unwrap().to_string(), "named.tfvars:1");
    config::report_missing(&values, config.root(), &mut diagnostics);
    assert_eq!(
        Vec::from_iter(diagnostics.iter().map(|error| error.code)),
        [Code::MissingVariable]
    );
}

#[test]
fn a_second_load_parses_only_the_edit() {
    let project = Project::with_config("");
    let environment = &project.environment();
    let options = LoadOptions {
        environment,
        dir: Path::new("."),
        host: &|_, _| Provider::OPENTOFU_HOST,
        inputs: &RawInputs::default(),
        ignored_file: None,
        shared: None,
    };
    let mut installed = Installed::new(environment, Path::new(".terraform"));
    let mut cache = ParseCache::default();
    for (text, line, parsed) in [
        ("variable a {}\n", 1, 1),
        ("variable b {}\nvariable a {}\n", 2, 2),
    ] {
        project.write("main.tf", text);
        let config = config::load_cached(
            &options,
            &mut installed,
            &mut cache,
            &mut Diagnostics::new(),
        )
        .unwrap();
        assert_eq!(
            config.root().variables["a"].span.start_position().line,
            line
        );
        assert_eq!(cache.parsed_items(), parsed);
    }
}
