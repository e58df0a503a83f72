//! Five changes to one network. Each must be told by the start of its review.

use planwalk_ui::document::Document;
use planwalk_ui::review::Review;
use planwalk_ui::review::outline::Kind;
use planwalk_ui::review::trees::{self, Order, Scope};
use serde_json::json;

use crate::support::{Fake, Sandbox};

fn network() -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::new();
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.copy_from("tests/integration/review/network");
    sandbox.ok("init");
    sandbox.ok("apply -auto-approve");
    (sandbox, fake)
}

/// Plans with these variables, and gives the review and its tree down to `depth`.
fn story(sandbox: &Sandbox, variables: &str, depth: usize) -> (Review, Vec<String>) {
    sandbox.write("next.tfvars", variables);
    sandbox.ok("plan -var-file=next.tfvars -out=tfplan");
    let Ok(Document::Plan(plan)) = Document::read(&sandbox.ok("show -json tfplan").stdout) else {
        panic!("show -json prints a plan");
    };
    let review = Review::new(*plan);
    let outline = trees::build(&review, Order::Cause, Scope::Changes);
    let shown = outline
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, node)| node.depth <= depth);
    let rows = shown.filter_map(|(at, node)| {
        let words = match &node.kind {
            Kind::Group(label, _) => label.to_string(),
            Kind::Fold { .. } => format!(
                "{} × {}",
                outline.members(at).len(),
                review.common_description(&outline.members(at))
            ),
            Kind::Entry(id) => format!("{} {}", review.symbol(*id), review.address(*id)),
            _ => return None,
        };
        Some(format!("{}{words}", "  ".repeat(node.depth)))
    });
    let rows = rows.collect();
    (review, rows)
}

const ONE_MORE_TAG: &str = "tags = { Team = \"network\", Cost = \"4711\" }\n";
const TAG_ADDED: &str =
    r#"next.tfvars:1  tags.Cost: added, as "4711" (was set by terraform.tfvars)"#;

#[test]
fn one_tag_on_everything_is_one_row() {
    let (sandbox, _fake) = network();
    let (_, rows) = story(&sandbox, ONE_MORE_TAG, 1);
    assert_eq!(rows, [TAG_ADDED, "  10 × only value"]);
    let text = sandbox.ok("show tfplan").stdout;
    assert_eq!(text.matches("+ Cost  \"4711\"").count(), 1, "{text}");
}

#[test]
fn a_widened_policy_stands_out_from_the_tag() {
    let (sandbox, _fake) = network();
    let (review, rows) = story(&sandbox, &format!("{ONE_MORE_TAG}actions = [\"*\"]"), 1);
    let expected = [
        r#"next.tfvars:2  actions: removed "read", "write"; added "*" (was set by terraform.tfvars)"#,
        "  ~ fake_object.policy",
        TAG_ADDED,
        "  9 × only value",
    ];
    assert_eq!(rows, expected);
    assert_eq!(
        review.notices.last().unwrap().text,
        "Wildcard: fake_object.policy.value gains \"*\"."
    );
}

#[test]
fn a_new_range_puts_the_network_at_the_head_of_its_cascade() {
    let (sandbox, _fake) = network();
    let (review, rows) = story(&sandbox, "range = \"10.1.0.0/16\"", 1);
    assert_eq!(
        rows,
        [
            "next.tfvars:1  range: 10.0.0.0/16 → 10.1.0.0/16 (was set by terraform.tfvars)",
            "  -/+ module.net.fake_object.network"
        ]
    );
    assert_eq!(review.counts.destroyed(), 8);

    // The saved plan explains itself with neither configuration nor providers at hand.
    let elsewhere = Sandbox::new();
    elsewhere.write("tfplan", std::fs::read(sandbox.path("tfplan")).unwrap());
    insta::assert_snapshot!(
        elsewhere
            .ok("why tfplan module.net.fake_object.subnet[1]")
            .stdout
    );
}

#[test]
fn removing_the_middle_zone_is_named_an_index_shift() {
    let (sandbox, _fake) = network();
    let (review, rows) = story(&sandbox, "zones = [\"west-a\", \"west-c\"]", 2);
    let expected = [
        r#"next.tfvars:1  zones: removed "west-b" (was set by terraform.tfvars)"#,
        "  -/+ module.net.fake_object.subnet[1]",
        "    -/+ module.net.fake_object.gateway[1]",
    ];
    assert_eq!(rows[..3], expected);
    assert!(
        review.notices[0]
            .text
            .starts_with("Index shift: fake_object.subnet[1] matches the old [2]")
    );
    // The provider numbers its ids in the order in which it happens to create them.
    let numbered = regex::Regex::new(r#"-\d+""#).unwrap();
    let shown = sandbox.ok("show tfplan").stdout;
    let (text, _digest) = shown.split_once("\nDigest of the changes").unwrap();
    insta::assert_snapshot!(numbered.replace_all(text, "-N\""));
}

#[test]
fn a_rule_added_by_hand_is_labelled_as_drift() {
    let (sandbox, fake) = network();
    let (id, mut firewall) = fake
        .objects()
        .into_iter()
        .find(|(id, _)| id.starts_with("firewall"))
        .unwrap();
    firewall["rule"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "port": 22, "id": "by-hand" }));
    fake.set_object(&id, &firewall);
    let (_, rows) = story(&sandbox, "", 1);
    assert_eq!(rows, ["Changed outside", "  ~ fake_object.firewall"]);
    sandbox
        .ok("show tfplan")
        .stdout_has("added outside")
        .stdout_has("last applied: absent  found: present  plan: remove");
}

#[test]
fn each_change_that_an_exclusion_removes_is_named_with_its_reason() {
    let (sandbox, _fake) = network();
    let variables = "zones = [\"west-a\", \"west-c\"]\nactions = []";
    let (review, _) = story(&sandbox, variables, 0);
    for excluded in review.planned().map(|id| review.address(id)) {
        let plan = sandbox.plan_json(&format!("-var-file=next.tfvars -exclude={excluded}"));
        let find = |list: &serde_json::Value, address: &str| {
            let mut items = list.as_array().into_iter().flatten();
            items.find(|item| item["address"] == address).cloned()
        };
        for address in review.planned().map(|id| review.address(id)) {
            let change = find(&plan["resource_changes"], address);
            let resource = planwalk_ui::address::split_key(address).0;
            let list = &plan["planwalk"]["left_out"];
            let left_out = find(list, address).or_else(|| find(list, resource));
            assert_ne!(
                change.is_some(),
                left_out.is_some(),
                "{address} without {excluded}"
            );
            if let Some(left_out) = left_out {
                assert_eq!(left_out["reason"] == "excluded", address == excluded);
                assert_eq!(left_out["cause"].is_string(), address != excluded);
            }
        }
    }
}

#[test]
fn a_read_that_waits_for_a_change_is_not_said_to_have_depends_on() {
    let mut sandbox = Sandbox::with_config(
        r#"resource "fake_object" "web" { name = "web" }
        data "fake_lookup" "it" { name = fake_object.web.name }"#,
    );
    let _fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    sandbox.ok("plan -out=tfplan");
    let why = sandbox.ok("why tfplan fake_object.web");
    why.stdout_has("data.fake_lookup.it")
        .never_says("depends_on");
}
