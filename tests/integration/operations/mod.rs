//! Plan, apply and their views: plain lines, the JSON log, signals and the full screen.

mod chdir;
mod choices;
mod destination;
mod edits;
mod full_screen;
mod gates;
mod history;
mod job_control;
mod json_log;
mod locks;
mod markdown;
#[cfg(debug_assertions)]
mod panics;
mod pipeline;
mod questions;
mod rounds;
mod signals;
pub(crate) mod terminal;
mod terraform_lines;

use crate::support::{Fake, Sandbox};

/// `web` is replaced when `v` changes, and `dns` depends on it. `slow` depends on nothing.
const SITE: &str = r#"
variable "v" { default = "one" }
resource "fake_object" "web" {
  name    = "web"
  trigger = var.v
}
resource "fake_object" "dns" {
  name  = "dns"
  value = fake_object.web.id
}
resource "fake_object" "slow" {
  name  = "slow"
  value = var.v
}
"#;

fn site() -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(SITE);
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    (sandbox, fake)
}

fn applied_site() -> (Sandbox, Fake) {
    let (sandbox, fake) = site();
    sandbox.ok("apply -auto-approve");
    fake.take_changes();
    (sandbox, fake)
}

fn stored(sandbox: &Sandbox) -> Vec<String> {
    sandbox
        .run("state list")
        .stdout
        .lines()
        .map(String::from)
        .collect()
}

fn wait_for_call(fake: &Fake, call: &str) {
    crate::support::wait_until(call, || fake.calls().iter().any(|it| it == call));
}
