//! `history`: what is kept of each apply, and what is shown of it later.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::terminal::Terminal;
use super::{applied_site, site, wait_for_call};
use crate::support::{Fake, Running, Sandbox, wait_until};

const ROOT: &str = "home/.local/state/planwalk/history";

fn applies(sandbox: &Sandbox) -> Vec<Value> {
    let list = sandbox.ok("history -json").json();
    list["applies"].as_array().unwrap().clone()
}

fn field(sandbox: &Sandbox, name: &str) -> Value {
    applies(sandbox).iter().map(|it| it[name].clone()).collect()
}

/// The command that prints the newest apply.
fn newest(sandbox: &Sandbox) -> String {
    format!("history {}", applies(sandbox)[0]["id"].as_str().unwrap())
}

/// The directories of the applies, oldest first.
fn entries(sandbox: &Sandbox) -> Vec<PathBuf> {
    let walk = WalkDir::new(sandbox.outside(ROOT)).sort_by_file_name();
    let found = walk.min_depth(2).max_depth(2).into_iter();
    found.map(|it| it.unwrap().into_path()).collect()
}

#[test]
fn each_kind_of_apply_is_listed_with_how_it_ended() {
    let (sandbox, fake) = applied_site();
    sandbox.ok("apply -auto-approve");
    let partial = sandbox.ok("apply -auto-approve -var v=two -exclude=fake_object.web");
    assert!(
        partial
            .stdout
            .lines()
            .last()
            .unwrap()
            .starts_with("PARTIAL")
    );
    sandbox.ok(&newest(&sandbox)).stdout_has("PARTIAL: 0 added");

    sandbox.ok("plan -var v=two -out=tfplan");
    fake.set_faults(&["create web fail"]);
    sandbox.fails("apply tfplan");
    sandbox
        .ok(&newest(&sandbox))
        .stdout_has("\"one\" → \"two\"")
        .stdout_has("injected")
        .stdout_has("HALF REPLACED: -/+ fake_object.web")
        .stdout_has("blocked: ~ fake_object.dns")
        .stdout_has("FAILED: 0 added, 0 changed, 1 destroyed.");

    fake.set_faults(&[]);
    sandbox.ok("destroy -auto-approve -json");
    let outcomes = json!(["complete", "failed", "partial", "complete"]);
    assert_eq!(field(&sandbox, "outcome"), outcomes);
    let counts = json!({"added": 0, "changed": 0, "destroyed": 2});
    assert_eq!(field(&sandbox, "counts")[0], counts);
    sandbox.ok("history").stdout_has("+3 ~0 -0  complete  here");
    sandbox.fails("history xyz").stderr_has("No such apply");

    sandbox.ok("workspace new other");
    sandbox.ok("history").stdout_has("No apply of workspace");
}

#[test]
fn a_past_review_reads_as_the_plan_did() {
    let (sandbox, _fake) = applied_site();
    let plan = sandbox.ok("plan -var v=two").stdout;
    sandbox.ok("apply -auto-approve -json -var v=two");
    let (changes, _) = plan.split_once("Digest of the changes").unwrap();
    sandbox.ok(&newest(&sandbox)).stdout_has(changes);
}

#[test]
fn an_apply_from_another_machine_is_listed_from_the_state() {
    let (mut sandbox, _fake) = applied_site();
    let (here, there) = (sandbox.outside("home/.local/state"), sandbox.outside("ci"));
    sandbox.env("XDG_STATE_HOME", there);
    sandbox.ok("apply -auto-approve -var v=two");
    sandbox.env("XDG_STATE_HOME", here);
    assert_eq!(field(&sandbox, "local"), json!([false, true]));
    sandbox
        .ok(&newest(&sandbox))
        .stdout_has("not on this machine")
        .stdout_has("Complete: 1 added, 2 changed, 1 destroyed.");
}

#[test]
fn a_killed_apply_is_unfinished_and_keeps_its_review() {
    let (sandbox, fake) = site();
    fake.set_faults(&["create web wait"]);
    let mut apply = Running::start(sandbox.command("apply -auto-approve").stdout(Stdio::null()));
    wait_for_call(&fake, "create web");
    assert_eq!(field(&sandbox, "outcome"), json!(["running"]));
    let plan = entries(&sandbox)[0].join("plan.json.gz");
    wait_until("the plan is kept", || plan.exists());
    apply.kill();
    wait_until("the apply is gone", || {
        field(&sandbox, "outcome") == json!(["unfinished"])
    });
    sandbox.ok("history").stdout_has("(+3 ~0 -0)  UNFINISHED");
    sandbox
        .ok(&newest(&sandbox))
        .stdout_has("fake_object.dns")
        .stdout_has("UNFINISHED: it was killed")
        .never_says("omplete");
}

