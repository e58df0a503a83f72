//! The recipes in `examples/ci`, the release archive and the setup action. Their shell really runs,
//! against stand-ins for the services.

mod atlantis;
mod github;
mod gitlab;
mod release;
mod runner;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::server::{Reply, Request, Server, reply};
use crate::support::{Output, Sandbox, tools};

const SECRET: &str = "hunter2";
const ARTIFACT_KEY: &str = "correct horse";

/// The configuration that the recipes plan and apply.
const DATABASE: &str =
    r#"resource "terraform_data" "db" { triggers_replace = sensitive("hunter2") }"#;
const MISTAKE: &str = r#"resource "terraform_data" "db" { input = var.misspelt }"#;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A YAML file of the project.
fn read_yaml(path: &str) -> Value {
    let path = in_project(path);
    let config = format!("output \"read\" {{ value = yamldecode(file({path:?})) }}");
    let sandbox = Sandbox::with_config(&config);
    sandbox.ok("apply -auto-approve");
    sandbox.ok("output -json read").json()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Lints shell that is inside YAML which actionlint does not read.
fn shellcheck(sandbox: &Sandbox, shell: &str, script: &str) {
    let file = sandbox.outside("script");
    fs::write(&file, script).unwrap();
    let mut command = sandbox.program(tools::require("shellcheck"));
    Sandbox::finish(command.args(["--shell", shell]).arg(file)).exits(0);
}

#[derive(Default)]
struct Stored {
    state: Option<String>,
    /// Whether the backend fails once the database has been made.
    breaks: bool,
}

fn store(stored: &mut Stored, request: &Request) -> Reply {
    if request.method == "GET" {
        let state = stored.state.as_ref();
        return state.map_or(reply(404, ""), |state| reply(200, state));
    }
    if stored.breaks && request.body.contains(SECRET) {
        return reply(403, "");
    }
    stored.state = Some(request.body.clone());
    reply(200, "")
}

/// A team's repository, with the recipes' scripts in `ci` and a remote state for `infrastructure`.
struct Repository {
    sandbox: Sandbox,
    backend: Server<Stored>,
}

impl Repository {
    fn new() -> Self {
        let backend = Server::start(Stored::default(), store);
        let mut sandbox = Sandbox::new();
        sandbox.put_on_path("planwalk", env!("CARGO_BIN_EXE_planwalk"));
        let url = &backend.url;
        let block = format!("terraform {{\n  backend \"http\" {{ address = {url:?} }}\n}}\n");
        sandbox.write("infrastructure/backend.tf", block);
        let repository = Self { sandbox, backend };
        let scripts = in_project("examples/ci/scripts");
        repository.copy(&scripts, &repository.sandbox.path("ci"));
        repository.commit(DATABASE);
        repository
    }

    fn commit(&self, config: &str) {
        self.sandbox.write("infrastructure/main.tf", config);
    }

    fn copy(&self, from: &Path, to: &Path) {
        let mut command = self.sandbox.program("cp");
        Sandbox::finish(command.arg("-R").arg(from.join(".")).arg(to)).exits(0);
    }

    fn new_folder(&self) -> PathBuf {
        let folder = tempfile::tempdir_in(self.sandbox.outside("home"));
        folder.unwrap().keep()
    }

    /// Each job gets its own, as on a fresh runner.
    fn checkout(&self) -> PathBuf {
        let folder = self.new_folder();
        self.copy(&self.sandbox.dir(), &folder);
        folder
    }

    fn has_database(&self) -> bool {
        let stored = self.backend.state();
        stored.state.iter().any(|state| state.contains(SECRET))
    }

    /// What a person does with an archive of what a failed apply left.
    fn recover(&self, unpack: &str, archive: &Path) -> Output {
        assert!(!self.has_database());
        self.backend.state().breaks = false;
        let script = format!(
            "{unpack}\ncd infrastructure\nplanwalk init\nplanwalk state push errored.tfstate\n\
             planwalk plan -detailed-exitcode"
        );
        let mut command = self.sandbox.program("bash");
        command
            .args(["-e", "-c", &script])
            .current_dir(self.checkout())
            .env("ARCHIVE", archive)
            .env("ARTIFACT_KEY", ARTIFACT_KEY);
        let output = Sandbox::finish(&mut command).exits(0);
        assert!(self.has_database());
        output
    }

    fn recover_from_sealed(&self, archive: &Path) {
        assert!(fs::read(archive).unwrap().starts_with(b"Salted__"));
        self.recover(r#"ci/unseal "$ARCHIVE" infrastructure"#, archive)
            .stdout_has(".journal");
    }
}
