//! The GitHub workflows, with the real `gh` and a stand-in for the API.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::runner::{Context, Job, Runner};
use super::{ARTIFACT_KEY, DATABASE, MISTAKE, Repository, SECRET, read_yaml, text};
use crate::support::server::{Reply, Request, Server, reply};
use crate::support::tools;

const BOT: &str = "github-actions[bot]";
const SAME_REPOSITORY: &str = "github.event.pull_request.head.repo.full_name == github.repository";

#[derive(Default)]
struct Posted {
    /// Those of pull request 7, which merged `abc`, the last commit of `main`.
    comments: Vec<Value>,
    issues: Vec<Value>,
}

fn api(posted: &mut Posted, request: &Request) -> Reply {
    if request.header("authorization") != "token secret-token" {
        return reply(401, "");
    }
    let sent = serde_json::from_str::<Value>(&request.body).unwrap_or_default();
    let add = |list: &mut Vec<Value>| {
        let id = list.len();
        list.push(json!({
            "id": id, "number": id, "user": { "login": BOT }, "state": "open",
            "title": sent["title"], "body": sent["body"],
        }));
        json!({})
    };
    let edit = |list: &mut [Value], id: &str| {
        for (name, value) in sent.as_object().unwrap() {
            list[id.parse::<usize>().unwrap()][name] = value.clone();
        }
        json!({})
    };
    let path = request.path.strip_prefix("/repos/team/estate/");
    let path: Vec<&str> = path.unwrap_or_default().split('/').collect();
    let answer = match (request.method.as_str(), path.as_slice()) {
        ("GET", ["git", "ref", "heads", "main"]) => json!({ "object": { "sha": "abc" } }),
        ("GET", ["commits", "abc", "pulls"]) => json!([{ "number": 7, "merged_at": "2026" }]),
        ("GET", ["issues", "7", "comments"]) => json!(posted.comments),
        ("POST", ["issues", "7", "comments"]) => add(&mut posted.comments),
        ("PATCH", ["issues", "comments", id]) => edit(&mut posted.comments, id),
        ("GET", ["issues"]) => {
            let is_wanted = |issue: &&Value| issue["state"] == request.query["state"];
            posted.issues.iter().filter(is_wanted).cloned().collect()
        }
        ("POST", ["issues"]) => add(&mut posted.issues),
        ("PATCH", ["issues", number]) => edit(&mut posted.issues, number),
        _ => return reply(404, ""),
    };
    reply(200, answer)
}

struct GitHub {
    repository: Repository,
    api: Server<Posted>,
    artifacts: PathBuf,
    context: Context,
}

impl GitHub {
    fn new() -> Self {
        let mut repository = Repository::new();
        let sandbox = &mut repository.sandbox;
        let socket = sandbox.outside("api");
        let api = Server::start_at(&socket, Posted::default(), api);
        let settings = format!("version: 1\nhttp_unix_socket: {}\n", socket.display());
        sandbox.write("../home/.config/gh/config.yml", settings);
        sandbox.put_on_path("gh", tools::require("gh"));
        for (name, value) in [
            ("CI", "true"),
            ("GH_HOST", "github.localhost"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
            ("GH_TELEMETRY", "false"),
            ("GITHUB_REPOSITORY", "team/estate"),
            ("GITHUB_RUN_ID", "1"),
            ("GITHUB_SERVER_URL", "https://github.example"),
            ("GITHUB_SHA", "abc"),
        ] {
            sandbox.env(name, value);
        }
        let context = [
            (SAME_REPOSITORY, "true"),
            ("github.event.number", "7"),
            ("github.event.pull_request.head.sha", "def"),
            ("github.run_attempt", "1"),
            ("github.token", "secret-token"),
            ("secrets.ARTIFACT_KEY", ARTIFACT_KEY),
        ];
        Self {
            artifacts: repository.new_folder(),
            repository,
            api,
            context: context
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
        }
    }

    fn workflow(&self, name: &str) -> Runner<'_> {
        Runner {
            repository: &self.repository,
            workflow: read_yaml(&format!("examples/ci/github/{name}.yml")),
            artifacts: &self.artifacts,
        }
    }

    /// Runs the first job of a workflow.
    fn start(&self, workflow: &str, job: &str) -> Job {
        self.workflow(workflow).run(job, self.context.clone())
    }

