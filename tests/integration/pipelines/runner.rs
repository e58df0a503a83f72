//! Runs a job of a GitHub workflow, with as much of the runner as our workflows use.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use serde_json::Value;

use super::{Repository, SECRET, items, text};
use crate::support::Sandbox;

/// The values of expressions, such as `github.token`.
pub(super) type Context = BTreeMap<String, String>;

pub(super) struct Job {
    pub failed: bool,
    pub log: String,
    pub summary: String,
    /// What the job started with, and what its steps put out.
    pub context: Context,
}

impl Job {
    #[track_caller]
    pub(super) fn passes(self) -> Self {
        assert!(!self.failed, "{}", self.log);
        self
    }

    #[track_caller]
    pub(super) fn fails_with(self, text: &str) -> Self {
        assert!(self.failed && self.log.contains(text), "{}", self.log);
        self
    }

    fn value(&self, expression: &str) -> &str {
        match self.context.get(expression) {
            Some(value) => value,
            None if expression.contains(".outputs.") => "",
            None => panic!("the tests do not know the expression `{expression}`"),
        }
    }

    pub(super) fn expand(&self, template: &Value) -> String {
        let expression = Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
        let value = |found: &Captures| self.value(&found[1]).to_owned();
        expression.replace_all(text(template), value).into_owned()
    }

    fn allows(&self, condition: &Value) -> bool {
        match text(condition) {
            "" => !self.failed,
            "always()" | "${{ !cancelled() }}" => true,
            "failure() || cancelled()" => self.failed,
            expression => !self.failed && !self.value(expression).is_empty(),
        }
    }
}

pub(super) struct Runner<'a> {
    pub repository: &'a Repository,
    pub workflow: Value,
    /// Holds a folder for each artifact.
    pub artifacts: &'a Path,
}

impl Runner<'_> {
    pub(super) fn run(&self, name: &str, context: Context) -> Job {
        let mut job = Job {
            failed: false,
            log: String::new(),
            summary: String::new(),
            context,
        };
        let definition = &self.workflow["jobs"][name];
        if !job.allows(&definition["if"]) {
            return job;
        }
        let workspace = self.repository.new_folder();
        let temporary = self.repository.new_folder();
        for step in items(&definition["steps"]) {
            if !job.allows(&step["if"]) {
                continue;
            }
            if step["run"].is_string() {
                self.run_shell(&mut job, step, &workspace, &temporary);
            } else {
                self.run_action(&job, step, &workspace);
            }
        }
        job.summary = fs::read_to_string(temporary.join("summary")).unwrap_or_default();
        for (output, value) in definition["outputs"].as_object().into_iter().flatten() {
            let value = job.expand(value);
            job.context
                .insert(format!("needs.{name}.outputs.{output}"), value);
        }
        job
    }

    fn run_shell(&self, job: &mut Job, step: &Value, workspace: &Path, temporary: &Path) {
        let script = text(&step["run"]);
        assert!(
            !script.contains("${{"),
            "an expression in a script can inject commands: {script}"
        );
        let outputs = temporary.join("outputs");
        fs::write(&outputs, "").unwrap();
        let mut command = self.repository.sandbox.program("bash");
        command
            .args(["-e", "-c", script])
            .current_dir(workspace)
            .env("RUNNER_TEMP", temporary)
            .env("GITHUB_OUTPUT", &outputs)
            .env("GITHUB_STEP_SUMMARY", temporary.join("summary"));
        for variables in [&self.workflow["env"], &step["env"]] {
            for (name, value) in variables.as_object().into_iter().flatten() {
                command.env(name, job.expand(value));
            }
        }
        let output = Sandbox::finish(&mut command).never_says(SECRET);
        job.failed |= output.code != Some(0);
        job.log += &output.to_string();
        for line in fs::read_to_string(outputs).unwrap().lines() {
            let (name, value) = line.split_once('=').unwrap();
            let expression = format!("steps.{}.outputs.{name}", text(&step["id"]));
            job.context.insert(expression, value.to_owned());
        }
    }

    fn run_action(&self, job: &Job, step: &Value, workspace: &Path) {
        let artifact: PathBuf = self.artifacts.join(job.expand(&step["with"]["name"]));
        match text(&step["uses"]).split_once('@').unwrap().0 {
            "actions/checkout" => self
                .repository
                .copy(&self.repository.sandbox.dir(), workspace),
            "actions/download-artifact" => self.repository.copy(&artifact, workspace),
            "actions/upload-artifact" => {
                let file = text(&step["with"]["path"]);
                if workspace.join(file).exists() {
                    fs::create_dir_all(&artifact).unwrap();
                    fs::copy(workspace.join(file), artifact.join(file)).unwrap();
                }
            }
            // planwalk is on `PATH` already, and the action has tests of its own.
            "OWNER/planwalk/.github/actions/setup" => {}
            action => panic!("the tests do not know the action {action}"),
        }
    }
}