const SECRETS: &str = r#"
variable "marked" { sensitive = true }
variable "plain" {}
variable "written" {}
variable "passing" { ephemeral = true }
locals { joined = "${var.plain}-hush-literal" }
resource "fake_object" "a" {
  name     = "a"
  secret   = local.joined
  token_wo = var.passing
}
resource "fake_object" "b" {
  name     = "b"
  value    = var.marked == "" ? "" : "visible-${length(var.plain)}"
  secret   = "hush-inline"
  token_wo = "${var.written}-hush-write-only"
}
resource "terraform_data" "c" {
  input            = { (var.marked) = var.marked }
  triggers_replace = var.marked
  provisioner "local-exec" { command = "echo hush-printed" }
}
output "o" {
  value     = var.marked
  sensitive = true
}
"#;

#[test]
fn the_files_are_private_and_show_that_a_secret_changed_without_holding_it() {
    let mut sandbox = Sandbox::with_config(SECRETS);
    let _fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    let variables = |round| {
        let names = ["marked", "plain", "written", "passing"];
        names.map(|name| format!(" -var {name}=hush-{name}-{round}"))
    };
    sandbox.ok(&format!("apply -auto-approve{}", variables(1).concat()));
    sandbox.write("main.tf", SECRETS.replace("hush-", "hush-edited-"));
    sandbox.ok(&format!(
        "apply -auto-approve -json{}",
        variables(22).concat()
    ));
    sandbox
        .ok(&newest(&sandbox))
        .stdout_has("secret  (sensitive) → (sensitive)")
        .stdout_has("o = <sensitive>")
        .never_says("(secret ");
    sandbox.ok(&format!("destroy -auto-approve{}", variables(22).concat()));

    let mut files = 0;
    for item in WalkDir::new(sandbox.outside(ROOT)) {
        let path = item.unwrap().into_path();
        let mode = fs::metadata(&path).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{}", path.display());
        let text = match path.extension() {
            Some(ending) if ending == "gz" => {
                io::read_to_string(GzDecoder::new(File::open(&path).unwrap()))
            }
            Some(_) => fs::read_to_string(&path),
            None => continue,
        };
        let text = text.unwrap();
        assert!(!text.contains("hush"), "{}: {text}", path.display());
        files += 1;
    }
    assert_eq!(files, 9);
}

#[test]
fn version_1_still_opens_and_a_bad_entry_is_named_and_hides_no_other() {
    let (sandbox, _fake) = applied_site();
    let own = entries(&sandbox).remove(0);
    let sample = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/integration/operations/samples/history-1");
    for name in ["1-sample", "2-damaged", "3-later"] {
        let entry = own.with_file_name(name);
        fs::create_dir(&entry).unwrap();
        for file in ["apply.json", "plan.json.gz", "result.json.gz"] {
            fs::copy(sample.join(file), entry.join(file)).unwrap();
        }
    }
    fs::write(own.with_file_name("2-damaged/apply.json"), "{\"vers").unwrap();
    fs::write(own.with_file_name("3-later/apply.json"), "{\"version\":2}").unwrap();
    fs::create_dir(own.with_file_name("4-empty")).unwrap();
    sandbox
        .ok("history")
        .never_says("4-empty")
        .stdout_has("ana@laptop")
        .stdout_has("+3 ~0 -0")
        .stderr_has("2-damaged/apply.json is damaged")
        .stderr_has("3-later/apply.json is in version 2");
    let id = applies(&sandbox)[1]["id"].as_str().unwrap().to_owned();
    sandbox
        .ok(&format!("history {}", &id[..6]))
        .stdout_has("\"1.0\" → \"1.1\"")
        .stdout_has("tainted: -/+ terraform_data.server")
        .stdout_has("FAILED");

    fs::write(own.join("plan.json.gz"), "").unwrap();
    sandbox
        .fails(&newest(&sandbox))
        .stdout_has("Apply complete!")
        .stderr_has("plan.json.gz cannot be read");
}

