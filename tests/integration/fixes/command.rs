//! What `planwalk fix` does for every kind of fix.

use crate::support::Sandbox;

pub(super) const PROTECTED: &str = "version = 1\n[[protect]]\nworkspaces = [\"default\"]\n";

pub(super) fn tainted() -> Sandbox {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "a" { input = 1 }"#);
    sandbox.ok("apply -auto-approve");
    sandbox.ok("taint terraform_data.a");
    sandbox
}

#[test]
fn a_fix_is_only_printed_until_it_is_to_be_written() {
    let sandbox = tainted();
    let before = sandbox.read("terraform.tfstate");
    let shown = sandbox.run("fix untaint terraform_data.a").exits(2);
    shown
        .stdout_has("untaint terraform_data.a")
        .stdout_has("1 replacement leaves the plan.")
        .stdout_has("The plan then has no changes.");
    assert_eq!(sandbox.read("terraform.tfstate"), before);

    sandbox.ok("fix untaint -write terraform_data.a");
    sandbox.ok("plan -detailed-exitcode");
    sandbox
        .fails("fix untaint terraform_data.a")
        .stderr_has("is not tainted");
}

#[test]
fn a_protected_state_is_edited_only_with_its_name() {
    let mut sandbox = tainted();
    sandbox.write("planwalk.toml", PROTECTED);
    sandbox
        .fails("fix untaint -write terraform_data.a")
        .stderr_has("The workspace is protected");
    sandbox.run("plan -detailed-exitcode").exits(2);
    sandbox.env("PLANWALK_CONFIRM", "default");
    sandbox.ok("fix untaint -write terraform_data.a");
    sandbox.ok("plan -detailed-exitcode");
}

#[test]
fn patch_makes_of_the_output_what_writing_does() {
    let unended = "resource \"terraform_data\" \"new\" {\r\n\tinput = \"queue\"\r\n}";
    for (fix, file) in [
        ("moves", "moved.tf"),
        ("protect terraform_data.new", "my main.tf"),
    ] {
        let [patched, written] = [(); 2].map(|()| {
            let sandbox = super::offers::renamed();
            sandbox.write("main.tf", "").write("my main.tf", unended);
            sandbox
        });
        let diff = patched.run(&format!("fix {fix} -no-color")).exits(2).stdout;
        patched.write("fix.diff", diff);
        Sandbox::finish(patched.program("patch").args(["-p1", "-i", "fix.diff"])).exits(0);
        written.ok(&format!("fix {fix} -write"));
        assert_eq!(patched.read(file), written.read(file));
        patched.ok(&format!("fix {fix}")).never_says("+++");
    }
}
