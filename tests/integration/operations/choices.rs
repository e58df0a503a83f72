//! Skipping changes and keeping only some, on the full screen.

use super::terminal::Terminal;
use super::{applied_site, stored, wait_for_call};
use crate::support::Sandbox;

const THREE: &str = r#"resource "terraform_data" "a" { count = 3 }"#;
const TWO_OF_THREE: &str = "apply '-target=terraform_data.a[0]' '-target=terraform_data.a[1]'";

#[test]
fn skipping_plans_again_without_refreshing_and_prints_the_same_as_a_command() {
    let (sandbox, fake) = applied_site();
    let mut terminal = Terminal::run(&sandbox, "apply -var v=two");
    terminal
        .sees("REVIEW")
        .types("/slow\r")
        .sees("─ fake_object.slow");
    let earlier = fake.calls().len();
    terminal.types(" ").sees("Leaves the plan");
    let previewed = fake.calls().len();
    let is_read = |call: &String| call.starts_with("read ");
    assert!(!fake.calls()[earlier..].iter().any(is_read));

    terminal
        .types("\r")
        .sees("R refreshes everything")
        .sees("PARTIAL");
    let is_plan = |call: &String| call.starts_with("plan ");
    assert!(!fake.calls()[previewed..].iter().any(is_plan));

    fake.set_faults(&["read web wait"]);
    terminal.types("R").sees("refresh fake_object.web");
    fake.set_faults(&[]);
    terminal
        .approves("destroy 1")
        .sees("DONE")
        .types("q")
        .exits(0);
    terminal
        .sees("planwalk apply -var=")
        .sees("-exclude=fake_object.slow");
    assert_eq!(
        fake.take_changes(),
        ["delete web", "create web", "update dns"]
    );
}

#[test]
fn a_cancelled_or_failed_preview_leaves_the_current_plan_to_approve() {
    let (sandbox, fake) = applied_site();
    let mut terminal = Terminal::run(&sandbox, "apply -var v=two -markdown=plan.md");
    terminal
        .sees("REVIEW")
        .types("/slow\r")
        .sees("─ fake_object.slow");
    let markdown = sandbox.read("plan.md");
    fake.take_changes();
    fake.set_faults(&["plan web wait"]);
    terminal.types(" ").sees("Planning this choice");
    wait_for_call(&fake, "plan web");
    terminal.types("\rq").sees("approve…");

    fake.set_faults(&["plan web fail"]);
    terminal
        .types(" ")
        .sees("That cannot be planned")
        .sees("injected");
    terminal.types("\rq").sees("approve…");

    fake.set_faults(&[]);
    terminal
        .types(" ")
        .sees("Leaves the plan")
        .types("q")
        .sees("approve…");
    assert_eq!(sandbox.read("plan.md"), markdown);
    terminal
        .approves("destroy 1")
        .sees("DONE")
        .types("q")
        .exits(0);
    terminal.sees("1 added, 2 changed, 1 destroyed");
    assert!(!terminal.text().contains("injected"), "{}", terminal.text());
}

#[test]
fn keeping_changes_never_widens_the_targets() {
    let sandbox = Sandbox::with_config(THREE);
    let mut terminal = Terminal::run(&sandbox, TWO_OF_THREE);
    terminal
        .sees("REVIEW")
        .types("vjo")
        .sees("Keep only 2 changes");
    terminal
        .sees("the same changes either way")
        .types("\r")
        .sees("Chosen to keep");
    terminal.approves("yes").sees("DONE").types("q").exits(0);
    assert_eq!(
        stored(&sandbox),
        ["terraform_data.a[0]", "terraform_data.a[1]"]
    );
}

#[test]
fn a_change_can_be_skipped_in_a_targeted_plan() {
    let sandbox = Sandbox::with_config(THREE);
    let mut terminal = Terminal::run(&sandbox, TWO_OF_THREE);
    terminal
        .sees("REVIEW")
        .types(" ")
        .sees("Skip terraform_data.a[0]");
    terminal.sees("Leaves the plan").types("\r").sees("Skipped");
    terminal.approves("yes").sees("DONE").types("q").exits(0);
    terminal.sees("planwalk apply -target='terraform_data.a[1]'\n");
    assert_eq!(stored(&sandbox), ["terraform_data.a[1]"]);
}

