//! Moves on the demo, in the tutorial, and with the real AWS provider.

use crate::operations::terminal::Terminal;
use crate::support::{Moto, Sandbox};

#[test]
fn the_demos_refactoring_is_mended_from_the_review() {
    let sandbox = Sandbox::new();
    let demo = sandbox.copy_from("examples/demo");
    demo.write("quick.auto.tfvars", "pause = 0")
        .ok("apply -auto-approve");
    let mut git = sandbox.program("git");
    Sandbox::finish(git.args(["apply", "-p3", "refactor.patch"])).exits(0);

    let mut terminal = Terminal::run(&sandbox, "apply");
    terminal.sees("REVIEW").types("m").sees("Write moves");
    terminal
        .types("\r")
        .sees("from = module.service")
        .types("\r");
    terminal.sees("Wrote moved.tf").sees("REVIEW");
    terminal.approves("yes").sees("DONE").types("q").exits(0);
    terminal.sees("0 added, 0 changed, 0 destroyed");
    assert_eq!(sandbox.read("moved.tf").matches("moved {").count(), 3);
    sandbox.ok("plan -detailed-exitcode");
}

#[test]
fn moves_are_found_although_prevent_destroy_fails_the_plan() {
    let config = |repetition: &str, name: &str| {
        format!(
            "resource \"terraform_data\" \"db\" {{\n{repetition}\ninput = {name}\nlifecycle {{ prevent_destroy = true }}\n}}"
        )
    };
    let sandbox = Sandbox::with_config(&config("count = 2", "[\"a\", \"b\"][count.index]"));
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", config("for_each = toset([\"a\"])", "each.key"));
    let note = "still fails: it would destroy terraform_data.db[1]";
    sandbox.run("fix moves").exits(2).stdout_has(note);

    sandbox.write(
        "main.tf",
        config("for_each = toset([\"a\", \"b\"])", "each.key"),
    );
    sandbox.fails("plan").stdout_has("planwalk fix moves");
    sandbox.ok("fix moves -write").never_says("still fails");
    sandbox.ok("plan").stdout_has("0 to destroy");
}

fn block(name: &str, body: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n{body}\n}}\n")
}

#[test]
fn a_new_job_is_not_taken_for_one_that_has_run() {
    let job = |name| {
        block(
            name,
            &format!("provisioner \"local-exec\" {{ command = \"echo {name}\" }}"),
        )
    };
    let sandbox = Sandbox::with_config(&job("migrate"));
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", job("seed"));
    sandbox.ok("fix moves").stdout_has("Left alone");
}