    fn approve(&self, plan: &Job) -> Job {
        self.workflow("apply").run("apply", plan.context.clone())
    }

    #[track_caller]
    fn only_comment(&self) -> String {
        let comments = &self.api.state().comments;
        let own: Vec<_> = comments
            .iter()
            .filter(|comment| comment["user"]["login"] == BOT)
            .collect();
        assert_eq!(own.len(), 1, "{own:#?}");
        text(&own[0]["body"]).to_owned()
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_pull_request_keeps_one_comment_through_failures_and_quotations() {
    let github = GitHub::new();
    github.start("plan", "plan").passes();
    let first = github.only_comment();
    assert!(first.contains("terraform_data.db") && !first.contains(SECRET));

    let quotation = json!({ "id": 0, "user": { "login": "ann" }, "body": first });
    github.api.state().comments = vec![quotation.clone()];
    github.start("plan", "plan").passes();

    github.repository.commit(MISTAKE);
    github.start("plan", "plan").fails_with("misspelt");
    assert!(github.only_comment().contains("misspelt"));

    // This one fails in `init`.
    github
        .repository
        .commit(r#"module "m" { source = "./nowhere" }"#);
    github.start("plan", "plan").fails_with("nowhere");
    assert!(github.only_comment().contains("nowhere"));

    github.repository.commit(DATABASE);
    github.start("plan", "plan").passes();
    assert!(github.only_comment().contains("terraform_data.db"));
    assert_eq!(github.api.state().comments[0], quotation);
    assert!(!github.repository.has_database());
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_merge_applies_the_approved_plan_once() {
    let github = GitHub::new();
    let plan = github.start("apply", "plan").passes();
    assert!(plan.summary.contains("terraform_data.db"));
    let artifact = fs::read(github.artifacts.join("plan/plan.sealed")).unwrap();
    assert!(artifact.starts_with(b"Salted__"));
    github.approve(&plan).passes();
    assert!(github.repository.has_database());
    assert!(github.only_comment().starts_with("<!-- planwalk:apply:"));

    github.approve(&plan).fails_with("stale");
    assert!(github.only_comment().contains("stale"));

    let empty = github.start("apply", "plan").passes();
    assert_eq!(github.approve(&empty).log, "");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn nothing_is_offered_for_an_older_commit_a_failed_plan_or_a_missing_key() {
    let mut github = GitHub::new();
    let plan = github.start("apply", "plan").passes();
    github.repository.sandbox.env("GITHUB_SHA", "older");
    github.approve(&plan).fails_with("main is at abc");
    assert!(!github.repository.has_database());
    fs::remove_dir_all(github.artifacts.join("plan")).unwrap();
    github.start("apply", "plan").fails_with("main is at abc");
    github.repository.sandbox.env("GITHUB_SHA", "abc");

    github.repository.commit(MISTAKE);
    github.start("apply", "plan").fails_with("misspelt");
    github.repository.commit(DATABASE);

    github
        .context
        .insert("secrets.ARTIFACT_KEY".into(), String::new());
    github
        .start("apply", "plan")
        .fails_with("ARTIFACT_KEY: must be set");
    assert!(!github.artifacts.join("plan").exists());
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_state_that_could_not_be_saved_is_kept() {
    let github = GitHub::new();
    let plan = github.start("apply", "plan").passes();
    github.repository.backend.state().breaks = true;
    github.approve(&plan).fails_with("errored.tfstate");
    assert!(github.only_comment().contains("errored.tfstate"));
    let archive = github.artifacts.join("recovery-1/recovery.sealed");
    github.repository.recover_from_sealed(&archive);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_drift_issue_is_open_until_a_plan_is_empty() {
    let github = GitHub::new();
    let the_issue_is = |state: &str, words: &str| {
        let issues = &github.api.state().issues;
        assert_eq!(issues.len(), 1, "{issues:#?}");
        assert_eq!(issues[0]["state"], state);
        assert!(text(&issues[0]["body"]).contains(words), "{issues:#?}");
    };
    github.start("drift", "drift").passes();
    the_issue_is("open", "terraform_data.db");

    github.repository.commit(MISTAKE);
    github.start("drift", "drift").fails_with("misspelt");
    the_issue_is("open", "misspelt");

    github.repository.commit("");
    for _night in 0..2 {
        github.start("drift", "drift").passes();
        the_issue_is("closed", "No changes");
    }
}
