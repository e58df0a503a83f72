//! With `-chdir`, every relative path starts from that directory, and is shown as it was given.

use std::fs;

use super::site;
use super::terminal::Terminal;
use crate::support::{Output, Sandbox, wait_until};

/// Runs a command from the empty home directory.
fn from_home(sandbox: &Sandbox, arguments: &str) -> Output {
    let mut command = sandbox.command(&format!("-chdir=../work {arguments}"));
    Sandbox::finish(command.current_dir(sandbox.outside("home")))
}

#[test]
fn a_provider_starts_in_the_directory() {
    let (sandbox, fake) = site();
    let launcher = fs::read_to_string(fake.launcher()).unwrap();
    let (first_line, rest) = launcher.split_once('\n').unwrap();
    let record = sandbox.outside("started-in");
    fs::write(
        fake.launcher(),
        format!("{first_line}\npwd -P > {record:?}\n{rest}"),
    )
    .unwrap();
    fs::remove_dir_all(sandbox.path(".terraform")).unwrap();
    fs::remove_file(sandbox.path(".terraform.lock.hcl")).unwrap();
    from_home(&sandbox, "init").exits(0);
    _ = fs::remove_file(&record);

    from_home(&sandbox, "plan").exits(0);
    assert_eq!(
        fs::read_to_string(record).unwrap().trim_end(),
        sandbox.dir().to_str().unwrap()
    );
}

#[test]
fn files_are_read_and_written_in_the_directory() {
    let mut sandbox = Sandbox::with_config(
        "terraform {\n  backend \"local\" {}\n}\nvariable \"v\" {}\noutput \"v\" {\n  value=var.v\n}\n",
    );
    sandbox.write("backend.hcl", "path = \"kept.tfstate\"\n");
    sandbox.write("v.tfvars", "v = \"given\"\n");
    sandbox.write("a.tftest.hcl", "run \"a\" {}\n");
    sandbox
        .env("TF_DATA_DIR", "data")
        .env("TF_LOG", "info")
        .env("TF_LOG_PATH", "log.txt")
        .env("XDG_CACHE_HOME", "cache");
    let history = sandbox.outside("state");
    sandbox.env("XDG_STATE_HOME", history);
    for (arguments, shown) in [
        ("init -backend-config=backend.hcl", "backend: kept.tfstate"),
        (
            "plan -var-file=v.tfvars -out=saved -markdown=plan.md -json-into=log.json",
            "apply saved",
        ),
        ("show saved", "given"),
        ("graph -plan=saved", "digraph"),
        ("apply saved", "given"),
        ("output -state=kept.tfstate v", "given"),
        ("watch log.json", ""),
        ("state push kept.tfstate", ""),
        (
            "test -var-file=v.tfvars -junit-xml=junit.xml",
            "a.tftest.hcl",
        ),
        ("workspace new -state=kept.tfstate copy", "copy"),
    ] {
        let output = from_home(&sandbox, arguments).exits(0);
        assert!(
            output.stdout.contains(shown),
            "{arguments}: {}",
            output.stdout
        );
    }
    assert_eq!(from_home(&sandbox, "fmt").exits(0).stdout, "main.tf\n");
    assert!(sandbox.read("main.tf").contains("value = var.v"));
    for file in [
        "data/environment",
        "plan.md",
        "junit.xml",
        "terraform.tfstate.d/copy",
    ] {
        assert!(sandbox.path(file).exists(), "{file}");
    }
    // The log is the one exception, as in Terraform.
    fs::remove_file(sandbox.outside("home").join("log.txt")).unwrap();
    assert_eq!(fs::read_dir(sandbox.outside("home")).unwrap().count(), 0);
}

#[test]
fn the_full_screen_works_in_the_directory() {
    let mut sandbox = Sandbox::new();
    sandbox.write(
        "network/main.tf",
        "resource \"terraform_data\" \"a\" {\n  input = 1 / \"x\"\n}\n",
    );
    sandbox.write(
        "network/editor.sh",
        "echo 'resource \"terraform_data\" \"b\" {}' > \"$2\"",
    );
    sandbox.write("network/tfplan", "");
    sandbox.env("EDITOR", "sh editor.sh");
    let mut terminal = Terminal::run(&sandbox, "-chdir=network plan");
    terminal.sees("FAILED").sees("network · default").types("e");
    wait_until("the file is edited", || {
        sandbox.read("network/main.tf").contains("\"b\"")
    });
    terminal.sees("REVIEW");
    terminal
        .types("W\r")
        .sees("exists")
        .types("\r")
        .sees("Wrote tfplan.");
    terminal.types("q").exits(0);
    sandbox.ok("-chdir=network apply tfplan");
}
