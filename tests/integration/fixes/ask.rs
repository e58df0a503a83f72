//! Asking the plan under review for the values of expressions.

use crate::operations::terminal::Terminal;
use crate::support::Sandbox;

const MAIN: &str = r#"
locals { size = "small" }
module "app" {
  source   = "./app"
  for_each = { blue = local.size }
  size     = each.value
}
"#;

const APP: &str = r#"
variable "size" {}
resource "terraform_data" "disk" {
  count = 1
  input = "${var.size}-${count.index}"
}
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_config(MAIN);
    sandbox.write("app/main.tf", APP).ok("init");
    sandbox
}

fn asking(sandbox: &Sandbox, command: &str) -> Terminal {
    let mut terminal = Terminal::run(sandbox, command);
    terminal.sees("REVIEW").types("/disk\rn:");
    terminal.sees(r#"Ask in module.app["blue"], as terraform_data.disk[0]"#);
    terminal
}

#[test]
fn answers_are_of_the_selected_object_and_of_the_current_plan() {
    let sandbox = sandbox();
    let mut terminal = asking(&sandbox, "plan");
    terminal.types("local.size\r");
    terminal.sees("has a value in the root module");
    terminal.types("upper(self.inp\t").sees("self.input");
    terminal.types(")\r").sees(r#""SMALL-0""#);

    sandbox.write("main.tf", MAIN.replace("small", "large"));
    terminal.sees("main.tf changed:").sees("earlier plan");
    terminal.types("\x1b[A\r").sees(r#""LARGE-0""#);

    // A paste is one question, whatever line breaks and tabs it has.
    terminal.types("\x1b[Z").sees("Ask in the root module");
    terminal.types("\x1b[200~title(\r\tlocal.size\r)\r\x1b[201~\r");
    terminal.sees(r#""Large""#);

    // The rest of a question must not act as keys once the plan has failed.
    sandbox.write("main.tf", "not valid");
    terminal.sees("Nothing was asked").types("q\r");
    sandbox.write("main.tf", MAIN);
    terminal.sees("REVIEW").types(":").sees("Ask in");
    terminal.types("\x03").ends();
}

#[test]
fn a_question_is_no_input_of_the_plan_and_a_slow_one_holds_nothing_up() {
    let sandbox = sandbox();
    sandbox.write("notes.txt", "first draft");
    let mut terminal = asking(&sandbox, "apply");
    terminal.types("file(\"notes.txt\")\r").sees("first draft");
    sandbox.write("notes.txt", "second draft");
    terminal.types("\x1b[A\r").sees("second draft");

    let slow =
        r#"[for a in range(999) : [for b in range(999) : md5(format("%9000000d%d", a, b))]]"#;
    terminal.types(slow).types("\r").sees("Working…");
    terminal.types("\x1b").sees("Stopped.");
    terminal.types("6 * 707\r").sees("4242");
    assert!(!terminal.text().contains("earlier plan"));
    terminal.types("\x1b").sees("approve…");
    terminal.approves("yes").sees("DONE").types("q").exits(0);

    let mut terminal = Terminal::run(&sandbox, "destroy");
    terminal.sees("REVIEW").types(":").types(slow).types("\r");
    terminal.sees("Working…").types("\x03").ends();
}
