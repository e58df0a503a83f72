//! One process can hold several projects.

use std::fs;
use std::path::Path;
use std::thread;

use planwalk_lang::system::Environment;
use serde_json::{Value as Json, json};

use super::entry;

/// Each provisioner waits until the other has started, so the two applies must overlap.
const CONFIG: &str = r#"
variable "from_environment" {}
variable "from_file" {}

data "terraform_remote_state" "upstream" {
  backend = "local"
  config  = { path = "upstream.tfstate" }
}

resource "terraform_data" "a" {
  provisioner "local-exec" {
    command = <<-EOT
      echo "$PWD $NAME" > seen.txt
      for _ in $(seq 600); do test -e "../$OTHER/seen.txt" && exit 0; sleep 0.1; done
      exit 1
    EOT
  }
}

output "seen" {
  value = [
    var.from_environment,
    var.from_file,
    terraform.workspace,
    file("name.txt"),
    data.terraform_remote_state.upstream.outputs.name,
  ]
}

output "dir" {
  value = abspath(path.root)
}
"#;

fn write_project(dir: &Path, name: &str) {
    let upstream = json!({
        "version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": name, "resources": [],
        "outputs": {"name": {"type": "string", "value": name}},
    });
    fs::create_dir(dir).unwrap();
    fs::write(dir.join("main.tf"), CONFIG).unwrap();
    fs::write(dir.join("name.txt"), name).unwrap();
    fs::write(
        dir.join("terraform.tfvars"),
        format!("from_file = {name:?}"),
    )
    .unwrap();
    fs::write(dir.join("upstream.tfstate"), upstream.to_string()).unwrap();
}

#[test]
fn two_projects_are_planned_and_applied_at_once() {
    let scratch = tempfile::tempdir().unwrap();
    let root = &scratch.path().canonicalize().unwrap();
    let pairs = [("north", "south"), ("south", "north")];
    thread::scope(|scope| {
        for (name, other) in pairs {
            write_project(&root.join(name), name);
            scope.spawn(move || {
                let variables = [
                    ("PATH", "/usr/bin:/bin"),
                    ("CI", "true"),
                    ("NAME", name),
                    ("OTHER", other),
                    ("TF_VAR_from_environment", name),
                    ("TF_WORKSPACE", name),
                ];
                let environment = Environment::new(root, variables);
                for command in ["plan -out=tfplan", "apply tfplan"] {
                    let line = format!("planwalk -chdir={name} {command}");
                    let words = line.split(' ').map(Into::into).collect();
                    assert_eq!(entry::run(words, &environment, &|_| Ok(())), 0, "{line}");
                }
            });
        }
    });

    for (name, _) in pairs {
        let dir = root.join(name);
        let state = fs::read(dir.join(format!("terraform.tfstate.d/{name}/terraform.tfstate")));
        let state: Json = serde_json::from_slice(&state.unwrap()).unwrap();
        assert_eq!(state["outputs"]["seen"]["value"], json!(vec![name; 5]));
        assert_eq!(state["outputs"]["dir"]["value"], json!(dir));
        let seen = fs::read_to_string(dir.join("seen.txt")).unwrap();
        assert_eq!(seen, format!("{} {name}\n", dir.display()));
    }
    assert_eq!(fs::read_dir(root).unwrap().count(), 2);
}
