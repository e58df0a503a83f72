//! A test's progress, as lines of text or as Terraform's JSON messages.

use chrono::{SecondsFormat, Utc};
use planwalk_ui::render::{self, plan::TextOptions};
use planwalk_ui::text::{escape, plural};
use serde_json::{Map, Value as Json, json};

use super::left_addresses;
use crate::cli::{Invocation, println};
use crate::report;
use planwalk_engine::provider::Providers;
use planwalk_engine::testing::{Detail, Event, FileResult, Status, TestFile};
use planwalk_lang::config::LANGUAGE_VERSION;
use planwalk_lang::diag::{Diagnostic, Diagnostics};

pub struct View<'a> {
    invocation: &'a Invocation,
    json: bool,
    verbose: bool,
}

/// The file and the run that a message is about.
type About<'a> = (Option<&'a str>, Option<&'a str>);

fn status_name(status: Status) -> &'static str {
    match status {
        Status::Skip => "skip",
        Status::Pass => "pass",
        Status::Fail => "fail",
        Status::Error => "error",
    }
}

impl<'a> View<'a> {
    pub fn start(invocation: &'a Invocation, json: bool, verbose: bool) -> Self {
        let view = Self {
            invocation,
            json,
            verbose,
        };
        if json {
            let fields =
                json!({"type": "version", "terraform": LANGUAGE_VERSION.to_string(), "ui": "1.3"});
            emit(
                "info",
                concat!("planwalk ", env!("CARGO_PKG_VERSION")),
                (None, None),
                fields,
            );
        }
        view
    }

    /// A message that only the JSON form has.
    fn record(&self, text: &str, about: About<'_>, kind: &str, content: Json) {
        if self.json {
            emit("info", text, about, json!({"type": kind, kind: content}));
        }
    }

    fn say(&self, text: &str, about: About<'_>, kind: &str, content: Json) {
        self.record(text, about, kind, content);
        if !self.json {
            println(text);
        }
    }

    /// In text, an error is a failure like any other.
    fn verdict(&self, status: Status) -> String {
        let word = status_name(status.min(Status::Fail));
        self.paint(word, status)
    }

    fn paint(&self, text: &str, status: Status) -> String {
        use clap::builder::styling::AnsiColor;
        let style = match status {
            _ if self.json || !self.invocation.stdout_colour() => return text.to_owned(),
            Status::Skip => AnsiColor::Yellow.on_default(),
            Status::Pass => AnsiColor::Green.on_default(),
            Status::Fail | Status::Error => AnsiColor::Red.on_default(),
        };
        format!("{style}{text}{style:#}")
    }

    pub fn diagnostics(&self, diagnostics: &[Diagnostic], file: Option<&str>, run: Option<&str>) {
        if !self.json {
            return self.invocation.report(diagnostics);
        }
        for diagnostic in diagnostics {
            let (level, prefix) = if diagnostic.is_error() {
                ("error", "Error")
            } else {
                ("warn", "Warning")
            };
            let fields = json!({"type": "diagnostic", "diagnostic": report::diagnostic::document(diagnostic)});
            emit(
                level,
                &format!("{prefix}: {}", diagnostic.summary),
                (file, run),
                fields,
            );
        }
    }

    pub fn found(&self, files: &[TestFile]) {
        let names = |file: &TestFile| file.runs.iter().map(|run| &*run.name).collect::<Json>();
        let runs = files.iter().map(|file| file.runs.len()).sum();
        let text = format!(
            "Found {} and {}",
            plural(files.len(), "file"),
            plural(runs, "run block")
        );
        let content: Map<_, _> = files
            .iter()
            .map(|file| (file.path.clone(), names(file)))
            .collect();
        self.record(&text, (None, None), "test_abstract", content.into());
    }

    fn file_progress(&self, path: &str, words: &str, mut content: Json) {
        content["path"] = path.into();
        self.say(
            &format!("{}... {words}", escape(path)),
            (Some(path), None),
            "test_file",
            content,
        );
    }

    pub fn file_started(&self, path: &str) {
        self.file_progress(path, "in progress", json!({"progress": "starting"}));
    }

    pub fn file_ended(&self, path: &str, result: &FileResult) {
        self.diagnostics(&result.diagnostics, Some(path), None);
        for leftover in &result.leftovers {
            let failed: Json = left_addresses(leftover)
                .iter()
                .map(|address| json!({"instance": address}))
                .collect();
            self.record(
                "Some objects were not destroyed",
                (Some(path), Some(&leftover.run)),
                "test_cleanup",
                json!({"failed_resources": failed}),
            );
        }
        let content = json!({"progress": "complete", "status": status_name(result.status)});
        self.file_progress(path, &self.verdict(result.status), content);
    }

