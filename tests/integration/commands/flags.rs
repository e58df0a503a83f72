//! Flag syntax, help and the standard streams.

use serde_json::json;

use crate::support::Sandbox;

const ECHO: &str = r#"
variable "a" { default = "default" }
output "a" { value = var.a }
"#;

fn planned(sandbox: &Sandbox, arguments: &str) -> serde_json::Value {
    sandbox.plan_json(arguments)["variables"]["a"]["value"].clone()
}

#[test]
fn flags_are_spelled_as_in_go() {
    let sandbox = Sandbox::with_config(ECHO);
    assert_eq!(
        planned(
            &sandbox,
            "--var a=1 -var=a=-x=y -lock=0 --refresh -parallelism 2"
        ),
        json!("-x=y")
    );
    sandbox.run("plan -detailed-exitcode=true").exits(2);
    sandbox.ok("plan -detailed-exitcode -detailed-exitcode=false");
    sandbox
        .fails("plan -refresh=maybe")
        .stderr_has("true or false");
    sandbox.fails("plan -var").stderr_has("-var needs a value");
    sandbox.fails("plan stray").stderr_has("stray");
}

#[test]
fn slips_get_a_suggestion() {
    let sandbox = Sandbox::new();
    sandbox
        .fails("paln")
        .stderr_has("Did you mean `planwalk plan`?");
    sandbox
        .fails("state lsit")
        .stderr_has("Did you mean `planwalk state list`?");
    sandbox
        .fails("apply -auto-aprove")
        .stderr_has("Did you mean -auto-approve?");
    sandbox
        .fails("plan -chdir=x")
        .stderr_has("before the command");
    sandbox
        .fails("login")
        .stderr_has("does not support the `login` command");
    sandbox
        .fails("test -cloud-run=x")
        .stderr_has("does not support the -cloud-run option");
}

#[test]
fn typed_flags_beat_those_of_the_environment() {
    let mut sandbox = Sandbox::with_config(ECHO);
    sandbox
        .env("TF_CLI_ARGS_plan", "-var 'a=two words'")
        .env("TF_CLI_ARGS_apply", "-nonsense");
    assert_eq!(planned(&sandbox, ""), json!("two words"));
    assert_eq!(planned(&sandbox, "-var a=typed"), json!("typed"));
    sandbox.env("TF_CLI_ARGS_state_list", "-nonsense");
    sandbox
        .fails("state list")
        .stderr_has("no option -nonsense");
    sandbox.env("TF_CLI_ARGS", "'open");
    sandbox.fails("plan").stderr_has("Cannot read TF_CLI_ARGS");
}

#[test]
fn chdir_leaves_only_path_cwd_behind() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "inner/main.tf",
        r#"output "at" { value = "${basename(path.cwd)} ${basename(abspath("."))}" }"#,
    );
    sandbox.ok("-chdir=inner apply -auto-approve");
    assert_eq!(
        sandbox.ok("-chdir=inner output -raw at").stdout,
        "work inner"
    );
    sandbox.fails("-chdir=absent output").stderr_has("absent");
}

#[test]
fn without_a_terminal_no_command_means_help() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "a" {}"#);
    sandbox.ok("").stdout_has("Usage: planwalk");
    sandbox.fails("-auto-approve");
    assert!(!sandbox.path("terraform.tfstate").exists());
}

/// The help of a command and of all that it lists.
fn help_pages(sandbox: &Sandbox, command: &str) -> Vec<(String, String)> {
    let page = sandbox.ok(&format!("{command} -help")).stdout;
    let listed = page
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let mut pages: Vec<_> = names
        .flat_map(|name| help_pages(sandbox, &format!("{command} {name}")))
        .collect();
    pages.push((command.to_owned(), page));
    pages
}

#[test]
fn every_command_has_an_example_whose_flags_exist() {
    let sandbox = Sandbox::new();
    let pages = help_pages(&sandbox, "");
    assert!(pages.len() > 30);
    for (command, page) in pages {
        let examples = page
            .split_once("Examples:\n")
            .unwrap_or_else(|| panic!("no example for{command}"))
            .1;
        assert!(
            examples.contains(&format!("planwalk{command}")),
            "no example for{command}"
        );
        for example in examples.lines() {
            let line = example.split(['|', '>', '#']).next().unwrap();
            sandbox.ok(&format!(
                "{} -help",
                line.trim().strip_prefix("planwalk").unwrap()
            ));
        }
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        Sandbox::new()
            .ok(&format!("completions {shell}"))
            .stdout_has("force-unlock")
            .stdout_has("auto-approve");
    }
}

#[test]
fn the_man_page_has_the_commands_their_options_and_examples() {
    Sandbox::new()
        .ok("manual")
        .stdout_has(".TH PLANWALK 1")
        .stdout_has(".SS \"planwalk state mv\"")
        .stdout_has(r"\fB\-auto\-approve\fR")
        .stdout_has(r"planwalk manual | man \-l \-");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ended = Sandbox::new()
        .command("metadata functions -json")
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!(
        (ended.status.code(), &ended.stderr[..]),
        (Some(0), &b""[..])
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_a_failure() {
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    let ended = Sandbox::new()
        .command("version")
        .stdout(full)
        .output()
        .unwrap();
    assert_eq!(ended.status.code(), Some(1));
}

#[test]
fn colour_needs_a_terminal_or_a_request() {
    let mut sandbox = Sandbox::with_config("nonsense {}");
    sandbox.fails("validate").never_says("\x1b[");
    sandbox.env("CLICOLOR_FORCE", "1");
    sandbox.fails("validate").stderr_has("\x1b[");
    sandbox.fails("validate -no-color").never_says("\x1b[");
}
