//! `-root`, `-downstream` and `-changed-since`.

use super::roots_support::{PLAIN, estate, reading, stages};
use crate::support::Sandbox;

fn chain() -> Sandbox {
    estate(&[
        (
            "a/main.tf",
            "module \"m\" { source = \"../modules/outer\" }",
        ),
        ("a/inner/main.tf", PLAIN),
        ("b/main.tf", &reading("a")),
        ("b/.terraform.lock.hcl", ""),
        ("c/main.tf", &reading("b")),
        (
            "c/policy.tf",
            "locals { policy = file(\"${path.module}/../policies/c.json\") }",
        ),
        ("odd [1]/main.tf", PLAIN),
        (
            "modules/outer/main.tf",
            "module \"m\" { source = \"../deep\" }",
        ),
        ("modules/deep/main.tf", PLAIN),
        ("modules/deep/templates/x.tpl", ""),
        ("policies/c.json", "{}"),
        ("shared.tfvars", ""),
    ])
}

#[test]
fn patterns_name_whole_paths_and_the_order_holds_across_what_is_left_out() {
    let sandbox = chain();
    for (flags, selected) in [
        ("-root=a", "a"),
        ("-root=./a/", "a"),
        ("-root='a/*'", "a/inner"),
        ("-root='**/inner@default'", "a/inner"),
        ("-root='odd [1]'", "odd [1]"),
        ("-root='*@def*'", "a a/inner odd [1] | b | c"),
        ("-root=a -root=c", "a | c"),
        ("-root=b -downstream", "b | c"),
    ] {
        assert_eq!(stages(&sandbox, flags), selected, "{flags}");
    }
    sandbox
        .fails("graph -root=a -root=d")
        .stderr_has("-root=\"d\" selects nothing");
    sandbox
        .fails("graph -root=/a")
        .stderr_has("Invalid -root pattern");
}

fn git(sandbox: &Sandbox, arguments: &str) {
    let mut command = sandbox.program("git");
    command.args(["-c", "user.name=t", "-c", "user.email=t@example.invalid"]);
    Sandbox::finish(command.args(arguments.split(' '))).exits(0);
}

#[test]
fn a_changed_file_selects_the_roots_that_are_made_from_it() {
    let sandbox = chain();
    sandbox
        .fails("graph -changed-since=HEAD")
        .stderr_has("not in a Git repository");
    for arguments in ["init -q", "add -A", "commit -qm first", "tag first"] {
        git(&sandbox, arguments);
    }
    let everything = "a a/inner odd [1] | b | c";
    for (file, flags, selected) in [
        ("README.md", "", ""),
        ("b/terraform.tfstate", "", ""),
        ("b/.terraform/x", "", ""),
        ("b/new.tf", "", "b"),
        ("b/.terraform.lock.hcl", "-downstream", "b | c"),
        ("b/new.tf", "-root=c", ""),
        ("a/inner/main.tf", "", "a/inner"),
        ("modules/deep/templates/x.tpl", "", "a"),
        ("policies/c.json", "", "c"),
        ("shared.tfvars", "", ""),
        ("shared.tfvars", "-var-file=shared.tfvars", everything),
        ("planwalk.toml", "", everything),
    ] {
        sandbox.write(
            file,
            if file.ends_with(".toml") {
                "version = 1"
            } else {
                "# new\n"
            },
        );
        let flags = format!("-changed-since=first {flags}");
        assert_eq!(stages(&sandbox, &flags), selected, "{file}, uncommitted");
        git(&sandbox, "add -A");
        git(&sandbox, "commit -qm next");
        assert_eq!(stages(&sandbox, &flags), selected, "{file}, committed");
        git(&sandbox, "reset -q --hard first");
    }
    sandbox.write("a/.terraform.lock.hcl", "");
    git(&sandbox, "rm -qr c");
    sandbox
        .ok("validate -changed-since=first")
        .stderr_has("The configuration in \"c\" is gone")
        .stdout_has("No root is selected");
    sandbox
        .fails("graph -changed-since=--output=x")
        .stderr_has("has no commit");
}
