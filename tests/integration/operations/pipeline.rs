use super::{applied_site, site, stored};
use crate::support::Sandbox;

#[test]
fn only_yes_approves() {
    let (sandbox, fake) = site();
    for answer in ["", "y\n", "YES\n", "yes please\n"] {
        sandbox
            .run_with_input("apply", answer)
            .exits(1)
            .stdout_has("nothing was changed");
    }
    sandbox
        .run_with_input("apply -input=false", "yes\n")
        .exits(1)
        .stderr_has("-auto-approve");
    sandbox
        .run_with_input("apply -json", "yes\n")
        .exits(1)
        .stdout_has("-auto-approve");
    assert_eq!(fake.take_changes(), [""; 0]);
    let applied = sandbox.run_with_input("apply", "yes\r\n").exits(0);
    applied
        .stdout_has("fake_object.web: Creation complete")
        .stdout_has("Apply complete! Resources: 3 added");
    sandbox.ok("apply -input=false").stdout_has("No changes.");
    sandbox
        .run_with_input("destroy", "yes")
        .exits(0)
        .stdout_has("Destroy complete! Resources: 3 destroyed.");
}

#[test]
fn the_detailed_exit_code_tells_changes_from_none() {
    let (sandbox, _fake) = applied_site();
    sandbox.run("plan -detailed-exitcode").exits(0);
    sandbox
        .run("plan -detailed-exitcode -var v=two")
        .exits(2)
        .stdout_has("Plan: 1 to add, 2 to change, 1 to destroy.");
    sandbox.run("plan -detailed-exitcode -var other=1").exits(1);
}

#[test]
fn a_saved_plan_applies_once_and_only_as_it_is() {
    let (sandbox, fake) = applied_site();
    sandbox.ok("plan -var v=two -out=tfplan");
    sandbox.write("main.tf", "not even { valid");
    sandbox
        .fails("apply -target=fake_object.slow tfplan")
        .stderr_has("-target");
    sandbox.fails("apply -var v=three tfplan");
    assert_eq!(fake.take_changes(), [""; 0]);
    sandbox
        .ok("apply tfplan")
        .stdout_has("1 added, 2 changed, 1 destroyed");
    sandbox.fails("apply tfplan").stderr_has("stale");
}

#[test]
fn deny_destroy_lists_what_would_go_and_changes_nothing() {
    let (sandbox, fake) = applied_site();
    sandbox.ok("plan -var v=two -out=tfplan");
    let refusal = "fake_object.web would be replaced";
    for command in [
        "plan -deny-destroy -var v=two -out=denied",
        "apply -deny-destroy -var v=two -auto-approve",
        "apply -deny-destroy tfplan",
    ] {
        sandbox.fails(command).stderr_has(refusal);
    }
    sandbox
        .fails("apply -json -deny-destroy tfplan")
        .stdout_has(refusal);
    assert!(!sandbox.path("denied").exists());
    assert_eq!(fake.take_changes(), [""; 0]);
    sandbox.ok("apply -deny-destroy -var v=two -auto-approve -exclude=fake_object.web");
    assert_eq!(fake.take_changes(), ["update slow"]);
}

#[test]
fn text_json_and_markdown_give_one_account_of_a_failure() {
    let (sandbox, fake) = applied_site();
    fake.set_faults(&["create web fail"]);
    let output =
        sandbox.fails("apply -auto-approve -var v=two -json-into=log.json -markdown=summary.md");
    assert_eq!(
        output.stderr.matches("Error:").count(),
        1,
        "{}",
        output.stderr
    );
    let account = [
        "1 done, 1 half replaced, 1 blocked",
        "HALF REPLACED: -/+ fake_object.web",
        "blocked: ~ fake_object.dns",
    ];
    for text in [output.stdout, sandbox.fails("watch log.json").stdout] {
        assert!(account.iter().all(|line| text.contains(line)), "{text}");
    }
    assert!(
        sandbox
            .read("summary.md")
            .contains("**HALF REPLACED** `fake_object.web`")
    );
}

#[test]
fn the_account_tells_tainted_rejected_and_doubtful_objects_apart() {
    let (sandbox, fake) = site();
    let checked = "resource \"terraform_data\" \"checked\" {\n  lifecycle {\n    postcondition {\n      condition = self.id == \"\"\n      error_message = \"No.\"\n    }\n  }\n}";
    sandbox.write("checked.tf", checked);
    fake.set_faults(&["create web partial"]);
    let output = sandbox
        .fails("apply -auto-approve")
        .stdout_has("tainted: + fake_object.web");
    output.stdout_has("failed: + terraform_data.checked\n    The call succeeded, but");
    fake.set_faults(&["update slow crash"]);
    sandbox
        .fails("apply -auto-approve -var v=two -target fake_object.slow")
        .stdout_has("IN DOUBT: ~ fake_object.slow");
}

