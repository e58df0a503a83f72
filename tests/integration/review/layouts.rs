//! Which layout is chosen, and what a guard finds in our own.

use crate::support::Sandbox;

const KEEP: &str = r#"
variable "keep" { type = set(string) }
variable "rev" { default = 1 }
resource "terraform_data" "db" {
  for_each         = var.keep
  triggers_replace = var.rev
}
output "rev" { value = var.rev }
"#;

fn is_terraform_layout(stdout: &str) -> bool {
    stdout.contains(r#"+ resource "terraform_data" "a" {"#)
}

#[test]
fn the_option_wins_over_the_variable_which_wins_over_the_name_and_no_color() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "a" {}"#);
    #[rustfmt::skip]
    let table = [
        ("planwalk",  "",                          "",          false),
        ("planwalk",  "-no-color",                 "",          true),
        ("planwalk",  "-layout=terraform",         "",          true),
        ("planwalk",  "",                          "terraform", true),
        ("terraform", "",                          "",          true),
        ("tofu",      "",                          "",          true),
        ("planwalk",  "-no-color -layout=review",  "",          false),
        ("planwalk",  "-layout review",            "terraform", false),
        ("terraform", "-no-color",                 "review",    false),
    ];
    for (name, options, variable, expected) in table {
        let mut command = sandbox.command_named(name, &format!("plan {options}"));
        command
            .env("PLANWALK_LAYOUT", variable)
            .env("NO_COLOR", "1");
        let output = Sandbox::finish(&mut command).exits(0);
        assert_eq!(is_terraform_layout(&output.stdout), expected, "{output}");
    }
}

#[test]
fn an_unknown_layout_is_an_error() {
    let mut sandbox = Sandbox::new();
    sandbox.fails("version -layout=tf").stderr_has("terraform");
    sandbox.env("PLANWALK_LAYOUT", "tf");
    sandbox.fails("version").stderr_has("PLANWALK_LAYOUT");
}

#[test]
fn every_destroy_and_replacement_has_its_header_however_much_is_folded() {
    let sandbox = Sandbox::with_config(KEEP);
    let keys = |count| serde_json::json!((0..count).collect::<Vec<_>>());
    sandbox.ok(&format!("apply -auto-approve -var keep={}", keys(60)));
    let plan = sandbox.ok(&format!("plan -var rev=2 -var keep={}", keys(30)));
    let lines: Vec<_> = plan.stdout.lines().collect();
    for key in 0..60 {
        let fate = if key < 30 {
            "must be replaced"
        } else {
            "will be destroyed"
        };
        let header = format!("  # terraform_data.db[\"{key}\"] {fate}");
        assert!(lines.contains(&header.as_str()), "{header}\n{plan}");
    }
    let place = |line| lines.iter().position(|own| *own == line).unwrap();
    let order = [
        "  - destroy",
        "Terraform will perform the following actions:",
        "Plan: 30 to add, 0 to change, 60 to destroy.",
        "Changes to Outputs:",
    ];
    assert!(order.map(place).is_sorted(), "{plan}");
}

#[test]
fn plans_that_fold_alike_still_print_different_text() {
    let sandbox = Sandbox::new();
    let plan = |odd_one: usize| {
        let config = format!(
            r#"resource "terraform_data" "a" {{
                 for_each = toset([for n in range(400) : "${{md5(n)}}${{n == {odd_one} ? "x" : ""}}"])
               }}"#
        );
        sandbox.write("main.tf", config).ok("plan").stdout
    };
    assert_eq!(plan(1), plan(1));
    assert_ne!(plan(1), plan(2));
}

#[test]
fn a_secret_counts_in_the_digest_only_with_the_states_lineage() {
    let config = r#"
        variable "password" { sensitive = true }
        resource "terraform_data" "a" { triggers_replace = var.password }"#;
    let plan = |sandbox: &Sandbox, password| {
        let output = sandbox.ok(&format!("plan -var password={password}"));
        output.never_says(password).stdout
    };
    let sandbox = Sandbox::with_config(config);
    assert_eq!(plan(&sandbox, "hunter-1"), plan(&sandbox, "hunter-2"));

    sandbox.ok("apply -auto-approve -var password=hunter-0");
    let first = plan(&sandbox, "hunter-1");
    assert_eq!(first, plan(&sandbox, "hunter-1"));
    assert_ne!(first, plan(&sandbox, "hunter-2"));

    let mut state = sandbox.state();
    state["lineage"] = "another".into();
    sandbox.write("terraform.tfstate", state.to_string());
    assert_ne!(first, plan(&sandbox, "hunter-1"));
}
