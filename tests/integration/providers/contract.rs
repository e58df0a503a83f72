//! What a well-behaved provider can count on. The fake checks more on every call.

use serde_json::json;

use super::{APPLY, assert_in_no_file, assert_settled, instances, object, project};
use crate::support::{Sandbox, wait_until};

#[test]
fn an_object_is_created_updated_replaced_and_destroyed_in_both_protocols() {
    for protocol in [5, 6] {
        let (sandbox, fake) = project(protocol, &object("value = \"one\""));
        sandbox.ok(APPLY);
        let stored = &instances(&sandbox)[0];
        assert_eq!(
            (&stored["attributes"]["output"], &stored["schema_version"]),
            (&json!("one!"), &json!(1))
        );
        assert_eq!(stored["identity"], json!({"id": "a-1"}));
        assert_eq!(
            stored["sensitive_attributes"],
            json!([[{"type": "get_attr", "value": "secret"}]])
        );
        assert_settled(&sandbox);

        sandbox
            .write("main.tf", object("value = \"two\""))
            .ok(APPLY);
        sandbox.write("main.tf", object("value = \"two\"\ntrigger = 1"));
        assert_eq!(
            sandbox.plan_json("")["resource_changes"][0]["change"]["replace_paths"],
            json!([["trigger"]])
        );
        sandbox.ok("apply tfplan");
        sandbox.ok("destroy -auto-approve");
        assert_eq!(
            fake.take_changes(),
            ["create a", "update a", "delete a", "create a", "delete a"]
        );
        assert!(fake.objects().is_empty());
    }
}

#[test]
fn computed_parts_of_set_blocks_and_nested_types_survive_an_edit() {
    let config = |ports: &str, size: u32| {
        object(&format!(
            "settings = {{ size = {size} }}\ndynamic \"rule\" {{\n for_each = {ports}\n content {{ port = rule.value }}\n}}"
        ))
    };
    let (sandbox, _fake) = project(6, &config("[80, 443]", 1));
    sandbox.ok(APPLY);
    assert_settled(&sandbox);
    let plan = sandbox
        .write("main.tf", config("[443, 22]", 2))
        .plan_json("");
    let after = &plan["resource_changes"][0]["change"]["after"];
    assert_eq!(
        after["rule"],
        json!([{"id": "rule-443", "port": 443}, {"port": 22}])
    );
    assert_eq!(after["settings"], json!({"size": 2, "tier": "basic"}));
    sandbox.ok("apply tfplan");
    assert_settled(&sandbox);
}

#[test]
fn a_write_only_value_reaches_the_provider_and_no_file() {
    for protocol in [5, 6] {
        let config = object("token_wo = ephemeral.fake_token.t.value")
            + "ephemeral \"fake_token\" \"t\" { name = \"deploy\" }";
        let (sandbox, fake) = project(protocol, &config);
        assert!(!sandbox.plan_json("").to_string().contains("token-deploy"));
        sandbox.ok("apply tfplan").never_says("token-deploy");
        assert_eq!(fake.objects()["a-1"]["token"], "token-deploy");
        assert_in_no_file(&sandbox, "token-deploy");
        let mut calls = fake.calls();
        calls.retain(|call| ["open deploy", "create a", "close deploy"].contains(&call.as_str()));
        assert_eq!(
            calls,
            [
                "open deploy",
                "close deploy",
                "open deploy",
                "create a",
                "close deploy"
            ]
        );
    }
}

#[test]
fn an_ephemeral_resource_is_renewed_while_its_user_works() {
    let config = object("token_wo = ephemeral.fake_token.t.value")
        + "ephemeral \"fake_token\" \"t\" {\n name = \"t\"\n renew = true\n}";
    let (sandbox, fake) = project(6, &config);
    fake.set_faults(&["create a wait"]);
    std::thread::scope(|scope| {
        scope.spawn(|| sandbox.ok(APPLY));
        wait_until("a renewal follows the create", || {
            fake.calls()
                .iter()
                .skip_while(|call| *call != "create a")
                .any(|call| call == "renew t")
        });
        fake.set_faults(&[]);
    });
    assert!(fake.calls().contains(&"close t".into()));
}

#[test]
fn each_configuration_has_a_process_and_a_module_passes_its_meta() {
    let config = r#"
        terraform {
          required_providers { fake = { source = "hashicorp/fake" } }
          provider_meta "fake" { label = "root" }
        }
        provider "fake" { region = "north" }
        provider "fake" {
          alias  = "south"
          region = "south"
        }
        resource "fake_object" "a" { name = "a" }
        resource "fake_object" "b" {
          provider = fake.south
          name     = "b"
        }"#;
    let (sandbox, fake) = project(5, config);
    sandbox.ok(APPLY);
    let objects = fake.objects();
    assert_eq!(
        [&objects["a-1"]["region"], &objects["b-1"]["region"]],
        ["north", "south"]
    );
    assert_eq!(objects["a-1"]["meta"], json!({"label": "root"}));
}

#[test]
fn a_state_of_an_older_schema_is_upgraded_and_of_a_newer_one_refused() {
    let (sandbox, fake) = project(5, &object("value = \"kept\""));
    sandbox.ok(APPLY);
    let mut state = sandbox.state();
    let stored = &mut state["resources"][0]["instances"][0];
    stored["attributes"]["val"] = stored["attributes"]["value"].take();
    stored["schema_version"] = 0.into();
    sandbox
        .write("terraform.tfstate", state.to_string())
        .ok("plan -refresh=false -detailed-exitcode");

    state["resources"][0]["instances"][0]["schema_version"] = 2.into();
    sandbox
        .write("terraform.tfstate", state.to_string())
        .fails("plan");
    assert_eq!(fake.take_changes(), ["create a"]);
}

