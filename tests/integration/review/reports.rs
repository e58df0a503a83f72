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
