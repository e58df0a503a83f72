//! The `console` command.

use std::io::{Read, Write};

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use crate::support::Sandbox;

const CONFIG: &str = r#"
variable "password" {
  default   = "hunter2"
  sensitive = true
}
resource "terraform_data" "a" { input = "planned" }
"#;

#[track_caller]
fn answer(sandbox: &Sandbox, arguments: &str, input: &str) -> String {
    sandbox.run_with_input(arguments, input).exits(0).stdout
}

#[test]
fn values_show_their_types_and_hide_secrets() {
    let input = "{\r\n a = toset([1])\r\n b = tostring(null)\r\n c = var.password\r\n d = \"x\\ny\"\r\n e = \"\\u001b\\n\"\r\n}";
    let expected = r#"{
  "a" = toset([
    1,
  ])
  "b" = tostring(null)
  "c" = (sensitive value)
  "d" = <<-EOT
  x
  y
  EOT
  "e" = "\x1b\n"
}
"#;
    assert_eq!(
        answer(&Sandbox::with_config(CONFIG), "console", input),
        expected
    );
}

#[test]
fn resources_come_from_the_state_or_from_a_plan() {
    let sandbox = Sandbox::with_config(CONFIG);
    assert_eq!(
        answer(&sandbox, "console", "terraform_data.a.input"),
        "(known after apply)\n"
    );
    assert_eq!(
        answer(&sandbox, "console -plan", "terraform_data.a.input"),
        "\"planned\"\n"
    );
    sandbox.ok("apply -auto-approve");
    assert_eq!(
        answer(&sandbox, "console", "1\ntype([terraform_data.a.output])\n"),
        "tuple([\n    string,\n])\n"
    );
}

#[test]
fn piped_input_stops_at_the_first_error() {
    let sandbox = Sandbox::with_config(CONFIG);
    sandbox
        .run_with_input("console", "var.pasword\n41 + 1\n")
        .exits(1)
        .stderr_has("\"var.password\"")
        .never_says("42");
    sandbox
        .run_with_input("console", "[1,\n")
        .exits(1)
        .stderr_has("Error");
}

#[test]
fn a_person_can_go_on_after_an_error_and_recall_an_entry() {
    let sandbox = Sandbox::with_config(CONFIG);
    let terminal = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_planwalk"));
    command.env_clear();
    sandbox
        .environment()
        .iter()
        .for_each(|(name, value)| command.env(name, value));
    command.env("TERM", "xterm");
    command.cwd(sandbox.dir());
    command.arg("console");
    let mut child = terminal.slave.spawn_command(command).unwrap();
    drop(terminal.slave);
    let (mut screen, mut keys) = (
        terminal.master.try_clone_reader().unwrap(),
        terminal.master.take_writer().unwrap(),
    );
    let mut await_text = |text: &str| {
        let mut seen = Vec::new();
        while !seen.ends_with(text.as_bytes()) {
            let mut byte = [0];
            screen.read_exact(&mut byte).unwrap();
            seen.push(byte[0]);
        }
    };
    for (typed, reply) in [
        ("uper(1)\r", "Did you mean"),
        ("40 + 2\r", "42"),
        ("\x1b[A0\r", "60"),
        ("exit\r", "exit"),
    ] {
        await_text("\r\x1b[K> ");
        keys.write_all(typed.as_bytes()).unwrap();
        await_text(reply);
    }
    assert!(child.wait().unwrap().success());
}