#[test]
fn an_object_is_imported_by_id_or_by_identity() {
    for (protocol, target) in [(5, "id = \"old\""), (6, "identity = { id = \"old\" }")] {
        let (sandbox, fake) = project(
            protocol,
            &(object("") + &format!("import {{\n to = fake_object.a\n {target}\n}}")),
        );
        fake.set_object(
            "old",
            &json!({"id": "old", "name": "a", "zone": "b", "output": "!"}),
        );
        sandbox.ok(APPLY);
        assert_eq!(instances(&sandbox)[0]["attributes"]["zone"], "b");
        assert!(fake.take_changes().is_empty());
    }
}

#[test]
fn an_object_moves_to_a_type_of_another_provider() {
    let (sandbox, fake) = project(6, "resource \"terraform_data\" \"old\" { input = \"old\" }");
    sandbox.ok(APPLY);
    fake.set_object(
        "old",
        &json!({"id": "old", "name": "a", "zone": "a", "output": "!"}),
    );
    sandbox
        .write(
            "main.tf",
            object("") + "moved {\n from = terraform_data.old\n to = fake_object.a\n}",
        )
        .ok("init");
    sandbox.ok(APPLY);
    assert_eq!(
        instances(&sandbox)
            .iter()
            .map(|stored| &stored["attributes"]["id"])
            .collect::<Vec<_>>(),
        ["old"]
    );
    assert!(fake.take_changes().is_empty());
    assert_settled(&sandbox);
}

fn shout(argument: &str) -> String {
    let required = "terraform {\n required_providers { fake = { source = \"hashicorp/fake\" } }\n}";
    format!("{required}\noutput \"o\" {{ value = provider::fake::shout({argument}) }}")
}

#[test]
fn a_provider_function_gives_its_result_or_its_error() {
    for protocol in [5, 6] {
        let (sandbox, _fake) = project(protocol, &shout("\"hi\""));
        sandbox.ok(APPLY);
        assert_eq!(sandbox.ok("output -raw o").stdout, "HI");
        sandbox
            .write("main.tf", shout("\"\""))
            .fails("plan")
            .stderr_has("nothing to shout");
    }
}

#[test]
fn a_function_that_changes_its_answer_after_the_plan_stops_the_apply() {
    let (sandbox, fake) = project(
        6,
        &(shout("\"hi\"") + "\n" + &object("value = provider::fake::shout(\"hi\")")),
    );
    sandbox.ok("plan -out=tfplan");
    fake.set_faults(&["call shout lie"]);
    sandbox.fails("apply tfplan");
    assert!(fake.objects().is_empty());
}

#[test]
fn a_provider_diagnostic_points_at_its_attribute() {
    let (sandbox, fake) = project(5, &object(""));
    fake.set_faults(&["validate a fail"]);
    let report = sandbox.fails("validate -json").json();
    assert_eq!(
        report["diagnostics"][0]["summary"],
        "injected failure in validate a"
    );
    assert_eq!(report["diagnostics"][0]["range"]["start"]["line"], 2);
    fake.set_faults(&["plan a warn"]);
    sandbox.ok("plan").stdout_has("injected warning");
}

#[test]
fn the_schema_document_describes_nested_types_and_identities() {
    let (sandbox, _fake) = project(6, &object(""));
    let document = sandbox.ok("providers schema -json").json();
    let fake = &document["provider_schemas"]["registry.terraform.io/hashicorp/fake"];
    let block = &fake["resource_schemas"]["fake_object"]["block"];
    assert_eq!(
        block["attributes"]["token_wo"],
        json!({"type": "string", "description_kind": "plain", "optional": true, "write_only": true})
    );
    assert_eq!(
        block["attributes"]["settings"]["nested_type"]["nesting_mode"],
        "single"
    );
    assert_eq!(block["block_types"]["rule"]["nesting_mode"], "set");
    assert_eq!(
        fake["resource_identity_schemas"]["fake_object"]["attributes"]["id"]["required_for_import"],
        true
    );
    assert_eq!(fake["functions"]["shout"]["return_type"], "string");
}

#[test]
fn the_built_in_provider_refuses_its_computed_attributes() {
    Sandbox::with_config("resource \"terraform_data\" \"a\" { output = 1 }")
        .fails("validate")
        .stderr_has("output");
}

#[test]
fn a_provider_that_offers_to_generate_configuration_chooses_the_arguments() {
    for (protocol, has_zone) in [(5, true), (6, false)] {
        let (sandbox, _fake) = project(protocol, &object(r#"zone = "far""#));
        sandbox.ok(APPLY);
        sandbox.ok("state rm fake_object.a");
        sandbox.write(
            "main.tf",
            "import {\n to = fake_object.a\n id = \"a-1\"\n provider = fake\n}",
        );
        sandbox.ok("plan -generate-config-out=generated.tf");
        let generated = sandbox.read("generated.tf");
        assert!(generated.contains(r#"= "a""#), "{generated}");
        assert_eq!(generated.contains("zone"), has_zone, "{generated}");
    }
}