#[test]
fn one_change_to_a_thousand_instances_is_short_and_shows_the_odd_one() {
    let config = "variable \"v\" { default = \"old\" }\nresource \"terraform_data\" \"a\" {\n  count = 1000\n  input = var.v == \"new\" && count.index == 617 ? \"odd\" : var.v\n}";
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("apply -auto-approve");
    let text = sandbox.ok("plan -var v=new -markdown=plan.md").stdout;
    let markdown = sandbox.read("plan.md");
    assert!(
        text.lines().count() < 60 && markdown.len() < 5000,
        "{text}\n{markdown}"
    );
    assert!(
        [text, markdown]
            .iter()
            .all(|it| it.contains("terraform_data.a[617]") && it.contains("odd"))
    );
}

#[test]
fn provisioner_output_cannot_drive_the_terminal() {
    let config = "resource \"terraform_data\" \"a\" {\n  provisioner \"local-exec\" {\n    command = \"printf '\\\\033[2Jhello'\"\n  }\n}";
    Sandbox::with_config(config)
        .ok("apply -auto-approve")
        .stdout_has("\\u001b[2Jhello")
        .never_says("\x1b");
}

#[test]
fn flags_that_cannot_be_met_are_refused_by_name() {
    let sandbox = Sandbox::with_config("resource \"terraform_data\" \"a\" {}");
    let cases = [
        ("plan -destroy -refresh-only", "-refresh-only"),
        ("plan -refresh-only -refresh=false", "-refresh=false"),
        ("plan -replace=data.a.b", "managed"),
        ("plan -target=a", "-target"),
        ("plan -parallelism=0", "parallelism"),
        ("plan -json-into=missing/log", "missing/log"),
        (
            "apply -auto-approve -markdown=missing/summary.md",
            "missing/summary.md",
        ),
        ("apply .", "-chdir"),
        ("watch main.tf", "no JSON log"),
    ];
    for (command, word) in cases {
        sandbox.fails(command).stderr_has(word);
    }
    assert_eq!(stored(&sandbox), [""; 0]);
    Sandbox::new()
        .fails("apply -auto-approve")
        .stderr_has("No configuration files");
}

#[test]
fn import_and_refresh_write_the_state_and_change_nothing() {
    let (sandbox, fake) = applied_site();
    let (id, mut object) = fake
        .objects()
        .into_iter()
        .find(|(id, _)| id.starts_with("slow"))
        .unwrap();
    sandbox.ok("state rm fake_object.slow");
    sandbox
        .ok(&format!("import fake_object.slow {id}"))
        .stdout_has("Import successful!");
    sandbox.fails(&format!("import fake_object.slow {id}"));
    object["value"] = "drifted".into();
    fake.set_object(&id, &object);
    sandbox.ok("refresh");
    assert!(sandbox.state().to_string().contains("drifted"));
    assert_eq!(fake.take_changes(), [""; 0]);
}

#[test]
fn an_apply_is_remembered_for_later_estimates() {
    let (sandbox, _fake) = applied_site();
    assert!(
        sandbox
            .read("../home/.cache/planwalk/timings-v1.json")
            .contains("create fake_object")
    );
    sandbox.ok("workspace new other");
    sandbox.ok("apply -auto-approve");
    let own = sandbox.outside("home/.cache/planwalk/timings-v1");
    assert_eq!(std::fs::read_dir(own).unwrap().count(), 2);
}

#[test]
fn a_bad_expression_under_count_is_one_error_of_the_plan() {
    for (expression, others) in [
        ("[][count.index]", "  terraform_data.a[1-8]\n"),
        (
            r#"[count.index][count.index == 4 ? -1 : 1]"#,
            "  terraform_data.a[1-3, 5-8]\n  terraform_data.a[4]: ",
        ),
    ] {
        let config =
            format!("resource \"terraform_data\" \"a\" {{\n count = 9\n input = {expression}\n}}");
        let errors = Sandbox::with_config(&config)
            .fails("plan -parallelism=1")
            .stderr;
        assert_eq!(errors.matches("Error:").count(), 1, "{errors}");
        assert!(errors.contains("in: terraform_data.a[0]"), "{errors}");
        let rest = format!("as above, 8 more times:\n{others}");
        assert!(errors.contains(&rest), "{errors}");
    }
}

#[test]
fn an_error_that_instances_share_is_told_in_full_once() {
    let config = "resource \"terraform_data\" \"a\" {\n  count = 3\n  provisioner \"local-exec\" {\n    command = \"false\"\n  }\n}";
    let errors = Sandbox::with_config(config)
        .fails("apply -auto-approve")
        .stderr;
    assert_eq!(
        (
            errors.matches("Error:").count(),
            errors.matches("as above").count()
        ),
        (3, 2),
        "{errors}"
    );
}
