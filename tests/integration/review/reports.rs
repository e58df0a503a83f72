//! Text and Markdown for pipelines.

use crate::support::Sandbox;

#[test]
fn a_thousand_identical_changes_are_said_once_and_the_odd_one_stands_alone() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "image" { default = "v1" }
        resource "terraform_data" "host" {
          count = 1000
          input = {
            name  = "host-${count.index}"
            image = var.image
            admin = var.image == "v2" && count.index == 617
          }
        }
        "#,
    );
    sandbox.ok("apply -auto-approve");
    let text = sandbox.ok("plan -var image=v2 -markdown=plan.md").stdout;
    let markdown = sandbox.read("plan.md");
    assert!(text.lines().count() < 60, "{text}");
    assert!(markdown.len() < 5000, "{markdown}");
    for report in [text, markdown] {
        for part in [
            "terraform_data.host[617]",
            "admin  false → true",
            "terraform_data.host[0-616, 618-999]",
        ] {
            assert!(report.contains(part), "{part} is not in:\n{report}");
        }
    }
}

#[test]
fn markdown_drops_diffs_before_names_and_says_so() {
    let config = r#"
        variable "round" { default = 1 }
        resource "terraform_data" "kept" {
          count = 20
          input = "${count.index}-${var.round}-${join("", [for n in range(50) : "long "])}"
        }
        resource "terraform_data" "doomed" { count = var.round == 1 ? 1 : 0 }
    "#;
    let sandbox = Sandbox::with_config(config);
    sandbox.ok("apply -auto-approve");
    sandbox.ok("plan -var round=2 -out=tfplan");
    for limit in [4000, 700] {
        sandbox.ok(&format!(
            "show -markdown=plan.md -markdown-limit={limit} tfplan"
        ));
        let markdown = sandbox.read("plan.md");
        assert!(markdown.len() <= limit, "{markdown}");
        assert!(
            markdown.find("doomed[0]").unwrap() < markdown.find("kept[").unwrap(),
            "{markdown}"
        );
        assert!(
            markdown.contains("19]") && markdown.contains("Left out to fit"),
            "{markdown}"
        );
    }
}

#[test]
fn hostile_text_stays_text() {
    let sandbox = Sandbox::with_config(
        r#"
        resource "terraform_data" "a" {
          for_each = toset(["`@team <b>|"])
          input    = "```\n# title\n\u001b[2J<script>\n```"
        }
        "#,
    );
    let text = sandbox.ok("plan -markdown=plan.md").stdout;
    assert!(
        text.contains("\\u001b[2J") && !text.contains('\u{1b}'),
        "{text}"
    );
    insta::assert_snapshot!(sandbox.read("plan.md"));
}

#[test]
fn a_partial_plan_names_what_it_holds_back_and_never_says_that_all_matches() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "v" { default = 1 }
        resource "terraform_data" "base" { triggers_replace = var.v }
        resource "terraform_data" "user" { input = terraform_data.base.id }
        resource "terraform_data" "beside" {
          count = 3
          input = terraform_data.base.id
        }
        resource "terraform_data" "other" {}
        "#,
    );
    sandbox.ok("apply -auto-approve");
    let flags = "-var v=2 -exclude=terraform_data.user";
    let text = sandbox
        .ok(&format!("plan {flags} -markdown=plan.md -out=saved"))
        .stdout;
    for report in [
        text,
        sandbox.read("plan.md"),
        sandbox.ok("show saved").stdout,
    ] {
        let report = report.replace("`: ", "  ");
        for part in [
            "terraform_data.base  held back: it would be destroyed or replaced while terraform_data.user,",
            "terraform_data.beside (3 objects)  depends on terraform_data.base, which is left out",
            "terraform_data.user  excluded",
            "No changes.",
        ] {
            assert!(report.contains(part), "{part} is not in:\n{report}");
        }
        assert!(!report.contains("matches"), "{report}");
    }
    let held_back = serde_json::json!({
        "address": "terraform_data.base",
        "reason": "held_back",
        "cause": "terraform_data.user",
        "objects": 1,
    });
    assert_eq!(
        sandbox.plan_json(flags)["planwalk"]["left_out"][0],
        held_back
    );

    let targeted = sandbox.ok("plan -var v=2 -target=terraform_data.other");
    targeted
        .stdout_has("No changes.")
        .never_says("matches")
        .stdout_has("terraform_data.base  not planned");
}

#[test]
fn a_long_list_of_what_is_left_out_is_folded() {
    let mut config = "resource \"terraform_data\" \"base\" {}\n".to_owned();
    for number in 10..40 {
        config += &format!(
            "resource \"terraform_data\" \"r{number}\" {{ input = terraform_data.base.id }}\n"
        );
    }
    let sandbox = Sandbox::with_config(&config);
    let folded = sandbox.ok("plan -exclude=terraform_data.base -markdown=plan.md");
    folded.stdout_has("and 19 others").never_says("r39");
    assert!(sandbox.read("plan.md").contains("- and 19 others"));
    sandbox
        .ok("plan -exclude=terraform_data.base -verbose")
        .stdout_has("r39");
}

#[test]
fn a_long_list_is_cut_after_a_whole_item() {
    let names: Vec<_> = (10..40).map(|n| format!("attribute_{n}")).collect();
    let object = |value: serde_json::Value| {
        let fields = names.iter().map(|name| (name.clone(), value.clone()));
        serde_json::Value::Object(fields.collect())
    };
    let plan = serde_json::json!({
        "format_version": "1.2",
        "resource_changes": [{
            "address": "a.b", "mode": "managed", "type": "a", "name": "b",
            "change": {
                "actions": ["create"], "before": null, "after": {},
                "after_unknown": object(true.into()),
            },
        }],
    });
    let sandbox = Sandbox::new();
    sandbox.write("plan.json", plan.to_string());
    let text = sandbox.ok("review -markdown=plan.md plan.json").stdout;
    for report in [text, sandbox.read("plan.md")] {
        assert!(report.contains("attribute_14, …)"), "{report}");
    }
}