    pub fn event(&self, path: &str, event: Event<'_>, providers: &Providers) {
        let step = |run: &str, words: &str, progress: &str| {
            let content = json!({"path": path, "run": run, "progress": progress, "elapsed": 0});
            self.record(
                &format!("  run \"{run}\"... {words}"),
                (Some(path), Some(run)),
                "test_run",
                content,
            );
        };
        match event {
            Event::RunStarted(run) => step(run, "in progress", "starting"),
            Event::Destroying(run) => step(run, "tearing down", "teardown"),
            Event::TearingDown => {
                self.file_progress(path, "tearing down", json!({"progress": "teardown"}))
            }
            Event::RunEnded(result, detail) => {
                let (file, run) = (Some(path), Some(&*result.name));
                let content = json!({"path": path, "run": run, "progress": "complete", "status": status_name(result.status)});
                self.say(
                    &format!(
                        "  run \"{}\"... {}",
                        result.name,
                        self.verdict(result.status)
                    ),
                    (file, run),
                    "test_run",
                    content,
                );
                if let Some(Err(errors)) = detail
                    .filter(|_| self.verbose)
                    .map(|detail| self.detail(detail, (file, run), providers))
                {
                    self.diagnostics(&errors, file, run);
                }
                self.diagnostics(&result.diagnostics, file, run);
            }
        }
    }

    fn detail(
        &self,
        detail: &Detail,
        about: About<'_>,
        providers: &Providers,
    ) -> Result<(), Diagnostics> {
        let colour = self.invocation.stdout_colour();
        match detail {
            Detail::Plan(plan, config) if self.json => {
                let whole = json!(report::plan::document(plan, config, providers)?);
                let mut content = json!({"plan_format_version": whole["format_version"]});
                for part in [
                    "output_changes",
                    "resource_changes",
                    "resource_drift",
                    "relevant_attributes",
                ] {
                    if let Some(value) = whole.get(part) {
                        content[part] = value.clone();
                    }
                }
                self.record("The run's plan", about, "test_plan", content);
            }
            Detail::State(state) if self.json => {
                let whole = json!(report::state::document(state, providers)?);
                let mut content = whole["values"].clone();
                content["state_format_version"] = whole["format_version"].clone();
                self.record("The run's state", about, "test_state", content);
            }
            Detail::Plan(plan, config) => {
                let text = render::plan::text(
                    &report::plan::review(plan, config),
                    TextOptions {
                        verbose: true,
                        colour,
                    },
                );
                println(format_args!("\n{text}"));
            }
            Detail::State(state) => {
                let text = render::state::text(&report::state::document(state, providers)?, colour);
                println(format_args!("\n{text}"));
            }
        }
        Ok(())
    }

    /// Returns whether the tests passed.
    pub fn summary<'r>(
        &self,
        files: impl Iterator<Item = &'r FileResult> + Clone,
        interrupted: bool,
    ) -> bool {
        let count = |status| {
            files
                .clone()
                .flat_map(|file| &file.runs)
                .filter(|run| run.status == status)
                .count()
        };
        let [skipped, passed, failed, errored] =
            [Status::Skip, Status::Pass, Status::Fail, Status::Error].map(count);
        let floor = if interrupted {
            Status::Error
        } else {
            Status::Pass
        };
        let status = files.map(|file| file.status).fold(floor, Status::max);
        let headline = self.paint(
            if status == Status::Pass {
                "Success!"
            } else {
                "Failure!"
            },
            status,
        );
        let skips = if skipped > 0 {
            format!(", {skipped} skipped")
        } else {
            String::new()
        };
        let content = json!({"status": status_name(status), "passed": passed, "failed": failed, "errored": errored, "skipped": skipped});
        if !self.json {
            println("");
        }
        self.say(
            &format!(
                "{headline} {passed} passed, {} failed{skips}.",
                failed + errored
            ),
            (None, None),
            "test_summary",
            content,
        );
        status == Status::Pass
    }
}

fn emit(level: &str, text: &str, (file, run): About<'_>, mut message: Json) {
    message["@level"] = level.into();
    message["@message"] = text.into();
    message["@module"] = "terraform.ui".into();
    message["@timestamp"] = Utc::now()
        .to_rfc3339_opts(SecondsFormat::Micros, true)
        .into();
    for (key, value) in [("@testfile", file), ("@testrun", run)] {
        if let Some(value) = value {
            message[key] = value.into();
        }
    }
    println(message);
}
