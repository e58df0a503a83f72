//! A test's progress, as lines of text or as Terraform's JSON messages.

use planwalk_engine::provider::Providers;
use planwalk_engine::testing::{Detail, Event, FileResult, Status, TestFile};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_ui::render::{self, TextOptions};
use planwalk_ui::text::{escape, plural};
use serde_json::{Map, Value as Json, json};

use super::leftovers;
use crate::cli::term::{Terminal, json_messages, println};
use crate::report;

pub(crate) struct TestOutput<'a> {
    pub terminal: &'a Terminal,
    pub json: bool,
    pub verbose: bool,
}

/// The file and the run that a message is about.
#[derive(Clone, Copy, Default)]
pub(crate) struct Subject<'a> {
    file: Option<&'a str>,
    run: Option<&'a str>,
}

impl<'a> Subject<'a> {
    fn file(path: &'a str) -> Self {
        Self {
            file: Some(path),
            run: None,
        }
    }

    fn run(path: &'a str, run: &'a str) -> Self {
        Self {
            file: Some(path),
            run: Some(run),
        }
    }
}

fn status_name(status: Status) -> &'static str {
    match status {
        Status::Skip => "skip",
        Status::Pass => "pass",
        Status::Fail => "fail",
        Status::Error => "error",
    }
}

impl TestOutput<'_> {
    pub(crate) fn start(&self) {
        if self.json {
            println(json_messages::version());
        }
    }

    /// Prints a message that only the JSON form has.
    fn record(&self, text: &str, subject: Subject<'_>, kind: &str, content: Json) {
        if self.json {
            emit(
                json_messages::info(text, json!({"type": kind, kind: content})),
                subject,
            );
        }
    }

    fn say(&self, text: &str, subject: Subject<'_>, kind: &str, content: Json) {
        self.record(text, subject, kind, content);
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
            _ if self.json || !self.terminal.stdout_colour() => return text.to_owned(),
            Status::Skip => AnsiColor::Yellow.on_default(),
            Status::Pass => AnsiColor::Green.on_default(),
            Status::Fail | Status::Error => AnsiColor::Red.on_default(),
        };
        format!("{style}{text}{style:#}")
    }

    pub(crate) fn diagnostics(&self, diagnostics: &[Diagnostic], subject: Subject<'_>) {
        if !self.json {
            return self.terminal.report(diagnostics);
        }
        for diagnostic in diagnostics {
            emit(json_messages::diagnostic(diagnostic), subject);
        }
    }

    pub(crate) fn list_files(&self, files: &[TestFile]) {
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
        self.record(&text, Subject::default(), "test_abstract", content.into());
    }

    fn file_progress(&self, path: &str, words: &str, mut content: Json) {
        content["path"] = path.into();
        self.say(
            &format!("{}... {words}", escape(path)),
            Subject::file(path),
            "test_file",
            content,
        );
    }

    pub(crate) fn file_started(&self, path: &str) {
        self.file_progress(path, "in progress", json!({"progress": "starting"}));
    }

    pub(crate) fn file_ended(&self, path: &str, result: &FileResult) {
        self.diagnostics(&result.diagnostics, Subject::file(path));
        for leftover in &result.leftovers {
            let failed: Json = leftovers::addresses(leftover)
                .iter()
                .map(|address| json!({"instance": address}))
                .collect();
            self.record(
                "Some objects were not destroyed",
                Subject::run(path, &leftover.run),
                "test_cleanup",
                json!({"failed_resources": failed}),
            );
        }
        let content = json!({"progress": "complete", "status": status_name(result.status)});
        self.file_progress(path, &self.verdict(result.status), content);
    }

    pub(crate) fn event(&self, path: &str, event: Event<'_>, providers: &Providers) {
        let step = |run: &str, words: &str, progress: &str| {
            let content = json!({"path": path, "run": run, "progress": progress, "elapsed": 0});
            self.record(
                &format!("  run \"{run}\"... {words}"),
                Subject::run(path, run),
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
                let subject = Subject::run(path, &result.name);
                let content = json!({"path": path, "run": &*result.name, "progress": "complete", "status": status_name(result.status)});
                let text = format!(
                    "  run \"{}\"... {}",
                    result.name,
                    self.verdict(result.status)
                );
                self.say(&text, subject, "test_run", content);
                if let Some(detail) = detail
                    && self.verbose
                    && let Err(errors) = self.detail(detail, subject, providers)
                {
                    self.diagnostics(&errors, subject);
                }
                self.diagnostics(&result.diagnostics, subject);
            }
        }
    }

    fn detail(
        &self,
        detail: &Detail,
        subject: Subject<'_>,
        providers: &Providers,
    ) -> Result<(), Diagnostics> {
        let colour = self.terminal.stdout_colour();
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
                self.record("The run's plan", subject, "test_plan", content);
            }
            Detail::State(state) if self.json => {
                let whole = json!(report::state::document(state, providers)?);
                let mut content = whole["values"].clone();
                content["state_format_version"] = whole["format_version"].clone();
                self.record("The run's state", subject, "test_state", content);
            }
            Detail::Plan(plan, config) => {
                let text = render::plan::text(
                    &report::plan::review(plan, config),
                    TextOptions {
                        layout: self.terminal.layout(),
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

    pub(crate) fn summary(&self, files: &[(&str, FileResult)], status: Status) {
        let count = |status| {
            let runs = files.iter().flat_map(|(_, file)| &file.runs);
            runs.filter(|run| run.status == status).count()
        };
        let [skipped, passed, failed, errored] =
            [Status::Skip, Status::Pass, Status::Fail, Status::Error].map(count);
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
            Subject::default(),
            "test_summary",
            content,
        );
    }
}

fn emit(mut message: Json, subject: Subject<'_>) {
    if let Some(file) = subject.file {
        message["@testfile"] = file.into();
    }
    if let Some(run) = subject.run {
        message["@testrun"] = run.into();
    }
    println(message);
}
