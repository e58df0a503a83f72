//! Links that the configuration alone does not show.

use super::chain::{applied_chain, chain, follower, reads};
use crate::support::Fake;

/// `database`, with `folder` for where it finds the network's state.
fn database_reading(folder: &str) -> String {
    follower("database", "network", "id").replace("../network", &format!("../${{{folder}}}"))
}

const LOOKUP: &str = r#"
data "fake_lookup" "none" { name = "none" }
locals { folder = "network${join("", data.fake_lookup.none.ids)}" }
"#;

fn has(fake: &Fake, id: &str) -> bool {
    fake.objects().contains_key(id)
}

#[test]
fn a_destroy_follows_the_reads_that_the_states_remember() {
    let without_read = r#"resource "fake_object" "database" { name = "database" }"#.to_owned();
    let without_variable = database_reading("var.folder") + r#"variable "folder" {}"#;
    for config in [
        database_reading("local.folder") + LOOKUP,
        without_read,
        without_variable,
    ] {
        let (sandbox, fake) = applied_chain();
        sandbox.write("database/main.tf", config);
        fake.set_faults(&["delete database fail"]);
        sandbox.fails("destroy -all -auto-approve");
        assert!(has(&fake, "vpc-1"));
    }
}

#[test]
fn a_destroy_follows_the_states_where_a_link_has_turned_round() {
    let (sandbox, fake) = applied_chain();
    sandbox.write("network/reads.tf", reads("database")).write(
        "database/main.tf",
        r#"resource "fake_object" "database" { name = "database" }"#,
    );
    sandbox.ok("destroy -root=network -root=database -auto-approve");
    assert_eq!(fake.take_changes(), ["delete database", "delete vpc"]);
}

#[test]
fn a_root_that_cannot_be_loaded_is_checked_for_what_it_still_uses() {
    let (sandbox, _fake) = applied_chain();
    sandbox.write("database/broken.tf", "resource {");
    sandbox
        .ok("plan -destroy -root=network")
        .stdout_has("Still used");
}

#[test]
fn a_read_that_waits_for_the_apply_still_links_its_root() {
    let (sandbox, fake) = chain();
    let waiting = database_reading("local.folder").replace(
        "backend =",
        "depends_on = [terraform_data.first]\nbackend =",
    );
    sandbox.write(
        "database/main.tf",
        waiting + LOOKUP + r#"resource "terraform_data" "first" {}"#,
    );
    fake.set_faults(&["create vpc delay=500"]);
    sandbox.ok("apply -all -auto-approve");
    assert_eq!(fake.objects()["database-1"]["trigger"], "vpc-1");
}

#[test]
fn a_root_that_failed_in_an_earlier_round_blocks_its_readers() {
    let (sandbox, fake) = applied_chain();
    let deferred = r#"
resource "terraform_data" "first" { input = ["network"] }
data "terraform_remote_state" "late" {
  for_each = toset(terraform_data.first.output)
  backend  = "local"
  config   = { path = "../${each.key}/terraform.tfstate" }
}
resource "fake_object" "late" {
  name  = "late"
  value = data.terraform_remote_state.late["network"].outputs.id
}"#;
    sandbox.write("other/late.tf", deferred);
    fake.set_faults(&["create vpc fail"]);
    sandbox
        .fails("apply -all -auto-approve -var generation=2")
        .stdout_has("This is round 2");
    assert!(!has(&fake, "late-1"));
}

#[test]
fn a_backend_that_is_not_set_up_blocks_those_that_may_read_it() {
    let (sandbox, fake) = chain();
    let database =
        follower("database", "network", "id").replace("terraform.tfstate", "kept.tfstate");
    sandbox
        .write(
            "network/backend.tf",
            "terraform {\n  backend \"local\" {}\n}",
        )
        .write("database/main.tf", database)
        .write(
            "network/kept.tfstate",
            r#"{"version": 4, "outputs": {"id": {"value": "old", "type": "string"}}}"#,
        );
    assert_eq!(sandbox.ok("graph -all -json").json()["complete"], false);
    sandbox.fails("apply -all -auto-approve");
    assert_eq!(Vec::from_iter(fake.objects().into_keys()), ["other-1"]);
}
