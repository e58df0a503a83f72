//! Test results as JUnit XML: a suite for each file, and a case for each run.

use chrono::{DateTime, SecondsFormat, Utc};
use planwalk_ui::text::escape_keeping_lines;

use crate::report;
use planwalk_engine::testing::{FileResult, RunResult, Status};
use planwalk_lang::diag::{Code, Diagnostic};

pub(crate) fn report(files: &[(&str, FileResult)]) -> String {
    let suites: String = files
        .iter()
        .map(|(path, result)| suite(&escape(path), result))
        .collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{suites}</testsuites>\n")
}

fn suite(path: &str, file: &FileResult) -> String {
    let count = |status| file.runs.iter().filter(|run| run.status == status).count();
    let [skipped, failures, errors] = [Status::Skip, Status::Fail, Status::Error].map(count);
    let tests = file.runs.len();
    let cases: String = file.runs.iter().map(|run| case(path, run)).collect();
    let own = element("    ", "system-err", "", &file.diagnostics);
    format!(
        "  <testsuite name=\"{path}\" tests=\"{tests}\" skipped=\"{skipped}\" failures=\"{failures}\" errors=\"{errors}\">\n{cases}{own}  </testsuite>\n"
    )
}

fn case(path: &str, run: &RunResult) -> String {
    const INDENT: &str = "      ";
    let (errors, warnings): (Vec<_>, Vec<_>) = run
        .diagnostics
        .iter()
        .cloned()
        .partition(Diagnostic::is_error);
    // A reader turns a plain line break in an attribute into a space.
    let message = escape(&message(run, &errors)).replace('\n', "&#xA;");
    let message = format!(" message=\"{message}\"");
    let verdict = match run.status {
        Status::Pass => String::new(),
        Status::Skip => format!(
            "{INDENT}<skipped message=\"An earlier run ended in an error, or the tests were interrupted\"/>\n"
        ),
        Status::Fail => element(INDENT, "failure", &message, &errors),
        Status::Error => element(INDENT, "error", &message, &errors),
    };
    let started = DateTime::<Utc>::from(run.started).to_rfc3339_opts(SecondsFormat::Secs, true);
    format!(
        "    <testcase name=\"{}\" classname=\"{path}\" time=\"{:.3}\" timestamp=\"{started}\">\n{verdict}{}    </testcase>\n",
        escape(&run.name),
        run.elapsed.as_secs_f64(),
        element(INDENT, "system-err", "", &warnings),
    )
}

/// The line that a CI service shows beside a run that did not pass.
fn message(run: &RunResult, errors: &[Diagnostic]) -> String {
    let mut failed = errors.to_vec();
    failed.retain(|error| error.code == Code::AssertionFailed && run.status == Status::Fail);
    let count = format!("{} of {} assertions failed", failed.len(), run.assertions);
    match (&failed[..], errors.first()) {
        ([only], _) => format!("{count}: {}", only.detail),
        ([first, ..], _) => format!("{count}, including: {}", first.detail),
        ([], Some(error)) => error.summary.clone(),
        ([], None) => "The run was interrupted".to_owned(),
    }
}

/// Nothing, where there is nothing to say.
fn element(indent: &str, name: &str, attributes: &str, diagnostics: &[Diagnostic]) -> String {
    if attributes.is_empty() && diagnostics.is_empty() {
        return String::new();
    }
    format!(
        "{indent}<{name}{attributes}>{}</{name}>\n",
        escape(&report::diagnostic::text(
            diagnostics,
            false,
            Default::default()
        ))
    )
}

/// XML cannot hold most control characters at all, so they are spelled out as for a terminal.
fn escape(text: &str) -> String {
    escape_keeping_lines(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
