//! A bare `planwalk` above several roots.

use super::roots_support::{PLAIN, estate, reading};
use crate::operations::terminal::Terminal;
use crate::support::{Fake, Running, wait_until};

/// Waits until a line of the screen has these words, whatever the gaps between them.
#[track_caller]
fn has_row(terminal: &Terminal, words: &str) {
    wait_until(words, || {
        let squeezed = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
        terminal
            .text()
            .lines()
            .any(|line| squeezed(line).contains(words))
    });
}

#[test]
fn a_row_says_only_what_has_been_checked() {
    let object = |name: &str| format!("resource \"fake_object\" \"a\" {{ name = {name:?} }}");
    let mut sandbox = estate(&[
        ("drifted/main.tf", &object("drifted")),
        ("slow/main.tf", &object("slow")),
    ]);
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init -all");
    sandbox.ok("-chdir=drifted apply -auto-approve");
    let (id, mut changed) = fake.objects().pop_first().unwrap();
    changed["value"] = "by hand".into();
    fake.set_object(&id, &changed);
    sandbox.ok("-chdir=slow apply -auto-approve");
    sandbox.write("wrong/main.tf", "variable \"needed\" {}");
    fake.set_faults(&["read slow wait"]);

    let mut terminal = Terminal::run(&sandbox, "");
    has_row(&terminal, "drifted default just now free ~1 ! 1");
    has_row(&terminal, "slow default just now free … …");
    has_row(&terminal, "wrong default no state free NOT PLANNED ?");
    fake.set_faults(&[]);
    has_row(&terminal, "slow default just now free no changes none");
    terminal
        .types("/not planned\r")
        .sees("No value for required variable");
    assert!(!terminal.text().contains("just now"));
    terminal.types("q").exits(0);
    fake.wait_for_processes_to_end();
}

#[test]
fn the_lock_of_another_run_is_shown_and_not_waited_for() {
    let waiting = r#"resource "terraform_data" "a" {
      provisioner "local-exec" { command = "touch started; while test -e hold; do sleep 0.05; done" }
    }"#;
    let sandbox = estate(&[
        ("busy/main.tf", waiting),
        ("busy/hold", ""),
        ("idle/main.tf", PLAIN),
    ]);
    let mut apply = Running::start(
        sandbox
            .command("-chdir=busy apply -auto-approve")
            .stdout(std::process::Stdio::null()),
    );
    wait_until("the apply has started", || {
        sandbox.path("busy/started").exists()
    });
    let mut terminal = Terminal::run(&sandbox, "");
    terminal
        .sees("LOCKED")
        .sees("for apply since")
        .sees("as of");
    std::fs::remove_file(sandbox.path("busy/hold")).unwrap();
    assert_eq!(apply.exit_code(), Some(0));
    has_row(terminal.types("r"), "busy default just now free no changes");
    terminal.types("q").exits(0);
}

#[test]
fn a_root_is_opened_with_its_workspace_and_the_home_screen_comes_back() {
    let config = format!("variable \"size\" {{}}\noutput \"size\" {{ value = var.size }}\n{PLAIN}");
    let file = "version = 1\n[[workspace]]\nname = 'prod'\ndirectories = ['b']\nvar_files = ['prod.tfvars']";
    let sandbox = estate(&[
        ("a/main.tf", PLAIN),
        ("b/main.tf", &config),
        ("b/prod.tfvars", "size = \"large\""),
        ("planwalk.toml", file),
    ]);
    let mut terminal = Terminal::run(&sandbox, "");
    has_row(&terminal, "b prod no state free +1");
    terminal
        .types("j\r")
        .approves("yes")
        .sees("DONE")
        .types("q");
    has_row(&terminal, "b prod just now free no changes none");
    assert!(
        sandbox
            .read("b/terraform.tfstate.d/prod/terraform.tfstate")
            .contains("large")
    );
    assert!(!sandbox.path("a/terraform.tfstate").exists());

    // A signal ends the whole command, and not only the root's run.
    terminal
        .types("k\r")
        .sees("REVIEW")
        .signal(libc::SIGTERM)
        .exits(1);
}

#[test]
fn a_key_opens_the_review_of_all_roots() {
    let sandbox = estate(&[("a/main.tf", PLAIN), ("b/main.tf", &(reading("a") + PLAIN))]);
    let mut terminal = Terminal::run(&sandbox, "");
    has_row(&terminal, "b default no state free +1");
    terminal.types("a").approves("yes").sees("DONE").types("q");
    has_row(&terminal, "b default just now free no changes none");
    terminal.types("q").exits(0);
}

#[test]
fn without_the_screen_or_inside_a_root_there_is_no_home_screen() {
    let sandbox = estate(&[("a/main.tf", PLAIN), ("a/b/main.tf", PLAIN)]);
    sandbox.ok("").stderr_has("planwalk plan -all");
    sandbox
        .ok("-chdir=a")
        .never_says("planwalk plan -all` plans");
    Terminal::run(&sandbox, "-no-tui")
        .sees("planwalk plan -all")
        .exits(1);
    Terminal::run(&sandbox, "-auto-approve")
        .sees("No configuration files")
        .exits(1);
    Terminal::run(&sandbox, "-chdir=a")
        .sees("REVIEW")
        .types("q")
        .ends();
}

#[test]
fn a_long_name_gives_way_to_the_columns() {
    let name = format!("{}/end/main.tf", "long".repeat(40));
    let sandbox = estate(&[(&name, PLAIN)]);
    let mut terminal = Terminal::run(&sandbox, "");
    has_row(&terminal, "long/end no state free +1 none");
    terminal.sees("DRIFT").types("q").exits(0);
}
