//! What a review says of drift, wildcards, folds and copies, for plans as real providers give them.

use planwalk_ui::render::{self, Layout, TextOptions};
use planwalk_ui::review::Review;
use serde_json::{Value, json};

fn resource(address: &str, change: Value) -> Value {
    let (block, index) = address.split_once('[').unwrap_or((address, "null]"));
    let (type_name, name) = block.split_once('.').unwrap();
    let index: Value = index.trim_end_matches(']').parse().unwrap();
    json!({"address": address, "type": type_name, "name": name, "index": index, "change": change})
}

fn update(address: &str, before: &Value, after: &Value) -> Value {
    let action = if before == after { "no-op" } else { "update" };
    resource(
        address,
        json!({"actions": [action], "before": before, "after": after}),
    )
}

fn review(plan: &Value) -> Review {
    Review::new(serde_json::from_str(&plan.to_string()).unwrap())
}

fn notices(plan: &Value) -> Vec<String> {
    review(plan).notices.into_iter().map(|it| it.text).collect()
}

fn text(plan: &Value) -> String {
    let options = TextOptions {
        layout: Layout::Review,
        verbose: false,
        colour: false,
    };
    render::plan::text(&review(plan), options)
}

/// A plan for `t.a`, which is as last applied, as found and as planned.
fn drifted([applied, found, planned]: [Value; 3]) -> Value {
    json!({
        "resource_drift": [update("t.a", &applied, &found)],
        "resource_changes": [update("t.a", &found, &planned)],
    })
}

#[test]
fn a_changed_default_is_no_drift_but_a_label_set_by_hand_is() {
    for [own, all] in [["tags", "tags_all"], ["labels", "effective_labels"]] {
        let applied = json!({own: null, all: {"Team": "a"}});
        let found = json!({own: {"Team": "a"}, all: {"Team": "a"}});
        let planned = json!({own: {}, all: {"Team": "b"}});
        let plan = drifted([applied.clone(), found, planned.clone()]);
        let shown = text(&plan);
        assert!(!shown.to_lowercase().contains("outside"), "{shown}");
        assert!(
            shown.contains(&format!("(as last applied: {own}.Team)")),
            "{shown}"
        );

        let both = json!({"Team": "a", "Hand": "x"});
        let plan = drifted([applied, json!({own: both, all: both}), planned]);
        assert!(notices(&plan)[0].starts_with("Drift: t.a."));
        let shown = text(&plan);
        let marked: Vec<_> = shown
            .lines()
            .filter(|it| it.contains("# changed outside"))
            .collect();
        assert!(
            !marked.is_empty() && marked.iter().all(|it| it.contains("Hand")),
            "{shown}"
        );
    }
}

#[test]
fn a_default_that_was_changed_by_hand_is_drift() {
    let applied = json!({"tags": {}, "tags_all": {"Team": "a"}});
    let found = json!({"tags": {"Team": "x"}, "tags_all": {"Team": "x"}});
    let plan = drifted([applied.clone(), found, applied]);
    assert!(notices(&plan)[0].starts_with("Drift: t.a.tags"));
}