#[test]
fn a_skip_can_be_undone() {
    let sandbox = Sandbox::with_config(THREE);
    let mut terminal = Terminal::run(&sandbox, "plan -out=tfplan");
    terminal.sees("REVIEW").types(" ").sees("Leaves the plan");
    terminal.types("\r").sees("Skipped");
    sandbox.ok("show tfplan").stdout_has("Plan: 2 to add");
    terminal
        .types("G ")
        .sees("Joins the plan")
        .sees("the whole configuration");
    terminal.types("\r").sees("+ 3 create").types("q").exits(0);
    sandbox.ok("show tfplan").stdout_has("Plan: 3 to add");
    assert!(
        !terminal.text().contains("as a command"),
        "{}",
        terminal.text()
    );
}

#[test]
fn a_skip_in_a_nested_module_is_shown_to_spare_the_other_instances() {
    let sandbox = Sandbox::with_config(
        "module \"m\" {\n source = \"./m\"\n for_each = toset([\"a\", \"b\"])\n}",
    );
    let outer = r#"
        module "n" { source = "./n" }
        resource "terraform_data" "outer" { input = module.n.id }"#;
    let inner = r#"
        resource "terraform_data" "inner" {}
        output "id" { value = terraform_data.inner.id }"#;
    sandbox
        .write("m/main.tf", outer)
        .write("m/n/main.tf", inner);
    sandbox.ok("init");
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("REVIEW").types("/\"a\" inner\r");
    terminal.sees(r#"─ module.m["a"].module.n.terraform_data.inner"#);
    terminal.types(" ").sees("Leaves the plan  + 2");
    terminal.sees(r#"depends on m["a"] › n › terraform_data.inner"#);
    terminal.types("\r").sees("+ 2 create");
    terminal.approves("yes").sees("DONE").types("q").exits(0);
    let expected = [
        r#"module.m["b"].terraform_data.outer"#,
        r#"module.m["b"].module.n.terraform_data.inner"#,
    ];
    assert_eq!(stored(&sandbox), expected);
}

#[test]
fn what_an_exclusion_holds_back_is_named_on_the_screen() {
    let (sandbox, _fake) = applied_site();
    let mut terminal = Terminal::run(&sandbox, "plan -var v=two -exclude=fake_object.dns");
    terminal.sees("Left out").sees("held back").types("Gk");
    terminal.sees("LEFT OUT: held back").types("q").exits(0);
    terminal.sees("fake_object.web  held back");
}

#[test]
fn the_dialog_counts_outputs_apart_from_objects() {
    let output = r#"output "ids" { value = terraform_data.a[*].id }"#;
    let sandbox = Sandbox::with_config(&format!("{THREE}\n{output}"));
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("REVIEW").types(" ");
    terminal.sees("Leaves the plan  + 1  1 output");
}

#[test]
fn the_header_the_tree_and_the_dialog_count_all_that_a_choice_leaves_out() {
    let sandbox = Sandbox::with_config(&format!(
        "{THREE}\nresource \"terraform_data\" \"b\" {{ input = terraform_data.a[0].id }}"
    ));
    for (key, summary) in [
        (" ", "2 objects (1 skipped, 1 depending on those)"),
        ("o", "3 objects (3 not kept)"),
    ] {
        let count = &summary[..1];
        let mut terminal = Terminal::run(&sandbox, "apply");
        terminal
            .sees("REVIEW")
            .types("/a[0]\r")
            .sees("─ terraform_data.a[0]");
        terminal.types(key).sees("Leaves the plan");
        terminal
            .types("\r")
            .sees(&format!("PARTIAL {count} left out"));
        terminal
            .types("a")
            .sees(summary)
            .sees(&format!("Left out: {count}."));
    }
}

#[test]
fn leaving_a_partial_apply_with_no_changes_succeeds_and_says_partial() {
    let sandbox = Sandbox::with_config(r#"resource "terraform_data" "a" {}"#);
    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("REVIEW").types(" ").sees("Leaves the plan");
    terminal.types("\r").sees("PARTIAL 1 left out");
    terminal
        .types("q")
        .exits(0)
        .sees("PARTIAL: the plan left out");
    assert!(!terminal.text().contains("not approved"));
}

#[test]
fn a_skip_names_the_move_that_goes_with_an_update() {
    let sandbox = Sandbox::with_config("resource \"terraform_data\" \"a\" { input = 1 }");
    sandbox.ok("apply -auto-approve");
    sandbox.write(
        "main.tf",
        "resource \"terraform_data\" \"b\" { input = 2 }\nmoved {\n from = terraform_data.a\n to = terraform_data.b\n}",
    );
    let mut terminal = Terminal::run(&sandbox, "plan");
    terminal.sees("REVIEW").types(" ");
    terminal.sees("Skip terraform_data.b (move and update)?");
}
