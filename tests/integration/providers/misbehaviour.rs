//! A provider that fails or breaks the rules gives an error, and nothing that it made is lost.

use super::{APPLY, assert_settled, instances, object, project};

#[test]
fn a_plan_that_breaks_the_rules_is_refused() {
    let (sandbox, fake) = project(6, &object("value = \"hunter2\"\nsecret = \"hunter2\""));
    for (fault, complaint) in [
        ("lie", "value"),
        ("leak", "token_wo"),
        ("null", "fake_object.a"),
        ("garbage", "invalid answer"),
    ] {
        fake.set_faults(&[&format!("plan a {fault}")]);
        sandbox
            .fails(APPLY)
            .stderr_has(complaint)
            .never_says("hunter2");
    }
    assert!(fake.take_changes().is_empty());
}

#[test]
fn a_legacy_provider_may_be_inconsistent_but_may_not_keep_a_write_only_value() {
    let (sandbox, fake) = project(5, &object("value = \"v\""));
    fake.set_faults(&["plan a legacy", "plan a leak"]);
    sandbox.fails("plan").stderr_has("token_wo");
    fake.set_faults(&["plan a legacy", "plan a lie"]);
    sandbox.ok("plan");
    fake.set_faults(&["create a legacy", "create a lie"]);
    sandbox.ok(APPLY);
    assert_eq!(instances(&sandbox)[0]["attributes"]["value"], "a lie");
}

#[test]
fn a_final_plan_that_differs_from_the_reviewed_one_is_not_applied() {
    let (sandbox, fake) = project(5, &object("value = \"v\""));
    sandbox.ok("plan -out=tfplan");
    fake.set_faults(&["plan a legacy", "plan a lie"]);
    sandbox.fails("apply tfplan").stderr_has("value");
    assert!(fake.take_changes().is_empty());
}

#[test]
fn a_bad_result_of_a_create_is_saved_before_it_is_judged() {
    for fault in ["lie", "unknown", "leak", "partial"] {
        let (sandbox, fake) = project(6, &object("value = \"v\""));
        fake.set_faults(&[&format!("create a {fault}")]);
        sandbox.fails(APPLY);
        let stored = &instances(&sandbox)[0];
        assert_eq!(
            [&stored["attributes"]["id"], &stored["status"]],
            ["a-1", "tainted"],
            "{fault}"
        );
        assert!(stored["attributes"]["token_wo"].is_null(), "{fault}");
        fake.set_faults(&[]);
        sandbox.ok(APPLY);
        assert_eq!(
            fake.objects().keys().collect::<Vec<_>>(),
            ["a-2"],
            "{fault}"
        );
    }
}

#[test]
fn a_failed_update_or_delete_keeps_the_object() {
    let (sandbox, fake) = project(6, &object(""));
    sandbox.ok(APPLY);
    let before = instances(&sandbox);
    sandbox.write("main.tf", object("value = \"new\""));
    fake.set_faults(&["update a fail", "delete a fail"]);
    sandbox
        .fails(APPLY)
        .stderr_has("injected failure in update a");
    assert_eq!(instances(&sandbox), before);
    sandbox
        .fails("destroy -auto-approve")
        .stderr_has("injected failure in delete a");
    assert_eq!(instances(&sandbox), before);
}

#[test]
fn an_update_with_no_readable_result_keeps_the_object() {
    let (sandbox, fake) = project(6, &object(""));
    sandbox.ok(APPLY);
    for fault in ["garbage", "null"] {
        fake.set_faults(&[&format!("update a {fault}")]);
        sandbox
            .write("main.tf", object(&format!("value = \"{fault}\"")))
            .fails(APPLY);
        assert_eq!(instances(&sandbox)[0]["attributes"]["id"], "a-1", "{fault}");
    }
    fake.set_faults(&[]);
    assert_settled(&sandbox);
}

#[test]
fn a_bad_answer_to_a_read_fails_the_plan() {
    let (sandbox, fake) = project(
        6,
        &(object("") + "data \"fake_lookup\" \"l\" { name = \"l\" }"),
    );
    sandbox.ok(APPLY);
    let faults = [
        "read a fail",
        "read a garbage",
        "read a unknown",
        "read a leak",
        "upgrade a null",
        "upgrade a unknown",
    ];
    for fault in faults
        .into_iter()
        .chain(["lookup l unknown", "lookup l null", "configure * fail"])
    {
        fake.set_faults(&[fault]);
        let output = sandbox.run("plan");
        assert_eq!(output.code, Some(1), "{fault}\n{output}");
    }
}