#[test]
fn another_spelling_and_a_part_that_the_plan_leaves_alone_are_no_drift() {
    let applied = json!({"policy": r#"{"b": ["x"], "a": 1}"#, "list": null});
    let found = json!({"policy": r#"{"a":1,"b":"x"}"#, "list": []});
    let shown = text(&drifted([applied, found.clone(), found]));
    assert_eq!(shown.lines().count(), 1, "{shown}");

    let metadata = |version, name| json!({"metadata": [{"version": version, "name": name}]});
    let shown = text(&drifted([
        metadata(1, "a"),
        metadata(2, "a"),
        metadata(2, "b"),
    ]));
    assert!(!shown.to_lowercase().contains("outside"), "{shown}");

    let shown = text(&drifted(
        [0, 1, 1].map(|count| json!({"attachment_count": count})),
    ));
    assert!(
        shown.contains("new values in 1 other object") && !shown.contains("outside"),
        "{shown}"
    );
}

fn rule(port: u16, from: &str) -> Value {
    json!({"from_port": port, "to_port": port, "protocol": "tcp", "cidr_blocks": [from]})
}

fn group(ports: &[u16]) -> Value {
    let rules: Vec<_> = ports.iter().map(|port| rule(*port, "0.0.0.0/0")).collect();
    json!({"id": "sg-1", "ingress": rules})
}

#[test]
fn a_wildcard_added_by_hand_is_noticed_and_shown_whatever_the_plan_does() {
    let has = r#"t.a.ingress has gained "0.0.0.0/0" on port 3389."#;
    let kept = drifted([group(&[443]), group(&[443, 3389]), group(&[443, 3389])]);
    assert_eq!(
        notices(&kept),
        [format!("Wildcard added outside, and left in place: {has}")]
    );
    assert!(text(&kept).contains("+ from_port  3389"), "{}", text(&kept));

    let reverted = drifted([group(&[443]), group(&[443, 3389]), group(&[443])]);
    assert_eq!(
        notices(&reverted)[0],
        format!("Wildcard added outside, which applying removes: {has}")
    );
}

#[test]
fn an_object_with_such_a_wildcard_is_not_folded_with_those_that_change_alike() {
    let tagged = |ports: &[u16], tag: u8| {
        let mut object = group(ports);
        object["tag"] = tag.into();
        object
    };
    let mut plan = drifted([tagged(&[], 1), tagged(&[22], 1), tagged(&[22], 2)]);
    let alike = update("t.b", &tagged(&[], 1), &tagged(&[], 2));
    plan["resource_changes"].as_array_mut().unwrap().push(alike);
    let own = "~ t.a  UPDATE: in place; ingress has gained a wildcard outside (0.0.0.0/0, port 22)";
    assert!(text(&plan).contains(own), "{}", text(&plan));
}

#[test]
fn a_rule_that_another_resource_manages_was_not_added_outside() {
    let check = |direction: &str, found: &[u16]| {
        let mut own = rule(443, "0.0.0.0/0");
        own["security_group_id"] = "sg-1".into();
        own["type"] = direction.into();
        let mut plan = drifted([group(&[]), group(found), group(found)]);
        let resources = json!([{"address": "rule.a", "type": "rule", "values": own}]);
        plan["planwalk"] = json!({"version": 1});
        plan["prior_state"] = json!({"values": {"root_module": {"resources": resources}}});
        // The history keeps a plan without its state.
        let kept = Review::of_redacted(review(&plan).into_redacted_document());
        assert_eq!(kept.notices.len(), notices(&plan).len());
        notices(&plan).concat()
    };
    assert_eq!(check("ingress", &[443]), "");
    assert!(check("ingress", &[443, 3389]).ends_with("on port 3389."));
    assert!(check("egress", &[443]).ends_with("on port 443."));
}

#[test]
fn a_fold_and_its_wildcard_notice_name_the_ports_unless_they_are_secret() {
    let open = |at: usize, port| {
        let address = format!("rule.in[{at}]");
        update(
            &address,
            &rule(port, "10.0.0.0/8"),
            &rule(port, "0.0.0.0/0"),
        )
    };
    let mut plan = json!({"resource_changes": [open(0, 443), open(1, 2222)]});
    assert_eq!(
        notices(&plan),
        [r#"Wildcard: rule.in[0].cidr_blocks (and 1 more) gains "0.0.0.0/0" on ports 443, 2222."#]
    );
    assert!(text(&plan).contains("With ports 443, 2222\n"));

    for side in ["before_sensitive", "after_sensitive"] {
        plan["resource_changes"][1]["change"][side] = json!({"from_port": true});
    }
    assert!(!text(&plan).contains("2222"), "{}", text(&plan));
}

#[test]
fn a_fold_without_ports_is_told_apart_by_an_argument_and_not_by_an_id() {
    let grow = |at: usize, zone: &str| {
        let object = |size| json!({"id": format!("i-{at}"), "zone": zone, "size": size});
        update(&format!("t.a[{at}]"), &object(1), &object(2))
    };
    let shown = text(&json!({"resource_changes": [grow(0, "west"), grow(1, "east")]}));
    assert!(shown.contains(r#"With zone "west", "east""#), "{shown}");
}

#[test]
fn a_copy_of_an_argument_is_folded_unless_it_has_news_of_its_own() {
    let shown = |before: Value, unknown: Value| {
        let action = if before.is_null() { "create" } else { "update" };
        let after = json!({"manifest": {"spec": {"pods": 7}}, "object": {"spec": {"pods": "7"}}});
        let change = json!({"actions": [action], "before": before, "after": after, "after_unknown": unknown});
        let declarations = json!({"t.a": {"arguments": ["manifest"]}});
        text(&json!({
            "resource_changes": [resource("t.a", change)],
            "planwalk": {"version": 1, "declarations": declarations},
        }))
    };
    let stored = |own, real| json!({"manifest": {"spec": {"pods": own}}, "object": {"spec": {"pods": real}}});
    let folded = "(object: the provider's copy of manifest)";
    let created = shown(
        Value::Null,
        json!({"object": {"uid": true, "spec": {"scope": true}}}),
    );
    assert!(
        created.contains(folded) && !created.contains("uid"),
        "{created}"
    );
    assert!(shown(stored(5, "5"), json!({})).contains(folded));
    for own in [5, 7] {
        assert!(shown(stored(own, "9"), json!({})).contains(r#"object.spec.pods  "9" → "7""#));
    }
}

#[test]
fn another_tools_index_shift_gets_facts_and_no_advice() {
    let subnet = |zone, range, team| json!({"zone": zone, "range": range, "team": team});
    let replace = json!({
        "actions": ["delete", "create"],
        "before": subnet("b", 1, "old"),
        "after": subnet("c", 1, "new"),
        "replace_paths": [["zone"]],
    });
    let delete = json!({"actions": ["delete"], "before": subnet("c", 2, "old")});
    let plan =
        json!({"resource_changes": [resource("t.a[1]", replace), resource("t.a[2]", delete)]});
    assert_eq!(
        notices(&plan),
        ["Index shift: t.a[1] is given the zone that [2] has now."]
    );
    assert!(!text(&plan).contains("state mv"));
}
