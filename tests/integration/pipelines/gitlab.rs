//! The GitLab pipeline's jobs, against a stand-in for its API.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{
    ARTIFACT_KEY, DATABASE, MISTAKE, Repository, SECRET, items, read_yaml, shellcheck, text,
};
use crate::support::server::{Reply, Request, Server, reply};
use crate::support::{Output, Sandbox};

const BOT: u64 = 99;

/// Serves the notes of merge request 7, which merged the commit `abc`.
fn api(notes: &mut Vec<Value>, request: &Request) -> Reply {
    if request.header("private-token") != "token" {
        return reply(401, "");
    }
    let sent = serde_json::from_str::<Value>(&request.body).unwrap_or_default();
    let path: Vec<&str> = request.path.split('/').skip(1).collect();
    let answer = match (request.method.as_str(), path.as_slice()) {
        ("GET", ["user"]) => json!({ "id": BOT }),
        (
            "GET",
            [
                "projects",
                "1",
                "repository",
                "commits",
                "abc",
                "merge_requests",
            ],
        ) => {
            json!([{ "iid": 8, "state": "opened" }, { "iid": 7, "state": "merged" }])
        }
        ("GET", ["projects", "1", "merge_requests", "7", "notes"]) => {
            let number = |name: &str| request.query[name].parse::<usize>().unwrap();
            let mut pages = notes.chunks(number("per_page"));
            json!(pages.nth(number("page") - 1).unwrap_or_default())
        }
        ("POST", ["projects", "1", "merge_requests", "7", "notes"]) => {
            notes.push(json!({ "id": notes.len(), "author": { "id": BOT }, "body": sent["body"] }));
            json!({})
        }
        ("PUT", ["projects", "1", "merge_requests", "7", "notes", id]) => {
            notes[id.parse::<usize>().unwrap()]["body"] = sent["body"].clone();
            json!({})
        }
        _ => return reply(404, ""),
    };
    reply(200, answer)
}

struct GitLab {
    repository: Repository,
    notes: Server<Vec<Value>>,
    pipeline: Value,
    artifacts: PathBuf,
}

impl GitLab {
    fn new() -> Self {
        let mut repository = Repository::new();
        let notes = Server::start(Vec::new(), api);
        let pipeline = read_yaml("examples/ci/gitlab-ci.yml");
        for (name, value) in [
            ("CI", "true"),
            ("CI_API_V4_URL", &notes.url),
            ("CI_PROJECT_ID", "1"),
            ("CI_COMMIT_SHA", "abc"),
            ("CI_JOB_URL", "https://gitlab.example/jobs/1"),
            ("GITLAB_TOKEN", "token"),
            ("ARTIFACT_KEY", ARTIFACT_KEY),
            ("DIRECTORY", text(&pipeline["variables"]["DIRECTORY"])),
        ] {
            repository.sandbox.env(name, value);
        }
        let artifacts = repository.new_folder();
        Self {
            repository,
            notes,
            pipeline,
            artifacts,
        }
    }

    fn run(&self, name: &str) -> Output {
        let (job, sandbox) = (&self.pipeline[name], &self.repository.sandbox);
        let checkout = self.repository.checkout();
        if job["needs"].is_array() {
            self.repository.copy(&self.artifacts, &checkout);
        }
        let shell = |lines: &Value, status: &str| {
            let script = items(lines).iter().map(text).collect::<Vec<_>>().join("\n");
            shellcheck(sandbox, "bash", &script);
            let mut command = sandbox.program("bash");
            command
                .args(["-eo", "pipefail", "-c", &script])
                .current_dir(&checkout)
                .env("CI_JOB_STATUS", status);
            Sandbox::finish(&mut command).never_says(SECRET)
        };
        let output = shell(&job["script"], "running");
        let failed = output.code != Some(0);
        shell(
            &job["after_script"],
            if failed { "failed" } else { "success" },
        )
        .exits(0);
        if failed == (job["artifacts"]["when"] == "on_failure") {
            for path in items(&job["artifacts"]["paths"]).iter().map(text) {
                if checkout.join(path).exists() {
                    fs::copy(checkout.join(path), self.artifacts.join(path)).unwrap();
                }
            }
        }
        output
    }

    #[track_caller]
    fn only_note(&self) -> String {
        let notes = self.notes.state();
        let own: Vec<_> = notes
            .iter()
            .filter(|note| note["author"]["id"] == BOT)
            .collect();
        assert_eq!(own.len(), 1, "{own:#?}");
        text(&own[0]["body"]).to_owned()
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_merge_request_keeps_one_note_through_failures_and_pages_of_others() {
    let mut gitlab = GitLab::new();
    gitlab.repository.sandbox.env("CI_MERGE_REQUEST_IID", "7");
    gitlab.run("review").exits(0);
    let first = gitlab.only_note();
    assert!(first.contains("terraform_data.db") && !first.contains(SECRET));

    // A page of quotations now comes before the pipeline's own note.
    let note = |id, author| json!({ "id": id, "author": { "id": author }, "body": first });
    *gitlab.notes.state() = (0..100).map(|id| note(id, 1)).collect();
    gitlab.notes.state().push(note(100, BOT));
    gitlab.repository.commit(MISTAKE);
    gitlab.run("review").exits(1);
    assert!(gitlab.only_note().contains("misspelt"));

    gitlab.repository.commit(DATABASE);
    gitlab.repository.sandbox.env("GITLAB_TOKEN", "expired");
    assert_ne!(gitlab.run("review").stderr_has("401").code, Some(0));
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_merge_is_applied_and_drift_fails_until_then() {
    let gitlab = GitLab::new();
    gitlab.run("drift").exits(2);
    assert!(gitlab.artifacts.join("drift.md").exists());
    gitlab.run("plan").exits(0);
    gitlab.run("apply").exits(0);
    assert!(gitlab.repository.has_database());
    assert!(gitlab.only_note().starts_with("<!-- planwalk:apply:"));
    gitlab.run("drift").exits(0);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_state_that_could_not_be_saved_is_kept() {
    let gitlab = GitLab::new();
    gitlab.run("plan").exits(0);
    gitlab.repository.backend.state().breaks = true;
    gitlab.run("apply").exits(1);
    assert!(gitlab.only_note().contains("errored.tfstate"));
    let archive = gitlab.artifacts.join("recovery.sealed");
    gitlab.repository.recover_from_sealed(&archive);
}
