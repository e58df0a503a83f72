//! Ansible's `community.general.terraform` module, which searches the text of a plan.

use serde_json::{Value, json};

use super::PLANWALK;
use crate::support::{Sandbox, tools};

const CONFIG: &str = r#"
variable "names" { type = set(string) }
variable "generation" { default = 1 }
resource "terraform_data" "db" {
  for_each         = var.names
  triggers_replace = var.generation
}
output "ids" { value = { for name, db in terraform_data.db : name => db.id } }
output "workspace" { value = terraform.workspace }
"#;

struct Ansible {
    sandbox: Sandbox,
    /// The arguments of every task.
    common: Value,
}

impl Ansible {
    fn new(common: Value) -> Self {
        let mut sandbox = Sandbox::with_config(CONFIG);
        let temporary = sandbox.outside("home");
        sandbox
            .env("ANSIBLE_COLLECTIONS_PATH", tools::ansible_collections())
            .env("ANSIBLE_REMOTE_TMP", &temporary)
            .env("TMPDIR", &temporary);
        Self { sandbox, common }
    }

    fn through_a_link() -> Self {
        let mut ansible = Self::new(json!({}));
        ansible.sandbox.put_on_path("terraform", PLANWALK);
        ansible
    }

    fn through_binary_path() -> Self {
        Self::new(json!({ "binary_path": PLANWALK }))
    }

    /// Runs one task, and returns its result with Ansible's word for it as `status`.
    fn task(&self, options: &[&str], mut arguments: Value) -> Value {
        arguments["project_path"] = json!(self.sandbox.dir());
        arguments["force_init"] = json!(true);
        arguments["complex_vars"] = json!(true);
        for (name, value) in self.common.as_object().unwrap() {
            arguments[name] = value.clone();
        }
        let output = Sandbox::finish(
            self.sandbox
                .program(tools::require("ansible"))
                .args(["localhost", "-m", "community.general.terraform", "-a"])
                .arg(arguments.to_string())
                .args(options),
        );
        let report = output.stdout.split_once("localhost | ");
        let Some((status, result)) = report.and_then(|(_, rest)| rest.split_once(" => ")) else {
            panic!("Ansible reported no result\n{output}");
        };
        let mut result: Value = serde_json::from_str(result).unwrap();
        result["status"] = json!(status);
        result
    }

    #[track_caller]
    fn expect(&self, status: &str, arguments: Value) -> Value {
        let result = self.task(&[], arguments);
        assert_eq!(result["status"], status, "{result:#}");
        result
    }

    fn ids(&self) -> Value {
        self.sandbox.ok("output -json ids").json()
    }
}

fn the_guard_keeps_the_resource(ansible: &Ansible) {
    let guarded = |variables: Value| json!({ "check_destroy": true, "variables": variables });
    ansible.expect("CHANGED", guarded(json!({ "names": ["a", "b"] })));
    let before = ansible.sandbox.state();

    // A destroy by itself, and one beside a replacement and a create.
    for variables in [
        json!({ "names": ["a"] }),
        json!({ "names": ["a", "c"], "generation": 2 }),
    ] {
        let refused = ansible.expect("FAILED!", guarded(variables));
        let message = refused["msg"].as_str().unwrap();
        assert!(message.contains("it would destroy"), "{message}");
        assert_eq!(ansible.sandbox.state(), before);
    }

    ansible.expect("CHANGED", json!({ "variables": { "names": ["a"] } }));
    let kept = ansible.ids();
    assert_eq!(kept.get("b"), None);

    // The guard looks for `- destroy`, which Terraform does not print for a replacement alone.
    ansible.expect(
        "CHANGED",
        guarded(json!({ "names": ["a"], "generation": 2 })),
    );
    assert_ne!(ansible.ids()["a"], kept["a"]);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_destroy_guard_holds_through_a_link() {
    the_guard_keeps_the_resource(&Ansible::through_a_link());
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_destroy_guard_holds_through_binary_path() {
    the_guard_keeps_the_resource(&Ansible::through_binary_path());
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_destroy_guard_holds_in_the_review_layout() {
    let arguments = json!({ "binary_path": PLANWALK, "no_color": false });
    the_guard_keeps_the_resource(&Ansible::new(arguments));
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_task_changes_only_what_differs_and_nothing_in_check_mode() {
    let ansible = Ansible::through_binary_path();
    let one = json!({ "variables": { "names": ["a"] } });
    let created = ansible.expect("CHANGED", one.clone());
    assert_eq!(created["outputs"]["ids"]["value"], ansible.ids());
    ansible.expect("SUCCESS", one.clone());

    let before = ansible.sandbox.state();
    let checked = ansible.task(&["--check"], json!({ "variables": { "names": ["b"] } }));
    assert_eq!(checked["status"], "CHANGED", "{checked:#}");
    assert_eq!(ansible.task(&["--check"], one)["status"], "SUCCESS");
    assert_eq!(ansible.sandbox.state(), before);

    let absent = json!({ "state": "absent", "variables": { "names": ["a"] } });
    ansible.expect("CHANGED", absent.clone());
    assert_eq!(ansible.sandbox.state()["resources"], json!([]));
    ansible.expect("SUCCESS", absent);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_task_makes_uses_and_purges_its_workspace() {
    let ansible = Ansible::through_a_link();
    let mut blue = json!({ "workspace": "blue", "variables": { "names": ["a"] } });
    let created = ansible.expect("CHANGED", blue.clone());
    assert_eq!(created["outputs"]["workspace"]["value"], "blue");
    ansible.expect("SUCCESS", blue.clone());
    assert_eq!(ansible.sandbox.state(), Value::Null);

    blue["state"] = json!("absent");
    blue["purge_workspace"] = json!(true);
    ansible.expect("CHANGED", blue);
    ansible.sandbox.ok("workspace list").never_says("blue");
}