#[test]
fn an_apply_succeeds_where_no_history_can_be_kept_or_is_wanted() {
    let (sandbox, _fake) = site();
    sandbox.write("planwalk.toml", "version = 1\n[record]\nenabled = false");
    sandbox.ok("apply -auto-approve");
    assert!(!sandbox.outside(ROOT).exists());
    sandbox.ok("history").stdout_has("turns the record off");

    sandbox.write("planwalk.toml", "version = 1");
    fs::write(sandbox.outside("home/.local"), "").unwrap();
    sandbox
        .ok("apply -auto-approve -var v=two")
        .stdout_has("not fully kept in the history")
        .stdout_has("Apply complete!");
}

#[test]
fn each_state_of_a_directory_has_its_own_list_and_one_that_cannot_be_read_has_all() {
    let (sandbox, _fake) = applied_site();
    sandbox.ok("apply -auto-approve -state=other.tfstate -target=fake_object.slow");
    assert_eq!(field(&sandbox, "outcome"), json!(["complete"]));
    let other = sandbox.ok("history -state=other.tfstate");
    other.stdout_has("PARTIAL").never_says("complete");
    sandbox.write("terraform.tfstate", "{");
    let all = sandbox.ok("history").stderr_has("The state cannot be read");
    all.stdout_has("PARTIAL").stdout_has("complete");
}

#[test]
fn a_plan_that_is_too_large_keeps_its_result() {
    let sandbox = Sandbox::with_config("resource \"terraform_data\" \"a\" { count = 10001 }");
    sandbox.ok("apply -auto-approve -json");
    sandbox
        .ok(&newest(&sandbox))
        .stdout_has("Its review was not kept")
        .stdout_has("Complete: 10001 added");
}

#[test]
fn the_screen_reopens_the_review_and_the_result() {
    let (sandbox, _fake) = applied_site();
    sandbox.ok("apply -auto-approve -var v=two");
    let mut terminal = Terminal::run(&sandbox, "history");
    terminal.sees("2 applies").sees("Complete: 1 added");
    terminal.types("\r").sees("PAST PLAN").sees("\"two\"");
    terminal.types("s").sees("keeps no secrets");
    terminal.types("r").sees("PAST RESULT").sees("replaced in");
    terminal.sees("\"two\"").types("q").sees("2 applies");
    terminal.types("j").sees("Complete: 3 added");
    terminal.types("q").exits(0);
}

#[test]
fn imports_moves_and_forgotten_objects_are_counted_here_and_in_the_state() {
    let sandbox = Sandbox::with_config(
        r#"resource "terraform_data" "old" { count = 2 }
        resource "terraform_data" "left" { count = 3 }"#,
    );
    sandbox.ok("apply -auto-approve");
    sandbox.write(
        "main.tf",
        r#"resource "terraform_data" "new" { count = 2 }
        resource "terraform_data" "found" {}
        moved {
          from = terraform_data.old
          to   = terraform_data.new
        }
        import {
          to = terraform_data.found
          id = "found"
        }
        removed {
          from = terraform_data.left
          lifecycle { destroy = false }
        }"#,
    );
    sandbox.ok("apply -auto-approve");
    let counts = json!([
        {"added": 0, "changed": 0, "destroyed": 0, "imported": 1, "moved": 2, "forgotten": 3},
        {"added": 5, "changed": 0, "destroyed": 0},
    ]);
    let short = "+0 ~0 -0 <-1 ->2 .3";
    assert_eq!(field(&sandbox, "counts"), counts);
    (sandbox.ok(&newest(&sandbox))).stdout_has("0 destroyed, 1 imported, 2 moved, 3 forgotten.");
    let mut terminal = Terminal::run(&sandbox, "history");
    terminal.sees(short).types("q").exits(0);

    fs::remove_dir_all(sandbox.outside(ROOT)).unwrap();
    assert_eq!(field(&sandbox, "counts"), counts);
    (sandbox.ok("history")).stdout_has(&format!("{short}  complete  elsewhere"));
    // Older releases read these lines, and know only the first three counts.
    let line = sandbox.state()["planwalk_record"]["applies"][1].to_string();
    assert!(line.contains(" +0 ~0 -0 complete "), "{line}");
}
