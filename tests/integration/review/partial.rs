//! What a partial plan says of all that it leaves out.

use crate::support::Sandbox;

fn applied() -> Sandbox {
    let sandbox = Sandbox::with_config(
        r#"variable "v" { default = 1 }
        resource "terraform_data" "base" {
          count = 2 + var.v
          input = var.v
        }
        resource "terraform_data" "top" {
          count = 4
          input = terraform_data.base[0].output
        }
        module "m" { source = "./m" }"#,
    );
    sandbox.write(
        "m/main.tf",
        r#"resource "terraform_data" "a" { count = 2 }"#,
    );
    sandbox.ok("init");
    sandbox.ok("apply -auto-approve");
    sandbox
}

fn last_line(text: &str) -> &str {
    text.lines().next_back().unwrap()
}

#[test]
fn what_no_target_covers_is_listed_as_not_planned_and_counted() {
    let sandbox = applied();
    sandbox.write("new.tf", r#"resource "terraform_data" "new" {}"#);
    let command = "plan -var v=2 -target=terraform_data.base[0]";
    let mut output = sandbox
        .ok(command)
        .stdout_has("it leaves out 10 objects (10 not targeted).");
    for name in [
        "module.m (2 objects)",
        "terraform_data.base[1-3]",
        "terraform_data.new",
        "terraform_data.top (4 objects)",
    ] {
        output = output.stdout_has(&format!("  {name}  not planned: no -target covers it\n"));
    }
    output.stdout_has("\nPARTIAL: the plan left out 10 objects.");
    let saved = sandbox.ok(&format!("{command} -out=tfplan")).stdout;
    assert!(last_line(&saved).contains("PARTIAL"), "{saved}");
    sandbox
        .ok(&format!("{command} -layout=terraform"))
        .never_says("not planned");
    sandbox
        .ok("plan -refresh-only -target=terraform_data.base[0]")
        .stdout_has("terraform_data.base[1, 2]  not planned");
}

#[test]
fn a_block_whose_instances_are_not_known_leaves_the_count_open() {
    let sandbox = applied();
    sandbox.write("new.tf", r#"resource "terraform_data" "new" { count = 5 }"#);
    sandbox
        .ok("plan -target=terraform_data.top")
        .stdout_has("2 objects (2 not targeted) and whatever 1 block would create.")
        .stdout_has("left out at least 2 objects");
}

#[test]
fn an_exclusion_counts_its_dependents_and_stays_partial_to_the_last_line() {
    let sandbox = applied();
    for command in ["apply -auto-approve", "plan"] {
        let output = sandbox
            .ok(&format!(
                "{command} -var v=2 -exclude=terraform_data.base[1] -markdown=plan.md"
            ))
            .stdout_has("it leaves out 5 objects (1 excluded, 4 depending on those).")
            .never_says("matches");
        let markdown = sandbox.read("plan.md");
        assert!(
            markdown.lines().nth(1).unwrap().ends_with("(PARTIAL)"),
            "{markdown}"
        );
        for text in [&output.stdout, &markdown] {
            assert!(
                last_line(text).contains("PARTIAL: the plan left out 5 objects."),
                "{text}"
            );
        }
    }
}