#[test]
fn a_swap_takes_no_object_from_the_block_that_guards_its_destroy() {
    let before = block("db", "triggers_replace = 1") + &block("scratch", "triggers_replace = 2");
    let sandbox = Sandbox::with_config(&before);
    sandbox.ok("apply -auto-approve");
    for (guard, status) in [
        ("", 2),
        ("lifecycle { prevent_destroy = true }", 0),
        (
            "provisioner \"local-exec\" {\nwhen = destroy\ncommand = \"echo\"\n}",
            0,
        ),
    ] {
        sandbox.write(
            "main.tf",
            block("db", &format!("triggers_replace = 2\n{guard}")),
        );
        sandbox.run("fix state-moves").exits(status);
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_swap_leaves_a_change_of_type_to_its_moved_block() {
    let list = |items| {
        block(
            "a",
            &format!("count = 2\ntriggers_replace = {items}[count.index]"),
        )
    };
    let mut sandbox =
        Sandbox::with_config(&(list("[1, 2]") + "resource \"null_resource\" \"n\" {}"));
    sandbox.use_real_providers();
    sandbox.ok("init");
    sandbox.ok("apply -auto-approve");
    let moved = "moved {\nfrom = null_resource.n\nto = terraform_data.n\n}";
    sandbox.write("main.tf", list("[2, 1]") + &block("n", "") + moved);
    sandbox.ok("fix state-moves -write");
    sandbox.ok("plan").stdout_has("0 to destroy");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_aws_provider_says_which_objects_are_the_same() {
    let config = |names: [&str; 5], days: u32, other: &str| {
        let [group, document, policy, topic, vpc] = names;
        format!(
            r#"
            provider "aws" {{
              region     = "eu-west-1"
              access_key = "test"
              secret_key = "test"
              skip_metadata_api_check = true
            }}
            resource "aws_cloudwatch_log_group" "{group}" {{
              name              = "orders"
              retention_in_days = {days}
            }}
            data "aws_iam_policy_document" "{document}" {{
              statement {{
                actions   = ["logs:PutLogEvents"]
                resources = [aws_cloudwatch_log_group.{group}.arn]
              }}
            }}
            resource "aws_iam_policy" "{policy}" {{ policy = data.aws_iam_policy_document.{document}.json }}
            resource "aws_sns_topic" "{topic}" {{ name = "{other}" }}
            resource "aws_vpc" "{vpc}" {{
              cidr_block = "10.0.0.0/16"
              tags       = {{ Name = "{other}" }}
            }}"#
        )
    };
    let mut sandbox = Sandbox::with_config(&config(["a", "b", "c", "d", "e"], 7, "one"));
    sandbox.use_real_providers();
    let _moto = Moto::start(&mut sandbox);
    sandbox.ok("init");
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", config(["v", "w", "x", "y", "z"], 7, "two"));
    sandbox.ok("fix moves -write").stdout_has("aws_vpc.z");
    let written = sandbox.read("moved.tf");
    let moved = written
        .lines()
        .filter_map(|it| it.strip_prefix("  to   = "));
    assert_eq!(
        moved.collect::<Vec<_>>(),
        ["aws_cloudwatch_log_group.v", "aws_iam_policy.x"]
    );

    // An edit in the same step does not hide an object that has a name.
    sandbox.write("moved.tf", "");
    sandbox.write("main.tf", config(["v", "b", "c", "d", "e"], 14, "one"));
    let fix = sandbox.run("fix moves").exits(2);
    fix.stdout_has("+  to   = aws_cloudwatch_log_group.v");
}

#[test]
fn the_state_is_not_edited_for_a_shift_that_a_missing_variables_file_makes() {
    let sandbox = Sandbox::with_config(
        r#"
        variable "users" { default = ["bob", "cy"] }
        resource "terraform_data" "user" {
          count            = length(var.users)
          triggers_replace = var.users[count.index]
        }"#,
    );
    sandbox.write("prod.tfvars", r#"users = ["ann", "bob", "cy"]"#);
    sandbox.ok("apply -auto-approve -var-file=prod.tfvars");
    let before = sandbox.state();
    let refused = sandbox.fails("fix state-moves -write");
    let refused = refused.stdout_has("the last apply used prod.tfvars");
    refused.stderr_has("nothing was written");
    assert_eq!(sandbox.state(), before);

    sandbox.write("prod.tfvars", r#"users = ["ann", "cy"]"#);
    let written = sandbox.ok("fix state-moves -write -var-file=prod.tfvars");
    written
        .stdout_has("In the state (workspace default, local terraform.tfstate):")
        .never_says("DESTROYS");
    let plan = sandbox.ok("plan -var-file=prod.tfvars");
    plan.stdout_has("0 to add, 0 to change, 1 to destroy");
}

#[test]
fn moves_that_only_a_cycle_could_express_are_refused_with_the_block_in_their_way() {
    let call = |repeat: &str| format!("module \"t\" {{\n source = \"./t\"\n {repeat}\n}}\n");
    // The list shifts, so no block for the whole module will do.
    let module = |list: &str| {
        format!(
            "resource \"terraform_data\" \"new\" {{ input = \"kept\" }}
            resource \"terraform_data\" \"list\" {{
              count = length({list})
              triggers_replace = {list}[count.index]
            }}"
        )
    };
    let sandbox = Sandbox::with_config(&call("count = 1"));
    let earlier = "moved {\n from = terraform_data.old\n to = terraform_data.new\n}\n";
    sandbox.write("t/moved.tf", earlier);
    sandbox.write("t/main.tf", module(r#"["a", "b"]"#));
    sandbox.ok("apply -auto-approve");
    sandbox.write("main.tf", call("for_each = toset([\"k\"])"));
    sandbox.write("t/main.tf", module(r#"["b"]"#));
    sandbox
        .fails("fix moves -write")
        .stderr_has("would form a cycle")
        .stderr_has("t/moved.tf:1");
    sandbox.write("t/moved.tf", "");
    sandbox.ok("fix moves -write").stdout_has("2 moves");
}
