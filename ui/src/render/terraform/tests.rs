use serde_json::{Value, json};

use super::plan;
use crate::document::{Plan, State};
use crate::render::{Layout, TextOptions};
use crate::review::Review;

fn draw(document: &str, colour: bool) -> String {
    let plan: Plan = serde_json::from_str(document).unwrap();
    let options = TextOptions {
        layout: Layout::Terraform,
        colour,
        ..TextOptions::default()
    };
    plan::text(&Review::new(plan), options)
}

fn resource(change: &Value) -> Value {
    json!({"address": "a.b", "type": "a", "name": "b", "provider_name": "p", "change": change})
}

fn update(before: Value, after: Value) -> Value {
    let change = json!({"actions": ["update"], "before": before, "after": after});
    json!({"resource_changes": [resource(&change)]})
}

/// The lines between a plan's one `resource` line and its closing brace.
fn body(plan: &Value) -> String {
    let text = draw(&plan.to_string(), false);
    let (_, rest) = text.split_once("resource \"a\" \"b\" {\n").unwrap();
    rest.split_once("\n    }\n").unwrap().0.to_owned()
}

/// The text is what Terraform 1.15.5 printed for these changes, with a provider that has every kind
/// of attribute and block.
#[test]
fn every_shape_is_drawn_as_terraform_draws_it() {
    let text = draw(
        include_str!("../../../tests/samples/plan-shapes-1.json"),
        false,
    );
    let expected = include_str!("../../../tests/samples/plan-shapes-1.txt");
    let difference = similar::TextDiff::from_lines(expected, &text);
    assert!(text == expected, "{}", difference.unified_diff());
}

#[test]
fn without_shapes_the_values_tell_blocks_from_maps() {
    let plan = update(
        json!({"labels": {"a": "1"}, "rule": [{"port": 1}], "size": {"gb": 1}}),
        json!({"labels": {"a": "2"}, "rule": [{"port": 2}], "size": {"gb": 2}}),
    );
    let expected = r#"      ~ labels = {
          ~ "a" = "1" -> "2"
        }
      ~ size   = {
          ~ gb = 1 -> 2
        }

      ~ rule {
          ~ port = 1 -> 2
        }"#;
    assert_eq!(body(&plan), expected);
}

#[test]
fn shapes_that_do_not_fit_hide_no_change() {
    let mut plan = update(
        json!({"a": 1, "b": [1], "c": 1, "d": [1]}),
        json!({"a": 2, "b": [2], "c": 2, "d": [2]}),
    );
    let table = json!([
        {"kind": "block", "members": {"a": 0, "b": 99, "c": 1, "d": 2}},
        {"kind": "of_a_later_release"},
        {"kind": "list", "elements": [0]},
    ]);
    plan["planwalk"] =
        json!({"version": 1, "shapes": {"table": table, "resources": {"p": {"a": 0}}}});
    assert_eq!(body(&plan).matches("1 -> 2").count(), 4);
}

#[test]
fn a_copy_of_a_secret_is_hidden_without_a_warning() {
    let change = json!({
        "actions": ["update"],
        "before": {"key": "old-secret", "copy": "old-secret", "url": "db://old-secret", "n": 1},
        "after": {"key": "new-secret", "url": "db://new-secret", "n": 2},
        "after_unknown": {"copy": true},
        "before_sensitive": {"key": true},
        "after_sensitive": {"key": true},
    });
    let expected = "      ~ copy = (sensitive value) -> (known after apply)
      ~ key  = (sensitive value)
      ~ n    = 1 -> 2
      ~ url  = (sensitive value)";
    let plan = json!({"resource_changes": [resource(&change)]});
    assert_eq!(body(&plan), expected);
}

#[test]
fn no_text_can_drive_the_terminal() {
    let hostile = "\u{1b}[2J\r\u{202e}";
    let after = json!({hostile: hostile, "lines": format!("a\n{hostile}b"), "map": {hostile: ""}});
    let text = draw(&update(json!({}), after).to_string(), false);
    assert_eq!(text.matches("[2J").count(), 4);
    assert!(!text.contains(['\u{1b}', '\r', '\u{202e}']));
}

#[test]
fn deep_values_and_json_within_json_are_drawn() {
    let nest = |inner: &str| format!("{}{inner}{}", "[".repeat(60), "]".repeat(60));
    let side = |leaf: &str| {
        let mut text = nest(leaf);
        for _ in 0..4 {
            text = nest(&json!(text).to_string());
        }
        format!(
            r#"{{"json": {text}, "deep": {}}}"#,
            nest(&nest(&nest(&nest(leaf))))
        )
    };
    let plan = update(json!("BEFORE"), json!("AFTER")).to_string();
    let plan = plan.replace("\"BEFORE\"", &side("111"));
    let text = draw(&plan.replace("\"AFTER\"", &side("222")), false);
    assert_eq!(text.matches("111").count(), 2);
    assert_eq!(text.matches("222").count(), 2);
}

#[test]
fn lists_too_long_to_compare_in_pairs_are_still_lined_up() {
    let old: Vec<_> = (0..3000).collect();
    let new: Vec<_> = (1..3002).collect();
    let expected = "      ~ list = [
          - 0,
            1,
            # (2997 unchanged elements hidden)
            2999,
          + 3000,
          + 3001,
        ]";
    let plan = update(json!({"list": old}), json!({"list": new}));
    assert_eq!(body(&plan), expected);
}

