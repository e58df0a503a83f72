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

#[test]
fn twins_have_the_last_word_and_get_their_block_after_the_other_moves() {
    let config = |name: &str| {
        format!(
            "resource \"terraform_data\" \"{name}\" {{ input = \"queue\" }}\n\
             resource \"terraform_data\" \"key\" {{ for_each = toset([\"{name}\"]) }}"
        )
    };
    let sandbox = Sandbox::with_config(&config("old"));
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", config("new"));
    let written = sandbox.ok("fix moves -write").stdout_has("run this again");
    let last = "Not fixed: the plan still destroys 1 object that may only have moved.\n";
    assert!(written.stdout.ends_with(last));

    let printed = sandbox.ok("fix moves").stdout;
    let block = &printed[printed.find("moved {").unwrap()..printed.find("Not fixed").unwrap()];
    sandbox.write("mine.tf", block);
    sandbox.ok("plan").stdout_has("0 to destroy");
}
