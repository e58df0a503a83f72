//! Reading the CLI configuration.

use std::os::unix::fs::PermissionsExt;

use planwalk_lang::diag::Diagnostics;

use super::Settings;
use crate::test_support::TestProject;

fn load(home: &TestProject, variables: &[(&str, &str)]) -> (Settings, Diagnostics) {
    let mut diagnostics = Diagnostics::new();
    let settings = Settings::load(&home.environment(variables), home.dir(), &mut diagnostics);
    (settings, diagnostics)
}

#[test]
fn tokens_come_from_variables_then_the_file_then_the_login_file_then_the_helper() {
    let home = TestProject::new();
    home.write(
        ".terraform.d/credentials.tfrc.json",
        r#"{"credentials": {"a.test": {"token": "login"}, "b.test": {"token": "login"}}}"#,
    );
    home.write(
        ".terraformrc",
        "\u{feff}# saved on Windows\r\ncredentials \"B.test:443\" {\r\n  token = \"file\" // why\r\n}\r\n\
         /* and */ credentials \"c-d.test\" { token = \"file\" }\r\ndisable_checkpoint = true\r\n\
         credentials_helper \"vault\" { args = [\"from\"] }",
    );
    let helper = ".terraform.d/plugins/terraform-credentials-vault";
    home.write("helper.sh", "echo \"{\\\"token\\\": \\\"$*\\\"}\"\n");
    std::fs::create_dir_all(home.path(".terraform.d/plugins")).unwrap();
    // Written by a child: a file that we hold open while another test forks cannot be run.
    let mut shell = home.environment(&[]).command("sh");
    shell.args(["-c", "(echo '#!/bin/sh'; cat helper.sh) > $0", helper]);
    assert!(shell.status().unwrap().success());
    std::fs::set_permissions(home.path(helper), PermissionsExt::from_mode(0o755)).unwrap();

    let (settings, diagnostics) = load(&home, &[("TF_TOKEN_c__d_test", "variable")]);
    assert_eq!(diagnostics.to_string(), "");
    let tokens = ["a.test", "b.test", "c-d.test", "e.test"]
        .map(|host| settings.credentials.token(host).unwrap().unwrap());
    assert_eq!(tokens, ["login", "file", "variable", "from get e.test"]);
}

#[test]
fn the_named_file_wins_over_tofurc_which_wins_over_terraformrc() {
    let home = TestProject::new();
    let cache = |variables: &[(&str, &str)]| load(&home, variables).0.plugin_cache.unwrap();
    home.write(".terraformrc", "plugin_cache_dir = \"$HOME/terraform\"");
    assert_eq!(cache(&[]), home.path("terraform"));
    home.write(".tofurc", "plugin_cache_dir = \"${HOME}/tofu\"");
    assert_eq!(cache(&[]), home.path("tofu"));
    home.write("named.json", r#"{"plugin_cache_dir": "/named"}"#);
    assert_eq!(
        cache(&[("TF_CLI_CONFIG_FILE", "named.json")]),
        home.path("/named")
    );
    assert_eq!(
        cache(&[("TF_PLUGIN_CACHE_DIR", "variable")]),
        home.path("variable")
    );
}

#[test]
fn a_fault_is_named_without_quoting_the_file() {
    let home = TestProject::new();
    for (text, cause) in [
        ("\ncredentials \"a.test\" { token = \"s3cret }", "line 2"),
        ("credentials \"a.test\" { token = \"s3cret\"", "`}`"),
        (
            "provider_installation { filesystem_mirror {} }",
            "needs a `path`",
        ),
        ("provider_installation { tape {} }", "\"tape\" is not"),
        (
            "provider_installation { direct { include = [\"a\"] } }",
            "not a provider address",
        ),
        (
            "provider_installation { network_mirror { url = \"http://a.test/\" } }",
            "https://",
        ),
        (&"a { ".repeat(10_000), "nesting"),
    ] {
        let message = load(home.write(".terraformrc", text), &[]).1.to_string();
        assert!(
            message.contains(cause) && !message.contains("s3cret"),
            "{message}"
        );
    }
}