#[test]
fn drift_is_cut_down_to_what_the_changes_read() {
    let mut plan = update(json!({"n": 1}), json!({"n": 2}));
    let drift = json!({
        "actions": ["update"],
        "before": {"read": {"a": "1", "b": "1"}, "unread": 1},
        "after": {"read": {"a": "2", "b": "2"}, "unread": 2},
    });
    plan["resource_drift"] = json!([resource(&drift)]);
    assert!(!draw(&plan.to_string(), false).contains("Note: Objects have changed"));

    plan["relevant_attributes"] = json!([{"resource": "a.b", "attribute": ["read", "a"]}]);
    let expected = r#"      ~ read   = {
          ~ "a" = "1" -> "2"
            # (1 unchanged element hidden)
        }
        # (1 unchanged attribute hidden)"#;
    assert_eq!(body(&plan), expected);
}

#[test]
fn drift_hides_a_value_that_the_plan_marks_as_secret() {
    let mut plan = update(json!({"key": "hunter2"}), json!({"key": "hunter2"}));
    plan["resource_changes"][0]["change"]["after_sensitive"] = json!({"key": true});
    let drift = json!({"actions": ["update"], "before": {"key": "a"}, "after": {"key": "hunter2"}});
    plan["resource_drift"] = json!([resource(&drift)]);
    plan["relevant_attributes"] = json!([{"resource": "a.b", "attribute": []}]);
    assert_eq!(body(&plan), "      ~ key = (sensitive value)");
}

#[test]
fn drift_hides_a_short_secret_and_one_that_is_marked_only_before_the_change() {
    for (action, after) in [("no-op", json!({"pin": 731})), ("delete", json!(null))] {
        let mut plan = update(json!({"pin": 731}), after);
        let change = &mut plan["resource_changes"][0]["change"];
        change["actions"] = json!([action]);
        change["before_sensitive"] = json!({"pin": true});
        let drift = json!({"actions": ["update"], "before": {"pin": 1}, "after": {"pin": 731}});
        plan["resource_drift"] = json!([resource(&drift)]);
        plan["relevant_attributes"] = json!([{"resource": "a.b", "attribute": []}]);
        let review = Review::new(serde_json::from_str(&plan.to_string()).unwrap());
        for layout in [Layout::Review, Layout::Terraform] {
            let options = TextOptions {
                layout,
                verbose: true,
                colour: false,
            };
            let text = crate::render::plan::text(&review, options);
            assert!(!text.contains("731"), "{text}");
            assert!(
                text.contains("pin") || layout == Layout::Terraform,
                "{text}"
            );
        }
    }
}

#[test]
fn doubts_and_what_is_left_out_come_after_the_plan() {
    let mut plan = update(json!({"n": 1}), json!({"n": 2}));
    plan["complete"] = json!(false);
    plan["planwalk"] = json!({
        "version": 1,
        "left_out": [{"address": "c.d", "reason": "excluded"}],
        "doubts": [{"address": "e.f", "message": "e.f may exist."}],
    });
    let text = draw(&plan.to_string(), false);
    let (_, after) = text.split_once("0 to destroy.\n").unwrap();
    for said in ["Left out:\n  c.d", "PARTIAL", "e.f may exist."] {
        assert!(after.contains(said), "{after}");
    }
}

#[test]
fn colour_adds_nothing_but_colour() {
    let plan = update(json!({"a": 1, "b": 1}), json!({"b": 2, "c": 1})).to_string();
    let coloured = draw(&plan, true);
    assert!(coloured.contains("\u{1b}[31m-\u{1b}[0m a"), "{coloured:?}");
    let mut parts = coloured.split('\u{1b}');
    let mut plain = parts.next().unwrap().to_owned();
    plain.extend(parts.map(|part| part.split_once('m').unwrap().1));
    assert_eq!(plain, draw(&plan, false));
}

#[test]
fn a_state_has_a_block_for_each_object() {
    let object = |address: &str, mut more: Value| {
        more["address"] = json!(address);
        more["type"] = json!("a");
        more["name"] = json!("b");
        more["values"] = json!({"id": "i", "key": "secret"});
        more["sensitive_values"] = json!({"key": true});
        more
    };
    let child = json!({"resources": [object("module.m.data.a.b", json!({"mode": "data"}))]});
    let resources = [
        object("a.b", json!({"tainted": true})),
        object("a.b", json!({"deposed_key": "0123abcd"})),
    ];
    let root = json!({"resources": resources, "child_modules": [child]});
    let outputs = json!({"o": {"value": [1]}, "p": {"value": "secret", "sensitive": true}});
    let state = json!({"values": {"root_module": root, "outputs": outputs}});
    let state: State = serde_json::from_str(&state.to_string()).unwrap();
    let body = "\"a\" \"b\" {\n    id  = \"i\"\n    key = (sensitive value)\n}\n";
    let expected = format!(
        "# a.b: (tainted)\nresource {body}\n\
         # a.b: (deposed object 0123abcd)\nresource {body}\n\n\
         # module.m.data.a.b:\ndata {body}\n\n\
         Outputs:\n\no = [\n    1,\n]\np = (sensitive value)\n"
    );
    assert_eq!(super::state::text(&state, false), expected);
}
